"""One cell as a number: signs, separators, multipliers and units."""

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from leastwise.units import CURRENCY, SECONDS, known_unit, ratio

#: Workbooks and JSON hold real numbers, to which no decimal mark applies.
Cell = str | int | float
Number = int | float

LONGEST_NUMBER = 400
SIZE_WORD = (
    r"(?:(?:input|array|list|data|problem)[ _]?)?"
    r"(?:n|size|len|length|tamanho|tamaño|taille|größe|размер)"
)
MISSING_LABELS = frozenset({"", "n/a", "#n/a", "<na>", "nan", "null", "\\n"})
MISSING = MISSING_LABELS | {"na", "n.a.", "none", "nat", "-", "--", "---", ".", "?"}
PLAIN = re.compile(r"[+-]?(?:[0-9]+(\.[0-9]*)?|(\.[0-9]+))([eE][+-]?[0-9]+)?")

#: A letter that ends a number, and may multiply it.
SUFFIX = re.compile(r"(?<=[\d.])[kKMG]$")
#: The error that follows a value, as in `1.5 ± 0.2`.
ERROR = re.compile(r"±|\+/-")

_WITHOUT_ERROR = re.compile(
    rf"(?<=\d) ?(?:{ERROR.pattern}) ?\d[\d.,]*+"
    r"(?:(?:[eE]| ?[x×] ?10\^)[+-]?\d+)?+(?! ?%)"
    rf"|(?<=\S) ?(?:{ERROR.pattern}) ?\d.*"
)
_BRACKETED = re.compile(rf"^\(([^()]+?) ?({ERROR.pattern}) ?([^()]+)\)(.+)")

_DASHES = str.maketrans(dict.fromkeys("−–—‐‑‒", "-") | dict.fromkeys("’ʼ", "'"))
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\0\u200b\u200e\u200f\ufeff]")
_SUPERSCRIPT = re.compile(r"(?<=\d)(?=[⁻⁰¹²³⁴-⁹])")
_NUMERAL = re.compile(r"\d|inf|∞", re.IGNORECASE)
_AFFIXED = re.compile(r"([^\d.,]*+)([0-9]+(?:[.,][0-9]+)*+)([^\d.,]*+)")
_SPELLED = re.compile(
    rf"(?:(?i:{SIZE_WORD})(?: ?[=:] ?| |_?(?=\d\d)))?"
    rf"(?P<sign>[+-]?) ?(?:(?P<currency>{CURRENCY}) ?(?P<late_sign>-?))?"
    r"(?:(?P<base>\d{1,4}) ?(?:\^|\*\*) ?(?P<power>-?\d{1,3})"
    r"|(?P<digits>[.,]?\d+(?:[.,'_ ]\d+)*+\.?)"
    r"(?:(?:[eED]| ?[x×*·] ?10\^)(?P<exponent>[+-]?\d{1,3}))?"
    r"(?P<multiplier>[KMG]i|[kKMG]| k| ?(?ai:thousand|[mb]illions?|mio|mn|bn))?"
    r"(?(multiplier)(?![^\W\d_])))"
    r"(?P<minus>-)?"
    r"(?:(?P<gap> ?)(?P<unit>(?:[^\W\d_]|[%‰°$€£¥₹₽₩₺₪₫₴฿¢])[^\s,;]{0,15}))??"
)
_MULTIPLIERS = {"k": 10**3, "K": 10**3, "M": 10**6, "G": 10**9}
_MULTIPLIERS |= dict.fromkeys(("million", "millions", "mio", "mn"), 10**6)
_MULTIPLIERS |= dict.fromkeys(("billion", "billions", "bn"), 10**9) | {
    "thousand": 10**3
}
_MULTIPLIERS |= {"Ki": 2**10, "Mi": 2**20, "Gi": 2**30}
_WRITTEN_WITH = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?P<g>[{group}'_ ])(?:\d{{3}}(?P=g))*\d{{3}}"
        # Lakhs and crores: 12,34,567.
        rf"|[1-9]\d?(?:,\d\d)+,\d{{3}}(?!,))(?:[{mark}](\d*))?"
    )
    for mark, group in (".,", ",.")
}
_DURATIONS = (
    re.compile(r"(\d{1,6}):([0-5]\d):([0-5]\d(?:[.,]\d{1,12})?)"),
    re.compile(r"()(\d{1,6}):([0-5]\d[.,]\d{1,12})"),
    re.compile(r"(?:(\d{1,6}) ?h ?)?(\d{1,6}) ?m(?:in)? ?(\d\d?(?:[.,]\d{1,12})?) ?s"),
)


