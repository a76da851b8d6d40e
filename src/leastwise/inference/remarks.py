"""Looks for what a plot of the residuals would show, and says it in plain words.

Each check must pass a strict test and be large enough to matter, so that only one or
two sound fits in a hundred draw a remark.
"""

import math
from collections.abc import Iterator

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.inference import patterns, statistics
from leastwise.inference.influence import Points, points
from leastwise.inference.record import Record, Remark
from leastwise.solve.jit import Array, single_job
from leastwise.tables.sampling import sample_size

FEWEST_DOF = 4
MOST_AXES = 12
#: The chance with which each check may cry wolf.
ALARM, FAN_ALARM, DRIFT_ALARM = 0.004, 0.008, 0.002
DOMINANT_LEVERAGE = 0.95


def remarks_on(record: Record) -> tuple[Remark, ...]:
    """Return what stands out in the residuals of a bounded sample of the rows."""
    if record.saved_remarks is not None:
        return record.saved_remarks
    if record.variation.dof < FEWEST_DOF:
        return ()
    try:
        with single_job():
            found = points(record, None, sample_size(record.curve.features.size), run=2)
    except LeastwiseError as error:
        return (Remark("unchecked", f"The residuals were not checked. {error}"),)
    with np.errstate(all="ignore"):
        remarks = [] if is_rounding(record, found) else list(_findings(record, found))
    if (count := len(found.rows)) < record.variation.n_obs:
        text = f"The residuals were checked on {count:,} rows spread over the data."
        remarks.append(Remark("sample", text))
    return tuple(remarks)


def is_rounding(record: Record, found: Points) -> bool:
    """Whether the residuals are so small that their pattern is that of rounding."""
    rounding = max(float(record.sums.basis.roundings.max()), 2.0**-53)
    floor = 16 * rounding * np.abs(found.response).max()
    usual = np.quantile(
        np.abs(found.residuals), 0.5 if record.problem.loss.is_robust else 1
    )
    small = usual <= floor or record.variation.unexplained < 1e-22
    return bool(small) or not np.isfinite(found.standardised).all()


def _findings(record: Record, found: Points) -> Iterator[Remark]:
    """Look for a pattern with any outlier set aside, since one can mimic it."""
    outlier = None if record.problem.loss.is_robust else _outlier(record, found)
    errors = found.standardised
    if record.problem.loss.is_robust and (limit := 3 * np.median(np.abs(errors))):
        errors = np.clip(errors, -limit, limit)
    others = np.arange(len(errors)) != outlier
    axes = {name: values[others] for name, values in _axes(record, found).items()}
    residuals = patterns.Residuals.of(errors[others], found.basis.T[others])
    bend = patterns.find_bend(residuals, axes, _roots(found)[others], ALARM)
    drift = None
    if not _is_sorted_by_response(found):
        rest = bend.rest if bend else residuals
        drift = patterns.find_drift(rest, found.rows[others], DRIFT_ALARM)
    if bend is not None and not (drift and drift.mimics(bend)):
        drifting = f" {_on_drift(record, drift.correlation)}" if drift else ""
        yield Remark(
            "curve",
            f"The residuals curve with {bend.axis}: the model misses part of the "
            f"shape. Add a term, or try another model.{drifting}",
        )
    elif drift is not None:
        yield Remark("autocorrelation", _on_drift(record, drift.correlation))
    residuals = bend.rest if bend else residuals
    fan = (
        None
        if drift or (bend and bend.persists)
        else patterns.find_fan(residuals, axes, FAN_ALARM)
    )
    if fan is not None:
        remedy = (
            ""
            if record.problem.loss.is_robust
            else ", or use HC3 errors (hc3=True, --hc3)"
        )
        yield Remark(
            "fan",
            f"The residuals fan out: they are about {fan.ratio:.1f} times as wide "
            f"where {fan.axis} is {'large' if fan.grows else 'small'}, so the "
            f"usual standard errors mislead. Weight each row by 1/variance{remedy}.",
        )
    explained = bend is not None or fan is not None
    if text := _on_one_point(record, found, outlier, explained):
        yield Remark("point", text)


