"""Tells rows of totals from rows of data, by their arithmetic, at any size of file.

A label such as `North Total` only raises the question, since `Subtotal gastrectomy` is
an operation and `sum` a benchmark.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise.solve.jit import Array
from leastwise.tables.cells.numbers import read_quantity
from leastwise.tables.files.columnar import cells_at
from leastwise.tables.files.layout import Layout, shorten
from leastwise.tables.files.raw_rows import Row
from leastwise.tables.table import Batch
from leastwise.wording import counted, listed

#: How many columns of numbers are added up, and how many totals a higher one may span.
MOST_SUMMED, MOST_NESTED = 12, 200
#: The labels that mean a total and hardly anything else.
_TOTAL = (
    r"(?:(?:grand|overall) |sub[ -]?)?(?:totals?|totale|totaal|totaux)"
    r"(?: (?:general|geral|général|result|\(.*\)))?|zwischensumme|sous-total"
    r"|gesamt\w*|insgesamt|summe|итого|всего|合计|合計|总计|總計|小计|小計|합계|razem|toplam"
)
_MEAN = r"average|avg|mean|mittelwert|moyenne|m[eé]dia|promedio|all|overall"
#: Any label that may stand beside a summary of other rows.
SUMMARY = (
    rf"{_TOTAL}|{_MEAN}|sum|suma|soma|somme|σ|median|min|max|minimum|maximum|count|std"
    r"|stdev|sd|(?:sub[ -]?|grand )?totals?\b.*"
    r"|.*\b(?:sub-?)?(?:total|sum|average|ergebnis)"
)
_IS_TOTAL, _IS_MEAN, _IS_SUMMARY = (
    re.compile(rf"^[* ]*(?:{words})[:*. ]*$", re.IGNORECASE | re.MULTILINE)
    for words in (_TOTAL, rf"(?:.* )?(?:{_MEAN})", SUMMARY)
)


def is_summary_among_numbers(row: Row, layout: Layout) -> bool:
    """Whether a word such as `Total` stands where data would have a number."""
    for place, cell in enumerate(row.cells):
        if cell != "":
            is_words = isinstance(cell, str) and not cell[-1].isdigit()
            return is_words and place in layout.value_places and is_summary(str(cell))
    return False


def is_summary(label: str) -> bool:
    """Whether a label may stand beside a summary of other rows."""
    return len(label) < 200 and _IS_SUMMARY.match(label) is not None


def any_suspect(labels: Iterable[str]) -> bool:
    """Whether any of a column's labels is empty, or may mark a total."""
    short = [label.strip() for label in labels if len(label) < 200]
    return "" in short or _IS_SUMMARY.search("\n".join(short)) is not None


def may_hold_totals(rows: Sequence[Row], layout: Layout) -> bool:
    """Whether a label, or a last row unlike those above, calls for arithmetic."""
    if any(any_suspect(map(str, set(cells_at(rows, p)))) for p in layout.label_places):
        return True
    if len(rows) < 3:
        return False
    if rows[-1].cells[0] == "" != rows[-2].cells[0]:
        return True
    for place in layout.value_places:
        *above, last = (read_quantity(row.cells[place]) for row in rows[-20:])
        sizes = [abs(q.with_point or q.with_comma or 0) for q in (*above, last) if q]
        sizes = [min(size, 1e300) for size in sizes]
        if last and sizes[-1] > 0.999 * sum(sizes[:-1]) > 0:
            return True
    return False


class _Suspect(NamedTuple):
    line: int
    label: str
    values: Array
    #: The sums and the counts of the values in all unsuspected rows above.
    above: Array
    #: How many rows stand above.
    place: int


