"""Fits a line to each group of a large table in memory, without sorting its rows."""

import numpy as np

from leastwise.fitting.groups.grouped_rows import Keyed
from leastwise.fitting.groups.runs import with_origins
from leastwise.problem import passes
from leastwise.problem.design import Design
from leastwise.problem.rows import Rows
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.grouped import line_kernel
from leastwise.solve.grouped.keys import frozen
from leastwise.solve.grouped.line_kernel import CENTRE, INTERCEPT
from leastwise.solve.grouped.stacked import Solutions
from leastwise.solve.jit import Array, Integers
from leastwise.solve.threads import in_parallel
from leastwise.tables.table import Batch

#: A thread's share has at least this many rows, in all and for each group.
FEWEST_ROWS, ROWS_PER_GROUP = 2**17, 32
#: Rough lines come from this many rows a group, which leaves few with under two.
PILOT_ROWS = 14


def solve_lines(
    rows: Rows, design: Design, chunk: Keyed, origins: Batch
) -> tuple[Solutions, Integers]:
    """Return the solutions, and the counts of rows; some groups may need finer sums.

    A faulty row either raises or leaves its group unsolved.
    """
    (keys, low, lookup, firsts), count = chunk.grouping, chunk.keys.length
    if len(lookup) > 4 * count + 2**10:
        keys, low, lookup = chunk.grouping.codes(), 0, np.arange(count)
    columns = {name: chunk.batch.columns[name] for name in rows.needed}
    batch = chunk.batch._replace(columns=columns)
    rounding = passes.basis_of(design, batch).roundings[0]
    lines, solutions = np.zeros((3, count)), Solutions.empty(count, 2)

    def read(part: Batch, codes: Integers) -> tuple[Numbers, list[Array | None]]:
        each = with_origins(rows, origins, codes)
        numbers = each.read(part, trusting=not design.computed)
        return numbers, passes.kernel_columns(rows, design.variables, numbers, True)

    def scatter(share: slice) -> tuple[Array, Integers]:
        part, own = batch.take(share), np.ascontiguousarray(keys[share])
        codes = chunk.grouping.codes(share if origins.columns else slice(0))
        numbers, parts = read(part, codes)
        kept = frozen(own if numbers.kept is None else own[numbers.kept])
        runs, counts = line_kernel.scatter_lines(parts, kept, low, lookup, lines)
        if numbers.n_dropped:
            gaps = lookup[own[part.gaps] - low]
            counts[1] = np.bincount(gaps, minlength=count)
        return runs, counts

    def improve(shares: list[slice]) -> Integers:
        sums, total = np.zeros((len(lookup), 2, 6)), np.zeros((2, count), np.int64)
        for runs, counts in in_parallel(scatter, shares):
            line_kernel.deposit_runs(runs, sums)
            total += counts
        line_kernel.correct_lines(
            sums, lookup, lines, design.has_intercept, rounding, solutions
        )
        return total

    if design.has_intercept:
        numbers, parts = read(batch.pick(firsts), np.arange(count))
        known = slice(None) if numbers.kept is None else numbers.kept
        for place, values in ((CENTRE, parts[1]), (INTERCEPT, parts[3])):
            assert values is not None
            lines[place, known] = np.where(np.isfinite(values), values, 0.0)
    pilot = max(PILOT_ROWS * count, 2**12)
    shuffled = np.count_nonzero(firsts >= pilot // 2) < 0.01 * count and count > 2**8
    improve([slice(pilot) if shuffled else slice(0, None, batch.length // pilot | 1)])
    shares = batch.length // max(FEWEST_ROWS, ROWS_PER_GROUP * count)
    step = -(-batch.length // (1 << max(shares.bit_length() - 1, 0)))
    starts = range(0, batch.length, step)
    return solutions, improve([slice(start, start + step) for start in starts])
