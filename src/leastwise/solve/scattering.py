"""Improves a line for each of many groups, straight from unsorted rows. Loads Numba.

`lines` has a row of centres for x, one of intercepts and one of slopes. Each row's
residual from its group's line is computed exactly and summed plainly, so rounding
touches only a small correction, however tight the fit or far from zero the data.

A run fills one cache line: a group's centre and intercept, then the upper triangle
of the Gram matrix of 1, x - centre and the residual. Once a run has ended, its first
entry is the number of its group.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, int64, void
from numpy.typing import NDArray

from leastwise.solve.elimination import NEEDS_TWOFOLD, PLAIN_ERROR, SOLVED
from leastwise.solve.features import HIGH, LOW
from leastwise.solve.grouped import Answers
from leastwise.solve.jit import Array, Columns, Integers, Kernel, inlined
from leastwise.solve.primitives import at, cursor, present, product_minus
from leastwise.solve.twofold import two_sum

CENTRE, INTERCEPT, SLOPE = range(3)
#: A plain sum of more terms in a row would err by more than PLAIN_ERROR.
LONGEST_SUM = 128
#: A row's run is fetched into the cache this many rows early.
AHEAD = 16
#: Sums within these bounds have lost nothing to underflow, and multiply safely.
LEAST, MOST = 1e-100, 1e100


@extending.intrinsic  # type: ignore[untyped-decorator]
def _prefetch(context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=shape)
        for_writing, nearest, data = flag(1), flag(3), flag(1)
        place = builder.inttoptr(arguments[0], pointer)
        builder.call(prefetch, [place, for_writing, nearest, data])

    return void(int64), generate


@inlined
def _add_row(runs: Array, group: Any, root: float, x: float, r: float) -> None:
    runs[group, 2] += root * root
    runs[group, 3] += root * x
    runs[group, 4] += root * r
    runs[group, 5] += x * x
    runs[group, 6] += x * r
    runs[group, 7] += r * r


@Kernel
def scatter_lines(
    columns: Columns, keys: NDArray[Any], low: int, lookup: Integers, lines: Array
) -> tuple[Array, Integers]:
    """Return the runs, and each group's numbers of rows used and dropped."""
    groups, slopes = lines.shape[1], lines[SLOPE]
    room = np.empty(8 * (groups + len(keys) // LONGEST_SUM + 1))
    skip = -(np.int64(room.ctypes.data) // 8) % 8
    runs = room[skip : len(room) - 8 + skip].reshape(-1, 8)
    counts, ended = np.zeros((2, groups), np.int64), groups
    room[: 8 * groups + skip] = 0.0
    for g in range(groups):
        runs[g, CENTRE], runs[g, INTERCEPT] = lines[CENTRE, g], lines[INTERCEPT, g]
    xs, ys, weighted = cursor(columns, 1, 0), cursor(columns, 3, 0), present(columns, 0)
    bare = not (weighted or present(columns, 2) or present(columns, 4))
    first, last = np.int64(runs.ctypes.data), len(keys) - 1
    for i in range(len(keys)):
        coming = keys[np.uint64(min(i + AHEAD, last))]
        _prefetch(first + 64 * lookup[np.uint64(coming - low)])
        group: Any = np.uint64(lookup[np.uint64(keys[i] - low)])
        x, y, slope = at(xs, i), at(ys, i), slopes[group]
        if math.isnan(x) | math.isnan(y):
            counts[1, group] += 1
            continue
        rise = slope * x
        rest, error = two_sum(y, -rise)
        error -= product_minus(slope, x, rise)
        x, rest = x - runs[group, CENTRE], rest - runs[group, INTERCEPT]
        if bare:
            _add_row(runs, group, 1.0, x, rest + error)
            full = runs[group, 2] == LONGEST_SUM
        else:
            x_low = at(cursor(columns, 2, 0), i) if present(columns, 2) else 0.0
            error += at(cursor(columns, 4, 0), i) if present(columns, 4) else 0.0
            root = at(cursor(columns, 0, 0), i) if weighted else 1.0
            residual = rest + (error - slope * x_low)
            _add_row(runs, group, root, root * (x + x_low), root * residual)
            counts[0, group] += 1
            full = counts[0, group] & (LONGEST_SUM - 1) == 0
        if full:
            runs[ended, 0] = group
            for k in range(2, 8):
                runs[ended, k], runs[group, k] = runs[group, k], 0.0
            ended += 1
    for g in range(groups):
        runs[g, 0] = g
    for run in range(ended if bare else 0):
        counts[0, int(runs[run, 0])] += int(runs[run, 2])
    return runs[:ended], counts


@Kernel
def deposit_runs(runs: Array, sums: Array) -> None:
    """Add runs to their groups' twofold sums."""
    for run in range(len(runs)):
        group = np.uint64(runs[run, 0])
        for k in range(6):
            sums[group, HIGH, k], error = two_sum(
                sums[group, HIGH, k], runs[run, 2 + k]
            )
            sums[group, LOW, k] += error


@Kernel
def correct_lines(
    sums: Array, lines: Array, centred: bool, grain: float, out: Answers
) -> None:
    """Move each line to its best place, and mark those that have all their digits.

    `centred` lines have an intercept; `grain` is the relative rounding in x.
    """
    statuses, coefficients, variances, rss, explained, weights = out[:6]
    for g in range(len(sums)):
        weight = sums[g, HIGH, 0] + sums[g, LOW, 0]
        sx, sr = sums[g, HIGH, 1] + sums[g, LOW, 1], sums[g, HIGH, 2] + sums[g, LOW, 2]
        xx, xr = sums[g, HIGH, 3] + sums[g, LOW, 3], sums[g, HIGH, 4] + sums[g, LOW, 4]
        rr, inverse = sums[g, HIGH, 5] + sums[g, LOW, 5], 1 / weight if centred else 0.0
        spread, product = xx - sx * sx * inverse, xr - sx * sr * inverse
        tilt, centre = product / spread, lines[CENTRE, g] + sx * inverse
        intercept = lines[INTERCEPT, g] + (sr * inverse - tilt * centre)
        slope = lines[SLOPE, g] + tilt
        if spread > 1e-10 * xx and math.isfinite(intercept + slope):
            lines[CENTRE, g], lines[INTERCEPT, g] = centre, intercept
            lines[SLOPE, g] = slope
        coefficients[g, 0], coefficients[g, 1] = intercept, slope
        variances[g, 0], variances[g, 1] = inverse + centre**2 / spread, 1 / spread
        rss[g] = left = rr - sr * sr * inverse - tilt * product
        explained[g], weights[g] = slope * slope * spread, weight
        in_range = (
            min(weight, xx, left) > LEAST and weight + xx + rr + explained[g] < MOST
        )
        # With no intercept, a constant x takes its place, which changes R².
        least = (1e-2 if centred else 1e-8) * xx + weight * (10 * grain * centre) ** 2
        varied = xx - sx * sx / weight > least
        whole = PLAIN_ERROR * (rr + tilt * tilt * xx) <= 1e-11 * left
        statuses[g] = SOLVED if in_range and varied and whole else NEEDS_TWOFOLD
