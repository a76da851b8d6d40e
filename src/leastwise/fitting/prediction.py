"""Evaluates a fitted model on new rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.fitting import passes
from leastwise.fitting.design import Design
from leastwise.fitting.problem import Problem
from leastwise.fitting.rows import Numbers, Rows
from leastwise.models import expression as tree
from leastwise.solve import features
from leastwise.solve.features import SCALE
from leastwise.solve.jit import Array, compiler
from leastwise.solve.solution import Solution
from leastwise.tables.memory import MemoryTable
from leastwise.tables.sources import array_columns, named_table
from leastwise.tables.table import Batch

KIND_WORDS = {"number": "numbers", "date": "dates", "text": "text"}


def new_rows(problem: Problem, new: Any) -> Rows:
    """Return the predictors in `new`, read as those of the problem were."""
    names, old = problem.model.predictors, problem.rows
    table = named_table(new)
    if table is None:
        positions = problem.positions or (names if len(names) < 2 else None)
        if positions is None:
            raise LeastwiseError(
                f"The model needs {', '.join(names)}. Pass a dict or a dataframe with "
                "those columns, so that they are taken by name."
            )
        table = MemoryTable(array_columns(new, positions or None))
    elif isinstance(table, MemoryTable):
        known = {n: table.sources.get(problem.labels.get(n, n)) for n in names}
        aliases = {name: value for name, value in known.items() if value is not None}
        table = MemoryTable({**aliases, **table.sources}, table.labelled)
    for name in names:
        if name not in table.names:
            raise LeastwiseError(
                f"The model needs the column {name!r}, which the new data lack."
                f"{did_you_mean(name, table.names)} Give {', '.join(names)}."
            )
        kind = (
            "date"
            if name in old.origins
            else "text"
            if name in old.levels
            else "number"
        )
        if table.kind(name) != kind:
            raise LeastwiseError(
                f"{name} held {KIND_WORDS[kind]} in the fit, but the new values are "
                f"{KIND_WORDS[table.kind(name)]}. Give {KIND_WORDS[kind]}"
                + (
                    ", such as numpy.datetime64('2024-05-31')."
                    if kind == "date"
                    else "."
                )
            )
    return Rows(table, names, None, old.origins, old.levels)


def per_row(rows: Rows, task: Callable[[Numbers, Array], None]) -> Array:
    """Return what `task` writes for each row of the table; nan for a missing row."""
    table = rows.table
    names = rows.needed or tuple(table.names[:1])
    in_memory = isinstance(table, MemoryTable)
    whole = np.empty(table.whole(names).length if isinstance(table, MemoryTable) else 0)
    compiler.expect(3e-4 + 1e-7 * len(whole), len(whole) * len(names))

    def run(batch: Batch) -> Array:
        stop = batch.start + batch.length
        out = whole[batch.start : stop] if in_memory else np.empty(batch.length)
        numbers = rows.read(batch)
        if numbers.kept is None:
            task(numbers, out)
        else:
            task(numbers, usable := np.empty(numbers.length))
            out[:] = np.nan
            out[numbers.kept] = usable
        return out

    parts = list(table.map(names, run))
    return whole if in_memory else np.concatenate([whole, *parts])


def predict_into(
    rows: Rows, design: Design, solution: Solution, numbers: Numbers, out: Array
) -> None:
    """Write a linear model's predictions, summed in twofold precision."""
    unweighted = numbers._replace(root=None)
    columns = passes.kernel_columns(rows, design.variables[:-1], unweighted, True)
    frame, amounts = solution.frame, solution.prediction_amounts
    features.combine(columns, design.degrees[:-1], frame, amounts, out)
    with np.errstate(over="ignore"):
        out *= 1 / frame[SCALE, -1]
        if design.offset != tree.ZERO:
            out += rows.compute(design.offset, numbers, True)[0]
