"""The sorted rows of many groups, and the descents that they make in step."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.fitting.groups.grouped_rows import Keyed
from leastwise.fitting.groups.reweighting import Reached, descended
from leastwise.fitting.groups.runs import with_origins
from leastwise.fitting.nonlinear.candidates import DECISIVE
from leastwise.fitting.nonlinear.guesses import Guesser
from leastwise.fitting.nonlinear.objective import LOOSELY, SAME, is_noise
from leastwise.fitting.nonlinear.observed import Observed
from leastwise.fitting.nonlinear.separable import (
    Separable,
    angles,
    has_waves,
    separable_of,
)
from leastwise.fitting.nonlinear.slab import Slab, in_range
from leastwise.fitting.nonlinear.symmetry import marks, ordered_pairs, with_usual_phases
from leastwise.inference.variation import Variation
from leastwise.models.evaluate import Values
from leastwise.models.expression import Field
from leastwise.models.program import Program
from leastwise.problem.arguments import Problem
from leastwise.problem.sample import Sample
from leastwise.solve.jit import Array, Integers
from leastwise.tables.table import Batch

GUESSES, SLAB_CELLS = 48, 2**16
#: Past this variance inflation, plain sums would cost a standard error its 9th digit.
MOST_INFLATION = 1e6


class Settled(NamedTuple):
    """The groups of a slab whose minimum is beyond doubt."""

    places: Integers
    points: Array
    stderr: Array
    variation: Variation


class Lockstep:
    """The rows of many groups, sorted, and the lowest minimum found for each so far."""

    def __init__(self, problem: Problem, chunk: Keyed, origins: Batch) -> None:
        rows, self.problem = problem.rows, problem
        fixed = problem.constraints.fixed
        model = problem.model.holding(fixed) if fixed else problem.model
        self.separable: Separable = separable_of(model)
        places, bounds = chunk.grouping.sorted_rows()
        batch = chunk.batch.pick(places, rows.needed)
        if origins.columns:
            rows = with_origins(rows, origins, chunk.grouping.codes(places))
        self.numbers = numbers = rows.read(batch)
        self.response = rows.compute(problem.model.response, numbers)[0]
        # Days count from a group's own first, so their rounding is harmless.
        lows = (v[1] for f, v in numbers.values.items() if f not in origins.columns)
        if any(low is not None and low.any() for low in lows):
            raise LeastwiseError("These integers need more than float64.")
        gaps = np.flatnonzero(batch.gaps) if numbers.n_dropped else np.zeros(0)
        self.dropped = np.diff(np.searchsorted(gaps, bounds))
        self.bounds = (
            bounds if numbers.kept is None else np.searchsorted(numbers.kept, bounds)
        )
        self.counts = np.diff(self.bounds)
        #: A residual variance and a 1 - R² that few of the fitted groups exceed.
        self.usual = np.zeros(2)
        self.lowest, self.branches = np.full(len(self.counts), np.inf), set[int]()

    def learn(self, r_squared: Array, residual_sd: Array) -> None:
        """Take from the fitted groups how well a group usually fits."""
        if not self.problem.loss.is_robust:
            self.usual = np.quantile([residual_sd**2, 1 - r_squared], 0.9, axis=1)
        elif (is_seen := self.lowest < np.inf).any():
            # Those figures count the outliers, so the descents so far must tell.
            dof = self.counts[is_seen] - len(self.separable.names)
            self.usual[0] = np.median(self.lowest[is_seen] / dof)

    def branch(self, points: Array) -> Integers:
        """Number each point by the signs and orders that tell mirror images apart."""
        each = enumerate(marks(self.separable, list(points)))
        zeros = np.zeros(points.shape[1], np.int64)
        return np.asarray(sum((mark << place for place, mark in each), zeros))

    def starts(self, lent: Array, lenders: Integers, seed: int) -> Array:
        """Return thetas to try, one to a column: those lent, and guesses like them."""
        random, count = np.random.default_rng(seed), len(self.separable.nonlinear)
        rows = np.concatenate(
            [np.arange(*self.bounds[[g, g + 1]]) for g in lenders[:8]]
        )
        sample = Observed(
            Sample(self.numbers.take(rows), np.ones(len(rows))), self.response[rows]
        )
        number = GUESSES * min(count, 4)
        guesses = (
            Guesser(self.separable, sample, number, {}, random, sample.response)
            .thetas()
            .T
        )
        thetas = lent[:count]
        # A guess may be right in one parameter only, so the others are borrowed.
        borrowed = thetas[:, random.integers(thetas.shape[1], size=number)]
        is_signed = np.array(
            [[n not in self.separable.positions] for n in self.separable.nonlinear]
        )
        guesses = np.where(
            is_signed & (np.ptp(np.sign(thetas), axis=1) == 0)[:, None],
            np.copysign(guesses, borrowed),
            guesses,
        )
        guesses = np.where(
            random.random(guesses.shape) < 0.4 * (count > 1), borrowed, guesses
        )
        guesses = guesses[:, np.isin(self.branch(guesses), self.branch(thetas))]
        # A second descent confirms the first only if it sets out from somewhere else.
        return guesses if seed % 2 and guesses.size else np.hstack([thetas, guesses])

    def slabs(self, places: Integers) -> Iterator[Integers]:
        """Cut groups into slabs, in none of which one has half the rows of another."""
        places = places[np.argsort(-self.counts[places], kind="stable")]
        while len(places):
            most = self.counts[places[0]]
            size = np.count_nonzero(
                2 * self.counts[places[: SLAB_CELLS // most]] > most
            )
            yield places[:size]
            places = places[size:]

    @np.errstate(all="ignore")
    def settled(self, thetas: Array, places: Integers) -> Settled:
        """Descend from each group's best start; keep those that end convincingly."""
        (slab, values), groups = self._slab(places), np.arange(len(places))
        points, squares = slab.screened(
            np.repeat(groups, thetas.shape[1]), np.tile(thetas, len(places))
        )
        best = squares.reshape(len(places), -1).argmin(axis=1)
        starts = points[:, best + groups * thetas.shape[1]]
        ended = descended(slab, groups, starts, self.problem.loss)
        kept = (ended.report.inflation < MOST_INFLATION) & in_range(ended.report)
        if len(thetas):
            kept &= self._is_confirmed(ended, places)
            kept &= self._onto_usual_branches(slab, ended, kept)
        if has_waves(self.separable):
            kept &= ~self._is_alias(values, ended.points)
        if self.problem.constraints.ranges:
            least, most = self.problem.constraints.limits(self.separable.names)
            kept &= ((least < ended.points.T) & (most > ended.points.T)).all(axis=1)
        rss, total = ended.rss[kept], ended.total[kept]
        variation = Variation(
            rss=rss,
            explained=total - rss,
            total=total,
            centred=True,
            n_obs=self.counts[places[kept]],
            n_params=len(starts),
            total_weight=ended.report.weight[kept],
            response_exponent=0,
            weight_exponent=0,
            has_sigma=self.problem.has_sigma,
        )
        scale = variation.error_scale if ended.errors is None else ended.errors[kept]
        stderr = np.sqrt(ended.variances[:, kept]) * scale
        return Settled(places[kept], ended.points[:, kept], stderr, variation)

    def _is_confirmed(self, ended: Reached, places: Integers) -> Any:
        """Whether no lower minimum is to be expected; and remember how low each is."""
        squares, _, total, *_ = report = ended.report
        dof, lowest = self.counts[places] - len(ended.points), self.lowest[places]
        self.lowest[places] = np.fmin(lowest, squares)
        margin = squares / dof + 1e-26 * total
        # Two descents may end in one false minimum, but that fits unusually badly.
        is_typical = (squares / dof < 3 * self.usual[0]) | (
            squares / total < 1.5 * self.usual[1]
        )
        is_confirmed = (squares > lowest - SAME * margin) & is_typical
        is_confirmed &= not has_waves(self.separable)
        is_confirmed |= is_noise(
            self.separable, ended.points, ended.variances, report, dof, LOOSELY
        )
        count = len(self.separable.nonlinear)
        is_clear = total - squares > DECISIVE * (2 + count / 2) * margin
        return is_confirmed & is_clear & (squares < lowest + SAME * margin)

    def _onto_usual_branches(self, slab: Slab, ended: Reached, wanted: Any) -> Any:
        """Exchange minima for their mirror images; return which are then usual."""
        points, is_usual = ended.points, self._is_usual(ended.points)
        for mirrored in self._mirrors():
            if len(astray := np.flatnonzero(wanted & ~is_usual)):
                starts, _ = slab.screened(astray, mirrored(points[:, astray]))
                other = descended(slab, astray, starts, self.problem.loss)
                is_same = (
                    self._is_usual(other.points)
                    & (np.abs(other.rss / ended.rss[astray] - 1) <= 1e-9)
                    & (other.report.inflation < MOST_INFLATION)
                )
                points[:, astray[is_same]] = other.points[:, is_same]
                ended.variances[:, astray[is_same]] = other.variances[:, is_same]
                is_usual[astray[is_same]] = True
        return is_usual

    def _slab(self, places: Integers) -> tuple[Slab, dict[Field, Values]]:
        counts, numbers = self.counts[places, None], self.numbers
        steps = np.arange(counts.max())
        rows = self.bounds[places, None] + np.minimum(steps, counts - 1)
        is_row = steps < counts
        if self.separable.nonlinear:
            along = numbers.values[self.separable.predictors[0]][0][rows]
            if (along[:, 1:] < along[:, :-1]).any():
                order = np.where(is_row, along, np.inf).argsort(axis=1)
                rows = np.take_along_axis(rows, order, 1)
        inputs = self.problem.model.inputs
        values: dict[Field, Values] = {
            field: (numbers.values[field][0][rows], None) for field in inputs
        }
        is_plain = is_row.all() and not self.problem.loss.is_robust
        roots: Any = None if is_plain else is_row * 1.0
        if numbers.root_weight is not None:
            roots = numbers.root_weight[rows] * is_row
        return Slab(self.separable, values, self.response[rows], roots), values

    def _is_alias(self, values: dict[Field, Values], points: Array) -> Any:
        """Whether each wave is too quick for its rows, which are in order, to show."""
        separable = self.separable
        x = values[separable.predictors[0]][0]
        program = Program(angles(separable), separable.names).bind(values)
        swept = [np.ptp(angle, axis=1) for angle in program(list(points[..., None]))]
        return np.max(swept, axis=0) > np.pi * np.count_nonzero(np.diff(x), axis=1)

    def _is_usual(self, points: Array) -> Any:
        """Whether each point is on a branch that a fit of one group has taken."""
        thetas = with_usual_phases(self.separable, points)
        is_phased = (thetas == points[: len(thetas)]).all(axis=0)
        return is_phased & np.isin(self.branch(points), list(self.branches))

    def _mirrors(self) -> Iterator[Callable[[Array], Array]]:
        """Yield the changes of theta that may leave a curve as it is."""
        if has_waves(self.separable):
            yield partial(with_usual_phases, self.separable)
        same = np.eye(count := len(self.separable.nonlinear), len(self.separable.names))
        for place in range(count):
            yield partial(np.matmul, same - 2 * same * same[place])
        for pair in map(list, ordered_pairs(self.separable)):
            swapped = same.copy()
            swapped[pair] = same[pair[::-1]]
            yield partial(np.matmul, swapped)
