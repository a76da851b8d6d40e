"""From measurements to a verdict."""

import math
import os
from dataclasses import replace
from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.growth import remarks
from leastwise.growth.belief import weigh
from leastwise.growth.caches import weigh_allowing_for_caches
from leastwise.growth.classes import Floats, GrowthClass
from leastwise.growth.curves import Curve, fit_curve
from leastwise.growth.departures import Departure, find_step, find_upturn
from leastwise.growth.exact import exact_curve
from leastwise.growth.series import Series, gather, reduce_repeats
from leastwise.growth.slopes import Slope, leading_slopes, rounded_class
from leastwise.growth.verdict import Verdict, likeliest
from leastwise.measuring.measurements import Measurements

#: Classes with less belief than this get no curve.
_NEGLIGIBLE = 0.003


def classify(
    source: Any,
    values: Any = None,
    *,
    metric: str | None = None,
    x: str | None = None,
    y: str | None = None,
) -> Verdict:
    """Judge how a cost grows with the size of the input.

    `source` is `Measurements`, the path of a file with one series (`x` and `y` name
    its columns), or sizes. With sizes, `values` holds one cost or a list of repeats
    for each: seconds, unless `metric` is "memory", "steps" or "instructions". Whole
    numbers without a metric are given no unit.
    """
    measurements = _measurements(source, values, metric, x, y)
    series = reduce_repeats(measurements)
    lower_bound = bool(measurements.method.lower_bound)
    curve = None if lower_bound else exact_curve(series)
    step = upturn = None
    if curve:
        verdict = _exact_verdict(measurements, series, curve)
    else:
        verdict, step, upturn = _weighed_verdict(measurements, series, lower_bound)
    size, remedy = remarks.remedy(verdict)
    notes = (*measurements.notes, *remarks.notes(verdict, step, upturn), remedy)
    return replace(
        verdict, next_size=size, remedy=remedy, notes=tuple(filter(None, notes))
    )


def _measurements(
    source: Any, values: Any, metric: str | None, x: str | None, y: str | None
) -> Measurements:
    is_path = isinstance(source, str | os.PathLike)
    if (x or y) and not is_path:
        raise LeastwiseError("x= and y= name the columns of a file; give its path.")
    if (values is None) != (is_path or isinstance(source, Measurements)):
        raise LeastwiseError(
            "Give classify one of: Measurements, the path of a file, or sizes and "
            "their costs, as in classify([100, 200, 400, 800], seconds)."
        )
    if values is not None:
        return gather(source, values, metric)
    if metric:
        raise LeastwiseError("metric= describes plain lists of costs; leave it out.")
    if isinstance(source, Measurements):
        return source
    from leastwise.formats.read import read_measurements

    found = read_measurements(source, x=x, y=y)
    if len(found) > 1:
        names = ", ".join(repr(series.name) for series in found[:5])
        raise LeastwiseError(
            f"{source} holds {len(found)} series, such as {names}. Judge each with "
            "[lw.classify(m) for m in lw.read_measurements(path)]."
        )
    return found[0]


def _exact_verdict(measurements: Measurements, series: Series, curve: Curve) -> Verdict:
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
    measurements: Measurements, series: Series, lower_bound: bool
) -> tuple[Verdict, Departure | None, Departure | None]:
    few = series.thinned()
    belief, classes = weigh(few, lower_bound)
    if isinstance(limit := measurements.method.in_cache_up_to, int | float):
        belief, classes = weigh_allowing_for_caches(few, (belief, classes), limit)
    best = classes[likeliest(belief)[0]]
    plain = fit_curve(best, few.sizes, few.padded, few.padded)
    residuals = np.log(few.padded / plain(few.sizes))
    step = find_step(few.sizes, residuals)
    upturn = find_upturn(few.sizes, residuals) if best.polynomial else None
    sigma = _sigma(series, step)
    curves = {
        name: fit_curve(classes[name], series.sizes, series.costs, sigma)
        for name, share in belief.items()
        if share >= _NEGLIGIBLE or name in likeliest(belief)
    }
    if step:
        levelled = np.where(few.sizes < step.size, step.factor, 1)
        few = replace(few, costs=few.costs * levelled)
    verdict = Verdict(
        measurements,
        belief,
        curves,
        series,
        sigma,
        **_rates(best, *leading_slopes(few, plain)),
        step_at=step.size if step else None,
        emerging_at=upturn.size if upturn else None,
    )
    return verdict, step, upturn


def _sigma(series: Series, step: Departure | None) -> Floats:
    """Relative errors, but larger at small sizes: predictions go on from the top."""
    logs = np.log(series.sizes / series.sizes[-1])
    sigma = series.padded * 5 ** (logs / logs[0])
    if step:
        sigma[series.sizes < step.size] *= 10 * step.factor
    return np.asarray(sigma)


def _rates(growth: GrowthClass, exponent: Slope, rate: Slope) -> dict[str, Any]:
    fields = {
        "exponent": exponent.value,
        "exponent_interval": (exponent.low, exponent.high),
    }
    if growth.base > 1:
        base, *ends = (math.exp(min(v, 50)) for v in (rate.value, rate.low, rate.high))
        fields |= {"base": base, "base_interval": tuple(ends)}
    return fields
