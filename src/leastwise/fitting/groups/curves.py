"""Fits a nonlinear model to many groups in step, from starts that they lend each other.

A few groups are fitted alone, with the whole search. The rest descend together from
those shapes and from guesses, and a group that shows any doubt is left to be fitted
alone too.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.fitting.groups.grouped_rows import Keyed
from leastwise.fitting.groups.outcomes import STATISTICS, Outcomes
from leastwise.fitting.nonlinear.candidates import DECISIVE
from leastwise.fitting.nonlinear.guesses import Guesser
from leastwise.fitting.nonlinear.objective import LOOSELY, SAME, is_noise
from leastwise.fitting.nonlinear.observed import Observed
from leastwise.fitting.nonlinear.separable import Separable, has_waves, separable_of
from leastwise.fitting.nonlinear.slab import Slab, in_range, suits_kernels
from leastwise.fitting.nonlinear.symmetry import marks, ordered_pairs
from leastwise.inference.variation import Variation
from leastwise.problem.arguments import Problem
from leastwise.problem.parameters import FREE
from leastwise.problem.sample import Sample
from leastwise.solve.jit import Array, Integers
from leastwise.solve.many_curves import Report
from leastwise.solve.threads import in_parallel
from leastwise.tables.sampling import spread

FEWEST_GROUPS, MOST_ROWS = 8, 2**11
LENDERS, GUESSES, MOST_LENT, MOST_ROUNDS = 2, 48, 48, 12
#: So many groups go first, with every guess; the rest try what a few of those found.
PIONEERS, FIRST_LENT = 64, 12
SLAB_CELLS = 2**16
#: Past this variance inflation, plain sums would cost a standard error its 9th digit.
MOST_INFLATION = 1e6


def suits(problem: Problem) -> bool:
    """Whether the model is smooth, and nothing but its groups' rows varies."""
    model = problem.model
    if (
        model.terms is not None
        or model.indexed
        or model.function
        or problem.rows.origins
    ):
        return False
    if problem.loss.is_robust or problem.has_sigma_x or problem.constraints != FREE:
        return False
    separable = separable_of(model)
    return suits_kernels(separable) and not has_waves(separable)


@np.errstate(all="ignore")
def fit_in_step(
    problem: Problem,
    chunk: Keyed,
    groups: Integers,
    outcomes: Outcomes,
    fit_alone: Callable[[Integers], None],
) -> Integers:
    """Enter a chunk's groups in `outcomes`; return the places of any still to do."""
    left = np.arange(len(groups))
    try:
        lockstep = Lockstep(problem, chunk)
    except LeastwiseError:
        return left
    names = lockstep.separable.names
    order = np.array([problem.model.parameters.index(name) for name in names])
    is_apt = (lockstep.counts > len(names)) & (lockstep.counts <= MOST_ROWS)
    left, unfit, failures = left[is_apt], left[~is_apt], 0
    solved = np.zeros(0, np.intp)

    def settle(thetas: Array, some: Integers) -> Integers:
        done = [solved]
        for found in in_parallel(
            partial(lockstep.settled, thetas), lockstep.slabs(some)
        ):
            places, variation = groups[found.places], found.variation
            outcomes.params[np.ix_(order, places)] = found.points
            outcomes.stderr[np.ix_(order, places)] = (
                np.sqrt(found.variances) * variation.error_scale
            )
            outcomes.statistics[:, places] = [
                getattr(variation, name) for name in STATISTICS
            ]
            outcomes.counts[:, places] = variation.n_obs, lockstep.dropped[found.places]
            done.append(found.places)
        return np.concatenate(done)

    for round_ in range(MOST_ROUNDS):
        if len(left) < FEWEST_GROUPS or failures > 2:
            break
        if not round_ % 2 or not len(solved):
            fit_alone(alone := left[spread(len(left), LENDERS, round_)])
            left, lent = (
                np.setdiff1d(left, alone),
                outcomes.params[order][:, groups[alone]],
            )
            solved = np.append(solved, alone[np.isfinite(lent).all(axis=0)])
            lockstep.branches |= set(
                lockstep.branch(lent[:, np.isfinite(lent).all(axis=0)]).tolist()
            )
        if not len(solved):
            failures += 1
            continue
        lenders = solved[spread(len(solved), MOST_LENT, round_)]
        thetas = lockstep.starts(
            outcomes.params[order][:, groups[lenders]], lenders, round_
        )
        r_squared, sd, *_ = outcomes.statistics[:, groups[solved]]
        lockstep.usual, before = (
            np.quantile([sd**2, 1 - r_squared], 0.9, axis=1),
            len(left),
        )
        if not round_ and len(left) > 4 * PIONEERS:
            solved = settle(thetas, left[spread(len(left), PIONEERS, 0)])
            left = np.setdiff1d(left, solved, assume_unique=True)
            found = outcomes.params[np.ix_(order[: len(thetas)], groups[solved])]
            thetas = _far_apart(found, FIRST_LENT)
        solved = settle(thetas, left)
        left = np.setdiff1d(left, solved, assume_unique=True)
        failures = failures + 1 if len(left) > 0.97 * before else 0
    return np.union1d(left, unfit)


