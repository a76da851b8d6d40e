"""Verdicts as plain text for a terminal."""

import textwrap
from collections.abc import Iterable, Sequence

from leastwise.growth.curves import CONSTANT, Curve
from leastwise.growth.verdict import Verdict
from leastwise.measuring.measurements import Measurements
from leastwise.report.units import format_cost, format_number, format_size

_WIDTH = 80
_INDENT = 14


def headline(verdict: Verdict) -> str:
    """Return "O(n^2)", or "cannot tell: O(n) or O(n log n)"."""
    if verdict.conclusive:
        return f"O({verdict.best})"
    return f"cannot tell: {' or '.join(f'O({name})' for name in verdict.candidates)}"


def equation_text(curve: Curve, measurements: Measurements) -> str:
    """Return a curve in human units: "time = 31 ns × n^2 + 2 µs"."""
    unit = measurements.unit if measurements.unit in ("s", "bytes") else None
    parts = []
    for term, coefficient in zip(curve.terms, curve.coefficients, strict=True):
        amount = format_cost(abs(coefficient), unit)
        # The logarithm's base changes the coefficient, so the equation names it.
        shape = str(term).replace("log", "ln")
        if term != CONSTANT:
            amount = shape if amount == "1" else f"{amount} × {shape}"
        parts.append(f"{'-' if coefficient < 0 else '+'} {amount}")
    subject = measurements.metric if measurements.unit else "cost"
    return f"{_printable(subject)} = {' '.join(parts).removeprefix('+ ')}"


def prediction_text(verdict: Verdict, size: float) -> str:
    """Return "1.2 s at n = 1,000,000 (95%: 900 ms to 2.1 s)"."""
    unit = verdict.measurements.unit
    low, high = (format_cost(cost, unit) for cost in verdict.predict_interval(size))
    text = f"{format_cost(verdict.predict(size), unit)} at n = {format_size(size)}"
    return text if low == high else f"{text} (95%: {low} to {high})"


def verdict_text(verdict: Verdict, predict: Iterable[float] = ()) -> str:
    """Return one verdict in full, with a prediction at each size in `predict`."""
    series, unit = verdict.series, verdict.measurements.unit
    shares = (f"{name} {_percent(verdict.belief[name])}" for name in verdict.candidates)
    fitted = verdict.equation + (
        "" if verdict.conclusive else f", if O({verdict.best})"
    )
    rows = [
        ("belief", "exact" if verdict.exact else ", ".join(shares)),
        ("equation", fitted),
        _rate_row(verdict),
        (
            "measured",
            f"{len(series.sizes)} sizes, from {format_cost(series.costs[0], unit)} at "
            f"n = {format_size(series.sizes[0])} to "
            f"{format_cost(series.costs[-1], unit)} at "
            f"n = {format_size(series.sizes[-1])}",
        ),
        *(("predicted", prediction_text(verdict, size)) for size in predict),
        *(("note", note) for note in verdict.notes),
    ]
    title = f"{_printable(verdict.name)}: " if verdict.name else ""
    return "\n".join([title + headline(verdict), *(_row(*row) for row in rows)])


def verdict_table(
    verdicts: Sequence[Verdict],
    skipped: Iterable[tuple[str, str]] = (),
    predict: Iterable[float] = (),
) -> str:
    """Return one row for each verdict, then each skipped (name, reason)."""
    sizes = list(predict)
    header = ["series", "verdict", "belief", "exponent", "sizes", "at largest"]
    rows = [header + [f"at {format_size(size)}" for size in sizes]]
    for number, verdict in enumerate(verdicts, 1):
        series, unit = verdict.series, verdict.measurements.unit
        rows.append(
            [
                _printable(verdict.name) or f"#{number}",
                headline(verdict),
                "exact" if verdict.exact else _percent(verdict.belief[verdict.best]),
                "-" if verdict.base else _fixed(verdict.exponent),
                f"{format_size(series.sizes[0])} to {format_size(series.sizes[-1])}",
                format_cost(series.costs[-1], unit),
                *(format_cost(verdict.predict(size), unit) for size in sizes),
            ]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    reasons = [_printable(f"{name}: not judged. {why}") for name, why in skipped]
    return "\n".join((lines if verdicts else []) + reasons)


def _rate_row(verdict: Verdict) -> tuple[str, str]:
    label, value, interval = "exponent", verdict.exponent, verdict.exponent_interval
    if verdict.base and verdict.base_interval:
        label, value, interval = "base", verdict.base, verdict.base_interval
    low, high = map(_fixed, interval)
    return label, _fixed(value) + ("" if low == high else f" (95%: {low} to {high})")


def _row(label: str, text: str) -> str:
    # Joining with no-break spaces keeps "n = 1,000" on one line.
    lines = textwrap.wrap(
        _printable(text).replace("n = ", "n\xa0=\xa0"), _WIDTH - _INDENT
    )
    body = ("\n" + " " * _INDENT).join(lines).replace("\xa0", " ")
    return f"  {label:<{_INDENT - 2}}{body}"


def _fixed(value: float) -> str:
    return f"{value:z.2f}" if abs(value) < 1000 else format_number(value)


def _percent(share: float) -> str:
    # Rounding down keeps an inconclusive 89.6% from reading as 90%.
    return "over 99%" if share > 0.99 else f"{int(100 * share)}%"


def _printable(text: str) -> str:
    """Keep a name from a file from moving the cursor or colouring the terminal."""
    return "".join(char if char.isprintable() else " " for char in text)
