"""Telling the kinds of file apart, and taking each to its tables."""

import codecs
import re
from collections.abc import Iterator, Sequence

from leastwise.errors import LeastwiseError
from leastwise.tables.files.blocks import Block, find_blocks
from leastwise.tables.files.body import check_last_row, data_rows, footer_lines
from leastwise.tables.files.columnar import Columnar, without
from leastwise.tables.files.delimited import delimited_origin, delimited_rows
from leastwise.tables.files.file_table import FileTable, NoRows, chosen, place_of
from leastwise.tables.files.headings import ROWS_LOOKED_AT, lay_out
from leastwise.tables.files.layout import Layout, Origin, note_skipped
from leastwise.tables.files.loaded import LoadedTable
from leastwise.tables.files.markdown import has_markdown_table, markdown_tables
from leastwise.tables.files.options import MAX_TABLES, Reading
from leastwise.tables.files.raw_rows import Row
from leastwise.tables.files.records import is_json, json_tables
from leastwise.tables.files.source import KEPT_BYTES, Source, encoding_of
lazy from leastwise.tables.files.chunks import check_lines, row_boundary
lazy from leastwise.tables.files.parquet import ParquetTable
lazy from leastwise.tables.files.streamed import StreamedTable
lazy from leastwise.tables.files.workbook import sheets

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# The top of a large file is read at each of these sizes until it has enough rows.
_SAMPLE_BYTES = (2**16, 2**19, 2**22)
_PART_SAMPLE_BYTES = 2**13
_SAMPLE_ROWS = 60
_CONTROL = re.compile(r"[\0-\x08\x0e-\x19\x1c-\x1f]")


def tables_in(
    source: Source, reading: Reading, *, is_part: bool = False
) -> list[FileTable]:
    """Find every table in a file, going by its content and not by its name."""
    head = source.head(KEPT_BYTES + 1)
    if head.startswith(b"PAR1"):
        return [ParquetTable(source, reading.missing)]
    if head.startswith(_WORKBOOK_SIGNATURES):
        tables = _in_workbook(source, reading)
    else:
        tables = chosen(_in_text(source, head, reading, is_part), reading.sheet)
    if not tables:
        raise LeastwiseError(
            f"There is no table in {source.name}. Give a file with rows of numbers."
        )
    return tables


def _in_text(
    source: Source, head: bytes, reading: Reading, is_part: bool
) -> Sequence[FileTable]:
    is_whole = len(head) <= KEPT_BYTES
    text = source.decode(head, reading.encoding, final=is_whole)
    _check_text(text, source.name)
    if is_json(text) and not reading.separator:
        return list(_in_json(source, reading))
    is_markdown = has_markdown_table(text) and not reading.separator
    if is_markdown and (tables := list(_in_markdown(source, reading))):
        return tables
    if is_part and len(head) > 2 * _PART_SAMPLE_BYTES:
        # Among many files, Arrow's speed repays its import on far smaller ones.
        return _in_large_text(source, reading, (_PART_SAMPLE_BYTES, *_SAMPLE_BYTES))
    if is_whole:
        origin = delimited_origin(text, source.name, reading)
        rows = delimited_rows(text, origin)
        check_last_row(text, rows, origin)
        return list(_in_rows(rows, origin, reading))
    return _in_large_text(source, reading, _SAMPLE_BYTES)


def _in_large_text(
    source: Source, reading: Reading, samples: Sequence[int]
) -> list[FileTable]:
    for size in samples:
        head = source.head(size)
        lines = head.count(b"\n") + head.count(b"\r")
        if len(head) == size < samples[-1] and lines < _SAMPLE_ROWS:
            continue
        encoding = reading.encoding or encoding_of(head, final=False)
        text = source.decode(head, encoding, final=False)
        sample = re.sub(r"\r\n?", "\n", text).encode()
        check_lines(sample, Origin(source.name), 1)
        origin = delimited_origin(text, source.name, reading)
        if len(head) == size:
            sample = sample[: row_boundary(sample, origin, len(sample))]
        rows = delimited_rows(sample.decode(), origin)
        blocks, skipped = find_blocks(rows)
        if len(head) < size:
            check_last_row(text, rows, origin)
            return list(_in_rows(rows, origin, reading))
        if len(blocks[-1].body) >= _SAMPLE_ROWS:
            break
    is_utf8 = codecs.lookup(encoding).name.startswith("utf-8")
    is_as_stored = is_utf8 and not re.search(r"\r[^\r\n]", text)
    last = StreamedTable(
        source, blocks[-1], origin, reading, None if is_as_stored else encoding
    )
    note_skipped(last.layout, skipped, "outside")
    return [
        *(_load(block, origin, reading, reading.header) for block in blocks[:-1]),
        last,
    ]


