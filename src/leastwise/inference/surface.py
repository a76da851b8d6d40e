"""The mean squared error as a function of the parameters."""

import math
from typing import Any

import numpy as np

from leastwise.inference import influence
from leastwise.inference.fingerprint import fitted_rows
from leastwise.inference.record import Record
from leastwise.problem.parameters import values_by_name
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.jit import Array


def mse_root(record: Record) -> Array:
    """Return R, such that a step d from the parameters adds |R d|² to the error.

    That is exact for linear least squares, and otherwise holds for small steps.
    """
    variation, factor = record.variation, record.covariance.factor
    # A parameter that was held has a row of zeros or of nan, and gets a column of 0.
    free = np.nan_to_num(factor).any(axis=1) | (len(factor) == len(factor.T))
    root = np.zeros(factor.T.shape)
    root[:, free] = np.linalg.inv(factor[free]) / math.sqrt(variation.total_weight)
    with np.errstate(over="ignore"):
        return np.asarray(np.ldexp(root, -variation.response_exponent))


def response_spread(record: Record) -> float:
    """Return the root mean square of the response's variation; 0 if it has none."""
    variation = record.variation
    if not variation.total > 0:
        return 0.0
    return math.sqrt(variation.mean_square(math.sqrt(variation.total))) or 1e-300


def mse_at(record: Record, given: Any, data: Any) -> float:
    """Return the error of any parameters; linear least squares needs no rows for it."""
    variation, best = record.variation, record.curve.params
    params = {**best, **values_by_name("mse_at", given, list(best))}
    if record.problem.is_quadratic:
        away = [params[name] - value for name, value in best.items()]
        excess = np.linalg.solve(record.covariance.factor, away).tolist()
        norm = math.hypot(math.sqrt(variation.rss), *excess)
        return float(variation.mean_square(math.inf if math.isnan(norm) else norm))
    rows, curve = fitted_rows(record, data), record.curve.at(params)

    def length(numbers: Numbers) -> float:
        residuals = curve.residuals(rows, numbers)
        errors = np.abs(variation.scaled(residuals, numbers.root_weight))
        largest = float(errors.max(initial=0.0))
        if not 0 < largest < math.inf:
            return largest
        return largest * float(np.linalg.norm(errors / largest))

    lengths = influence.each_piece(record, rows, length)
    return float(variation.mean_square(math.hypot(*lengths)))
