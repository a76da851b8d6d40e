"""What a fit says, for a terminal, a notebook, a page and JSON."""

import math
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from leastwise.inference import confidence
from leastwise.inference.naming import column_label, column_name, date_text, unit_of
from leastwise.inference.result import Fit, record_of
from leastwise.inference.whole_fit import model_dof
from leastwise.models.expression import Indicator, Variable, walk
from leastwise.models.spelling import spell
from leastwise.report.fit_labels import digits_needed, fitted_equation
from leastwise.report.plain_text import WIDTH
from leastwise.report.summary import Figures, Listing, Summary
from leastwise.tables.returning import LIBRARIES, table_in
from leastwise.tables.table import Column
from leastwise.wording import counted, listed, percent, resolved

LONGEST_EQUATION = 3 * WIDTH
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


def fit_summary(fit: Fit, level: float = 0.95, method: str = "profile") -> Summary:
    """Gather the equation, parameters, statistics, remarks and notes."""
    equation = fitted_equation(fit, 5)
    if len(equation) > LONGEST_EQUATION:
        equation = f"A model of {counted(len(fit.params), 'parameter')}"
    values = _values(fit, level, method)
    blocks = (
        _parameters(fit, values),
        Figures("The fit as a whole", list(_figures(fit))),
    )
    notes = [*(remark.text for remark in fit.remarks), *values["notes"]]
    return Summary(equation, list(about_fit(fit)), blocks, notes, values)


def fit_frame(fit: Fit, level: float) -> Any:
    """Return a row for each parameter; in pandas, unless the data or Python lack it."""
    low, high = np.transpose(list(fit.conf_int(level).values()))
    figures = {
        "estimate": fit.params,
        "stderr": fit.stderr,
        "t_value": fit.t_values,
        "p_value": fit.p_values,
    }
    columns = {
        "parameter": Column(np.arange(len(low)), None, list(fit.params)),
        **{name: np.array([*values.values()]) for name, values in figures.items()},
        "low": low,
        "high": high,
    }
    library = record_of(fit).problem.library or next(filter(find_spec, LIBRARIES))
    import_module(library)
    return table_in(library, columns)


def about_fit(fit: Fit) -> Iterator[str]:
    """Say what was fitted to which rows, and in which units."""
    problem = record_of(fit).problem
    weighting, model = problem.rows.weighting, fit.model.text
    model = model if len(model) <= WIDTH else f"{model[: WIDTH - 4]} ..."
    line = f"{problem.loss.title} of {model} to {counted(fit.n_obs, 'row')}"
    if weighting:
        line += (
            ", with absolute sigma" if weighting.is_sigma else ", with relative weights"
        )
        if (text := weighting.amounts.text).rstrip("_") != weighting.keyword:
            line += f" from {text}" if weighting.amounts.columns else f" of {text}"
        line += " and sigma_x" * problem.has_sigma_x
    if fit.n_dropped:
        line += f"; {counted(fit.n_dropped, 'row')} dropped for missing values"
    yield line + "."
    if baselines := _baselines(fit):
        yield f"Levels marked T. are measured from {listed(baselines, most=6)}."
    units = [
        f"{column_name(problem, name)} in {unit_of(problem, name)}"
        for name in fit.model.columns
        if name not in problem.rows.origins
        and column_label(problem, name) != column_name(problem, name)
    ]
    if units:
        yield f"Units: {listed(units, '', most=8)}."


def _baselines(fit: Fit) -> list[str]:
    """Return the level of each category that has no parameter of its own."""
    contrasts = defaultdict[str, set[str]](set)
    for name, term in (fit.model.terms or {}).items():
        for node in walk(term):
            if isinstance(node, Indicator) and f"[T.{node.level}]" in str(name):
                contrasts[node.column].add(node.level)
    return [
        f"{column} = {next(n for n in fit.model.levels[column].labels if n not in own)}"
        for column, own in contrasts.items()
        if len(own) < len(fit.model.levels[column].labels)
    ]


