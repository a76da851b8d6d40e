"""What a verdict on several sizes says."""

from collections.abc import Mapping, Sequence

from leastwise.growth.joint.joint_verdict import JointVerdict
from leastwise.growth.joint.products import spell_term
from leastwise.report.summary import Listing, Summary
from leastwise.report.verdict_text import (
    belief_text,
    headline,
    sum_text,
    verdict_table,
)
from leastwise.units import format_cost
from leastwise.wording import counted, format_size


def joint_equation(verdict: JointVerdict) -> str:
    surface = verdict.surfaces[verdict.best]
    shapes = [spell_term(term, verdict.size_names, "ln") for term in surface.terms]
    return sum_text(shapes, surface.coefficients, verdict.measurements.sweeps[0])


def joint_summary(
    verdict: JointVerdict, predict: Sequence[Mapping[str, float]] = ()
) -> Summary:
    """Return the verdict in full, with a prediction at each point in `predict`."""
    measurements = verdict.measurements
    doubt = "" if verdict.conclusive else f", if O({verdict.best})"
    facts = [
        ("belief", belief_text(verdict)),
        ("equation", verdict.equation + doubt),
        ("measured", counted(len(measurements.sizes), "point")),
    ]
    predictions = []
    for point in predict:
        sizes = [point.get(name) for name in verdict.size_names]
        value, (low, high) = verdict.predict(**point), verdict.predict_interval(*sizes)  # type: ignore[arg-type]
        predictions.append(
            {"at": dict(point), "value": value, "low": low, "high": high}
        )
        at = ", ".join(f"{name} = {format_size(size)}" for name, size in point.items())
        cost, *ends = (format_cost(c, measurements.unit) for c in (value, low, high))
        facts.append(("predicted", f"{cost} at {at} (95%: {' to '.join(ends)})"))
    keys = "name best conclusive candidates size_names equation remedy"
    values = {key: getattr(verdict, key) for key in keys.split()} | {
        "belief": dict(verdict.belief),
        "metric": measurements.metric,
        "unit": measurements.unit,
        "size_names": list(verdict.size_names),
        "sizes": list(map(list, measurements.sizes)),
        "values": list(map(list, measurements.values)),
        "sweeps": [{"name": one.name, "best": one.best} for one in verdict.sweeps],
    }
    header, *rows = verdict_table(verdict.sweeps).rows
    sweeps = Listing(
        "Along each sweep", [["sweep", "in its one size", *header[2:]], *rows], left=2
    )
    return Summary(
        (f"{verdict.name}: " if verdict.name else "") + headline(verdict),
        blocks=[Listing("The verdict", facts, header=False), *[sweeps] * bool(rows)],
        notes=verdict.notes,
        values=values | ({"predictions": predictions} if predictions else {}),
    )
