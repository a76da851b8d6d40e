"""Descends on curves with corners, where each gap between two rows is its own valley.

While a corner stays in one gap the error is smooth. So the gaps near it are tried in
turn, as bounds, and a corner that ends on a bound lies on that row (Hudson, 1966).
"""

import numpy as np

from leastwise.fitting.nonlinear.hinges import Hinged, hinged
from leastwise.fitting.nonlinear.slab import TRIALS, Endings, Slab
from leastwise.solve.jit import Array, Integers
from leastwise.solve.many_curves import INFLATION, SQUARES, Report

#: Trials that bring a corner near its place; more would only zigzag about a row.
APPROACH = 8
#: The gaps that are tried on each side, until the error has risen by so many residual
#: variances at both ends.
REACHES, RISE = (3, 12, 48, 48), 20.0
#: A corner stays short of a row by this share, so that the row is on a known side.
NUDGE = 1e-13
BOTH_ENDS, INWARD = np.array([[0], [1]]), np.array([[1.0], [-1.0]])


def descents(slab: Slab, groups: Integers, points: Array) -> Endings:
    """Descend from each point on the rows of its group, with corners or without."""
    if not (curve := hinged(slab.separable)):
        return slab.descended(groups, points)
    near = slab.descended(groups, points, APPROACH).points
    return lowest_nearby(slab, curve, groups, near)


def lowest_nearby(
    slab: Slab, curve: Hinged, groups: Integers, points: Array, least: int = 0
) -> Endings:
    """Return the lowest minimum about each point; its inflation is nan if in doubt.

    At `least` so many gaps are tried on each side.
    """
    walk = _Walk(slab.of(curve.separable), curve, groups, curve.there(points))
    active, count = np.arange(len(groups)), len(walk.places)
    for _ in range(2 * count):
        before = walk.gaps.take(active, 1)
        for corner in range(count):
            walk.move(corner, active, least)
        has_moved = (walk.gaps.take(active, 1) != before).any(axis=0)
        if not len(active := active[has_moved & (count > 1)]):
            break
    points, limits = walk.on_rows()
    ended = slab.descended(
        groups, curve.back(points), 1, None if curve.maps else limits
    )
    report, (squares, inflation) = Report(*ended.report), walk.report
    # A curve that also jumps at its corner is another curve once that is on the row.
    is_sure = np.abs(report.squares - squares) <= 1e-9 * squares + 1e-26 * report.total
    is_sure &= walk.is_walled.all(axis=0) & (inflation < np.inf)
    is_sure[active] = False
    report.inflation[~is_sure] = np.nan
    return ended


class _Walk:
    """The gap that each corner is in, for each of many descents."""

    def __init__(
        self, slab: Slab, curve: Hinged, groups: Integers, points: Array
    ) -> None:
        self.slab, self.curve, self.groups = slab, curve, groups
        self.points, separable = points.copy(), curve.separable
        self.bounds = separable.constraints.limits(separable.names)[..., None]
        self.places = [separable.names.index(name) for name in separable.corners]
        self.is_jump = [name in curve.jumps for name in separable.corners]
        self.knots = [_knots(slab.computed(at)) for at in separable.corners.values()]
        self.gaps = np.array(
            [
                (knots[groups, 1:] < points[place, :, None]).sum(axis=1)
                for knots, place in zip(self.knots, self.places, strict=True)
            ]
        )
        #: The squares and the inflation at each point.
        self.report = np.empty((2, len(groups)))
        self.is_walled = np.zeros(self.gaps.shape, bool)

    def move(self, corner: int, active: Integers, least: int) -> None:
        """Put one corner in the best gap near it, while the others keep theirs."""
        dof = max(self.slab.data.shape[2] - len(self.points), 1)
        for reach in (max(reach, least) for reach in REACHES):
            steps = np.arange(-reach, reach + 1)
            each = active.repeat(len(steps))
            groups, gaps = self.groups[each], self.gaps.take(each, 1)
            last = self.knots[corner].argmax(axis=1)[groups] - 1
            tried = (self.gaps[corner, active, None] + steps).ravel()
            gaps[corner] = np.maximum(np.minimum(tried, last), 0)
            starts, limits = self.points.take(each, 1), self._limits(groups, gaps)
            ended = self.slab.descended(groups, starts, TRIALS, limits)
            squares = ended.report[SQUARES].reshape(len(active), -1)
            best = squares.argmin(axis=1) + np.arange(0, len(each), len(steps))
            self.points[:, active] = ended.points.take(best, 1)
            self.report[:, active] = report = ended.report[:2].take(best, 1)
            self.gaps[corner, active] = gaps[corner, best]
            is_wall = squares > report[SQUARES, :, None] * (1 + RISE / dof)
            is_wall |= ((tried < 0) | (tried > last)).reshape(squares.shape)
            # A descent that set out from afar may have stalled, just short of the best.
            is_done = is_wall | (ended.report[INFLATION] < np.inf).reshape(
                squares.shape
            )
            is_walled = is_wall[:, 0] & is_wall[:, -1] & is_done.all(axis=1)
            self.is_walled[corner, active] = is_walled
            if not len(active := active[~is_walled & (report[SQUARES] < np.inf)]):
                break

    def on_rows(self) -> tuple[Array, Array]:
        """Return the points with corners right on their rows, and limits for jumps."""
        points, limits = self.points, self._limits(self.groups, self.gaps)
        for corner, place in enumerate(self.places):
            if not self.is_jump[corner]:
                ends = self._ends(corner, self.groups, self.gaps)
                # Rounding must not decide on which side of a rewritten corner a row is.
                ends = ends - NUDGE * np.abs(ends) if self.curve.maps else ends
                for end, limit in zip(ends, limits[:, place], strict=True):
                    np.copyto(points[place], end, where=points[place] == limit)
                limits[:, place] = self.bounds[:, place]
        return points, limits

    def _ends(self, corner: int, groups: Integers, gaps: Integers) -> Array:
        return np.asarray(self.knots[corner][groups, gaps[corner] + BOTH_ENDS])

    def _limits(self, groups: Integers, gaps: Integers) -> Array:
        """Return bounds that keep each corner strictly within its gap."""
        limits = self.bounds.repeat(len(groups), 2)
        for corner, place in enumerate(self.places):
            ends = self._ends(corner, groups, gaps)
            if self.is_jump[corner]:
                ends[:] = ends[0] / 2 + ends[1] / 2
            else:
                ends *= 1 + NUDGE * np.sign(ends) * INWARD
                ends += 1e-300 * INWARD
            low, high = self.bounds[:, place]
            limits[:, place] = np.minimum(np.maximum(ends, low), high)
        return limits


def _knots(values: Array) -> Array:
    """Return each group's distinct values in order, between infinities."""
    knots = np.full((len(values), values.shape[1] + 2), np.inf)
    inner = knots[:, 1:-1]
    knots[:, 0], inner[:] = -np.inf, values
    if not (knots[:, :-1] < knots[:, 1:]).all():
        inner[~np.isfinite(inner)] = np.inf
        knots.sort()
        inner[inner == knots[:, 2:]] = np.inf
        knots.sort()
    return knots
