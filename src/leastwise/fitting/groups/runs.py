"""Reads the rows of many groups as numbers, setting aside groups with a faulty row."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.fitting.groups.grouped_rows import Keyed
from leastwise.problem import passes
from leastwise.problem.design import Design
from leastwise.problem.rows import BadRows, Rows
from leastwise.solve.jit import Array, Integers, compiler
from leastwise.solve.threads import in_parallel
from leastwise.tables.table import Batch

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


def map_runs[T](
    rows: Rows, design: Design, chunk: Keyed, origins: Batch, task: Callable[[Run], T]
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
        batch, counts = chunk.batch.pick(places, rows.needed), None
        faults: dict[int, str] = {}
        while True:
            try:
                found = _read(rows, design, batch, origins, codes, cut)
            except BadRows as refusal:
                bad = refusal.places
            else:
                counts = found.counts if counts is None else counts
                return task(found._replace(counts=counts, faults=faults))
            if counts is None:
                counts = count_rows(rows, batch, codes - first, last - first)
            groups, earliest = np.unique(codes[bad], return_index=True)
            for group, row in zip(groups.tolist(), places[bad[earliest]], strict=True):
                alone = with_origins(rows, origins, np.array([group]))
                faults[group] = _fault(alone, design, chunk.batch, row)
            sound = np.flatnonzero(~np.isin(codes, groups))
            batch, places, codes = batch.pick(sound), places[sound], codes[sound]

    return in_parallel(run, list(pairwise(cuts.tolist())) or [(0, 0)])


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
    gaps = batch.gaps
    usable = ~gaps
    if rows.weighting and not rows.weighting.is_sigma:
        usable &= rows.weighting.amounts.of(batch, {}) != 0
    return np.array([np.bincount(codes[m], minlength=groups) for m in (usable, gaps)])


def _fault(rows: Rows, design: Design, batch: Batch, row: int) -> str:
    columns = {name: batch.columns[name] for name in rows.needed}
    alone = batch._replace(columns=columns).take(slice(row, row + 1))
    try:
        passes.kernel_columns(rows, design.variables, rows.read(alone), True)
    except LeastwiseError as error:
        return str(error)
    raise AssertionError("A row that looked faulty was read without complaint.")
