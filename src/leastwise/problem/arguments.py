"""Turns the arguments of `fit` into a model and its rows, checking them once."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.models import expression as tree
from leastwise.models.calculus import derivative
from leastwise.models.equation import categories, per_level, read_equation
from leastwise.models.expression import Expression, Labels, Variable
from leastwise.models.function import operator_of, starts_of
from leastwise.models.model import Model
from leastwise.models.named import (
    equation_of,
    function_model,
    is_formula,
    is_name,
    named_model,
    on_column,
    plane,
)
from leastwise.models.spelling import spell
from leastwise.problem.loss import SQUARES, Loss
from leastwise.problem.parameters import FREE, Constraints
from leastwise.problem.rows import Rows
from leastwise.problem.weighting import PLUS_MINUS, read_weighting
from leastwise.solve.jit import compiler
from leastwise.tables.numeric import earliest_dates
from leastwise.tables.recognise import named_table, paired_table
from leastwise.tables.returning import library_of
from leastwise.tables.table import Table
from leastwise.tables.view import without
from leastwise.wording import listed
lazy from leastwise.models.formula import Formula
lazy from leastwise.problem.levels import formula_model, formula_on, levels_in
lazy from leastwise.tables.columns import choose_pair

#: Asks for the errors that are written in a column's own cells.
WRITTEN = ("±", "+-", "+/-")


class Problem(NamedTuple):
    """A model, the rows to fit it to, and the loss to minimise."""

    model: Model
    rows: Rows
    #: The caller's own name for a column that the model calls x or y.
    labels: Mapping[str, str] = {}
    #: The columns, in order, that a bare array stands for in `predict`.
    positions: tuple[str, ...] | None = None
    loss: Loss = SQUARES
    constraints: Constraints = FREE
    #: The dataframe library that the caller used, if any.
    library: str | None = None

    @property
    def has_sigma(self) -> bool:
        """Whether the errors' standard deviations are given, not to be estimated."""
        return self.rows.weighting is not None and self.rows.weighting.is_sigma

    @property
    def has_sigma_x(self) -> bool:
        """Whether the predictor has errors too: orthogonal distance regression."""
        return bool(self.rows.weighting and self.rows.weighting.sigma_x)

    @property
    def is_curved(self) -> bool:
        """Whether the residuals are nonlinear in the parameters."""
        return self.model.terms is None or self.has_sigma_x

    @property
    def is_linear(self) -> bool:
        """Whether this is linear least squares."""
        return not (self.is_curved or self.loss.is_robust)

    @property
    def is_quadratic(self) -> bool:
        """Whether the loss is one quadratic, over which all parameters are free."""
        return self.is_linear and self.constraints == FREE

    def holding(self, values: Mapping[str, float]) -> Problem:
        """Return the problem of the other parameters, free of all constraints."""
        return self._replace(model=self.model.holding(values), constraints=FREE)


class Data(NamedTuple):
    """The caller's data as a table; `paired` if x and y were passed apart."""

    table: Table
    paired: bool
    labels: Mapping[str, str]
    library: str | None


def pose(
    x: Any,
    y: Any,
    model: Any,
    weights: Any = None,
    sigma: Any = None,
    sigma_x: Any = None,
) -> Problem:
    """Return the problem that `fit(x, y, model)` or `fit(table, model)` describes."""
    if isinstance(y, str | Model) and model is None:
        y, model = None, y
    return pose_each(read_data(x, y), [model], weights, sigma, (), sigma_x)[0]


def read_data(x: Any, y: Any) -> Data:
    """Return two arrays, or one table if `y` is None, as a table."""
    if isinstance(y, str):
        raise LeastwiseError(
            "Two models were given. To choose columns, name them in one equation, as "
            "in fit(table, 'sales = m*temperature + b')."
        )
    if y is not None:
        names = {"x": getattr(x, "name", None), "y": getattr(y, "name", None)}
        labels = {
            k: name for k, name in names.items() if name and isinstance(name, str)
        }
        return Data(paired_table(x, y), True, labels, library_of(x) or library_of(y))
    if (table := named_table(x)) is None:
        raise LeastwiseError(
            "There is no y. Call fit(x, y) with two arrays, or fit(table, equation) "
            "with a dataframe, a dict of columns or a path."
        )
    return Data(table, False, {}, library_of(x))


