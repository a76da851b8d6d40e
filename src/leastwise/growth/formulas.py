"""Series that a formula reproduces to the last digit, such as counts of steps."""

import math

import numpy as np

from leastwise.growth.classes import NAMED, Floats, GrowthClass, parse_class
from leastwise.growth.equations import CONSTANT, CostCurve, lower_terms, solve_terms
from leastwise.growth.series import Series
from leastwise.growth.slopes import free_slope

_TOLERANCE = 1e-9
#: A formula must match at this many more sizes than it has coefficients.
_SPARE = 2


def exact_curve(series: Series) -> CostCurve | None:
    """Return the simplest formula that gives every cost, if there is one."""
    sizes, costs = series.sizes, series.costs
    rounded = series.timed and series.tick and (costs % 1).any()
    if rounded or series.spreads.any() or len(sizes) < 4:
        return None
    if not np.ptp(costs):
        return CostCurve((CONSTANT,), (float(costs[0]),))
    for name in (*NAMED[1:], "n^1.5", "n^2 log n", "n^4", "n^5", "n!"):
        if curve := _match(parse_class(name), sizes, costs):
            return curve
    if costs.min() == 0 or len(sizes) < 3 + _SPARE:
        return None
    power = free_slope(np.log(sizes), costs, 0).value
    rate = free_slope(sizes, costs, 0).value
    curve = _match(GrowthClass(power=power), sizes, costs) if power > 0.01 else None
    if curve is None and 0.001 < rate < 6:
        return _match(GrowthClass(base=math.exp(rate)), sizes, costs)
    return curve


def _match(growth: GrowthClass, sizes: Floats, costs: Floats) -> CostCurve | None:
    if not growth.polynomial and sizes[-1] > 1000 and growth.base >= 2:
        return None
    sigma = np.maximum(costs, costs[costs > 0].min())
    lower = lower_terms(growth)
    for extra in ((), lower[-1:], lower[:1], lower):
        terms = (growth, *extra)
        if len(terms) + _SPARE > len(sizes):
            continue
        curve, squares = solve_terms(terms, sizes, costs, sigma)
        if squares > len(sizes) * _TOLERANCE**2:
            continue
        # Terms that only soak up rounding errors are no part of the formula.
        kept = [
            (term, float(f"{factor:.12g}"))
            for term, factor in zip(terms, curve.coefficients, strict=True)
            if (
                CostCurve((term,), (abs(factor),))(sizes) > 100 * _TOLERANCE * sigma
            ).any()
        ]
        if kept and kept[0][0] == growth and kept[0][1] > 0:
            return CostCurve(*zip(*kept, strict=True))
    return None
