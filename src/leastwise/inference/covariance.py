"""How sure a fit is of its parameters and of its curve."""

from dataclasses import dataclass, replace

import numpy as np

from leastwise.solve.jit import Array


@dataclass(frozen=True, eq=False)
class Covariance:
    """The covariance of the parameters is F S S' F'.

    F is the `factor`. S is the `sandwich` if there is one, and otherwise `scale` times
    the identity. Both are in the scaled unit of the fit's `Variation`.
    """

    factor: Array
    #: W, which makes the curve's Jacobian z orthonormal: a row's leverage is |W z|².
    whitener: Array
    #: The standard deviation of an error of weight 1.
    scale: float
    #: Of Student's t; infinite where `scale` was given, not estimated.
    dof: float
    sandwich: Array | None = None
    #: What a summary calls errors that come from the sandwich, such as "HC3".
    name: str = ""

    @property
    @np.errstate(all="ignore")
    def standard_errors(self) -> Array:
        """The standard error of each parameter."""
        return _lengths(self._spread(self.factor.T))

    @property
    @np.errstate(all="ignore")
    def matrix(self) -> Array:
        """The covariance matrix of the parameters."""
        root = np.ascontiguousarray(self.root)
        return root.T @ root

    @property
    @np.errstate(all="ignore")
    def root(self) -> Array:
        """R, with a column for each parameter, such that R'R is their covariance."""
        return self._spread(self.factor.T)

    def of_combination(self, multiples: Array) -> float:
        """Return the standard error of a sum of these multiples of the parameters."""
        used = np.flatnonzero(multiples)
        with np.errstate(all="ignore"):
            return float(_lengths(self._spread(multiples[used] @ self.factor[used])))

    @np.errstate(all="ignore")
    def of_curve(self, jacobian: Array) -> Array:
        """Return the curve's standard error at each row of an unweighted Jacobian."""
        whitened = self.whitener @ jacobian
        if self.sandwich is None:
            return _lengths(whitened, quick=True) * self.scale
        return _lengths(self._spread(whitened), quick=True)

    @np.errstate(all="ignore")
    def wald(self, effects: Array, directions: Array) -> float:
        """Return the chi-square of `effects` being 0 along orthonormal columns."""
        along, spread = effects @ directions, self._spread(directions)
        if not np.isfinite(spread).all() or np.linalg.matrix_rank(spread) < len(along):
            return float("nan")
        return float(along @ np.linalg.solve(spread.T @ spread, along))

    def sandwiched(self, meat: Array, dof: float, name: str) -> Covariance:
        """Return the covariance in which the whitened scores have covariance `meat`."""
        sandwich = meat * np.nan
        if np.isfinite(meat).all():
            variances, directions = np.linalg.eigh(meat)
            sandwich = directions * np.sqrt(np.maximum(variances, 0.0))
        return replace(self, sandwich=sandwich, dof=dof, name=name)

    def _spread(self, whitened: Array) -> Array:
        return (
            whitened * self.scale
            if self.sandwich is None
            else self.sandwich.T @ whitened
        )


def _lengths(columns: Array, quick: bool = False) -> Array:
    """Return the length of each column, without overflow."""
    if quick:
        lengths: Array = np.sqrt(np.einsum("ij,ij->j", columns, columns))
        if not np.isinf(lengths).any():
            return lengths
    return np.asarray(np.hypot.reduce(np.abs(columns)))
