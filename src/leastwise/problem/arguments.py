"""Turns the arguments of `fit` into a model and its rows, checking them once."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from leastwise.errors import LeastwiseError
from leastwise.models import expression as tree
from leastwise.models.calculus import derivative
from leastwise.models.equation import read_equation, unknown_column
from leastwise.models.expression import Expression, Variable
from leastwise.models.model import Model
from leastwise.models.named import (
    equation_of,
    is_formula,
    is_name,
    named_model,
    on_column,
    plane,
)
from leastwise.models.spelling import spell
from leastwise.problem.loss import SQUARES, Loss
from leastwise.problem.rows import Rows, Weighting
from leastwise.tables.numeric import earliest_dates
from leastwise.tables.recognise import named_table, paired_table
from leastwise.tables.table import Table
from leastwise.tables.view import with_column, without
from leastwise.wording import listed

if TYPE_CHECKING:
    from leastwise.models.formula import Formula


class Problem(NamedTuple):
    """A model, the rows to fit it to, and the loss to minimise."""

    model: Model
    rows: Rows
    #: The caller's own name for a column that the model calls x or y.
    labels: Mapping[str, str] = {}
    #: The columns, in order, that a bare array stands for in `predict`.
    positions: tuple[str, ...] | None = None
    loss: Loss = SQUARES

    @property
    def has_sigma(self) -> bool:
        """Whether the errors' standard deviations are given, not to be estimated."""
        return self.rows.weighting is not None and self.rows.weighting.is_sigma

    @property
    def is_quadratic(self) -> bool:
        """Whether the loss is a quadratic in the parameters: linear least squares."""
        return self.model.terms is not None and not self.loss.is_robust


class Data(NamedTuple):
    """The caller's data as a table; `paired` if x and y were passed apart."""

    table: Table
    paired: bool
    labels: Mapping[str, str]


def pose(
    x: Any, y: Any, model: str | Model | None, weights: Any = None, sigma: Any = None
) -> Problem:
    """Return the problem that `fit(x, y, model)` or `fit(table, model)` describes."""
    if isinstance(y, str | Model) and model is None:
        y, model = None, y
    return pose_each(read_data(x, y), [model], weights, sigma)[0]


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
        return Data(paired_table(x, y), True, labels)
    if (table := named_table(x)) is None:
        raise LeastwiseError(
            "There is no y. Call fit(x, y) with two arrays, or fit(table, equation) "
            "with a dataframe, a dict of columns or a path."
        )
    return Data(table, False, {})


def pose_each(
    data: Data,
    models: Sequence[str | Model | None],
    weights: Any = None,
    sigma: Any = None,
    keys: Sequence[str] = (),
) -> list[Problem]:
    """Return the problem of fitting each model to the rows that all of them can use.

    Columns of weights, and the `keys` of groups, are not chosen unless they are named.
    """
    aside = [*(name for name in (weights, sigma) if isinstance(name, str)), *keys]
    read = [m if isinstance(m, Model) else _read_model(data, m, aside) for m in models]
    fields = tuple(dict.fromkeys(field for model in read for field in model.fields))
    kinds = {name: data.table.kind(name) for name in fields if isinstance(name, str)}
    for name, kind in kinds.items():
        if kind == "text":
            raise LeastwiseError(
                f"The column {name!r} holds text or nothing. Give it numbers, "
                f"or use it as a category in a formula: y ~ x + C({name})."
            )
    dates = [name for name, kind in kinds.items() if kind == "date"]
    origins = earliest_dates(data.table, dates) if dates else {}
    table, weighting = read_weighting(data.table, weights, sigma)
    rows = Rows(table, fields, weighting, origins)
    positions = tuple(n for n in data.table.names if n not in ("y", *aside))
    problems = []
    for model in read:
        if not isinstance(model, Model):
            from leastwise.problem.levels import formula_model

            model = formula_model(model, rows)
        own = rows._replace(levels=model.levels) if model.levels else rows
        if weighting and weighting.is_sigma:
            own = own._replace(weighting=weighting._replace(slope=_sigma_slope(model)))
        problems.append(
            Problem(model, own, data.labels, positions if data.paired else None)
        )
    return problems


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


def _read_model(data: Data, text: str | None, aside: list[str]) -> "Model | Formula":
    """Return what a name, an equation or a formula states about these columns."""
    table = data.table
    if text is not None and not isinstance(text, str):
        raise LeastwiseError(
            f"The model must be text, not {type(text).__name__}. Give a name such as "
            "'quadratic', or an equation such as 'y = a*exp(k*x)'."
        )
    if text is not None and is_formula(text):
        from leastwise.problem.levels import formula_on

        return formula_on(table, text, aside)
    if text is not None and not is_name(text):
        if data.paired and table.names == ("x1", "y") and "x1" not in text:
            return on_column(read_equation(text, ("x", "y")), "x1")
        return read_equation(text, tuple(table.names))
    name = "line" if text is None else text
    equation_of(name)
    if not data.paired:
        from leastwise.tables.columns import choose_pair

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


def read_weighting(
    table: Table, weights: Any, sigma: Any
) -> tuple[Table, Weighting | None]:
    """Return the weighting that `weights=` or `sigma=` asks for, and its table."""
    if weights is None and sigma is None:
        return table, None
    if weights is not None and sigma is not None:
        raise LeastwiseError(
            "Both weights and sigma were given. Pass weights for relative trust, or "
            "sigma for known standard deviations."
        )
    keyword, given = ("weights", weights) if sigma is None else ("sigma", sigma)
    if not isinstance(given, str):
        table, name = with_column(table, keyword, given, keyword)
        if table.kind(name) != "number":
            raise LeastwiseError(f"{keyword} must be numbers, or the name of a column.")
    elif (name := given) not in table.names:
        raise unknown_column(name, table.names)
    elif table.kind(name) != "number":
        raise LeastwiseError(f"The column {name!r} must hold numbers to be {keyword}.")
    return table, Weighting(sigma is not None, name)
