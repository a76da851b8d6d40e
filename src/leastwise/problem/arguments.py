"""Turns the arguments of `fit` into a model and its rows, checking them once."""

from collections.abc import Mapping
from copy import copy
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.models.equation import read_equation, unknown_column
from leastwise.models.model import Model
from leastwise.models.named import (
    equation_of,
    is_formula,
    is_name,
    named_model,
    on_column,
    plane,
)
from leastwise.problem.rows import Rows, Weighting
from leastwise.tables.frames import read_column
from leastwise.tables.memory import MemoryTable
from leastwise.tables.numeric import earliest_dates
from leastwise.tables.recognise import named_table, paired_table
from leastwise.tables.sampled import SampledTable
from leastwise.tables.table import Table


class Problem(NamedTuple):
    """A model and the rows to fit it to."""

    model: Model
    rows: Rows
    #: The caller's own name for a column that the model calls x or y.
    labels: Mapping[str, str] = MappingProxyType({})
    #: The columns, in order, that a bare array stands for in `predict`.
    positions: tuple[str, ...] | None = None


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
    return pose_on(read_data(x, y), model, weights, sigma)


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
    return Data(SampledTable(table) if table.in_file else table, False, {})


def pose_on(
    data: Data, written: str | Model | None, weights: Any = None, sigma: Any = None
) -> Problem:
    """Return the problem of fitting one model to data that has been read."""
    table = data.table
    aside = [name for name in (weights, sigma) if isinstance(name, str)]
    if isinstance(written, str) and is_formula(written):
        # Rows of no weight give a category no level.
        written = read_model(
            data, written, aside, read_weighting(table, weights, sigma)
        )
    model = written if isinstance(written, Model) else read_model(data, written, aside)
    dates = []
    for name in model.columns:
        if (kind := table.kind(name)) == "date" and name not in model.levels:
            dates.append(name)
        elif kind == "text" and name not in model.levels:
            raise LeastwiseError(
                f"The column {name!r} holds text or nothing. Give it numbers, "
                f"or use it as a category in a formula: y ~ x + C({name})."
            )
    origins = earliest_dates(table, dates) if dates else {}
    weighting = read_weighting(table, weights, sigma)
    rows = Rows(table, model.columns, weighting, origins, model.levels)
    positions = tuple(n for n in table.names if n not in ("y", *aside))
    return Problem(model, rows, data.labels, positions if data.paired else None)


def read_model(
    data: Data, text: str | None, aside: list[str], weighting: Weighting | None = None
) -> Model:
    """Return the model that a name, equation or formula gives on these columns.

    Columns set `aside`, as weights or groups, are not chosen unless they are named.
    """
    table = data.table
    if text is not None and not isinstance(text, str):
        raise LeastwiseError(
            f"The model must be text, not {type(text).__name__}. Give a name such as "
            "'quadratic', or an equation such as 'y = a*exp(k*x)'."
        )
    if text is not None and is_formula(text):
        from leastwise.problem.levels import formula_model

        return formula_model(table, text, aside, weighting)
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


def read_weighting(table: Table, weights: Any, sigma: Any) -> Weighting | None:
    """Return the weighting that `weights=` or `sigma=` asks for."""
    if weights is None and sigma is None:
        return None
    if weights is not None and sigma is not None:
        raise LeastwiseError(
            "Both weights and sigma were given. Pass weights for relative trust, or "
            "sigma for known standard deviations."
        )
    kind: Literal["weights", "sigma"] = "weights" if sigma is None else "sigma"
    given = weights if sigma is None else sigma
    if isinstance(given, str):
        if given not in table.names:
            raise unknown_column(given, table.names)
        if table.kind(given) != "number":
            raise LeastwiseError(
                f"The column {given!r} must hold numbers to be {kind}."
            )
        return Weighting(kind, given)
    if table.remote:
        if table.kind(name := table.adopt(kind, given)) != "number":
            raise LeastwiseError(f"{kind} must be numbers, or the name of a column.")
        return Weighting(kind, name)
    length = table.length
    if length is None:
        length = sum(batch.length for batch in table.batches(table.names[:1]))
    if isinstance(table, MemoryTable):
        table.check_labels(kind, given)
    if isinstance(given, int | float):
        given = np.broadcast_to(float(given), length)
    column = read_column(given, kind)
    if column.labels is not None or column.values.dtype.kind == "M":
        raise LeastwiseError(f"{kind} must be numbers, or the name of a column.")
    if len(column.values) != length:
        raise LeastwiseError(
            f"There are {length:,} rows but {len(column.values):,} values in {kind}. "
            "Give one for each row."
        )
    return Weighting(kind, kind, column)


def without(table: Table, names: list[str]) -> Table:
    """Return the table with these columns hidden from its names."""
    narrowed = copy(table) if names else table
    narrowed.names = tuple(name for name in table.names if name not in names)
    return narrowed
