"""From measurements to a verdict."""

from typing import Any

import numpy as np

from leastwise.growth.belief import weigh
from leastwise.growth.classes import parse_class
from leastwise.growth.curves import fit_curve
from leastwise.growth.series import gather, reduce_repeats
from leastwise.growth.shapes import EXPONENTIAL, POWER
from leastwise.growth.slopes import exponential_class, free_slope, power_class
from leastwise.growth.verdict import Verdict
from leastwise.measuring.measurements import Measurements


def classify(measurements: Any, values: Any = None) -> Verdict:
    """Judge how cost grows with size."""
    if not isinstance(measurements, Measurements):
        measurements = gather(measurements, values, "time", "s")
    series = reduce_repeats(measurements).thinned()
    costs = series.costs + (series.costs.min() == 0)
    exponent = free_slope(np.log(series.sizes), costs, 0.1)
    names = {
        POWER: str(power_class(exponent)),
        EXPONENTIAL: str(exponential_class(free_slope(series.sizes, costs, 0.1))),
    }
    belief: dict[str, float] = {}
    for name, share in sorted(
        weigh(series, np.log(costs)).items(), key=lambda p: -p[1]
    ):
        name = names.get(name, name)
        belief[name] = belief.get(name, 0) + share
    curves = {
        name: fit_curve(parse_class(name), series.sizes, costs, costs)
        for name, share in belief.items()
        if share > 0.002
    }
    sure = max(belief.values()) >= 0.9
    size = None if sure else int(4 * series.sizes[-1])
    return Verdict(
        measurements,
        belief,
        curves,
        exponent.value,
        (exponent.low, exponent.high),
        series,
        measurements.notes,
        sigma=costs,
        next_size=size,
        remedy="" if sure else f"Measure up to n = {size:,}.",
    )
