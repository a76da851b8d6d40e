"""Tables made from another table: with one more column, or with some of its rows."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.solve.jit import Integers
from leastwise.tables.grouping import pick, stack
from leastwise.tables.memory import MemoryTable
from leastwise.tables.table import Batch, Column, Kind, Table


def unused_name(name: str, taken: Sequence[str]) -> str:
    """Return the name, with underscores added until it is not taken."""
    while name in taken:
        name += "_"
    return name


class Extended(Table):
    """A streamed table with one more column, which is in memory."""

    def __init__(self, table: Table, name: str, column: Column) -> None:
        self.table, self.name, self.column = table, name, column
        self.names = (*table.names, name)

    def kind(self, name: str) -> Kind:
        return self.column.kind if name == self.name else self.table.kind(name)

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        own, stop = [name for name in names if name != self.name], 0
        for batch in self.table.batches(own or self.table.names[:1]):
            stop = batch.start + batch.length
            if stop <= len(self.column.values):
                added = self.column.take(slice(batch.start, stop))
                columns = {**batch.columns, self.name: added}
                yield batch._replace(columns={name: columns[name] for name in names})
        if stop != len(self.column.values):
            raise LeastwiseError(
                f"There are {stop:,} rows but {len(self.column.values):,} values in "
                f"{self.name}. Give one for each row."
            )

    def locate(self, row: int) -> str:
        return self.table.locate(row)


class Gathered(MemoryTable):
    """Some rows of a table in memory; `places` are their numbers there."""

    def __init__(self, table: Table, batch: Batch, places: Integers) -> None:
        super().__init__({name: c.values for name, c in batch.columns.items()})
        self.columns, self.length = dict(batch.columns), batch.length
        self.table, self.places = table, places

    def locate(self, row: int) -> str:
        return self.table.locate(int(self.places[row]))


class Selected(Table):
    """The rows that `choose` lists in each batch, looking at the `keys` columns."""

    def __init__(
        self, table: Table, keys: Sequence[str], choose: Callable[[Batch], Integers]
    ) -> None:
        self.table, self.keys, self.choose = table, keys, choose
        self.names = table.names

    def kind(self, name: str) -> Kind:
        return self.table.kind(name)

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        start = 0
        for batch, _ in self._parts(names):
            if batch.length:
                yield batch._replace(start=start)
                start += batch.length

    def gathered(self, names: Sequence[str]) -> Gathered:
        """Read all these rows into memory."""
        batches, places = zip(*self._parts(names), strict=True)
        return Gathered(self.table, stack(batches), np.concatenate(places))

    def locate(self, row: int) -> str:
        for _, places in self._parts(()):
            if row < len(places):
                return self.table.locate(int(places[row]))
            row -= len(places)
        raise IndexError(row)

    def _parts(self, names: Sequence[str]) -> Iterator[tuple[Batch, Integers]]:
        for batch in self.table.batches(list(dict.fromkeys([*names, *self.keys]))):
            rows = self.choose(batch)
            yield pick(batch, rows, names), batch.start + rows
