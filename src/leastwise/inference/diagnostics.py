"""Looks for what a plot of the residuals would show, and says it in plain words.

Each check must pass a strict test and be large enough to matter, so that only one or
two sound fits in a hundred draw a remark.
"""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.inference import patterns, statistics
from leastwise.inference.influence import Points
from leastwise.models import expression as tree
from leastwise.models.expression import Operation, Variable
from leastwise.solve.jit import Array, single_job
from leastwise.tables.sampled import sample_size

if TYPE_CHECKING:
    from leastwise.inference.result import Fit

FEWEST_DOF = 4
MOST_AXES = 12
#: The chance with which each check may cry wolf.
ALARM, FAN_ALARM = 0.004, 0.008
DOMINANT_LEVERAGE = 0.95


class Remark(NamedTuple):
    """Its kind is "curve", "fan" or "point"; or "sample" or "unchecked"."""

    kind: str
    text: str


def remarks_on(fit: "Fit") -> tuple[Remark, ...]:
    """Return what stands out in the residuals of a bounded sample of the rows."""
    if fit.dof < FEWEST_DOF:
        return ()
    try:
        with single_job():
            found = fit.points(most=sample_size(fit.design.size))
    except LeastwiseError as error:
        return (Remark("unchecked", f"The residuals were not checked. {error}"),)
    with np.errstate(all="ignore"):
        remarks = [] if is_rounding(fit, found) else list(_findings(fit, found))
    if (count := len(found.rows)) < fit.n_obs:
        text = f"The residuals were checked on {count:,} rows spread over the data."
        remarks.append(Remark("sample", text))
    return tuple(remarks)


def is_rounding(fit: "Fit", found: Points) -> bool:
    """Whether the residuals are so small that their pattern is that of rounding."""
    rounding = max(float(fit.solution.basis.roundings.max()), 2.0**-53)
    floor = 16 * rounding * np.abs(found.response).max()
    usual = np.quantile(np.abs(found.residuals), 0.5 if fit.loss == "huber" else 1)
    small = usual <= floor or fit.variation.unexplained < 1e-22
    return bool(small) or not np.isfinite(found.standardised).all()


def _findings(fit: "Fit", found: Points) -> Iterator[Remark]:
    """Look for a pattern with any outlier set aside, since one can mimic it."""
    outlier = None if fit.loss == "huber" else _outlier(fit, found)
    errors = found.standardised
    if fit.loss == "huber" and (limit := 3 * np.median(np.abs(errors))):
        errors = np.clip(errors, -limit, limit)
    others = np.arange(len(errors)) != outlier
    axes = {name: values[others] for name, values in _axes(fit, found).items()}
    residuals = patterns.Residuals.of(errors[others], found.basis.T[others])
    bend = patterns.find_bend(residuals, axes, _roots(found)[others], ALARM)
    if bend is not None:
        yield Remark(
            "curve",
            f"The residuals curve with {bend.axis}: the model misses part of the "
            "shape. Add a term, or try another model.",
        )
        residuals = bend.rest
    fan = (
        None
        if bend and bend.persists
        else patterns.find_fan(residuals, axes, FAN_ALARM)
    )
    if fan is not None:
        remedy = "" if fit.loss == "huber" else ", or use HC3 errors (hc3=True, --hc3)"
        yield Remark(
            "fan",
            f"The residuals fan out: they are about {fan.ratio:.1f} times as wide "
            f"where {fan.axis} is {'large' if fan.grows else 'small'}, so the "
            f"usual standard errors mislead. Weight each row by 1/variance{remedy}.",
        )
    explained = bend is not None or fan is not None
    if text := _on_one_point(fit, found, outlier, explained):
        yield Remark("point", text)


def _axes(fit: "Fit", found: Points) -> dict[str, Array]:
    """Return what to look along: the predictors that are amounts, and the fit."""
    categories = {
        node.operands[0]
        for node in tree.walk(fit.model.prediction)
        if isinstance(node, Operation) and node.operator == "=="
    }
    amounts = [name for name in found.predictors if Variable(name) not in categories]
    labels = fit.problem.labels
    axes = {labels.get(n, n): found.predictors[n] for n in amounts[:MOST_AXES]}
    if len(axes) != 1 or len(found.predictors) > 1:
        axes["the fitted value"] = found.fitted
    return axes


def _roots(found: Points) -> Array:
    weights = found.weights
    if weights is None or not 0 < weights.max() < math.inf:
        return np.ones(len(found.rows))
    return np.asarray(np.sqrt(weights / weights.max()))


def _outlier(fit: "Fit", found: Points) -> int | None:
    """Return the place of a point that the others contradict, if it matters."""
    shares = _shares(fit, found)
    worst = int(np.argmax(shares))
    t = math.sqrt((fit.dof - 1) * shares[worst] / max(1 - shares[worst], 1e-300))
    chance = statistics.t_p_value(t, fit.dof - 1)
    # Any row may be the worst by chance, but few have the leverage to move the fit.
    if _cooks_distance(fit, found, worst) > 1 and 4 * chance < ALARM:
        return worst
    return worst if shares[worst] > 0.2 and fit.n_obs * chance < ALARM else None


def _shares(fit: "Fit", found: Points) -> Array:
    """Return the share of the squared error that leaving out each row would remove."""
    deleted = statistics.deleted_residuals(found.standardised, found.leverage)
    return np.nan_to_num(deleted * found.standardised / fit.dof)


def _cooks_distance(fit: "Fit", found: Points, place: int) -> float:
    errors, leverage = found.standardised[[place]], found.leverage[[place]]
    return float(statistics.cooks_distance(errors, leverage, len(fit.params))[0])


def _on_one_point(
    fit: "Fit", found: Points, outlier: int | None, explained: bool
) -> str | None:
    """Describe a dominant point; a curve or a fan `explained` all but the worst."""
    if outlier is not None:
        where = _locate(fit, found, outlier)
        distance = _cooks_distance(fit, found, outlier)
        remedy = "Check it, or fit with a Huber loss."
        if distance > 1 and (not explained or _shares(fit, found)[outlier] > 0.8):
            return (
                f"The fit hinges on one point: without {where} the parameters would "
                f"differ markedly (Cook's distance {distance:.3g}). {remedy}"
            )
        if not explained:
            return (
                f"The errors hinge on one point: {where} lies far from the pattern of "
                f"the others, and widens every interval. {remedy}"
            )
    farthest = int(np.argmax(found.leverage))
    leverage = found.leverage[farthest]
    if leverage > max(DOMINANT_LEVERAGE, 3 * len(fit.params) / fit.n_obs):
        return (
            f"The fit hinges on one point: {_locate(fit, found, farthest)} stands so "
            f"far from the others that none can confirm it (leverage {leverage:.3g}). "
            "Check it, or add rows near it."
        )
    unseen = len(found.rows) < fit.n_obs and np.mean(found.standardised**2) < 0.5
    if unseen and fit.loss != "huber":
        return (
            "The errors hinge on a few points, which lie outside the rows checked. "
            "Find them with cooks_distance(), or fit with a Huber loss."
        )
    return None


def _locate(fit: "Fit", found: Points, place: int) -> str:
    row, table = int(found.rows[place]), fit.problem.rows.table
    # Finding a line in a large file would take another pass.
    return table.locate(row) if len(found.rows) == fit.n_obs else f"row {row + 1:,}"
