"""How likely a series is to stray from a curve as it does.

Residuals are logarithms, so errors are relative. Each function takes one row of
residuals to a curve and returns a log likelihood for each, the curve's height
integrated out. The two are densities of the same data, so they can be mixed.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from leastwise.growth.classes import Floats
from leastwise.growth.series import Series

P = dict(
    n0=0.018,
    n1=0.035,
    n2=0.07,
    s0=0.02,
    s1=0.2,
    s2=0.4,
    l0=0.04,
    l1=0.15,
    l2=0.25,
    w0=0.015,
    w1=0.03,
    w2=0.04,
    r0=0.08,
    r1=0.2,
    r2=0.25,
    gap=0.15,
    keep=0.4,
    slow=0.5,
    slowsd=0.08,
    late=0.35,
    up=0.35,
    down=0.12,
    small=0.4,
    seen=0.4,
    wild=0.006,
    cold=0.05,
    big=0.05,
    sub=0.5,
    knee=5.5,
    p0=0.25,
    p2=0.35,
)

_STEP = 0.04
_FINE = 4
_MOST_LEVELS = 128
#: Products of this many rows are too small for BLAS to wake its threads, which would
#: cost more than they save and disturb a measurement under way.
BATCH = 16


def scatter_likelihood(residuals: Floats, floor: Floats, wander: Floats) -> Floats:
    """Symmetric errors of unknown scale: independent, plus a random walk.

    `floor` is the least error at each size, and `wander` the variance that the walk
    has gathered there, as a multiple of the independent variance.
    """
    count = residuals.shape[1]
    least = float(floor.min())
    covariance = np.diag((floor / least) ** 2) + np.minimum.outer(wander, wander)
    precision = np.linalg.inv(covariance)
    pull = precision.sum(axis=0)
    precision -= np.outer(pull, pull) / pull.sum()
    centred = residuals - residuals[:, -1:]
    squares = (_product(centred, precision) * centred).sum(axis=1)
    # An inverse-gamma prior on the variance, with one degree of freedom.
    return np.asarray(
        math.lgamma(count / 2)
        - count / 2 * np.log(math.pi * (np.maximum(squares, 0) + count * least**2))
        + math.log(least * math.sqrt(count))
        - (np.linalg.slogdet(covariance)[1] + math.log(pull.sum())) / 2
    )


def _product(rows: Floats, matrix: Floats) -> Floats:
    return np.concatenate(
        [rows[i : i + 256] @ matrix for i in range(0, len(rows), 256)]
    )


def machine_likelihood(residuals: Floats, series: Series, floor: Floats) -> Floats:
    """A cost per step that drifts and steps up, seen through noise that only slows.

    This is the forward pass of a hidden Markov model. Its state is the cost per step,
    on a grid, and whether the machine is in a slow spell.
    """
    count = len(residuals)
    centred = residuals - (residuals.max(axis=1) + residuals.min(axis=1))[:, None] / 2
    levels = min(2 * int((np.abs(centred).max() + 0.7) / _STEP), _MOST_LEVELS)
    centred = np.resize(centred, (-(-count // BATCH) * BATCH, residuals.shape[1]))
    reach = levels * _FINE
    # Row r of a window holds the errors from residual r to each level, descending.
    errors = (np.arange(-reach, reach + 1) * _STEP / _FINE).astype(np.float32)
    starts = np.rint(centred / (_STEP / _FINE)).astype(int) + reach // 2
    starts = np.clip(starts, 0, reach)

    def regimes(key):
        return np.array([P[f"{key}{i}"] for i in range(3)], dtype=np.float32)

    slow = regimes("s")
    seen = _emissions(errors, series, floor, regimes("n"), regimes("l"))
    windows = sliding_window_view(seen, reach + 1, axis=-1)[..., :-1:_FINE]
    moves = _moves(levels, series, regimes("w"), regimes("r"))
    spells = np.stack([1 - slow, slow], axis=1)[:, :, None, None]
    state = spells * windows[0][:, :, starts[:, 0]]
    total = np.zeros((3, len(centred)))
    for i in range(1, residuals.shape[1]):
        level = state.sum(axis=1, keepdims=True)
        mass = level.sum(axis=3, keepdims=True)
        total += np.log(mass[:, 0, :, 0])
        # The addend keeps products clear of subnormal numbers, which are slow.
        state = (P["keep"] * state + (1 - P["keep"]) * spells * level) / mass + 1e-18
        state = (state.reshape(3, -1, BATCH, levels) @ moves[i - 1]).reshape(
            state.shape
        )
        state *= windows[i][:, :, starts[:, i]]
    total += np.log(state.sum(axis=(1, 3)) * _STEP)
    total += np.log([P["p0"], 1 - P["p0"] - P["p2"], P["p2"]])[:, None]
    return np.asarray(np.logaddexp.reduce(total, axis=0)[:count])


def _emissions(errors, series, floor, noise, late):
    """Return the density of each error, by size, regime and spell."""
    own = (P["gap"] * np.minimum(series.gaps, 0.3)) ** 2 + floor**2
    sd = np.sqrt(own[:, None] + noise**2).astype(np.float32)[:, :, None]
    late = late[:, None]
    delayed = np.where(errors > 0, np.exp(-np.abs(errors) / P["late"]) / P["late"], 0)
    wild = np.exp(-np.abs(errors) / 0.7) / 1.4
    fast = (1 - late) * _normal(errors, sd) + late * delayed
    shifted = errors - P["slow"]
    delayed = np.where(shifted > 0, np.exp(-np.abs(shifted) / P["late"]) / P["late"], 0)
    slow = (1 - late) * _normal(shifted, np.hypot(sd, P["slowsd"])) + late * delayed
    slow *= np.where(series.spreads > 0.35, P["seen"], 1)[:, None, None]
    seen = np.stack([fast, slow], axis=2) + P["wild"] * wild
    seen[0] += P["cold"] * np.where(errors > 0, np.exp(-np.abs(errors)), 0)
    return seen.astype(np.float32)


def _moves(levels, series, wander, rate):
    """Return the chance of each change of level between neighbouring sizes."""
    logs = np.log(series.sizes)
    gaps = np.diff(logs)[:, None, None]
    jumps = np.arange(levels - 1, -levels, -1) * _STEP
    step = (1 - P["big"]) * np.exp(-np.abs(jumps) / P["up"]) / P["up"]
    step += P["big"] * np.exp(-np.abs(jumps) / 1.5) / 1.5
    step *= np.where(jumps > 0, 1, P["down"])
    step /= step.sum()
    variance = wander[:, None] ** 2 * gaps / _STEP**2
    stay = _normal(jumps / _STEP, np.sqrt(np.maximum(variance, 0.3)))
    stay /= stay.sum(axis=2, keepdims=True)
    share = np.minimum(variance / 0.3, 1)
    stay = share * stay + (1 - share) * (jumps == 0)
    large = 0.5 + 0.5 * np.tanh((logs[1:, None, None] - P["knee"]) / 2)
    chance = 1 - np.exp(-rate[:, None] * gaps * (P["small"] + (1 - P["small"]) * large))
    if not series.timed:
        chance = chance * 0.1
    kernels = ((1 - chance) * stay + chance * step).astype(np.float32)
    matrices = sliding_window_view(kernels, levels, axis=-1)[:, :, ::-1]
    return np.ascontiguousarray(matrices)[:, :, None]


def _normal(values, sd):
    return np.exp(-0.5 * np.minimum((values / sd) ** 2, 60)) / (
        sd * math.sqrt(2 * math.pi)
    )
