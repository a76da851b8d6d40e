"""How one column's cells become values, once its evidence has been weighed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leastwise.tables.cells.dates import ORDERS, has_zone, read_moments, split_clock
from leastwise.tables.cells.evidence import Evidence, Others, date_orders, decimal_mark
from leastwise.tables.cells.missing import Missing
from leastwise.tables.cells.numbers import (
    ERROR,
    SUFFIX,
    Cell,
    Number,
    is_missing,
    read_quantity,
    tidy,
)
from leastwise.tables.cells.suffixes import Suffixes, read_suffixes
from leastwise.tables.table import Column, Kind, WrittenNumbers
from leastwise.units import BYTES, SECONDS, ratio, scaled

_NOT_A_TIME = np.iinfo(np.int64).min


class BadCell(Exception):
    """A cell that breaks its column's rule; the table knows where it stands."""

    def __init__(self, cell: Cell, fault: str, remedy: str = "") -> None:
        """Without a `remedy`, the cell is simply to be corrected."""
        self.cell, self.fault, self.remedy = cell, fault, remedy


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
    suffixes: Suffixes = field(default_factory=dict)
    missing: Missing = field(default_factory=Missing)
    #: Whether labels stand in a column that looks like numbers.
    are_numbers: bool = False
    #: Whether a cell that is no number is taken as infinite, and not refused.
    is_lenient: bool = False
    #: Takes the end of a sentence on what a conversion has dropped.
    note: Callable[[str], object] = len

    def convert(self, cells: Sequence[Cell]) -> Column:
        """Convert cells, reading each distinct one once."""
        if self.kind == "number" and self.unit_implied and not self.missing.words:
            # Numbers that a workbook or JSON holds as such need no reading.
            if set(map(type, cells)) == {float}:
                return Column(np.array(cells))
            if {cell for cell in cells if type(cell) is str} <= {""}:
                return _numbers([c if c == c != "" else None for c in cells])
        distinct: dict[Cell, int] = {}
        codes = [distinct.setdefault(cell, len(distinct)) for cell in cells]
        return take(self.convert_distinct(list(distinct)), np.array(codes, np.intp))

    def convert_distinct(self, cells: Sequence[Cell]) -> Column:
        if self.kind == "number":
            if ERROR.search(" ".join(cell for cell in cells if isinstance(cell, str))):
                self.note(
                    "a value is the number before ±. The uncertainty after it is what "
                    "sigma='±' (--sigma ±) takes."
                )
            return _numbers([self._number(cell) for cell in cells])
        if self.kind == "date":
            return _dates(self._moments(cells))
        return self._labels([str(cell) for cell in cells])

    def _labels(self, cells: list[str]) -> Column:
        is_gap, labels = self.missing.is_gap_among_labels, dict[str, int]()
        gaps = np.array([is_gap(cell, self.are_numbers) for cell in cells], np.bool_)
        codes = [
            0 if gap else labels.setdefault(tidy(cell), len(labels))
            for cell, gap in zip(cells, gaps, strict=True)
        ]
        if "NA" in cells and gaps[cells.index("NA")] and not self.are_numbers:
            self.note(
                "NA was taken as missing. If it is a label, put it in quotes, or read "
                "the file with --no-missing (missing=[])."
            )
        names = WrittenNumbers(labels) if self.are_numbers else list(labels)
        return Column(np.array(codes, np.int32), gaps if gaps.any() else None, names)

    def _number(self, cell: Cell) -> Number | None:
        if self.missing.is_code(cell):
            return None
        try:
            return self._value(cell)
        except BadCell:
            if self.is_lenient:
                return math.inf
            raise

    def _value(self, cell: Cell) -> Number | None:
        spelled = cell
        if isinstance(cell, str) and not cell[-1:].isdigit():
            spelled = self._with_suffix_spelled(cell)
        quantity = read_quantity(spelled, any_unit=self.unit is not None)
        if quantity is None:
            if is_missing(cell):
                return None
            raise BadCell(cell, "is not a number")
        if self.mark is None and quantity.ambiguous and not self.is_lenient:
            raise BadCell(
                cell,
                f"could be {quantity.with_point} or {quantity.with_comma}, and nothing "
                "in the file decides",
                "Name the decimal mark with --decimal point or --decimal comma "
                "(decimal= in Python).",
            )
        value = quantity.value(
            self.mark or ("," if quantity.with_point is None else ".")
        )
        if value is None:
            mark = "point" if self.mark == "." else "comma"
            raise BadCell(
                cell,
                f"is not a number with a decimal {mark}, as this column is read",
                "Correct that cell, or name the right mark with --decimal.",
            )
        if quantity.unit == self.unit:
            return value
        return self._in_own_unit(cell, value, quantity.unit)

    def _with_suffix_spelled(self, cell: str) -> str:
        if cell[-1:] not in self.suffixes or not SUFFIX.search(cell):
            return cell
        if (meaning := self.suffixes[cell[-1]]) is not None:
            return cell[:-1] + meaning
        if read_quantity(cell) is None:
            return cell
        unit, factor = (
            ("kelvin", "thousands") if cell[-1] == "K" else ("molar", "millions")
        )
        raise BadCell(
            cell,
            f"could be {unit} or {factor}, and the header does not say",
            "Say which with --suffix unit or --suffix multiplier (suffix= in Python).",
        )

    def _in_own_unit(self, cell: Cell, value: Number, unit: str | None) -> Number:
        if unit is None:
            if self.unit_implied or value == 0:
                return value
            raise BadCell(cell, "has no unit, unlike the others", "Give it its unit.")
        factor = ratio(unit, self.unit or "")
        if factor is None:
            others = f"is in {self.unit}" if self.unit else "has no unit"
            fault = f"is in {unit}, but the column {others}"
            raise BadCell(cell, fault, "Write its cells alike.")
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
                "differs from the other dates in whether it states a time zone",
                "Give a zone to all of them or to none.",
            )
        if len(readings) == 1:
            return readings.pop()
        if readings:
            choices = " or ".join(
                f"--date-order {o}" for o in self.orders if o in moments
            )
            raise BadCell(
                cell,
                "does not show which number is the day and which the month, and no "
                "other date does",
                f"Say which with {choices} (date_order= in Python).",
            )
        if is_missing(cell) or self.missing.is_code(cell):
            return None
        order = f" in the order {self.orders[0]}" if moments else ""
        raise BadCell(cell, f"is not a date{order}")


