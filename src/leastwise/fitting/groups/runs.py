"""Reads the rows of many groups as numbers, setting aside groups with a faulty row."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import LeastwiseError
from leastwise.fitting.groups.grouped_rows import Chunk
from leastwise.models.evaluate import evaluate
from leastwise.problem import passes
from leastwise.problem.design import Design
from leastwise.problem.rows import Rows
from leastwise.solve.jit import Array, Integers, compiler
from leastwise.solve.threads import in_parallel
from leastwise.tables.grouping import absent, pick
from leastwise.tables.table import Batch

T = TypeVar("T")

ROWS_PER_RUN = 2**16
#: What a group costs without Numba, for each entry of its Gram matrix.
UNCOMPILED_SECONDS = 1e-4


class Run(NamedTuple):
    """The usable rows of some consecutive groups, sorted by group."""

    groups: slice
    columns: list[Array | None]
    #: Group k of the run has the rows from `bounds[k]` to `bounds[k + 1]`.
    bounds: Integers
    #: As from `count_rows`.
    counts: Integers
    #: Why a group, numbered as in its chunk, cannot be fitted; it then has no rows.
    faults: dict[int, str]


def with_origins(rows: Rows, origins: Batch, codes: Integers) -> Rows:
    """Make each row's dates count from the origins of its own group."""
    each = {name: dates.values[codes] for name, dates in origins.columns.items()}
    return rows._replace(origins=each)  # type: ignore[arg-type]


def map_runs(
    rows: Rows, design: Design, chunk: Chunk, origins: Batch, task: Callable[[Run], T]
) -> Iterator[T]:
    """Yield `task` of each run of a chunk's groups, in order."""
    order, bounds = chunk.grouping.sorted_rows()
    count = chunk.keys.length
    passes.expect(design, len(order), True)
    compiler.expect(count * UNCOMPILED_SECONDS * design.size**2, 0)
    # A group also costs about as much as a few dozen rows.
    work = bounds + 32 * np.arange(count + 1)
    cuts = np.unique([*np.searchsorted(work, range(0, work[-1], ROWS_PER_RUN)), count])

    def run(cut: tuple[int, int]) -> T:
        first, last = cut
        places = order[bounds[first] : bounds[last]]
        codes = np.repeat(np.arange(first, last), np.diff(bounds[first : last + 1]))
        batch, faults = pick(chunk.batch, places, rows.needed), {}
        try:
            return task(_read(rows, design, batch, origins, codes, cut))
        except LeastwiseError:
            suspects = _suspects(with_origins(rows, origins, codes), design, batch)
        groups, earliest = np.unique(codes[suspects], return_index=True)
        for group, row in zip(groups.tolist(), places[suspects[earliest]], strict=True):
            alone = with_origins(rows, origins, np.array([group]))
            faults[group] = _fault(alone, design, chunk.batch, row)
        sound = np.flatnonzero(~np.isin(codes, groups))
        counts = count_rows(rows, batch, codes - first, last - first)
        rest = _read(rows, design, pick(batch, sound), origins, codes[sound], cut)
        return task(rest._replace(counts=counts, faults=faults))

    runs = list(pairwise(cuts.tolist())) or [(0, 0)]
    return in_parallel(run, runs) if len(runs) > 1 else map(run, runs)


def _read(
    rows: Rows,
    design: Design,
    batch: Batch,
    origins: Batch,
    codes: Integers,
    cut: tuple[int, int],
) -> Run:
    numbers = with_origins(rows, origins, codes).read(batch)
    columns = passes.kernel_columns(rows, design.variables, numbers, True)
    kept = codes if numbers.kept is None else codes[numbers.kept]
    bounds = np.searchsorted(kept, np.arange(cut[0], cut[1] + 1))
    counts = np.diff(bounds) * np.array([[1], [0]])
    if numbers.n_dropped:
        counts = count_rows(rows, batch, codes - cut[0], cut[1] - cut[0])
    return Run(slice(*cut), columns, bounds, counts, {})


def count_rows(rows: Rows, batch: Batch, codes: Integers, groups: int) -> Integers:
    """Return each group's number of usable rows, then of rows with a missing value."""
    gaps = gap_mask(batch)
    usable = ~gaps
    if rows.weighting and rows.weighting.kind == "weights":
        usable &= batch.columns[rows.weighting.name].values != 0
    return np.array([np.bincount(codes[m], minlength=groups) for m in (usable, gaps)])


def gap_mask(batch: Batch) -> NDArray[np.bool_]:
    """Return which rows have a missing value in any column."""
    gaps = np.zeros(batch.length, bool)
    for column in batch.columns.values():
        if (missing := absent(column)) is not None:
            gaps |= missing
    return gaps


def _suspects(rows: Rows, design: Design, batch: Batch) -> Integers:
    """Return the rows that `Rows` would refuse."""
    values = {name: rows.convert(name, batch.columns[name]) for name in rows.columns}
    terms = [evaluate(term, values, exact=True) for term in design.variables]
    bad = np.zeros(batch.length, bool)
    for high, _ in (*values.values(), *terms):
        bad |= ~np.isfinite(high)
    if rows.weighting:
        weights = batch.columns[rows.weighting.name].values.astype(np.float64)
        if rows.weighting.kind == "sigma":
            bad |= (weights < 1e-307) | np.isinf(weights)
        else:
            bad = (bad | (weights < 0) | np.isinf(weights)) & (weights != 0)
    return np.flatnonzero(bad & ~gap_mask(batch))


def _fault(rows: Rows, design: Design, batch: Batch, row: int) -> str:
    columns = {name: batch.columns[name] for name in rows.needed}
    alone = batch._replace(columns=columns).take(slice(row, row + 1))
    try:
        passes.kernel_columns(rows, design.variables, rows.read(alone), True)
    except LeastwiseError as error:
        return str(error)
    raise AssertionError("A row that looked faulty was read without complaint.")
