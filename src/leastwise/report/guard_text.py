"""The message of a bound that was exceeded or left undecided."""

from dataclasses import replace

from leastwise.growth.bound import Judgement
from leastwise.growth.settling import excess
from leastwise.measuring.measurements import Measurements
from leastwise.units import format_cost

ROWS = 10


def failure_text(measurements: Measurements, judgement: Judgement) -> str:
    """Return all that the reader of a failed test needs."""
    message = with_costs(measurements, judgement).message
    return "\n\n".join([f"{measurements.name}: {message}", *measurements.notes])


def with_costs(measurements: Measurements, judgement: Judgement) -> Judgement:
    """Put the costs at the largest sizes under the first line of a failure."""
    if judgement.passed:
        return judgement
    reason, _, hint = judgement.message.partition("\n")
    rises = excess(measurements, judgement.bound)
    rows = [
        (f"{size:,.0f}", format_cost(min(repeats), measurements.unit), f"{rise:,.1f}×")
        for size, repeats, rise in zip(
            measurements.sizes, measurements.values, rises, strict=True
        )
    ]
    heading = ("n", measurements.metric, f"beyond {judgement.bound}")
    table = "\n".join(
        f"{size:>11}  {cost:>12}  {rise:>16}"
        for size, cost, rise in [heading, *rows[-ROWS:]]
    )
    return replace(judgement, message="\n\n".join(filter(None, [reason, table, hint])))