def _check_text(text: str, file: str) -> None:
    start = text[:4096]
    if not text.strip():
        raise NoRows(f"{file} is empty. Check that it was saved in full.")
    if len(_CONTROL.findall(start)) > 2 + len(start) // 20:
        raise LeastwiseError(
            f"{file} is a binary file, not a table. Give CSV or other text, Markdown, "
            "JSON, Parquet or a workbook; of packed files, only gzip is read. If it "
            "is text without a byte-order mark, name its --encoding, such as utf-16-le."
        )
    if re.match(r"\s*<(?:!doctype|html|\?xml|table)", start, re.IGNORECASE):
        raise LeastwiseError(
            f"{file} is a web page or XML, not a table. Save the table in it as CSV."
        )


def _check_count(tables: int, origin: Origin) -> None:
    if tables > MAX_TABLES:
        raise LeastwiseError(
            f"{origin.file} holds {tables:,} tables, over the limit of {MAX_TABLES:,}. "
            "Save them as one, with a column that tells them apart."
        )


def _in_rows(
    rows: Sequence[Row], origin: Origin, reading: Reading
) -> Iterator[LoadedTable]:
    blocks, skipped = find_blocks(rows)
    _check_count(len(blocks), origin)
    for block in blocks:
        table = _load(block, origin, reading, reading.header)
        note_skipped(table.layout, skipped, "outside")
        yield table


def _load(
    block: Block, origin: Origin, reading: Reading, has_header: bool | None
) -> LoadedTable:
    return _loaded(*lay_out(block, origin, has_header), reading)


def _loaded(layout: Layout, body: Sequence[Row], reading: Reading) -> LoadedTable:
    footer = footer_lines(
        body, layout, next((r for r in body if r.has_values), body[0])
    )
    if not (rows := data_rows(without(body, footer), layout)):
        raise NoRows.of(layout.origin.file)
    table = LoadedTable(layout, rows, reading)
    table.leave_out_totals()
    return table


def _in_markdown(source: Source, reading: Reading) -> Iterator[LoadedTable]:
    origin = Origin(source.name, separator="|")
    found = list(markdown_tables(source.text(reading.encoding)))
    _check_count(len(found), origin)
    for title, caption, rows in found:
        if len(rows) > 1:
            table = _load(Block([], rows), origin, reading, reading.header is not False)
            table.title, table.caption = title, caption
            yield table


def _in_json(source: Source, reading: Reading) -> Iterator[LoadedTable]:
    found = json_tables(source.text(reading.encoding), source.name)
    for title, origin, rows in found:
        if isinstance(rows, Columnar):
            top = list(rows[:ROWS_LOOKED_AT])
            layout, body = lay_out(Block([], top), origin, True)
            tables = [_loaded(layout, rows[len(top) - len(body) :], reading)]
        else:
            tables = list(_in_rows(rows, origin, reading))
        for table in tables:
            table.title = title
            yield table


def _in_workbook(source: Source, reading: Reading) -> list[FileTable]:
    found = sheets(source.whole(), source.name)
    names = [sheet.name for sheet in found]
    place = None if reading.sheet is None else place_of(reading.sheet, names)
    if place is None:
        found = [s for s in found if s.is_shown and _holds_table(s.rows)]
    tables: list[FileTable] = []
    for name, _, first_column, rows in found if place is None else [found[place]]:
        origin = Origin(f"sheet {name!r} in {source.name}", "row", None, first_column)
        own = list(_in_rows(rows, origin, reading))
        for number, table in enumerate(own, start=1):
            table.caption = table.title
            table.title = name if len(own) == 1 else f"{name}: {table.title or number}"
        tables += own
    return chosen(tables, reading.sheet if place is None else None)


def _holds_table(rows: Sequence[Row]) -> bool:
    """Whether a sheet is more than a cover or a page of notes."""
    valued = [row for row in rows[:1000] if row.has_values]
    return len(valued) > 1 or any(
        len(row.filled) > 1 and not row.is_labelled for row in valued
    )
