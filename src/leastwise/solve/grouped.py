"""Frames, sums and solves many groups of rows in one call each.

Frames and Gram matrices are stacked, with the group as their first axis. Where rows
are sorted, group g has those from `bounds[g]` to `bounds[g + 1]`.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise.solve.elimination import (
    DEPENDENT,
    NEEDS_TWOFOLD,
    RAW,
    SOLVED,
    plain_suffices,
    solve_into,
)
from leastwise.solve.features import (
    BLOCK,
    HIGH,
    LOW,
    SCALE,
    SHIFT,
    combine_from,
    count_features,
    place_frame,
    twofold_workspace,
)
from leastwise.solve.gram import add_twofold, deposit
from leastwise.solve.jit import Array, Columns, Integers, Kernel, inlined
from leastwise.solve.primitives import at, block_rows, cursor, present

#: A plain sum of more terms in a row would err by more than PLAIN_ERROR.
LONGEST_SUM = 128


class Answers(NamedTuple):
    """What is kept of each group's solution, in the units of its frame."""

    status: Integers
    #: In the data's units; nan for a feature that the group does without.
    coefficients: Array
    #: The variance of each coefficient, for a residual variance of 1.
    variances: Array
    rss: Array
    explained: Array
    #: The twofold multiples of the features that sum to the residual.
    amounts: Array
    #: Whether, with no intercept, the features nearly add up to a constant.
    spans_constant: NDArray[np.bool_]

    @classmethod
    def empty(cls, groups: int, size: int) -> "Answers":
        """Return room for `solve_groups`."""
        return cls(
            status=np.empty(groups, np.int64),
            coefficients=np.empty((groups, size)),
            variances=np.empty((groups, size)),
            rss=np.empty(groups),
            explained=np.empty(groups),
            amounts=np.empty((groups, 2, size)),
            spans_constant=np.empty(groups, bool),
        )


@Kernel
def sum_groups(
    columns: Columns, bounds: Integers, degrees: Integers, centre: bool
) -> tuple[Array, Array]:
    """Return the frame and the twofold Gram matrix of each group of sorted rows."""
    groups, size = len(bounds) - 1, count_features(degrees)
    frames = np.zeros((groups, 2, len(degrees) + 1))
    frames[:, SCALE] = 1.0
    grams = np.zeros((groups, 2, size, size))
    z = twofold_workspace(size, block_rows(BLOCK))
    for group in range(groups):
        start, stop = bounds[group], bounds[group + 1]
        if stop > start:
            place_frame(columns, start, stop, centre, frames[group])
            add_twofold(columns, start, stop, degrees, frames[group], z, grams[group])
    return frames, grams


