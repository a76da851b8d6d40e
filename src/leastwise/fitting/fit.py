"""`fit`: chooses the solver that a problem needs."""

from typing import Any

from leastwise.fitting.design import design_of
from leastwise.fitting.exact import solve_exactly
from leastwise.fitting.problem import Problem, pose
from leastwise.fitting.result import Fit


def fit(
    x: Any,
    y: Any = None,
    model: str | None = None,
    *,
    weights: Any = None,
    sigma: Any = None,
) -> Fit:
    """Fit a model by least squares."""
    return fit_problem(pose(x, y, model, weights, sigma))


def fit_problem(problem: Problem) -> Fit:
    """Fit a problem that has been posed."""
    design = design_of(problem.model)
    solution = solve_exactly(problem.rows, design)
    return Fit(design.params(solution.coefficients), problem, design, solution)
