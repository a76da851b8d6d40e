"""The mean squared error as a function of the parameters."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.inference import curve, influence
from leastwise.inference.fingerprint import fitted_rows
from leastwise.inference.variation import rescaled
from leastwise.problem.rows import Numbers
from leastwise.solve.jit import Array
from leastwise.solve.solution import Solution

if TYPE_CHECKING:
    from leastwise.inference.result import Fit


def mean_square(solution: Solution, norm: float) -> float:
    """Return the weighted mean square of residuals with this norm in solution units."""
    exponent = solution.exponent + solution.root_exponent
    root = rescaled(norm / math.sqrt(solution.total_weight), exponent)
    return root * root


def mse_root(fit: "Fit") -> Array:
    """Return R, such that a step d from the parameters adds |R d|² to the error."""
    solution = fit.solution
    root = np.linalg.inv(fit.factor) / math.sqrt(solution.total_weight)
    with np.errstate(over="ignore"):
        return np.ldexp(root, solution.exponent + solution.root_exponent)


def mse_at(fit: "Fit", given: Any, data: Any) -> float:
    """Return the error of any parameters; a linear fit needs no rows for it."""
    params = _all_params(fit.params, given)
    if fit.adjustment is None:
        away = [params[name] - best for name, best in fit.params.items()]
        excess = np.linalg.solve(fit.factor, away).tolist()
        norm = math.hypot(math.sqrt(fit.solution.rss), *excess)
        return mean_square(fit.solution, math.inf if math.isnan(norm) else norm)
    rows = fitted_rows(fit, data)

    def batch_norm(numbers: Numbers) -> float:
        residuals = curve.residuals_at(fit, params, rows, numbers)
        errors = np.abs(influence.weighted(fit, numbers, residuals))
        largest = float(errors.max(initial=0.0))
        if not 0 < largest < math.inf:
            return largest
        return largest * float(np.linalg.norm(errors / largest))

    norms = influence.each_batch(fit, rows, batch_norm)
    return mean_square(fit.solution, math.hypot(*norms))


def _all_params(best: Mapping[str, float], given: Any) -> dict[str, float]:
    """Read a mapping of some parameters, or a sequence of all of them."""
    names = ", ".join(best)
    try:
        pairs = given.items() if hasattr(given, "items") else None
        chosen = {n: float(v) for n, v in pairs or zip(best, given, strict=not pairs)}
    except (TypeError, ValueError, OverflowError):
        raise LeastwiseError(
            f"{given!r:.80} does not give a number for each of {names}. Pass a dict "
            "by name, or a list in that order."
        ) from None
    for name, value in chosen.items():
        if name not in best:
            raise LeastwiseError(
                f"{name!r} is not a parameter.{did_you_mean(str(name), best)} "
                f"The parameters are {names}."
            )
        if not math.isfinite(value):
            raise LeastwiseError(f"{name} is {value}. Give it a finite value.")
    return {**best, **chosen}
