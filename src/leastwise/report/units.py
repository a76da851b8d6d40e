"""Times, amounts of memory, counts and sizes as people read them."""

import math

_YEAR = 365.25 * 86_400
_SCALES = {
    "s": ((1e-12, "ps"), (1e-9, "ns"), (1e-6, "µs"), (1e-3, "ms"), (1.0, "s")),
    "bytes": ((1.0, "B"), (1e3, "kB"), (1e6, "MB"), (1e9, "GB"), (1e12, "TB")),
}
#: From how many seconds each long unit is used, its length and its name.
_LONG_TIMES = (
    (2 * _YEAR, _YEAR, "years"),
    (172_800, 86_400, "days"),
    (7_200, 3_600, "h"),
    (120, 60, "min"),
)


def unit_scale(value: float, unit: str | None) -> tuple[float, str]:
    """Return the divisor and the unit's name that suit a value: (1e-3, "ms")."""
    if unit not in _SCALES:
        return 1.0, unit or ""
    # Round first, so that 999.7 µs becomes 1 ms.
    size = float(f"{abs(value):.3g}")
    if unit == "s":
        for start, length, name in _LONG_TIMES:
            if size >= start:
                return length, name
    scales = _SCALES[unit]
    fitting = [scale for scale in scales if scale[0] <= (size or 1.0)]
    return fitting[-1] if fitting else scales[0]


def format_number(value: float) -> str:
    """Three significant digits, but every digit of a count below a billion."""
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if 999.5 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value:.3g}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")


def format_cost(value: float, unit: str | None) -> str:
    """Return "12.3 ms", "4.1 MB" or "1,200 steps"; a bare number without a unit."""
    if not math.isfinite(value):
        return format_number(value)
    divisor, name = unit_scale(value, unit)
    return f"{format_number(value / divisor)} {name}".strip()


def format_size(size: float) -> str:
    """Return an input size with thousands separators: "200,000"."""
    if math.isfinite(size) and size == round(size) and size < 1e15:
        return f"{size:,.0f}"
    return format_number(size)
