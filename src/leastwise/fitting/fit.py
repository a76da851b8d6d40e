"""`fit`: chooses the solver that a problem needs."""

import warnings
from collections.abc import Mapping
from functools import partial
from itertools import chain
from typing import Any, overload

from leastwise.errors import LeastwiseError, LeastwiseWarning
from leastwise.fitting.descent import GradientDescent
from leastwise.fitting.linear import fit_linear
from leastwise.fitting.shortcut import fit_small
from leastwise.inference.record import HeldRecord, Record
from leastwise.inference.result import Fit
from leastwise.models import expression as tree
from leastwise.models.expression import Variable
from leastwise.problem.arguments import Problem, pose, with_function
from leastwise.problem.loss import loss_named
from leastwise.problem.parameters import Constraints, read_constraints, values_by_name
from leastwise.tables.returning import library_of
from leastwise.wording import listed
lazy from leastwise.fitting.constrained import about_the_mean, fit_linear_within
lazy from leastwise.fitting.groups.by import pose_groups
lazy from leastwise.fitting.groups.each import Groups, fit_each
lazy from leastwise.fitting.nonlinear.attempts import fit_nonlinear
lazy from leastwise.fitting.nonlinear.shared import fit_shared


@overload
def fit(
    x: Any,
    y: Any = None,
    model: Any = None,
    *,
    weights: Any = None,
    sigma: Any = None,
    sigma_x: Any = None,
    solver: GradientDescent | None = None,
    start: Any = None,
    bounds: Any = None,
    fixed: Any = None,
    loss: str = "squares",
    by: None = None,
) -> Fit: ...


@overload
def fit(
    x: Any,
    y: Any = None,
    model: Any = None,
    *,
    weights: Any = None,
    sigma: Any = None,
    sigma_x: Any = None,
    solver: GradientDescent | None = None,
    start: Any = None,
    bounds: Any = None,
    fixed: Any = None,
    loss: str = "squares",
    by: Any,
) -> Any: ...


