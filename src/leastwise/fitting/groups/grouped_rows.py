"""Cuts a table into large chunks whose rows are grouped by their keys."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial, reduce
from typing import NamedTuple

import numpy as np

from leastwise.models.expression import Field, Labels
from leastwise.problem.rows import Rows
from leastwise.solve.grouped.keys import Grouping
from leastwise.solve.jit import Integers, compiler
from leastwise.tables.grouping import (
    coalesced,
    find_keys,
    group_rows,
    stack,
)
from leastwise.tables.memory import MemoryTable
from leastwise.tables.table import Batch, Column

#: Streamed rows are taken this many cells at a time, so that a group has many in each.
CHUNK_CELLS = 2**20
LATEST = np.iinfo(np.int64).max


class Keyed(NamedTuple):
    """Consecutive rows, their groups, and the key of each group."""

    batch: Batch
    grouping: Grouping
    keys: Batch

    def only(self, groups: Integers) -> Keyed:
        """Return the same rows with only these groups."""
        return Keyed(self.batch, self.grouping.only(groups), self.keys.pick(groups))


class Census(NamedTuple):
    """Every group's key, its number of rows and its earliest dates."""

    keys: Batch
    sizes: Integers
    origins: Batch


class GroupedRows:
    """The rows of a problem, with the columns that say which group each is in."""

    def __init__(self, rows: Rows, by: Mapping[str, str]) -> None:
        """Take each key's column in the table, and its heading in the results."""
        self.rows, self.headings = rows, tuple(by.values())
        self.by = tuple(map(Labels, by))
        self.fields = tuple(dict.fromkeys([*rows.needed, *self.by]))

    @cached_property
    def whole(self) -> Keyed | None:
        """The one chunk of a table that is in memory."""
        table = self.rows.table
        if not isinstance(table, MemoryTable):
            return None
        return keyed(table.whole(self.fields), self.by)

    def map[T](self, task: Callable[[Keyed], T]) -> Iterator[T]:
        """Yield `task` of each chunk, run wherever that chunk lives."""
        table, by = self.rows.table, self.by
        if self.whole is not None:
            return iter([task(self.whole)])
        if table.remote:
            return table.map(self.fields, lambda batch: task(keyed(batch, by)))
        batches = coalesced(table.batches(self.fields), CHUNK_CELLS // len(self.fields))
        return (task(keyed(batch, by)) for batch in batches)

    @property
    def origins(self) -> Callable[[Keyed], Batch]:
        """What gives the earliest dates of a chunk's groups, wherever that lives."""
        return partial(_origins_of, self.census if self.rows.origins else None)

    @cached_property
    def census(self) -> Census:
        """What one pass learns of the groups without fitting them."""
        dates = tuple(self.rows.origins)
        return reduce(_combined, self.map(lambda chunk: _census_of(chunk, dates)))


def keyed(batch: Batch, by: Sequence[Field]) -> Keyed:
    """Group a batch by these columns."""
    compiler.expect(1e-7 * batch.length, batch.length)
    keys = batch._replace(columns={name: batch.columns[name] for name in by})
    grouping = group_rows(keys)
    return Keyed(batch, grouping, keys.pick(grouping.firsts))


def united(left: Batch, right: Batch) -> tuple[Batch, Integers, Integers]:
    """Return the keys that either side has, and where each side's are among them."""
    both = stack([left, right])
    grouping = group_rows(both)
    places = grouping.codes()
    return both.pick(grouping.firsts), places[: left.length], places[left.length :]


def _origins_of(census: Census | None, chunk: Keyed) -> Batch:
    """Return the earliest dates of each group of a chunk."""
    if census is None:
        return Batch({}, 0, chunk.keys.length)
    return census.origins.pick(find_keys(census.keys, chunk.keys))


def _census_of(chunk: Keyed, dates: Sequence[str]) -> Census:
    codes, count = chunk.grouping.codes(), chunk.keys.length
    origins: dict[Field, Column] = {
        n: _earliest(chunk.batch.columns[n], codes, count) for n in dates
    }
    sizes = np.bincount(codes, minlength=count)
    return Census(chunk.keys, sizes, Batch(origins, 0, count))


def _combined(left: Census, right: Census) -> Census:
    keys, *places = united(left.keys, right.keys)
    codes = np.concatenate(places)
    sizes = np.zeros(keys.length, np.int64)
    np.add.at(sizes, codes, np.concatenate([left.sizes, right.sizes]))
    both = stack([left.origins, right.origins]).columns
    origins = {n: _earliest(dates, codes, keys.length) for n, dates in both.items()}
    return Census(keys, sizes, Batch(origins, 0, keys.length))


def _earliest(dates: Column, codes: Integers, count: int) -> Column:
    ticks, missing = dates.values.view(np.int64), dates.absent
    least = np.full(count, LATEST)
    np.minimum.at(
        least, codes, ticks if missing is None else np.where(missing, LATEST, ticks)
    )
    values = least.view(dates.values.dtype)
    values[least == LATEST] = np.datetime64("NaT", "D")
    return Column(values)
