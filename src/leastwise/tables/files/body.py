"""Which rows under the header are data: not comments, rules or subtotals."""

import re
from collections.abc import Iterable

from leastwise.errors import LeastwiseError
from leastwise.tables.cells.numbers import Cell
from leastwise.tables.files.layout import Layout, shorten
from leastwise.tables.files.raw_rows import Row, is_value
from leastwise.tables.files.totals import is_subtotal


def data_rows(rows: Iterable[Row], layout: Layout) -> list[Row]:
    """Keep the rows of data, each with exactly one cell for every column."""
    kept = []
    for row in rows:
        if is_comment(row, layout) or row.is_decoration:
            continue
        if layout.header and row.cells == layout.header.cells:
            layout.note("Skipped the header where it is repeated.")
        elif is_subtotal(row, layout.has_group_totals):
            layout.note("Left out the rows of totals amid the data.")
        else:
            kept.append(row if len(row.cells) == layout.width else _fit(row, layout))
    return kept


def is_comment(row: Row, layout: Layout) -> bool:
    """Whether a `#` begins a comment here, and not a label such as `#1`."""
    if not row.is_hashed:
        return False
    is_label = layout.is_labelled and re.match(r"#[^\s#]", str(row.cells[0]))
    return not (is_label and len(row.cells) == layout.width)


def _fit(row: Row, layout: Layout) -> Row:
    cells, width, origin = row.cells, layout.width, layout.origin
    if origin.is_spaced:
        if len(mended := _respaced(row, width)) == width:
            return Row(row.line, mended)
    elif not any(cell != "" for cell in cells[width:]):
        if len(cells) <= max(layout.places.values()):
            layout.note("Took the cells absent from the end of short rows as missing.")
        return Row(row.line, cells[:width] + [""] * (width - len(cells)))
    remedy = {
        " ": "Write NA for a missing value, and put quotes around text with spaces.",
        ",": "Put quotes around any cell that holds a comma, such as a decimal comma.",
    }.get(
        (origin.separator or "")[:1], "Correct that row, or give every column a name."
    )
    raise LeastwiseError(
        f"There are {len(cells)} cells on {origin.at(row.line)}, but the table has "
        f"{width} columns: {shorten(row.text)}. {remedy}"
    )


def _respaced(row: Row, width: int) -> list[Cell]:
    """Mend a row in which some spaces stand inside cells, or some gaps are narrow."""
    cells: list[Cell] = []
    for cell in map(str, row.cells):
        if len(row.cells) < width:
            words = cell.split()
            cells += words if all(map(is_value, words)) else [cell]
        # Two numbers stay apart; `250 ms`, or a date and its time, belong together.
        elif (
            cells
            and (":" in cell or not is_value(cell))
            and is_value(f"{cells[-1]} {cell}")
        ):
            cells[-1] = f"{cells[-1]} {cell}"
        else:
            cells.append(cell)
    return cells
