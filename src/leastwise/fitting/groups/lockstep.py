"""The sorted rows of many groups, and the descents that they make in step."""

from collections.abc import Iterator, Mapping
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from leastwise.errors import LeastwiseError
from leastwise.fitting.groups.branches import MOST_INFLATION, Branches, among
from leastwise.fitting.groups.grouped_rows import Keyed
from leastwise.fitting.groups.reweighting import (
    Reached,
    descended,
    from_thetas,
    rearranged_in_step,
)
from leastwise.fitting.groups.runs import with_origins
from leastwise.fitting.nonlinear.between_rows import NUDGE
from leastwise.fitting.nonlinear.candidates import DECISIVE
from leastwise.fitting.nonlinear.guesses import Guesser
from leastwise.fitting.nonlinear.objective import FAINT, LOOSELY, SAME, is_noise
from leastwise.fitting.nonlinear.observed import Observed
from leastwise.fitting.nonlinear.peaks import has_minor_peak, peaks_of
from leastwise.fitting.nonlinear.separable import (
    Separable,
    has_waves,
    is_one_wave,
    is_reversible,
)
from leastwise.fitting.nonlinear.slab import (
    SCREENED_ROWS,
    Slab,
    dealt,
    each_way_up,
    in_range,
)
from leastwise.fitting.nonlinear.symmetry import phases, traded
from leastwise.fitting.nonlinear.waves import asked_for, swept
from leastwise.inference.variation import Variation
from leastwise.models.evaluate import Values
from leastwise.models.expression import Field
from leastwise.problem.arguments import Problem
from leastwise.problem.sample import Sample
from leastwise.solve.jit import Array, Integers
from leastwise.tables.sampling import spread
from leastwise.tables.table import Batch

GUESSES, HANDS, SLAB_CELLS = 48, 3, 2**17


class Settled(NamedTuple):
    """The groups of a slab whose minimum is beyond doubt."""

    places: Integers
    points: Array
    stderr: Array
    variation: Variation


