"""`fit`: chooses the solver that a problem needs."""

from functools import partial
from typing import TYPE_CHECKING, Any, overload

from leastwise.errors import LeastwiseError
from leastwise.fitting.descent import GradientDescent
from leastwise.fitting.linear import fit_linear
from leastwise.fitting.options import is_huber, read_start
from leastwise.fitting.shortcut import fit_small
from leastwise.inference.result import Fit
from leastwise.problem.arguments import Problem, pose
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
        from leastwise.tables.returning import library_of

        posed = pose_groups(x, y, model, weights, sigma, by)
        groups = fit_each(*posed, solver=solver, start=start, loss=loss)
        return groups.table(library_of(x))
    plain = weights is sigma is solver is start is None and loss == "squares"
    if plain and compiler.on and (small := fit_small(x, y, model)):
        return small
    return fit_problem(
        pose(x, y, model, weights, sigma), solver=solver, start=start, loss=loss
    )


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

    # A mistaken option is the caller's to hear of, not every group's reason.
    _, huber = _options(problem, solver, start, loss)
    fit_one = partial(fit_problem, solver=solver, start=start, loss=loss)
    return fit_groups(problem, source, fit_one, by_moments=not (huber or solver))


def fit_problem(
    problem: Problem,
    *,
    solver: GradientDescent | None = None,
    start: Any = None,
    loss: str = "squares",
) -> Fit:
    """Fit a problem that has been posed."""
    values, huber = _options(problem, solver, start, loss)
    if solver is not None:
        return solver.solve(problem)
    if problem.model.terms is None:
        from leastwise.fitting.nonlinear.attempts import fit_nonlinear

        return fit_nonlinear(problem, values, huber=huber)
    if huber:
        from leastwise.fitting.huber import fit_huber

        return fit_huber(problem)
    return fit_linear(problem)


def _options(
    problem: Problem, solver: GradientDescent | None, start: Any, loss: str
) -> tuple[Any, bool]:
    """Check the options; return the starting values and whether the loss is Huber's."""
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
    return values, huber
