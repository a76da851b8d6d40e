"""Tables made from another table: with other columns, or with some of its rows."""

from collections import ChainMap
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from copy import copy
from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.models.expression import Field, Labels, column_of
from leastwise.solve.jit import Integers
from leastwise.tables.frames import read_column
from leastwise.tables.grouping import stack
from leastwise.tables.memory import MemoryTable
from leastwise.tables.table import Batch, Column, Excerpt, Kind, Table
from leastwise.wording import quoted


def unused_name(name: str, taken: Container[str]) -> str:
    """Return the name, with underscores added until it is not taken."""
    while name in taken:
        name += "_"
    return name


def without(table: Table, names: Container[str]) -> Table:
    """Return the table with these columns hidden from its names."""
    view = View(table)
    view.names = tuple(name for name in table.names if name not in names)
    return view


def with_aliases(table: Table, aliases: Mapping[str, str]) -> Table:
    """Let each alias stand for its column, where the table has that column."""
    found = {k: n for k, n in aliases.items() if k != n and n in table.names}
    if not found:
        return table
    if isinstance(table, MemoryTable):
        added = {alias: table.sources[name] for alias, name in found.items()}
        return MemoryTable({**table.sources, **added}, table.labelled)
    return View(table, aliases=found)


def with_column(table: Table, name: str, values: Any, option: str) -> tuple[Table, str]:
    """Add a value for each row, or one for all, which the caller passed as `option`.

    The new column is not among the names. Returns the name to ask for it by.
    """
    if hasattr(table, "adopt"):
        return table, table.adopt(name, values)
    is_single = isinstance(values, int | float)
    if not isinstance(table, MemoryTable):
        name = unused_name(name, [*table.names, *getattr(table, "added", ())])
        column = Column(np.array(float(values))) if is_single else None
        return View(table, added={name: column or read_column(values, option)}), name
    name, length = unused_name(name, table.sources), table.whole(()).length
    table.check_labels(option, values)
    values = np.broadcast_to(float(values), length) if is_single else values
    column = read_column(values, option)
    _check_length(length, column, option)
    wider = copy(table)
    wider.sources = {**table.sources, name: values}
    wider.columns = {**table.columns, name: column}
    return wider, name


class View(Table):
    """A table whose columns also answer to `aliases`, with more `added` from memory."""

    def __init__(
        self,
        table: Table,
        aliases: Mapping[str, str] | None = None,
        added: Mapping[str, Column] | None = None,
    ) -> None:
        self.table, self.aliases, self.added = table, aliases or {}, added or {}
        self.names = tuple(dict.fromkeys([*table.names, *self.aliases]))
        self.length, self.remote = table.length, table.remote
        self.has_types, self.label = table.has_types, table.label
        stated = {k: u for k, n in self.aliases.items() if (u := table.units.get(n))}
        self.units = ChainMap(stated, table.units)  # type: ignore[arg-type]

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        return self.table.notes

    def kind(self, name: str) -> Kind:
        if name in self.added:
            return self.added[name].kind
        return self.table.kind(self.aliases.get(name, name))

    def batches(self, fields: Sequence[Field]) -> Iterator[Batch]:
        return self.map(fields, lambda batch: batch)

    def map[T](
        self, fields: Sequence[Field], task: Callable[[Batch], T]
    ) -> Iterator[T]:
        def run(batch: Batch) -> tuple[int, list[T]]:
            stop = batch.start + batch.length
            if any(c.values.ndim and stop > len(c.values) for c in self.added.values()):
                return stop, []
            return stop, [task(self._seen(batch, fields, slice(batch.start, stop)))]

        stop = 0
        for stop, results in self.table.map(self._own(fields), run):  # noqa: B007
            yield from results
        for name, column in self.added.items():
            _check_length(stop, column, name)

    def peek(self, fields: Sequence[Field], count: int) -> Batch | None:
        if self.added:
            return super().peek(fields, count)
        few = self.table.peek(self._own(fields), count)
        return few and self._seen(few, fields, slice(0))

    def excerpt(self, fields: Sequence[Field]) -> Excerpt | None:
        kept = self.table.excerpt(self._own(fields))
        return kept and kept._replace(batch=self._seen(kept.batch, fields, kept.places))

    def locate(self, row: int) -> str:
        return self.table.locate(row)

    def _source(self, field: Field) -> Field:
        name = self.aliases.get(column_of(field), column_of(field))
        return Labels(name) if isinstance(field, Labels) else name

    def _own(self, fields: Sequence[Field]) -> list[Field]:
        own = (self._source(f) for f in fields if column_of(f) not in self.added)
        return list(dict.fromkeys(own))

    def _seen(self, batch: Batch, fields: Sequence[Field], rows: Any) -> Batch:
        def column(field: Field) -> Column:
            if (added := self.added.get(column_of(field))) is None:
                return batch.columns[self._source(field)]
            if added.values.ndim:
                return added.take(rows)
            return Column(np.broadcast_to(added.values, batch.length))

        return batch._replace(columns={field: column(field) for field in fields})


