"""Ranks candidate models by the Bayesian information criterion."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from leastwise.errors import LeastwiseError
from leastwise.fitting.fit import fit_problem
from leastwise.fitting.linear import fit_linear
from leastwise.fitting.nested import solve_nested
from leastwise.inference import statistics
from leastwise.inference.result import Fit
from leastwise.models.spelling import spell
from leastwise.problem.arguments import Problem, pose_on, read_data
from leastwise.solve.features import SHIFT
from leastwise.solve.solution import Solution

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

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
        ranking = [
            {
                "name": name,
                "model": fit.model.text,
                "bic": bic,
                "weight": weight,
                "params": dict(fit.params),
                "r_squared": fit.r_squared,
            }
            for name, fit, bic, weight, _ in self.candidates
        ]
        return {
            "best_name": self.best_name,
            "best": self.best.to_dict(),
            "candidates": ranking,
            "skipped": dict(self.skipped),
        }

    def summary(self) -> str:
        """Return the choice and the ranking as text."""
        from leastwise.report.selection_text import selection_text

        return selection_text(self)

    def __repr__(self) -> str:
        return self.summary()

    def plot(self, ax: "Axes | None" = None, **options: Any) -> "Figure":
        """Draw BIC by model, beside the best few curves."""
        from leastwise.report.export import figure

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
    they are the polynomials up to order 8 that the number of rows can support, and
    each other named model that is defined on the data.
    """
    if isinstance(y, list | tuple) and models is None and y and isinstance(y[0], str):
        y, models = None, y
    data = read_data(x, y)
    return select_among(models, lambda name: pose_on(data, name, weights, sigma))


def select_among(
    models: Iterable[str] | None, pose_model: Callable[[str], Problem]
) -> Selection:
    """Rank the models, or the usual ones, given a way to pose each on one table."""
    usual = models is None
    wanted = [*ORDERS, *OTHERS] if models is None else _listed(models)
    problems = {name: pose_model(name) for name in wanted}
    names, shared = list(problems), _on_same_rows(list(problems.values()))
    nested = solve_nested(shared)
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


def _listed(models: Iterable[str]) -> list[str]:
    names = list(models) if isinstance(models, Iterable) else []
    names = [models] if isinstance(models, str) else names
    if not 0 < len(names) <= MAX_MODELS or not all(isinstance(n, str) for n in names):
        raise LeastwiseError(
            f"models must list 1 to {MAX_MODELS:,} names or equations, such as "
            "['line', 'quadratic']. Leave it out to try the usual ones."
        )
    return names


def _on_same_rows(problems: list[Problem]) -> list[Problem]:
    """Drop a row from every problem if any lacks it, so that their BICs compare."""
    responses = list(dict.fromkeys(spell(p.model.response) for p in problems))
    if len(responses) > 1:
        raise LeastwiseError(
            f"The models predict different things ({responses[0]} and {responses[1]}), "
            "so their BICs do not compare. Give them all the same left side."
        )
    every = [problem.rows for problem in problems]
    rows = every[0]._replace(
        columns=tuple(dict.fromkeys(name for r in every for name in r.columns)),
        origins={name: day for r in every for name, day in r.origins.items()},
        levels={name: levels for r in every for name, levels in r.levels.items()},
    )
    return [problem._replace(rows=rows) for problem in problems]


def _is_supported(fit: Fit, usual: bool, exact: bool) -> bool:
    """BIC rewards a curve that nearly interpolates, so keep half the rows spare."""
    order = len(fit.params) - 1
    if fit.dof < 1 or not usual or exact or order <= 1:
        return fit.dof >= 1
    return order <= min(fit.n_obs // 2, fit.n_obs - 3)


def _log_rss(fit: Fit) -> float:
    return _log_squares(fit.variation.rss, fit.solution)


def _log_rounding(fit: Fit) -> float:
    """Return the log of the sum of squares that rounding alone could leave."""
    if fit.adjustment is not None:
        return -math.inf
    solution = fit.solution
    level = solution.scaling[SHIFT, -1] ** 2 * solution.total_weight + solution.tss
    rounding = (2 * solution.basis.roundings[-1]) ** 2 * level
    return _log_squares(max(rounding, EXACT**2 * solution.tss, 1e-60), solution)


def _log_squares(squares: float, solution: Solution) -> float:
    return math.log(squares) + solution.exponent * math.log(4) if squares else -math.inf


def _bic(fit: Fit, floor: float) -> float:
    if fit.has_sigma or _log_rss(fit) > floor:
        return fit.bic
    log_weight = fit.solution.moments.log_weight
    likelihood = statistics.log_likelihood(max(floor, -2e3), fit.n_obs, log_weight)
    return statistics.bic(likelihood, len(fit.params), fit.n_obs)