def _is_sorted_by_response(found: Points) -> bool:
    """Whether the rows' order comes from the response, which makes neighbours alike."""

    def is_sorted(values: Array) -> bool:
        steps = np.diff(values)
        return bool((steps >= 0).all() or (steps <= 0).all())

    return is_sorted(found.response) and not any(
        map(is_sorted, found.predictors.values())
    )


def _on_drift(record: Record, correlation: float) -> str:
    how, too = ("alike", "small") if correlation > 0 else ("in turn", "large")
    remedy = "" if record.problem.loss.is_robust else ", use HAC errors (hac(), --hac)"
    return (
        f"The residuals are autocorrelated: neighbouring rows err {how} (correlation "
        f"{correlation:.2f}), so the usual standard errors are probably too {too}. If "
        f"the rows are in order of time{remedy or ', fit the changes between them'}; "
        "if they come in batches, add the batch to the model."
    )


def _axes(record: Record, found: Points) -> dict[str, Array]:
    """Return what to look along: the predictors that are amounts, and the fit."""
    amounts = [name for name in found.predictors if isinstance(name, str)]
    labels = record.problem.labels
    axes = {labels.get(n, n): found.predictors[n] for n in amounts[:MOST_AXES]}
    if len(axes) != 1 or len(found.predictors) > 1:
        axes["the fitted value"] = found.fitted
    return axes


def _roots(found: Points) -> Array:
    weights = found.weights
    if weights is None or not 0 < weights.max() < math.inf:
        return np.ones(len(found.rows))
    return np.asarray(np.sqrt(weights / weights.max()))


def _outlier(record: Record, found: Points) -> int | None:
    """Return the place of a point that the others contradict, if it matters."""
    shares = _shares(record, found)
    worst = int(np.argmax(shares))
    t = math.sqrt(
        (record.variation.dof - 1) * shares[worst] / max(1 - shares[worst], 1e-300)
    )
    chance = statistics.t_p_value(t, record.variation.dof - 1)
    # Any row may be the worst by chance, but few have the leverage to move the fit.
    if _cooks_distance(record, found, worst) > 1 and 4 * chance < ALARM:
        return worst
    return (
        worst
        if shares[worst] > 0.2 and record.variation.n_obs * chance < ALARM
        else None
    )


def _shares(record: Record, found: Points) -> Array:
    """Return the share of the squared error that leaving out each row would remove."""
    deleted = statistics.deleted_residuals(found.standardised, found.leverage)
    return np.nan_to_num(deleted * found.standardised / int(record.variation.dof))


def _cooks_distance(record: Record, found: Points, place: int) -> float:
    errors, leverage = found.standardised[[place]], found.leverage[[place]]
    return float(
        statistics.cooks_distance(errors, leverage, record.variation.n_params)[0]
    )


def _on_one_point(
    record: Record, found: Points, outlier: int | None, explained: bool
) -> str | None:
    """Describe a dominant point; a curve or a fan `explained` all but the worst."""
    if outlier is not None:
        where = _locate(record, found, outlier)
        distance = _cooks_distance(record, found, outlier)
        remedy = "Check it, or fit with a Huber loss."
        if distance > 1 and (not explained or _shares(record, found)[outlier] > 0.8):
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
    if leverage > max(
        DOMINANT_LEVERAGE, 3 * record.variation.n_params / record.variation.n_obs
    ):
        return (
            f"The fit hinges on one point: {_locate(record, found, farthest)} stands "
            "so far from the others that none can confirm it (leverage "
            f"{leverage:.3g}). Check it, or add rows near it."
        )
    unseen = (
        len(found.rows) < record.variation.n_obs
        and np.mean(found.standardised**2) < 0.5
    )
    if unseen and not record.problem.loss.is_robust:
        return (
            "The errors hinge on a few points, which lie outside the rows checked. "
            "Find them with cooks_distance(), or fit with a Huber loss."
        )
    return None


def _locate(record: Record, found: Points, place: int) -> str:
    row, table = int(found.rows[place]), record.problem.rows.table
    # Finding a line in a large file would take another pass.
    return (
        table.locate(row)
        if len(found.rows) == record.variation.n_obs
        else f"row {row + 1:,}"
    )
