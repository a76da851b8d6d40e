"""Descends on the groups of a slab, reweighting rows if the loss is robust."""

from copy import copy
from typing import Any, NamedTuple

import numpy as np

from leastwise.fitting.nonlinear.between_rows import descents
from leastwise.fitting.nonlinear.peaks import (
    MOST_ROUNDS,
    has_minor_peak,
    peaks_of,
    reaches_of,
    splits,
)
from leastwise.fitting.nonlinear.slab import Slab
from leastwise.fitting.robust_scale import huber_error, median_scale
from leastwise.problem.loss import Loss
from leastwise.solve.anderson import SETTLED
from leastwise.solve.jit import Array, Integers
from leastwise.solve.many_curves import Report

MOST_REWEIGHTINGS, SPLITS_OF_A_PEAK = 100, 4
#: A change below this share of the residuals that no longer shrinks is rounding.
STALLED = 1e-9


class Reached(NamedTuple):
    """Where descents ended. Arrays end in an axis of descents."""

    points: Array
    #: For errors of size 1.
    variances: Array
    #: What a minimum is judged by: under a robust loss, residuals cut at its threshold.
    report: Report
    #: The sums of squares of the residuals, and of the response about its mean.
    rss: Array
    total: Array
    #: The deviations that a robust fit's standard errors rest on.
    errors: Array | None = None

    def or_lower(self, other: Reached, at: Any = slice(None)) -> Reached:
        """Take the other's ending where it is plainly lower; it has those `at`."""
        own, rival = (
            np.nan_to_num(squares, nan=np.inf)
            for squares in (self.report.squares[at], other.report.squares)
        )
        margin = np.where(np.isnan(self.report.inflation[at]), 1e-9, -1e-9)
        is_lower = rival < own * (1 + margin)

        def chosen(mine: Any, theirs: Any) -> Any:
            if mine is not None:
                mine = np.array(mine)
                mine[..., at] = np.where(is_lower, theirs, mine[..., at])
            return mine

        found = Reached._make(map(chosen, self, other, strict=False))
        return found._replace(report=Report(*found.report))


def descended(slab: Slab, groups: Integers, starts: Array, loss: Loss) -> Reached:
    """Descend from each start, on the rows of its group."""
    if not loss.is_robust:
        points, variances, sums, *_ = descents(slab, groups, starts)
        report = Report(*sums)
        return Reached(points, variances, report, report.squares, report.total)
    counts = np.count_nonzero(slab.data[-1, groups], axis=1)
    points, scales, weighted = _reweighted(slab, groups, counts, starts, loss)
    _, variances, sums, residuals, _ = slab.descended(groups, points, 1)
    plain, limits = Report(*sums), loss.threshold * scales[:, None]
    cut = np.clip(residuals, -limits, limits)
    squares = np.vecdot(cut, cut)
    inside = counts - np.count_nonzero(np.abs(residuals) > limits, axis=1)
    report = plain._replace(
        squares=squares,
        # Where most rows fit to within rounding, the scale is no scale.
        inflation=np.where(squares > 1e-20 * plain.total, weighted.inflation, np.nan),
        total=weighted.total - weighted.squares + squares,
        drift=np.vecdot(cut[:, 1:], cut[:, :-1]),
        largest=np.square(limits[:, 0]),
    )
    errors = huber_error(scales, counts, len(points), squares / scales**2, inside)
    return Reached(points, variances, report, plain.squares, plain.total, errors)


def from_thetas(slab: Slab, groups: Integers, thetas: Array, loss: Loss) -> Reached:
    """Descend from each theta, with the linear parameters that suit it best."""
    starts, _ = slab.screened(groups, thetas)
    return descended(slab, groups, starts, loss)


def rearranged_in_step(
    slab: Slab, lowest: Reached, loss: Loss, is_thorough: bool
) -> Reached:
    """Share rows between peaks in other ways, for as long as that gains.

    Unless it `is_thorough`, only groups with a minor peak are tried.
    """
    separable, random = slab.separable, np.random.default_rng(0)
    groups = np.flatnonzero(has_minor_peak(separable, lowest.points) | is_thorough)
    count = SPLITS_OF_A_PEAK * len(peaks_of(separable))
    for _ in range(MOST_ROUNDS):
        if not len(groups):
            break
        points, before = lowest.points.take(groups, 1), lowest.report.squares
        values = {f: (own[groups], None) for f, (own, _) in slab.values.items()}
        reaches = reaches_of(separable, values, points, slab.data[-1, groups])
        for theta in splits(separable, points[: slab.count], reaches, count, random):
            lowest = lowest.or_lower(from_thetas(slab, groups, theta, loss), groups)
        groups = np.flatnonzero(lowest.report.squares < 0.999 * before)
    return lowest


def _reweighted(
    slab: Slab, groups: Integers, counts: Any, starts: Array, loss: Loss
) -> tuple[Array, Array, Report]:
    """Return the fixed points, their scales and reports; nan where none was found."""
    points, scales = starts.copy(), np.full(len(groups), np.nan)
    sums = np.full((len(Report._fields), len(groups)), np.nan)
    active, previous = np.arange(len(groups)), np.full(len(groups), np.inf)
    residuals = slab.descended(groups, starts, 1).residuals
    roots = slab.data[-1, groups]
    padding = np.where(roots > 0, 0, np.inf)
    slab = copy(slab)
    slab.data = slab.data.copy()
    for _ in range(MOST_REWEIGHTINGS):
        scale = median_scale(np.sort(np.abs(residuals) + padding), counts)
        irls = loss.irls_roots(residuals, scale[:, None])
        slab.data[-1, groups[active]] = roots * irls
        ended = slab.descended(groups[active], points[:, active])
        points[:, active], latest = ended.points, ended.residuals / irls
        change, residuals = residuals - latest, latest
        size = np.sqrt(np.vecdot(change, change) / counts) / scale
        is_done = (size <= SETTLED / 10) | ((size <= STALLED) & (size >= previous))
        scales[active[is_done]] = scale[is_done]
        sums[:, active[is_done]] = ended.report[:, is_done]
        previous = size
        if not (going := ~is_done & np.isfinite(size)).all():
            each = active, previous, roots, residuals, counts, padding
            active, previous, roots, residuals, counts, padding = (
                array[going] for array in each
            )
            if not len(active):
                break
    return points, scales, Report(*sums)
