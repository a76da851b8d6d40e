"""A fit's columns and equation, in words that suit an axis or a heading."""

import math
import re
from typing import TYPE_CHECKING

import numpy as np

from leastwise.inference.curve import with_params
from leastwise.inference.surface import mean_square
from leastwise.models import expression as tree
from leastwise.models.expression import Expression, Number, Operation, Variable
from leastwise.models.spelling import spell
from leastwise.wording import printable

if TYPE_CHECKING:
    from leastwise.inference.result import Fit

ALL_DIGITS = 17


def date_text(moment: np.datetime64) -> str:
    """Return a date in ISO form, with no more of the time than it needs."""
    return str(np.datetime_as_string(moment, unit="auto")).replace("T", " ")


def column_name(fit: "Fit", name: str) -> str:
    """Return the caller's own name for one of the model's columns."""
    return printable(fit.problem.labels.get(name, name))


def unit_of(fit: "Fit", name: str) -> str:
    """Return a column's unit, if it has one: "ms", or "days since 2024-01-01"."""
    rows = fit.problem.rows
    if name in rows.origins:
        return f"days since {date_text(rows.origins[name])}"
    return printable(rows.table.units.get(name, ""))


def column_label(fit: "Fit", name: str) -> str:
    """Return a column's name, with its unit unless the name shows it already."""
    shown, unit = column_name(fit, name), unit_of(fit, name)
    stated = re.search(rf"(?<![^\W_]){re.escape(unit)}(?![^\W_])", shown[1:])
    return shown if stated or not unit else f"{shown} ({unit})"


def response_label(fit: "Fit") -> str:
    """Return the label of the model's left side."""
    response = fit.model.response
    if isinstance(response, Variable):
        return column_label(fit, response.name)
    return _spelled(fit, response)


def fitted_equation(fit: "Fit", digits: int = 4) -> str:
    """Return the equation with its numbers, to more digits if its terms cancel."""
    prediction = with_params(fit.model.prediction, fit.params)
    right = _spelled(fit, prediction, max(digits, digits_needed(fit)))
    return f"{_spelled(fit, fit.model.response)} = {right}"


def digits_needed(fit: "Fit") -> int:
    """Return the digits at which rounding moves the curve by under 1% of its range."""
    solution, adjustment = fit.solution, fit.adjustment
    total = solution.tss
    if adjustment is not None and fit.variation.unexplained:
        total = fit.variation.rss / fit.variation.unexplained
    try:
        with np.errstate(all="ignore"):
            sizes = np.abs(fit.mse_root * list(fit.params.values())).max()
    except np.linalg.LinAlgError:
        return 0
    spread = math.sqrt(mean_square(solution, math.sqrt(total)))
    if not (0 < spread < math.inf and 0 < sizes < math.inf):
        return 0
    return min(math.ceil(math.log10(sizes) - math.log10(spread) + 2.7), ALL_DIGITS)


def _spelled(fit: "Fit", expression: Expression, digits: int | None = None) -> str:
    names: dict[Expression, Expression] = {
        Variable(name): Variable(label) for name, label in fit.problem.labels.items()
    }
    named = tree.substitute(_with_levels(fit, expression), names)
    return printable(re.sub(r"`(\[[^`]*\])`", r"\1", spell(named, digits)))


def _with_levels(fit: "Fit", node: Expression) -> Expression:
    """Write each indicator with its level's name, in the place of its index."""
    if not isinstance(node, Operation):
        return node
    match node:
        case Operation("==", (Variable(name), Number(value))):
            levels = fit.model.levels.get(name)
            level = levels[int(value)] if levels else f"{value:.15g}"
            return Variable(f"[{name} = {level}]")
    return Operation(node.operator, tuple(_with_levels(fit, o) for o in node.operands))