def _values(fit: Fit, level: float, method: str) -> dict[str, Any]:
    record, response = record_of(fit), fit.model.response
    rows, names = (
        record.problem.rows,
        STATISTICS + WITH_SIGMA * record.problem.has_sigma,
    )
    units = {n: rows.table.units.get(n) for n in fit.model.fields if isinstance(n, str)}
    ends, method, why = confidence.of_parameters(record, level, method)
    if method == "profile":
        why = "The intervals are those of the profile likelihood."
    return {
        "model": fit.model.text,
        "equation": fitted_equation(fit, 6),
        "params": dict(fit.params),
        "stderr": dict(fit.stderr),
        "t_values": fit.t_values,
        "p_values": fit.p_values,
        "conf_int": dict(ends),
        "conf_int_method": method,
        "fixed": record.problem.constraints.fixed,
        "bounds": {n: r for n, r in record.problem.constraints.ranges if r[0] < r[1]},
        "level": level,
        "covariance": record.covariance.name or "usual",
        "hc3": record.covariance.name == "HC3",
        "loss": fit.loss,
        **{name: getattr(fit, name) for name in names},
        "centred": bool(record.variation.centred),
        "response": response.name
        if isinstance(response, Variable)
        else spell(response),
        "predictors": list(fit.model.predictors),
        "units": {name: unit for name, unit in units.items() if unit},
        "origins": {name: date_text(day) for name, day in rows.origins.items()},
        "remarks": [remark._asdict() for remark in fit.remarks],
        "notes": [*fit.notes, *filter(None, [why])],
    }


def _parameters(fit: Fit, values: dict[str, Any]) -> Listing:
    covariance, least = record_of(fit).covariance, max(6, digits_needed(fit))
    test, level = "z" if math.isinf(covariance.dof) else "t", percent(values["level"])
    errors = f"{covariance.name or 'std.'} error"
    rows = [
        ["parameter", "estimate", errors, test, "p", f"{level} low", f"{level} high"]
    ]
    for name, error in fit.stderr.items():
        if name in values["fixed"] or fit.params[name] in values["bounds"].get(
            name, ()
        ):
            state = "fixed" if name in values["fixed"] else "on bound"
            rows.append([name, f"{fit.params[name]:.15g}", state, "", "", "", ""])
            continue
        rows.append(
            [
                name,
                resolved(fit.params[name], error, least),
                resolved(error, 0, 4),
                resolved(values["t_values"][name], 0, 3),
                _chance(values["p_values"][name]),
                *(resolved(end, error, 4) for end in values["conf_int"][name]),
            ]
        )
    return Listing("Parameters", rows)


def _figures(fit: Fit) -> Iterator[list[tuple[str, str]]]:
    record, response = record_of(fit), fit.model.response
    problem, kind = record.problem, "" if record.variation.centred else "uncentred "
    shares = {"": fit.r_squared, "adjusted ": fit.adjusted_r_squared}
    yield [(f"{how}{kind}R²", resolved(r, 1 - r, 4)) for how, r in shares.items()]
    freedom, sd = (
        f"on {counted(fit.dof, 'degree')} of freedom",
        resolved(fit.residual_sd, 0, 4),
    )
    mse = "weighted MSE" if problem.rows.weighting else "MSE", resolved(fit.mse, 0, 4)
    if problem.has_sigma:
        whole = f"(chi-square {resolved(fit.chi_square, 0, 4)} {freedom})"
        yield [
            ("reduced chi-square", f"{resolved(fit.reduced_chi_square, 0, 4)} {whole}"),
            mse,
        ]
    else:
        unit = "at weight 1," if problem.rows.weighting else ""
        if isinstance(response, Variable) and not unit:
            is_date = response.name in problem.rows.origins
            unit = "days" if is_date else unit_of(problem, response.name)
        yield [("residual SD", " ".join(filter(None, [sd, unit, freedom]))), mse]
    tests = []
    if not math.isnan(f := fit.f_statistic):
        below = "∞" if math.isinf(dof := record.covariance.dof) else f"{dof:.0f}"
        chance = _chance(fit.f_p_value)
        chance = f"p < {chance[1:]}" if chance[0] == "<" else f"p = {chance}"
        tests.append(
            (f"F({model_dof(record)}, {below})", f"{resolved(f, 0, 4)}, {chance}")
        )
    if not problem.loss.is_robust:
        tests += [("AIC", resolved(fit.aic, 1, 4)), ("BIC", resolved(fit.bic, 1, 4))]
    yield tests


def _chance(p: float) -> str:
    return "<1e-99" if p < 1e-99 else f"{p:.2g}"
