"""Fits groups one at a time, for models that sums alone cannot fit."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.fitting.groups.grouped_rows import GroupedRows, Keyed, keyed
from leastwise.fitting.groups.outcomes import Outcomes
from leastwise.fitting.groups.runs import count_rows
from leastwise.inference.result import Fit
from leastwise.problem.arguments import Problem
from leastwise.solve.jit import Integers
from leastwise.tables.grouping import find_keys
from leastwise.tables.numeric import earliest_dates
from leastwise.tables.table import Batch, Table
from leastwise.tables.view import Selected, gathered

#: A pass over a streamed table collects groups of this many cells in all.
GATHERED_CELLS = 2**22


def fit_apart(
    problem: Problem,
    source: GroupedRows,
    fit_one: Callable[[Problem], Fit],
    outcomes: Outcomes,
    groups: Integers,
) -> None:
    """Fit each of these groups alone, and enter it in `outcomes`."""
    for group, own in problems_of(problem, source, groups):
        rows, table = own.rows, own.rows.table
        try:
            fit = fit_one(own)
            outcomes.record(group, fit, problem.model.parameters)
        except LeastwiseError as error:
            for array in (outcomes.params, outcomes.stderr, outcomes.statistics):
                array[:, group] = np.nan
            outcomes.counts[:, [group]] = sum(
                count_rows(rows, batch, np.zeros(batch.length, np.int64), 1)
                for batch in table.batches(rows.needed)
            )
            outcomes.reasons[group] = str(error)


def problems_of(
    problem: Problem, source: GroupedRows, groups: Integers
) -> Iterator[tuple[int, Problem]]:
    """Yield each of these groups with the problem of its own rows."""
    dates = list(source.rows.origins)
    for group, table in _tables(source, groups):
        origins = earliest_dates(table, dates) if dates else {}
        yield (
            group,
            problem._replace(rows=source.rows._replace(table=table, origins=origins)),
        )


def _tables(source: GroupedRows, groups: Integers) -> Iterator[tuple[int, Table]]:
    table = source.rows.table
    if source.whole:
        yield from _split(table, source.whole.only(groups), groups)
        return
    keys, sizes, _ = source.census
    most = GATHERED_CELLS // len(source.fields)
    small, large = groups[sizes[groups] <= most], groups[sizes[groups] > most]
    passes = np.cumsum(sizes[small]) // most
    for some in np.split(small, np.flatnonzero(np.diff(passes)) + 1):
        if len(some):
            chosen = Selected(table, source.by, partial(_members, keys, some))
            held = chosen.gathered(source.fields)
            chunk = keyed(held.whole(source.fields), source.by)
            yield from _split(held, chunk, some)
    for group in large.tolist():
        members = partial(_members, keys, np.array([group]))
        yield group, Selected(table, source.by, members)


def _split(table: Table, chunk: Keyed, groups: Integers) -> Iterator[tuple[int, Table]]:
    order, bounds = chunk.grouping.sorted_rows()
    for place, group in enumerate(groups.tolist()):
        rows = order[bounds[place] : bounds[place + 1]]
        yield group, gathered(table, chunk.batch.pick(rows), rows)


def _members(keys: Batch, groups: Integers, batch: Batch) -> Integers:
    chunk = keyed(batch, tuple(keys.columns))
    wanted = np.isin(find_keys(keys, chunk.keys), groups)
    return np.flatnonzero(wanted[chunk.grouping.codes()])
