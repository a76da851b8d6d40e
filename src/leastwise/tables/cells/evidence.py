"""What the cells of a column say of its kind, decimal mark, unit and date order."""

from collections import Counter
from collections.abc import Callable, Iterable
from operator import eq
from typing import Any

from leastwise.tables.cells.dates import ORDERS, has_zone, read_moments, split_clock
from leastwise.tables.cells.numbers import (
    SUFFIX,
    Cell,
    Quantity,
    is_missing,
    read_quantity,
)
from leastwise.tables.table import Kind
from leastwise.units import known_unit


class Evidence:
    """A tally of one column's cells, to which later cells can be added."""

    def __init__(self, cells: Iterable[Cell], date_order: str | None = None) -> None:
        self.kinds: Counter[Kind] = Counter()
        #: Cells that only one decimal mark can have written, by that mark.
        self.marks: Counter[str] = Counter()
        self.units: Counter[str | None] = Counter()
        #: Dates by the orders that can have written them.
        self.orders: Counter[str] = Counter()
        #: Dates by whether they state a time zone.
        self.zones: Counter[bool] = Counter()
        #: The marks in cells such as `1,234`, which both readings fit.
        self.doubtful: set[str] = set()
        #: Whether each of those cells ends in 0, and whether each ends in 000.
        self.only_padded_doubts = self.only_round_doubts = True
        self.has_small_wholes = self.has_thousands = False
        #: The letters that end cells such as `10k`.
        self.suffixes: Counter[str] = Counter()
        # How many more different numbers there are than different words.
        self._variety = 0
        self._date_order = date_order
        self.has_doubtful_dates = False
        self.add(cells)

    def add(self, cells: Iterable[Cell]) -> None:
        cells = list(cells)
        texts: Counter[Cell] = Counter()
        if str in set(map(type, cells)):
            for text, count in Counter(c for c in cells if type(c) is str).items():
                texts[split_clock(text)[0]] += count
            cells = [cell for cell in cells if type(cell) is not str]
        self._add_typed(cells, len(texts))
        for cell, count in texts.items():
            if quantity := read_quantity(cell, any_unit=True):
                self._add_number(quantity, count)
                if isinstance(cell, str) and (suffix := SUFFIX.search(cell[-2:])):
                    self.suffixes[suffix[0]] += count
                else:
                    self.has_thousands |= abs(quantity.with_point or 0) >= 1000
            elif moments := read_moments(cell, self._date_order):
                self.kinds["date"] += count
                self.zones[has_zone(cell)] += count
                self.orders.update(dict.fromkeys(moments, count))
                self.has_doubtful_dates |= len(set(moments.values())) > 1
            elif not is_missing(cell):
                self.kinds["text"] += count
                self._variety -= 1

    def _add_typed(self, numbers: list[Any], words: int) -> None:
        """Add cells that a workbook or JSON holds as numbers, which need no reading."""
        if count := sum(map(eq, numbers, numbers, strict=False)):
            self.kinds["number"] += count
            self.units[None] += count
            # Their variety matters only beside that of the words.
            self._variety += len(set(numbers)) if words > 1 else 1
            self.has_thousands |= any(abs(number) >= 1000 for number in numbers)
            self.has_small_wholes |= any(0 < abs(number) < 1000 for number in numbers)

    def _add_number(self, quantity: Quantity, count: int) -> None:
        self.kinds["number"] += count
        self._variety += 1 if quantity.unit is None or known_unit(quantity.unit) else -1
        self.units[quantity.unit] += count
        point, comma, _ = quantity
        if point is None or comma is None:
            self.marks["," if point is None else "."] += count
        elif point != comma:
            self.doubtful.add("," if abs(point) > abs(comma) else ".")
            self.only_padded_doubts &= round(max(abs(point), abs(comma)) % 10) == 0
            self.only_round_doubts &= point % 1 == comma % 1 == 0
        elif 0 < abs(point) < 1000:
            self.has_small_wholes = True

    @property
    def kind(self) -> Kind | None:
        """What most of the filled cells are; None if there are none."""
        total = self.kinds.total()
        if not total:
            return None
        # `5 apples` is a number only where every number counts apples.
        odd = [n for unit, n in self.units.items() if unit and not known_unit(unit)]
        numbers = self.kinds["number"] - (sum(odd) if len(self.units) > 1 else 0)
        if 2 * numbers >= total:
            return "number"
        if 2 * self.kinds["date"] >= total:
            return "date"
        # One word such as `timeout`, however often, does not make numbers labels.
        return "number" if numbers and self._variety >= 0 else "text"

    @property
    def mark(self) -> str | None:
        """The decimal mark of most of the cells that show one."""
        return self.marks.most_common(1)[0][0] if self.marks else None

    @property
    def date_orders(self) -> list[str]:
        """The orders that fit the most dates."""
        most = max(self.orders.values(), default=0)
        return [order for order in ORDERS if self.orders[order] == most]


def unlike(columns: Iterable[Evidence]) -> list[Evidence]:
    """Keep one of each set of columns that would tell another column the same."""
    return list(
        {
            (
                column.kind,
                column.mark,
                bool(column.doubtful),
                column.has_small_wholes,
                column.only_round_doubts,
                *column.date_orders,
            ): column
            for column in columns
        }.values()
    )


Others = Callable[[], Iterable[Evidence]]


def decimal_mark(column: Evidence, others: Others, separator: str | None) -> str | None:
    """Decide by the column, then the file, then custom; None if nothing decides."""
    if column.mark:
        return column.mark
    if len(column.doubtful) != 1:
        return None
    numeric = [other for other in others() if other.kind == "number"]
    marks = {other.mark for other in numeric if other.mark}
    if len(marks) > 1:
        return None
    mark = marks.pop() if marks else _customary_mark(column, numeric, separator)
    # No one writes decimals as 500, 1.000 and 2.500, whatever the other columns do.
    looks_grouped = column.has_small_wholes and column.only_padded_doubts
    return None if looks_grouped and mark in column.doubtful else mark


def _customary_mark(
    column: Evidence, numeric: list[Evidence], separator: str | None
) -> str | None:
    if separator in (",", ";"):
        return "." if separator == "," else None
    doubting = [other for other in (column, *numeric) if other.doubtful]
    looks_grouped = any(other.has_small_wholes for other in doubting) or all(
        other.only_round_doubts for other in doubting
    )
    if column.doubtful == {"."}:
        # `1.234` is how programs write a number.
        return None if looks_grouped else "."
    return "." if looks_grouped or column.units.keys() & {"$", "£", "¥", "₹"} else None


def date_orders(column: Evidence, others: Others) -> list[str]:
    """The orders still possible for a column, given the other dates in its file."""
    orders = column.date_orders
    if len(orders) == 1:
        return orders
    dated = [other.date_orders for other in others() if other.kind == "date"]
    return [order for order in orders if all(order in each for each in dated)] or orders