@Kernel
def scatter_lines(
    columns: Columns, keys: NDArray[Any], low: int, lookup: Integers, frames: Array
) -> tuple[Array, Integers]:
    """Sum a line's unsorted rows plainly, each group's in one cache line.

    Return runs of (group, 0, six sums), and each group's rows used and dropped. The
    frames must have scales of 1. Only compiled is this worth calling.
    """
    groups = len(frames)
    room = np.empty(8 * (groups + len(keys) // LONGEST_SUM + 1))
    skip = -(np.int64(room.ctypes.data) // 8) % 8
    runs = room[skip : len(room) - 8 + skip].reshape(-1, 8)
    counts, ended = np.zeros((2, groups), np.int64), groups
    runs[:groups] = 0.0
    for g in range(groups):
        runs[g, 0], runs[g, 1] = frames[g, SHIFT, 1], frames[g, SHIFT, 2]
    roots, xs, x_lows = (
        cursor(columns, 0, 0),
        cursor(columns, 1, 0),
        cursor(columns, 2, 0),
    )
    ys, y_lows = cursor(columns, 3, 0), cursor(columns, 4, 0)
    weighted, x_long, y_long = (
        present(columns, 0),
        present(columns, 2),
        present(columns, 4),
    )
    for i in range(len(keys)):
        group: Any = np.uint64(lookup[np.uint64(keys[i] - low)])
        x, y, root = at(xs, i), at(ys, i), 1.0
        if math.isnan(x) or math.isnan(y):
            counts[1, group] += 1
            continue
        x, y = x - runs[group, 0], y - runs[group, 1]
        if x_long:
            x += at(x_lows, i)
        if y_long:
            y += at(y_lows, i)
        if weighted:
            root = at(roots, i)
            x, y = x * root, y * root
        runs[group, 2] += root * root
        runs[group, 3] += root * x
        runs[group, 4] += root * y
        runs[group, 5] += x * x
        runs[group, 6] += x * y
        runs[group, 7] += y * y
        counts[0, group] += 1
        if counts[0, group] & (LONGEST_SUM - 1) == 0:
            runs[ended, 0] = group
            for k in range(2, 8):
                runs[ended, k], runs[group, k] = runs[group, k], 0.0
            ended += 1
    for g in range(groups):
        runs[g, 0] = g
    return runs[:ended], counts


@Kernel
def deposit_lines(runs: Array, grams: Array) -> None:
    """Add the runs of `scatter_lines` to their groups' Gram matrices."""
    for run in range(len(runs)):
        gram, place = grams[int(runs[run, 0])], 2
        for row in range(3):
            for column in range(row, 3):
                deposit(gram, row, column, runs[run, place], 0.0)
                place += 1


@inlined
def _does_without(
    gram: Array, work: Array, first: int, optional: NDArray[np.bool_], found: Array
) -> bool:
    """Whether all dependent features are optional and zero; they then become nan."""
    for k in range(first, len(optional)):
        if work[HIGH, k, k] == 0.0:
            if not optional[k] or gram[HIGH, k, k] != 0.0 or work[RAW, 0, k] != 0.0:
                return False
            found[k] = math.nan
    return True


@Kernel
def solve_groups(
    grams: Array,
    frames: Array,
    degrees: Integers,
    grains: Array,
    first: int,
    optional: NDArray[np.bool_],
    plain_dof: Integers,
    out: Answers,
) -> None:
    """Solve each group. `plain_dof` is as for `solve_gram`.

    A group in which an `optional` feature is zero throughout is solved without it.
    """
    size = grams.shape[2]
    last, work = size - 1, np.zeros((4, size, size))
    statuses, coefficients, variances, rss, explained, amounts, spans_constant = out
    for group in range(len(grams)):
        gram, found, dof = grams[group], coefficients[group], plain_dof[group]
        work.fill(0.0)
        status = solve_into(gram, degrees, frames[group], grains, first, work, found)
        if dof >= 0:
            varied = status == SOLVED and work[HIGH, last, last] > 0.0
            if not (varied and plain_suffices(gram, first, dof, work)):
                status = NEEDS_TWOFOLD
        elif status == DEPENDENT and _does_without(gram, work, first, optional, found):
            status = SOLVED
        statuses[group], rss[group] = status, work[HIGH, last, last]
        explained[group], spanned = 0.0, 0.0
        for k in range(size):
            variances[group, k] = 0.0
            amounts[group, HIGH, k] = work[HIGH, last, k] if k < last else 1.0
            amounts[group, LOW, k] = work[LOW, last, k] if k < last else 0.0
            if first <= k < last and work[HIGH, k, k] > 0.0:
                inverse = 1.0 / work[HIGH, k, k]
                if k > 0:
                    explained[group] += work[HIGH, k, last] ** 2 * inverse
                overlap = 0.0
                for j in range(k + 1):
                    variances[group, j] += work[RAW, j, k] ** 2 * inverse
                    overlap += work[RAW, j, k] * gram[HIGH, 0, j]
                spanned += overlap * overlap * inverse
        spans_constant[group] = first == 1 and spanned > (1 - 1e-9) * gram[HIGH, 0, 0]


@Kernel
def group_residuals(
    columns: Columns, bounds: Integers, degrees: Integers, frames: Array, amounts: Array
) -> Array:
    """Return the residual of each unweighted, sorted row, in its group's frame."""
    out = np.empty(bounds[-1])
    for group in range(len(frames)):
        start, stop = bounds[group], bounds[group + 1]
        own = out[start:stop]
        combine_from(columns, start, degrees, frames[group], amounts[group], own)
    return out