def decide(
    column: Evidence,
    others: Others,
    *,
    name: str = "",
    unit: str | None = None,
    suffix: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    separator: str | None = None,
) -> Rule:
    """Weigh the evidence; `name` and `unit` are the header's. Choices go first."""
    if column.kind == "date":
        orders = [date_order] if date_order else date_orders(column, others)
        return Rule(
            "date", orders=orders, is_zoned=column.zones[True] > column.zones[False]
        )
    if column.kind != "number":
        return Rule("text")
    mark = decimal or decimal_mark(column, others, separator)
    suffixes, units = read_suffixes(column, name, unit, suffix), column.units.copy()
    for letter in "KM":
        if suffixes.get(letter):
            units.update(
                {letter: column.suffixes[letter], None: -column.suffixes[letter]}
            )
    rule = Rule("number", mark, unit, suffixes=suffixes)
    written = [found for found, count in units.most_common() if found and count]
    if not written or (unit and ratio(written[0], unit)):
        return rule
    unit = written[0]
    if len(written) > 1:
        # The choice must not depend on how many cells have each unit.
        largest = max(written, key=lambda each: ratio(each, written[0]) or 0)
        unit = "s" if SECONDS.keys() & written else "B" if unit in BYTES else largest
    # Ledgers put the currency on the first row alone; a bare time could be anything.
    is_currency = not unit.isalpha() and unit not in ("%", "‰") and "/" not in unit
    if not is_currency and units[None] > units.total() / 2:
        return replace(rule, unit=None)
    return replace(rule, unit=unit, unit_implied=is_currency)


def take(column: Column, codes: NDArray[np.integer]) -> Column:
    """Spread the values of distinct cells over the rows that hold them."""
    missing = None if column.missing is None else column.missing[codes]
    return Column(column.values[codes], missing, column.labels)


def _numbers(values: Sequence[Any]) -> Column:
    """Return a column of numbers, among which None is a gap."""
    if (types := set(map(type, values))) - {type(None)} == {int}:
        whole = [value or 0 for value in values] if len(types) > 1 else values
        low, high = min(whole), max(whole)
        if low >= -(2**63) and high < (2**63 if low < 0 else 2**64):
            gaps = np.array([v is None for v in values]) if len(types) > 1 else None
            return Column(
                np.array(whole, np.int64 if high < 2**63 else np.uint64), gaps
            )
    if int in types:
        # An integer too long for a float overflows, where its text gives infinity.
        values = [
            float(str(v)) if type(v) is int and v.bit_length() > 64 else v
            for v in values
        ]
    return Column(np.array(values, np.float64))


def _dates(moments: list[int | None]) -> Column:
    # Nanoseconds reach only from 1678 to 2261, so they are used only where needed.
    present = [moment for moment in moments if moment is not None]
    is_fine = any(m % 1000 for m in present) and max(map(abs, present)) < 2**63
    tick, unit = (1, "ns") if is_fine else (1000, "us")
    ticks = [_NOT_A_TIME if moment is None else moment // tick for moment in moments]
    return Column(np.array(ticks, np.int64).view(f"datetime64[{unit}]"))
