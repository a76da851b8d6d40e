"""Keeping a verdict's exponent and its class from contradicting each other."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from leastwise.growth.belief import Belief
from leastwise.growth.caches import Level
from leastwise.growth.calibration import CONTRARY, DRIFT, FEWEST_IN_CACHE, UNSETTLED
from leastwise.growth.classes import GrowthClass
from leastwise.growth.findings import Findings
from leastwise.growth.slopes import Slope, free_class, free_slope, leading_slopes


def reconcile(
    findings: Findings, best: GrowthClass, total: Slope
) -> tuple[Slope, Belief]:
    """Return the exponent of the evidence that decided the class, and the belief.

    That evidence is the total cost, one line, or the sizes within the caches. If none
    of them bears the class out, the power that was measured stays a candidate.
    """
    sizes, belief = findings.series.sizes, findings.belief
    low = best.power
    # A logarithm adds 1 / log n to the power, more at the small sizes than at the top.
    high = low + best.logs * 2 / math.log(max(sizes[-1], 8))

    def gap(value: float) -> float:
        return max(low - value, value - high, 0)

    slope = total
    if gap(total.value) > CONTRARY / 2:
        slope = min([total, *_other_slopes(findings)], key=lambda one: gap(one.value))
    if slope.low <= high and slope.high >= low:
        return slope, belief
    # Lower terms hold an exponent back, and caches add up to about a logarithm to it.
    proven = findings.live and findings.floor[0].power >= low
    open_above = sum(p for g, p in belief.items() if g.power > high) > 0.1
    if (slope.value > high + CONTRARY and not open_above) or (
        0 < slope.value < low - 2 * CONTRARY and not proven
    ):
        rival = free_class(slope, exponential=False)
        within_caches = findings.live and not findings.total_rise(low).beyond_caches
        if slope.value > high and (within_caches or slope.value < low + 2 * CONTRARY):
            rival = replace(best, logs=1)
        belief = {growth: (1 - UNSETTLED) * share for growth, share in belief.items()}
        belief[rival] = belief.get(rival, 0) + UNSETTLED
    # The steps in cost that the class allows for are part of the exponent's doubt.
    return replace(slope, low=min(slope.low, high), high=max(slope.high, low)), belief


def _other_slopes(findings: Findings) -> Iterator[Slope]:
    series = findings.series
    if len(series.sizes) >= 2 * 4:
        yield leading_slopes(series.take(slice(len(series.sizes) // 2, None)))[0]
    if not findings.live:
        return
    inside = series.sizes <= (findings.measurements.method.in_cache_up_to or 0)
    if inside.sum() >= FEWEST_IN_CACHE:
        yield leading_slopes(series.take(inside))[0]
    if findings.lines.counted and (line := findings.lines.busiest):
        sizes, runs = np.array([line.sizes[-4:], line.runs[-4:]], dtype=float)
        yield free_slope(np.log(sizes), runs, DRIFT[False], grows=False)
    floor, witness = findings.floor
    if floor.polynomial and floor.power >= 1:
        below = math.ceil(floor.power) - 1
        rise = witness.rise if witness else findings.total_rise(below)
        if (witness or rise).level >= Level.LIKELY or rise.doubles:
            power = float(np.mean(rise.powers[:2])) + (
                witness.power if witness else below
            )
            half = abs(rise.powers[0] - rise.powers[1]) + DRIFT[True]
            yield Slope(power, power - half, power + half)
