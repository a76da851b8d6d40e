"""The belief in each class, given a series."""

import math

import numpy as np

from leastwise.growth.classes import Floats
from leastwise.growth.noise import machine_likelihood, scatter_likelihood
from leastwise.growth.series import Series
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


def weigh(series: Series, logs: Floats) -> dict[str, float]:
    """Return the belief in each class or family, for these log costs."""
    evidence = _evidence(series, logs)
    scores = np.array(
        [value / P["heat"] + math.log(PRIORS[name]) for name, value in evidence.items()]
    )
    weights = np.exp(scores - scores.max())
    return dict(zip(evidence, (weights / weights.sum()).tolist(), strict=True))


def _evidence(series: Series, logs: Floats) -> dict[str, float]:
    """Return the log of each class's marginal likelihood."""
    floor = np.hypot(0.006, 0.4 * series.tick / np.maximum(series.costs, 1e-300))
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
