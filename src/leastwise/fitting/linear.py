"""The exact fit of a model that is linear in its parameters."""

import math
from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.inference.record import LinearRecord, linear_curve
from leastwise.inference.result import Fit
from leastwise.models import expression as tree
from leastwise.models.expression import Variable
from leastwise.models.spelling import spell
from leastwise.problem import passes
from leastwise.problem.arguments import Problem
from leastwise.problem.design import Design, design_of
from leastwise.problem.indicators import blocked
from leastwise.problem.rows import Rows, too_few_rows
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.features import HIGH, SCALE
from leastwise.solve.jit import Array, compiler
from leastwise.solve.one_call import ONE_CALL_ROWS, solve_in_one_call
from leastwise.solve.precision import CLIMB, DEPENDENT, OUT_OF_RANGE, needs_residuals
from leastwise.solve.solution import Solution, solve
from leastwise.tables.memory import MemoryTable
from leastwise.wording import listed


def fit_linear(problem: Problem, solution: Solution | None = None) -> Fit:
    """Return the fit, reading the rows unless its `solution` is already known."""
    design = design_of(problem.model)
    solution = solve_exactly(problem, design, solution)
    record = LinearRecord(problem, design, solution)
    return Fit(design.params(solution.coefficients), record)


def solve_exactly(
    problem: Problem, design: Design, known: Solution | None = None
) -> Solution:
    """Return the least-squares solution, or refuse a design that has none."""
    rows = problem.rows
    solution = known or _in_one_call(rows, design)
    if solution is None:
        attempts = (solve(sums, rung) for sums, rung in passes.climb(rows, design))
        solution = next(found for found in attempts if found.status != CLIMB)
    check_solution(solution, design)
    if solution.sums.n_obs == len(design.parameters):
        return solution.with_rss(0.0)
    if not needs_residuals(solution.rss, solution.sums.gram[HIGH, -1, -1]):
        return solution
    curve, scale = (
        linear_curve(problem, design, solution),
        solution.sums.scaling[SCALE, 0],
    )

    def squares(numbers: Numbers) -> float:
        residuals = curve.scaled_residuals(rows, numbers)
        if numbers.root_weight is not None:
            residuals *= numbers.root_weight * scale
        return float(np.square(residuals).sum())

    return solution.with_rss(math.fsum(rows.map(squares)))


def _in_one_call(rows: Rows, design: Design) -> Solution | None:
    """Solve a few rows in memory, unless they give any trouble."""
    table = rows.table
    if not (compiler.on and isinstance(table, MemoryTable)) or blocked(design):
        return None
    if (batch := table.whole(rows.needed)).length >= ONE_CALL_ROWS:
        return None
    if (numbers := rows.read(batch)).length < len(design.parameters):
        return None
    columns = passes.kernel_columns(rows, design.variables, numbers, True)
    solution = solve_in_one_call(
        columns, numbers.length, passes.basis_of(design, batch)
    )
    if solution:
        solution.sums.n_dropped = numbers.n_dropped
        solution.sums.log_weight = numbers.log_weight
    return solution


def check_solution(solution: Solution, design: Design) -> None:
    """Refuse a solution that failed, naming the cause."""
    sums, names = solution.sums, design.parameters
    if sums.n_obs < len(names):
        raise too_few_rows(int(sums.n_obs), int(sums.n_dropped), names)
    if solution.status == DEPENDENT:
        raise LeastwiseError(_dependence(solution, design))
    if solution.status == OUT_OF_RANGE or has_underflowed(sums.scaling, design):
        columns = listed(tree.columns(*design.variables), most=7)
        raise LeastwiseError(
            "A term or a parameter of this fit lies outside the range of float64. "
            f"Rescale {columns} to units nearer to 1."
        )


def has_underflowed(scaling: Array, design: Design) -> Any:
    """Whether a computed term is so small that it has lost digits, in each scaling."""
    if not design.computed:
        return False
    computed = [not isinstance(variable, Variable) for variable in design.variables]
    return ((scaling[..., SCALE, 1:] > 1e292) & computed).any(axis=-1)


def _dependence(solution: Solution, design: Design) -> str:
    places = {slot: place for place, slot in enumerate(design.slots.tolist())}
    first, *others = [places[feature] for feature in solution.dependency()]
    names, terms = design.parameters, design.terms

    def described(place: int) -> str:
        if not tree.fields(terms[place]):
            return "a constant"
        labelled = not names[place].isidentifier()
        return names[place] if labelled else spell(terms[place], 6)

    name, term = names[first], described(first)
    if not others:
        return (
            f"The data do not determine {name}, because {term} is zero in every row. "
            "Remove that term, or add rows where it is not."
        )
    partners = listed((names[place] for place in others), most=7)
    start = f"The data cannot tell {name} apart from {partners}, because {term}"
    if not tree.fields(terms[first]):
        return f"{start} adds nothing to another. Remove one of them."
    if [design.slots[place] for place in others] == [0]:
        return (
            f"{start} is the same in every row. Remove that term, or add rows where "
            "it differs."
        )
    sources = listed(map(described, others), most=7)
    return (
        f"{start} follows from {sources} in "
        "every row, to within rounding. Remove one of these terms, or add rows with "
        "other values."
    )
