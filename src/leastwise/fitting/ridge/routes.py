"""Chooses the way by the shape of the data. `from_sums` takes what the others leave."""

from typing import Any, NamedTuple

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.fitting.ridge import from_sums
from leastwise.fitting.ridge.dual import regress_dual, span_of
from leastwise.fitting.ridge.from_sums import Regression
from leastwise.fitting.ridge.many_targets import regress_many
from leastwise.models.parse import MAX_TERMS
from leastwise.solve.jit import Array
from leastwise.solve.sums import Sums

#: With fewer columns, the sums are as quick as the dual.
FEWEST_FOR_DUAL = 32
#: The sums multiply targets with each other and solve for each in turn. That is slower
#: than BLAS from so many targets; or from so many coefficients, unless rows abound.
MANY_TARGETS, MANY_COEFFICIENTS = 12, 128


class Data(NamedTuple):
    """Some rows, and how to fit them."""

    #: A matrix; or a list of columns, where one matrix would be a copy or would round.
    X: Any
    Y: Any
    weights: Array | None
    alphas: Array
    has_intercept: bool

    @property
    def columns(self) -> list[Any]:
        return self.X if isinstance(self.X, list) else list(self.X.T)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.Y), len(self.X) if isinstance(self.X, list) else self.X.shape[1]

    def summed(self) -> tuple[Regression, Sums]:
        """Return the answer and the sums of `from_sums`."""
        sums, solutions = from_sums.sum_and_solve(
            [*self.columns, *self.Y.T], self.weights, self.alphas, self.has_intercept
        )
        if sums.n_dropped:
            raise LeastwiseError("A row has a missing value. Remove it, or fill it in.")
        return from_sums.regression_of(solutions), sums


def regress(data: Data) -> tuple[Regression, Sums | Data | None]:
    """Return the answer, and what more rows can be added to.

    That is the sums; or a copy of rows that are too few to be worth summing; or
    nothing, if the sums would be over the limit.
    """
    (n_obs, count), alphas = data.shape, data.alphas
    is_wide = count >= max(n_obs, FEWEST_FOR_DUAL)
    can_be_summed = count + data.has_intercept <= MAX_TERMS
    size = count * len(alphas)
    is_many = can_be_summed and (
        len(alphas) >= MANY_TARGETS
        or (size >= MANY_COEFFICIENTS and size * count > n_obs)
    )
    arrays = _as_floats(data) if is_wide or is_many else None
    about = float(alphas[0]), data.has_intercept
    if arrays and not is_wide and not np.ptp(alphas):
        return regress_many(*arrays, *about) or data.summed()
    if arrays and is_wide:
        found = None if np.ptp(alphas) else regress_dual(*arrays, *about)
        if not can_be_summed:
            return found or _in_span_of_rows(data, *arrays), None
        if found:
            X, Y, weights = map(np.array, arrays)
            return found, data._replace(X=X, Y=Y, weights=weights)
    return data.summed()


def _in_span_of_rows(data: Data, X: Array, Y: Array, weights: Array) -> Regression:
    """Sum the rows in coordinates along themselves, which are few however wide X is."""
    if not np.isfinite(X).all():
        raise LeastwiseError("X has a value that is not finite. Remove it.")
    origin = X[0] * data.has_intercept
    basis, dependent = span_of(rows := X - origin)
    # One column at least is summed, and the shortest answer gives it no slope.
    along = np.pad(rows @ basis, ((0, 0), (0, not basis.shape[1])))
    found, _ = data._replace(X=along, Y=Y, weights=weights).summed()
    slopes = found.slopes[:, : basis.shape[1]] @ basis.T
    intercepts = found.intercepts - slopes @ origin
    return Regression(slopes, intercepts, [] if data.alphas.all() else dependent)


def _as_floats(data: Data) -> tuple[Array, Array, Array] | None:
    """Return X, Y and the weights of the rows that count; None if that would round."""
    parts = [*data.X] if isinstance(data.X, list) else [data.X]
    for part in (*parts, data.Y):
        is_whole = part.dtype.kind in "iu"
        if part.itemsize > 8 or (is_whole and np.abs(part, dtype=float).max() >= 2**53):
            return None
    X = np.array(parts, float).T if isinstance(data.X, list) else data.X
    weights = np.ones(len(X)) if data.weights is None else data.weights
    if not (weights >= 0).all() or not weights.any():
        return None
    X, Y = np.asarray(X, float), np.asarray(data.Y, float)
    if not (counts := weights > 0).all():
        # A row of no weight may still hold a gap, which the sums will meet.
        is_sound = np.isfinite(X[~counts]).all() and np.isfinite(Y[~counts]).all()
        return (X[counts], Y[counts], weights[counts]) if is_sound else None
    return X, Y, weights
