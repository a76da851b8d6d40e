"""Improves a line for each of many groups, straight from unsorted rows. Loads Numba.

`lines` has a row of centres for x, one of intercepts and one of slopes. Each row's
residual from its group's line is computed exactly and summed plainly, so rounding
touches only a small correction, however tight the fit or far from zero the data.

A run fills one cache line: a group's centre and intercept, then the upper triangle
of the Gram matrix of 1, x - centre and the residual. Once a run has ended, its first
entry is its key, counted from the lowest.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, int64, void
from numpy.typing import NDArray

from leastwise.solve.double_double import two_sum
from leastwise.solve.features import HIGH, LOW
from leastwise.solve.grouped.stacked import Solutions
from leastwise.solve.jit import Array, Columns, Integers, MachineKernel, inlined
from leastwise.solve.jit.primitives import at, cursor, present, product_minus
from leastwise.solve.precision import CLIMB, SOLVED, plain_rss_suffices

CENTRE, INTERCEPT, SLOPE = range(3)
#: A plain sum of more terms in a row would err by more than `precision` allows.
LONGEST_SUM = 128
#: A row's run is fetched into the cache this many rows early.
AHEAD = 16
#: Sums within these bounds have lost nothing to underflow, and multiply safely.
LEAST, MOST = 1e-100, 1e100


def _typed_prefetch(context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=shape)
        for_writing, nearest, data = flag(1), flag(3), flag(1)
        place = builder.inttoptr(arguments[0], pointer)
        builder.call(prefetch, [place, for_writing, nearest, data])

    return void(int64), generate


_prefetch: Any = extending.intrinsic(_typed_prefetch)


@inlined
def _add_row(runs: Array, run: Any, root_weight: float, x: float, r: float) -> float:
    """Add a row, whose x and residual are weighted; return the run's weight."""
    weight: float = runs[run, 2] + root_weight * root_weight
    runs[run, 2] = weight
    runs[run, 3] += root_weight * x
    runs[run, 4] += root_weight * r
    runs[run, 5] += x * x
    runs[run, 6] += x * r
    runs[run, 7] += r * r
    return weight


@MachineKernel
def scatter_lines(
    columns: Columns, keys: NDArray[Any], low: int, lookup: Integers, lines: Array
) -> tuple[Array, Integers]:
    """Return the runs, and each group's numbers of rows used and dropped.

    Open runs are laid out by key, so `lookup` should not be much longer than `lines`.
    """
    span = ended = len(lookup)
    room = np.empty(8 * (span + len(keys) // LONGEST_SUM + 1))
    skip = -(np.int64(room.ctypes.data) // 8) % 8
    runs = room[skip : len(room) - 8 + skip].reshape(-1, 8)
    room[: 8 * span + skip] = 0.0
    slopes, used = np.empty(span), np.zeros(span, np.int64)
    counts = np.zeros((2, lines.shape[1]), np.int64)
    for k, g in enumerate(lookup):
        runs[k, CENTRE], runs[k, INTERCEPT] = lines[CENTRE, g], lines[INTERCEPT, g]
        slopes[k] = lines[SLOPE, g]
    xs, ys, weighted = cursor(columns, 1, 0), cursor(columns, 3, 0), present(columns, 0)
    bare = not (weighted or present(columns, 2) or present(columns, 4))
    first, ahead = np.int64(runs.ctypes.data), keys[AHEAD:]
    for i in range(len(keys)):
        if i < len(ahead):
            _prefetch(first + 64 * (ahead[i] - low))
        own: Any = np.uint64(keys[i] - low)
        x, y, slope = at(xs, i), at(ys, i), slopes[own]
        if math.isnan(x) | math.isnan(y):
            counts[1, lookup[own]] += 1
            continue
        rise = slope * x
        rest, error = two_sum(y, -rise)
        error -= product_minus(slope, x, rise)
        x, rest = x - runs[own, CENTRE], rest - runs[own, INTERCEPT]
        if bare:
            full = _add_row(runs, own, 1.0, x, rest + error) == LONGEST_SUM
        else:
            x_low = at(cursor(columns, 2, 0), i) if present(columns, 2) else 0.0
            error += at(cursor(columns, 4, 0), i) if present(columns, 4) else 0.0
            root_weight = at(cursor(columns, 0, 0), i) if weighted else 1.0
            residual = rest + (error - slope * x_low)
            _add_row(
                runs,
                own,
                root_weight,
                root_weight * (x + x_low),
                root_weight * residual,
            )
            used[own] += 1
            full = used[own] & (LONGEST_SUM - 1) == 0
        if full:
            runs[ended, 0] = own
            for k in range(2, 8):
                runs[ended, k], runs[own, k] = runs[own, k], 0.0
            ended += 1
    for k in range(span):
        runs[k, 0] = k
    for run in range(ended if bare else 0):
        used[int(runs[run, 0])] += int(runs[run, 2])
    for k, g in enumerate(lookup):
        if g >= 0:
            counts[0, g] = used[k]
    return runs[:ended], counts


@MachineKernel
def deposit_runs(runs: Array, sums: Array) -> None:
    """Add runs to the double-double sums of their keys."""
    for run in range(len(runs)):
        key = np.uint64(runs[run, 0])
        for k in range(6):
            sums[key, HIGH, k], error = two_sum(sums[key, HIGH, k], runs[run, 2 + k])
            sums[key, LOW, k] += error


@MachineKernel
def correct_lines(
    sums: Array,
    lookup: Integers,
    lines: Array,
    centred: bool,
    rounding: float,
    out: Solutions,
) -> None:
    """Move each line to its best place, and mark those whose sums must `CLIMB`.

    `centred` lines have an intercept; `rounding` is the relative rounding in x.
    """
    statuses, coefficients, variances, rss, explained, weights = out[:6]
    for key, g in enumerate(lookup):
        if g < 0:
            continue
        weight = sums[key, HIGH, 0] + sums[key, LOW, 0]
        sx, sr = (
            sums[key, HIGH, 1] + sums[key, LOW, 1],
            sums[key, HIGH, 2] + sums[key, LOW, 2],
        )
        xx, xr = (
            sums[key, HIGH, 3] + sums[key, LOW, 3],
            sums[key, HIGH, 4] + sums[key, LOW, 4],
        )
        rr, inverse = (
            sums[key, HIGH, 5] + sums[key, LOW, 5],
            1 / weight if centred else 0.0,
        )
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
        # An x that barely varies needs more digits, with an intercept or in its place.
        least = (1e-2 if centred else 1e-8) * xx + weight * (
            10 * rounding * centre
        ) ** 2
        varied = xx - sx * sx / weight > least
        whole = plain_rss_suffices(left, rr + tilt * tilt * xx)
        statuses[g] = SOLVED if in_range and varied and whole else CLIMB
