"""Fits polynomials of several orders from one pass at the highest."""

from collections.abc import Sequence

import numpy as np

from leastwise.fitting.exact import best_solution
from leastwise.problem.arguments import Problem
from leastwise.problem.design import Design, design_of
from leastwise.solve.ldl import SOLVED
from leastwise.solve.solution import Basis, Solution, solve


def solve_nested(problems: Sequence[Problem]) -> dict[int, Solution]:
    """Solve those problems that are lower orders of the longest polynomial among them.

    All must have the same rows. The answers are keyed by position; a problem that is
    absent needs a pass of its own.
    """
    designs = {
        place: design_of(problem.model)
        for place, problem in enumerate(problems)
        if problem.model.terms is not None
    }
    polynomials = [
        d for d in designs.values() if len(d.degrees) == 2 and d.has_intercept
    ]
    if not polynomials:
        return {}
    top = max(polynomials, key=lambda design: design.size)
    orders = {place: d for place, d in designs.items() if _is_lower_order(d, top)}
    if len(orders) < 2:
        return {}
    whole = best_solution(problems[0].rows, top, precise=True)
    solutions = {place: _truncated(whole, design) for place, design in orders.items()}
    return {place: s for place, s in solutions.items() if s.status == SOLVED}


def _is_lower_order(design: Design, top: Design) -> bool:
    return design.has_intercept and design.variables in (
        top.variables,
        top.variables[1:],
    )


def _truncated(whole: Solution, design: Design) -> Solution:
    kept = [*range(design.size - 1), -1]
    gram = np.ascontiguousarray(whole.moments.gram[:, kept][:, :, kept])
    variables = [0, 1][-len(design.degrees) :]
    scaling = np.ascontiguousarray(whole.scaling[:, [0, *(v + 1 for v in variables)]])
    basis = Basis(design.degrees, 0, whole.basis.roundings[variables])
    return solve(whole.moments._replace(gram=gram), basis, scaling)
