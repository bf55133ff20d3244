"""Moving positions downhill."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from glyphfold.api import Array, in_threads, one_blas_thread, shares, stage

Gradient = Callable[[Array], Array]
"""From positions to the gradient at them, which has the same shape."""


def descend(
    start: Array, gradient: Gradient, steps: int, *, rate: float = 1.0, momentum: float = 0.8
) -> Array:
    """Gradient descent with momentum, and t-SNE's gain for each coordinate that keeps its direction."""
    from glyphfold_plugins.descent.step_kernels import step_with_gains

    return _run(start, gradient, step_with_gains, np.tile([rate, momentum], (steps, 1)))


def adam(start: Array, gradient: Gradient, steps: int, *, rate: float = 1.0) -> Array:
    """Adam, whose steps have about the length `rate` at first and shrink evenly to nothing."""
    from glyphfold_plugins.descent.step_kernels import step_by_adam

    turns = np.arange(steps)
    first, second = np.full(steps, 0.5), np.full(steps, 0.9)
    rates = rate * (1 - turns / steps) * np.sqrt(1 - second ** (turns + 1)) / (1 - first ** (turns + 1))
    return _run(start, gradient, step_by_adam, np.column_stack([rates, first, second]))


def _run(start: Array, gradient: Gradient, step: Callable[..., None], schedule: Array) -> Array:
    positions = np.array(start, np.float32, order="C")
    flat = positions.reshape(-1)
    velocity, scales, parts = np.zeros_like(flat), np.zeros_like(flat), shares(len(flat), 200_000, 1 << 20)

    def move(slopes: Array, settings: Array) -> None:
        in_threads(lambda part: step(flat[part], slopes[part], velocity[part], scales[part], settings), parts)

    with stage("Moving the rows", len(schedule)) as advance, one_blas_thread():
        for settings in schedule.astype(np.float32):
            move(np.ascontiguousarray(gradient(positions), np.float32).reshape(flat.shape), settings)
            advance()
    if not np.isfinite(flat).all():
        raise FloatingPointError("The gradient was not finite.")
    return positions
