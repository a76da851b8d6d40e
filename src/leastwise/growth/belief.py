"""The belief in each class, given a series."""

import math
from collections import defaultdict

import numpy as np

from leastwise.growth.classes import NAMED, Floats, GrowthClass, parse_class
from leastwise.growth.noise import machine_likelihood, scatter_likelihood
from leastwise.growth.series import FEWEST_SIZES, Series
from leastwise.growth.shapes import EXPONENTIAL, POWER, Shapes, all_shapes
from leastwise.growth.slopes import free_class, leading_slopes, rounded_class

#: How common each class is, relative to the others.
PRIORS = {
    "1": 1.6,
    "log n": 0.8,
    "sqrt n": 0.4,
    "n": 2.0,
    "n log n": 0.75,
    "n^2": 1.3,
    "n^3": 0.6,
    "n^4": 0.05,
    "2^n": 0.5,
    "n!": 0.05,
    POWER: 0.07,
    EXPONENTIAL: 0.15,
}
#: How common each kind of disturbance is: plain scatter, then each of the regimes.
_TIMED_MIX = np.array([0.07, 0.19, 0.05, 0.16, 0.17, 0.06, 0.3])
_COUNTED_MIX = np.array([0.9, 0.08, 0.01, 0.001, 0.005, 0.001, 0.003])
#: Constant work seldom outgrows a cache: more often scatter, less often steps.
_IF_CONSTANT = np.array([10, 1, 1, 1, 1, 0.4, 0.3])
_LEAST_ERROR = 0.006
#: How many curves stand for a class, and how far behind, in logs, one is given up.
_DRAWS, _HOPELESS = 20, 12


def weigh(
    series: Series, lower_bound: bool = False
) -> tuple[dict[str, float], dict[str, GrowthClass]]:
    """Return the belief in each class by name, likeliest first, and each class.

    With `lower_bound`, the costs may leave work out, so steeper classes stay open.
    """
    families = family_belief(series)
    free = {}
    if families.get(POWER, 0) + families.get(EXPONENTIAL, 0) > 1e-4:
        exponent, rate = leading_slopes(series)
        free = {POWER: free_class(exponent, False), EXPONENTIAL: free_class(rate, True)}
    shares: defaultdict[str, float] = defaultdict(float)
    classes = {name: parse_class(name) for name in NAMED}
    for family, share in families.items():
        if family in free or family not in (POWER, EXPONENTIAL):
            growth = free.get(family) or parse_class(family)
            name = str(rounded_class(growth))
            classes.setdefault(name, growth)
            shares[name] += share
    best = max(shares, key=shares.__getitem__)
    if lower_bound or len(series.sizes) <= FEWEST_SIZES:
        _share_with_neighbours(shares, best, classes, lower_bound)
    total = sum(shares.values())
    ranked = sorted(classes, key=lambda name: -shares[name])
    return {name: shares[name] / total for name in ranked}, classes


def _share_with_neighbours(
    shares: defaultdict[str, float],
    best: str,
    classes: dict[str, GrowthClass],
    upward: bool,
) -> None:
    """Keep the best class short of conclusive where the data cannot vouch for it."""
    above = [name for name in NAMED if classes[name] > classes[best]] or ["n!"]
    below = [name for name in NAMED if classes[name] < classes[best]]
    others = above[:4] if upward else above[:1] + below[-1:]
    spare = max(shares[best] - (0.5 if upward else 0.8), 0)
    shares[best] -= spare
    for name in others:
        classes.setdefault(name, parse_class(name))
        shares[name] += spare / len(others)


def family_belief(series: Series) -> dict[str, float]:
    """Return the belief in each class, with free powers and bases as one each."""
    mix = np.log(_TIMED_MIX if series.timed else _COUNTED_MIX)
    scores = {}
    for name, evidence in _evidence(series).items():
        if name == "1":
            evidence += np.log(_IF_CONSTANT)
        scores[name] = float(_log_sum(evidence + mix)) + math.log(PRIORS[name])
    total = float(_log_sum(np.array(list(scores.values()))))
    return {name: math.exp(score - total) for name, score in scores.items()}


def _evidence(series: Series) -> dict[str, Floats]:
    """Return each class's log marginal likelihood: as plain scatter, then by regime."""
    logs = np.log(series.padded)
    floor = np.hypot(_LEAST_ERROR, 0.4 * series.tick / series.padded)
    span = np.log(series.sizes / series.sizes[0])
    # Close sizes share errors that the model takes as independent, so a long series
    # counts for less than its length.
    heat = 1.05 * max(1, len(logs) / 11) ** 0.85
    families = list(all_shapes(series.sizes, logs, series.timed))
    families = [shapes for shapes in families if len(shapes.priors)]
    # A cheap likelihood chooses the classes and curves that deserve the dear one.
    rough = [
        scatter_likelihood(logs - shapes.curves, np.hypot(floor, 0.05), span) / heat
        + np.log(shapes.priors)
        for shapes in families
    ]
    totals = np.array([_log_sum(scores) for scores in rough])
    kept = np.flatnonzero(totals > totals.max() - _HOPELESS)
    draws = [_draw(families[i], rough[i]) for i in kept]
    residuals = logs - np.concatenate([draw.curves for draw in draws])
    ends = np.cumsum([len(draw.priors) for draw in draws])[:-1]
    parts = np.split(machine_likelihood(residuals, series, floor) / heat, ends, axis=1)
    evidence = {}
    for i, draw, part in zip(kept, draws, parts, strict=True):
        shapes = families[i]
        scatter = scatter_likelihood(logs - shapes.curves, floor, 0 * span) / heat
        evidence[shapes.name] = np.append(
            _log_sum(scatter + np.log(shapes.priors)),
            _log_sum(part + np.log(draw.priors)),
        )
    return evidence


def _draw(shapes: Shapes, scores: Floats) -> Shapes:
    """Return a few curves that stand for all: evenly spaced importance samples."""
    if len(scores) <= _DRAWS:
        return shapes
    chances = shapes.priors * np.exp(
        0.6 * (scores - np.log(shapes.priors) - scores.max())
    )
    chances /= chances.sum()
    picks = np.searchsorted(np.cumsum(chances), (np.arange(_DRAWS) + 0.5) / _DRAWS)
    rows, times = np.unique(picks, return_counts=True)
    weights = shapes.priors[rows] * times / (_DRAWS * chances[rows])
    return Shapes(shapes.name, shapes.curves[rows], weights)


def _log_sum(logs: Floats) -> Floats:
    top = logs.max(axis=-1)
    return np.asarray(top + np.log(np.exp(logs - top[..., None]).sum(axis=-1)))
