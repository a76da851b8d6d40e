"""Fits a polynomial to two small arrays in microseconds, for callers in a loop.

It runs the same kernel as `linear`, and leaves anything unusual to it.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from leastwise.inference.record import LinearRecord
from leastwise.inference.result import Fit
from leastwise.models.expression import Field, Variable
from leastwise.problem.arguments import Problem, pose
from leastwise.problem.design import Design, design_of
from leastwise.problem.rows import Rows
from leastwise.solve.jit import compiler
from leastwise.solve.one_call import ONE_CALL_ROWS, solve_in_one_call
from leastwise.solve.sums import Basis
from leastwise.tables import numeric
from leastwise.tables.arrays import as_array
from leastwise.tables.memory import IN_PLACE_CELLS, MemoryTable
from leastwise.tables.table import Column

VARIABLES = (Variable("x"), Variable("y"))


class Plan(NamedTuple):
    """What stays the same from one call to the next."""

    problem: Problem
    design: Design
    basis: Basis


@lru_cache(maxsize=64)
def _plan(model: str | None, x_type: Any, y_type: Any) -> Plan | None:
    if not all(t.kind in "fiu" and t.itemsize <= 8 for t in (x_type, y_type)):
        return None
    x, y = np.zeros(0, x_type), np.zeros(0, y_type)
    problem = pose(x, y, model)
    if problem.model.terms is None:
        return None
    design = design_of(problem.model)
    if design.variables != VARIABLES:
        return None
    roundings: dict[Field, float] = {
        "x": numeric.rounding(Column(x)),
        "y": numeric.rounding(Column(y)),
    }
    return Plan(problem, design, design.basis(roundings))


def fit_small(x: Any, y: Any, model: Any) -> Fit | None:
    """Return the fit, or None if it needs the general way."""
    if type(x) is list and type(y) is list and len(x) < ONE_CALL_ROWS:
        x, y = as_array(x, "x"), as_array(y, "y")
    if not (
        type(x) is type(y) is np.ndarray
        and x.ndim == y.ndim == 1
        and 0 < (count := len(x)) == len(y) < IN_PLACE_CELLS[0]
        and (model is None or (type(model) is str and "~" not in model))
        and (plan := _plan(model, x.dtype, y.dtype))
    ):
        return None
    (fitted, rows, labels, positions, *_), design, basis = plan
    xs, ys = np.ascontiguousarray(x, float), np.ascontiguousarray(y, float)
    if not compiler.on:
        if count >= ONE_CALL_ROWS:
            return None
        compiler.expect(1e-4 * design.size**2 + 3e-7 * count, 2 * count)
    solution = solve_in_one_call([None, xs, None, ys, None], count, basis)
    if solution is None:
        return None
    rows = Rows(MemoryTable({"x": x, "y": y}), rows.fields)
    record = LinearRecord(Problem(fitted, rows, labels, positions), design, solution)
    return Fit(design.params(solution.coefficients), record)