class Selected(Table):
    """The rows that `choose` lists in each batch, looking at the `keys` columns."""

    def __init__(
        self, table: Table, keys: Sequence[Field], choose: Callable[[Batch], Integers]
    ) -> None:
        self.table, self.keys, self.choose = table, keys, choose
        self.names = table.names

    def kind(self, name: str) -> Kind:
        return self.table.kind(name)

    def batches(self, fields: Sequence[Field]) -> Iterator[Batch]:
        start = 0
        for batch, _ in self._parts(fields):
            if batch.length:
                yield batch._replace(start=start)
                start += batch.length

    def gathered(self, fields: Sequence[Field]) -> MemoryTable:
        """Read all these rows into memory."""
        batches, places = zip(*self._parts(fields), strict=True)
        return gathered(self.table, stack(batches), np.concatenate(places))

    def locate(self, row: int) -> str:
        for _, places in self._parts(()):
            if row < len(places):
                return self.table.locate(int(places[row]))
            row -= len(places)
        raise IndexError(row)

    def _parts(self, fields: Sequence[Field]) -> Iterator[tuple[Batch, Integers]]:
        for batch in self.table.batches(list(dict.fromkeys([*fields, *self.keys]))):
            rows = self.choose(batch)
            yield batch.pick(rows, fields), batch.start + rows


class Stacked(Table):
    """A table read once for each of some `replicates`, which answer to one `name`."""

    def __init__(self, table: Table, replicates: Sequence[str], name: str) -> None:
        units = {table.units.get(column) for column in replicates}
        if len(units) > 1:
            raise LeastwiseError(
                f"The replicates {quoted(replicates, 'and')} are in different units. "
                "Convert them to one."
            )
        self.views = [View(table, {name: column}) for column in replicates]
        self.table, self.units, self._length = table, self.views[0].units, 0
        self.names = [*(n for n in table.names if n not in replicates), name]
        self.has_types, self.label = table.has_types, table.label

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        return self.table.notes

    @property
    def positions(self) -> Mapping[int, str]:
        return self.table.positions

    def kind(self, name: str) -> Kind:
        kinds = [view.kind(name) for view in self.views]
        return "text" if "text" in kinds else kinds[0]

    def batches(self, fields: Sequence[Field]) -> Iterator[Batch]:
        start = 0
        for view in self.views:
            for batch in view.batches(fields):
                yield batch._replace(start=start)
                start += batch.length
            self._length = self._length or start

    def locate(self, row: int) -> str:
        return self.table.locate(row % self._length if self._length else row)


def gathered(table: Table, batch: Batch, places: Integers) -> MemoryTable:
    """Return some rows of a table, in memory; `places` are their numbers there."""
    return MemoryTable.of(batch, lambda row: table.locate(int(places[row])))


def _check_length(length: int, column: Column, name: str) -> None:
    if column.values.ndim and len(column.values) != length:
        raise LeastwiseError(
            f"There are {length:,} rows but {len(column.values):,} values in {name}. "
            "Give one for each row, or the name of a column."
        )
