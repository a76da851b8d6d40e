"""The named models: each an alias for an equation."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.models import expression as tree
from leastwise.models.equation import read_equation
from leastwise.models.expression import Expression, Operation, Parameter, Variable
from leastwise.models.function import Function
from leastwise.models.model import Model, check_terms
from leastwise.models.parse import MAX_DEGREE, parse
from leastwise.models.spelling import spell

EQUATIONS = {
    "line": "y = m*x + b",
    "quadratic": "y = a*x^2 + b*x + c",
    "cubic": "y = a*x^3 + b*x^2 + c*x + d",
    "log": "y = a*log(x) + b",
    "nlogn": "y = a*x*log(x) + b",
    "power": "y = a*x^k",
    "exponential": "y = a*exp(k*x)",
    "decay": "y = a*exp(-k*x) + c",
    "gaussian": "y = a*exp(-(x - mu)^2/(2*sigma^2)) + c",
    "lorentzian": "y = a*w^2/((x - mu)^2 + w^2) + c",
    "logistic": "y = a/(1 + exp(-k*(x - x0))) + c",
    "dose-response": "y = bottom + (top - bottom)/(1 + (ec50/x)^hill)",
    "michaelis-menten": "y = vmax*x/(km + x)",
    "sine": "y = a*sin(2*pi*f*x + phase) + c",
    "broken-line": "y = m1*min(x - x0, 0) + m2*max(x - x0, 0) + y0",
}
HEIGHTS = {"logistic": "a", "dose-response": "top - bottom"}


def is_name(text: str) -> bool:
    """Whether the text is meant as a name, not as an equation or a formula."""
    return "=" not in text and "~" not in text


def is_formula(text: str) -> bool:
    """Whether the text has a tilde that is not part of a name."""
    return "~" in text and "~" in re.sub("`[^`]*`", "", text)


def equation_of(name: str) -> str:
    """Return the equation that a name stands for."""
    key = name.strip().lower()
    if key in EQUATIONS:
        return EQUATIONS[key]
    if not (order := re.fullmatch(r"poly([0-9]{1,9})", key)):
        raise LeastwiseError(
            f"{name[:200]!r} is not a named model.{did_you_mean(key[:50], EQUATIONS)} "
            f"Choose from {', '.join(EQUATIONS)} and poly0 to poly{MAX_DEGREE}, or "
            "write an equation such as y = m*x + b."
        )
    check_degree(degree := int(order[1]))
    terms = ["b0", "b1*x", *(f"b{k}*x^{k}" for k in range(2, degree + 1))]
    return "y = " + " + ".join(terms[: degree + 1])


def check_degree(degree: int) -> None:
    """Refuse a polynomial of a degree past the limit."""
    if degree > MAX_DEGREE:
        raise LeastwiseError(
            f"A polynomial of degree {degree} is past the limit of {MAX_DEGREE}. "
            "Choose a lower degree."
        )


@lru_cache(maxsize=256)
def named_model(name: str, x: str = "x", y: str = "y") -> Model:
    """Return a named model of one column against another."""
    plain = read_equation(equation_of(name), ("x", "y"))
    height = HEIGHTS.get(name.strip().lower())
    model = _model(y, on_column(plain, x).prediction)
    return replace(model, height=parse(height, ())) if height else model


def function_model(
    function: Function, parameters: Iterable[str], xs: Iterable[str], y: str
) -> Model:
    """Return the model that calls a function on these columns."""
    operands: tuple[Any, ...] = *map(Variable, xs), *map(Parameter, parameters)
    return _model(y, Operation(function, operands))


def on_column(model: Model, x: str) -> Model:
    """Return a model in x with another column in its place."""
    sides = model.response, model.prediction
    left, right = (tree.substitute(s, {Variable("x"): Variable(x)}) for s in sides)
    return Model(f"{spell(left)} = {spell(right)}", left, right)


@lru_cache(maxsize=32)
def plane(predictors: tuple[str, ...], y: str = "y") -> Model:
    """Return y = b + m1*x1 + m2*x2 + ... for these columns."""
    check_terms(len(predictors) + 1)
    slopes = [
        tree.multiply(Parameter(f"m{number}"), Variable(name))
        for number, name in enumerate(predictors, 1)
    ]
    return _model(y, tree.add(Parameter("b"), *slopes))


def _model(y: str, prediction: Expression) -> Model:
    return Model(f"{spell(Variable(y))} = {spell(prediction)}", Variable(y), prediction)
