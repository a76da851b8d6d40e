"""`fit`: chooses the solver that a problem needs."""

import warnings
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, overload

from leastwise.errors import LeastwiseError, LeastwiseWarning
from leastwise.fitting.descent import GradientDescent
from leastwise.fitting.linear import fit_linear
from leastwise.fitting.shortcut import fit_small
from leastwise.inference.result import Fit
from leastwise.problem.arguments import Problem, pose
from leastwise.problem.loss import loss_named
from leastwise.problem.parameters import values_by_name
from leastwise.solve.jit import compiler

if TYPE_CHECKING:
    from leastwise.fitting.groups.each import Groups
    from leastwise.fitting.groups.grouped_rows import GroupedRows


@overload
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
    by: None = None,
) -> Fit: ...


@overload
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
    by: Any,
) -> Any: ...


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
    by: Any = None,
) -> Any:
    """Fit a model by least squares.

    Pass two arrays (`x` may be 2-D), or one table and then the model. A table is a
    dict of columns, a dataframe or a path.

        fit(x, y)                                  # y = m*x + b
        fit(x, y, "quadratic")                     # a named model
        fit(table, "sales = m*temperature + b")    # other names are parameters
        fit("sales.csv", "sales ~ temperature + C(city)")

    The named models are line, quadratic, cubic, polyK, log, nlogn, power and
    exponential. Rows with a missing value are dropped and counted.

    Args:
        weights: Relative weights of the squared residuals, or their column's name.
        sigma: Known standard deviations of y, or their column's name.
        solver: `GradientDescent()` reaches the same answer by descent.
        start: Starting values, by name, for a model not linear in its parameters.
        loss: "huber" resists outliers.
        by: Columns to group by. The result is then a table with a row per group.

    Raises:
        LeastwiseError: If the input is bad or does not determine the parameters.
    """
    if by is not None:
        from leastwise.fitting.groups.by import pose_groups

        problem, source = pose_groups(x, y, model, weights, sigma, by)
        groups = fit_each(problem, source, solver=solver, start=start, loss=loss)
        for note in groups.notes:
            warnings.warn(note, LeastwiseWarning, stacklevel=2)
        return groups.table_like(x)
    plain = weights is sigma is solver is start is None and loss == "squares"
    if plain and compiler.on and (small := fit_small(x, y, model)):
        return small
    problem = pose(x, y, model, weights, sigma)._replace(loss=loss_named(loss))
    return fit_problem(problem, solver, _checked_start(problem, solver, start))


def fit_each(
    problem: Problem,
    source: "GroupedRows",
    *,
    solver: GradientDescent | None = None,
    start: Any = None,
    loss: str = "squares",
) -> "Groups":
    """Fit each group of a problem that has been posed."""
    from leastwise.fitting.groups.each import fit_groups

    problem = problem._replace(loss=loss_named(loss))
    # A mistaken option is the caller's to hear of, not every group's reason.
    values = _checked_start(problem, solver, start)
    return fit_groups(
        problem, source, partial(fit_problem, solver=solver), values, solver is None
    )


def fit_problem(
    problem: Problem,
    solver: GradientDescent | None = None,
    start: Mapping[str, float] | None = None,
) -> Fit:
    """Fit a problem that has been posed."""
    if solver is not None:
        return solver.solve(problem)
    if problem.model.terms is None:
        from leastwise.fitting.nonlinear.attempts import fit_nonlinear

        return fit_nonlinear(problem, start or {})
    if problem.loss.is_robust:
        from leastwise.fitting.huber import fit_huber

        return fit_huber(problem)
    return fit_linear(problem)


def _checked_start(problem: Problem, solver: Any, start: Any) -> dict[str, float]:
    """Check the solver, and return the starting values."""
    if solver is not None and not isinstance(solver, GradientDescent):
        raise LeastwiseError(
            f"{solver!r} is not a solver. Pass solver=lw.GradientDescent(), or leave "
            "it out for the exact answer."
        )
    if solver is not None and problem.loss.is_robust:
        raise LeastwiseError(
            "Gradient descent minimises squares. Leave out solver= to fit with "
            "loss='huber'."
        )
    return (
        {}
        if start is None
        else values_by_name("start", start, problem.model.parameters)
    )
