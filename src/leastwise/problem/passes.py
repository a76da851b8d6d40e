"""The passes over a table that reduce a design's features to sums."""

import math
import operator
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial, reduce

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.models.expression import Expression
from leastwise.problem.design import Features
from leastwise.problem.indicators import Blocked, blocked
from leastwise.problem.rows import Rows
from leastwise.problem.sample import Sampling
from leastwise.problem.usable_rows import Numbers
from leastwise.solve import features, gram
from leastwise.solve.features import HIGH, SHIFT
from leastwise.solve.jit import Array, NotCompiled, compiler
from leastwise.solve.precision import (
    DOUBLE_DOUBLE,
    PLAIN,
    SOLVED,
    SURVEYED,
    plain_is_worth_trying,
)
from leastwise.solve.solution import solve
from leastwise.solve.sums import Basis, Sums
from leastwise.tables import numeric
from leastwise.tables.memory import MemoryTable
from leastwise.tables.table import Batch

SAMPLE_ROWS = 256
COPIED_ROWS, GAPS_WITHIN = 2**17, 2**10


def climb(
    rows: Rows, design: Features, lowest: int = PLAIN
) -> Iterator[tuple[Sums, int]]:
    """Yield the sums at each rung of `precision` that may be of use, with the rung.

    Each costs a pass, so the caller stops at the first that solves its problem.
    """
    length = rows.table.length
    plain = lowest == PLAIN and plain_is_worth_trying(length or 2**30, design.degrees)
    plain = plain and not blocked(design)
    expect(design, length or 0, not plain)
    few = rows.table.peek(rows.needed, SAMPLE_ROWS)
    if few is not None and (columns := _columns_of(rows, design, few)):
        basis, scaling = basis_of(design, few), scaling_of(design, columns)
        if plain:
            if _looks_easy(rows, design, basis, scaling, columns):
                yield sum_rows(rows, design, basis, scaling, False), PLAIN
            expect(design, length or 0, True)
        yield sum_rows(rows, design, basis, scaling, True), DOUBLE_DOUBLE
    scaling = _surveyed_scaling(rows, design)
    assert few is not None
    yield sum_rows(rows, design, basis_of(design, few), scaling, True), SURVEYED


def sum_rows(
    rows: Rows, design: Features, basis: Basis, scaling: Array, precise: bool
) -> Sums:
    """Return the sums of the whole table, in one pass: to 30 digits if `precise`."""
    table, task = rows.table, partial(_sum_batch, rows, design, basis, scaling, precise)
    bare = not (design.computed or rows.weighting)
    if bare and isinstance(table, MemoryTable) and table.is_float64(rows.needed):
        parts = table.map(rows.needed, task, in_place=True)
    else:
        parts = table.map(rows.needed, task)
    return reduce(
        operator.add, parts, next(parts, None) or Sums.of_no_rows(basis, 1)[0]
    )


def _sum_batch(
    rows: Rows,
    design: Features,
    basis: Basis,
    scaling: Array,
    precise: bool,
    batch: Batch,
) -> Sums:
    summed = partial(sums_of, rows, design, basis, scaling, precise)
    # A bad value shows as a sum that is not finite, so the rows are searched only
    # then, in parts whose copies stay in the cache.
    has_gaps = any(column.missing is not None for column in batch.columns.values())
    if design.exposed.issuperset(rows.fields) and not has_gaps:
        with suppress(LeastwiseError):
            numbers = rows.read(batch, trusting=True)
            sums = (
                None if precise else _past_gaps(rows, design, basis, scaling, numbers)
            )
            if math.isfinite((sums := sums or summed(numbers)).gram[HIGH].trace()):
                return sums
    step = batch.length // max(round(batch.length / COPIED_ROWS), 1) + 1
    parts = (batch.take(slice(s, s + step)) for s in range(0, batch.length or 1, step))
    return reduce(operator.add, (summed(rows.read(part)) for part in parts))


def _past_gaps(
    rows: Rows, design: Features, basis: Basis, scaling: Array, numbers: Numbers
) -> Sums | None:
    """Sum a short polynomial without copying its rows, if the first ones have gaps."""
    if design.computed or len(design.degrees) > 2 or numbers.length < COPIED_ROWS:
        return None
    if not any(math.isnan(v[:GAPS_WITHIN].max()) for v, _ in numbers.values.values()):
        return None
    columns = kernel_columns(rows, design.variables, numbers, False)
    if not gram.is_short(columns, design.degrees):
        return None
    found = gram.gapped_gram(columns, numbers.length, int(design.degrees[0]), scaling)
    count = int(found[:, 0, 0].sum())
    return Sums(basis, scaling, found, count, numbers.length - count)


