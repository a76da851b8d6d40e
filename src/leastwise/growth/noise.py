"""How likely a series is to stray from a curve as it does.

Residuals are logarithms, so errors are relative. Each likelihood takes one row of
residuals to a curve and gives a log density for each, the curve's height integrated
out. They are densities of the same data, so they can be mixed.

A hidden Markov model lets the cost per step drift and step up, as when data leave a
cache, and lets the machine run slowly for a spell. It is mixed over six regimes and
plain scatter. Counts are weighed almost wholly as scatter.
"""

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from leastwise.growth.calibration import (
    COLD,
    LOG_FIRST_CACHED,
    MEAN_DELAY,
    REGIMES,
    SPELL,
    SPELL_LASTS,
    SPELL_SD,
    WILD,
)
from leastwise.growth.classes import Floats
from leastwise.growth.series import Series

Array = NDArray[Any]


_LEVEL = 0.04
_MOST_LEVELS = 120
_FINE = 4
#: Products of so few rows are too small for BLAS to wake its threads, which would cost
#: more than they save and disturb a measurement under way.
_BATCH = 16


def scatter_likelihood(residuals: Floats, floor: Floats, wander: Floats) -> Floats:
    """Symmetric errors of unknown scale: independent ones, plus a random walk.

    `floor` is the least error at each size, and `wander` the variance that the walk
    has gathered there, as a multiple of the independent variance.
    """
    count, least = residuals.shape[1], float(floor.min())
    covariance = np.diag((floor / least) ** 2) + np.minimum.outer(wander, wander)
    precision = np.linalg.inv(covariance)
    pull = precision.sum(axis=0)
    precision -= np.outer(pull, pull) / pull.sum()
    centred = _batches(residuals - residuals[:, -1:])
    squares = np.einsum("ijk,ijk->ij", centred @ precision, centred).ravel()
    squares = np.maximum(squares[: len(residuals)], 0) + count * least**2
    # The variance is integrated out under an inverse-gamma prior: a Student density.
    return np.asarray(
        math.lgamma(count / 2)
        - count / 2 * np.log(math.pi * squares)
        + math.log(least * math.sqrt(count))
        - (np.linalg.slogdet(covariance)[1] + math.log(pull.sum())) / 2
    )


def machine_likelihood(residuals: Floats, series: Series, floor: Floats) -> Floats:
    """A cost per step that drifts and steps up, seen through noise that only slows.

    This is the forward pass of a hidden Markov model whose state is the cost per step,
    on a grid of levels, and whether the machine is in a slow spell. The result has a
    row for each regime.
    """
    count = len(residuals)
    centred = residuals - (residuals.max(axis=1) + residuals.min(axis=1))[:, None] / 2
    levels = min(2 * int((np.abs(centred).max() + 0.6) / _LEVEL), _MOST_LEVELS)
    off_grid = np.maximum(np.abs(centred) - levels * _LEVEL / 2, 0).sum(axis=1)
    centred = _batches(centred).reshape(-1, residuals.shape[1])

    # One table of densities serves every curve: each reads its own window of it.
    reach, fine = levels * _FINE, _LEVEL / _FINE
    seen = _densities(
        np.arange(-reach, reach + 1, dtype=np.float32) * fine, series, floor
    )
    windows = sliding_window_view(seen, reach + 1, axis=-1)[..., :-1:_FINE]
    starts = np.clip(np.rint(centred / fine).astype(int) + reach // 2, 0, reach)

    slow = _of_regimes("slow")
    spells = np.stack([1 - slow, slow], axis=1)[..., None]
    state = spells * windows[0][:, :, starts[:, 0]]
    total = np.zeros((len(REGIMES), len(centred)))
    for i, move in enumerate(_moves(levels, series), 1):
        level = state.sum(axis=1, keepdims=True)
        mass = level.sum(axis=3, keepdims=True)
        total += np.log(mass[:, 0, :, 0])
        state *= SPELL_LASTS / mass
        # The addend keeps products clear of subnormal numbers, which are slow.
        state += spells * (level * ((1 - SPELL_LASTS) / mass) + 1e-16)
        moved = state.reshape(len(REGIMES), -1, _BATCH, levels) @ move
        state = moved.reshape(state.shape)
        state *= windows[i][:, :, starts[:, i]]
    total += np.log(state.sum(axis=(1, 3)) * _LEVEL)
    return np.asarray(total[:, :count] - off_grid / 0.1)


def _densities(errors: Array, series: Series, floor: Floats) -> Array:
    """Return the density of each error, by size, regime and spell."""
    own = (0.15 * np.minimum(series.gaps, 0.3)) ** 2 + floor**2
    sd = np.sqrt(own[:, None, None] + _of_regimes("noise") ** 2).astype(np.float32)
    delayed = _of_regimes("delayed")

    def density(errors: Array, sd: Array) -> Array:
        late = _exponential(errors, MEAN_DELAY) * (errors > 0)
        return np.asarray((1 - delayed) * _normal(errors, sd) + delayed * late)

    slow = density(errors - SPELL, np.hypot(sd, SPELL_SD))
    # Repeats a whole spell apart suggest that the fastest of them escaped it.
    slow[series.spreads > 0.7 * SPELL] *= 0.4
    seen = np.stack([density(errors, sd), slow], axis=2)
    seen += WILD * _exponential(errors, 0.7) / 2
    seen[0] += COLD * _exponential(errors, 1) * (errors > 0)
    return seen


def _moves(levels: int, series: Series) -> Array:
    """Return the chance of each change of level between neighbouring sizes."""
    logs = np.log(series.sizes)[:, None, None]
    gaps = np.diff(logs, axis=0)
    # Levels run downward, so that a window of errors runs upward.
    rises = np.arange(levels - 1, -levels, -1) * _LEVEL
    step = 0.95 * _exponential(rises, _of_regimes("height"))
    step = (step + 0.05 * _exponential(rises, 1.5)) * np.where(rises > 0, 1, 0.12)
    step /= step.sum(axis=1, keepdims=True)

    # A drift too small for the grid becomes a smaller chance of a larger one.
    variance = (_of_regimes("wander") / _LEVEL) ** 2 * gaps
    drift = _normal(rises / _LEVEL, np.sqrt(np.maximum(variance, 0.3)))
    drift *= np.minimum(variance / 0.3, 1) / drift.sum(axis=2, keepdims=True)
    drift[:, :, levels - 1] += 1 - drift.sum(axis=2)

    exposed = 0.65 + 0.35 * np.tanh((logs[1:] - LOG_FIRST_CACHED) / 2)
    chance = -np.expm1(-_of_regimes("steps") * gaps * exposed)
    kernels = ((1 - chance) * drift + chance * step + 1e-9).astype(np.float32)
    matrices = sliding_window_view(kernels, levels, axis=-1)[:, :, ::-1]
    return np.ascontiguousarray(matrices)[:, :, None]


def _of_regimes(field: str) -> Array:
    return np.array([[getattr(regime, field)] for regime in REGIMES], dtype=np.float32)


def _batches(rows: Floats) -> Floats:
    """Return the rows in batches, the last one filled up with spare copies."""
    return np.resize(rows, (-(-len(rows) // _BATCH), _BATCH, rows.shape[1]))


def _normal(values: Array, sd: Array) -> Array:
    squares = np.minimum((values / sd) ** 2, 60)
    return np.asarray(np.exp(-squares / 2) / (sd * math.sqrt(2 * math.pi)))


def _exponential(values: Array, mean: Array | float) -> Array:
    return np.asarray(np.exp(-np.abs(values) / mean) / mean)
