"""What a fit assumed or left out, and why any of its statistics is nan."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from leastwise.inference import statistics
from leastwise.inference.fingerprint import row_count
from leastwise.models import expression as tree
from leastwise.models.expression import Variable
from leastwise.report.fit_labels import column_name, response_label, unit_of
from leastwise.wording import printable

if TYPE_CHECKING:
    from leastwise.inference.result import Fit

#: A chi-square this unlikely, either way, calls sigma or the model into doubt.
UNLIKELY = 0.001


def notes_on(fit: "Fit") -> tuple[str, ...]:
    """Return the notes, those on the data first."""
    own = fit.adjustment.notes if fit.adjustment else ()
    table = fit.problem.rows.table
    found = (*table.notes, *_on_data(fit), *own, *_on_statistics(fit), *_on_sigma(fit))
    return tuple(map(printable, found))


def counted(count: int, noun: str) -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _on_data(fit: "Fit") -> Iterator[str]:
    weightless = (row_count(fit.problem.rows.table) or 0) - fit.n_obs - fit.n_dropped
    if fit.problem.rows.weighting and weightless > 0:
        yield f"{counted(weightless, 'row')} of weight 0 did not count."
    for name in fit.problem.rows.origins:
        yield f"{column_name(fit, name)} counts in {unit_of(fit, name)}."
    if not isinstance(fit.model.response, Variable):
        yield f"Errors, R² and predictions are those of {response_label(fit)}."


def _on_statistics(fit: "Fit") -> Iterator[str]:
    if not fit.dof:
        lost = "the residual SD" if fit.has_sigma else "standard errors and intervals"
        yield (
            f"With {counted(fit.n_obs, 'row')} for as many parameters, no degree of "
            f"freedom is left to measure noise, so {lost} cannot be estimated (nan). "
            "Add rows."
        )
    is_linear = fit.adjustment is None
    offset = is_linear and tree.names(Variable, fit.design.offset)
    if math.isnan(fit.r_squared):
        what = "The response, less the terms with no parameter," if offset else None
        yield (
            f"{what or response_label(fit)} is constant, so there is no variation to "
            "explain and R² is undefined (nan)."
        )
    elif not fit.variation.centred:
        yield (
            "The model has no intercept, so R² and F are uncentred: they compare it "
            "with zero, not with the mean, and run higher."
        )
    elif offset:
        yield "R² and F are those of the response less the terms with no parameter."
    if fit.dof and not fit.variation.rss and not fit.has_sigma:
        yield (
            "The fit is exact, so the standard errors are 0, and t, F, AIC and BIC "
            "are infinite or undefined (nan)."
        )
    if is_linear and not fit.model_dof:
        yield "The model is only a constant, so there is no F test (nan)."
    if fit.model.terms is None:
        yield (
            "The model is nonlinear, so standard errors and intervals are approximate "
            "and there is no F test."
        )
    if fit.loss == "huber":
        yield "A Huber fit has no likelihood, so it has no F test, AIC or BIC."
    if fit.variation.rss and fit.mse in (0, math.inf):
        yield f"The mean squared error is beyond float64, and shows as {fit.mse:g}."


def _on_sigma(fit: "Fit") -> Iterator[str]:
    if not fit.has_sigma or fit.loss != "squares":
        return
    chance = statistics.chi_square_p_value(fit.chi_square, fit.dof)
    if chance < UNLIKELY and fit.reduced_chi_square > 1.2:
        yield (
            "The scatter is larger than sigma allows: either the model misses "
            "something or sigma is too small, and the standard errors with it."
        )
    elif chance > 1 - UNLIKELY and fit.reduced_chi_square < 0.8:
        yield (
            "The scatter is smaller than sigma implies, so sigma and the standard "
            "errors are probably too large."
        )
