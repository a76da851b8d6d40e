"""The belief in each class, given a series."""

import math
from collections import defaultdict

import numpy as np

from leastwise.growth.classes import NAMED, Floats, GrowthClass, parse_class
from leastwise.growth.noise import machine_likelihood, scatter_likelihood
from leastwise.growth.series import FEWEST_SIZES, Series
from leastwise.growth.slopes import free_class, leading_slopes, rounded_class
from leastwise.growth.shapes import EXPONENTIAL, POWER, Shapes, all_shapes

PRIORS = {
    "1": 1.0,
    "log n": 0.8,
    "sqrt n": 0.4,
    "n": 1.5,
    "n log n": 1.0,
    "n^2": 1.2,
    "n^3": 0.6,
    "n^4": 0.05,
    "2^n": 0.5,
    "n!": 0.05,
    POWER: 0.08,
    EXPONENTIAL: 0.15,
}
P = dict(heat=1.2, smooth=0.1, walk=1.0, med=0.0)
_DRAWS = 32
_HOPELESS = 14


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
    evidence = _evidence(series, np.log(series.padded))
    scores = np.array(
        [value / P["heat"] + math.log(PRIORS[name]) for name, value in evidence.items()]
    )
    weights = np.exp(scores - scores.max())
    return dict(zip(evidence, (weights / weights.sum()).tolist(), strict=True))


def _evidence(series: Series, logs: Floats) -> dict[str, float]:
    """Return the log of each class's marginal likelihood."""
    floor = np.hypot(0.006, 0.4 * series.tick / series.padded)
    span = np.log(series.sizes / series.sizes[0])
    families = [s for s in all_shapes(series.sizes, logs) if len(s.priors)]
    rough = [
        scatter_likelihood(logs - s.curves, np.hypot(floor, 0.05), P["walk"] * span)
        + np.log(s.priors)
        for s in families
    ]
    totals = np.array([_log_sum(scores) for scores in rough])
    kept = np.flatnonzero(totals > totals.max() - _HOPELESS)
    draws = [_draw(families[i], rough[i]) for i in kept]
    residuals = logs - np.concatenate([draw.curves for draw in draws])
    machine = machine_likelihood(residuals, series, floor)
    ends = np.cumsum([len(draw.priors) for draw in draws])
    smooth_share = P["smooth"] if series.timed else 0.9
    evidence = {}
    for i, draw, part in zip(kept, draws, np.split(machine, ends[:-1]), strict=True):
        shapes = families[i]
        smooth = scatter_likelihood(logs - shapes.curves, floor, 0 * span)
        evidence[shapes.name] = float(
            np.logaddexp(
                _log_sum(smooth + np.log(shapes.priors * smooth_share)),
                _log_sum(part + np.log(draw.priors * (1 - smooth_share))),
            )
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


def _log_sum(logs: Floats) -> float:
    top = logs.max()
    return float(top + np.log(np.exp(logs - top).sum()))
