"""The exact fit of a model that is linear in its parameters."""

from leastwise.fitting.exact import finished, solve_exactly
from leastwise.inference.result import Fit
from leastwise.problem.arguments import Problem
from leastwise.problem.design import design_of
from leastwise.solve.solution import Solution


def fit_linear(problem: Problem, solution: Solution | None = None) -> Fit:
    """Return the fit, reading the rows unless its `solution` is already known."""
    design, rows = design_of(problem.model), problem.rows
    solution = (
        finished(rows, design, solution) if solution else solve_exactly(rows, design)
    )
    return Fit(design.params(solution.coefficients), problem, design, solution)