class Quantity(NamedTuple):
    """A cell's value if the decimal mark is a point, and if it is a comma."""

    with_point: Number | None
    with_comma: Number | None
    unit: str | None = None

    @property
    def ambiguous(self) -> bool:
        """Whether the two marks give two different numbers, as for `1,234`."""
        readings = (self.with_point, self.with_comma)
        return None not in readings and self.with_point != self.with_comma

    def value(self, mark: str) -> Number | None:
        return self.with_point if mark == "." else self.with_comma


def tidy(text: str) -> str:
    """Drop what cannot be seen: colour codes, odd spaces, split accents."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def is_missing(cell: Cell) -> bool:
    """Whether the cell says that there is no value."""
    if not isinstance(cell, str):
        return cell != cell
    return len(cell) < 20 and tidy(cell).translate(_DASHES).casefold() in MISSING


def read_quantity(cell: Cell, *, any_unit: bool = False) -> Quantity | None:
    """Read a cell, or return None; `any_unit` lets in the likes of `12 apples`."""
    if not isinstance(cell, str):
        return Quantity(cell, cell) if cell == cell else None
    if len(cell) > LONGEST_NUMBER:
        return None
    if plain := PLAIN.fullmatch(cell):
        if plain.lastindex is None:
            return Quantity(int(cell), int(cell))
        if plain[3] or len(plain[1] or "") != 4:
            return Quantity(float(cell), None if "." in cell else float(cell))
    if not _NUMERAL.search(cell):
        return None
    # What stands around the digits is alike down a column, so it is read only once.
    parts = _AFFIXED.fullmatch(cell)
    if parts and (affix := _affix(parts[1], parts[3], any_unit)):
        point, comma = (_plain_value(parts[2], mark, affix[0]) for mark in ".,")
        return None if point is comma is None else Quantity(point, comma, affix[1])
    return _read_fully(cell, any_unit)


@lru_cache(maxsize=256)
def _affix(before: str, after: str, any_unit: bool) -> tuple[int, str | None] | None:
    """The sign and the unit, if that is all that this text adds to a number."""
    found = _read_fully(f"{before}7.5{after}", any_unit)
    if found is None or found.with_point not in (7.5, -7.5):
        return None
    return (1 if found.with_point == 7.5 else -1), found.unit


def _plain_value(digits: str, mark: str, sign: int) -> Number | None:
    written = _WRITTEN_WITH[mark].fullmatch(digits)
    if written is None:
        return None
    whole = written[1].replace(".", "").replace(",", "")
    return sign * (int(whole) if written[3] is None else float(f"{whole}.{written[3]}"))


def _read_fully(cell: str, any_unit: bool) -> Quantity | None:
    text = _SUPERSCRIPT.sub("^", tidy(cell), count=1)
    text = unicodedata.normalize("NFKC", text).translate(_DASHES)
    # Spreadsheets guard a cell with a leading apostrophe, or write it as ="12".
    text = re.sub(r"""^'|^="(.*)"$""", r"\1", text)
    if re.fullmatch(r"[+-]?(?:inf|infinity|∞)", text, re.IGNORECASE | re.ASCII):
        infinity = float("-inf" if text[0] == "-" else "inf")
        return Quantity(infinity, infinity)
    if re.fullmatch(r"0[xX][0-9a-fA-F]{1,15}", text):
        return Quantity(int(text, 16), int(text, 16))
    # Of `1.5 ± 0.2 ms`, the value and its unit.
    text = _WITHOUT_ERROR.sub("", _unbracketed(text))
    # Accountants put a loss in brackets.
    text = re.sub(rf"^({CURRENCY} ?)?\(([^+-]+)\)$", r"-\1\2", text)
    return _duration(text) or _spelled(text, any_unit)


