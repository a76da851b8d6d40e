"""Batch gradient descent on sums: an epoch costs p^2, whatever the rows."""

from collections.abc import Iterator

import numpy as np

from leastwise.solve.features import HIGH, SCALE, SHIFT
from leastwise.solve.jit import Array
from leastwise.solve.solution import solve
from leastwise.solve.sums import Sums, coefficient_exponents

EPSILON = 2.0**-52


def raw_mean_products(sums: Sums) -> Array:
    """Return the mean cross-products of the unshifted features, in the data's units."""
    back = _expansion(sums, -1.0)
    exponents = coefficient_exponents(sums.scaling, sums.basis.degrees)
    with np.errstate(all="ignore"):
        units = np.ldexp(1 / sums.scaling[SCALE, -1], -np.append(exponents, 0))
        return np.asarray(back.T @ _mean_products(sums) @ back * np.outer(units, units))


def textbook_path(hessian: Array, pull: Array, rate: float, epochs: int) -> Array:
    """Return each p of p = p - rate * (hessian @ p - pull), starting from zero.

    The step is affine, so the first m epochs give the next m in one product. The
    change that m epochs make is kept apart from the identity, which would swamp it.
    """
    path = np.zeros((epochs + 1, len(pull)))
    with np.errstate(all="ignore"):
        change, done = -rate * hessian, 1
        path[1:2] = rate * pull
        while done < epochs:
            early = path[1 : min(done, epochs - done) + 1]
            path[done + 1 : done + 1 + len(early)] = early + early @ change + path[done]
            change, done = 2 * change + change @ change, 2 * done
    return path


def conjugate_steps(sums: Sums) -> Iterator[Array]:
    """Yield the coefficients after each epoch, until the gradient is only rounding.

    This is the conjugate gradient method (Hestenes and Stiefel, 1952). It starts from
    zero, on features centred and scaled to unit variance. Each step goes to the lowest
    point along its direction, so the error never rises.
    """
    first, products = sums.basis.first, _mean_products(sums)
    standard = np.eye(len(products))
    if sums.basis.has_intercept:
        standard[0, 1:-1] = -products[0, 1:-1]
    products = standard.T @ products @ standard
    spread = np.sqrt(products.diagonal()[first:-1])
    hessian = products[first:-1, first:-1] / np.outer(spread, spread)
    pull = products[first:-1, -1] / spread
    unshifted = (_expansion(sums, 1.0) @ standard)[:-1]
    to_raw = unshifted[:, first:-1] / spread
    exponents = coefficient_exponents(sums.scaling, sums.basis.degrees)
    point = np.zeros(len(pull))
    point[0] = -sums.scaling[SHIFT, -1]
    gradient = hessian @ point - pull
    direction = -gradient
    while (curvature := direction @ hessian @ direction) > 0:
        point = point - (gradient @ direction) / curvature * direction
        yield np.ldexp(to_raw @ point - unshifted[:, -1], exponents)
        gradient = hessian @ point - pull
        rounding = EPSILON * (np.abs(hessian) @ np.abs(point) + np.abs(pull))
        if np.linalg.norm(gradient) <= np.linalg.norm(rounding):
            return
        direction = (gradient @ hessian @ direction) / curvature * direction - gradient


def _mean_products(sums: Sums) -> Array:
    upper = sums.gram.sum(axis=0) / sums.total_weight
    return np.asarray(upper + np.triu(upper, 1).T)


def _expansion(sums: Sums, sign: float) -> Array:
    """Return the matrix whose column k writes feature k in unshifted powers.

    With `sign` -1 it goes the other way.
    """
    # Orthonormal features leave nothing to eliminate, only the shifts to undo.
    identity, scaling = np.zeros_like(sums.gram), sums.scaling.copy()
    np.fill_diagonal(identity[HIGH], 1.0)
    scaling[SHIFT] *= sign
    basis = sums.basis._replace(roundings=np.zeros_like(sums.basis.roundings))
    return solve(Sums(basis, scaling, identity, 0)).unshifting
