"""Reads the rows that a caller supplies to a fit, as the fitted ones were read."""

import datetime
import os
from decimal import Decimal
from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.problem.arguments import Problem
from leastwise.problem.rows import Rows
from leastwise.solve.jit import Array, compiler
from leastwise.tables.frames import labelled_row
from leastwise.tables.memory import MemoryTable
from leastwise.tables.recognise import array_columns, named_table
from leastwise.tables.table import Column, Table
from leastwise.tables.view import with_aliases
lazy from leastwise.tables.cells.rule import BadCell, Rule

KIND_WORDS = {"number": "numbers", "date": "dates", "text": "text"}


def new_rows(problem: Problem, new: Any) -> Rows:
    """Return the predictors in `new`, read as those of the problem were."""
    compiler.begin()
    names, old = problem.model.predictors, problem.rows
    spelled = len(names) == 1 and (names[0] in old.origins or names[0] in old.levels)
    is_value = spelled and isinstance(new, str) and not os.path.exists(new)
    table = None if is_value else named_table(labelled_row(new, names) or new)
    if table is None:
        positions = problem.positions or (names if len(names) < 2 else None)
        if positions is None:
            raise LeastwiseError(
                f"The model needs {', '.join(names)}. Pass a dict or a dataframe with "
                "those columns, so that they are taken by name."
            )
        if (function := problem.model.function) and function.transposed:
            new = np.transpose(new)
        table = MemoryTable(array_columns(new, positions or None))
    return rows_in(problem, with_aliases(table, problem.labels))


def rows_in(problem: Problem, table: Table, *, every: bool = False) -> Rows:
    """Return a table's predictors, or `every` column of the model, as first read."""
    model, old = problem.model, problem.rows
    fields = model.fields if every else model.inputs
    names = model.columns if every else model.predictors
    for name in names:
        if name not in table.names:
            raise LeastwiseError(
                f"The model needs the column {name!r}, which the new data lack."
                f"{did_you_mean(name, table.names)} Give {', '.join(names)}."
            )
        if name in old.origins and isinstance(table, MemoryTable):
            _read_as_dates(table, name)
        if name in fields:
            _check_alike(old, table, name)
    return Rows(table, fields, None, old.origins, model.levels, model.empty_cells)


def is_single(new: Any, rows: Rows) -> bool:
    """Whether `new` was one bare number, date or level."""
    return isinstance(rows.table, MemoryTable) and (
        np.isscalar(new) or isinstance(new, datetime.date | Decimal)
    )


def _read_as_dates(table: MemoryTable, name: str) -> None:
    codes, missing, labels = table.column(name)
    if labels:
        try:
            dates = Rule("date").convert_distinct(labels).values
        except BadCell as bad:
            raise LeastwiseError(
                f"{name} held dates in the fit, but {bad.cell!r:.60} is not clearly "
                "one. Write dates like '2024-05-31'."
            ) from None
        table.columns[name] = Column(dates.take(codes, mode="clip"), missing)


def _check_alike(old: Rows, table: Table, name: str) -> None:
    kind = "date" if name in old.origins else "number"
    if table.kind(name) != kind:
        example = ", such as '2024-05-31'" if kind == "date" else ""
        raise LeastwiseError(
            f"{name} held {KIND_WORDS[kind]} in the fit, but the new values are "
            f"{KIND_WORDS[table.kind(name)]}. Give {KIND_WORDS[kind]}{example}."
        )
    unit, new_unit = old.table.units.get(name), table.units.get(name)
    if unit and new_unit and unit != new_unit:
        raise LeastwiseError(
            f"{name} was in {unit} in the fit, but the new values are in {new_unit}. "
            f"Give them in {unit}."
        )


def places_along(problem: Problem, name: str, option: str, given: Any) -> Array:
    """Read values of one predictor: numbers, or dates where the predictor is one."""
    try:
        if given is not None and name in problem.rows.origins:
            days = np.array(np.ravel(given), "M8[s]") - problem.rows.origins[name]
            return np.asarray(days / np.timedelta64(1, "D"))
        if np.isfinite(
            found := np.ravel([] if given is None else given).astype(float)
        ).all():
            return found
    except TypeError, ValueError:
        pass
    kind = "a date" if name in problem.rows.origins else "a number"
    raise LeastwiseError(
        f"{option} is {given!r:.40}. Give {kind}, or one for each end."
    )
