"""From findings to a verdict: the class by name, its equations and its notes."""

import math
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Any

import numpy as np

from leastwise.growth import advice
from leastwise.growth.belief import Belief
from leastwise.growth.blame import steepest_lines
from leastwise.growth.classes import NAMED, Floats, GrowthClass, parse_class
from leastwise.growth.departures import Departure, find_step, find_upturn
from leastwise.growth.equations import CONSTANT, CostCurve, fit_curve
from leastwise.growth.exponent import reconcile
from leastwise.growth.findings import Findings
from leastwise.growth.formulas import exact_curve
from leastwise.growth.intervals import THROUGH
from leastwise.growth.series import Series, reduce_repeats, with_pauses
from leastwise.growth.slopes import Slope, leading_slopes, rounded_class
from leastwise.growth.verdict import Verdict, likeliest
from leastwise.measuring.measurements import Measurements

#: Classes with less belief than this get no curve.
_NEGLIGIBLE = 0.003


def verdict_from(findings: Findings) -> Verdict:
    """Name the class, fit the equations, and say what qualifies them."""
    measurements = findings.measurements
    # The quickest repeat is often one that a full collection happened to spare.
    series = reduce_repeats(with_pauses(measurements, median))
    doubtful = measurements.method.lower_bound or findings.live
    step = upturn = None
    if curve := None if doubtful else exact_curve(series):
        verdict = _exact_verdict(measurements, series, curve)
    else:
        verdict, step, upturn = _weighed_verdict(findings, series)
    size, remedy = advice.remedy(verdict)
    notes = (*measurements.notes, *advice.notes(verdict, step, upturn), remedy)
    ceiling = max(map(parse_class, verdict.candidates))
    return replace(
        verdict,
        next_size=size,
        remedy=remedy,
        notes=tuple(filter(None, notes)),
        _blame=partial(steepest_lines, findings, ceiling),
    )


def _exact_verdict(
    measurements: Measurements, series: Series, curve: CostCurve
) -> Verdict:
    growth = curve.terms[0]
    exponent, rate = leading_slopes(series.thinned(), curve)
    if growth.polynomial and not growth.logs:
        exponent = Slope(*[growth.power] * 3)
    if growth.base > 1:
        rate = Slope(*[math.log(growth.base)] * 3)
    name = str(rounded_class(growth))
    return Verdict(
        measurements,
        {name: 1.0},
        {name: curve},
        series,
        series.padded,
        **_rates(growth, exponent, rate),
        exact=True,
    )


def _weighed_verdict(
    findings: Findings, series: Series
) -> tuple[Verdict, Departure | None, Departure | None]:
    few, weighed = findings.series, findings.belief
    best = max(weighed, key=weighed.__getitem__)
    plain = fit_curve(best, few.sizes, few.padded, few.padded)
    residuals = np.log(few.padded / plain(few.sizes))
    step = find_step(few.sizes, residuals)
    upturn = find_upturn(few.sizes, residuals) if best.polynomial else None
    if upturn and findings.live and not findings.steepening(best.power)[0]:
        upturn = None
    if step:
        levelled = np.where(few.sizes < step.size, step.factor, 1)
        few = replace(few, costs=few.costs * levelled)
    exponent, rate = leading_slopes(few, plain)
    if best.polynomial:
        exponent, weighed = reconcile(findings, best, exponent)
    belief, classes = _by_name(weighed)
    sigma = _sigma(series, step, best)
    curves = {
        name: fit_curve(classes[name], series.sizes, series.costs, sigma)
        for name, share in belief.items()
        if share >= _NEGLIGIBLE or name in likeliest(belief)
    }
    verdict = Verdict(
        findings.measurements,
        belief,
        curves,
        series,
        sigma,
        **_rates(best, exponent, rate),
        step_at=step.size if step else None,
        emerging_at=upturn.size if upturn else None,
    )
    return verdict, step, upturn


def _by_name(weighed: Belief) -> tuple[dict[str, float], dict[str, GrowthClass]]:
    """Return the belief, likeliest first, and the class behind each rounded name."""
    belief, classes = dict.fromkeys(NAMED, 0.0), {}
    for growth in sorted(weighed, key=weighed.__getitem__):
        name = str(rounded_class(growth))
        belief[name], classes[name] = belief.get(name, 0) + weighed[growth], growth
    return dict(sorted(belief.items(), key=lambda item: -item[1])), classes


def _sigma(series: Series, step: Departure | None, best: GrowthClass) -> Floats:
    """Relative errors, but larger at small sizes: predictions go on from the top.

    Where no equation of the class fits throughout, the smaller sizes give way until it
    passes through the largest.
    """
    logs = np.log(series.sizes / series.sizes[-1])
    for slack in (5, 1e2, 1e4, 1e8, 1e24):
        sigma: Floats = series.padded * slack ** (logs / logs[0])
        if step:
            sigma[series.sizes < step.size] *= 10 * step.factor
        top = fit_curve(best, series.sizes, series.costs, sigma)(series.sizes[-1])
        if (
            abs(top - series.costs[-1]) < THROUGH * series.padded[-1]
            or best == CONSTANT
        ):
            break
    return sigma


def _rates(growth: GrowthClass, exponent: Slope, rate: Slope) -> dict[str, Any]:
    fields = {
        "exponent": exponent.value,
        "exponent_interval": (exponent.low, exponent.high),
    }
    if growth.base > 1:
        base, *ends = (math.exp(min(v, 50)) for v in (rate.value, rate.low, rate.high))
        fields |= {"base": base, "base_interval": tuple(ends)}
    return fields
