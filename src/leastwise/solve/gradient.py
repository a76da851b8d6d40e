"""Batch gradient descent on moments: an epoch costs p^2, whatever the rows."""

from collections.abc import Iterator

import numpy as np

from leastwise.solve.features import HIGH, SCALE, SHIFT
from leastwise.solve.jit import Array
from leastwise.solve.ldl import RAW
from leastwise.solve.moments import Moments
from leastwise.solve.solution import Solution, solve


def _expansion(solution: Solution, sign: float) -> Array:
    """Return the matrix whose column k writes feature k in unshifted powers.

    With `sign` -1 it goes the other way.
    """
    # Orthonormal features leave nothing to eliminate, only the shifts to undo.
    identity, scaling = np.zeros_like(solution.moments.gram), solution.scaling.copy()
    np.fill_diagonal(identity[HIGH], 1.0)
    scaling[SHIFT] *= sign
    basis = solution.basis._replace(roundings=np.zeros_like(solution.basis.roundings))
    expansion: Array = solve(Moments(identity, 0), basis, scaling).work[RAW]
    return expansion


def _mean_products(solution: Solution) -> Array:
    upper = solution.moments.gram.sum(axis=0) / solution.total_weight
    products: Array = upper + np.triu(upper, 1).T
    return products


def raw_mean_products(solution: Solution) -> Array:
    """Return the mean cross-products of the unshifted features, in the data's units."""
    back = _expansion(solution, -1.0)
    with np.errstate(all="ignore"):
        units = np.ldexp(
            1 / solution.scaling[SCALE, -1], -np.append(solution.exponents, 0)
        )
        products: Array = (
            back.T @ _mean_products(solution) @ back * np.outer(units, units)
        )
    return products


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


def scaled_steps(solution: Solution) -> Iterator[Array]:
    """Yield the coefficients after each epoch of a descent that needs no settings.

    It starts from zero, on features centred and scaled to unit variance. Each step
    goes to the lowest point along the conjugate gradient, so the error never rises.
    """
    first, products = solution.basis.first, _mean_products(solution)
    standard = np.eye(len(products))
    if first == 0:
        standard[0, 1:-1] = -products[0, 1:-1]
    products = standard.T @ products @ standard
    spread = np.sqrt(products.diagonal()[first:-1])
    hessian = products[first:-1, first:-1] / np.outer(spread, spread)
    pull = products[first:-1, -1] / spread
    unshifted = (_expansion(solution, 1.0) @ standard)[:-1]
    to_raw, exponents = unshifted[:, first:-1] / spread, solution.exponents
    point = np.zeros(len(pull))
    point[0] = -solution.scaling[SHIFT, -1]
    gradient = hessian @ point - pull
    direction = -gradient
    while (curvature := direction @ hessian @ direction) > 0:
        point = point - (gradient @ direction) / curvature * direction
        yield np.ldexp(to_raw @ point - unshifted[:, -1], exponents)
        gradient = hessian @ point - pull
        direction = (gradient @ hessian @ direction) / curvature * direction - gradient
