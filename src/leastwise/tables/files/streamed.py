"""A large delimited file, read in chunks by the rules of a small one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from leastwise.progress import progress
from leastwise.tables.cells.rule import Rule
from leastwise.tables.files.ahead import ahead
from leastwise.tables.files.blocks import Block
from leastwise.tables.files.body import data_rows
from leastwise.tables.files.bulk import BulkParser
from leastwise.tables.files.chunks import Chunk, chunks, count_lines, row_boundary
from leastwise.tables.files.delimited import split_rows
from leastwise.tables.files.footer import check_last_row, without_footer
from leastwise.tables.files.layout import Origin
from leastwise.tables.files.loaded import LoadedTable
from leastwise.tables.files.naming import lay_out
from leastwise.tables.files.options import Reading
from leastwise.tables.files.raw_rows import Row
from leastwise.tables.files.source import Source
from leastwise.tables.table import Batch, Column, Kind

_FOOTER_LINES = 60


class StreamedTable(LoadedTable):
    """Holds only its first rows, as evidence, and looks further where they are mute."""

    def __init__(
        self,
        source: Source,
        block: Block,
        origin: Origin,
        reading: Reading,
        recode: str | None,
    ) -> None:
        layout, body = lay_out(block, origin, reading.header)
        super().__init__(layout, data_rows(body, layout), reading)
        self._source, self._recode, self._first_line = source, recode, body[0].line
        width = next(
            (len(r.cells) for r in reversed(body) if r.has_values), layout.width
        )
        self._bulk = BulkParser(layout, self._rows, width)
        self._rules: dict[str, Rule] = {}
        self._has_sought_values = False
        self._sought: set[str] = set()

    def kind(self, name: str) -> Kind:
        return self.rule(name).kind

    def rule(self, name: str) -> Rule:
        if name not in self._rules:
            if self.evidence(name).kind is None and not self._has_sought_values:
                self._seek_values()
            rule = super().rule(name)
            if rule.kind == "number" and self.layout.origin.separator == ",":
                is_open = rule.mark is None and not self.evidence(name).doubtful
                rule = replace(rule, mark=".") if is_open else rule
            self._rules[name] = rule
        return self._rules[name]

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        def in_bulk(chunk: Chunk) -> tuple[dict[str, Column], int] | None:
            return self._bulk.convert(chunk.data, {n: self._rules[n] for n in names})

        for name in names:
            self.rule(name)
        start = 0
        with progress(f"Reading {self.label}", self._source.size) as advance:
            for chunk, parsed in ahead(in_bulk, self._chunks()):
                columns, length = parsed or self._with_care(chunk, names)
                advance(chunk.done)
                if length:
                    yield Batch(columns, start, length)
                start += length

    def locate(self, row: int) -> str:
        for chunk, parsed in ahead(
            lambda c: self._bulk.convert(c.data, {}), self._chunks()
        ):
            length = parsed[1] if parsed else len(self._rows_of(chunk))
            if row < length:
                is_dense = (
                    length == count_lines(chunk.data) and chunk.data[-1:] == b"\n"
                )
                line = chunk.line + row if is_dense else self._rows_of(chunk)[row].line
                return self.layout.origin.at(line)
            row -= length
        raise IndexError(row)

    def _chunks(self) -> Iterator[Chunk]:
        origin = self.layout.origin
        for chunk in chunks(self._source, origin, self._recode, self._first_line):
            yield self._without_footer(chunk) if chunk.is_last else chunk

    def _without_footer(self, chunk: Chunk) -> Chunk:
        data, origin = chunk.data, self.layout.origin
        start = len(data.rstrip(b"\r\n\t ,;"))
        for _ in range(_FOOTER_LINES):
            start = max(data.rfind(b"\n", 0, start), 0)
        start = row_boundary(data, origin, start)
        first_line = chunk.line + count_lines(data[:start])
        text = self._decode(data[start:])
        rows = list(split_rows(text, origin, first_line))
        check_last_row(text, rows, origin)
        kept = len(without_footer(rows, self.layout, self._rows))
        if kept == len(rows):
            return chunk
        lines = data[start:].splitlines(keepends=True)[: rows[kept].line - first_line]
        return chunk._replace(data=data[:start] + b"".join(lines))

    def _decode(self, data: bytes) -> str:
        is_known = self._recode or self._reading.encoding
        return self._source.decode(data, "utf_8" if is_known else None)

    def _rows_of(self, chunk: Chunk) -> list[Row]:
        rows = split_rows(self._decode(chunk.data), self.layout.origin, chunk.line)
        return data_rows(rows, self.layout)

    def _with_care(
        self, chunk: Chunk, names: Sequence[str]
    ) -> tuple[dict[str, Column], int]:
        """Read a chunk that was not plain, or that needs a convention settled."""
        if unsettled := [name for name in names if self._is_open(name)]:
            self._weigh(
                chunk, self._bulk.distinct_cells(chunk.data, unsettled), unsettled
            )
        for name in unsettled:
            self._settle(name)
            if self._is_in_doubt(name):
                self._seek_convention(name)
        rules = {name: self._rules[name] for name in names}
        if parsed := self._bulk.convert(chunk.data, rules):
            return parsed
        rows = self._rows_of(chunk)
        return {n: self._convert(n, rule, rows) for n, rule in rules.items()}, len(rows)

    def _is_open(self, name: str) -> bool:
        rule = self._rules[name]
        return (
            rule.mark is None
            if rule.kind == "number"
            else rule.kind == "date" and len(rule.orders) > 1
        )

    def _is_in_doubt(self, name: str) -> bool:
        seen = self.evidence(name)
        return self._is_open(name) and bool(seen.doubtful or seen.has_doubtful_dates)

    def _settle(self, name: str) -> None:
        """Take up new evidence on the mark and the order; kind and unit are fixed."""
        rule, fresh = self._rules[name], super().rule(name)
        if fresh.kind == rule.kind:
            self._rules[name] = replace(rule, mark=fresh.mark, orders=fresh.orders)

    def _seek_convention(self, name: str) -> None:
        if name in self._sought:
            return
        self._sought.add(name)
        alike = [n for n in self.names if self.evidence(n).kind == self.kind(name)]
        for _ in self._survey(alike):
            self._settle(name)
            if not self._is_open(name):
                return

    def _seek_values(self) -> None:
        self._has_sought_values = True
        empty = [name for name in self.names if self.evidence(name).kind is None]
        for _ in self._survey(empty):
            empty[:] = [name for name in empty if self.evidence(name).kind is None]
            if not empty:
                return

    def _survey(self, names: list[str]) -> Iterator[None]:
        """Add to the evidence on these columns, pausing after each chunk."""

        def distinct(chunk: Chunk) -> dict[str, list[str]] | None:
            return self._bulk.distinct_cells(chunk.data, list(names))

        for chunk, cells in ahead(distinct, self._chunks()):
            self._weigh(chunk, cells, names)
            yield

    def _weigh(
        self, chunk: Chunk, distinct: dict[str, list[str]] | None, names: Sequence[str]
    ) -> None:
        rows = [] if distinct else self._rows_of(chunk)
        for name in names:
            place = self.layout.places[name]
            cells = distinct[name] if distinct else [row.cells[place] for row in rows]
            self.evidence(name).add(cells)
        self._file_evidence = None
