"""`fit`: chooses the solver that a problem needs."""

from typing import Any

from leastwise.errors import LeastwiseError
from leastwise.fitting.descent import GradientDescent
from leastwise.fitting.design import design_of
from leastwise.fitting.exact import solve_exactly
from leastwise.fitting.options import is_huber, read_start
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
    start: Any = None,
    loss: str = "squares",
) -> Fit:
    """Fit a model by least squares."""
    plain = weights is sigma is solver is start is None and loss == "squares"
    if plain and compiler.on and (small := fit_small(x, y, model)):
        return small
    return fit_problem(
        pose(x, y, model, weights, sigma), solver=solver, start=start, loss=loss
    )


def fit_problem(
    problem: Problem,
    *,
    solver: GradientDescent | None = None,
    start: Any = None,
    loss: str = "squares",
) -> Fit:
    """Fit a problem that has been posed."""
    values = read_start(start, problem.model.parameters)
    huber = is_huber(loss)
    if solver is not None:
        if not isinstance(solver, GradientDescent):
            raise LeastwiseError(
                f"{solver!r} is not a solver. Pass solver=lw.GradientDescent(), or "
                "leave it out for the exact answer."
            )
        if huber:
            raise LeastwiseError(
                "Gradient descent minimises squares. Leave out solver= to fit with "
                "loss='huber'."
            )
        return solver.solve(problem)
    if problem.model.terms is None:
        from leastwise.fitting.nonlinear.fit import fit_nonlinear

        return fit_nonlinear(problem, values, huber=huber)
    if huber:
        from leastwise.fitting.huber import fit_huber

        return fit_huber(problem)
    design = design_of(problem.model)
    solution = solve_exactly(problem.rows, design)
    return Fit(design.params(solution.coefficients), problem, design, solution)
