"""The reports of fits, selections and descents."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from leastwise.errors import LeastwiseError
from leastwise.inference.result import Fit, record_of
from leastwise.problem.arguments import Problem
from leastwise.report.descent_summary import descent_advice, descent_headline
from leastwise.report.fit_labels import fitted_equation, named_equation
from leastwise.report.fit_summary import about_fit, fit_summary
from leastwise.report.group_summary import groups_summary
from leastwise.report.pages.page import Page
from leastwise.report.pages.sliders import MOST_SLIDERS, sliders_for
from leastwise.report.pictures.bowl import bowl_of
from leastwise.report.pictures.descent import judged_rate
from leastwise.report.pictures.estimates import values_with_errors
from leastwise.report.pictures.fit import r_squared_text
from leastwise.report.pictures.lettering import number, shortened, typeset
from leastwise.report.pictures.picture import Picture
from leastwise.report.pictures.scene import response_name
from leastwise.report.selection_summary import selection_summary
from leastwise.report.summary import Listing
from leastwise.wording import counted
lazy from leastwise.fitting.descent import Descent
lazy from leastwise.fitting.groups.each import Groups
lazy from leastwise.fitting.selection import Selection

LONGEST_EQUATION = 160


def fit_page(
    fit: Fit, picture: Picture, level: float = 0.95, hc3: bool = False
) -> Page:
    """Return the report of a fit, with sliders for its parameters."""
    summary = fit_summary(fit.hc3() if hc3 else fit, level)
    answer = f"The best fit is {_equation(fit)}."
    lead = [_explained(fit), _source(record_of(fit).problem)]
    page = Page(
        answer, lead, picture.panels, summary.tables, summary.notes, summary.about
    )
    if picture.scene is None:
        return page
    if fit.model.function:
        reason = "A page cannot run a Python function."
    elif max(len(fit.params), len(fit.model.predictors)) > MOST_SLIDERS:
        reason = f"The model has more than {MOST_SLIDERS} parameters or predictors."
    else:
        try:
            return replace(
                page,
                sliders=sliders_for(picture.scene, bowl_of(fit, picture.scene.points)),
            )
        except LeastwiseError as error:
            reason = str(error)
    return replace(page, notes=[*page.notes, f"There are no sliders. {reason}"])


def _equation(fit: Fit) -> str:
    equation = typeset(fitted_equation(fit))
    if (
        fit.model.terms is None
        and len(named := typeset(named_equation(fit))) < LONGEST_EQUATION
    ):
        return f"{named}, with {values_with_errors(fit)}"
    if len(equation) <= LONGEST_EQUATION:
        return equation
    name = shortened(response_name(fit), 60)
    return f"a model of {name} with the {len(fit.params):,} parameters below"


def _source(problem: Problem) -> str:
    """Name the data's file, without the folders that are no business of a reader's."""
    label = problem.rows.table.label
    return label and f"The data are from {PurePath(label).name}."


def groups_page(groups: Groups, picture: Picture) -> Page:
    """Return the report of a fit to each group."""
    summary = groups_summary(groups)
    lead = [picture.subtitle, _source(groups.problem), *summary.about]
    return Page(picture.title, lead, picture.panels, summary.tables, summary.notes, [])


def _explained(fit: Fit) -> str:
    rows = counted(fit.n_obs, "row")
    if math.isnan(fit.r_squared):
        return f"{response_name(fit)} does not vary over the {rows}."
    kind = "R²" if record_of(fit).variation.centred else "uncentred R²"
    text = f"Over {rows}, {kind} is {r_squared_text(fit)}."
    if 0 < fit.mse < math.inf and record_of(fit).problem.rows.weighting is None:
        text += f" The root mean squared error is {number(math.sqrt(fit.mse))}."
    return text


def selection_page(selection: Selection, picture: Picture) -> Page:
    """Return the report of a ranking, followed by that of its best fit."""
    page, summary = fit_page(selection.best, picture), selection_summary(selection)
    method = (
        "Each model was fitted to the same rows and ranked by the Bayesian information "
        "criterion (BIC), which charges for every parameter."
    )
    return replace(
        page,
        answer=summary.title,
        lead=[f"{_equation(selection.best)}.", *page.lead],
        tables=[*summary.tables, *page.tables],
        notes=list(dict.fromkeys([*page.notes, *summary.notes])),
        method=[method, *page.method],
    )


def descent_page(run: Descent, picture: Picture) -> Page:
    """Return the report of one run of gradient descent."""
    table = _endings([run], ["descent"])
    lead = [descent_advice(run), _source(record_of(run.exact).problem)]
    return Page(descent_headline(run), lead, picture.panels, [table], *_about(run))


def rates_page(runs: Sequence[Descent], picture: Picture) -> Page:
    """Return the report of several runs on the same data."""
    converged = sum(run.status == "converged" for run in runs)
    answer = f"Gradient descent converged in {converged} of {len(runs)} runs."
    table = _endings(runs, list(map(judged_rate, runs)))
    lead = list(map(descent_headline, runs))
    return Page(answer, lead, picture.panels, [table], *_about(runs[0]))


def _endings(runs: Sequence[Descent], names: Sequence[str]) -> Listing:
    every: list[Descent | Fit] = [*runs, runs[0].exact]
    rows = [
        [name, *(number(one.params[name], 7) for one in every)]
        for name in runs[0].params
    ]
    errors = ["mean squared error", *(number(one.mse, 7) for one in every)]
    return Listing("Where it ended", [["parameter", *names, "exact"], *rows, errors])


def _about(run: Descent) -> tuple[list[str], list[str]]:
    """Return the notes and the method."""
    method = (
        "Descent starts with every parameter at zero. With a learning rate, each epoch "
        "subtracts the rate times the slope of the mean squared error; without one, "
        "the problem is scaled and each step is chosen."
    )
    about = list(about_fit(run.exact))
    return list(run.exact.notes), [method, f"The exact answer: {about[0]}", *about[1:]]
