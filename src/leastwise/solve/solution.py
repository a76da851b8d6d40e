"""A solved least-squares problem, and what can be read from it without any rows."""

from typing import NamedTuple

import numpy as np

from leastwise.solve import double_double
from leastwise.solve.features import HIGH, LOW, SHIFT
from leastwise.solve.jit import Array, Integers, Kernel
from leastwise.solve.ldl import RAW
from leastwise.solve.precision import SURVEYED, solve_into
from leastwise.solve.squares import explained_squares
from leastwise.solve.sums import Sums, coefficient_exponents


class Solution(NamedTuple):
    """The outcome of `solve`. Arrays have one entry per feature but the response.

    Sums of squares are those of the scaled features, so that none can overflow.
    """

    sums: Sums
    status: int
    work: Array
    #: For the unshifted powers, in the data's units; the last entry means nothing.
    coefficients: Array

    @property
    def pivots(self) -> Array:
        """The sum of squares of each feature that those before it leave over."""
        return self.work[HIGH, :].diagonal()

    @property
    def rss(self) -> float:
        """The weighted residual sum of squares."""
        return float(self.work[HIGH, -1, -1])

    def with_rss(self, rss: float) -> Solution:
        """Return the solution with a residual sum of squares measured directly."""
        work = self.work.copy()
        work[HIGH, -1, -1], work[LOW, -1, -1] = rss, 0.0
        return self._replace(work=work)

    def explained(self) -> tuple[float, bool]:
        """Return the explained sum of squares, and whether it is about the mean."""
        (degrees, _, roundings, spans), gram = self.sums.basis, self.sums.gram
        first = self.sums.basis.first
        with np.errstate(all="ignore"):
            return explained_squares(gram, degrees, roundings, first, spans, self.work)

    @property
    def effects(self) -> Array:
        """The part of the response that is explained, in an orthonormal basis."""
        first = self.sums.basis.first
        return self.work[HIGH, first:-1, -1] / np.sqrt(self.pivots[first:-1])

    @property
    def exponents(self) -> Integers:
        """The power of two that takes each scaled coefficient to the data's units."""
        return np.asarray(
            coefficient_exponents(self.sums.scaling, self.sums.basis.degrees)
        )

    @property
    def unshifting(self) -> Array:
        """The matrix whose column k writes orthogonal feature k in unshifted powers."""
        return self.work[RAW, :]

    @property
    def factor(self) -> Array:
        """F, such that F F' times the variance (rss / dof) is the covariance."""
        first = self.sums.basis.first
        scaled = self.unshifting[:-1, first:-1] / np.sqrt(self.pivots[first:-1])
        with np.errstate(over="ignore"):
            return np.ldexp(scaled, self.exponents[:, None])

    @property
    def whitener(self) -> Array:
        """W, which makes the features orthonormal: a row's leverage is |W z|^2."""
        first = self.sums.basis.first
        inverse = np.tril(self.work[HIGH, :-1, :-1], -1) + np.eye(len(self.work[0]) - 1)
        return inverse[first:] / np.sqrt(self.pivots[first:-1, None])

    @property
    def inflation(self) -> float:
        """The largest variance inflation factor of the features."""
        variances = np.square(self.whitener).sum(axis=0)
        return float((variances * np.square(self.sums.norms[:-1])).max())

    @property
    def scaled_coefficients(self) -> Array:
        """The double-double multiples of the features that sum to the scaled fit."""
        found = -self.work[: LOW + 1, -1, :-1]
        high, low = found[:, 0]
        found[:, 0] = double_double.add(high, low, self.sums.scaling[SHIFT, -1], 0.0)
        return found

    def dependency(self) -> list[int]:
        """Return the first dependent feature, then those that it depends on."""
        first, norms = self.sums.basis.first, self.sums.norms
        feature = first + int(np.argmin(self.pivots[first:-1] > 0))
        shares = np.abs(self.work[HIGH, feature, :feature]) * norms[:feature]
        partners = [j for j in range(1, feature) if shares[j] > 1e-6 * norms[feature]]
        constant = abs(self.unshifting[0, feature]) * norms[0]
        if first == 0 and feature and constant > 1e-6 * norms[feature]:
            partners.append(0)
        return [feature, *partners]


def solve(sums: Sums, rung: int = SURVEYED) -> Solution:
    """Solve the normal equations of sums taken at this rung of `precision`."""
    basis, count = sums.basis, int(sums.n_obs)
    outcome = _solve(
        sums.gram,
        basis.degrees,
        sums.scaling,
        basis.roundings,
        basis.first,
        rung,
        count,
    )
    return Solution(sums, *outcome)


def residual_coefficients(coefficients: Array, scaling: Array) -> Array:
    """Turn `scaled_coefficients` into those, with the response's, of the residual."""
    found = np.append(-coefficients, [[1.0], [0.0]], axis=1)
    high, low = found[:, 0]
    found[:, 0] = double_double.add(high, low, scaling[SHIFT, -1], 0.0)
    return found


@Kernel
def _solve(
    gram: Array,
    degrees: Integers,
    scaling: Array,
    roundings: Array,
    first: int,
    rung: int,
    n_obs: int,
) -> tuple[int, Array, Array]:
    size = gram.shape[2]
    work, found = np.zeros((4, size, size)), np.zeros(size)
    status = solve_into(
        gram, degrees, scaling, roundings, first, rung, n_obs, work, found
    )
    return status, work, found
