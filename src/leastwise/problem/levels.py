"""Finds the levels of a formula's categories in the rows that will be fitted."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.models.contrasts import lower, without_empty_cells
from leastwise.models.expression import Labels, column_of
from leastwise.models.formula import Formula, read_formula
from leastwise.models.model import Levels, Model
from leastwise.models.parse import MAX_TERMS
from leastwise.problem.rows import Rows, no_rows
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.jit import Integers
from leastwise.tables.grouping import group_rows, stack
from leastwise.tables.labels import label_order
from leastwise.tables.table import Batch, Column, DeclaredOrder, Table


def formula_on(table: Table, text: str, aside: Sequence[str]) -> Formula:
    """Read a formula, in which columns of text or of true and false are categories."""

    def is_category(name: str) -> bool:
        if (kind := table.kind(name)) != "number" or not table.has_types:
            return kind == "text"
        few = table.peek([name], 1)
        return few is not None and few.columns[name].values.dtype.kind == "b"

    formula = read_formula(text, tuple(table.names), aside, is_category)
    for field in formula.fields:
        if table.is_empty(name := column_of(field)):
            raise LeastwiseError(
                f"The column {name!r} is empty. Fill it in, or leave it out."
            )
        if isinstance(field, str) and table.kind(field) == "text":
            raise LeastwiseError(
                f"The column {field!r} holds categories, so it cannot be the response "
                "or be used in arithmetic. Convert it to numbers, or write it alone as "
                "a term."
            )
    return formula


def formula_model(formula: Formula, rows: Rows) -> Model:
    """Return the model that a formula states about these rows."""
    names = list(dict.fromkeys(f.category for f in formula.factors if f.category))
    levels = levels_in(rows, names) if names else {}
    model = lower(formula, tuple(levels.items()))
    each = (dict.fromkeys(f.category for f in t if f.category) for t in formula.terms)
    crossings = list(dict.fromkeys(tuple(names) for names in each if len(names) > 1))
    if not crossings:
        return model
    crossed = list(dict.fromkeys(name for names in crossings for name in names))
    seen = _combinations(rows._replace(levels=levels), crossed)
    return without_empty_cells(model, crossings, seen)


def levels_in(rows: Rows, names: list[str]) -> dict[str, Levels]:
    """Return the levels that these columns have in the usable rows."""

    def present(batch: Batch) -> list[Column]:
        kept = rows.read(batch).kept
        columns = (batch.columns[Labels(name)] for name in names)
        return [_distinct(c if kept is None else c.take(kept)) for c in columns]

    seen: dict[str, Column] = {}
    orders: dict[str, Sequence[str]] = {}
    for found in rows.table.map(rows.needed, present):
        for name, column in zip(names, found, strict=True):
            if isinstance(column.labels, DeclaredOrder):
                orders[name] = max(orders.get(name, ()), column.labels, key=len)
            if name in seen:
                both = [
                    Batch({name: c}, 0, len(c.values)) for c in (seen[name], column)
                ]
                column = _distinct(stack(both).columns[name])
            seen[name] = column
            if len(column.values) > MAX_TERMS:
                raise LeastwiseError(
                    f"{name} has more than {MAX_TERMS:,} different values, the "
                    "limit for a category. Leave it out, or fit each group with by=."
                )
    if not seen or not len(seen[names[0]].values):
        raise no_rows(rows)
    return {name: _named(seen[name], orders.get(name, ())) for name in names}


def _distinct(column: Column) -> Column:
    """Return the values that occur, in order, and up to one too many."""
    values, _, labels = column
    if labels is None:
        return Column(np.unique(values)[: MAX_TERMS + 1])
    codes = np.flatnonzero(np.bincount(values))
    if isinstance(labels, DeclaredOrder) or len(codes) > MAX_TERMS:
        return Column(codes[: MAX_TERMS + 1], None, labels)
    order = np.array(label_order(labels), np.intp)
    return Column(order[np.isin(order, codes)], None, labels)


def _named(distinct: Column, declared: Sequence[str]) -> Levels:
    values, _, labels = distinct
    if labels is None:
        is_date = values.dtype.kind == "M"
        names: Any = np.datetime_as_string(values, "auto") if is_date else values
        return Levels(tuple(map(str, names)), values.dtype.kind in "iuf")
    found = dict.fromkeys(labels[code] for code in values)
    ordered = tuple(label for label in declared if label in found)
    return Levels(ordered if len(ordered) == len(found) else tuple(found))


def _combinations(rows: Rows, names: list[str]) -> dict[str, Integers]:
    """Return each combination of these categories' codes that some row has."""

    def distinct(batch: Batch) -> Batch:
        return batch.pick(group_rows(batch).firsts)

    def present(numbers: Numbers) -> Batch:
        codes = {n: numbers.values[Labels(n)][0].astype(np.int64) for n in names}
        return distinct(
            Batch({n: Column(c) for n, c in codes.items()}, 0, numbers.length)
        )

    found = distinct(stack(list(rows.map(present))))
    return {name: found.columns[name].values for name in names}
