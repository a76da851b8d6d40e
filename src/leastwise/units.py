"""Units: how they are spelled, how they convert, and which one suits a value."""

import math
import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from leastwise.wording import format_number

SECONDS = {
    "ps": Fraction(1, 10**12),
    "ns": Fraction(1, 10**9),
    "µs": Fraction(1, 10**6),
    "ms": Fraction(1, 10**3),
    "s": Fraction(1),
    "min": Fraction(60),
    "h": Fraction(3600),
}
BYTES = {"B": Fraction(1)} | {
    prefix + suffix: Fraction(base**power)
    for power, prefix in enumerate("KMGT", start=1)
    for suffix, base in (("B", 1000), ("iB", 1024))
}
CURRENCY = (
    r"(?:[A-Z]{1,2}\$|[$€£¥₹₽₩₺₪₫₴฿¢]|USD|EUR|GBP|JPY|CHF|CAD|AUD|INR|CNY|BRL|SEK|NOK"
    r"|DKK|PLN|CZK|RUB|kr\.?|zł|Kč|Rs\.?)"
)

_SPELLINGS = {
    "ps": "ps picosecond",
    "ns": "ns nsec nanosec nanosecond nanos nanosegundo нс",
    "µs": "μs us usec μsec microsec microsecond micros microsegundo мкс",
    "ms": "ms msec millisec millisecond milisecond millis milissegundo milisegundo "
    "milliseconde millisekunden мс 毫秒",
    "s": "s sec second seg segundo seconde secondi sek sekunden с сек 秒",
    "min": "min minute minuto minuten мин",
    "h": "h hr hour",
}
_CANONICAL = {
    word + plural: unit
    for unit, words in _SPELLINGS.items()
    for word in words.split()
    for plural in (("", "s") if len(word) > 2 or word == "hr" else ("",))
} | {unit.casefold(): unit for unit in BYTES if unit != "B"}
_CANONICAL |= {"byte": "B", "bytes": "B"}

_POWERS = dict(
    zip("pnµmcdhkMGT", (-12, -9, -6, -3, -2, -1, 2, 3, 6, 9, 12), strict=True)
)
#: The prefixes in use with each unit. Any others spell a word, as `pm` and `am` do.
_PREFIXES = {
    "m": "nµmck",
    "g": "pnµmk",
    "L": "nµmcd",
    "mol": "pnµmk",
    "M": "pnµm",
    "K": "m",
    "A": "pnµmk",
    "V": "nµmk",
    "W": "nµmkMG",
    "Wh": "mkMGT",
    "J": "µmkMG",
    "eV": "mkMG",
    "cal": "k",
    "N": "mkM",
    "Ω": "mkM",
    "Hz": "mkMGT",
    "Pa": "hkMG",
    "bar": "m",
}
#: For each symbol, the unit that it is a multiple of, and that multiple.
_MULTIPLES = {
    prefix + base: (base, Fraction(10) ** _POWERS.get(prefix, 0))
    for base, prefixes in _PREFIXES.items()
    for prefix in ("", *prefixes)
}
_MULTIPLES |= {
    f"{prefix}m{power}": (f"m{power}", Fraction(10) ** (power * _POWERS.get(prefix, 0)))
    for prefix in ("", *_PREFIXES["m"])
    for power in (2, 3)
}
_MULTIPLES |= {unit: ("s", factor) for unit, factor in SECONDS.items()}
_MULTIPLES |= {unit: ("B", factor) for unit, factor in BYTES.items()}
_UNSCALED = re.compile(
    rf"{CURRENCY}|[%‰]|°[CF]?|psi|ft|mi|lbs?|oz|mph|rpm|ppm|dB|rad|deg|days|years"
    r"|(?:ops?|it|items|req)/(?:s|sec|h)|k?m/s2"
)
_YEAR = 365.25 * 86_400
#: The units in which a cost is shown: from which value each is used, and its size.
_SHOWN = {
    "s": (
        *(
            (float(SECONDS[u]), float(SECONDS[u]), u)
            for u in ("ps", "ns", "µs", "ms", "s")
        ),
        (120, 60, "min"),
        (7_200, 3_600, "h"),
        (172_800, 86_400, "days"),
        (2 * _YEAR, _YEAR, "years"),
    ),
    "bytes": tuple(
        (1e3**power, 1e3**power, u)
        for power, u in enumerate(("B", "kB", "MB", "GB", "TB"))
    ),
}
_BRACKETED = re.compile(r"[(\[]\s*(?:in |em |en )?([^()\[\]]{1,24}?)\s*[)\]]")
_RATE = re.compile(
    r"(?:^|[\W_])per[\W_]*(?:s|sec|second|ms|min|minute|hour)s?\b"
    r"|(?:ops?|it|items|req|requests|rows|calls|bytes|[kmg]i?b)/(?:s|sec|ms|us)\b"
    r"|throughput",
    re.IGNORECASE,
)