class Totals:
    """Adds up a table batch by batch, and then judges the rows under suspicion."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._length = layout, 0
        self._suspects: list[_Suspect] = []
        #: Labels that have stood on two rows in a run, and so name a group.
        self._groups: set[str] = set()
        self._sums: Array | float = 0.0
        self._largest: Array | float = 0.0
        self._last: _Suspect | None = None

    def add(self, batch: Batch, lines: Callable[[], Sequence[int]]) -> None:
        """Take some rows: their labels and numbers, and a way to get their lines."""
        numeric = [c for c in batch.columns.values() if c.labels is None]
        if not (numeric and batch.length):
            return
        values = np.array([c.values for c in numeric], float).T
        for place, column in enumerate(numeric):
            if column.missing is not None:
                values[column.missing, place] = np.nan
        labels = self._suspected(batch)
        is_plain = np.ones((batch.length, 1), bool)
        is_plain[list(labels)] = False
        counts = np.isfinite(values) & is_plain
        with np.errstate(all="ignore"):
            each = np.stack([np.where(counts, values, 0.0), counts], axis=1)
            running = self._sums + np.cumsum(each, axis=0)
        numbered, start, last = lines(), self._length, batch.length - 1
        for row in sorted(labels):
            found = numbered[row], labels[row], values[row].copy(), running[row].copy()
            self._suspects.append(_Suspect(*found, start + row))
        self._last = None
        if last not in labels:
            above = running[last] - each[last]
            self._last = _Suspect(numbered[last], "", values[last], above, start + last)
        self._sums, self._length = running[last], start + batch.length
        self._largest = np.maximum(self._largest, np.abs(each[:, 0]).max(axis=0))

    def lines(self) -> set[int]:
        """Return the lines that hold totals, and note them."""
        suspects = self._suspects
        is_total = np.array([s.label not in self._groups for s in suspects], bool)
        with np.errstate(all="ignore"):
            # A row wrongly left out spoils the sums for the others, so judge again.
            for _ in range(3 if is_total.any() else 0):
                is_total = self._judged(is_total)
            found = [s for s, total in zip(suspects, is_total, strict=True) if total]
            if self._last and self._sums_all_above(self._last, is_total):
                found.append(self._last)
        if found:
            origin, labels = self._layout.origin, dict.fromkeys(s.label for s in found)
            where = origin.at(found[0].line)
            if found[1:]:
                where = f"{counted(len(found), origin.row_word)}, from {where}"
            named = listed([shorten(label) for label in labels if label], most=3)
            self._layout.note(f"Left out the totals on {where}{named and ': '}{named}.")
        return {suspect.line for suspect in found}

    def _suspected(self, batch: Batch) -> dict[int, str]:
        """Return the label of each row that may be a total; an empty one may be too."""
        found: dict[int, str] = {}
        for codes, blank, labels in reversed(list(batch.columns.values())):
            if labels is None:
                continue
            names = {code: text for code, text in enumerate(labels) if is_summary(text)}
            codes = codes if blank is None else np.where(blank, -1, codes)
            repeated = np.unique(codes[1:][codes[1:] == codes[:-1]]).tolist()
            names[-1] = ""
            self._groups.update(names[code] for code in repeated if code in names)
            wanted = [code for code, text in names.items() if text not in self._groups]
            for row in np.flatnonzero(np.isin(codes, wanted)).tolist():
                found[row] = names[codes[row]] or found.get(row, "")
        return found

    def _judged(self, left_out: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Return which suspects add up, if all but those `left_out` are data."""
        suspects = self._suspects
        values = np.array([suspect.values for suspect in suspects])
        counts = np.isfinite(values) & ~left_out[:, None]
        each = np.stack([np.where(counts, values, 0.0), counts], axis=1)
        above = np.array([s.above for s in suspects]) + np.cumsum(each, axis=0) - each
        edges = np.array(
            [0 * above[0], *above[left_out], self._sums + each.sum(axis=0)]
        )
        earlier: list[int] = (np.cumsum(left_out) - left_out).tolist()
        votes: dict[str, list[bool]] = defaultdict(list)
        for k, suspect in enumerate(suspects):
            if suspect.label not in self._groups:
                # A total may sum what lies back to an earlier one, or what follows it.
                starts = edges[
                    [0, *range(max(earlier[k] - MOST_NESTED, 1), earlier[k] + 1)]
                ]
                ends = edges[[earlier[k] + left_out[k] + 1, -1]] - each[k]
                runs = np.concatenate([above[k] - starts, ends - above[k]])
                votes[suspect.label].append(self._adds_up(suspect, runs))
        agreed = {
            label for label, found in votes.items() if 2 * sum(found) > len(found)
        }
        is_total = np.array([suspect.label in agreed for suspect in suspects])
        # Below a mean that adds up there may be a median or a deviation too.
        foot = [
            k
            for k, s in enumerate(suspects)
            if s.place - k == self._length - len(suspects)
        ]
        foot = [
            k for k in foot if len(votes[suspects[k].label]) == 1 and suspects[k].label
        ]
        is_total[foot] |= is_total[foot].any()
        last = suspects[-1]
        if last.place == self._length - 1 and not last.label:
            is_total[-1] = self._adds_up(last, above[-1:]) or (
                is_total[-1] and len(votes[""]) > 1
            )
        return is_total

    def _adds_up(self, suspect: _Suspect, runs: Array) -> bool:
        """Whether a row's numbers are the sums, or the means, of one of these runs."""
        filled = np.isfinite(suspect.values)
        if not filled.any():
            return bool(suspect.label)
        stated, sums, counts = (
            suspect.values[filled],
            runs[:, 0, filled],
            runs[:, 1, filled],
        )
        is_sure = _IS_TOTAL.match(suspect.label) is not None
        slack = np.abs(stated) * (1e-3 if suspect.label else 1e-9)
        if is_sure or _IS_MEAN.match(suspect.label):
            slack = np.maximum(slack, [_half_last_digit(value) for value in stated])
        is_sum = np.abs(sums - stated) <= slack
        is_mean = np.abs(sums / counts - stated) <= slack
        matches = is_sum | is_mean if _IS_MEAN.match(suspect.label) else is_sum
        telling = matches & (counts > 1) & (stated != 0)
        if not suspect.label:
            return bool((telling.any(axis=1) & (is_sum | is_mean).all(axis=1)).any())
        if (telling[:, -1] | (2 * telling.sum(axis=1) > len(stated))).any():
            return True
        # A group of one row has a total too, which is a copy of that row.
        if (
            "total" in suspect.label.lower()
            and is_sum.all(axis=1).any()
            and len(stated) > 1
        ):
            return True
        # A total of rounded or hidden rows is only near their sum, or above them all.
        is_near = (np.abs(sums - stated) <= 0.02 * np.abs(stated)) & (counts > 2)
        is_last = suspect.place == self._length - 1
        is_above = is_last and (np.abs(suspect.values) > self._largest).any()
        return is_sure and bool(is_near.any() or is_above)

    def _sums_all_above(self, last: _Suspect, is_total: NDArray[np.bool_]) -> bool:
        """Whether an unsuspected last row is the exact sum in each column."""
        kept = [
            s.values
            for s, total in zip(self._suspects, is_total, strict=True)
            if not total
        ]
        sums = last.above[0] + np.nansum([0 * last.above[0], *kept], axis=0)
        filled = ~np.isnan(last.values)
        # 1, 2, 3 beside 2, 4, 6 is data; a gap in the row, or more rows, rule that out.
        is_telling = last.place >= (5 if filled.all() else 2) and len(filled) > 1
        close = np.isclose(sums[filled], last.values[filled], rtol=1e-9, atol=0)
        return bool(is_telling and close.all() and last.values[filled].any())


def _half_last_digit(value: float) -> float:
    exponent = Decimal(repr(float(value)).removesuffix(".0")).as_tuple().exponent
    return 0.5 * 10.0 ** min(int(exponent), 0)
