"""Fits two small arrays in microseconds, for callers in a loop.

It runs the same kernels as `linear` and `nonlinear.attempts`, without posing the
problem again, and leaves anything unusual to them.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from leastwise.inference.record import LinearRecord
from leastwise.inference.result import Fit
from leastwise.models.evaluate import Values
from leastwise.models.expression import Field, Variable
from leastwise.problem.arguments import Problem, pose
from leastwise.problem.design import Design, design_of
from leastwise.problem.parameters import values_by_name
from leastwise.problem.rows import Rows
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.jit import compiler
from leastwise.solve.one_call import ONE_CALL_ROWS, solve_in_one_call
from leastwise.solve.sums import Basis
from leastwise.tables import numeric
from leastwise.tables.arrays import as_array
from leastwise.tables.memory import IN_PLACE_CELLS, MemoryTable
from leastwise.tables.table import Column
lazy from leastwise.fitting.nonlinear.attempts import fit_nonlinear

VARIABLES = (Variable("x"), Variable("y"))


class Plan(NamedTuple):
    """What stays the same from one call to the next."""

    problem: Problem
    #: These are None for a nonlinear model.
    design: Design | None
    basis: Basis | None


@lru_cache(maxsize=64)
def _plan(model: str | None, x_type: Any, y_type: Any) -> Plan | None:
    if not all(t.kind in "fiu" and t.itemsize <= 8 for t in (x_type, y_type)):
        return None
    x, y = np.zeros(0, x_type), np.zeros(0, y_type)
    problem = pose(x, y, model)
    if problem.model.terms is None:
        return Plan(problem, None, None) if problem.model.fields == ("x", "y") else None
    design = design_of(problem.model)
    if design.variables != VARIABLES:
        return None
    roundings: dict[Field, float] = {
        "x": numeric.rounding(Column(x)),
        "y": numeric.rounding(Column(y)),
    }
    return Plan(problem, design, design.basis(roundings))


def fit_small(x: Any, y: Any, model: Any, start: Any) -> Fit | None:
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
    rows = Rows(MemoryTable({"x": x, "y": y}), rows.fields)
    problem = Problem(fitted, rows, labels, positions)
    if design is None or basis is None:
        return _fit_curve(problem, x, y, start)
    if start is not None:
        return None
    xs, ys = np.ascontiguousarray(x, float), np.ascontiguousarray(y, float)
    if not compiler.on:
        if count >= ONE_CALL_ROWS:
            return None
        compiler.expect(1e-4 * design.size**2 + 3e-7 * count, 2 * count)
    solution = solve_in_one_call([None, xs, None, ys, None], count, basis)
    if solution is None:
        return None
    record = LinearRecord(problem, design, solution)
    return Fit(design.params(solution.coefficients), record)


@np.errstate(all="ignore")
def _fit_curve(problem: Problem, x: Any, y: Any, start: Any) -> Fit | None:
    model = problem.model
    given = {} if start is None else values_by_name("start", start, model.parameters)
    values: dict[Field, Values] = {
        "x": numeric.number_values(x),
        "y": numeric.number_values(y),
    }
    if len(x) >= ONE_CALL_ROWS or not math.isfinite(values["x"][0].dot(values["y"][0])):
        return None
    record = fit_nonlinear(problem, given, Numbers(values, None, len(x)))
    return Fit(record.params, record)
