"""Ranks candidate models by the Bayesian information criterion."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from leastwise.errors import LeastwiseError
from leastwise.fitting.fit import fit_problem
from leastwise.fitting.linear import fit_linear
from leastwise.inference import statistics
from leastwise.inference.result import Fit, record_of
from leastwise.models.model import Model
from leastwise.models.spelling import spell
from leastwise.problem import passes
from leastwise.problem.arguments import Data, Problem, pose_each, read_data
from leastwise.problem.design import design_of
from leastwise.solve.features import SHIFT
from leastwise.solve.precision import CLIMB, DOUBLE_DOUBLE, SOLVED
from leastwise.solve.solution import Solution, solve
lazy from leastwise.report.export import figure
lazy from leastwise.report.selection_summary import selection_summary
lazy from leastwise.report.summary import Summary

ORDERS = ("poly0", "line", "quadratic", "cubic", *(f"poly{k}" for k in range(4, 9)))
OTHERS = ("log", "nlogn", "power", "exponential")
MAX_MODELS = 1_000
#: Residuals under this share of the response's spread are rounding, not misfit.
EXACT = 1e-13


class Candidate(NamedTuple):
    """One model's standing. The weights of all candidates sum to 1."""

    name: str
    fit: Fit
    bic: float
    weight: float
    #: Whether only rounding is left. Exact fits rank by their number of parameters.
    exact: bool


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """The candidates, best first, and why any other model was left out."""

    candidates: tuple[Candidate, ...]
    skipped: Mapping[str, str]

    @property
    def best(self) -> Fit:
        """The fit with the lowest BIC."""
        return self.candidates[0].fit

    @property
    def best_name(self) -> str:
        """The name of the best model, or its text if it has none."""
        return self.candidates[0].name

    def to_dict(self) -> dict[str, Any]:
        """Return the ranking and the best fit as plain values."""
        return self._summary().to_dict()

    def summary(self) -> str:
        """Return the choice and the ranking as text."""
        return self._summary().text()

    def _summary(self) -> Summary:
        return selection_summary(self)

    def _repr_html_(self) -> str:
        return self._summary().html()

    def __repr__(self) -> str:
        return self.summary()

    def plot(self, ax: Axes | None = None, **options: Any) -> Figure:
        """Draw BIC by model, beside the best few curves."""
        return figure(self, ax=ax, **options)


def select(
    x: Any,
    y: Any = None,
    models: Iterable[str] | None = None,
    *,
    weights: Any = None,
    sigma: Any = None,
) -> Selection:
    """Fit several models to the same rows, and rank them by BIC.

    The data are as for `fit`. `models` are names, equations or formulas. By default
    they are the polynomials up to order 8, log, nlogn, power and exponential, where
    those are defined on the data. All use the same rows, and need the same left side.

    BIC favours a curve that nearly passes through every point, so on n rows an order
    above n/2 or n - 3 is left out unless it fits exactly. Fits that leave only
    rounding are ranked by their number of parameters.
    """
    if isinstance(y, list | tuple) and models is None and y and isinstance(y[0], str):
        y, models = None, y
    return select_among(read_data(x, y), models, weights, sigma)


