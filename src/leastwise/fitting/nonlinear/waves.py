"""How quick a wave is, and how quick a one the rows can show."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from leastwise.fitting.nonlinear.observed import Observed
from leastwise.fitting.nonlinear.separable import Separable, angles, has_waves
from leastwise.models.evaluate import Values
from leastwise.models.expression import Field
from leastwise.models.program import Program
from leastwise.solve.jit import Array

#: A start speaks for waves up to so many times as quick as its own.
LEEWAY = 1.25


def swept(
    separable: Separable, values: Mapping[Field, Values], points: Any
) -> list[Any]:
    """Return the range of each angle over the last axis, of rows."""
    each = _angles(separable).bind(values)([*points[: len(separable.nonlinear)]])
    return [np.ptp(np.atleast_1d(angle), axis=-1) for angle in each]


def asked_for(
    separable: Separable, values: Mapping[Field, Values], start: Mapping[str, float]
) -> list[Any]:
    """Return the widest sweep of each angle that a start speaks for, if any."""
    theta = np.array([start.get(name, 0.0) for name in separable.nonlinear])
    return [LEEWAY * radians for radians in swept(separable, values, theta)]


def is_alias(
    separable: Separable, sample: Observed, point: Array, start: Mapping[str, float]
) -> bool:
    """Whether a descent has leapt, unasked, to a wave too quick for the rows."""
    if not has_waves(separable):
        return False
    values, most = sample.numbers.values, most_radians(separable, sample)
    if not any(is_quick := [each > most for each in swept(separable, values, point)]):
        return False
    pairs = zip(is_quick, asked_for(separable, values, start), strict=True)
    return any(is_too_quick and not asked > most for is_too_quick, asked in pairs)


def most_radians(separable: Separable, sample: Observed) -> float:
    """Return the sweep of angle past which evenly spaced rows show only an alias."""
    columns = [np.sort(sample.numbers.values[name][0]) for name in separable.predictors]
    places = 1 + max((np.count_nonzero(x[1:] != x[:-1]) for x in columns), default=0)
    all_seen = sample.rows.complete or 2 * places < len(sample.response)
    return float(np.pi * max((places if all_seen else sample.rows.n_rows) - 1, 1))


def periodogram(x: Array, y: Array, cycles: int) -> tuple[Array, Array]:
    """Return sweeps of angle over x, up to so many cycles, and the strength of each."""
    from_first = x - x.min()
    cells = (from_first * (4 * cycles / (from_first.max() or 1.0)) + 0.5).astype(int)
    gridded = np.bincount(cells, y - y.sum() / len(y))
    power = np.abs(np.fft.rfft(gridded, 16 * cycles)[1 : 4 * cycles])
    return np.arange(1, 4 * cycles, dtype=np.float64) * (np.pi / 2), power


@lru_cache(maxsize=64)
def _angles(separable: Separable) -> Program:
    return Program([*dict.fromkeys(angles(separable))], separable.nonlinear)
