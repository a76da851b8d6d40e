"""A fit as plain values, under the names of its attributes."""

from typing import TYPE_CHECKING, Any

from leastwise.models.expression import Variable
from leastwise.models.spelling import spell
from leastwise.report.fit_labels import date_text, fitted_equation

if TYPE_CHECKING:
    from leastwise.inference.result import Fit

STATISTICS = (
    "n_obs",
    "n_dropped",
    "dof",
    "r_squared",
    "adjusted_r_squared",
    "mse",
    "residual_sd",
    "f_statistic",
    "f_p_value",
    "log_likelihood",
    "aic",
    "bic",
)
WITH_SIGMA = ("chi_square", "reduced_chi_square")


def fit_document(fit: "Fit", level: float = 0.95, hc3: bool = False) -> dict[str, Any]:
    """Return everything that the summary says."""
    rows, response = fit.problem.rows, fit.model.response
    units = {name: rows.table.units.get(name) for name in fit.model.columns}
    names = STATISTICS + (WITH_SIGMA if fit.has_sigma else ())
    return {
        "model": fit.model.text,
        "equation": fitted_equation(fit, 6),
        "params": dict(fit.params),
        **(fit.hc3() if hc3 else fit.estimates).to_dict(level),
        "level": level,
        "hc3": hc3,
        "loss": fit.loss,
        **{name: getattr(fit, name) for name in names},
        "centred": fit.variation.centred,
        "response": response.name
        if isinstance(response, Variable)
        else spell(response),
        "predictors": list(fit.model.predictors),
        "units": {name: unit for name, unit in units.items() if unit},
        "origins": {name: date_text(day) for name, day in rows.origins.items()},
        "remarks": [remark._asdict() for remark in fit.remarks],
        "notes": list(fit.notes),
    }
