"""Telling the kinds of file apart, and taking each to its tables."""

import re
from collections.abc import Iterator, Sequence

from leastwise.errors import LeastwiseError
from leastwise.tables.files.blocks import Block, find_blocks
from leastwise.tables.files.body import check_last_row, data_rows, without_footer
from leastwise.tables.files.delimited import delimited_rows
from leastwise.tables.files.layout import Origin, lay_out, note_skipped
from leastwise.tables.files.loaded import FileTable, LoadedTable
from leastwise.tables.files.markdown import has_markdown_table, markdown_tables
from leastwise.tables.files.reading import Reading
from leastwise.tables.files.records import is_json, json_tables
from leastwise.tables.files.rows import Row
from leastwise.tables.files.source import KEPT_BYTES, Source

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_CONTROL = re.compile(r"[\0-\x08\x0e-\x19\x1c-\x1f]")


def tables_in(source: Source, reading: Reading) -> list[FileTable]:
    """Find every table in a file, going by its content and not by its name."""
    head = source.head(KEPT_BYTES + 1)
    if head.startswith(b"PAR1"):
        from leastwise.tables.files.parquet import ParquetTable

        return [ParquetTable(source)]
    if head.startswith(_WORKBOOK_SIGNATURES):
        return list(_in_workbook(source, reading))
    is_whole = len(head) <= KEPT_BYTES
    text = source.decode(head, reading.encoding, final=is_whole)
    _check_text(text, source.name)
    if is_json(text):
        return list(_in_json(source, reading))
    if has_markdown_table(text) and not reading.separator:
        if tables := list(_in_markdown(source, reading)):
            return tables
    if is_whole:
        origin, rows = delimited_rows(text, source.name, reading)
        check_last_row(text, rows, origin)
        return list(_in_rows(rows, origin, reading))
    from leastwise.tables.files.streamed import open_streamed

    return [open_streamed(source, reading)]


def _check_text(text: str, file: str) -> None:
    start = text[:4096]
    if not text.strip():
        raise LeastwiseError(f"{file} is empty. Check that it was saved in full.")
    if len(_CONTROL.findall(start)) > 2 + len(start) // 20:
        raise LeastwiseError(
            f"{file} is a binary file, not a table. Give CSV or other text, Markdown, "
            "JSON, Parquet or a workbook; of packed files, only gzip is read."
        )
    if re.match(r"\s*<(?:!doctype|html|\?xml|table)", start, re.IGNORECASE):
        raise LeastwiseError(
            f"{file} is a web page or XML, not a table. Save the table in it as CSV."
        )


def _in_rows(
    rows: Sequence[Row], origin: Origin, reading: Reading
) -> Iterator[LoadedTable]:
    blocks, skipped = find_blocks(rows)
    for block in blocks:
        table = _load(block, origin, reading, reading.header)
        note_skipped(table.layout, skipped, "outside")
        yield table


def _load(
    block: Block, origin: Origin, reading: Reading, has_header: bool | None
) -> LoadedTable:
    layout, body = lay_out(block, origin, has_header)
    rows = data_rows(without_footer(body, layout), layout)
    if not rows:
        raise LeastwiseError(f"{origin.file} has a header but no rows. Add the data.")
    return LoadedTable(layout, rows, reading)


def _in_markdown(source: Source, reading: Reading) -> Iterator[LoadedTable]:
    origin = Origin(source.name, separator="|")
    for title, caption, rows in markdown_tables(source.text(reading.encoding)):
        if len(rows) > 1:
            table = _load(Block([], rows), origin, reading, reading.header is not False)
            table.title, table.caption = title, caption
            yield table


def _in_json(source: Source, reading: Reading) -> Iterator[LoadedTable]:
    found = json_tables(source.text(reading.encoding), source.name)
    for title, origin, rows, has_header in found:
        if has_header:
            tables = [_load(Block([], rows), origin, reading, has_header)]
        else:
            tables = list(_in_rows(rows, origin, reading))
        for table in tables:
            table.title = title
            yield table


def _in_workbook(source: Source, reading: Reading) -> Iterator[LoadedTable]:
    from leastwise.tables.files.workbook import sheets

    for name, is_shown, rows in sheets(source.whole(), source.name):
        is_wanted = str(reading.sheet).casefold() == name.casefold()
        if is_wanted or (is_shown and sum(row.has_values for row in rows[:1000]) > 1):
            origin = Origin(f"sheet {name!r} in {source.name}", "row")
            tables = list(_in_rows(rows, origin, reading))
            for number, table in enumerate(tables, start=1):
                table.caption = table.title
                table.title = (
                    name if len(tables) == 1 else f"{name}: {table.title or number}"
                )
                yield table
