"""A solved least-squares problem, and what can be read from it without any rows."""

import math
from typing import NamedTuple

import numpy as np

from leastwise.solve import double_double
from leastwise.solve.features import HIGH, LOW, SCALE, SHIFT
from leastwise.solve.jit import Array, Integers
from leastwise.solve.ldl import RAW, solve_gram
from leastwise.solve.moments import Moments


class Basis(NamedTuple):
    """Which features a problem has: see `features` for the layout."""

    degrees: Integers
    #: 0 if the constant is among the fitted features, else 1.
    first: int
    #: The relative rounding in each variable's values; 0 for exact ones.
    roundings: Array


class Solution(NamedTuple):
    """The outcome of `solve`. Arrays have one entry per feature but the response.

    Sums of squares are in units of 4**`exponent`, so that none can overflow.
    """

    basis: Basis
    scaling: Array
    moments: Moments
    status: int
    work: Array
    #: For the unshifted powers, in the data's units; the last entry means nothing.
    coefficients: Array

    @property
    def exponent(self) -> int:
        """The binary exponent of the unit of weighted residuals."""
        return -_log2(self.scaling[SCALE, -1]) - self.root_exponent

    @property
    def root_exponent(self) -> int:
        """The power of two by which the roots of the weights were scaled."""
        return _log2(self.scaling[SCALE, 0])

    @property
    def pivots(self) -> Array:
        """The sum of squares of each feature that those before it leave over."""
        return self.work[HIGH, :].diagonal()

    @property
    def rss(self) -> float:
        """The weighted residual sum of squares."""
        return float(self.pivots[-1])

    @property
    def explained(self) -> Array:
        """The sum of squares that each feature removes in turn; 0 for the constant."""
        pivots = self.pivots[:-1]
        removed = self.work[HIGH, :-1, -1] ** 2 / np.where(pivots > 0, pivots, np.inf)
        removed[0] = 0.0
        return removed

    @property
    def tss(self) -> float:
        """The total sum of squares: about the mean if there is an intercept."""
        return self.rss + float(self.explained.sum())

    @property
    def total_weight(self) -> float:
        """The sum of the weights, in units of 4**-`root_exponent`."""
        return float(self.moments.gram[:, 0, 0].sum())

    @property
    def exponents(self) -> Integers:
        """The power of two that takes each scaled coefficient to the data's units."""
        scales = [_log2(scale) for scale in self.scaling[SCALE]]
        powers = [
            power * scale
            for scale, degree in zip(scales[1:-1], self.basis.degrees, strict=False)
            for power in range(1, degree + 1)
        ]
        return np.array([0, *powers], dtype=np.int64) - scales[-1]

    @property
    def factor(self) -> Array:
        """F, such that F F' times the variance (rss / dof) is the covariance."""
        first = self.basis.first
        scaled = self.work[RAW, :-1, first:-1] / np.sqrt(self.pivots[first:-1])
        with np.errstate(over="ignore"):
            return np.ldexp(scaled, self.exponents[:, None])

    @property
    def whitener(self) -> Array:
        """W, which makes the features orthonormal: a row's leverage is |W z|^2."""
        first = self.basis.first
        inverse = np.tril(self.work[HIGH, :-1, :-1], -1) + np.eye(len(self.work[0]) - 1)
        return inverse[first:] / np.sqrt(self.pivots[first:-1, None])

    @property
    def residual_amounts(self) -> Array:
        """The multiples of all features that sum to the scaled residual."""
        amounts = self.work[: LOW + 1, -1].copy()
        amounts[:, -1] = 1.0, 0.0
        return amounts

    @property
    def prediction_amounts(self) -> Array:
        """The multiples of the other features that sum to the scaled fit."""
        amounts = -self.work[: LOW + 1, -1, :-1]
        high, low = amounts[:, 0]
        amounts[:, 0] = double_double.add(high, low, self.scaling[SHIFT, -1], 0.0)
        return amounts

    def dependency(self) -> list[int]:
        """Return the first dependent feature, then those that it depends on."""
        first = self.basis.first
        feature = first + int(np.argmin(self.pivots[first:-1] > 0))
        norms = np.sqrt(np.abs(self.moments.gram[HIGH].diagonal()))
        shares = np.abs(self.work[HIGH, feature, :feature]) * norms[:feature]
        partners = [j for j in range(1, feature) if shares[j] > 1e-6 * norms[feature]]
        constant = abs(self.work[RAW, 0, feature]) * norms[0]
        if first == 0 and feature and constant > 1e-6 * norms[feature]:
            partners.append(0)
        return [feature, *partners]


def solve(
    moments: Moments, basis: Basis, scaling: Array, *, plain: bool = False
) -> Solution:
    """Solve the normal equations; `plain` moments are checked for enough digits."""
    dof = max(moments.n_obs - (moments.gram.shape[2] - 1 - basis.first), 0)
    outcome = solve_gram(
        moments.gram,
        basis.degrees,
        scaling,
        basis.roundings,
        basis.first,
        dof if plain else -1,
    )
    return Solution(basis, scaling, moments, *outcome)


def _log2(power_of_two: float) -> int:
    return math.frexp(power_of_two)[1] - 1
