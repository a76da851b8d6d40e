"""Keeps groups on one branch, where a curve has mirror images that fit alike."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from leastwise.fitting.groups.reweighting import Reached, from_thetas
from leastwise.fitting.nonlinear.separable import Separable, has_waves, is_reversible
from leastwise.fitting.nonlinear.slab import Slab
from leastwise.fitting.nonlinear.symmetry import (
    exchanges,
    flips,
    is_like,
    marks,
    phases,
    swapped,
    with_usual_phases,
)
from leastwise.models.evaluate import Values
from leastwise.models.expression import Field
from leastwise.problem.loss import Loss
from leastwise.solve.jit import Array, Integers

#: Past this variance inflation, plain sums would cost a standard error its 9th digit.
MOST_INFLATION = 1e6


def among(values: Any, few: Iterable[int]) -> Any:
    """Whether each value is one of a few; quicker than `np.isin`."""
    return (values == np.array([*few])[:, None]).any(axis=0)


class Branches:
    """The branches that thorough searches have taken."""

    def __init__(
        self, separable: Separable, start: Mapping[str, float], loss: Loss
    ) -> None:
        self.separable, self.start, self.loss = separable, start, loss
        self.taken = set[int]()
        #: Whether peaks have been seen, and whether dips.
        self.ways_up = set[bool]()

    def lend(self, points: Array) -> None:
        """Take note of the minima of groups that were searched thoroughly."""
        self.taken |= set(self.number(points).tolist())
        if is_reversible(self.separable):
            self.ways_up |= set((points[self.separable.heights[0]] > 0).tolist())

    def number(self, points: Array) -> Integers:
        """Number each point by the signs and orders that tell mirror images apart."""
        each = enumerate(marks(self.separable, list(points)))
        zeros = np.zeros(points.shape[1], np.int64)
        return np.asarray(sum((mark << place for place, mark in each), zeros))

    def onto_usual(self, slab: Slab, ended: Reached, wanted: Any) -> Any:
        """Exchange minima for their mirror images; return which are then usual."""
        points, values = ended.points, slab.values
        is_usual = self._is_usual(points, values)
        is_open, has_twin = (
            wanted & ~(is_usual & self._is_asked(points)),
            np.zeros_like(wanted),
        )
        for mirrored in self._mirrors(values):
            if len(astray := np.flatnonzero(is_open)):
                thetas, twins = mirrored(points)[:, astray], points.copy()
                other = from_thetas(slab, astray, thetas, self.loss)
                twins[:, astray] = other.points
                is_same = np.abs(other.rss / ended.rss[astray] - 1) <= 1e-9
                is_same &= other.report.inflation < MOST_INFLATION
                has_twin[astray] |= (
                    is_same & (self.number(twins) != self.number(points))[astray]
                )
                is_asked = np.broadcast_to(self._is_asked(twins), len(wanted))
                is_same &= (self._is_usual(twins, values) & (is_asked | ~is_usual))[
                    astray
                ]
                moved = astray[is_same]
                points[:, moved] = other.points[:, is_same]
                ended.variances[:, moved] = other.variances[:, is_same]
                is_open[moved], is_usual[moved] = ~is_asked[moved], True
        # A start decides only between equal answers.
        return ~is_open | (is_usual & ~has_twin)

    def _is_asked(self, points: Array) -> Any:
        """Whether each point is like the caller's start; with none, is upright."""
        if not self.start:
            is_named = self.separable.model.height is not None
            return marks(self.separable, list(points))[-1] if is_named else True
        pairs = zip(self.separable.names, points, strict=True)
        wanted = [self.start.get(name, own) for name, own in pairs]
        for place in phases(self.separable):
            wanted[place] = points[place]
        return is_like(self.separable, list(points), wanted)

    def _is_usual(self, points: Array, values: Mapping[Field, Values]) -> Any:
        """Whether each point is on a branch that a fit of one group has taken."""
        thetas = with_usual_phases(self.separable, points, values, self.start)
        is_phased = (thetas == points[: len(thetas)]).all(axis=0)
        return is_phased & among(self.number(points), self.taken)

    def _mirrors(
        self, values: Mapping[Field, Values]
    ) -> Iterator[Callable[[Array], Array]]:
        """Yield the changes of theta that may leave a curve as it is."""
        if has_waves(self.separable):
            yield partial(
                with_usual_phases, self.separable, values=values, start=self.start
            )
        same = np.eye(len(self.separable.nonlinear), len(self.separable.names))
        for flip in flips(self.separable):
            yield partial(np.matmul, same - 2 * same * same[flip].sum(axis=0))
        for pair in exchanges(self.separable):
            yield partial(swapped, self.separable, pair)
