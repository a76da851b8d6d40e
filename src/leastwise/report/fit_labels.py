"""A fit's equation with its numbers, for a title or a heading."""

import math

import numpy as np

from leastwise.inference.naming import spelled
from leastwise.inference.result import Fit, record_of
from leastwise.inference.surface import mse_root, response_spread
from leastwise.models.expression import with_params

ALL_DIGITS = 17


def fitted_equation(fit: Fit, digits: int = 4) -> str:
    """Return the equation with its numbers, to more digits if its terms cancel."""
    problem = record_of(fit).problem
    prediction = with_params(fit.model.prediction, fit.params)
    right = spelled(problem, prediction, max(digits, digits_needed(fit)))
    return f"{spelled(problem, fit.model.response)} = {right}"


def named_equation(fit: Fit) -> str:
    """Return the equation with its parameters' names."""
    problem = record_of(fit).problem
    sides = fit.model.response, fit.model.prediction
    return " = ".join(spelled(problem, side) for side in sides)


def digits_needed(fit: Fit) -> int:
    """Return the digits at which rounding moves the curve by under 1% of its range."""
    record = record_of(fit)
    try:
        with np.errstate(all="ignore"):
            sizes = np.abs(mse_root(record) * list(fit.params.values())).max()
    except np.linalg.LinAlgError:
        return 0
    spread = response_spread(record)
    if not (1e-300 < spread < math.inf and 0 < sizes < math.inf):
        return 0
    return min(math.ceil(math.log10(sizes) - math.log10(spread) + 2.7), ALL_DIGITS)