def _unbracketed(text: str) -> str:
    """Write `(1.2 ± 0.1)e-3` with what follows the bracket on both numbers."""
    return _BRACKETED.sub(r"\1\4 \2 \3\4", text)


def _duration(text: str) -> Quantity | None:
    for pattern in _DURATIONS:
        if parts := pattern.fullmatch(text):
            hours, minutes, seconds = (
                Fraction(part.replace(",", ".") or 0) for part in parts.groups("")
            )
            total = float(hours * SECONDS["h"] + minutes * SECONDS["min"] + seconds)
            return Quantity(total, total, "s")
    return None


def _spelled(text: str, any_unit: bool) -> Quantity | None:
    parts = _SPELLED.fullmatch(text)
    if parts is None:
        return None
    unit = parts["currency"]
    if parts["unit"]:
        if unit:
            return None
        unit = known_unit(parts["unit"])
        if unit is None and not (any_unit and parts["gap"] and parts["unit"].isalpha()):
            return None
        unit = unit or parts["unit"]
    signs = parts["sign"] + (parts["late_sign"] or "") + (parts["minus"] or "")
    if len(signs) > 1:
        return None
    sign = -1 if signs == "-" else 1
    if parts["base"]:
        base, power = int(parts["base"]), int(parts["power"])
        if base == 0:
            return None
        value = _narrow(sign * Decimal(base) ** power, whole=power >= 0)
        return Quantity(value, value, unit)
    point, comma = (_value(parts, mark, sign) for mark in ".,")
    return None if point is None and comma is None else Quantity(point, comma, unit)


def _value(parts: re.Match[str], mark: str, sign: int) -> Number | None:
    written = _WRITTEN_WITH[mark].fullmatch(parts["digits"])
    if written is None:
        return None
    whole, fraction, exponent = (
        re.sub(r"\D", "", written[1]),
        written[3],
        parts["exponent"],
    )
    if exponent and written["g"]:
        return None
    value = Decimal(f"{'-' * (sign < 0)}{whole or 0}.{fraction or 0}e{exponent or 0}")
    if multiplier := parts["multiplier"]:
        word = multiplier.strip()
        value *= _MULTIPLIERS.get(word) or _MULTIPLIERS[word.lower()]
        return _narrow(value, whole=value == value.to_integral_value())
    return _narrow(value, whole=fraction is None and not exponent)


def _narrow(value: Decimal, *, whole: bool) -> Number:
    return int(value) if whole and -(2**64) < value < 2**64 else float(value)


def written_error(cell: str, value: float) -> float:
    """Return the 3 of `13 ± 3`, in the unit in which that cell is `value`; else 0."""
    after = ERROR.split(_unbracketed(cell.strip()), maxsplit=1)[1:] or [""]
    own, error = (read_quantity(t.strip(), any_unit=True) for t in (cell, after[0]))
    if own is None or error is None:
        return 0.0
    # The column's decimal mark is the one that gives the value.
    marks = [m for m in ".," if own.value(m) is not None and error.value(m) is not None]
    mark = min(marks, key=lambda m: abs((own.value(m) or 0) - value), default=".")
    size, spread = abs(own.value(mark) or 0), abs(error.value(mark) or 0)
    if error.unit == "%" and own.unit != "%":
        return spread / 100 * abs(value)
    if own.unit and error.unit:
        spread *= float(ratio(error.unit, own.unit) or 0)
    return spread * abs(value) / size if size else spread
