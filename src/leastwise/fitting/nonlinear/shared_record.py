"""Checks a minimum of many levels' curves, and finds its covariance."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve_triangular

from leastwise.errors import LeastwiseError
from leastwise.fitting.constrained import bound_notes
from leastwise.inference.covariance import Covariance
from leastwise.inference.curve import Curve
from leastwise.inference.record import Record
from leastwise.inference.variation import variation_of
from leastwise.models import expression as tree
from leastwise.models.calculus import derivative
from leastwise.models.expression import Parameter
from leastwise.models.model import Model
from leastwise.problem.arguments import Problem
from leastwise.problem.design import Features
from leastwise.problem.misfit import Misfit, pooled
from leastwise.solve.jit import Array
from leastwise.solve.levenberg import symmetric_factor
from leastwise.solve.sums import Sums
from leastwise.tables.numeric import DOUBLE_ROUNDING

#: A parameter with less than this share of its effect to itself is not determined.
INDEPENDENT = 1e-12
MOST_STEPS = 30
REMEDY = (
    "Fix or bound that parameter, share it among the levels, or leave out a level "
    "whose rows do not show the curve."
)


def shared_record(
    problem: Problem, misfit: Misfit, point: Array, limits: Array
) -> Record:
    """Take Gauss-Newton steps to the minimum, or refuse a point that is near none."""
    model, (low, high) = problem.model, limits
    is_free = (low < point) & (point < high)
    free, names = np.flatnonzero(is_free), np.array(model.parameters, object)
    weighted, previous = misfit.response * misfit.roots, np.inf
    for _ in range(MOST_STEPS):
        slopes, errors = (
            misfit.jacobian(point, sparse=True)[:, free],
            misfit.residuals(point),
        )
        factor, sizes = _factored(slopes, names[free], point[free])
        step = factor.solve(slopes.T @ errors / sizes) / sizes
        effect, norm = np.linalg.norm(slopes @ step), np.linalg.norm(errors)
        rounding = 1e-14 * np.linalg.norm(weighted)
        if effect > 1e-4 * norm + 1e3 * rounding:
            place = free[np.argmax(np.abs(step / point[free]))]
            raise LeastwiseError(
                f"The fit did not converge: {names[place]} was still drifting at "
                f"{point[place]:.4g}. {REMEDY}"
            )
        if effect <= 1e-11 * norm + rounding or effect >= previous:
            break
        point[free], previous = (
            np.clip(point[free] + step, *limits[:, free]),
            float(effect),
        )
    params = dict(zip(model.parameters, point.tolist(), strict=True))
    features = _tangent(model, params, is_free)
    columns = sparse.hstack([misfit.roots[:, None], slopes, weighted[:, None]], "csc")
    gram = np.zeros((2, features.size, features.size))
    gram[0] = sparse.triu(columns.T @ columns).toarray()
    scaling, numbers = np.outer([1.0, 0.0], np.ones(features.size)), misfit.numbers
    basis = features.basis(dict.fromkeys(model.fields, DOUBLE_ROUNDING))
    sums = Sums(
        basis, scaling, gram, numbers.length, numbers.n_dropped, numbers.log_weight
    )
    mean = weighted @ misfit.roots / (misfit.roots @ misfit.roots)
    rss, total = (
        float(errors @ errors),
        float(np.square(weighted - mean * misfit.roots).sum()),
    )
    variation = variation_of(
        sums, len(free), problem.has_sigma, rss, total - rss, True, total
    )
    inverse = spsolve_triangular(
        factor.L.tocsr(), np.eye(len(free)), unit_diagonal=True
    )
    whitener = inverse[:, factor.perm_r] / np.sqrt(factor.U.diagonal())[:, None] / sizes
    whole = np.repeat(np.where(low == high, 0.0, np.nan)[:, None], len(free), axis=1)
    whole[free] = whitener.T
    dof = np.inf if problem.has_sigma else variation.dof
    covariance = Covariance(
        whole, np.pad(whitener, [(0, 0), (1, 0)]), float(variation.error_scale), dof
    )
    held = {name: params[name] for name in names[~is_free & (low < high)]}
    curve = Curve(model, params, features, scaling)
    return Record(problem, sums, curve, variation, covariance, bound_notes(held))


def _factored(slopes: Any, names: Any, values: Array) -> tuple[Any, Array]:
    """Factor the Gram matrix of columns scaled to 1; return their lengths too."""
    gram = slopes.T @ slopes
    sizes = np.sqrt(gram.diagonal())
    shares = np.where((sizes > 0) & np.isfinite(sizes), 1.0, 0.0)
    if shares.all():
        unit = sparse.diags_array(1 / sizes)
        factor = symmetric_factor(
            unit @ gram @ unit + 4e-16 * sparse.eye_array(len(sizes))
        )
        shares = factor.U.diagonal()[factor.perm_r]
    if not shares[place := int(np.argmin(shares))] > INDEPENDENT:
        raise LeastwiseError(
            f"The data do not determine {names[place]}: near {values[place]:.4g}, it "
            f"makes no difference that the others cannot undo. {REMEDY}"
        )
    return factor, sizes


def _tangent(model: Model, params: dict[str, float], is_free: Any) -> Features:
    """Return a feature for each free parameter: the curve's derivative by it."""
    plain = pooled(model)
    leaves: dict[Any, Any] = {Parameter(node.name): node for node in model.indexed}
    slopes = {}
    for name in plain.parameters:
        slope = tree.substitute(derivative(plain.prediction, Parameter(name)), leaves)
        slopes[name] = slope = tree.with_params(slope, params)
        if node := leaves.get(Parameter(name)):
            each = enumerate(node.names)
            slopes |= {own: tree.multiply(node.indicator(k), slope) for k, own in each}
    variables = [
        slopes[n] for n, free in zip(model.parameters, is_free, strict=True) if free
    ]
    degrees = np.ones(len(variables) + 1, np.int64)
    return Features((*variables, model.response), degrees, False, tree.ZERO)
