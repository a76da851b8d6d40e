"""Which rows under the header are data: not comments, totals or footnotes."""

import math
import re
from collections.abc import Iterable, Sequence

from leastwise.errors import LeastwiseError
from leastwise.tables.cells.numbers import Cell, read_quantity, tidy
from leastwise.tables.files.layout import Layout, Origin, note_skipped, shorten
from leastwise.tables.files.rows import Row, is_value, is_words

SUBTOTAL = r"sub[ -]?total|zwischensumme|sous-total"
_SUBTOTAL = re.compile(rf"(?:{SUBTOTAL})\b.*", re.IGNORECASE)
_TOTAL = re.compile(
    r"(?:(?:grand|overall) )?(?:totals?|totale|totaal|totaux)"
    r"(?: (?:general|geral|général|result|\(.*\)))?"
    r"|gesamt\w*|insgesamt|summe|итого|всего|合计|合計|总计|總計|합계|razem|toplam",
    re.IGNORECASE,
)
# These also name functions that people time, so the word alone is not enough.
_SUMMARY = re.compile(
    r"sum|suma|soma|somme|σ|all|overall|average|avg|mean|median|min|max|minimum|maximum"
    r"|count|std|stdev|sd|mittelwert|moyenne|m[eé]dia|promedio|total\b.*|.* total",
    re.IGNORECASE,
)
_LONGEST_FOOTER = 50


def data_rows(rows: Iterable[Row], layout: Layout) -> list[Row]:
    """Keep the rows of data, each with exactly one cell for every column."""
    kept = []
    for row in rows:
        if _is_comment(row, layout) or row.is_decoration:
            continue
        if layout.header and row.cells == layout.header.cells:
            layout.note("Skipped the header where it is repeated.")
        elif _is_subtotal(row):
            layout.note("Left out the rows of subtotals.")
        else:
            kept.append(row if len(row.cells) == layout.width else _fit(row, layout))
    return kept


def _is_comment(row: Row, layout: Layout) -> bool:
    if not row.is_hashed:
        return False
    is_label = layout.is_labelled and re.match(r"#[^\s#]", str(row.cells[0]))
    return not (is_label and len(row.cells) == layout.width)


def _is_subtotal(row: Row) -> bool:
    first = row.cells[0]
    return isinstance(first, str) and _SUBTOTAL.match(first) is not None


def _fit(row: Row, layout: Layout) -> Row:
    cells, width, origin = row.cells, layout.width, layout.origin
    if len(cells) > width and not any(cell != "" for cell in cells[width:]):
        return Row(row.line, cells[:width])
    if len(cells) < width and origin.is_spaced:
        # A wide number can narrow the gap before it to one space.
        words: list[Cell] = list(row.text.split())
        if len(words) == width and all(is_value(w) for w in words if w not in cells):
            return Row(row.line, words)
    elif len(cells) < width:
        if len(cells) <= max(layout.places.values()):
            layout.note("Took the cells absent from the end of short rows as missing.")
        return Row(row.line, cells + [""] * (width - len(cells)))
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
    end = len(rows)
    footnotes: list[Row] = []
    for place in reversed(
        range(max(len(rows) - _LONGEST_FOOTER, not earlier), len(rows))
    ):
        row = rows[place]
        if row.is_decoration or _is_comment(row, layout):
            pass
        elif _is_footnote(row, (earlier or rows)[0], layout):
            footnotes.insert(0, row)
        elif _is_totals(row, [*(earlier or ()), *rows[:place]], earlier is None):
            layout.note(
                f"Left out the totals on {layout.origin.at(row.line)}: "
                f"{shorten(row.text)}."
            )
        else:
            break
        end = place
    note_skipped(layout, footnotes, "below")
    return rows[:end]


def _is_footnote(row: Row, first: Row, layout: Layout) -> bool:
    if len(layout.places) < 2 or not row.is_labelled or re.match(r"[-+.]?\d", row.text):
        return False
    if layout.origin.is_spaced:
        return len(row.cells) != layout.width and (
            not first.is_labelled or not row.has_values
        )
    if len(row.filled) == 1:
        return len(row.cells) < layout.width or not first.is_labelled or " " in row.text
    return not first.is_labelled and (not row.has_values or ": " in str(row.cells[0]))


def _is_totals(row: Row, above: Sequence[Row], can_add: bool) -> bool:
    place, cell = next((p, c) for p, c in enumerate(row.cells) if c != "")
    if is_value(cell):
        # Without a label, only the sums show what the row is.
        has_gap = place > 0 and all(r.cells[:1] != [""] for r in above if r.filled)
        return has_gap and can_add and _adds_up(row, above)
    label = tidy(str(cell)).strip(":*. ")
    if not (_TOTAL.fullmatch(label) or _SUMMARY.fullmatch(label)):
        return False
    column = [other.cells[place] for other in above if len(other.cells) > place]
    if cell in column:
        return False
    is_among_values = 2 * sum(map(is_words, column[:100])) < len(column[:100])
    if is_among_values or _TOTAL.fullmatch(label) or not can_add:
        return True
    return _adds_up(row, above)


def _adds_up(row: Row, above: Sequence[Row]) -> bool:
    """Whether the row's last number is the sum or the mean of those above it."""
    place = max((p for p, c in enumerate(row.cells) if read_quantity(c)), default=0)
    rows = [r for r in above if len(r.cells) > place and not _is_summary(r.cells[0])]
    column = [q for r in rows if (q := read_quantity(r.cells[place]))]
    stated = read_quantity(row.cells[place])
    for mark in ".," if stated and len(column) > 1 else "":
        values = [quantity.value(mark) for quantity in (*column, stated) if quantity]
        numbers = [float(str(value)) for value in values if value is not None]
        if len(numbers) == len(values):
            claimed, total = numbers.pop(), sum(numbers)
            if math.isclose(claimed, total, rel_tol=1e-3) or math.isclose(
                claimed, total / len(numbers), rel_tol=1e-3
            ):
                return True
    return False


def _is_summary(cell: Cell) -> bool:
    return bool(_TOTAL.fullmatch(str(cell)) or _SUMMARY.fullmatch(str(cell)))
