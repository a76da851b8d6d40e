"""Lists, plurals and numbers as every message and summary writes them."""

import math
from collections.abc import Iterable

MOST_LISTED = 20
_RIGHT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
#: A name in a right-to-left script, which would reorder the signs around it.
RIGHT_TO_LEFT = rf"[{_RIGHT}](?:[{_RIGHT}\w]| +(?=[{_RIGHT}]))*"


def printable(text: str) -> str:
    """Return one line that can neither move the cursor nor colour the terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else " " for char in text)


def printable_lines(text: str) -> str:
    """Return `printable` of each line, for a message that has several."""
    return "\n".join(map(printable, text.split("\n")))


def listed(items: Iterable[str], last: str = "and", most: int = MOST_LISTED) -> str:
    """Return "a, b and c"; beyond `most` items, "a, b and 7 more".

    `last` joins the final item on. Without it, all are joined by commas.
    """
    words = list(items)
    if len(words) > most:
        words, last = [*words[:most], f"{len(words) - most:,} more"], last or "and"
    if len(words) < 2 or not last:
        return ", ".join(words)
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def quoted(names: Iterable[object], last: str = "", most: int = MOST_LISTED) -> str:
    """Return users' names as a list in quotes: "'a', 'b', 'c'"."""
    return listed(map(repr, names), last, most)


def plural(count: float, one: str, many: str = "") -> str:
    """Return the form for so many: `plural(2, "row")`, `plural(2, "is", "are")`."""
    return one if count == 1 else many or f"{one}s"


def counted(count: int, one: str, many: str = "") -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{count:,} {plural(count, one, many)}"


def percent(share: float) -> str:
    """Return a chosen share, such as a level, with all its digits: "99.9%"."""
    return f"{100 * share:.10g}%"


def format_number(value: float) -> str:
    """Three significant digits, but every digit of a count below a billion."""
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if 999.5 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value:.3g}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")


def format_size(size: float) -> str:
    """Return an input size with thousands separators: "200,000"."""
    if math.isfinite(size) and size == round(size) and size < 1e15:
        return f"{size:,.0f}"
    return format_number(size)


def resolved(value: float, error: float, least: int) -> str:
    """Write a value to `least` digits, or as many as show two of its error."""
    digits = least
    if 0 < error < abs(value) < math.inf:
        wanted = math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + 2
        digits = min(max(least, wanted), 15)
    if 10**digits <= abs(value) < 1e9:
        return f"{value:.0f}"
    return f"{value:.{digits}g}"