def sums_of(
    rows: Rows,
    design: Features,
    basis: Basis,
    scaling: Array,
    precise: bool,
    numbers: Numbers,
) -> Sums:
    """Return the sums of some rows."""
    if rows.table.length is None:
        expect(design, numbers.length, precise)
    found = None
    if compiler.on and (blocks := _blocks_in(design, scaling)):
        with suppress(NotCompiled):
            found = blocks.gram(rows, numbers, scaling)
    if found is None:
        kernel = gram.double_double_gram if precise else gram.plain_gram
        columns = kernel_columns(rows, design.variables, numbers, precise)
        found = kernel(columns, numbers.length, design.degrees, scaling)
    counts = numbers.length, numbers.n_dropped, numbers.log_weight
    return Sums(basis, scaling, found, *counts)


def combine(
    rows: Rows,
    design: Features,
    scaling: Array,
    coefficients: Array,
    numbers: Numbers,
    out: Array,
) -> None:
    """Write the unweighted features times coefficients; the response may have none."""
    numbers = numbers._replace(root_weight=None)
    if blocks := _blocks_in(design, scaling):
        blocks.combine(rows, numbers, scaling, coefficients, out)
        return
    count = len(design.variables) - (coefficients.shape[1] < design.size)
    columns = kernel_columns(rows, design.variables[:count], numbers, True)
    features.combine(columns, design.degrees[:count], scaling, coefficients, out)


def kernel_columns(
    rows: Rows, variables: Sequence[Expression], numbers: Numbers, exact: bool
) -> list[Array | None]:
    """Return the root of the weights, then both parts of each variable."""
    columns, quick = [numbers.root_weight], compiler.on and not exact
    for variable in variables:
        columns += rows.compute(variable, numbers, exact, quick)
    return columns


def basis_of(design: Features, batch: Batch) -> Basis:
    """Return the basis of features computed from columns like these."""
    return design.basis({f: numeric.rounding(c) for f, c in batch.columns.items()})


def scaling_of(design: Features, columns: list[Array | None]) -> Array:
    """Return the scaling that suits these kernel columns."""
    assert columns[1] is not None
    count, variables = len(columns[1]), len(design.degrees)
    scaling = features.choose_scaling(columns, count, variables, design.has_intercept)
    if blocks := blocked(design):
        # A shift would fill in the zeros that make a block quick to sum.
        scaling[SHIFT, blocks.sparse] = 0.0
    return scaling


def expect(design: Features, length: int, precise: bool) -> None:
    """Tell the compiler what a pass would cost without it."""
    size = design.size
    products = 3 * size if len(design.degrees) == 2 else size * (size + 3) // 2
    each = (3e-5 + 2e-8 * length) if precise else (2e-6 + 3e-10 * length)
    solving = 3e-5 * size * size
    compiler.expect(products * each + solving, length * len(design.degrees))


def _blocks_in(design: Features, scaling: Array) -> Blocked | None:
    blocks = blocked(design)
    return blocks if blocks and not scaling[SHIFT, blocks.sparse].any() else None


def _columns_of(rows: Rows, design: Features, few: Batch) -> list[Array | None] | None:
    """Return the kernel columns of a few rows, or None if they are of no use."""
    try:
        numbers = rows.read(few)
        columns = kernel_columns(rows, design.variables, numbers, False)
    except LeastwiseError:
        # A full pass meets the same fault, and knows its row.
        return None
    return columns if numbers.length else None


def _looks_easy(
    rows: Rows, design: Features, basis: Basis, scaling: Array, few: list[Array | None]
) -> bool:
    """Judge from a few rows whether a plain pass has a chance of being enough."""
    # A computed term is rounded before it is shifted, which costs digits far from 0.
    if design.computed and np.abs(scaling[SHIFT]).max() > 1e3:
        return False
    assert few[1] is not None
    count, length = len(few[1]), rows.table.length
    if 4 * design.size > count or (length is not None and length < 100_000):
        return True
    found = gram.plain_gram(few, count, design.degrees, scaling)
    sums = Sums(basis, scaling, found, length or count)
    # Rows that determine nothing, as with a rare level, say nothing either.
    return solve(sums, PLAIN).status == SOLVED or solve(sums).status != SOLVED


def _surveyed_scaling(rows: Rows, design: Features) -> Array:
    """Return a scaling from rows spread over the table and all its extremes."""

    def scores(numbers: Numbers) -> Iterator[Array]:
        yield from (rows.compute(v, numbers, True)[0] for v in design.variables)
        yield numbers.weighted(np.ones(numbers.length))

    numbers = rows.sample(Sampling(SAMPLE_ROWS, scores)).numbers
    return scaling_of(design, kernel_columns(rows, design.variables, numbers, True))
