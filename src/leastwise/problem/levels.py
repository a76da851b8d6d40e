"""Finds the levels of a formula's categories in the rows that will be fitted."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.models import expression as tree
from leastwise.models.contrasts import Levels, lower
from leastwise.models.expression import Variable
from leastwise.models.formula import Formula, read_formula
from leastwise.models.model import Model
from leastwise.models.parse import MAX_TERMS
from leastwise.problem.rows import Rows, Weighting, no_rows
from leastwise.tables.table import Batch, Column, DeclaredOrder, Table

EPOCH = np.datetime64(0, "D")


def formula_model(
    table: Table, text: str, aside: Sequence[str], weighting: Weighting | None
) -> Model:
    """Return the model that a formula states about this table."""
    formula = read_formula(text, tuple(table.names), tuple(aside))
    names = _categories(formula, table)
    dates = {name: EPOCH for name in formula.columns if table.kind(name) == "date"}
    rows = Rows(table, formula.columns, weighting, dates, {})
    return lower(formula, _levels(rows, names) if names else ())


def _categories(formula: Formula, table: Table) -> list[str]:
    """Return the columns that are text, true or false, or marked with C()."""
    marked = tree.names(Variable, *(f.value for f in formula.factors if f.categorical))
    bare = [f.value.name for f in formula.factors if isinstance(f.value, Variable)]
    few = table.sample(bare, 1) if bare else None
    flags = [n for n in bare if few and few.columns[n].values.dtype.kind == "b"]
    return [
        name
        for name in formula.columns
        if name in marked or name in flags or table.kind(name) == "text"
    ]


def _levels(rows: Rows, names: list[str]) -> tuple[Levels, ...]:
    def present(batch: Batch) -> list[tuple[list[Any], Sequence[str]]]:
        kept = rows.read(batch).kept
        columns = [batch.columns[name] for name in names]
        return [_distinct(c if kept is None else c.take(kept)) for c in columns]

    seen: list[dict[Any, None]] = [{} for _ in names]
    orders: dict[str, Sequence[str]] = {}
    for found in rows.table.map(rows.needed, present):
        for name, values, (new, order) in zip(names, seen, found, strict=True):
            values.update(dict.fromkeys(new))
            if len(order) > len(orders.get(name, ())):
                orders[name] = order
            if len(values) > MAX_TERMS:
                raise LeastwiseError(
                    f"{name} has more than {MAX_TERMS:,} different values, the "
                    "limit for a category. Leave it out, or fit each group with by=."
                )
    if not seen[0]:
        raise no_rows(rows)
    levels = []
    for name, values in zip(names, seen, strict=True):
        ordered: list[Any] = [
            value for value in orders.get(name, ()) if value in values
        ]
        if len(ordered) < len(values):
            ordered = sorted(values)
        numeric = rows.table.kind(name) == "number"
        numbers = tuple(value.item() + 0 for value in ordered) if numeric else None
        levels.append((name, tuple(map(_label, ordered)), numbers))
    return tuple(levels)


def _distinct(column: Column) -> tuple[list[Any], Sequence[str]]:
    """Return the values that occur, up to one too many, and any declared order."""
    values, _, labels = column
    if labels is None:
        return list(np.unique(values)[: MAX_TERMS + 1]), ()
    codes = np.flatnonzero(np.bincount(values))[: MAX_TERMS + 1]
    return [labels[c] for c in codes], labels if isinstance(
        labels, DeclaredOrder
    ) else ()


def _label(value: Any) -> str:
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, "auto"))
    return str(value)
