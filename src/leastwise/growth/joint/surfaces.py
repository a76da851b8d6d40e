"""The equation of a class of several sizes, fitted to all the points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
lazy from scipy.optimize import nnls

from leastwise.growth.classes import Floats, GrowthClass
from leastwise.growth.joint.products import ONE, JointClass, Term

#: A term that is never the first of these parts of the cost is left out.
NEEDED, WEIGHTY = 0.05, 0.25


@dataclass(frozen=True)
class CostSurface:
    """A sum of terms. Call it with a row of sizes for each point."""

    terms: tuple[Term, ...]
    coefficients: tuple[float, ...]
    #: The root mean square of its errors, in logs.
    error: float
    #: The terms that make up a good part of the cost at some point.
    weighty: frozenset[Term]

    def __call__(self, points: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.asarray(
                np.exp(_log_costs(self.terms, points)) @ self.coefficients
            )


def fit_surface(
    growth: JointClass, points: Floats, costs: Floats, lean: float = 0
) -> CostSurface:
    """Fit the class's terms and those below them, none negative, by relative error.

    Each point is weighted by its cost to the power `lean`.
    """
    lower = {one for term in growth.terms for one in product(*map(_below, term))}
    terms = [*growth.terms, *sorted(lower - set(growth.terms), reverse=True)]
    logs = _log_costs(terms, points) - np.log(costs)[:, None]
    scales = logs.max(axis=0)
    design = np.exp(logs - scales)
    weights = (costs / costs.max()) ** lean
    shares = nnls(design * weights[:, None], weights, maxiter=100 * len(terms))[0]
    kept = np.flatnonzero(shares >= min(NEEDED, shares.max()))
    shares = nnls(
        design[:, kept] * weights[:, None], weights, maxiter=100 * len(terms)
    )[0]
    errors = np.log(np.maximum(design[:, kept] @ shares, 1e-9))
    coefficients = shares * np.exp(np.minimum(-scales[kept], 600))
    return CostSurface(
        tuple(terms[k] for k in kept),
        tuple(coefficients.tolist()),
        float(np.sqrt(np.mean(errors**2))),
        frozenset(terms[k] for k in kept[shares >= WEIGHTY]),
    )


def _below(factor: GrowthClass) -> set[GrowthClass]:
    powers = {GrowthClass(power=float(p)) for p in range(int(factor.power) + 1)}
    return {factor, replace(factor, logs=0), ONE, *powers}


def _log_costs(terms: Sequence[Term], points: Floats) -> Floats:
    sizes = np.maximum(points, 1).T
    columns = [
        sum(
            f.log_cost(np.maximum(n, 2) if f.logs else n)
            for f, n in zip(term, sizes, strict=True)
        )
        for term in terms
    ]
    return np.column_stack(columns)


def within_reach(growth: JointClass, points: Floats) -> JointClass:
    """Drop any term with a logarithm that stays under another wherever there is input.

    A builder that needs k <= n makes `n log k + k log k` the same as `n log k`.
    """
    logs = dict(zip(growth.terms, _log_costs(growth.terms, points).T, strict=True))
    for term in growth.terms[::-1]:
        others = (cost for other, cost in logs.items() if other != term)
        if any(f.logs for f in term) and any(
            (logs[term] < c + 0.5).all() for c in others
        ):
            del logs[term]
    return JointClass(growth.names, tuple(logs))
