"""How one column's cells become values, once its evidence has been weighed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leastwise.tables.cells.dates import ORDERS, has_zone, read_moments, split_clock
from leastwise.tables.cells.evidence import Evidence, Others, date_orders, decimal_mark
from leastwise.tables.cells.numbers import (
    MISSING_LABELS,
    Cell,
    Number,
    is_missing,
    read_quantity,
    tidy,
)
from leastwise.tables.table import Column, Kind
from leastwise.units import BYTES, SECONDS, ratio, scaled

_NOT_A_TIME = np.iinfo(np.int64).min


class BadCell(Exception):
    """A cell that breaks its column's rule; the table knows where it stands."""

    def __init__(self, cell: Cell, complaint: str) -> None:
        self.cell = cell
        self.complaint = complaint


class Unsettled(BadCell):
    """A cell with two readings, between which the cells seen so far do not decide."""


@dataclass(frozen=True)
class Rule:
    """The conventions of one column; None stands for one that is still open."""

    kind: Kind
    mark: str | None = None
    unit: str | None = None
    #: Whether a number without a unit can be taken to be in `unit`.
    unit_implied: bool = True
    orders: Sequence[str] = ORDERS
    is_zoned: bool = False

    def convert(self, cells: Sequence[Cell]) -> Column:
        """Convert cells, reading each distinct one once."""
        distinct: dict[Cell, int] = {}
        codes = [distinct.setdefault(cell, len(distinct)) for cell in cells]
        return take(self.convert_distinct(list(distinct)), np.array(codes, np.intp))

    def convert_distinct(self, cells: Sequence[Cell]) -> Column:
        if self.kind == "number":
            return _numbers([self._number(cell) for cell in cells])
        if self.kind == "date":
            return _dates(self._moments(cells))
        return _labels([tidy(str(cell)) for cell in cells])

    def _number(self, cell: Cell) -> Number | None:
        quantity = read_quantity(cell, any_unit=self.unit is not None)
        if quantity is None:
            if is_missing(cell):
                return None
            raise BadCell(cell, "is not a number. Correct that cell, or empty it.")
        if self.mark is None and quantity.ambiguous:
            raise Unsettled(
                cell,
                f"could be {quantity.with_point} or {quantity.with_comma}, and nothing "
                "in the file decides. Name the decimal mark with --decimal point or "
                "--decimal comma (decimal= in Python).",
            )
        value = quantity.value(
            self.mark or ("," if quantity.with_point is None else ".")
        )
        if value is None:
            mark = "point" if self.mark == "." else "comma"
            raise BadCell(
                cell,
                f"is not a number with a decimal {mark}, as this column is read. "
                "Correct that cell, or name the right mark with --decimal.",
            )
        if quantity.unit == self.unit:
            return value
        return self._in_own_unit(cell, value, quantity.unit)

    def _in_own_unit(self, cell: Cell, value: Number, unit: str | None) -> Number:
        if unit is None:
            if self.unit_implied or value == 0:
                return value
            raise BadCell(cell, "has no unit, unlike the others. Give it its unit.")
        factor = ratio(unit, self.unit or "")
        if factor is None:
            others = f"is in {self.unit}" if self.unit else "has no unit"
            raise BadCell(
                cell, f"is in {unit}, but the column {others}. Write its cells alike."
            )
        return scaled(value, factor)

    def _moments(self, cells: Sequence[Cell]) -> list[int | None]:
        """Read each day once, however many times of day follow it."""
        days: dict[Cell, int | None] = {}
        moments = []
        for cell in cells:
            day, clock = split_clock(cell)
            if day not in days:
                moment = self._moment(cell)
                days[day] = None if moment is None else moment - clock
            midnight = days[day]
            moments.append(None if midnight is None else midnight + clock)
        return moments

    def _moment(self, cell: Cell) -> int | None:
        moments = read_moments(cell, self.orders[0] if len(self.orders) == 1 else None)
        readings = {moments[order] for order in self.orders if order in moments}
        if readings and has_zone(cell) != self.is_zoned:
            raise BadCell(
                cell,
                "differs from the other dates in whether it states a time zone. "
                "Give a zone to all of them or to none.",
            )
        if len(readings) == 1:
            return readings.pop()
        if readings:
            choices = " or ".join(
                f"--date-order {o}" for o in self.orders if o in moments
            )
            raise Unsettled(
                cell,
                "does not show which number is the day and which the month, and no "
                f"other date does. Say which with {choices} (date_order= in Python).",
            )
        if is_missing(cell):
            return None
        order = f" in the order {self.orders[0]}" if moments else ""
        raise BadCell(cell, f"is not a date{order}. Correct that cell, or empty it.")


def decide(
    column: Evidence,
    others: Others,
    *,
    unit: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    separator: str | None = None,
) -> Rule:
    """Weigh the evidence; `unit` is the header's, and the user's choices go first."""
    if column.kind == "date":
        orders = [date_order] if date_order else date_orders(column, others)
        return Rule(
            "date", orders=orders, is_zoned=column.zones[True] > column.zones[False]
        )
    if column.kind != "number":
        return Rule("text")
    mark = decimal or decimal_mark(column, others, separator)
    written = [found for found, _ in column.units.most_common() if found]
    if not written or (unit and ratio(written[0], unit)):
        return Rule("number", mark, unit)
    unit = written[0]
    if len(written) > 1:
        unit = "s" if SECONDS.keys() & written else "B" if unit in BYTES else unit
    # Ledgers put the currency on the first row alone; a bare time could be anything.
    is_currency = not unit.isalpha() and unit not in ("%", "‰")
    if not is_currency and column.units[None] > column.units.total() / 2:
        return Rule("number", mark)
    return Rule("number", mark, unit, unit_implied=is_currency)


def take(column: Column, codes: NDArray[np.integer]) -> Column:
    """Spread the values of distinct cells over the rows that hold them."""
    missing = None if column.missing is None else column.missing[codes]
    return Column(column.values[codes], missing, column.labels)


def _numbers(values: list[Number | None]) -> Column:
    present = [value for value in values if value is not None]
    if present and all(type(value) is int for value in present):
        low, high = min(present), max(present)
        if low >= -(2**63) and high < (2**63 if low < 0 else 2**64):
            dtype = np.int64 if high < 2**63 else np.uint64
            gaps = np.array([value is None for value in values])
            whole = np.array([value or 0 for value in values], dtype)
            return Column(whole, gaps if gaps.any() else None)
    # An integer too long for a float overflows, where its text gives infinity.
    floats = [
        math.nan
        if value is None
        else float(str(value))
        if type(value) is int
        else value
        for value in values
    ]
    return Column(np.array(floats, np.float64))


def _dates(moments: list[int | None]) -> Column:
    # Nanoseconds reach only from 1678 to 2261, so they are used only where needed.
    present = [moment for moment in moments if moment is not None]
    is_fine = any(m % 1000 for m in present) and max(map(abs, present)) < 2**63
    tick, unit = (1, "ns") if is_fine else (1000, "us")
    ticks = [_NOT_A_TIME if moment is None else moment // tick for moment in moments]
    return Column(np.array(ticks, np.int64).view(f"datetime64[{unit}]"))


def _labels(texts: list[str]) -> Column:
    labels: dict[str, int] = {}
    gaps = np.array([text.casefold() in MISSING_LABELS for text in texts], np.bool_)
    codes = [
        0 if gap else labels.setdefault(text, len(labels))
        for text, gap in zip(texts, gaps, strict=True)
    ]
    return Column(np.array(codes, np.int32), gaps if gaps.any() else None, list(labels))
