"""The end of a table: totals, footnotes, and a last row that was cut short."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from leastwise.errors import LeastwiseError
from leastwise.tables.files.body import is_comment
from leastwise.tables.files.layout import Layout, Origin, note_skipped, shorten
from leastwise.tables.files.raw_rows import Row
from leastwise.tables.files.totals import is_totals

_LONGEST_FOOTER = 50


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


def without_footer(
    rows: list[Row], layout: Layout, earlier: Sequence[Row] | None = None
) -> list[Row]:
    """Drop totals and footnotes; `earlier` is the top of a table too long to hold."""
    top = earlier or rows
    first = next((row for row in top if row.has_values), top[0])
    apart = math.inf if first.is_labelled else _first_line_apart(rows)
    end = len(rows)
    footnotes: list[Row] = []
    while end > max(len(rows) - _LONGEST_FOOTER, 0 if earlier else 1):
        row = rows[end - 1]
        if row.is_decoration or is_comment(row, layout):
            pass
        elif is_totals(row, [*(earlier or ()), *rows[: end - 1]], earlier is None):
            layout.note(
                f"Left out the totals on {layout.origin.at(row.line)}: "
                f"{shorten(row.text)}."
            )
        elif row.line >= apart or _is_footnote(row, first, layout):
            footnotes.insert(0, row)
        else:
            break
        end -= 1
    note_skipped(layout, footnotes, "below")
    return rows[:end]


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
