"""Weighing a series whose largest inputs are known to have outgrown the caches."""

from dataclasses import replace

import numpy as np

from leastwise.growth.belief import weigh
from leastwise.growth.classes import Floats, GrowthClass, within_a_log_factor
from leastwise.growth.series import Series
from leastwise.growth.verdict import likeliest

FEWEST_IN_CACHE = 8
#: Misses multiply the cost of a step by at most this, and add at most these seconds.
MOST_RISE = 30
MOST_ADDED = 600e-9
#: The belief left to a steeper term while the cost of a step is still climbing.
UNSETTLED = 0.2

Weighed = tuple[dict[str, float], dict[str, GrowthClass]]


def weigh_allowing_for_caches(series: Series, whole: Weighed, limit: float) -> Weighed:
    """Return the belief from sizes up to `limit`, if misses explain those above.

    Random access makes linear code rise like a higher class once its data leave the
    caches. So larger sizes count against a steeper class, but in its favour only when
    they rise by more than misses can.
    """
    inside = series.sizes <= limit
    if not series.timed or not FEWEST_IN_CACHE <= inside.sum() < len(inside):
        return whole
    belief, classes = weigh(series.take(inside))
    remaining = [classes[name] for name in likeliest(belief)]
    growth = remaining[0]
    if not growth.polynomial or all(
        whole[1][n] <= min(remaining) for n in likeliest(whole[0])
    ):
        return whole
    if sum(belief[n] for n in belief if within_a_log_factor(classes[n], growth)) < 0.9:
        return whole
    steps = np.exp(np.log(series.padded) - growth.log_cost(np.maximum(series.sizes, 2)))
    before, last = steps[inside][-1], steps[-1]
    if last > MOST_RISE * before or last - before > MOST_ADDED:
        return whole
    if _still_climbing(series.sizes, steps):
        steeper = replace(growth, power=float(int(growth.power) + 1), logs=0)
        classes = {**classes, str(steeper): steeper}
        belief = {name: (1 - UNSETTLED) * share for name, share in belief.items()}
        belief[str(steeper)] = belief.get(str(steeper), 0) + UNSETTLED
    return dict(sorted(belief.items(), key=lambda item: -item[1])), classes


def _still_climbing(sizes: Floats, steps: Floats) -> bool:
    """Whether the last two doublings rose as a term that has just taken over does."""
    doublings = np.log2(sizes[-1]) - np.array([2, 1, 0])
    earlier, later = np.exp(
        np.diff(np.interp(doublings, np.log2(sizes), np.log(steps)))
    )
    return bool(earlier > 1.25 and later > 1.45)
