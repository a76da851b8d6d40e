"""A fit's columns, in words that suit a note, an axis or a heading."""

import re

import numpy as np

from leastwise.models import expression as tree
from leastwise.models.expression import Expression, Variable
from leastwise.models.spelling import spell
from leastwise.problem.arguments import Problem
from leastwise.wording import printable


def date_text(moment: np.datetime64) -> str:
    """Return a date in ISO form, with no more of the time than it needs."""
    return str(np.datetime_as_string(moment, unit="auto")).replace("T", " ")


def column_name(problem: Problem, name: str) -> str:
    """Return the caller's own name for one of the model's columns."""
    return printable(problem.labels.get(name, name))


def unit_of(problem: Problem, name: str) -> str:
    """Return a column's unit, if it has one: "ms", or "days since 2024-01-01"."""
    rows = problem.rows
    if name in rows.origins:
        return f"days since {date_text(rows.origins[name])}"
    return printable(rows.table.units.get(name, "")) if name in rows.fields else ""


def column_label(problem: Problem, name: str) -> str:
    """Return a column's name, with its unit unless the name shows it already."""
    shown, unit = column_name(problem, name), unit_of(problem, name)
    stated = re.search(rf"(?<![^\W_]){re.escape(unit)}(?![^\W_])", shown[1:])
    return shown if stated or not unit else f"{shown} ({unit})"


def response_label(problem: Problem) -> str:
    """Return the label of the model's left side."""
    response = problem.model.response
    if isinstance(response, Variable):
        return column_label(problem, response.name)
    return spelled(problem, response)


def spelled(problem: Problem, expression: Expression, digits: int | None = None) -> str:
    """Return the text of an expression, in the caller's names for its columns."""
    names: dict[Expression, Expression] = {
        Variable(name): Variable(label) for name, label in problem.labels.items()
    }
    return printable(spell(tree.substitute(expression, names), digits))
