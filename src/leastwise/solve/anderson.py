"""Repeats a correction until it vanishes, with Anderson acceleration (1965)."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from leastwise.solve.jit import Array

#: The length of step, as a share of the residuals', from which on it may be the last.
NEAR = 1e-7
#: The same share for the error that the last step is expected to leave.
SETTLED = 1e-11
MEMORY = 5
MOST_SETBACKS = 8


class Correction(Protocol):
    """What one pass over the rows says about a point."""

    @property
    def step(self) -> Array:
        """The change of parameters that solves the linearised problem."""

    @property
    def effect(self) -> Array:
        """The step's effect on the curve, in orthonormal coordinates."""

    @property
    def norm(self) -> float:
        """The length of the residuals, in the same unit."""

    @property
    def noise(self) -> float:
        """The length of effect that rounding alone could give."""


def find_fixed_point[C: Correction](
    point: Array,
    correct: Callable[[Array], C | None],
    advance: Callable[[Array, Array], Array],
    *,
    downhill: bool,
    most_passes: int,
) -> tuple[Array, C | None, bool]:
    """Return the last point, its correction, and whether that is negligible.

    `correct` gives None where the curve is undefined. With `downhill`, the norm is
    what is being minimised, and a step that raises it is shortened.
    """
    if (current := correct(point)) is None:
        return point, None, False
    history: list[tuple[Array, Array, Array]] = []
    previous, setbacks, reach = 0.0, 0, 1.0
    # Mixing leads back to where the correction is least, which need not be zero. So
    # each time that it fails, more plain steps are taken before the next try.
    failures = plain_steps = 0
    for _ in range(most_passes):
        size = _length(current.effect)
        remaining = size * min(size / previous, 1.0) if previous else size / 10
        stalled = bool(previous) and size >= previous and setbacks > 1
        if size <= current.noise or (
            size <= NEAR * current.norm
            and (remaining <= SETTLED * current.norm or stalled)
        ):
            return point, current, True
        if reach == 1.0:
            earlier = [] if plain_steps > 0 else history[-min(MEMORY, len(point)) :]
            history = [*earlier, (point, current.step, current.effect)]
            plain_steps -= 1
        moved = advance(point, reach * _mixed(history, point))
        trial = correct(moved)
        if trial is None:
            worse = True
        elif downhill and abs(trial.norm - current.norm) > (
            1e-13 * current.norm + current.noise
        ):
            worse = trial.norm > current.norm
        else:
            worse = len(history) > 1 and _length(trial.effect) > size
        if trial is not None and not worse:
            setbacks += _length(trial.effect) >= size and size <= NEAR * current.norm
            point, current, previous, reach = moved, trial, size, 1.0
        elif len(history) > 1:
            history, failures = [], failures + 1
            plain_steps = 0 if downhill else 2**failures // 4
        elif (setbacks := setbacks + 1) > MOST_SETBACKS:
            break
        else:
            reach /= 3
    return point, current, False


def _mixed(history: list[tuple[Array, Array, Array]], point: Array) -> Array:
    """Return the step to that blend of recent points whose correction is least."""
    *earlier, (_, step, effect) = history
    if not earlier:
        return step
    changes = np.array([old - effect for _, _, old in earlier]).T
    sizes = np.hypot.reduce(np.abs(changes), axis=0) + 1e-300
    amounts = np.linalg.lstsq(changes / sizes, -effect, rcond=1e-6)[0] / sizes
    moves = np.array([(old - point) + (onward - step) for old, onward, _ in earlier])
    mixed: Array = step + amounts @ moves
    return mixed


def _length(vector: Array) -> float:
    return float(np.hypot.reduce(np.abs(vector)))
