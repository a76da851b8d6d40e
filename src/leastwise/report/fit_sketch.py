"""A fit's points and curve, drawn in characters."""

import numpy as np

from leastwise.inference.naming import column_label, response_label
from leastwise.inference.prediction import band_over
from leastwise.inference.result import record_of
from leastwise.report.terminal_plot import MOST_POINTS, terminal_plot
lazy from leastwise.inference.result import Fit


def fit_sketch(fit: Fit) -> str:
    """Draw the response against the one predictor, or else against the fitted value."""
    # Leaves room for the extremes, so that the picture need not thin them away.
    found = fit.points(most=MOST_POINTS - 50)
    names, ylabel = fit.model.predictors, response_label(record_of(fit).problem)
    if len(names) == 1 and names[0] not in fit.model.levels:
        picture = terminal_plot(
            found.predictors[names[0]],
            found.response,
            lambda grid: band_over(record_of(fit), {names[0]: grid}).fitted,
            xlabel=column_label(record_of(fit).problem, names[0]),
            ylabel=ylabel,
        )
    else:
        picture = terminal_plot(
            found.fitted,
            found.response,
            np.copy,
            xlabel="its fitted value",
            ylabel=ylabel,
        )
    if picture and len(found.rows) < fit.n_obs:
        return f"{picture}\n{len(found.rows):,} of {fit.n_obs:,} rows are drawn."
    return picture
