"""Where each row's weight or sigma comes from: a column, an expression, or `13 ± 3`."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.models import expression as tree
from leastwise.models.equation import unknown_column
from leastwise.models.evaluate import Values, evaluate
from leastwise.models.expression import (
    Expression,
    Field,
    Labels,
    Number,
    Parameter,
    Variable,
)
from leastwise.models.parse import parse
from leastwise.solve.jit import Array
from leastwise.tables import numeric
from leastwise.tables.cells.numbers import written_error
from leastwise.tables.table import Batch, Table
from leastwise.tables.view import with_column

#: Leads the name of a column whose cells hold their own errors.
PLUS_MINUS = "± "
#: A name that no column of a model can have, under which rows carry `sigma_x`.
SIGMA_X = "`sigma_x"


class Amounts(NamedTuple):
    """A number for each row. Without a `formula`, the `text` names a column."""

    text: str
    formula: Expression | None = None

    @property
    def fields(self) -> tuple[Field, ...]:
        """What to ask a table for."""
        if self.formula is None:
            return (self.text,)
        fields = tree.fields(self.formula)
        is_written = self.text.startswith(PLUS_MINUS)
        return (*fields, Labels(str(fields[0]))) if is_written else fields

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns of `fields`."""
        return tuple(dict.fromkeys(map(tree.column_of, self.fields)))

    def of(self, batch: Batch, known: Mapping[Field, Values]) -> Array:
        """Return the numbers of these rows, some of whose fields are `known`."""
        values = {
            field: known.get(field)
            or numeric.number_values(batch.columns[field].values)
            for field in self.fields
        }
        if self.formula is None:
            return np.asarray(values[self.text][0])
        found = np.broadcast_to(evaluate(self.formula, values)[0], batch.length)
        if not self.text.startswith(PLUS_MINUS):
            return found
        codes, _, labels = batch.columns[self.fields[-1]]
        if labels is None:
            return np.zeros(batch.length)
        codes = np.clip(codes, 0, len(labels) - 1)
        value_of = dict(zip(codes.tolist(), found.tolist(), strict=True))
        errors = np.full(len(labels), math.nan)
        errors[list(value_of)] = [
            written_error(labels[c], v) for c, v in value_of.items()
        ]
        return np.asarray(errors[codes])


class Weighting(NamedTuple):
    """Relative weights, or absolute standard deviations."""

    is_sigma: bool
    amounts: Amounts
    #: Where sigma is that of a column inside the model's left side, how fast that
    #: side changes with the column.
    slope: Expression | None = None
    #: The standard deviations of the one predictor.
    sigma_x: Amounts | None = None
    #: How fast the fitted curve changes with that predictor, once it is known.
    gradient: Expression | None = None

    @property
    def keyword(self) -> str:
        """The option that gives such values."""
        return "sigma" if self.is_sigma else "weights"

    @property
    def fields(self) -> tuple[Field, ...]:
        """What to ask a table for."""
        return (*self.amounts.fields, *(self.sigma_x.fields if self.sigma_x else ()))


def read_weighting(
    table: Table, weights: Any = None, sigma: Any = None, sigma_x: Any = None
) -> tuple[Table, Weighting | None]:
    """Return the weighting that these options ask for, and its table."""
    if sigma_x is not None and sigma is None:
        raise LeastwiseError(
            "sigma_x needs sigma too, since the fit weighs the errors in x against "
            "those in y. Give both; one number will do for all rows."
        )
    if weights is None and sigma is None:
        return table, None
    if weights is not None and sigma is not None:
        raise LeastwiseError(
            "Both weights and sigma were given. Pass weights for relative trust, or "
            "sigma for known standard deviations."
        )
    keyword, given = ("weights", weights) if sigma is None else ("sigma", sigma)
    table, amounts = _amounts(table, keyword, given)
    weighting = Weighting(sigma is not None, amounts)
    if sigma_x is None:
        return table, weighting
    table, amounts = _amounts(table, "sigma_x", sigma_x)
    return table, weighting._replace(sigma_x=amounts)


def _amounts(table: Table, keyword: str, given: Any) -> tuple[Table, Amounts]:
    if isinstance(given, Real) and not isinstance(given, bool) and math.isfinite(given):
        return table, Amounts(repr(float(given)), Number(float(given)))
    if not isinstance(given, str):
        table, name = with_column(table, keyword, given, keyword)
        if table.kind(name) != "number":
            raise LeastwiseError(f"{keyword} must be numbers, or the name of a column.")
        return table, Amounts(name)
    if given in table.names:
        amounts = Amounts(given)
    elif given.startswith(PLUS_MINUS):
        amounts = Amounts(given, Variable(given.removeprefix(PLUS_MINUS)))
    elif given.replace(" ", "").isidentifier():
        raise unknown_column(given, table.names)
    else:
        amounts = Amounts(given, formula := parse(given, table.names))
        for name in tree.names(Parameter, formula):
            raise unknown_column(name, table.names)
    for name in amounts.columns:
        if name not in table.names:
            raise unknown_column(name, table.names)
        if table.kind(name) != "number":
            raise LeastwiseError(
                f"The column {name!r} must hold numbers to give {keyword}."
            )
    return table, amounts
