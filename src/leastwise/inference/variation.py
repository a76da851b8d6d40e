"""Splits the response's variation into what a fit explains and what it leaves."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from leastwise.inference.record import Adjustment
from leastwise.solve.solution import Solution


class Variation(NamedTuple):
    """Sums of squares are in the solution's own units, in which none overflows."""

    rss: float
    #: Shares of the total, which sum to 1; nan if the response does not vary.
    explained: float
    unexplained: float
    #: Whether the total is taken about the mean, as against about zero.
    centred: bool


def variation_of(solution: Solution, adjustment: Adjustment | None) -> Variation:
    """Return the split, each share computed without cancellation where it can be."""
    if adjustment is not None:
        residual, total = adjustment.residual_norm, adjustment.total_norm
        norm = rescaled(residual, -solution.exponent)
        share = (residual / total) * (residual / total) if total else math.nan
        return Variation(norm * norm, 1 - share, share, True)
    rss, explained = solution.rss, float(solution.explained.sum())
    centred = solution.basis.first == 0
    if not centred and _spans_a_constant(solution):
        centred, explained = True, max(_about_mean(solution, -1) - rss, 0.0)
        if explained + rss < 1e-28 * solution.tss:
            return Variation(rss, math.nan, math.nan, True)
    total = (rss + explained) or math.nan
    return Variation(rss, explained / total, rss / total, centred)


def rescaled(value: float, exponent: int) -> float:
    """Return value * 2**exponent, which may be infinite."""
    try:
        return math.ldexp(value, exponent)
    except OverflowError:
        return value * math.inf


def _spans_a_constant(solution: Solution) -> bool:
    """Whether the terms add up to a constant, as all the levels of a category do."""
    gram = solution.moments.gram.sum(axis=0)
    weight, sums, squares = gram[0, 0], gram[0, :-1], gram.diagonal()[:-1]
    # A term far from zero, or a long run of powers, only comes near to a constant.
    flat = np.flatnonzero(sums**2 > (1 - 1e-9) * weight * squares)[1:]
    if len(flat):
        return any(abs(_about_mean(solution, j)) < 1e-28 * squares[j] for j in flat)
    if solution.basis.degrees.max() > 2:
        return False
    return bool(np.square(solution.whitener @ sums).sum() > (1 - 1e-13) * weight)


def _about_mean(solution: Solution, feature: int) -> float:
    """Return a feature's sum of squares about its mean, subtracting exactly."""
    gram = solution.moments.gram
    weight, total, squares = (
        sum(map(Fraction, gram[:, row, column].tolist()), Fraction(0))
        for row, column in ((0, 0), (0, feature), (feature, feature))
    )
    return float(squares - total * total / weight)
