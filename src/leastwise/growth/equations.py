"""The equation of one class, fitted to a series."""

import math
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from leastwise.growth.classes import Floats, GrowthClass

CONSTANT = GrowthClass()


@dataclass(frozen=True)
class CostCurve:
    """A sum of terms, the leading one first. Call it with sizes to get costs."""

    terms: tuple[GrowthClass, ...]
    coefficients: tuple[float, ...]

    def __call__(self, sizes: ArrayLike) -> Floats:
        at = np.maximum(np.asarray(sizes, dtype=float), 1e-300)
        total = np.zeros_like(at)
        with np.errstate(over="ignore", invalid="ignore"):
            for term, coefficient in zip(self.terms, self.coefficients, strict=True):
                if coefficient:
                    logs = term.log_cost(at) + math.log(abs(coefficient))
                    total = total + math.copysign(1, coefficient) * np.exp(logs)
        return np.where(np.isnan(total), np.inf, np.maximum(total, 0))

    def model(self) -> str:
        """Return the equation as `leastwise.fit` reads it: "y = a*x*log(x) + b"."""
        parts = []
        for name, term in zip("abcdefgh", self.terms, strict=False):
            factors = [name]
            if term.factorial:
                # Stirling's series, good to 0.2% from x = 1 and 1e-5 from x = 20.
                factors.append("sqrt(2*pi*x)*exp(x*log(x) - x + 1/(12*x))")
            if term.base > 1:
                factors.append(f"{term.base:g}^x")
            if term.power:
                factors.append("x" if term.power == 1 else f"x^{term.power:g}")
            parts.append("*".join(factors + ["log(x)"] * term.logs))
        return f"y = {' + '.join(parts)}"


def lower_terms(growth: GrowthClass) -> tuple[GrowthClass, ...]:
    """Return the terms that commonly come with a leading one, steepest first."""
    if growth == CONSTANT:
        return ()
    if growth.logs and growth.power:
        return replace(growth, logs=0), CONSTANT
    if growth.power > 1 and growth.power % 1:
        return GrowthClass(power=math.floor(growth.power)), CONSTANT
    if growth.power >= 2 and growth.power == int(growth.power):
        return tuple(GrowthClass(power=p) for p in range(int(growth.power) - 1, -1, -1))
    return (CONSTANT,)


def solve_terms(
    terms: tuple[GrowthClass, ...], sizes: Floats, costs: Floats, sigma: Floats
) -> tuple[CostCurve, float]:
    """Return the least-squares curve with these terms, and its sum of squares."""
    logs = np.column_stack([term.log_cost(sizes) for term in terms])
    logs -= np.log(sigma)[:, None]
    scales = logs.max(axis=0)
    design = np.exp(logs - scales)
    solution = np.linalg.lstsq(design, costs / sigma)[0]
    squares = float(np.sum((design @ solution - costs / sigma) ** 2))
    coefficients = solution * np.exp(np.minimum(-scales, 600))
    return CostCurve(terms, tuple(coefficients.tolist())), squares


def fit_curve(
    growth: GrowthClass, sizes: Floats, costs: Floats, sigma: Floats
) -> CostCurve:
    """Fit a class with those lower terms that are positive and earn their place."""
    lower = lower_terms(growth)
    lower = lower[:1] + lower[1:][-1:]
    best, least = solve_terms((growth,), sizes, costs, sigma)
    chance = 1 + 2 / len(sizes)
    for count in range(1, min(len(lower), len(sizes) - 2) + 1):
        for extra in combinations(lower, count):
            curve, squares = solve_terms((growth, *extra), sizes, costs, sigma)
            # An overhead need only beat chance; any other term has to halve the error.
            squares *= math.prod(chance if term == CONSTANT else 2 for term in extra)
            if min(curve.coefficients) > 0 and squares < least - 1e-20:
                best, least = curve, squares
    return best
