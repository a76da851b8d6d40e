"""Units as they are spelled in cells and in the names of columns."""

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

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
_OTHER = re.compile(
    rf"{CURRENCY}|[%‰BK]|°[CF]?|[kcmμn]?(?:m[23]?|g|[lL]|V|A|W|J|N|Ω|mol)|[kMG]?(?:Hz|Pa)"
    r"|[kMG]?Wh|[MG]W|hPa|m?bar|psi|ft|mi|lbs?|oz|mph|rpm|ppm|dB|k?cal|rad|deg|days|years"
    r"|(?:k?m|[kKMG]i?B|ops?|it|items|req)/(?:s2?|sec|h)"
)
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
    # The case of a lone letter matters: S is no second, and H no hour.
    found = _CANONICAL.get(text.casefold() if len(text) > 1 else text)
    return found or (text if _OTHER.fullmatch(text) else None)


@lru_cache(maxsize=1024)
def ratio(unit: str, target: str) -> Fraction | None:
    """How many of `target` make one `unit`; None if they measure different things."""
    if unit == target:
        return Fraction(1)
    # Among times, `2m` is in minutes.
    if unit == "m" and target in SECONDS:
        unit = "min"
    for family in (SECONDS, BYTES):
        if unit in family and target in family:
            return family[unit] / family[target]
    return None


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
