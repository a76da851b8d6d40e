"""A fit's summary, for a terminal and for a notebook."""

import math
from collections.abc import Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from leastwise.inference.notes import counted
from leastwise.models.expression import Variable
from leastwise.report.fit_labels import (
    column_label,
    column_name,
    digits_needed,
    fitted_equation,
    unit_of,
)
from leastwise.report.layout import WIDTH, Cells, aligned, wrapped
from leastwise.wording import printable

if TYPE_CHECKING:
    from leastwise.inference.result import Fit

LONGEST_EQUATION = 3 * WIDTH
MOST_UNITS = 8


class Summary(NamedTuple):
    """The parts of a summary, in order, as plain text."""

    headline: str
    about: list[str]
    #: The first row is the header.
    table: Cells
    statistics: list[str]
    notes: list[str]


def fit_text(fit: "Fit", level: float = 0.95, hc3: bool = False) -> str:
    """Return the summary as lines of text."""
    headline, about, table, figures, notes = summarise(fit, level, hc3)
    blocks = [
        [wrapped(line, "", "  ") for line in (headline, *about)],
        aligned(table),
        figures,
        [wrapped(note, "- ", "  ") for note in notes],
    ]
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def fit_html(fit: "Fit", level: float = 0.95, hc3: bool = False) -> str:
    """Return the summary as a fragment of HTML, with all text escaped."""
    headline, about, (header, *rows), figures, notes = summarise(fit, level, hc3)

    def each(tag: str, texts: Sequence[str]) -> str:
        return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)

    body = "".join(f"<tr>{each('th', r[:1])}{each('td', r[1:])}</tr>" for r in rows)
    # Without these classes, a notebook takes two dollar signs for mathematics.
    return (
        '<div class="leastwise-fit tex2jax_ignore mathjax_ignore">'
        f"<p>{each('strong', [headline])}<br>{'<br>'.join(map(escape, about))}</p>"
        f"<table><thead><tr>{each('th', header)}</tr></thead><tbody>{body}</tbody>"
        f"</table><p>{'<br>'.join(map(escape, figures))}</p>"
        f"{'<ul>' + each('li', notes) + '</ul>' if notes else ''}</div>"
    )


def summarise(fit: "Fit", level: float, hc3: bool) -> Summary:
    """Gather what a summary says."""
    equation = fitted_equation(fit, 5)
    if len(equation) > LONGEST_EQUATION:
        equation = f"A model of {counted(len(fit.params), 'parameter')}"
    remarks = [printable(remark.text) for remark in fit.remarks]
    table = _parameter_table(fit, level, hc3)
    notes = [*remarks, *fit.notes]
    if hc3:
        notes.append("Standard errors, t, p and intervals are HC3; F is the usual one.")
        if fit.dof and table[1][2] == "nan":
            notes.append("HC3 is undefined (nan), because a row has leverage 1.")
    return Summary(equation, list(_about(fit)), table, list(_figures(fit)), notes)


def percent(level: float) -> str:
    """Return "95%"."""
    return f"{100 * level:.10g}%"


def resolved(value: float, error: float, least: int) -> str:
    """Write a value to `least` digits, or as many as show two of its error."""
    digits = least
    if 0 < error < abs(value) < math.inf:
        wanted = math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + 2
        digits = min(max(least, wanted), 15)
    if 10**digits <= abs(value) < 1e9:
        return f"{value:.0f}"
    return f"{value:.{digits}g}"


def _about(fit: "Fit") -> Iterator[str]:
    weighting = fit.problem.rows.weighting
    method = "Huber fit" if fit.loss == "huber" else "Least-squares fit"
    model = printable(fit.model.text)
    model = model if len(model) <= WIDTH else f"{model[: WIDTH - 4]} ..."
    line = f"{method} of {model} to {counted(fit.n_obs, 'row')}"
    if weighting:
        how = "absolute sigma" if fit.has_sigma else "relative weights"
        source = f" from {printable(weighting.name)}"
        line += f", with {how}{'' if weighting.name == weighting.kind else source}"
    if fit.n_dropped:
        line += f"; {counted(fit.n_dropped, 'row')} dropped for missing values"
    yield line + "."
    units = [
        f"{column_name(fit, name)} in {unit_of(fit, name)}"
        for name in fit.model.columns
        if name not in fit.problem.rows.origins
        and column_label(fit, name) != column_name(fit, name)
    ]
    if units:
        more = ", ..." if len(units) > MOST_UNITS else "."
        yield f"Units: {', '.join(units[:MOST_UNITS])}{more}"


def _parameter_table(fit: "Fit", level: float, hc3: bool) -> Cells:
    estimates = fit.hc3() if hc3 else fit.estimates
    t_values, p_values = estimates.t_values, estimates.p_values
    intervals = estimates.conf_int(level)
    least = max(6, digits_needed(fit))
    table = [
        [
            "parameter",
            "estimate",
            "HC3 error" if hc3 else "std. error",
            "z" if math.isinf(estimates.dof) else "t",
            "p",
            f"{percent(level)} low",
            f"{percent(level)} high",
        ]
    ]
    for name, ends in intervals.items():
        error = estimates.stderr[name]
        table.append(
            [
                printable(name),
                resolved(fit.params[name], error, least),
                resolved(error, 0, 4),
                resolved(t_values[name], 0, 3),
                _chance(p_values[name]),
                *(resolved(end, error, 4) for end in ends),
            ]
        )
    return table


def _figures(fit: "Fit") -> Iterator[str]:
    kind = "" if fit.variation.centred else "uncentred "
    shares = fit.r_squared, fit.adjusted_r_squared
    plain, adjusted = (resolved(share, 1 - share, 4) for share in shares)
    yield f"{kind}R² = {plain}, adjusted {kind}R² = {adjusted}"
    freedom = f"on {counted(fit.dof, 'degree')} of freedom"
    mse = f"MSE = {resolved(fit.mse, 0, 4)}"
    response, weighted = fit.model.response, fit.problem.rows.weighting is not None
    if fit.has_sigma:
        yield (
            f"reduced chi-square = {resolved(fit.reduced_chi_square, 0, 4)} "
            f"(chi-square {resolved(fit.chi_square, 0, 4)} {freedom}), weighted {mse}"
        )
    elif weighted:
        sd = resolved(fit.residual_sd, 0, 4)
        yield f"residual SD = {sd} at weight 1, {freedom}; weighted {mse}"
    else:
        unit = unit_of(fit, response.name) if isinstance(response, Variable) else ""
        sd = f"{resolved(fit.residual_sd, 0, 4)} {unit.partition(' since')[0]}".strip()
        yield f"residual SD = {sd} {freedom}; {mse}"
    tests = []
    if not math.isnan(fit.f_statistic):
        below = "∞" if fit.has_sigma else fit.dof
        chance = _chance(fit.f_p_value)
        tests.append(
            f"F({fit.model_dof}, {below}) = {resolved(fit.f_statistic, 0, 4)}, "
            f"p {'< ' + chance[1:] if chance[0] == '<' else '= ' + chance}"
        )
    if fit.loss == "squares":
        tests.append(
            f"AIC = {resolved(fit.aic, 1, 4)}, BIC = {resolved(fit.bic, 1, 4)}"
        )
    if tests:
        yield "; ".join(tests)


def _chance(p: float) -> str:
    return "<1e-99" if p < 1e-99 else f"{p:.2g}"
