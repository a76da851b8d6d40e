"""A table of raw cells whose rows are all in memory."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import filterfalse, islice

from leastwise.errors import LeastwiseError
from leastwise.models.expression import Field, Labels, column_of
from leastwise.tables.cells.evidence import Evidence, unlike
from leastwise.tables.cells.missing import Missing
from leastwise.tables.cells.numbers import Cell
from leastwise.tables.cells.rule import BadCell, Rule, decide
from leastwise.tables.files.columnar import cells_at, without
from leastwise.tables.files.file_table import FileTable
from leastwise.tables.files.layout import Layout, shorten
from leastwise.tables.files.options import Reading
from leastwise.tables.files.raw_rows import Row
from leastwise.tables.files.totals import MOST_SUMMED, Totals, may_hold_totals
from leastwise.tables.table import Batch, Column, Kind


class LoadedTable(FileTable):
    """Rows of raw cells, of which a column is converted when it is first asked for."""

    def __init__(self, layout: Layout, rows: Sequence[Row], reading: Reading) -> None:
        super().__init__(layout.origin.file, reading.missing)
        self.title, self.index, self.notes = layout.title, layout.index, layout.notes
        self.names = [name for name in layout.places if name != layout.index]
        self.units = _Units(self)
        self.layout, self._rows, self._reading = layout, rows, reading
        self._evidence: dict[str, Evidence] = {}
        self._file_evidence: list[Evidence] | None = None
        self._columns: dict[Field, Column] = {}

    @property
    def positions(self) -> Mapping[int, str]:
        first, places = self.layout.origin.first_column, self.layout.places
        return {first + places[name]: name for name in self.names}

    def kind(self, name: str) -> Kind:
        return self.evidence(name).kind or "text"

    def is_empty(self, name: str) -> bool:
        return self.kind(name) == "text" and self.evidence(name).kind is None

    def read(self, fields: Sequence[Field]) -> Iterator[Batch]:
        for field in fields:
            if field not in self._columns:
                self._columns[field] = self._convert(
                    field, self.rule(field), self._rows
                )
        yield Batch(
            {field: self._columns[field] for field in fields}, 0, len(self._rows)
        )

    def locate(self, row: int) -> str:
        return self.layout.origin.at(self._rows[row].line)

    def evidence(self, name: str) -> Evidence:
        """Tally the cells of a column."""
        if name not in self.layout.places:
            raise self.no_column(name)
        if name not in self._evidence:
            place = self.layout.places[name]
            cells = self._uncoded(cells_at(self._rows, place))
            self._evidence[name] = Evidence(cells, self._reading.date_order)
        return self._evidence[name]

    def rule(self, field: Field) -> Rule:
        """Decide how a column is to be read, in the role that it is asked for."""
        name, reading = column_of(field), self._reading
        if isinstance(field, Labels) and (kind := self.kind(name)) != "date":
            rule = Rule("text", are_numbers=kind == "number")
        else:
            rule = decide(
                self.evidence(name),
                self._others,
                name=name,
                unit=self.layout.units.get(name),
                suffix=reading.suffix,
                decimal=reading.decimal,
                date_order=reading.date_order,
                separator=self.layout.origin.separator,
            )
        return replace(rule, missing=self.missing, note=partial(self._note, name))

    def leave_out_totals(self) -> None:
        """Drop the rows that only sum up others."""
        if not may_hold_totals(self._rows, self.layout):
            return
        rules, totals = self._rules_for_totals(), Totals(self.layout)
        columns = {f: self._convert(f, rule, self._rows) for f, rule in rules.items()}
        totals.add(
            Batch(columns, 0, len(self._rows)), lambda: [r.line for r in self._rows]
        )
        if lines := totals.lines():
            self._rows = without(self._rows, lines)
            self._evidence, self._file_evidence = {}, None

    def _rules_for_totals(self) -> dict[Field, Rule]:
        """Return how to read labels that may mark totals, and numbers to add."""
        places, labelled = self.layout.places, self.layout.label_places
        as_written = Rule("text", missing=Missing(()))
        rules: dict[Field, Rule] = {
            Labels(name): as_written
            for name, place in places.items()
            if place in labelled
        }
        numeric = (n for n in self.names if self.evidence(n).kind == "number")
        for name in islice(
            (n for n in numeric if places[n] not in labelled), MOST_SUMMED
        ):
            rules[name] = replace(self.rule(name), is_lenient=True, note=len)
        return rules

    def _note(self, name: str, text: str) -> None:
        self.layout.note(f"In column {name!r}, {text}")

    def _uncoded(self, cells: Iterable[Cell]) -> Iterable[Cell]:
        return filterfalse(self.missing.is_code, cells) if self.missing.words else cells

    def _others(self) -> list[Evidence]:
        if self._file_evidence is None:
            # Sizes across the header, such as 1,000,000, show the file's marks too.
            header = Evidence(n for n in self.names if any(map(str.isdigit, n)))
            self._file_evidence = unlike([header, *map(self.evidence, self.names)])
        return self._file_evidence

    def _convert(self, field: Field, rule: Rule, rows: Sequence[Row]) -> Column:
        place = self.layout.places[name := column_of(field)]
        cells = cells_at(rows, place)
        try:
            return rule.convert(cells)
        except BadCell as bad:
            row = rows[cells.index(bad.cell)]
            remedy = bad.remedy or "Correct that cell, or empty it."
            if self.layout.header is None and row == self._rows[0]:
                remedy += " If that row names the columns, say so with --header."
            elif not bad.remedy and cells.count(bad.cell) > 1:
                remedy += " If it stands for a missing value, name it with --missing."
            raise LeastwiseError(
                f"{shorten(bad.cell)} in column {name!r}, on "
                f"{self.layout.origin.at(row.line)}, {bad.fault}. {remedy}"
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
