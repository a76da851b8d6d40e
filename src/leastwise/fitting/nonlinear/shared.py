"""Fits one curve to each level of a category, with some parameters shared by all.

A row touches only its own level's parameters, so the Jacobian is sparse and each step
takes time in proportion to the rows. Starts come from fits to a few single levels, and
then the levels lend each other theirs, which keeps them on one branch.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from leastwise.fitting.nonlinear import refusals
from leastwise.fitting.nonlinear.guesses import Guesser
from leastwise.fitting.nonlinear.objective import Objective
from leastwise.fitting.nonlinear.observed import Observed
from leastwise.fitting.nonlinear.search import search
from leastwise.fitting.nonlinear.separable import separable_of
from leastwise.fitting.nonlinear.shared_record import shared_record
from leastwise.fitting.nonlinear.symmetry import conventional, ordered_pairs
from leastwise.inference.record import Record
from leastwise.models.expression import Labels
from leastwise.problem.arguments import Problem
from leastwise.problem.misfit import Misfit, pooled
from leastwise.problem.parameters import Constraints
from leastwise.problem.rows import too_few_rows
from leastwise.problem.sample import Sample
from leastwise.problem.usable_rows import Numbers, joined
from leastwise.solve import levenberg
from leastwise.solve.jit import Array
from leastwise.tables.sampling import spread

#: How many levels are fitted alone, and on how many those starts are compared.
SEEDS, TRIED_LEVELS = 3, 12
SEARCH_ROWS, MOST_ROUNDS, TRIALS = 200, 5, 100


@np.errstate(all="ignore")
def fit_shared(problem: Problem, start: Mapping[str, float]) -> Record:
    """Return the fit of a nonlinear model that has `name[column]` parameters."""
    model, numbers = problem.model, joined(list(problem.rows.map(lambda rows: rows)))
    free = tuple(p for p in model.parameters if p not in problem.constraints.fixed)
    if numbers.length < len(free):
        raise too_few_rows(numbers.length, numbers.n_dropped, free)
    family = LevelCurves(problem, numbers, start)
    refusals.check_domain(problem.rows, family.separable, numbers)
    chosen = spread(family.count, min(TRIED_LEVELS, family.count), 0)
    few = LevelCurves(
        problem, numbers.take(np.flatnonzero(np.isin(family.codes, chosen))), start
    )
    endings = [few.settled(seed, 30, 2) for seed in few.seeds(chosen)]
    endings = [ending for ending in endings if np.isfinite(ending.squares)]
    if not endings:
        raise refusals.no_start(family.separable, start)
    # An earlier seed, which is nearer to any start, gives way only to a better one.
    least = min(ending.squares for ending in endings)
    point = next(e.point for e in endings if e.squares <= least * (1 + 1e-6) + 1e-300)
    for node in model.indexed:
        own = family.places(node.name)
        known = few.misfit.places[node.name]
        point[np.setdiff1d(own, known)] = point[known[0]]
    ending = family.settled(point, TRIALS, MOST_ROUNDS, lenders=chosen)
    return shared_record(problem, family.misfit, ending.point, family.limits)


class LevelCurves:
    """The curves of all levels of the category that has most parameters."""

    def __init__(
        self, problem: Problem, numbers: Numbers, start: Mapping[str, float]
    ) -> None:
        self.model = model = problem.model
        response = problem.rows.compute(model.response, numbers)[0]
        self.misfit, self.start = Misfit(model, numbers, response), start
        self.limits = problem.constraints.limits(model.parameters)
        self.column = Counter(node.column for node in model.indexed).most_common()[0][0]
        self.codes = numbers.values[Labels(self.column)][0].astype(np.intp)
        self.count = len(model.levels[self.column].labels)
        ends = {name: self.limits[:, self.places(name)] for name in self.misfit.places}
        widest = {name: (low.min(), high.max()) for name, (low, high) in ends.items()}
        # A search cannot take a range of one value, so fixed parameters are its start.
        ranges = tuple(
            (n, r) for n, r in widest.items() if r[0] < r[1] and np.isfinite(r).any()
        )
        self.separable = separable = separable_of(pooled(model), Constraints(ranges))
        self.fixed = {name: low for name, (low, high) in widest.items() if low == high}
        own = {node.name for node in model.indexed if node.column == self.column}
        own -= self.fixed.keys()
        self.shapes = [name for name in separable.nonlinear if name in own]
        self.heights = [name for name in separable.linear if name in own]
        self.basis = separable.basis.bind(numbers.values)
        self.random = np.random.default_rng(0)

    def places(self, name: str) -> Any:
        """Return where a point holds a parameter of the pooled model."""
        node = next((node for node in self.model.indexed if node.name == name), None)
        first = self.model.parameters.index(node.names[0] if node else name)
        return first + np.arange(len(node.levels) if node else 1)

    def seeds(self, levels: Any) -> Iterator[Array]:
        """Yield points at which all levels have the fit to one of them, or to all."""
        separable, names = self.separable, self.model.parameters
        given = np.array([self.start.get(name, np.nan) for name in names])
        each = {name: given[self.places(name)] for name in separable.names}
        start = {
            n: float(np.nanmedian(v)) for n, v in each.items() if np.isfinite(v).any()
        }
        start |= self.fixed
        held = {name: start[name] for name in separable.nonlinear if name in start}
        alone = [self.codes == level for level in levels[spread(len(levels), SEEDS, 0)]]
        for number, rows in enumerate([self.codes >= 0] * (1 + bool(held)) + alone):
            objective = Objective(separable, self._observed(np.flatnonzero(rows)))
            is_given = bool(held) and not number
            if is_given and len(held) == len(separable.nonlinear):
                found = [
                    objective.descend(np.array([*held.values()]), 1, range(len(held)))
                ]
            else:
                found = [*search(objective, held if is_given else {}, 1)]
            if found and found[0]:
                best, point = (
                    conventional(objective, found[0], start),
                    np.empty(len(names)),
                )
                for name, value in zip(separable.names, best.point, strict=True):
                    point[self.places(name)] = value
                yield np.where(np.isfinite(given) & is_given, given, point)

    def settled(
        self, point: Array, trials: int, rounds: int, lenders: Any = None
    ) -> levenberg.Ending:
        """Give each level its best start and descend, until none finds a better."""
        misfit, point = self.misfit, np.clip(point, *self.limits)
        ending = None
        for _ in range(rounds):
            point, has_moved = self._restarted(point, lenders, is_first=ending is None)
            if ending and not has_moved:
                break
            ending = levenberg.descend(
                misfit.residuals, misfit.jacobian, point, self.limits, trials
            )
            point, lenders = ending.point, None
        assert ending
        return ending

    def _restarted(
        self, point: Array, lenders: Any, is_first: bool
    ) -> tuple[Array, bool]:
        """Move each level to any guess, or other level's shape, that fits it better."""
        squares = self._by_level(np.square(self.misfit.residuals(point)))
        squares = np.where(np.isfinite(squares), squares, np.inf)
        # A mirror image fits just as well, so a later move must gain a variance.
        margin = (
            0.0 if is_first else np.sum(squares[squares < np.inf]) / len(self.codes)
        )
        best, has_moved = point.copy(), False
        values = dict(zip(self.misfit.places, self.misfit.values(point), strict=True))
        places = [self.places(name) for name in (*self.shapes, *self.heights)]
        for shape in self._shapes(point, lenders, is_first):
            heights, found = self._projected(
                values | dict(zip(self.shapes, shape, strict=True))
            )
            is_better = found < squares - margin
            for place, value in zip(places, (*shape, *heights), strict=True):
                is_better &= np.clip(value, *self.limits[:, place]) == value
            for place, value in zip(places, (*shape, *heights), strict=True):
                best[place] = np.where(is_better, value, best[place])
            squares, has_moved = (
                np.where(is_better, found, squares),
                has_moved or bool(is_better.any()),
            )
        return best, has_moved

    def _shapes(self, point: Array, lenders: Any, is_first: bool) -> Array:
        """Return values to try for a level's nonlinear parameters, a set to a row."""
        if not self.shapes:
            return np.empty((1, 0))
        separable, names = self.separable, self.separable.nonlinear
        if lenders is None:
            lenders = self.random.permutation(np.unique(self.codes))[:24]
        lent = np.array(
            [point[self.places(n)].take(lenders, mode="clip") for n in names]
        ).T
        held = {
            n: float(v)
            for n, v in zip(names, lent[0], strict=True)
            if n not in self.shapes
        }
        rows = np.flatnonzero(np.isin(self.codes, lenders))
        sample, count = self._observed(rows), 32 * min(len(self.shapes), 3)
        guessed = Guesser(
            separable, sample, count, held, self.random, sample.response
        ).thetas()
        if is_first:
            is_signed = [name not in separable.positions for name in names]
            guessed = np.where(is_signed, np.copysign(guessed, lent[0]), guessed)
            for a, b in ordered_pairs(separable):
                guessed = guessed[
                    (guessed[:, a] < guessed[:, b]) == (lent[0, a] < lent[0, b])
                ]
        own = [names.index(name) for name in self.shapes]
        return np.concatenate([np.unique(lent[:, own], axis=0), guessed[:, own]])

    def _projected(self, values: Mapping[str, Any]) -> tuple[Any, Array]:
        """Return each level's best linear parameters, and the squares left."""
        separable, misfit = self.separable, self.misfit
        *terms, fitted = self.basis([values[name] for name in separable.nonlinear])
        own = []
        for name, term in zip(separable.linear, terms, strict=True):
            if name in self.heights:
                own.append(term * misfit.roots)
            else:
                fitted = fitted + values[name] * term
        left = (misfit.response - fitted) * misfit.roots
        gram, pull = (
            np.empty((self.count, len(own), len(own))),
            np.empty((self.count, len(own), 1)),
        )
        for j, term in enumerate(own):
            pull[:, j, 0] = self._by_level(term * left)
            for k in range(j + 1):
                gram[:, j, k] = gram[:, k, j] = self._by_level(term * own[k])
            gram[:, j, j] = gram[:, j, j] * (1 + 1e-10) + 1e-300
        gram[~np.isfinite(gram).all(axis=(1, 2))] = np.eye(len(own))
        heights = np.linalg.solve(gram, pull)[..., 0].T
        for height, term in zip(heights, own, strict=True):
            left = left - height[self.codes] * term
        return heights, self._by_level(left * left)

    def _by_level(self, values: Array) -> Array:
        return np.asarray(np.bincount(self.codes, values, self.count), float)

    def _observed(self, rows: Any) -> Observed:
        whole = Sample(self.misfit.numbers.take(rows), np.ones(len(rows)))
        sample = Observed(whole, self.misfit.response[rows])
        return sample.thinned(SEARCH_ROWS, True, self.separable.along)
