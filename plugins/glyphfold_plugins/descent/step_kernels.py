"""One step of a descent, coordinate by coordinate."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, compiled

_ONE, _LONGEST = np.float32(1), np.float32(5)
_GROWTH, _SHRINKING, _LEAST_GAIN = map(np.float32, [0.2, 0.8, 0.01])
_TINY = np.float32(1e-7)


@compiled()
def step_with_gains(positions: Array, slopes: Array, velocity: Array, extra: Array, settings: Array) -> None:
    """`extra` is each gain less 1."""
    rate, momentum = settings[0], settings[1]
    for i in range(len(positions)):
        gain = extra[i] + _ONE
        gain = gain + _GROWTH if slopes[i] * velocity[i] < 0 else gain * _SHRINKING + _LEAST_GAIN
        speed = momentum * velocity[i] - rate * gain * slopes[i]
        speed = _LONGEST if speed > _LONGEST else -_LONGEST if speed < -_LONGEST else speed
        positions[i], velocity[i], extra[i] = positions[i] + speed, speed, gain - _ONE


@compiled()
def step_by_adam(positions: Array, slopes: Array, means: Array, squares: Array, settings: Array) -> None:
    rate, first, second = settings[0], settings[1], settings[2]
    for i in range(len(positions)):
        means[i] = first * means[i] + (_ONE - first) * slopes[i]
        squares[i] = second * squares[i] + (_ONE - second) * slopes[i] * slopes[i]
        positions[i] -= rate * means[i] / (np.sqrt(squares[i]) + _TINY)
