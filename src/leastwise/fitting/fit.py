"""`fit`: chooses the solver that a problem needs."""

from typing import Any

from leastwise.errors import LeastwiseError
from leastwise.fitting.descent import GradientDescent
from leastwise.fitting.design import design_of
from leastwise.fitting.exact import solve_exactly
from leastwise.fitting.problem import Problem, pose
from leastwise.fitting.result import Fit
from leastwise.fitting.shortcut import fit_small
from leastwise.solve.jit import compiler


def fit(
    x: Any,
    y: Any = None,
    model: str | None = None,
    *,
    weights: Any = None,
    sigma: Any = None,
    solver: GradientDescent | None = None,
) -> Fit:
    """Fit a model by least squares."""
    plain = weights is sigma is solver is None
    if plain and compiler.on and (small := fit_small(x, y, model)):
        return small
    return fit_problem(pose(x, y, model, weights, sigma), solver=solver)


def fit_problem(problem: Problem, *, solver: GradientDescent | None = None) -> Fit:
    """Fit a problem that has been posed."""
    if solver is not None:
        if not isinstance(solver, GradientDescent):
            raise LeastwiseError(
                f"{solver!r} is not a solver. Pass solver=lw.GradientDescent(), or "
                "leave it out for the exact answer."
            )
        return solver.solve(problem)
    design = design_of(problem.model)
    solution = solve_exactly(problem.rows, design)
    return Fit(design.params(solution.coefficients), problem, design, solution)
