"""Which rows a page holds, and the size past which it is refused."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from glyphfold.dataset import Array, Categories
from glyphfold.errors import InputError
from glyphfold.results import Results
from glyphfold.scene import order

MOST_ROWS = 5_000_000
MOST_BYTES = 250_000_000
_TEXT_SHRINKS = 2.5  # about what deflating gains on prose


class HeldRows:
    """The study's rows in the order of drawing, of which a sample is the beginning."""

    def __init__(self, total: int, sample: int | None) -> None:
        if sample is not None and (
            isinstance(sample, bool) or not isinstance(sample, Integral) or sample < 1
        ):
            raise InputError(f"{sample!r} cannot be the sample. Give a number of rows, such as 100000.")
        self.total, self.count = total, min(total, int(sample or total))
        if self.count > MOST_ROWS:
            raise too_large(
                f"A page holds at most {MOST_ROWS:,} rows, and this has {self.count:,}", MOST_ROWS
            )
        self.rows = order.rows_at(total, 0, self.count)

    @property
    def stride(self) -> int:
        """The row at place `i` is `i * stride % total`."""
        return int(order.rows_at(self.total, 1, 2)[0])

    def take(self, values: Array) -> Array:
        """The held rows' values."""
        return np.asarray(values[self.rows] if values.ndim == 1 else values.take(self.rows, axis=0))

    def places(self, rows: Array) -> Array:
        """Where these rows lie in the page. One that it does not hold, or −1, is given `count`."""
        return np.where(rows < 0, self.count, np.minimum(order.places_of(self.total, rows), self.count))

    def check_size(
        self, results: Results, layouts: Sequence[str], columns: Sequence[Array | Categories]
    ) -> None:
        """Refuse, before any work, a page whose positions, scores and columns would be too large."""
        per_row = sum(2.0 * min(results.layouts[name].dims, 3) for name in layouts)
        per_row += sum(s.layout in layouts and s.per_point is not None for s in results.scores) / 2
        for column in columns:
            if isinstance(column, Categories):
                per_row += 1
            elif column.dtype.kind in "fiub":
                per_row += column.itemsize
            else:
                per_row += np.mean([len(text) for text in column[self.rows[:1000]].tolist()]) / _TEXT_SHRINKS
        self.check_bytes(per_row * self.count)

    def check_bytes(self, packed: float) -> None:
        """Refuse a page whose arrays take so many bytes, before base64."""
        if (size := packed * 4 / 3) > MOST_BYTES:
            problem = (
                f"A page is at most {MOST_BYTES / 1e6:.0f} MB, and this would be about {size / 1e6:,.0f}"
            )
            raise too_large(problem, 0.7 * self.count * MOST_BYTES / size, ", or one layout with --layout")


def too_large(problem: str, rows: float, other: str = "") -> InputError:
    fitting = int(float(f"{rows:.1g}"))
    return InputError(
        f"{problem}. Take a sample with --sample {fitting} (in Python, sample={fitting}){other}."
    )
