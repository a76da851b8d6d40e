"""What a fit assumed or left out, and why any of its statistics is nan."""

import math
from collections.abc import Iterator

from leastwise.inference import statistics
from leastwise.inference.naming import column_name, response_label, unit_of
from leastwise.inference.record import Record
from leastwise.inference.whole_fit import model_dof
from leastwise.models import expression as tree
from leastwise.models.expression import Variable
from leastwise.problem.arguments import Problem, measured_columns
from leastwise.tables.labels import lookalikes
from leastwise.wording import counted, listed, printable

#: A chi-square this unlikely, either way, calls sigma or the model into doubt.
UNLIKELY = 0.001
FEW_CLUSTERS = 20


def notes_on(record: Record) -> tuple[str, ...]:
    """Return the notes, those on the data first."""
    own = *_on_data(record), *record.notes, *_on_statistics(record), *_on_sigma(record)
    return tuple(map(printable, (*notes_on_problem(record.problem), *own)))


def notes_on_problem(problem: Problem) -> Iterator[str]:
    """Yield what was left out or assumed before anything was solved."""
    model = problem.model
    yield from problem.rows.table.notes
    for name, levels in model.levels.items():
        yield from lookalikes(name, levels.labels)
    for names, cells in model.empty_cells.items():
        each = (zip(names, cell, strict=True) for cell in cells)
        lacking = [
            f"({', '.join(model.levels[n].labels[code] for n, code in pairs)})"
            for pairs in each
        ]
        yield (
            f"No row has these levels of {listed(names)}: {listed(lacking, most=4)}. "
            "The interactions that the data then cannot determine are left out."
        )


def _on_data(record: Record) -> Iterator[str]:
    problem, sums = record.problem, record.sums
    weighting = problem.rows.weighting
    weightless = (problem.rows.n_rows or 0) - sums.n_obs - sums.n_dropped
    if weighting and weightless > 0:
        yield f"{counted(weightless, 'row')} of weight 0 did not count."
    for name in problem.rows.origins:
        yield f"{column_name(problem, name)} counts in {unit_of(problem, name)}."
    if not isinstance(problem.model.response, Variable):
        yield f"Errors, R² and predictions are those of {response_label(problem)}."
    if weighting and weighting.slope is not None:
        measured = column_name(problem, measured_columns(problem.model)[0])
        yield f"sigma is that of {measured}, and was carried through the left side."


def _on_statistics(record: Record) -> Iterator[str]:
    problem, variation, covariance = record.problem, record.variation, record.covariance
    if not variation.dof:
        lost = (
            "the residual SD" if problem.has_sigma else "standard errors and intervals"
        )
        yield (
            f"With {counted(variation.n_obs, 'row')} for as many parameters, no degree "
            f"of freedom is left to measure noise, so {lost} cannot be estimated "
            "(nan). Add rows."
        )
    offset = record.has_f_test and tree.fields(record.curve.features.offset)
    if math.isnan(variation.r_squared):
        what = "The response, less the terms with no parameter," if offset else None
        yield (
            f"{what or response_label(problem)} is constant, so there is no variation "
            "to explain and R² is undefined (nan)."
        )
    elif not variation.centred:
        yield (
            "The model has no intercept, so R² and F are uncentred: they compare it "
            "with zero, not with the mean, and run higher."
        )
    elif offset:
        yield "R² and F are those of the response less the terms with no parameter."
    if variation.dof and not variation.rss and not problem.has_sigma:
        yield (
            "The fit is exact, so the standard errors are 0, and t, F, AIC and BIC "
            "are infinite or undefined (nan)."
        )
    if record.has_f_test and not model_dof(record):
        yield "The model is only a constant, so there is no F test (nan)."
    if problem.model.terms is None:
        yield (
            "The model is nonlinear, so standard errors are approximate and there is "
            "no F test."
        )
    if problem.has_sigma_x:
        yield (
            "This is an orthogonal distance regression. A row's weight comes from its "
            "errors in both x and y, and residuals are vertical."
        )
    if fixed := problem.constraints.fixed:
        yield f"Fixed, and not fitted: {listed(fixed, most=8)}."
    if problem.loss.is_robust:
        yield "A Huber fit has no likelihood, so it has no F test, AIC or BIC."
    if variation.rss and variation.mse in (0, math.inf):
        shown = f"{variation.mse:g}"
        yield f"The mean squared error is beyond float64, and shows as {shown}."
    if covariance.sandwich is not None:
        yield f"Standard errors, tests and intervals are {covariance.name}."
        if covariance.name == "clustered" and covariance.dof < FEW_CLUSTERS:
            yield (
                f"With only {covariance.dof + 1:.0f} clusters, they may be too narrow."
            )
        if variation.dof and math.isnan(covariance.sandwich.sum()):
            yield f"{covariance.name} is undefined (nan), because a row has leverage 1."


def _on_sigma(record: Record) -> Iterator[str]:
    variation = record.variation
    if not variation.has_sigma or record.problem.loss.is_robust:
        return
    chance = statistics.chi_square_p_value(variation.chi_square, variation.dof)
    if chance < UNLIKELY and variation.reduced_chi_square > 1.2:
        yield (
            "The scatter is larger than sigma allows: either the model misses "
            "something or sigma is too small, and the standard errors with it."
        )
    elif chance > 1 - UNLIKELY and variation.reduced_chi_square < 0.8:
        yield (
            "The scatter is smaller than sigma implies, so sigma and the standard "
            "errors are probably too large."
        )
