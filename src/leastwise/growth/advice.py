"""What a verdict's reader should know, and what to measure next."""

import math
from collections.abc import Iterator

import numpy as np

from leastwise.growth.classes import NAMED, parse_class, within_a_log_factor
from leastwise.growth.departures import Departure
from leastwise.growth.equations import CONSTANT, CostCurve
from leastwise.units import format_cost
from leastwise.wording import format_size
lazy from leastwise.growth.verdict import Verdict

#: Two curves this far apart can be told from each other on a noisy machine.
_CLEAR = math.log(3)
_SMALLEST = 16
_ENOUGH_SIZES = 6


def remedy(verdict: Verdict) -> tuple[int | None, str]:
    """Return the size that would best settle the doubt, and the advice in words."""
    if verdict.conclusive:
        return None, ""
    if verdict.measurements.method.lower_bound:
        return None, "These counts are only a lower bound. Measure time instead."
    sizes, names = verdict.series.sizes, verdict.candidates
    parting = _parting_size(verdict)
    size = _round_up(parting or 10 * sizes[-1])
    advice = f"measure up to n = {format_size(size)}"
    one_log = within_a_log_factor(*names[:2])
    hidden = "log n" not in names and verdict.series.costs[0] < 2 * _fixed_cost(verdict)
    if one_log and not hidden and sizes[0] >= 4 * _SMALLEST:
        # A logarithm changes fastest at small sizes, which also cost the least.
        size = _round_up(max(_SMALLEST, sizes[0] / 1000))
        advice += f" and down to n = {format_size(size)}"
    if len(sizes) < _ENOUGH_SIZES:
        advice += f", at {_ENOUGH_SIZES} sizes or more"
    if verdict.series.timed and np.median(verdict.series.repeats) < 5:
        advice += ", with 5 repeats taken in rounds over all the sizes"
    text = f"To tell {' from '.join(names) if len(names) == 2 else 'them apart'}, "
    text += f"{advice}."
    if verdict.series.timed and one_log:
        text += (
            " Caches can mimic a factor of log n; counting instructions avoids that."
        )
    return size, text


def _parting_size(verdict: Verdict) -> float | None:
    """Return the size at which the two likeliest classes clearly part, if near."""
    top = verdict.series.sizes[-1]
    sizes = top * np.geomspace(1, 300, 200)
    first, second = (verdict.curves[name](sizes) for name in verdict.candidates[:2])
    with np.errstate(all="ignore"):
        ratios = np.log(first / second)
        apart = ~(np.abs(ratios - ratios[0]) < _CLEAR)
    return max(float(sizes[np.argmax(apart)]), top + 1) if apart.any() else None


def _round_up(size: float) -> int:
    """Return a size that a person would choose: 27 stays, 137,412 becomes 200,000."""
    if size <= 100:
        return math.ceil(size)
    scale: int = 10 ** math.floor(math.log10(size))
    return math.ceil(size / scale) * scale


def notes(
    verdict: Verdict, step: Departure | None, upturn: Departure | None
) -> Iterator[str]:
    """Yield a sentence or two on everything that qualifies the verdict."""
    yield from _on_the_data(verdict)
    if not verdict.exact:
        yield from _on_fixed_cost(verdict)
    yield from _on_the_class(verdict)
    if step:
        causes = "the machine is busy, the data outgrow a cache, or "
        cause = causes if verdict.series.timed else ""
        yield (
            f"The cost steps up about {step.factor:.1f} times between "
            f"n = {format_size(step.last_below)} and "
            f"n = {format_size(step.size)}, as when {cause}the code changes "
            "its method. A step does not change the class."
        )
    if upturn:
        yield (
            f"A steeper term may be emerging from n = {format_size(upturn.size)}: "
            f"the largest size costs {upturn.factor:.1f} times what the trend of "
            f"{verdict.best} gives. Measure up to "
            f"n = {format_size(_round_up(_further(verdict)))} to see whether it lasts."
        )


def _further(verdict: Verdict) -> float:
    top = float(verdict.series.sizes[-1])
    return 8 * top if parse_class(verdict.best).polynomial else top + 3


def _on_the_data(verdict: Verdict) -> Iterator[str]:
    series, measurements = verdict.series, verdict.measurements
    if len(series.sizes) < _ENOUGH_SIZES - 1 and not verdict.conclusive:
        yield f"Only {len(series.sizes)} sizes: too few to be sure of the class."
    if series.zeros:
        yield (
            f"The clock is too coarse for {series.zeros} of the sizes, where it read "
            "zero; they are left out. Time many calls in a loop, or use a finer clock."
        )
    elif series.timed and series.costs[0] < 4 * series.tick and not verdict.exact:
        yield (
            f"The values move in steps of {format_cost(series.tick, measurements.unit)}"
            ", as from a coarse clock, so the smallest carry little weight."
        )
    if missing := sum(np.isnan(repeats).sum() for repeats in measurements.values):
        yield f"Missing values left out: {missing}."
    if 0 in measurements.sizes:
        yield "n = 0 is left out, since growth is judged on a log scale."
    if series.timed and series.costs[-1] < series.costs[0] / 2:
        yield (
            "The cost falls as n grows. Check that it is the cost of a whole call, not "
            "a rate or a cost per item, and that the first sizes include no warm-up."
        )


def _fixed_cost(verdict: Verdict) -> float:
    curve = verdict.curves[verdict.best]
    return curve.coefficients[-1] if curve.terms[-1] == CONSTANT else 0


def _on_fixed_cost(verdict: Verdict) -> Iterator[str]:
    series, unit = verdict.series, verdict.measurements.unit
    floor = _fixed_cost(verdict)
    if verdict.best == "1":
        # Anything as slow as starting a process may be hiding the real work.
        if unit == "s" and floor >= 1e-3:
            yield (
                f"The cost stays near {format_cost(floor, unit)}. If that is start-up "
                "cost, it hides any growth below it: measure larger sizes."
            )
    elif verdict.best != "log n":
        hidden = int((series.costs < 2 * floor).sum())
        if hidden >= len(series.sizes) / 2:
            yield (
                f"A fixed start-up cost of about {format_cost(floor, unit)} is most of "
                f"the total up to n = {format_size(series.sizes[hidden - 1])}, and "
                "hides the growth there."
            )


def _on_the_class(verdict: Verdict) -> Iterator[str]:
    growth, curve = parse_class(verdict.best), verdict.curves[verdict.best]
    if verdict.best not in (*NAMED, "n^2 log n") and verdict.conclusive:
        below = [name for name in NAMED if parse_class(name) < growth][-1]
        above = [name for name in NAMED if parse_class(name) > growth][:1]
        place = f"between {below} and {above[0]}" if above else f"beyond {below}"
        yield f"This is none of the usual classes: it lies {place}."
    lower = curve.terms[1].power if len(curve.terms) > 1 else 0
    if growth.power >= 2 and 0 < lower < growth.power:
        crossing = _crossing(curve)
        if crossing > max(verdict.series.sizes[-1] / 30, 4 * verdict.series.sizes[0]):
            near = format_size(float(f"{crossing:.2g}"))
            yield (
                f"The steeper {verdict.best} term is only emerging: it overtakes the "
                f"{curve.terms[1]} term near n = {near}."
            )


def _crossing(curve: CostCurve) -> float:
    """Return the size at which the leading power equals the next."""
    ratio = max(curve.coefficients[1] / curve.coefficients[0], 0)
    return float(ratio ** (1 / (curve.terms[0].power - curve.terms[1].power)))