def fit(
    x: Any,
    y: Any = None,
    model: Any = None,
    *,
    weights: Any = None,
    sigma: Any = None,
    sigma_x: Any = None,
    solver: GradientDescent | None = None,
    start: Any = None,
    bounds: Any = None,
    fixed: Any = None,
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

    The model may also be a function `f(x, a, b)`, which needs `start`. In an equation,
    `k[column]` is a parameter for each level of that column. Rows with a missing value
    are dropped and counted.

    Args:
        weights: Relative weights of the squared residuals: numbers, a column's name
            or an expression of columns, such as "1/x^2".
        sigma: Known standard deviations of y, likewise; "±" takes them from its cells.
        sigma_x: Those of x, for an orthogonal distance regression.
        solver: `GradientDescent()` reaches the same answer by descent.
        start: Starting values, by name, for a model not linear in its parameters.
        bounds: The least and greatest value of parameters, as {"k": (0, None)}.
        fixed: Values, by name, of parameters that are not to be fitted.
        loss: "huber" resists outliers.
        by: Columns to group by. The result is then a table with a row per group.

    Raises:
        LeastwiseError: If the input is bad or does not determine the parameters.
    """
    plain = weights is sigma is sigma_x is solver is bounds is fixed is by is None
    if plain and loss == "squares" and (small := fit_small(x, y, model, start)):
        return small
    options = {"start": start, "bounds": bounds, "fixed": fixed, "loss": loss}
    weighting = {"weights": weights, "sigma": sigma, "sigma_x": sigma_x}
    if by is None:
        x, y, model, options["start"] = with_function(
            x, y, model, start, fixed, weighting.values()
        )
        problem = pose(x, y, model, **weighting)
        return fit_problem(*_with_options(problem, solver, **options), solver)
    groups = fit_groups(x, y, model, by=by, solver=solver, **weighting, **options)
    for note in groups.notes:
        warnings.warn(note, LeastwiseWarning, stacklevel=2)
    return groups.table


def fit_groups(
    x: Any,
    y: Any = None,
    model: Any = None,
    *,
    by: Any,
    weights: Any = None,
    sigma: Any = None,
    sigma_x: Any = None,
    solver: GradientDescent | None = None,
    start: Any = None,
    bounds: Any = None,
    fixed: Any = None,
    loss: str = "squares",
) -> Groups:
    """Fit each group as `fit` does, but return the table with a summary and a plot.

    The table has a row for each group, and these columns:

        each key              An unnamed array is "group" ("group1", ... for several).
                              One named like a column of the model gains a "_".
        m, m_stderr, ...      Each parameter and its standard error.
        n_obs, n_dropped, r_squared, residual_sd, mse
                              As on a `Fit`; with `sigma`, also reduced_chi_square.
        day_origin, ...       For a column of dates, the group's earliest, from which
                              its days count.
        reason                Null, or why the group has no fit; its figures are nan.

    Rows are in ascending order of key, or in the declared order of a categorical in
    memory. Rows whose key is missing form a last group. A key from a file is text, and
    comes back as numbers if every label is just how its number prints. Key columns are
    left out of "y ~ ." and of the automatic choice of x and y.

    A category's levels come from the whole table, so that a column means the same in
    every row. A level that a group lacks is nan there. A group that lacks the baseline
    gets a reason instead, as does one that lacks any level in a Huber fit.
    """
    library, weighting = library_of(x), (weights, sigma, sigma_x)
    keys = by if isinstance(by, list | tuple) else [by]
    x, y, model, start = with_function(
        x, y, model, start, fixed, chain(weighting, keys)
    )
    problem, source = pose_groups(x, y, model, by, *weighting)
    # A mistaken option is the caller's to hear of, not every group's reason.
    problem, start = _with_options(problem, solver, start, bounds, fixed, loss)
    fit_one = partial(fit_problem, solver=solver)
    return fit_each(
        problem._replace(library=library), source, fit_one, start, solver is None
    )


def fit_problem(
    problem: Problem,
    start: Mapping[str, float] | None = None,
    solver: GradientDescent | None = None,
) -> Fit:
    """Fit a problem that has been posed."""
    if solver is not None:
        return solver.solve(problem)
    if problem.is_quadratic:
        return fit_linear(problem)
    record = _iterated(problem, start or {}, problem.is_curved)
    if not problem.is_curved and record.variation.n_params < len(record.curve.params):
        record = about_the_mean(record)
    return Fit(record.params, record)


def _iterated(problem: Problem, start: Mapping[str, float], is_curved: bool) -> Record:
    """Fit by any way but one exact solve; a model stays curved whatever is fixed."""
    if problem.model.indexed:
        return fit_shared(problem, start)
    if fixed := problem.constraints.fixed:
        rest = Constraints(
            tuple(p for p in problem.constraints.ranges if p[0] not in fixed)
        )
        inner = problem.holding(fixed)._replace(constraints=rest)
        return HeldRecord(
            _iterated(inner, start, is_curved), problem, fixed, is_fitted=False
        )
    if is_curved:
        return fit_nonlinear(problem, start)
    return fit_linear_within(problem)


def _with_options(
    problem: Problem, solver: Any, start: Any, bounds: Any, fixed: Any, loss: str
) -> tuple[Problem, dict[str, float]]:
    """Check the options; return the problem that they complete, and the start."""
    model = problem.model
    if bounds is not None or fixed is not None:
        problem = problem._replace(
            constraints=read_constraints(bounds, fixed, model.parameters)
        )
    problem = problem._replace(loss=loss_named(loss))
    if solver is not None and not isinstance(solver, GradientDescent):
        raise LeastwiseError(
            f"{solver!r} is not a solver. Pass solver=lw.GradientDescent(), or leave "
            "it out for the exact answer."
        )
    if solver is not None and model.terms is not None and not problem.is_quadratic:
        raise LeastwiseError(
            "Gradient descent minimises plain squares. Leave out solver= to fit with "
            "loss='huber', sigma_x, bounds or fixed."
        )
    if problem.has_sigma_x and len(tree.names(Variable, model.prediction)) != 1:
        raise LeastwiseError(
            "sigma_x is the error of a model's one numeric predictor, but this has "
            f"{listed(tree.names(Variable, model.prediction)) or 'none'}. Leave "
            "sigma_x out."
        )
    if problem.loss.is_robust and problem.has_sigma_x:
        raise LeastwiseError("sigma_x is for least squares. Leave out loss='huber'.")
    if model.indexed and (problem.loss.is_robust or problem.has_sigma_x):
        raise LeastwiseError(
            "A nonlinear model with a parameter for each level takes neither "
            "loss='huber' nor sigma_x. Leave that out, or fit each level with by=."
        )
    if start is None:
        return problem, {}
    return problem, values_by_name("start", start, model.parameters)
