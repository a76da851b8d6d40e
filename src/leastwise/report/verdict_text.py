"""Verdicts as plain text for a terminal."""

from collections.abc import Iterable, Sequence

from leastwise.growth.classes import parse_class
from leastwise.growth.curves import CONSTANT, Curve
from leastwise.growth.verdict import Verdict
from leastwise.measuring.measurements import Measurements
from leastwise.report.layout import aligned, wrapped
from leastwise.units import format_cost
from leastwise.wording import format_number, format_size, printable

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
    return f"{printable(subject)} = {' '.join(parts).removeprefix('+ ')}"


def prediction_text(verdict: Verdict, size: float) -> str:
    """Return "1.2 s at n = 1,000,000 (95%: 900 ms to 2.1 s)"."""
    unit = verdict.measurements.unit
    low, high = (format_cost(cost, unit) for cost in verdict.predict_interval(size))
    text = f"{format_cost(verdict.predict(size), unit)} at n = {format_size(size)}"
    return text if low == high else f"{text} (95%: {low} to {high})"


def verdict_text(verdict: Verdict, predict: Iterable[float] = ()) -> str:
    """Return one verdict in full, with a prediction at each size in `predict`."""
    title = f"{printable(verdict.name)}: " if verdict.name else ""
    rows = (_row(*row) for row in verdict_rows(verdict, predict))
    return "\n".join([title + headline(verdict), *rows])


def verdict_rows(
    verdict: Verdict, predict: Iterable[float] = ()
) -> list[tuple[str, str]]:
    """Return the label and the text of each line under the headline."""
    series, unit = verdict.series, verdict.measurements.unit
    shares = (f"{name} {_percent(verdict.belief[name])}" for name in verdict.candidates)
    fitted = verdict.equation + (
        "" if verdict.conclusive else f", if O({verdict.best})"
    )
    return [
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


def verdict_table(
    verdicts: Sequence[Verdict],
    skipped: Iterable[tuple[str, str]] = (),
    predict: Iterable[float] = (),
) -> str:
    """Return one row for each verdict, then each skipped (name, reason)."""
    lines = aligned(verdict_cells(verdicts, predict), left=2) if verdicts else []
    reasons = [printable(f"{name}: not judged. {why}") for name, why in skipped]
    return "\n".join(lines + reasons)


def verdict_cells(
    verdicts: Sequence[Verdict], predict: Iterable[float] = ()
) -> list[list[str]]:
    """Return a header, then the cells of one row for each verdict."""
    sizes = list(predict)
    header = ["series", "verdict", "belief", "exponent", "sizes", "at largest"]
    rows = [header + [f"at {format_size(size)}" for size in sizes]]
    for number, verdict in enumerate(verdicts, 1):
        series, unit = verdict.series, verdict.measurements.unit
        rows.append(
            [
                printable(verdict.name) or f"#{number}",
                headline(verdict),
                "exact" if verdict.exact else _percent(verdict.belief[verdict.best]),
                _fixed(verdict.exponent)
                if parse_class(verdict.best).polynomial
                else "-",
                f"{format_size(series.sizes[0])} to {format_size(series.sizes[-1])}",
                format_cost(series.costs[-1], unit),
                *(format_cost(verdict.predict(size), unit) for size in sizes),
            ]
        )
    return rows


def _rate_row(verdict: Verdict) -> tuple[str, str]:
    label, value, interval = "exponent", verdict.exponent, verdict.exponent_interval
    if verdict.base and verdict.base_interval:
        label, value, interval = "base", verdict.base, verdict.base_interval
    low, high = map(_fixed, interval)
    return label, _fixed(value) + ("" if low == high else f" (95%: {low} to {high})")


def _row(label: str, text: str) -> str:
    # Joining with no-break spaces keeps "n = 1,000" on one line.
    joined = printable(text).replace("n = ", "n\xa0=\xa0")
    return wrapped(joined, f"  {label}".ljust(_INDENT), " " * _INDENT).replace(
        "\xa0", " "
    )


def _fixed(value: float) -> str:
    return f"{value:z.2f}" if abs(value) < 1000 else format_number(value)


def _percent(share: float) -> str:
    # Rounding down keeps an inconclusive 89.6% from reading as 90%.
    return "over 99%" if share > 0.99 else f"{int(100 * share)}%"