def select_among(
    data: Data,
    models: Iterable[str] | None,
    weights: Any,
    sigma: Any,
    meaning: Callable[[str], str | Model] = str,
) -> Selection:
    """Rank the models, or the usual ones; each name may stand for its `meaning`."""
    usual = models is None
    names = (
        [*ORDERS, *OTHERS] if models is None else list(dict.fromkeys(_named(models)))
    )
    shared = pose_each(data, list(map(meaning, names)), weights, sigma)
    responses = list(dict.fromkeys(spell(p.model.response) for p in shared))
    if len(responses) > 1:
        raise LeastwiseError(
            f"The models predict different things ({responses[0]} and {responses[1]}), "
            "so their BICs do not compare. Give them all the same left side."
        )
    nested = _solve_polynomials(shared)
    fits, skipped = {}, {}
    for place, (name, problem) in enumerate(zip(names, shared, strict=True)):
        try:
            known = nested.get(place)
            fits[name] = fit_linear(problem, known) if known else fit_problem(problem)
        except LeastwiseError as error:
            skipped[name] = str(error)
    if not fits or (usual and "line" not in fits):
        raise LeastwiseError(skipped["line" if usual else names[0]])
    # One floor for all, so that exact fits differ by their parameters alone.
    floor = max(map(_log_rounding, fits.values()))
    for name, fit in list(fits.items()):
        if not _is_supported(fit, usual, _log_rss(fit) <= floor):
            skipped[name] = f"{fit.n_obs} rows are too few to judge it. Add rows."
            del fits[name]
    if not fits or (usual and "line" not in fits):
        raise LeastwiseError(
            "There are too few rows to tell the models apart: a model needs more rows "
            "than parameters. Add rows."
        )
    scores = {name: _bic(fit, floor) for name, fit in fits.items()}
    order = sorted(fits, key=scores.__getitem__)
    odds = {name: math.exp((scores[order[0]] - scores[name]) / 2) for name in order}
    total = sum(odds.values())
    ranked = [
        Candidate(n, fits[n], scores[n], odds[n] / total, _log_rss(fits[n]) <= floor)
        for n in order
    ]
    return Selection(tuple(ranked), {n: skipped[n] for n in names if n in skipped})


def _named(models: Iterable[str]) -> list[str]:
    names = list(models) if isinstance(models, Iterable) else []
    names = [models] if isinstance(models, str) else names
    if not 0 < len(names) <= MAX_MODELS or not all(isinstance(n, str) for n in names):
        raise LeastwiseError(
            f"models must list 1 to {MAX_MODELS:,} names or equations, such as "
            "['line', 'quadratic']. Leave it out to try the usual ones."
        )
    return names


def _solve_polynomials(problems: list[Problem]) -> dict[int, Solution]:
    """Solve, from one pass, the problems that are orders of the longest polynomial.

    The answers are keyed by position; a problem that is absent needs its own pass.
    """
    linear = {k: p.model for k, p in enumerate(problems) if p.model.terms is not None}
    designs = {place: design_of(model) for place, model in linear.items()}
    polynomials = {
        k: d for k, d in designs.items() if d.has_intercept and len(d.degrees) < 3
    }
    if not polynomials:
        return {}
    highest = max(polynomials, key=lambda place: polynomials[place].size)
    top = polynomials[highest]
    orders = {
        place: design
        for place, design in polynomials.items()
        if design.variables in (top.variables, top.variables[1:])
    }
    if len(orders) < 2 or len(top.degrees) < 2:
        return {}
    for sums, rung in passes.climb(problems[highest].rows, top, DOUBLE_DOUBLE):
        solutions = {
            place: solve(sums.select([0, 1][-len(d.degrees) :], d.degrees), rung)
            for place, d in orders.items()
        }
        if solutions[highest].status != CLIMB:
            break
    return {
        place: found for place, found in solutions.items() if found.status == SOLVED
    }


def _is_supported(fit: Fit, usual: bool, exact: bool) -> bool:
    """BIC rewards a curve that nearly interpolates, so keep half the rows spare."""
    order = len(fit.params) - 1
    if fit.dof < 1 or not usual or exact or order <= 1:
        return fit.dof >= 1
    return order <= min(fit.n_obs // 2, fit.n_obs - 3)


def _log_rss(fit: Fit) -> float:
    return float(record_of(fit).variation.log_rss)


def _log_rounding(fit: Fit) -> float:
    """Return the log of the sum of squares that rounding alone could leave."""
    record = record_of(fit)
    if not record.problem.is_quadratic:
        return -math.inf
    sums, variation = record.sums, record.variation
    level = sums.scaling[SHIFT, -1] ** 2 * sums.total_weight + sums.norms[-1] ** 2
    rounding = (2 * sums.basis.roundings[-1]) ** 2 * level
    floor = max(rounding, EXACT**2 * variation.total, 1e-60)
    return float(variation._replace(rss=floor).log_rss)


def _bic(fit: Fit, floor: float) -> float:
    record = record_of(fit)
    if record.problem.has_sigma or _log_rss(fit) > floor:
        return fit.bic
    log_weight = record.sums.log_weight
    likelihood = statistics.log_likelihood(max(floor, -2e3), fit.n_obs, log_weight)
    return statistics.bic(likelihood, len(fit.params), fit.n_obs)
