"""One cell as a moment in time, under each order of day and month that fits it."""

import re
from datetime import date
from functools import lru_cache

from leastwise.tables.cells.numbers import Cell, tidy

ORDERS = ("dmy", "mdy", "ymd")
ISO = re.compile(
    r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(Z|[+-][\d:]+)?)?"
)

# English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février fevrier febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre decembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"
}
_CLOCK = re.compile(
    r"(?:T|,? (?:at )?)(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,9}))?)?"
    r"(?: ?([AaPp])\.?[Mm]\.?)?"
    r"(?: ?(?:Z|UTC|GMT)?(?:([+-])([01]\d)(?::?([0-5]\d))?)?)$"
)
_ZONE = re.compile(r":\d\d.{0,14}?(?:Z|UTC|GMT|[+-]\d\d)")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_NAME = r"(?P<m>[^\W\d_]{3,10})\.?"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|er|\.)?"
_UNMISTAKABLE = tuple(
    map(
        re.compile,
        (
            r"(?P<y>\d{4})(?P<s>[-/]|\. ?)(?P<m>\d\d?)(?P=s)(?P<d>\d\d?)\.?",
            r"(?P<y>(?:19|20)\d\d)-(?P<m>\d\d)",
            r"(?P<m>\d\d)/(?P<y>(?:19|20)\d\d)",
            r"(?P<y>\d{4}) ?[年년] ?(?P<m>\d\d?) ?[月월] ?(?P<d>\d\d?) ?[日일]",
            rf"(?P<y>\d{{4}})[- ]{_NAME}[- ]{_DAY}",
            rf"{_DAY}(?: de |[-/ ])?{_NAME}(?: de |,? |[-/])?(?P<y>\d{{4}}|\d\d)",
            rf"{_NAME}[- ]{_DAY}(?:, ?|[- ])(?P<y>\d{{4}}|\d\d)",
            rf"{_NAME}[- ](?P<y>\d{{4}})",
        ),
    )
)
_NUMERIC = re.compile(r"(\d\d?)([-/]|\. ?)(\d\d?)\2(\d{4}|\d\d)")
_EPOCH = date(1970, 1, 1).toordinal()


def read_moments(cell: Cell, order: str | None = None) -> dict[str, int]:
    """Nanoseconds since 1970 in UTC by each order that fits; empty if it is no date."""
    if not isinstance(cell, str) or not 6 <= len(cell) <= 80:
        return {}
    text, since_midnight = tidy(cell), 0
    if clock := _CLOCK.search(text):
        found = _time_of_day(clock)
        if found is None:
            return {}
        text, since_midnight = text[: clock.start()], found
    days = _days(_WEEKDAY.sub("", text.casefold()), order)
    return {
        reading: day * 86_400 * 10**9 + since_midnight
        for reading, day in days.items()
        if day is not None
    }


def split_clock(cell: Cell) -> tuple[Cell, int]:
    """Split `31/01/2024 10:00` into its day and the nanoseconds since midnight."""
    if isinstance(cell, str) and ":" in cell:
        day, _, clock = cell.partition(" ")
        if (
            day[:1].isdigit()
            and len(day) > 5
            and (time := _bare_clock(clock)) is not None
        ):
            return day, time
    return cell, 0


@lru_cache(maxsize=2**17)
def _bare_clock(text: str) -> int | None:
    clock = _CLOCK.fullmatch(f" {text}")
    return _time_of_day(clock) if clock and not has_zone(text) else None


def has_zone(cell: Cell) -> bool:
    """Whether a date states its time zone."""
    return _ZONE.search(str(cell)) is not None


@lru_cache(maxsize=4096)
def _days(text: str, order: str | None) -> dict[str, int | None]:
    if numeric := _NUMERIC.fullmatch(text):
        first, separator, second, last = numeric.groups()
        if "." in separator and len(text) < 8:
            return {}  # A version, such as 1.2.10.
        days = {"dmy": _day(last, second, first), "mdy": _day(last, first, second)}
        if len(last) == 2 and (separator == "-" or order == "ymd"):
            days["ymd"] = _day(first, second, last)
        return days
    for pattern in _UNMISTAKABLE:
        if parts := pattern.fullmatch(text):
            day = _day(parts["y"], parts["m"], parts.groupdict().get("d", "1"))
            return dict.fromkeys(ORDERS, day)
    return {}


def _day(year: str, month: str, day: str) -> int | None:
    # As in POSIX, two digits stand for a year from 1969 to 2068.
    full_year = int(year) if len(year) == 4 else 1969 + (int(year) - 69) % 100
    number = int(month) if month.isdecimal() else _MONTHS.get(month, 0)
    try:
        return date(full_year, number, int(day)).toordinal() - _EPOCH
    except ValueError:
        return None


def _time_of_day(clock: re.Match[str]) -> int | None:
    hour, minute, second, fraction, half, sign, *zone = clock.groups("")
    hours = int(hour)
    if hours > (12 if half else 23):
        return None
    if half:
        hours = hours % 12 + 12 * (half in "Pp")
    ahead = int(zone[0] or 0) * 60 + int(zone[1] or 0)
    minutes = hours * 60 + int(minute) - (-ahead if sign == "-" else ahead)
    return (minutes * 60 + int(second or 0)) * 10**9 + int(fraction.ljust(9, "0"))
