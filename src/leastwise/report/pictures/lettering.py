"""Names, numbers and equations as they are lettered on a picture."""

import math
import re
import textwrap
import unicodedata

from leastwise.wording import RIGHT_TO_LEFT, printable

_RAISED = str.maketrans("0123456789-n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻ⁿ")
#: The width of an average letter, as a share of the font's size.
_LETTER = 0.6
_LEFT_TO_RIGHT = "\N{LEFT-TO-RIGHT MARK}"


def breadth(text: str) -> float:
    """Return about how many average letters would take as much room."""
    return sum(map(_breadth, text))


def _breadth(char: str) -> float:
    if unicodedata.east_asian_width(char) in "WF" or char in "MWmw@%":
        return 1.7
    return 1.15 if char.isupper() else 0.6 if char in " .,:;iljft()" else 1.05


def letters_in(inches: float, points: float) -> int:
    """Return how many average letters of a font size fit in a length."""
    return max(int(inches * 72 / (points * _LETTER)), 8)


def shortened(text: str, most: int) -> str:
    """Cut the middle from long text; names tend to differ at their ends."""
    text = printable(
        text if len(text) <= 4 * most else text[: 2 * most] + text[-2 * most :]
    )
    kept, short = len(text), text
    while breadth(short) > most and kept > 2:
        kept -= 1
        short = f"{text[: kept - kept // 2]}…{text[-(kept // 2) :]}"
    return short


def wrapped(text: str, width: int, lines: int = 2) -> str:
    """Break text into a few lines of `width` letters, shortening it if need be."""
    text = shortened(text, width * lines)
    count = width * len(text) // max(math.ceil(breadth(text)), 1)
    rows = textwrap.wrap(text, max(count, 1))
    if len(rows) > lines:
        count = math.ceil(len(text) / lines)
        rows = [text[start : start + count] for start in range(0, len(text), count)]
    text = "\n".join(shortened(row, width + 3) for row in rows)
    return re.sub(
        RIGHT_TO_LEFT, lambda name: f"{_LEFT_TO_RIGHT}{name[0]}{_LEFT_TO_RIGHT}", text
    )


def raised(text: str) -> str:
    """Raise the whole powers in a class or an equation: "n^2" becomes "n²"."""
    return re.sub(r"\^(-?\d+|n)(?!\w|\.\d)", lambda m: m[1].translate(_RAISED), text)


def number(value: float, digits: int = 3, like: float | None = None) -> str:
    """Return "12,500", "−0.031" or "2.5×10⁻⁷", with at most so many digits.

    Whether it gets a power of ten depends on the size of `like`, if that is given.
    """
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else "∞" if value > 0 else "−∞"
    mantissa, power = f"{value:.{digits - 1}e}".split("e")
    size = math.floor(math.log10(like)) if like else int(power)
    if value == 0 or -4 < size < max(7, digits):
        rounded = float(f"{mantissa}e{power}")
        text = _trimmed(f"{rounded:z,.{max(digits - 1 - int(power), 0)}f}")
    else:
        text = re.sub(r"^(-?)1×", r"\1", f"{_trimmed(mantissa)}×10")
        text += str(int(power)).translate(_RAISED)
    return text.replace("-", "−")


def _trimmed(decimal: str) -> str:
    return decimal.rstrip("0").rstrip(".") if "." in decimal else decimal


def digits_to_tell(value: float, step: float) -> int:
    """Return how many significant digits show a change of `step` in a value."""
    if not (value and step and math.isfinite(value) and math.isfinite(step)):
        return 1
    places = math.floor(math.log10(abs(value))) - math.floor(math.log10(abs(step)))
    return min(max(places + 1, 1), 17)


def abridged(equation: str, most: int) -> str:
    """Typeset an equation, cutting long names and then whole terms to make it fit."""
    text = typeset(equation)
    if breadth(text) > most:
        names = r"(?<=`)[^`]*(?=`)|\[[^\]]*\]|\b[^\W\d]\w*"
        parts = re.split(r"(`[^`]*`)", equation)
        text = typeset(
            "".join(re.sub(names, lambda m: shortened(m[0], 30), p) for p in parts)
        )
    if breadth(text) <= most:
        return text
    end = max(text.rfind(sign, 0, most) for sign in (" + ", " − "))
    return f"{text[: end + 3]}…" if end > 0 else text


def typeset(equation: str) -> str:
    """Return "y = 2×10⁻⁷·x² − 3" for "y = 2e-07*x^2 - 3"; quoted names stay as is."""
    parts = re.split(r"(`[^`]*`|\[[^\]]*\])", equation)
    parts[1::2] = [name.strip("`") for name in parts[1::2]]
    for place in range(0, len(parts), 2):
        text = re.sub(r"\^\((-\d+)\)", r"^\1", parts[place])
        text = re.sub(r"(?<![\w.^])(\d[\d.]*)e\+?(-?)0*(\d+)", r"\1×10^\2\3", text)
        text = re.sub(r"(?<![\w.])1×10", "10", text)
        parts[place] = raised(text).replace("*", "·").replace("-", "−")
    return "".join(parts)
