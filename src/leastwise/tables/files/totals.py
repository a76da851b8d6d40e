"""Telling rows of totals from rows of data."""

import math
import re
from collections.abc import Sequence

from leastwise.tables.cells.numbers import Cell, read_quantity, tidy
from leastwise.tables.files.raw_rows import Row, is_value, is_words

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
_GROUP_TOTAL = re.compile(r"(?:.* )?total:?|total .*", re.IGNORECASE)


def is_subtotal(row: Row, has_group_totals: bool) -> bool:
    """Whether a row amid the data sums some of it."""
    label = row.cells[0]
    return isinstance(label, str) and bool(
        _SUBTOTAL.match(label) or (has_group_totals and _GROUP_TOTAL.fullmatch(label))
    )


def has_group_totals(rows: Sequence[Row]) -> bool:
    """Whether rows such as `North Total` sum the rows before them, or one leads all."""
    rows = [row for row in rows if row.filled]
    places = [p for p, row in enumerate(rows) if is_subtotal(row, True)]
    if places == [0]:
        return _TOTAL.fullmatch(str(rows[0].cells[0])) is not None
    groups = zip([-1, *places], places[:5], strict=False)
    return any(
        end < len(rows) - 1 and _adds_up(rows[end], rows[start + 1 : end])
        for start, end in groups
    )


def is_totals(row: Row, above: Sequence[Row], can_add: bool) -> bool:
    """Whether a last row sums up the table; `can_add` if `above` is all of it."""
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
    if is_among_values or _TOTAL.fullmatch(label):
        return True
    if can_add:
        return _adds_up(row, above)
    return label.casefold() in ("sum", "mean", "average")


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
