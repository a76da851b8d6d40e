"""Tables read from files; and the simplest of them, whose rows are all in memory."""

from collections.abc import Iterator, Mapping, Sequence

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.tables.cells.evidence import Evidence, unlike
from leastwise.tables.cells.rule import BadCell, Rule, decide
from leastwise.tables.files.layout import Layout, shorten
from leastwise.tables.files.options import Reading
from leastwise.tables.files.raw_rows import Row
from leastwise.tables.table import Batch, Column, Kind, Table


class FileTable(Table):
    """A table that was found in a file."""

    #: The file's name, as messages give it.
    label: str
    #: The heading, sheet name or title above the table, if it has one.
    title: str = ""
    #: Other words above the table, which may state a unit.
    caption: str = ""
    #: An unnamed column of row numbers: not among `names`, but it can be read.
    index: str | None = None
    in_file = True

    def __repr__(self) -> str:
        return f"<table in {self.label}: {', '.join(self.names)}>"

    def is_empty(self, name: str) -> bool:
        """Whether a column has no value from which to tell its kind."""
        return False

    def no_column(self, name: str) -> LeastwiseError:
        hint = did_you_mean(name, self.names) or " Check the name."
        return LeastwiseError(f"{self.label} has no column {name!r}.{hint}")


class LoadedTable(FileTable):
    """Rows of raw cells, of which a column is converted when it is first asked for."""

    def __init__(self, layout: Layout, rows: list[Row], reading: Reading) -> None:
        self.label, self.title, self.index = (
            layout.origin.file,
            layout.title,
            layout.index,
        )
        self.names = [name for name in layout.places if name != layout.index]
        self.notes = layout.notes
        self.units = _Units(self)
        self.layout, self._rows, self._reading = layout, rows, reading
        self._evidence: dict[str, Evidence] = {}
        self._file_evidence: list[Evidence] | None = None
        self._columns: dict[str, Column] = {}

    def kind(self, name: str) -> Kind:
        return self.evidence(name).kind or "text"

    def is_empty(self, name: str) -> bool:
        return self.kind(name) == "text" and self.evidence(name).kind is None

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        for name in names:
            if name not in self._columns:
                self._columns[name] = self._convert(name, self.rule(name), self._rows)
        yield Batch({name: self._columns[name] for name in names}, 0, len(self._rows))

    def locate(self, row: int) -> str:
        return self.layout.origin.at(self._rows[row].line)

    def evidence(self, name: str) -> Evidence:
        """Tally the cells of a column."""
        if name not in self.layout.places:
            raise self.no_column(name)
        if name not in self._evidence:
            place = self.layout.places[name]
            cells = (row.cells[place] for row in self._rows)
            self._evidence[name] = Evidence(cells, self._reading.date_order)
        return self._evidence[name]

    def rule(self, name: str) -> Rule:
        """Decide how a column is to be read."""
        return decide(
            self.evidence(name),
            self._others,
            unit=self.layout.units.get(name),
            decimal=self._reading.decimal,
            date_order=self._reading.date_order,
            separator=self.layout.origin.separator,
        )

    def _others(self) -> list[Evidence]:
        if self._file_evidence is None:
            # Sizes across the header, such as 1,000,000, show the file's marks too.
            header = Evidence(n for n in self.names if any(map(str.isdigit, n)))
            self._file_evidence = unlike([header, *map(self.evidence, self.names)])
        return self._file_evidence

    def _convert(self, name: str, rule: Rule, rows: Sequence[Row]) -> Column:
        place = self.layout.places[name]
        cells = [row.cells[place] for row in rows]
        try:
            return rule.convert(cells)
        except BadCell as bad:
            row = rows[cells.index(bad.cell)]
            where = self.layout.origin.at(row.line)
            may_be_header = self.layout.header is None and row == self._rows[0]
            raise LeastwiseError(
                f"{shorten(bad.cell)} in column {name!r}, on {where}, {bad.complaint}"
                + " If that row names the columns, say so with --header."
                * may_be_header
            ) from None


class _Units(Mapping[str, str]):
    """The units of a table's columns, each worked out only when it is asked for."""

    def __init__(self, table: LoadedTable) -> None:
        self._table = table

    def __getitem__(self, name: str) -> str:
        if name in self._table.layout.places and (unit := self._table.rule(name).unit):
            return unit
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._table.names if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))