def _far_apart(thetas: Array, count: int) -> Array:
    """Choose thetas so that each is the furthest, in rank, from those before it."""
    ranks = thetas.argsort(axis=1).argsort(axis=1)
    chosen, nearest = [0], np.full(thetas.shape[1], np.inf)
    while len(chosen) < min(count, thetas.shape[1]):
        nearest = np.minimum(nearest, np.square(ranks.T - ranks[:, chosen[-1]]).sum(1))
        chosen.append(int(nearest.argmax()))
    return thetas[:, chosen]


class Settled(NamedTuple):
    """The groups of a slab whose minimum is beyond doubt."""

    places: Integers
    points: Array
    variances: Array
    variation: Variation


class Lockstep:
    """The rows of many groups, sorted, and the lowest minimum found for each so far."""

    def __init__(self, problem: Problem, chunk: Keyed) -> None:
        rows, self.problem = problem.rows, problem
        self.separable: Separable = separable_of(problem.model)
        places, bounds = chunk.grouping.sorted_rows()
        batch = chunk.batch.pick(places, rows.needed)
        self.numbers = numbers = rows.read(batch)
        self.response = rows.compute(problem.model.response, numbers)[0]
        if any(low is not None and low.any() for _, low in numbers.values.values()):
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
        slab, width = self._slab(places), len(self.separable.names)
        groups = np.arange(len(places))
        points, squares = slab.screened(
            np.repeat(groups, thetas.shape[1]), np.tile(thetas, len(places))
        )
        best = squares.reshape(len(places), -1).argmin(axis=1)
        ended = slab.descended(groups, points[:, best + groups * thetas.shape[1]])
        points, variances, report = ended.points, ended.variances, Report(*ended.report)
        squares, inflation, total, weight, *_ = report
        is_minimum = inflation < MOST_INFLATION
        is_usual = self._is_usual(points)
        for mirrored in self._mirrors():
            if len(astray := np.flatnonzero(is_minimum & ~is_usual)):
                other = slab.descended(
                    astray, slab.screened(astray, mirrored(points[:, astray]))[0]
                )
                there = Report(*other.report)
                is_same = (
                    self._is_usual(other.points)
                    & (there.squares <= squares[astray] * (1 + 1e-9))
                    & (there.inflation < MOST_INFLATION)
                )
                points[:, astray[is_same]] = other.points[:, is_same]
                variances[:, astray[is_same]] = other.variances[:, is_same]
                is_usual[astray[is_same]] = True
        dof, lowest = self.counts[places] - width, self.lowest[places]
        margin = squares / dof + 1e-26 * total
        is_lowest = is_minimum & (squares < lowest + SAME * margin)
        # Two descents may end in one false minimum, but that fits unusually badly.
        is_typical = (squares / dof < 3 * self.usual[0]) | (
            squares / total < 1.5 * self.usual[1]
        )
        is_confirmed = (squares > lowest - SAME * margin) & is_typical
        is_confirmed |= is_noise(
            self.separable, points, variances, report, dof, LOOSELY
        )
        self.lowest[places] = np.fmin(lowest, squares)
        is_clear = total - squares > DECISIVE * (2 + len(thetas) / 2) * margin
        kept = is_lowest & is_confirmed & is_clear & is_usual & in_range(report)
        rss, total = squares[kept], total[kept]
        variation = Variation(
            rss,
            total - rss,
            total,
            True,
            self.counts[places[kept]],
            width,
            weight[kept],
            0,
            0,
            self.problem.has_sigma,
        )
        return Settled(places[kept], points[:, kept], variances[:, kept], variation)

    def _slab(self, places: Integers) -> Slab:
        counts, numbers = self.counts[places, None], self.numbers
        steps = np.arange(counts.max())
        rows = self.bounds[places, None] + np.minimum(steps, counts - 1)
        is_row = steps < counts
        along = numbers.values[self.separable.predictors[0]][0][rows]
        if (along[:, 1:] < along[:, :-1]).any():
            order = np.where(is_row, along, np.inf).argsort(axis=1)
            rows = np.take_along_axis(rows, order, 1)
        inputs = self.problem.model.inputs
        values = {field: (numbers.values[field][0][rows], None) for field in inputs}
        roots: Any = None if is_row.all() else is_row * 1.0
        if numbers.root_weight is not None:
            roots = numbers.root_weight[rows] * is_row
        return Slab(self.separable, values, self.response[rows], roots)

    def _is_usual(self, points: Array) -> Any:
        """Whether each point is on a branch that a fit of one group has taken."""
        return np.isin(self.branch(points), list(self.branches))

    def _mirrors(self) -> Iterator[Callable[[Array], Array]]:
        """Yield the changes of theta that may leave a curve as it is."""
        same = np.eye(count := len(self.separable.nonlinear), len(self.separable.names))
        for place in range(count):
            yield partial(np.matmul, same - 2 * same * same[place])
        for pair in map(list, ordered_pairs(self.separable)):
            swapped = same.copy()
            swapped[pair] = same[pair[::-1]]
            yield partial(np.matmul, swapped)
