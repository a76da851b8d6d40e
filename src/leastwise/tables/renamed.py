"""A table whose columns also answer to other names."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence

from leastwise.tables.memory import MemoryTable
from leastwise.tables.table import Batch, Kind, Table


def with_aliases(table: Table, aliases: Mapping[str, str]) -> Table:
    """Let each alias stand for its column, where the table has that column."""
    found = {
        k: name for k, name in aliases.items() if k != name and name in table.names
    }
    if not found:
        return table
    if isinstance(table, MemoryTable):
        added = {alias: table.sources[name] for alias, name in found.items()}
        return MemoryTable({**table.sources, **added}, table.labelled)
    return _Aliased(table, found)


class _Aliased(Table):
    def __init__(self, table: Table, aliases: Mapping[str, str]) -> None:
        self.table, self.length = table, table.length
        self.own = {**{name: name for name in table.names}, **aliases}
        self.names = tuple(self.own)
        stated = {k: unit for k, n in aliases.items() if (unit := table.units.get(n))}
        self.units = ChainMap(stated, table.units)  # type: ignore[arg-type]

    def kind(self, name: str) -> Kind:
        return self.table.kind(self.own[name])

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        wanted = list(dict.fromkeys(self.own[name] for name in names))
        for batch in self.table.batches(wanted):
            yield batch._replace(columns={n: batch.columns[self.own[n]] for n in names})

    def locate(self, row: int) -> str:
        return self.table.locate(row)
