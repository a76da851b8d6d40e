"""Which rows under the header are data: not comments, rules or footnotes."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from leastwise.errors import LeastwiseError
from leastwise.tables.cells.numbers import Cell
from leastwise.tables.files.columnar import Columnar, without
from leastwise.tables.files.layout import Layout, Origin, note_skipped, shorten
from leastwise.tables.files.raw_rows import Row, is_value
from leastwise.tables.files.totals import is_summary, is_summary_among_numbers

_LONGEST_FOOTER, _MOST_NOTES = 50, 8


def data_rows(rows: Iterable[Row], layout: Layout) -> Sequence[Row]:
    """Keep the rows of data, each with exactly one cell for every column."""
    if isinstance(rows, Columnar):
        odd = _oddly_begun(rows, layout)
        found = {row.line for row in data_rows(odd, layout)}
        return without(rows, {row.line for row in odd} - found)
    kept = []
    for row in rows:
        if is_comment(row, layout) or row.is_decoration:
            continue
        if layout.header and row.cells == layout.header.cells:
            layout.note("Skipped the header where it is repeated.")
        elif is_summary_among_numbers(row, layout):
            _note_summary(layout, row)
        else:
            kept.append(row if len(row.cells) == layout.width else _fit(row, layout))
    return kept


def _oddly_begun(rows: Columnar, layout: Layout) -> list[Row]:
    """Return the rows that may be no data, to judge by the first cell alone."""
    firsts = rows.columns[0]
    if str not in set(map(type, firsts)):
        return []
    header = layout.header and layout.header.cells[0]
    # A record is never a comment, whatever its first value.
    texts = [c for c in set(firsts) if isinstance(c, str) and not c.startswith("#")]
    odd = {header, *(text for text in texts if not text[:1].isalnum())}
    if 0 in layout.value_places:
        odd.update(text for text in texts if not text[-1:].isdigit())
    return [rows[place] for place, cell in enumerate(firsts) if cell in odd]


def _note_summary(layout: Layout, row: Row) -> None:
    """Say that a row of totals was left out; of many, only the first few are named."""
    if len(layout.notes) < _MOST_NOTES:
        where = layout.origin.at(row.line)
        layout.note(f"Left out the totals on {where}: {shorten(row.text)}.")
    else:
        layout.note("Left out further rows of totals.")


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


def check_last_row(text: str, rows: Sequence[Row], origin: Origin) -> None:
    """Refuse a file that stops in the middle of a row, when no other row is short."""
    valued = [row for row in rows[-20:] if row.has_values and not row.is_hashed]
    if text.endswith(("\n", "\r")) or len(valued) < 2 or valued[-1] is not rows[-1]:
        return
    last = valued.pop()
    is_footnote = last.is_labelled and not valued[-1].is_labelled
    if not is_footnote and all(len(last.cells) < len(row.cells) for row in valued):
        raise LeastwiseError(
            f"{origin.file} looks truncated: it stops in the middle of line "
            f"{last.line}. Fetch it again, or complete or remove that line."
        )


def footer_lines(rows: Sequence[Row], layout: Layout, first: Row) -> set[int]:
    """Return the lines of the footnotes among a table's last rows, and note them.

    `first` is the table's first row of data.
    """
    apart = math.inf if first.is_labelled else _first_line_apart(rows)
    footnotes: list[Row] = []
    for row in reversed(rows[-_LONGEST_FOOTER:]):
        if row.line <= first.line:
            break
        if row.is_decoration or is_comment(row, layout):
            continue
        if is_summary_among_numbers(row, layout):
            continue
        if row.has_values and any(is_summary(str(cell)) for cell in row.filled[:2]):
            if row.line < apart:
                continue
        elif row.line < apart and not _is_footnote(row, first, layout):
            break
        footnotes.insert(0, row)
    note_skipped(layout, footnotes, "below")
    return {row.line for row in footnotes}


def _first_line_apart(rows: Sequence[Row]) -> float:
    """Find where results such as `slope,2.5` follow the numbers, after an empty row."""
    apart = math.inf
    filled = [row for row in rows[-_LONGEST_FOOTER:] if row.filled]
    for row, above in pairwise(reversed(filled)):
        if not _begins_with_words(row):
            break
        if row.line > above.line + 1:
            apart = row.line
    return apart


def _begins_with_words(row: Row) -> bool:
    """Unlike `6.O`, which is a slip in a row of data."""
    return row.is_labelled and not re.match(r"[-+.]?\d", row.text)


def _is_footnote(row: Row, first: Row, layout: Layout) -> bool:
    if len(layout.places) < 2 or not _begins_with_words(row):
        return False
    if layout.origin.is_spaced:
        return len(row.cells) != layout.width and (
            not first.is_labelled or not row.has_values
        )
    if len(row.filled) == 1:
        return len(row.cells) < layout.width or not first.is_labelled or " " in row.text
    return not first.is_labelled and (not row.has_values or ": " in str(row.cells[0]))
