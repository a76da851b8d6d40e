"""The belief in each class, given the total cost at each size."""

import math
from collections import defaultdict

import numpy as np

from leastwise.growth import calibration
from leastwise.growth.calibration import (
    COUNTED_MIX,
    EXPONENTIAL,
    IF_CONSTANT,
    LEAST_ERROR,
    POWER,
    PRIORS,
    TIMED_MIX,
)
from leastwise.growth.classes import NAMED, Floats, GrowthClass, parse_class
from leastwise.growth.noise import machine_likelihood, scatter_likelihood
from leastwise.growth.series import FEWEST_SIZES, Series
from leastwise.growth.shapes import Shapes, all_shapes
from leastwise.growth.slopes import free_class, leading_slopes

#: How many curves stand for a class, and how far behind, in logs, one is given up.
_DRAWS, _HOPELESS = 20, 12


Belief = dict[GrowthClass, float]


def weigh(series: Series, lower_bound: bool = False) -> Belief:
    """Return the belief in each class, from the total costs alone.

    With `lower_bound`, the costs may leave work out, so steeper classes stay open.
    """
    families = family_belief(series)
    free = {}
    if families.get(POWER, 0) + families.get(EXPONENTIAL, 0) > 1e-4:
        exponent, rate = leading_slopes(series)
        free = {POWER: free_class(exponent, False), EXPONENTIAL: free_class(rate, True)}
    shares: Belief = defaultdict(float)
    for family, share in families.items():
        if family in free or family not in (POWER, EXPONENTIAL):
            shares[free.get(family) or parse_class(family)] += share
    if lower_bound or len(series.sizes) <= FEWEST_SIZES:
        _share_with_neighbours(shares, lower_bound)
    total = sum(shares.values())
    return {growth: share / total for growth, share in shares.items()}


def _share_with_neighbours(shares: Belief, upward: bool) -> None:
    """Keep the best class short of conclusive where the data cannot vouch for it."""
    best, named = max(shares, key=shares.__getitem__), list(map(parse_class, NAMED))
    above = [growth for growth in named if growth > best] or [parse_class("n!")]
    below = [growth for growth in named if growth < best]
    others = above[:4] if upward else above[:1] + below[-1:]
    spare = max(shares[best] - (0.5 if upward else 0.8), 0)
    shares[best] -= spare
    for growth in others:
        shares[growth] += spare / len(others)


def family_belief(series: Series) -> dict[str, float]:
    """Return the belief in each class, with free powers and bases as one each."""
    mix = np.log(TIMED_MIX if series.timed else COUNTED_MIX)
    scores = {}
    for name, evidence in _evidence(series).items():
        if name == "1":
            evidence += np.log(IF_CONSTANT)
        scores[name] = float(_log_sum(evidence + mix)) + math.log(PRIORS[name])
    total = float(_log_sum(np.array(list(scores.values()))))
    return {name: math.exp(score - total) for name, score in scores.items()}


def _evidence(series: Series) -> dict[str, Floats]:
    """Return each class's log marginal likelihood: as plain scatter, then by regime."""
    logs = np.log(series.padded)
    floor = np.hypot(LEAST_ERROR, 0.4 * series.tick / series.padded)
    span = np.log(series.sizes / series.sizes[0])
    length = max(1, len(logs) / 11) ** calibration.TEMPERING_POWER
    tempering = calibration.TEMPERING * length
    families = list(all_shapes(series.sizes, logs, series.timed))
    families = [shapes for shapes in families if len(shapes.priors)]
    # A cheap likelihood chooses the classes and curves that deserve the dear one.
    rough = [
        scatter_likelihood(logs - shapes.curves, np.hypot(floor, 0.05), span)
        / tempering
        + np.log(shapes.priors)
        for shapes in families
    ]
    totals = np.array([_log_sum(scores) for scores in rough])
    kept = np.flatnonzero(totals > totals.max() - _HOPELESS)
    draws = [_draw(families[i], rough[i]) for i in kept]
    residuals = logs - np.concatenate([draw.curves for draw in draws])
    ends = np.cumsum([len(draw.priors) for draw in draws])[:-1]
    parts = np.split(
        machine_likelihood(residuals, series, floor) / tempering, ends, axis=1
    )
    evidence = {}
    for i, draw, part in zip(kept, draws, parts, strict=True):
        shapes = families[i]
        scatter = scatter_likelihood(logs - shapes.curves, floor, 0 * span) / tempering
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
