"""The curves that each class admits, and how likely each is before any data.

A curve is a leading term, perhaps a lower-order term, and a fixed overhead. Its
height is left open. Grids are dense where the series could tell neighbours apart,
and each point carries the prior mass of its cell, so the grid favours no class.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from leastwise.growth.calibration import (
    COUNTED_POWERS,
    EXPONENTIAL,
    LATE_OVERHEADS,
    LATE_TERMS,
    POWER,
    PRIORS,
    TIMED_POWERS,
)
from leastwise.growth.classes import Floats, GrowthClass, parse_class

#: A hidden term may overtake a little beyond the largest size, by this much in logs.
_BEYOND = 0.3

#: log(overhead / least cost): dense near 0, where the overhead is plain to see.
_OVERHEADS = np.concatenate(
    [[-30, -5, -4, -3.2], -np.geomspace(2.6, 0.3, 11), np.linspace(-0.24, 0.24, 9)]
)
_OVERHEADS = np.append(_OVERHEADS, [0.35, 0.5, 0.7, 1.0])
#: How much more a free curve rises, in logs, than the series does.
_RISES = np.concatenate([np.linspace(-2, 1.5, 51), np.geomspace(1.6, 30, 36)])


@dataclass(frozen=True)
class Shapes:
    """The curves of one class or family."""

    name: str
    #: log cost, one row to a curve and one column to a size.
    curves: Floats
    priors: Floats


def all_shapes(sizes: Floats, logs: Floats, timed: bool) -> Iterator[Shapes]:
    """Yield the curves of every class, for a series with these log costs."""
    yield Shapes("1", np.zeros((1, len(sizes))), np.ones(1))
    rise = max(float(logs[-2:].max() - logs.min()), 0.0)
    for name in (name for name in PRIORS if name not in ("1", POWER, EXPONENTIAL)):
        growth = parse_class(name)
        if growth.polynomial or sizes[-1] <= 1000:
            terms, priors = _with_lower_term(growth, sizes)
            yield _with_overhead(name, growth, terms, priors, sizes, rise)
    rises = (rise + _RISES)[rise + _RISES > 0.05]

    powers = rises / math.log(sizes[-1] / sizes[0])
    priors = np.diff(_power_cdf(_edges(powers), timed))
    terms = powers[:, None] * np.log(sizes)
    typical = GrowthClass(power=max(float(powers[np.argmax(rises >= rise)]), 0.5))
    yield _with_overhead(POWER, typical, terms, priors, sizes, rise)

    rates = rises / (sizes[-1] - sizes[0])
    priors = np.diff(_logistic(np.log(np.maximum(_edges(rates), 1e-300)), -0.5, 0.45))
    priors[np.abs(rates - math.log(2)) < 0.06] = 0
    terms = rates[:, None] * sizes
    yield _with_overhead(EXPONENTIAL, parse_class("2^n"), terms, priors, sizes, rise)


def _with_lower_term(growth: GrowthClass, sizes: Floats) -> tuple[Floats, Floats]:
    """Return log(leading term + lower term) for each size of that lower term."""
    leading = growth.log_cost(np.maximum(sizes, 1.5) if growth.logs else sizes)
    if growth.power and growth.logs:
        # n (log n + d): a linear pass beside the sort, or levels too small to count.
        shifts = np.array([-2, -1.5, -1, -0.5, 0, 0.5, 1, 1.6, 2.4, 3.5, 5, 7, 10])
        priors = np.diff(_logistic(_edges(shifts), 0.3, 1.0))
        factors = np.maximum(np.log(sizes) + shifts[:, None], 0.4)
        return np.log(sizes**growth.power * factors), priors / priors.sum()
    if growth.power >= 2:
        # The lower term equals the leading one at n = crossing.
        top = math.log(max(sizes[-1], 2)) + _BEYOND
        crossings = np.linspace(min(math.log(sizes[0]) - 3, top - 1), top, 40)
        edges = _edges(crossings)
        edges[0] = -50
        priors = np.diff(_crossing_cdf(edges, top, LATE_TERMS))
        # Loops over pairs and triples fall short of n^2 and n^3: n (n - 1) / 2.
        short = np.array([0, -0.5, -1]) * growth.power * (growth.power - 1) / 2
        factors = 1 + np.append(short, np.exp(crossings))[:, None] / sizes
        priors = np.append([0.21, 0.07, 0.07], 0.65 * priors)
        return leading + np.log(np.maximum(factors, 0.1)), priors
    if not growth.polynomial:
        # Work at each node, or pruning, multiplies by a small power of n.
        powers = np.array([-1, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1])
        priors = np.array([0.03, 0.04, 0.08, 0.5, 0.1, 0.1, 0.07, 0.08])
        return leading + powers[:, None] * np.log(sizes), priors
    return leading[None, :], np.ones(1)


def _with_overhead(
    name: str,
    growth: GrowthClass,
    terms: Floats,
    priors: Floats,
    sizes: Floats,
    rise: float,
) -> Shapes:
    """Add each fixed overhead to each row of growing terms."""
    terms, priors = terms[priors > 0], priors[priors > 0]
    # The overhead as a share of the whole cost at the largest size.
    shares = np.exp(_OVERHEADS - rise)
    shares = np.append(shares[shares < 0.3], 1 - np.geomspace(0.68, 0.02, 22))
    shares = shares[shares < math.exp(1.1 - rise)]
    ratios = np.log(shares / (1 - shares))
    edges = np.concatenate([[-1e3], _edges(ratios)[1:]])
    if name == "log n":
        cdf = _logistic(edges + terms[0, -1], 0.8, 0.65)
    else:
        # The overhead equals the leading term at n = crossing.
        top = math.log(max(sizes[-1], 2)) + _BEYOND
        crossings = np.linspace(min(math.log(sizes[0]), 0) - 8, top + 3, 80)
        plain = GrowthClass(power=growth.power) if growth.polynomial else growth
        heights = plain.log_cost(np.exp(crossings)) - plain.log_cost(sizes[-1:])
        heights = np.maximum.accumulate(heights)
        at = np.interp(edges, heights, crossings)
        at[0] = -50
        cdf = _crossing_cdf(at, top, LATE_OVERHEADS)
        # Now and then a start-up cost hides nearly all of the growth.
        cdf = cdf + 0.02 * np.clip(edges / 4, 0, 1)
    growing = np.exp(terms - terms[:, -1:])
    curves = np.log(growing[:, None, :] + np.exp(ratios)[None, :, None] + 1e-300)
    masses = np.outer(priors, np.diff(cdf)).ravel()
    return Shapes(name, curves.reshape(-1, len(sizes))[masses > 0], masses[masses > 0])


def _crossing_cdf(logs: Floats, top: float, late: float) -> Floats:
    """Most terms are overtaken near n = 5, but some at any size up to `top`."""
    early = _logistic(np.minimum(logs, top), 1.5, 1.0)
    return (1 - late) * early + late * np.clip(logs / top, 0, 1)


def _power_cdf(powers: Floats, timed: bool) -> Floats:
    """Only powers that the measure could tell from every named class are admitted."""
    bands = TIMED_POWERS if timed else COUNTED_POWERS
    low, high, mass = np.array(bands).T
    return np.asarray(np.clip((powers[:, None] - low) / (high - low), 0, 1) @ mass)


def _logistic(values: Floats, centre: float, width: float) -> Floats:
    return 0.5 + 0.5 * np.tanh((values - centre) / (2 * width))


def _edges(points: Floats) -> Floats:
    """Return the boundaries of the cells around ascending points."""
    middles = (points[1:] + points[:-1]) / 2
    return np.concatenate([points[:1], middles, points[-1:]])
