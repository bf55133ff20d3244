"""Convolving charges on a grid with a function of distance, by fast Fourier transforms."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from math import prod

import numpy as np

from glyphfold.api import Array, in_threads, shares

_SLACK = 1.06  # a growing layout then needs a new kernel only now and then
_TASK_CELLS = 40_000


class Convolution:
    """For charges that were spread by cubic B-splines, and a potential that will be read by them."""

    def __init__(self, cells: Sequence[int], spacing: float, of_square: Callable[[Array], Array]) -> None:
        from scipy import fft

        self.shape = tuple(fft.next_fast_len(int(_SLACK * n), real=True) for n in cells)
        self._spacing = spacing
        steps = np.ix_(*(np.arange(n + 1, dtype=np.float32) for n in self.shape))
        # The grid is padded to twice its size. The kernel is even, so a cosine transform gives its spectrum.
        spectrum = fft.dctn(of_square(reduce(np.add, (np.square(step * spacing) for step in steps))), type=1)
        for step in steps:
            spectrum /= np.square((2 + np.cos(step * (np.pi / (step.size - 1)))) / 3)  # undoes both splines
        self._spectrum = np.pad(spectrum, [(0, n - 1) for n in self.shape[:-1]] + [(0, 0)], mode="reflect")

    def fits(self, cells: Sequence[int], spacing: float) -> bool:
        return spacing == self._spacing and all(
            n <= m <= 1.5 * n for n, m in zip(cells, self.shape, strict=True)
        )

    def __call__(self, charges: Array) -> Array:
        """Axis by axis, so that no line is transformed that is all padding, or that would be cut off."""
        from scipy import fft

        first, *middle, last = self.shape
        waves = np.empty((first, *self._spectrum.shape[1:]), np.complex64)
        potential = np.empty_like(charges)

        def forward(part: slice) -> None:
            lines = fft.rfft(charges[part], 2 * last)
            waves[part] = fft.fft(lines, 2 * middle[0], axis=1) if middle else lines

        def multiply(part: slice) -> None:
            lines = fft.fft(waves[:, part], 2 * first, axis=0)
            lines *= self._spectrum[:, part]
            waves[:, part] = fft.ifft(lines, axis=0, overwrite_x=True)[:first]

        def back(part: slice) -> None:
            lines = fft.ifft(waves[part], axis=1, overwrite_x=True)[:, : middle[0]] if middle else waves[part]
            potential[part] = fft.irfft(lines, 2 * last)[..., :last]

        for transform, count in ((forward, first), (multiply, waves.shape[1]), (back, first)):
            least = max(1, _TASK_CELLS * count // prod(waves.shape))
            in_threads(transform, shares(count, least, 2 * least))
        return potential