def pose_each(
    data: Data,
    models: Sequence[str | Model | None],
    weights: Any = None,
    sigma: Any = None,
    keys: Sequence[str] = (),
    sigma_x: Any = None,
) -> list[Problem]:
    """Return the problem of fitting each model to the rows that all of them can use.

    Columns of weights, and the `keys` of groups, are not chosen unless they are named.
    """
    compiler.begin()
    aside = [*(n for n in (weights, sigma, sigma_x) if isinstance(n, str)), *keys]
    read = [m if isinstance(m, Model) else _read_model(data, m, aside) for m in models]
    indexes = {
        model: dict.fromkeys(column for _, column in categories(model).values())
        for model, given in zip(read, models, strict=True)
        if isinstance(model, Model) and isinstance(given, str)
    }
    labelled = [Labels(column) for each in indexes.values() for column in each]
    fields = tuple(dict.fromkeys([*(f for m in read for f in m.fields), *labelled]))
    kinds = {name: data.table.kind(name) for name in fields if isinstance(name, str)}
    for name, kind in kinds.items():
        if kind == "text":
            raise LeastwiseError(
                f"The column {name!r} holds text or nothing. Give it numbers, "
                f"or use it as a category in a formula: y ~ x + C({name})."
            )
    dates = [name for name, kind in kinds.items() if kind == "date"]
    origins = earliest_dates(data.table, dates) if dates else {}
    if isinstance(sigma, str) and sigma in WRITTEN:
        sigma = PLUS_MINUS + tree.names(Variable, read[0].response)[0]
    if isinstance(sigma_x, str) and sigma_x in WRITTEN:
        sigma_x = PLUS_MINUS + next(iter(kinds))
    table, weighting = read_weighting(data.table, weights, sigma, sigma_x)
    rows = Rows(table, fields, weighting, origins)
    positions = tuple(n for n in data.table.names if n not in ("y", *aside))
    problems = []
    for model in read:
        if not isinstance(model, Model):
            model = formula_model(model, rows)
        elif indexes.get(model):
            model = per_level(model, levels_in(rows, list(indexes[model])))
        own = rows._replace(levels=model.levels) if model.levels else rows
        if weighting and weighting.is_sigma:
            own = own._replace(weighting=weighting._replace(slope=_sigma_slope(model)))
        problem = Problem(model, own, data.labels, positions if data.paired else None)
        problems.append(problem._replace(library=data.library))
    return problems


def with_function(
    x: Any, y: Any, function: Any, start: Any, fixed: Any, aside: Any
) -> tuple[Any, ...]:
    """Return `x`, `y`, the model and the start, with any Python function as a Model."""
    if function is None and callable(y):
        y, function = None, y
    if not callable(function):
        return x, y, function, start
    if isinstance(fixed, Mapping) and isinstance(start, Mapping):
        start = {**start, **fixed}
    start, shape = starts_of(function, start), getattr(x, "shape", None)
    if isinstance(x, list | tuple) and y is not None:
        x = np.asarray(x)
        shape = x.shape
    # curve_fit has a row for each predictor, and leastwise a column.
    transposed = shape and y is not None and len(shape) == 2 and shape[0] != len(y)
    x = x.T if transposed else x
    data = read_data(x, y)
    if data.paired:
        *xs, response = data.table.names
    else:
        x = data.table
        *xs, response = choose_pair(
            without(x, [n for n in aside if isinstance(n, str)])
        )
    operator = operator_of(function, len(xs), bool(transposed))
    return x, y, function_model(operator, start, xs, response), start


def measured_columns(model: Model) -> list[str]:
    """Return the left side's columns that hold the noise: those not on the right."""
    left = tree.names(Variable, model.response)
    return [name for name in left if name not in model.predictors] or list(left)


def _sigma_slope(model: Model) -> Expression | None:
    """Return what carries the sigma of a column through the left side, if anything."""
    if isinstance(model.response, Variable):
        return None
    names = measured_columns(model)
    slopes = [derivative(model.response, Variable(name)) for name in names]
    if set(slopes) <= {tree.ONE, tree.negate(tree.ONE)}:
        return None
    if len(names) > 1:
        raise LeastwiseError(
            f"sigma could be the error of {listed(names, 'or')}. Compute "
            f"{spell(model.response)} as a column, and give its own sigma."
        )
    return slopes[0]


def _read_model(data: Data, text: str | None, aside: list[str]) -> Model | Formula:
    """Return what a name, an equation or a formula states about these columns."""
    table = data.table
    if text is not None and not isinstance(text, str):
        raise LeastwiseError(
            f"The model must be text or a function, not {type(text).__name__}. Give a "
            "name such as 'quadratic', or an equation such as 'y = a*exp(k*x)'."
        )
    if text is not None and is_formula(text):
        return formula_on(table, text, aside)
    if text is not None and not is_name(text):
        if data.paired and table.names == ("x1", "y") and "x1" not in text:
            return on_column(read_equation(text, ("x", "y")), "x1")
        return read_equation(text, tuple(table.names))
    name = "line" if text is None else text
    equation_of(name)
    if not data.paired:
        return named_model(name, *choose_pair(without(table, aside)))
    predictors = tuple(n for n in table.names[:-1] if n not in aside)
    if predictors == ("x",) or (len(predictors) == 1 and text is not None):
        return named_model(name, predictors[0])
    if name != "line":
        raise LeastwiseError(
            f"The model {name!r} takes one x, but there are {len(predictors)} columns. "
            "Pass one column, or write an equation in x1, x2, ..."
        )
    return plane(predictors)
