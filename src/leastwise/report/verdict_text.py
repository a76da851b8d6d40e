"""What one verdict says, and the table of several."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from leastwise.growth.classes import NAMED, parse_class
from leastwise.growth.equations import CostCurve
from leastwise.growth.joint.joint_verdict import JointVerdict
from leastwise.growth.lines import LineGrowth
from leastwise.growth.verdict import Ranked, Unjudged, Verdict
from leastwise.measuring.measurements import Measurements, Place
from leastwise.report.summary import Listing, Summary
from leastwise.units import format_cost
from leastwise.wording import format_number, format_size, printable


def headline(verdict: Ranked) -> str:
    """Return "O(n^2)", or "cannot tell: O(n) or O(n log n)"."""
    if verdict.conclusive:
        return f"O({verdict.best})"
    return f"cannot tell: {' or '.join(f'O({name})' for name in verdict.candidates)}"


def equation_text(curve: CostCurve, measurements: Measurements) -> str:
    """Return a curve in human units: "time = 31 ns × n^2 + 2 µs"."""
    # The logarithm's base changes the coefficient, so the equation names it.
    shapes = [str(term).replace("log", "ln") for term in curve.terms]
    return sum_text(shapes, curve.coefficients, measurements)


def sum_text(
    shapes: Sequence[str], coefficients: Sequence[float], measurements: Measurements
) -> str:
    unit = measurements.unit if measurements.unit in ("s", "bytes") else None
    parts = []
    for shape, coefficient in zip(shapes, coefficients, strict=True):
        amount = format_cost(abs(coefficient), unit)
        if shape != "1":
            amount = shape if amount == "1" else f"{amount} × {shape}"
        parts.append(f"{'-' if coefficient < 0 else '+'} {amount}")
    named = measurements.unit or measurements.kind.repeatable
    subject = measurements.metric if named else "cost"
    return f"{printable(subject)} = {' '.join(parts).removeprefix('+ ')}"


def belief_text(verdict: Ranked) -> str:
    """Return "n 70%, n log n 28%"."""
    return ", ".join(f"{k} {_percent(verdict.belief[k])}" for k in verdict.candidates)


def prediction_text(verdict: Verdict, size: float) -> str:
    """Return "1.2 s at n = 1,000,000 (95%: 900 ms to 2.1 s)"."""
    unit = verdict.measurements.unit
    low, high = (format_cost(cost, unit) for cost in verdict.predict_interval(size))
    text = f"{format_cost(verdict.predict(size), unit)} at n = {format_size(size)}"
    return text if low == high else f"{text} (95%: {low} to {high})"


def short_place(line: LineGrowth | Place) -> str:
    """Return "dedupe.py:4 in unique"."""
    return f"{Path(line.file).name}:{line.line} in {line.function}"


def verdict_summary(verdict: Verdict, predict: Sequence[float] = ()) -> Summary:
    """Return one verdict in full, with a prediction at each size in `predict`."""
    series, unit = verdict.series, verdict.measurements.unit
    doubt = "" if verdict.conclusive else f", if O({verdict.best})"
    first, last = (
        f"{format_cost(series.costs[k], unit)} at n = {format_size(series.sizes[k])}"
        for k in (0, -1)
    )
    facts = [
        ("belief", "exact" if verdict.exact else belief_text(verdict)),
        *([] if verdict.conclusive else _ruled_out(verdict)),
        ("equation", verdict.equation + doubt),
        _rate_row(verdict),
        ("measured", f"{len(series.sizes)} sizes, from {first} to {last}"),
        *(("predicted", prediction_text(verdict, size)) for size in predict),
        *(
            ("steepest", f"{short_place(one)}, O({one.growth})")
            for one in verdict.lines[:1]
            if verdict.best != "1"
        ),
    ]
    return Summary(
        (f"{verdict.name}: " if verdict.name else "") + headline(verdict),
        blocks=[Listing("The verdict", facts, header=False)],
        notes=verdict.notes,
        code=verdict.recipe or "",
        values=_values(verdict, predict),
    )


def _ruled_out(verdict: Verdict) -> list[tuple[str, str]]:
    """Name the nearest classes beyond which under 1% of the belief is left."""
    shares = {parse_class(name): share for name, share in verdict.belief.items()}
    named = list(map(parse_class, NAMED))
    above = [g for g in named if sum(p for k, p in shares.items() if k >= g) < 0.01]
    below = [g for g in named if sum(p for k, p in shares.items() if k <= g) < 0.01]
    ends = [f"{g} and below" for g in below[-1:]] + [
        f"{g} and above" for g in above[:1]
    ]
    return [("ruled out", "; ".join(ends))] if ends else []


def _values(verdict: Verdict, predict: Sequence[float]) -> dict[str, Any]:
    keys = (
        "name best conclusive candidates exponent exponent_interval base "
        "base_interval equation exact next_size remedy step_at emerging_at recipe"
    )
    measurements = verdict.measurements
    values = {key: getattr(verdict, key) for key in keys.split()} | {
        "belief": dict(verdict.belief),
        "lines": [
            vars(line) | {"inside": line.inside and line.inside._asdict()}
            for line in verdict.lines
        ],
        "metric": measurements.metric,
        "unit": measurements.unit,
        "sizes": measurements.sizes,
        "values": [list(repeats) for repeats in measurements.values],
    }
    if predict:
        values["predictions"] = [
            {"n": n, "value": verdict.predict(n), "low": low, "high": high}
            for n in predict
            for low, high in [verdict.predict_interval(n)]
        ]
    return {k: list(v) if isinstance(v, tuple) else v for k, v in values.items()}


def verdict_table(
    verdicts: Sequence[Verdict | JointVerdict | Unjudged], outcomes: Sequence[str] = ()
) -> Listing:
    """Return a row for each series and, if there was a bound, how each fared."""
    rows = [["series", "verdict", "belief", "exponent", "sizes", "at largest"]]
    for number, verdict in enumerate(verdicts, 1):
        cells = _cells(verdict)
        rows.append([verdict.name or f"#{number}", *cells])
    if outcomes:
        for row, outcome in zip(rows, ["bound", *outcomes], strict=True):
            row.insert(1, outcome)
    return Listing("The verdicts", rows, left=2 + bool(outcomes))


def _cells(verdict: Verdict | JointVerdict | Unjudged) -> list[str]:
    if isinstance(verdict, Unjudged):
        return ["not judged", "", "", "", ""]
    if isinstance(verdict, JointVerdict):
        return [headline(verdict), _percent(verdict.belief[verdict.best]), "-", "", ""]
    series = verdict.series
    return [
        headline(verdict),
        "exact" if verdict.exact else _percent(verdict.belief[verdict.best]),
        _fixed(verdict.exponent) if parse_class(verdict.best).polynomial else "-",
        f"{format_size(series.sizes[0])} to {format_size(series.sizes[-1])}",
        format_cost(series.costs[-1], verdict.measurements.unit),
    ]


def _rate_row(verdict: Verdict) -> tuple[str, str]:
    label, value, interval = "exponent", verdict.exponent, verdict.exponent_interval
    if verdict.base and verdict.base_interval:
        label, value, interval = "base", verdict.base, verdict.base_interval
    low, high = map(_fixed, interval)
    return label, _fixed(value) + ("" if low == high else f" (95%: {low} to {high})")


def _fixed(value: float) -> str:
    return f"{value:z.2f}" if abs(value) < 1000 else format_number(value)


def _percent(share: float) -> str:
    # Rounding down keeps an inconclusive 89.6% from reading as 90%.
    return "over 99%" if share > 0.99 else f"{int(100 * share)}%"
