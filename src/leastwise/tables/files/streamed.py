"""A large delimited file, read in chunks by the rules of a small one."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from leastwise.models.expression import Field, column_of
from leastwise.progress import progress
from leastwise.solve.threads import ahead
from leastwise.tables.cells.rule import Rule
from leastwise.tables.files.blocks import Block
from leastwise.tables.files.body import check_last_row, data_rows, footer_lines
from leastwise.tables.files.bulk import BulkParser
from leastwise.tables.files.chunks import Chunk, chunks, count_lines, row_boundary
from leastwise.tables.files.columnar import cells_at
from leastwise.tables.files.delimited import split_rows
from leastwise.tables.files.headings import lay_out
from leastwise.tables.files.layout import Origin
from leastwise.tables.files.loaded import LoadedTable
from leastwise.tables.files.options import Reading
from leastwise.tables.files.raw_rows import Row
from leastwise.tables.files.source import Source
from leastwise.tables.files.totals import Totals, any_suspect, may_hold_totals
from leastwise.tables.grouping import stack
from leastwise.tables.table import Batch, Kind

_FOOTER_LINES = 60
_PIECES, _SMALLEST_PIECE = 16, 2**13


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
        self._rules: dict[Field, Rule] = {}
        self._has_sought_values = False
        self._sought: set[str] = set()
        self._surveyed: set[str] = set()
        #: The lines that hold totals, once a pass has had reason to look for them.
        self._totals: set[int] | None = None
        #: How the first chunk was last read, and its batch, which a fit reads twice.
        self._first: tuple[object, Batch | None] | None = None

    def kind(self, name: str) -> Kind:
        if self.evidence(name).kind is None and not self._has_sought_values:
            self._seek_values()
        return self._rules[name].kind if name in self._rules else super().kind(name)

    def rule(self, field: Field) -> Rule:
        if field not in self._rules:
            self._survey_units([field])
            seen = self.evidence(column_of(field))
            rule = super().rule(field)
            if rule.kind == "number" and self.layout.origin.separator == ",":
                is_open = rule.mark is None and not seen.doubtful
                rule = replace(rule, mark=".") if is_open else rule
            self._rules[field] = rule
        return self._rules[field]

    def read(self, fields: Sequence[Field]) -> Iterator[Batch]:
        self._survey_units(fields)
        for field in fields:
            self.rule(field)
        start = 0
        with progress(f"Reading {self.label}", self._source.size) as advance:
            for chunk, parsed in ahead(partial(self._in_bulk, fields), self._chunks()):
                batch = parsed or self._with_care(chunk, fields)
                advance(chunk.done)
                if batch.length:
                    yield batch._replace(start=start)
                start += batch.length

    def locate(self, row: int) -> str:
        for chunk, parsed in ahead(partial(self._in_bulk, []), self._chunks()):
            length = (parsed or self._with_care(chunk, [])).length
            if row < length:
                return self.layout.origin.at(self._lines(chunk, length)[row])
            row -= length
        raise IndexError(row)

    def _in_bulk(self, fields: Sequence[Field], chunk: Chunk) -> Batch | None:
        rules, totals = {field: self._rules[field] for field in fields}, self._totals
        if totals is None and chunk.may_end_in_totals:
            return None
        about = chunk.line, len(chunk.data), rules, totals
        if (first := self._first) and first[0] == about:
            return first[1]
        data = _without_lines(chunk, totals) if totals else chunk.data
        batch = self._bulk.convert(data, rules, wary=totals is None)
        if chunk.line == self._first_line:
            self._first = about, batch
        return batch

    def _lines(self, chunk: Chunk, length: int) -> Sequence[int]:
        """Return the line of each of a chunk's rows of data, which are so many."""
        data = _without_lines(chunk, self._totals) if self._totals else chunk.data
        text = np.frombuffer(data + b"\n", np.uint8)
        starts = np.append(0, np.flatnonzero(text == ord("\n"))[:-1] + 1)
        filled = np.flatnonzero(~np.isin(text[starts], list(b"\r\n")))
        if len(filled) == length:
            return list((chunk.line + filled).tolist())
        return [row.line for row in self._rows_of(chunk)]

    def _find_totals(self) -> None:
        """Add up the whole file, in a pass of its own."""
        rules, totals = self._rules_for_totals(), Totals(self.layout)
        for chunk, batch in ahead(
            lambda c: self._bulk.convert(c.data, rules), self._chunks()
        ):
            batch = batch or self._batch_of(self._rows_of(chunk), rules)
            totals.add(batch, partial(self._lines, chunk, batch.length))
        self._totals = totals.lines()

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
        footer = footer_lines(rows, self.layout, self._rows[0])
        kept = data_rows((row for row in rows if row.line not in footer), self.layout)
        # Cut out what is no data, so that the rest of the chunk can be read in bulk.
        ends = [row.line for row in rows[1:]] + [first_line + text.count("\n") + 1]
        wanted = {row.line for row in kept}
        others = (
            range(r.line, end)
            for r, end in zip(rows, ends, strict=False)
            if r.line not in wanted
        )
        tail = chunk._replace(data=data[start:], line=first_line)
        if unwanted := {
            line for lines in others for line in islice(lines, _FOOTER_LINES)
        }:
            data = data[:start] + _without_lines(tail, unwanted).rstrip(b"\r\n") + b"\n"
        return chunk._replace(
            data=data, may_end_in_totals=may_hold_totals(kept, self.layout)
        )

    def _decode(self, data: bytes) -> str:
        is_known = self._recode or self._reading.encoding
        return self._source.decode(data, "utf_8" if is_known else None)

    def _rows_of(self, chunk: Chunk) -> Sequence[Row]:
        rows = split_rows(self._decode(chunk.data), self.layout.origin, chunk.line)
        totals = self._totals or ()
        return data_rows((row for row in rows if row.line not in totals), self.layout)

    def _batch_of(self, rows: Sequence[Row], rules: Mapping[Field, Rule]) -> Batch:
        columns = {f: self._convert(f, rule, rows) for f, rule in rules.items()}
        return Batch(columns, 0, len(rows))

    def _with_care(self, chunk: Chunk, fields: Sequence[Field]) -> Batch:
        """Read a chunk that was not plain, or that needs a convention settled."""
        if (
            len(chunk.data) > _SMALLEST_PIECE
            and self._bulk.distinct_cells(chunk.data, []) is None
        ):
            # A few odd lines should not slow the thousands around them.
            pieces = list(_pieces(chunk, self.layout.origin))
            parsed = [self._in_bulk(fields, piece) for piece in pieces]
            if 2 * sum(batch is None for batch in parsed) < len(pieces):
                each = zip(parsed, pieces, strict=True)
                return stack(
                    [batch or self._with_care(piece, fields) for batch, piece in each]
                )
        if unsettled := [field for field in fields if self._is_open(field)]:
            names = list(map(column_of, unsettled))
            self._weigh(chunk, self._bulk.distinct_cells(chunk.data, names), names)
        for field in unsettled:
            self._settle(field)
            if self._is_in_doubt(field):
                self._seek_convention(field)
        if self._totals is None and self._may_hold_totals(chunk):
            self._find_totals()
        rules = {field: self._rules[field] for field in fields}
        return self._in_bulk(fields, chunk) or self._batch_of(
            self._rows_of(chunk), rules
        )

    def _may_hold_totals(self, chunk: Chunk) -> bool:
        places, watched = self.layout.places, self.layout.label_places
        names = [name for name, place in places.items() if place in watched]
        if chunk.may_end_in_totals or not names:
            return chunk.may_end_in_totals
        if cells := self._bulk.distinct_cells(chunk.data, names):
            return any(map(any_suspect, cells.values()))
        rows = self._rows_of(chunk)
        return any(any_suspect(map(str, set(cells_at(rows, p)))) for p in watched)

    def _is_open(self, field: Field) -> bool:
        rule = self._rules[field]
        if rule.kind == "number":
            return rule.mark is None
        return rule.kind == "date" and len(rule.orders) > 1

    def _is_in_doubt(self, field: Field) -> bool:
        seen = self.evidence(column_of(field))
        return self._is_open(field) and bool(seen.doubtful or seen.has_doubtful_dates)

    def _settle(self, field: Field) -> None:
        """Take up new evidence on the mark and the order; kind and unit are fixed."""
        rule, fresh = self._rules[field], super().rule(field)
        if fresh.kind == rule.kind:
            self._rules[field] = replace(rule, mark=fresh.mark, orders=fresh.orders)

    def _seek_convention(self, field: Field) -> None:
        if (name := column_of(field)) in self._sought:
            return
        self._sought.add(name)
        alike = [n for n in self.names if self.evidence(n).kind == self.kind(name)]
        for _ in self._survey(alike):
            self._settle(field)
            if not self._is_open(field):
                return

    def _survey_units(self, fields: Sequence[Field]) -> None:
        """A column's unit, and what a suffix means, depend on all of its cells."""
        seen = {
            name: own
            for name in fields
            if self.kind(column_of(name)) == "number"
            and isinstance(name, str)
            and name not in self._surveyed
            and (any((own := self.evidence(name)).units) or own.suffixes)
        }
        if seen:
            self._surveyed.update(seen)
            by_stencil = all(
                not own.suffixes and (own.mark or not own.doubtful)
                for own in seen.values()
            )
            deque(self._survey(list(seen), by_stencil), 0)

    def _seek_values(self) -> None:
        self._has_sought_values = True
        empty = [name for name in self.names if self.evidence(name).kind is None]
        for _ in self._survey(empty):
            empty[:] = [name for name in empty if self.evidence(name).kind is None]
            if not empty:
                return

    def _survey(self, names: list[str], by_stencil: bool = False) -> Iterator[None]:
        """Add to the evidence on these columns, pausing after each chunk."""

        def distinct(chunk: Chunk) -> dict[str, list[str]] | None:
            return self._bulk.distinct_cells(chunk.data, list(names), by_stencil)

        for chunk, cells in ahead(distinct, self._chunks()):
            self._weigh(chunk, cells, names)
            yield

    def _weigh(
        self, chunk: Chunk, distinct: dict[str, list[str]] | None, names: Sequence[str]
    ) -> None:
        rows = [] if distinct else self._rows_of(chunk)
        for name in names:
            place = self.layout.places[name]
            cells = distinct[name] if distinct else cells_at(rows, place)
            self.evidence(name).add(self._uncoded(cells))
        self._file_evidence = None


def _pieces(chunk: Chunk, origin: Origin) -> Iterator[Chunk]:
    """Cut a chunk into smaller ones, between rows."""
    data, line, size = chunk.data, chunk.line, len(chunk.data) // _PIECES
    while len(data) > 1.5 * size and (end := row_boundary(data, origin, size)):
        yield chunk._replace(data=data[:end], line=line, may_end_in_totals=False)
        data, line = data[end:], line + count_lines(data[:end])
    yield chunk._replace(data=data, line=line)


def _without_lines(chunk: Chunk, lines: set[int]) -> bytes:
    """Return a chunk's bytes with these lines left empty."""
    data = chunk.data
    ends = np.flatnonzero(np.frombuffer(data + b"\n", np.uint8) == ord("\n"))
    pieces, start = [], 0
    for place in sorted(
        n - chunk.line for n in lines if 0 <= n - chunk.line < len(ends)
    ):
        pieces.append(data[start : ends[place - 1] + 1 if place else 0])
        start = ends[place]
    return b"".join([*pieces, data[start:]])
