"""The passes over a table that reduce a design to moments."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial, reduce

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.models.expression import Expression
from leastwise.problem.design import Design
from leastwise.problem.indicators import Blocked, blocked
from leastwise.problem.rows import Numbers, Rows, log_weight
from leastwise.solve import features, gram
from leastwise.solve.features import HIGH, SCALE, SHIFT
from leastwise.solve.jit import Array, compiler
from leastwise.solve.moments import Moments, merge
from leastwise.solve.solution import Solution
from leastwise.tables.memory import MemoryTable
from leastwise.tables.table import Batch

SAMPLE_ROWS = 256
COPIED_ROWS = 2**17


def kernel_columns(
    rows: Rows, variables: Sequence[Expression], numbers: Numbers, exact: bool
) -> list[Array | None]:
    """Return the root of the weights, then both parts of each variable."""
    columns, quick = [numbers.root_weight], compiler.on and not exact
    for variable in variables:
        columns += rows.compute(variable, numbers, exact, quick)
    return columns


def expect(design: Design, length: int, precise: bool) -> None:
    """Tell the compiler what a pass would cost without it."""
    size = design.size
    products = 3 * size if len(design.degrees) == 2 else size * (size + 3) // 2
    each = (3e-5 + 2e-8 * length) if precise else (2e-6 + 3e-10 * length)
    solving = 3e-5 * size * size
    compiler.expect(products * each + solving, length * len(design.degrees))


def reduce_batch(
    rows: Rows, design: Design, scaling: Array, precise: bool, batch: Batch
) -> Moments:
    """Return the moments of one batch."""
    if rows.table.length is None:
        expect(design, batch.length, precise)

    def summed(part: Batch, trusting: bool = False) -> Moments:
        numbers = rows.read(part, trusting=trusting)
        sums = gram_of(rows, design, scaling, precise, numbers)
        return Moments(
            sums, numbers.length, numbers.n_dropped, log_weight(numbers.root_weight)
        )

    # A bad value shows as a sum that is not finite, so the rows are searched only
    # then, in parts whose copies stay in the cache.
    if design.exposed.issuperset(rows.columns) and not _has_gaps(batch):
        with suppress(LeastwiseError):
            moments = summed(batch, trusting=True)
            if math.isfinite(moments.gram[HIGH].trace()):
                return moments
    step = batch.length // max(round(batch.length / COPIED_ROWS), 1) + 1
    starts = range(0, max(batch.length, 1), step)
    return reduce(merge, (summed(batch.take(slice(s, s + step))) for s in starts))


def gram_of(
    rows: Rows, design: Design, scaling: Array, precise: bool, numbers: Numbers
) -> Array:
    """Return the Gram matrix of some rows."""
    if compiler.on and (blocks := _blocks_in(design, scaling)):
        return blocks.gram(rows, numbers, scaling)
    kernel = gram.double_double_gram if precise else gram.plain_gram
    columns = kernel_columns(rows, design.variables, numbers, precise)
    return kernel(columns, numbers.length, design.degrees, scaling)


def combine(
    rows: Rows,
    design: Design,
    scaling: Array,
    coefficients: Array,
    numbers: Numbers,
    out: Array,
) -> None:
    """Write the unweighted features times their amounts; the response may have none."""
    numbers = numbers._replace(root_weight=None)
    if blocks := _blocks_in(design, scaling):
        blocks.combine(rows, numbers, scaling, coefficients, out)
        return
    count = len(design.variables) - (coefficients.shape[1] < design.size)
    columns = kernel_columns(rows, design.variables[:count], numbers, True)
    features.combine(columns, design.degrees[:count], scaling, coefficients, out)


def _blocks_in(design: Design, scaling: Array) -> Blocked | None:
    blocks = blocked(design)
    return blocks if blocks and not scaling[SHIFT, blocks.sparse].any() else None


def _has_gaps(batch: Batch) -> bool:
    return any(column.missing is not None for column in batch.columns.values())


def reduce_rows(rows: Rows, design: Design, scaling: Array, precise: bool) -> Moments:
    """Return the moments of the whole table, in one pass."""
    table, task = rows.table, partial(reduce_batch, rows, design, scaling, precise)
    bare = not (design.computed or rows.weighting)
    if bare and isinstance(table, MemoryTable) and table.is_float64(rows.needed):
        parts = table.map(rows.needed, task, in_place=True)
    else:
        parts = table.map(rows.needed, task)
    first = next(parts, None) or Moments(np.zeros((2, design.size, design.size)), 0)
    return reduce(merge, parts, first)


def sample_columns(
    rows: Rows, design: Design
) -> tuple[Batch, list[Array | None]] | None:
    """Return a few rows and their kernel columns, or None if they are of no use."""
    batch = rows.table.sample(rows.needed, SAMPLE_ROWS)
    if batch is None or not batch.length:
        return None
    if rows.weighting and rows.weighting.column:
        whole = Batch({"": rows.weighting.column}, 0, len(rows.weighting.column.values))
        column = whole.thinned(batch.length).columns[""]
        batch = batch.take(slice(len(column.values)))
        rows = rows._replace(weighting=rows.weighting._replace(column=column))
    try:
        numbers = rows.read(batch)
        columns = kernel_columns(rows, design.variables, numbers, False)
    except LeastwiseError:
        # A full pass meets the same fault, and knows its row.
        return None
    return (batch, columns) if numbers.length else None


def scaling_of(design: Design, columns: list[Array | None]) -> Array:
    """Return the scaling that suits these kernel columns."""
    assert columns[1] is not None
    count = len(columns[1])
    scaling = features.choose_scaling(
        columns, count, len(design.degrees), design.has_intercept
    )
    if blocks := blocked(design):
        # A shift would fill in the zeros that make a block quick to sum.
        scaling[SHIFT, blocks.sparse] = 0.0
    return scaling


def survey(rows: Rows, design: Design) -> Array | None:
    """Return a scaling from rows spread over the table and all its extremes."""

    def highs(numbers: Numbers) -> Iterator[Array]:
        yield (
            np.ones(numbers.length)
            if numbers.root_weight is None
            else numbers.root_weight
        )
        yield from (rows.compute(v, numbers, True)[0] for v in design.variables)

    def pick(batch: Batch) -> Array:
        numbers = rows.read(batch)
        chosen = list(range(0, numbers.length, numbers.length // 64 + 1))
        for high in highs(numbers) if numbers.length else ():
            chosen += int(np.argmin(high)), int(np.argmax(high))
        return np.array(list(highs(numbers.take(np.unique(chosen).astype(np.intp)))))

    picked = list(rows.table.map(rows.needed, pick))
    if not sum(part.shape[1] for part in picked):
        return None
    root_weight, *values = np.concatenate(picked, axis=1)
    weights = root_weight if rows.weighting else None
    return scaling_of(
        design, [weights, *(part for high in values for part in (high, None))]
    )


def scaled_residuals(
    rows: Rows, design: Design, solution: Solution, numbers: Numbers
) -> Array:
    """Return the unweighted residuals, times the response's scale."""
    out = np.empty(numbers.length)
    combine(rows, design, solution.scaling, solution.residual_amounts, numbers, out)
    return out


def residual_squares(rows: Rows, design: Design, solution: Solution) -> float:
    """Return the residual sum of squares from the residuals themselves."""

    def squares(batch: Batch) -> float:
        numbers = rows.read(batch)
        residuals = scaled_residuals(rows, design, solution, numbers)
        if numbers.root_weight is not None:
            residuals *= numbers.root_weight * solution.scaling[SCALE, 0]
        return float(np.square(residuals).sum())

    return math.fsum(rows.table.map(rows.needed, squares))