class Lockstep:
    """The rows of many groups, sorted, and the lowest minimum found for each so far."""

    def __init__(
        self,
        problem: Problem,
        separable: Separable,
        chunk: Keyed,
        origins: Batch,
        start: Mapping[str, float],
    ) -> None:
        """`separable` is the model without its fixed parameters, and with bounds."""
        rows, self.problem = problem.rows, problem
        self.separable, self.start = separable, start
        places: Any = slice(None)
        if (bounds := chunk.grouping.runs()) is None:
            places, bounds = chunk.grouping.sorted_rows()
        columns = {f: chunk.batch.columns[f].take(places) for f in rows.needed}
        batch = Batch(columns, 0, int(bounds[-1]))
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
        self.lowest = np.full(len(self.counts), np.inf)
        self.branches = Branches(separable, start, problem.loss)
        self.is_alike = np.zeros(len(self.counts), bool)

    def learn(self, r_squared: Array, residual_sd: Array) -> None:
        """Take from the fitted groups how well a group usually fits."""
        if not self.problem.loss.is_robust:
            ranked = np.sort([residual_sd**2, 1 - r_squared])
            self.usual = ranked[:, int(0.9 * len(r_squared))]
        elif (is_seen := self.lowest < np.inf).any():
            # Those figures count the outliers, so the descents so far must tell.
            dof = self.counts[is_seen] - len(self.separable.names)
            self.usual[0] = np.median(self.lowest[is_seen] / dof)

    def turn_to(self, places: Integers) -> Integers:
        """Return those whose x spans much the same as that of the middle one.

        The next guesses are drawn for these, and can confirm no other's minimum.
        """
        low, span = self._extents
        middle = places[np.argsort(span[places])[len(places) // 2]]
        self.is_alike = (span <= 2 * span[middle]) & (2 * span >= span[middle])
        if self.separable.positions:
            self.is_alike &= np.abs(low - low[middle]) <= span[middle] / 2
        return places.compress(self.is_alike[places])

    @cached_property
    def _extents(self) -> tuple[Array, Array]:
        x = self.numbers.values[self.separable.predictors[0]][0]
        firsts, ends = (
            self.bounds[:-1][self.counts > 0],
            np.zeros((2, len(self.counts))),
        )
        lasts = self.bounds[1:][self.counts > 0] - 1
        is_rising = x[1:] >= x[:-1]
        is_rising[lasts[:-1]] = True
        ends[:, self.counts > 0] = (
            [x[firsts], x[lasts]]
            if is_rising.all()
            else [f.reduceat(x, firsts) for f in (np.minimum, np.maximum)]
        )
        return ends[0], ends[1] - ends[0]

    def starts(self, lent: Array, alike: Integers, seed: int) -> Array:
        """Return thetas to try, one to a column: those lent, and guesses like them."""
        random, count = np.random.default_rng(seed), len(self.separable.nonlinear)
        few = alike[spread(len(alike), 8, seed)]
        rows = np.concatenate([np.arange(*self.bounds[[g, g + 1]]) for g in few])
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
        branch = self.branches.number
        guesses = guesses[:, among(branch(guesses), {*branch(thetas).tolist()})]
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
    def settled(self, thetas: Array, is_thorough: bool, places: Integers) -> Settled:
        """Descend from each group's best start, or several; keep what is convincing."""
        slab, separable = self._slab(places), self.separable
        ended = self._lowest(slab, thetas, len(places), is_thorough)
        kept = (ended.report.inflation < MOST_INFLATION) & in_range(ended.report)
        if len(thetas):
            kept &= self._is_confirmed(ended, places)
            kept &= self.branches.onto_usual(slab, ended, kept)
        if self.branches.ways_up and not is_thorough:
            is_peak = ended.points[separable.heights[0]] > 0
            kept &= among(is_peak, self.branches.ways_up)
        if has_waves(separable):
            kept &= ~self._may_be_alias(slab.values, ended.points)
        is_free = np.isfinite(ended.variances)
        if separable.limits is not None:
            least, most = separable.limits[..., None]
            gap = np.minimum(ended.points - least, most - ended.points)
            is_within = gap > 10 * NUDGE * np.abs(ended.points)
            kept &= (is_within | ~is_free).all(axis=0)
        kept &= (free := is_free.sum(axis=0)) > 0
        rss, total = ended.rss[kept], ended.total[kept]
        variation = Variation(
            rss=rss,
            explained=total - rss,
            total=total,
            centred=True,
            n_obs=self.counts[places[kept]],
            n_params=free[kept],
            total_weight=ended.report.weight[kept],
            response_exponent=0,
            weight_exponent=0,
            has_sigma=self.problem.has_sigma,
        )
        scale = variation.error_scale if ended.errors is None else ended.errors[kept]
        stderr = np.sqrt(ended.variances[:, kept]) * scale
        return Settled(places[kept], ended.points[:, kept], stderr, variation)

    def _lowest(
        self, slab: Slab, thetas: Array, count: int, is_thorough: bool
    ) -> Reached:
        groups, guesses = np.arange(count), thetas.shape[1]
        # A poor start from few rows costs only a place in the next round.
        rows = (
            SCREENED_ROWS
            if is_thorough or not len(thetas)
            else 6 * len(self.separable.names)
        )
        points, squares = slab.screened(
            np.repeat(groups, guesses), np.tile(thetas, count), rows
        )
        squares = squares.reshape(count, guesses)
        best = dealt(squares, min(HANDS, guesses) if is_thorough else 1)
        if is_reversible(self.separable) and (
            is_thorough or len(self.branches.ways_up) > 1
        ):
            heights = points[self.separable.heights[0]].reshape(count, guesses)
            each_way = each_way_up(squares, heights)
            best = np.hstack([best, each_way]) if is_thorough else each_way
        loss, best = self.problem.loss, best.T + guesses * groups
        ends = (descended(slab, groups, points[:, each], loss) for each in best)
        lowest = reduce(Reached.or_lower, ends)
        for theta in traded(self.separable, lowest.points):
            lowest = lowest.or_lower(from_thetas(slab, groups, theta, loss))
        if len(peaks_of(self.separable)) > 1:
            return rearranged_in_step(slab, lowest, loss, is_thorough)
        return lowest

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
        is_confirmed &= self.is_alike[places]
        if has_waves(self.separable):
            # No other wave could explain as much as one that explains most.
            is_confirmed &= (squares < total / 10) & is_one_wave(self.separable)
        is_confirmed |= is_noise(
            self.separable, ended.points, ended.variances, report, dof, LOOSELY
        )
        if len(peaks_of(self.separable)) > 1:
            # A faint peak may sit on any noise, and its fit alone says so.
            faint = FAINT * np.sqrt(ended.variances[self.separable.heights] * margin)
            is_confirmed &= ~has_minor_peak(self.separable, ended.points, faint)
        count = len(self.separable.nonlinear)
        is_clear = total - squares > DECISIVE * (2 + count / 2) * margin
        return is_confirmed & is_clear & (squares < lowest + SAME * margin)

    def _slab(self, places: Integers) -> Slab:
        counts, numbers = self.counts[places, None], self.numbers
        most, firsts = int(counts.max()), self.bounds[places]
        is_row = np.arange(most) < counts if counts.min() < most else None

        def laid_out(column: Array) -> Array:
            if is_row is None:
                rows = sliding_window_view(column, most)[firsts]
            else:
                rows = column[firsts[:, None] + np.minimum(np.arange(most), counts - 1)]
            return rows if order is None else np.take_along_axis(rows, order, 1)

        order, values = None, dict[Field, Values]()
        if self.separable.nonlinear:
            x = laid_out(numbers.values[name := self.separable.predictors[0]][0])
            if (x[:, 1:] < x[:, :-1]).any():
                order = (x if is_row is None else np.where(is_row, x, np.inf)).argsort(
                    axis=1
                )
            else:
                values[name] = x, None
        for field in self.problem.model.inputs:
            if field not in values:
                values[field] = laid_out(numbers.values[field][0]), None
        weights = numbers.root_weight
        roots: Any = None if weights is None else laid_out(weights)
        if is_row is not None or self.problem.loss.is_robust:
            roots = (np.arange(most) < counts) * (1.0 if roots is None else roots)
        slab = Slab(self.separable, values, laid_out(self.response), roots)
        if self.problem.loss.is_robust:
            slab.limits = None
        elif slab.limits is not None and (turning := phases(self.separable)):
            # A wave that leaves these bounds may come back at another phase.
            slab.limits = slab.limits.copy()
            slab.limits[:, [*turning, *self.separable.heights]] = [[-np.inf], [np.inf]]
        return slab

    def _may_be_alias(self, values: Mapping[Field, Values], points: Array) -> Any:
        """Whether each wave, or the start's, is too quick for its rows to show."""
        x = values[self.separable.predictors[0]][0]
        most = np.pi * (x[:, 1:] != x[:, :-1]).sum(axis=1)
        each = swept(self.separable, values, points[..., None])
        each += asked_for(self.separable, values, self.start) if self.start else []
        return reduce(np.fmax, each) > most
