"""Fits groups from their own rows, for models that sums alone cannot fit."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.fitting.groups.grouped_rows import GroupedRows, Keyed, keyed
from leastwise.fitting.groups.outcomes import Outcomes
from leastwise.fitting.groups.runs import count_rows
from leastwise.inference.result import Fit
from leastwise.problem.arguments import Problem
from leastwise.problem.rows import Rows
from leastwise.solve.jit import Integers
from leastwise.tables.grouping import find_keys
from leastwise.tables.numeric import earliest_dates
from leastwise.tables.table import Batch, Table
from leastwise.tables.view import Selected, gathered
lazy from leastwise.fitting.groups.curves import fit_in_step

#: A pass over a streamed table collects groups of this many cells in all.
GATHERED_CELLS = 2**22


def fit_apart(
    problem: Problem,
    source: GroupedRows,
    fit_one: Callable[[Problem], Fit],
    start: Mapping[str, float],
    outcomes: Outcomes,
    groups: Integers,
) -> None:
    """Fit each of these groups alone, and enter it in `outcomes`."""

    def fit_alone(
        table: Table, chunk: Keyed | None, some: Integers, places: Integers
    ) -> None:
        for group, own in _split(problem, table, chunk, some, places):
            try:
                outcomes.record(group, fit_one(own), problem.model.parameters)
            except LeastwiseError as error:
                _record_failure(outcomes, group, own.rows, str(error))

    for table, chunk, some in _chunks(source, groups):
        places, alone = np.arange(len(some)), partial(fit_alone, table, chunk, some)
        if chunk and not problem.is_quadratic:
            origins = source.origins(chunk)
            places = fit_in_step(problem, chunk, origins, start, some, outcomes, alone)
        alone(places)


def _record_failure(outcomes: Outcomes, group: int, rows: Rows, reason: str) -> None:
    for array in (outcomes.params, outcomes.stderr, outcomes.statistics):
        array[:, group] = np.nan
    outcomes.counts[:, [group]] = sum(
        count_rows(rows, batch, np.zeros(batch.length, np.int64), 1)
        for batch in rows.table.batches(rows.needed)
    )
    outcomes.reasons[group] = reason


def problems_of(
    problem: Problem, source: GroupedRows, groups: Integers
) -> Iterator[tuple[int, Problem]]:
    """Yield each of these groups with the problem of its own rows."""
    for table, chunk, some in _chunks(source, groups):
        yield from _split(problem, table, chunk, some, np.arange(len(some)))


def _chunks(
    source: GroupedRows, groups: Integers
) -> Iterator[tuple[Table, Keyed | None, Integers]]:
    """Yield groups with their rows in memory, or one large one with its own table."""
    table = source.rows.table
    if source.whole:
        yield table, source.whole.only(groups), groups
        return
    keys, sizes, _ = source.census
    most = GATHERED_CELLS // len(source.fields)
    small, large = groups[sizes[groups] <= most], groups[sizes[groups] > most]
    passes = np.cumsum(sizes[small]) // most
    for some in np.split(small, np.flatnonzero(np.diff(passes)) + 1):
        if len(some):
            chosen = Selected(table, source.by, partial(_members, keys, some))
            held = chosen.gathered(source.fields)
            yield held, keyed(held.whole(source.fields), source.by), some
    for some in large[:, None]:
        yield Selected(table, source.by, partial(_members, keys, some)), None, some


def _split(
    problem: Problem,
    table: Table,
    chunk: Keyed | None,
    groups: Integers,
    places: Integers,
) -> Iterator[tuple[int, Problem]]:
    dates = list(problem.rows.origins)
    tables: Iterable[Table] = [table]
    if chunk and len(places):
        order, bounds = chunk.grouping.only(places).sorted_rows()
        each = np.split(order, bounds[1:-1])
        tables = (gathered(table, chunk.batch.pick(rows), rows) for rows in each)
    for group, own in zip(groups[places].tolist(), tables, strict=False):
        origins = earliest_dates(own, dates) if dates else {}
        yield (
            group,
            problem._replace(rows=problem.rows._replace(table=own, origins=origins)),
        )


def _members(keys: Batch, groups: Integers, batch: Batch) -> Integers:
    chunk = keyed(batch, tuple(keys.columns))
    wanted = np.isin(find_keys(keys, chunk.keys), groups)
    return np.flatnonzero(wanted[chunk.grouping.codes()])
