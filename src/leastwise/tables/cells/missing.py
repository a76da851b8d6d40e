"""What stands for a missing value: the usual words, and codes such as -99.99."""

import re
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import LeastwiseError
from leastwise.tables.cells.numbers import (
    MISSING_LABELS,
    Cell,
    is_missing,
    read_quantity,
    tidy,
)
from leastwise.tables.table import Column

#: How a reader passes on an NA that stood in quotes: with a mark that `tidy` drops.
QUOTED_NA = "NA\u200b"
#: Nines and their kin, the ends of integer types, and what netCDF and GIS files use.
_CODE = re.compile(
    r"-?9+8?(\.9+)?|-(7{3,}|8{3,}|999\.25)|-?3276[678]|65535|-?214748364[78]"
)
_HUGE = 1e20


class Missing:
    """The user's own codes. An empty list of them declares that there are none."""

    def __init__(self, codes: Any = None) -> None:
        single = isinstance(codes, str | Real)
        given = (
            [codes] if single else list(codes) if isinstance(codes, Iterable) else None
        )
        if codes is not None and (
            given is None or not all(isinstance(code, str | Real) for code in given)
        ):
            raise LeastwiseError(
                f"missing is {codes!r:.60}. Give a list of numbers or words, such as "
                "[-99.99, 'n.d.']."
            )
        self.are_none = given == []
        self.words = {tidy(str(code)).casefold() for code in given or ()}
        readings = (read_quantity(word) for word in self.words)
        self.numbers = [
            n for q in readings if q for n in [q.with_point or q.with_comma or 0]
        ]

    def is_code(self, cell: Cell) -> bool:
        """Whether the cell is written as one of the user's codes."""
        return bool(self.words) and tidy(str(cell)).casefold() in self.words

    def is_gap_among_labels(self, cell: str, are_numbers: bool) -> bool:
        """Whether a cell is no label. NA is none, as in R, unless it was quoted."""
        text = tidy(cell)
        if self.are_none or not text:
            return not text
        if are_numbers and is_missing(text):
            return True
        is_bare_na = text == "NA" and cell != QUOTED_NA
        return is_bare_na or text.casefold() in MISSING_LABELS or self.is_code(text)

    def masked(self, column: Column) -> Column:
        """Return a column in which the user's codes are missing."""
        values, missing, labels = column
        found: list[Any]
        if labels is not None:
            found = [code for code, label in enumerate(labels) if self.is_code(label)]
        elif column.kind == "number":
            found = self.numbers
        else:
            return column
        codes = np.array(found, values.dtype if values.dtype.kind == "f" else None)
        if not (found and (coded := np.isin(values, codes)).any()):
            return column
        return column._replace(missing=coded if missing is None else coded | missing)


class CodeWatch:
    """Looks, batch by batch, for a repeated value at either end of a column's range."""

    #: A few different values show the column's real range; fewer may be a design.
    FEWEST_OTHERS = 5

    def __init__(self) -> None:
        #: How often each value occurs that is the least or the greatest of a batch.
        self._ends: dict[float, int] = {}
        self._others: set[float] = set()

    def add(self, column: Column) -> None:
        """Take note of a batch."""
        absent, values = column.absent, column.values
        if not len(values := values if absent is None else values[~absent]):
            return
        self._others.update(
            map(
                _plain,
                values[:: len(values) // 50 + 1][: max(100 - len(self._others), 0)],
            )
        )
        for end, nearest in ((values.min(), np.min), (values.max(), np.max)):
            count = 1
            if _may_be_code(_plain(end)):
                is_end: NDArray[np.bool_] = values == end
                if (count := int(np.count_nonzero(is_end))) == len(values):
                    self._ends[_plain(end)] = self._ends.get(_plain(end), 0) + count
                    return
                self._ends.setdefault(_plain(nearest(values[~is_end])), 0)
            self._ends[_plain(end)] = self._ends.get(_plain(end), 0) + count

    def code(self) -> tuple[float, int] | None:
        """Return a value that lies too far out to be data, and how often it occurs."""
        seen = sorted(self._ends.keys() | self._others)
        if len(seen) < 3:
            return None
        for end, near, far in (
            (seen[0], seen[1], seen[-1]),
            (seen[-1], seen[-2], seen[0]),
        ):
            if (count := self._ends.get(end, 0)) < 2 or not _may_be_code(end):
                continue
            gap, width = abs(end - near), abs(near - far)
            is_varied = len(seen) > self.FEWEST_OTHERS
            if abs(end) >= _HUGE:
                is_far = gap > 1e6 * width
            elif end < near and end <= -99 and _CODE.fullmatch(_written(end)):
                is_far = near > end / 2
            elif end < near:
                is_far = is_varied and end < 0 <= near and gap > width
            else:
                # Prices and sizes are often nines too, but then their neighbours are.
                cents = {_written(value).partition(".")[2] for value in (near, end)}
                is_like = _CODE.fullmatch(_written(near)) or (
                    len(cents) == 1 and end % 1
                )
                is_far = is_varied and end >= 99 and gap > 2 * width and not is_like
            if is_far:
                return end, count
        return None

    def check(self, name: str, file: str) -> None:
        """Refuse a column that seems to hold a code."""
        if found := self.code():
            code, count = _written(found[0]), found[1]
            raise LeastwiseError(
                f"{code} stands {count:,} times in column {name!r} of {file}, far "
                "outside its other values, as a code for a missing value would. If it "
                f"is one, say so with --missing {code} (missing=[{code}] to read_table "
                "in Python); if it is data, with --no-missing (missing=[])."
            )


def _plain(value: Any) -> float:
    """Return a number by its digits, so that a float32 -99.99 is still -99.99."""
    return float(str(value)) if value.dtype == np.float32 else float(value)


def _written(value: float) -> str:
    return repr(value).removesuffix(".0")


def _may_be_code(value: float) -> bool:
    is_negative_whole = value < 0 and value.is_integer()
    is_huge = _HUGE <= abs(value) < np.inf
    return is_negative_whole or is_huge or bool(_CODE.fullmatch(_written(value)))
