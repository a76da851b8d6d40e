"""Weighing a series whose largest inputs are known to have outgrown the caches."""

from dataclasses import replace

import numpy as np

from leastwise.growth.belief import weigh
from leastwise.growth.classes import Floats, GrowthClass, within_a_log_factor
from leastwise.growth.series import Series
from leastwise.growth.verdict import likeliest

FEWEST_IN_CACHE = 8
#: The inner caches hold this many times less.
INNER = 8
#: Misses multiply the cost of a step by at most this, and add at most these seconds.
MOST_RISE = 30
MOST_ADDED = 600e-9
#: The belief left to a steeper term while the cost of a step is still climbing.
UNSETTLED = 0.2
#: The most belief left to n log n after none, one and two signs against it.
MOST_FOR_A_LOG = (1.0, 0.8, 0.4)
#: A steady climb is looked for from the first size, up to the second or the third.
CLIMB_SIZES = (16, 8_192, 65_536)
#: The powers of log n at which it begins to count and counts in full, and for how much.
STEADY_POWERS, STEADY_ODDS = (0.15, 0.33), 40

Weighed = tuple[dict[str, float], dict[str, GrowthClass]]


def weigh_allowing_for_caches(series: Series, whole: Weighed, limit: float) -> Weighed:
    """Return the belief from sizes up to `limit`, if misses explain those above.

    Random access makes linear code rise like a higher class once its data leave the
    caches. So larger sizes count against a steeper class, but in its favour only when
    they rise by more than misses can.
    """
    if not series.timed:
        return whole
    belief, classes = _setting_misses_aside(series, whole, limit)
    most = MOST_FOR_A_LOG[_signs_against_a_log(series.take(series.sizes <= limit))]
    if (spare := belief.get("n log n", 0) - most) > 0:
        belief = {**belief, "n log n": most, "n": belief.get("n", 0) + spare}
    if (odds := _odds_from_a_steady_climb(series)) > 1 and belief.get("n log n"):
        linear, logged = belief.get("n", 0), belief["n log n"]
        lowered = linear * (linear + logged) / (linear + odds * logged)
        belief = {**belief, "n": lowered, "n log n": linear + logged - lowered}
    return dict(sorted(belief.items(), key=lambda item: -item[1])), classes


def _odds_from_a_steady_climb(series: Series) -> float:
    """Return how much more likely n log n is than n, for its slowest stretch of climb.

    Caches cannot lift the cost per item at every scale, from a few items upward.
    """
    smallest, enough, largest = CLIMB_SIZES
    if series.sizes[0] > smallest or series.sizes[-1] < enough:
        return 1.0
    marks = np.log(np.geomspace(smallest, min(series.sizes[-1], largest), 5))
    per_item = np.log(series.padded / series.sizes)
    rises = np.diff(np.interp(marks, np.log(series.sizes), per_item))
    least_power = np.min(rises / np.diff(np.log(marks)))
    return float(STEADY_ODDS ** np.interp(least_power, STEADY_POWERS, (0, 1)))


def _signs_against_a_log(series: Series) -> int:
    """A log factor lifts the cost per item steadily; caches, raggedly or in steps."""
    above_overhead = series.costs > 8 * series.costs.min(initial=np.inf)
    rows = above_overhead & (series.sizes >= 32)
    if rows.sum() < 5:
        return 0
    x = np.log(np.log(series.sizes[rows]))
    y = np.log(series.costs[rows] / series.sizes[rows])
    first, second = np.triu_indices(len(x), 1)
    logs = np.median((y[second] - y[first]) / (x[second] - x[first]))
    ragged = np.median(np.abs(np.diff(y - logs * x, 2))) > 0.02 + 0.12 * logs
    stepped = np.mean(np.diff(y) > 0.15 * np.diff(x)) <= 0.75
    # A linear term beside the logarithmic one leaves less than a whole power of log n.
    return 2 if logs < 0.4 else int(ragged) + int(stepped)


def _setting_misses_aside(series: Series, whole: Weighed, limit: float) -> Weighed:
    if limit >= series.sizes[-1] or _left(whole) == [GrowthClass()]:
        return whole
    outer = _explained(series, limit)
    weighed = outer if outer and max(_left(whole)) > min(_left(outer)) else whole
    # The inner caches fill sooner, but so few sizes can be trusted only for the power.
    if _climbs_gently(series, weighed, limit / INNER):
        inner = _explained(series, limit / INNER)
        if inner and max(_left(weighed)).power > _left(inner)[0].power:
            return inner
    return weighed


def _left(weighed: Weighed) -> list[GrowthClass]:
    belief, classes = weighed
    return [classes[name] for name in likeliest(belief)]


def _climbs_gently(series: Series, weighed: Weighed, limit: float) -> bool:
    """Whether the steepest class left has yet to take over at `limit`."""
    steps = _steps(series, max(_left(weighed)))
    return bool(np.interp(limit, series.sizes, steps) > 1.3 * steps.min())


def _explained(series: Series, limit: float) -> Weighed | None:
    """Weigh the sizes up to `limit`, if they are clear and misses explain the rest."""
    inside = series.sizes <= limit
    if inside.sum() < FEWEST_IN_CACHE:
        return None
    belief, classes = weigh(series.take(inside))
    gentlest = min(_left((belief, classes)))
    if gentlest.polynomial and gentlest.power >= 1 and _levelled_off(series, gentlest):
        ceiling = replace(gentlest, logs=1)
        kept = {
            name: share for name, share in belief.items() if classes[name] <= ceiling
        }
        belief = {name: share / sum(kept.values()) for name, share in kept.items()}
    growth = _left((belief, classes))[0]
    near = sum(belief[n] for n in belief if within_a_log_factor(classes[n], growth))
    if near < 0.9 or not growth.polynomial:
        return None
    steps = _steps(series, growth)
    before, last = steps[inside][-1], steps[-1]
    if last > MOST_RISE * before or last - before > MOST_ADDED:
        return None
    earlier, later = _last_doublings(series.sizes, steps)
    if earlier > 1.4 and later > 1.65:
        # That is how a term rises that has just taken over.
        steeper = replace(growth, power=float(int(growth.power) + 1), logs=0)
        classes = {**classes, str(steeper): steeper}
        belief = {name: (1 - UNSETTLED) * share for name, share in belief.items()}
        belief[str(steeper)] = belief.get(str(steeper), 0) + UNSETTLED
    return belief, classes


def _steps(series: Series, growth: GrowthClass) -> Floats:
    """Return the cost of one step of a class at each size."""
    logs = np.log(series.padded) - growth.log_cost(np.maximum(series.sizes, 2))
    steps: Floats = np.exp(np.maximum(logs, -600))
    return steps


def _levelled_off(series: Series, growth: GrowthClass) -> bool:
    """Whether the cost of a step rose far and then slowed, as no higher power would."""
    steps = _steps(series, growth)
    slowed = _last_doublings(series.sizes, steps).prod() < 2
    return bool(steps[-1] > 6 * steps.min() and slowed)


def _last_doublings(sizes: Floats, steps: Floats) -> Floats:
    """Return the factors by which a step grew dearer in the last two doublings of n."""
    doublings = np.log2(sizes[-1]) - np.array([2, 1, 0])
    logs = np.interp(doublings, np.log2(sizes), np.log(steps))
    factors: Floats = np.exp(np.diff(logs))
    return factors