@lru_cache(maxsize=1024)
def known_unit(text: str) -> str | None:
    """Return the usual symbol of a unit, or None if this is no unit that we know."""
    text = unicodedata.normalize("NFKC", text)
    text = re.sub(r"/(?:op|iter|it|call|loop)$|\.$", "", text)
    above, slash, below = text.partition("/")
    symbols = [_symbol(part) for part in ([above, below] if slash else [text])]
    if all(symbols):
        return "/".join(symbols)
    return text if _UNSCALED.fullmatch(text) else None


def _symbol(text: str) -> str:
    # Normalising turns the micro sign into a Greek letter, and keyboards into a u.
    symbol = re.sub(r"(?<![a-z]{2})l$", "L", re.sub(r"^[uμ](?=.)", "µ", text))
    if symbol in _MULTIPLES:
        return symbol
    # The case of a lone letter matters: S is no second, and H no hour.
    return _CANONICAL.get(text.casefold() if len(text) > 1 else text, "")


@lru_cache(maxsize=1024)
def ratio(unit: str, target: str) -> Fraction | None:
    """How many of `target` make one `unit`; None if they measure different things."""
    if unit == target:
        return Fraction(1)
    if "/" in unit and "/" in target:
        above, below = map(
            ratio, unit.split("/", 1), target.split("/", 1), strict=False
        )
        return above / below if above and below else None
    # Among times, `2m` is in minutes.
    if unit == "m" and target in SECONDS:
        unit = "min"
    if unit not in _MULTIPLES or target not in _MULTIPLES:
        return None
    (base, factor), (target_base, target_factor) = _MULTIPLES[unit], _MULTIPLES[target]
    return factor / target_factor if base == target_base else None


def scaled(value: float, factor: Fraction) -> float:
    """Multiply by way of the digits, so that 250 µs is exactly what 0.00025 s is."""
    return float(Decimal(repr(value)) * factor.numerator / factor.denominator)


def words_of(name: str) -> list[str]:
    """Split a name such as `avgTime_ms` into lower-case words and numbers."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def is_rate(name: str) -> bool:
    """Whether a name such as `ops/s` measures work per time, the inverse of a cost."""
    return _RATE.search(name) is not None


def unit_in_name(name: str) -> str | None:
    """Find the unit in `Time (s)`, `time_ms`, `time in seconds` and the like."""
    for inside in reversed(_BRACKETED.findall(name)):
        if unit := known_unit(inside):
            return unit
    # A factor, as in `time (10^-3 s)` or `time x1000 ms`, makes the unit another.
    if is_rate(name) or re.search(r"10\^|1e-?\d|[x×*] ?10|\b10+ ?[mµun]?s\b", name):
        return None
    words = words_of(name)
    for place, word in reversed(list(enumerate(words))):
        unit = known_unit(word)
        # Outside brackets, `min` is a minimum and a lone letter is often a symbol.
        if word == "s":
            if place and place == len(words) - 1 and not re.search(r"['’\d]s$", name):
                return unit
        elif (unit in SECONDS or unit in BYTES) and len(word) > 1:
            is_word = word in ("min", "hr", "ps", "second", "seg", "byte")
            if not is_word or words[place - 1 : place] == ["in"]:
                return unit
    return None


def without_unit(name: str) -> str:
    """Return `Time` for `Time (s)` or `Time_ms`."""
    stem = re.sub(r"\s*[(\[][^()\[\]]*[)\]]$", "", name)
    last = re.fullmatch(r"(.+)[\s_/]([^\s_/]+)", stem)
    return last[1] if last and stem == name and unit_in_name(last[0]) else stem


def unit_scale(value: float, unit: str | None) -> tuple[float, str]:
    """Return the divisor and the unit's name that suit a cost: (1e-3, "ms")."""
    if unit not in _SHOWN:
        return 1.0, unit or ""
    # Round first, so that 999.7 µs becomes 1 ms.
    size = float(f"{abs(value):.3g}") or 1.0
    fitting = [scale for scale in _SHOWN[unit] if scale[0] <= size]
    return (fitting[-1] if fitting else _SHOWN[unit][0])[1:]


def format_cost(value: float, unit: str | None) -> str:
    """Return "12.3 ms", "4.1 MB" or "1,200 steps"; a bare number without a unit."""
    if not math.isfinite(value):
        return format_number(value)
    divisor, name = unit_scale(value, unit)
    return f"{format_number(value / divisor)} {name}".strip()
