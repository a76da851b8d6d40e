"""What can be measured."""

from dataclasses import dataclass

from leastwise.errors import LeastwiseError, did_you_mean


@dataclass(frozen=True)
class Metric:
    """One kind of cost."""

    name: str
    unit: str | None
    #: Whether caches and busy neighbours change it. Counts they leave alone.
    timed: bool = False
    #: Whether it comes out the same every time, to the last digit.
    repeatable: bool = False
    #: An amount too small to count as growth.
    slack: float = 0.0


TIME = Metric("time", "s", timed=True)
CPU = Metric("cpu", "s", timed=True)
# Small objects come and go with the values at hand, whatever the size of the input.
MEMORY = Metric("memory", "bytes", slack=512)
STEPS = Metric("steps", "steps", repeatable=True)
INSTRUCTIONS = Metric("instructions", "instructions")
#: Whatever a running total of the user's own counts: queries, comparisons, requests.
COUNT = Metric("count", None, repeatable=True)
ALLOCATIONS = Metric("allocations", None, repeatable=True)

#: Those that can be asked for by name, and all that a series may hold.
MEASURABLE = (TIME, CPU, MEMORY, STEPS, INSTRUCTIONS)
METRICS = {metric.name: metric for metric in (*MEASURABLE, COUNT, ALLOCATIONS)}


def metric_named(name: object, among: tuple[Metric, ...] = MEASURABLE) -> Metric:
    """Return the metric that a user asks for."""
    known = {metric.name: metric for metric in among}
    if not isinstance(name, str) or name not in known:
        raise LeastwiseError(
            f"There is no metric {name!r}.{did_you_mean(str(name), known)} "
            f"Choose from {', '.join(known)}."
        )
    return known[name]


def metric_of(name: str, unit: str | None) -> Metric:
    """Return what a series holds. An unknown cost is taken to be as noisy as a time."""
    by_unit = (m for m in METRICS.values() if unit and m.unit == unit and not m.timed)
    return next(by_unit, None) or METRICS.get(name) or Metric(name, unit, timed=True)
