"""Looks for the lowest minimum: scores many guesses, and descends from the best."""

from collections.abc import Iterator, Mapping
from itertools import chain, islice

import numpy as np

from leastwise.fitting.nonlinear.guesses import (
    Guesser,
    guess_count,
    repeated,
)
from leastwise.fitting.nonlinear.objective import SAME, Minimum, Objective
from leastwise.fitting.nonlinear.separable import (
    Separable,
    components,
    has_waves,
    is_reversible,
    is_simple,
)
from leastwise.fitting.nonlinear.waves import is_alias
from leastwise.solve.jit import Array

MOST_ROUNDS = 8
#: Rounds end after this many descents, or a quarter of it to check a caller's start.
MOST_DESCENTS = 80
#: A gain of so many residual variances is no more than noise can give.
CHANCE = 5.0
CELLS_AT_ONCE = 2**19


def search(
    objective: Objective,
    held: Mapping[str, float],
    effort: int,
    known: Minimum | None = None,
) -> list[Minimum]:
    """Return the minima found from guesses that keep the `held` values, lowest first.

    Rounds go on until the lowest has been reached three times. In each, every part of
    the curve is also guessed afresh while the others stay at their best.
    """
    separable, random = objective.separable, np.random.default_rng(effort)
    free = sum(name not in held for name in separable.nonlinear)
    parts = [part for part in components(separable) if not part <= held.keys()]
    count = guess_count(separable, free, effort)
    hasty = is_hasty(separable, effort) and len(parts) == 1
    found, budget = ([known], MOST_DESCENTS // 4) if known else ([], MOST_DESCENTS)
    stale, lowest = 0, np.inf
    for done in range(MOST_ROUNDS):
        for minimum in _descents(
            objective, held, count, 3, random, objective.sample.response
        ):
            found.append(minimum)
            if hasty and objective.leaves_only_noise(minimum):
                return sorted(found, key=_height)
        for part in parts if len(parts) > 1 and found else ():
            best = min(found, key=_height)
            pairs = zip(separable.nonlinear, best.point, strict=False)
            kept = {name: value for name, value in pairs if name not in part} | {**held}
            lacking = objective.unexplained(best.point, part)
            some = guess_count(separable, len(part - held.keys()), effort)
            again = _descents(objective, kept, some, 2, random, lacking)
            found += [
                m for m in again if objective.beats(m.squares, best.squares, SAME)
            ]
            budget -= 2
        found.sort(key=_height)
        visits = sum(objective.same(found[0], minimum) for minimum in found)
        confirmed = visits >= (1 if is_simple(separable) else 3) and (
            done > 0 or (effort == 1 and (len(parts) > 1 or not separable.positions))
        )
        if done and is_hasty(separable, effort) and found:
            confirmed |= objective.leaves_only_noise(found[0])
        # A part that has nothing to explain settles on other noise in every round.
        if found:
            stale = (
                0 if objective.beats(found[0].squares, lowest, CHANCE) else stale + 1
            )
            lowest = found[0].squares
        confirmed |= stale > 1 and len(parts) > 1 and not has_waves(separable)
        if confirmed or (budget := budget - 3) <= 0:
            break
    return found


def distinct(objective: Objective, minima: list[Minimum]) -> list[Minimum]:
    """Return one of each minimum, lowest first."""
    kept: list[Minimum] = []
    for minimum in sorted(minima, key=_height):
        if not (kept and objective.same(kept[-1], minimum)):
            kept.append(minimum)
    return kept


def is_hasty(separable: Separable, effort: int) -> bool:
    """Whether a minimum that leaves only noise ends the search: none is much lower."""
    return effort == 1 and not has_waves(separable)


def _descents(
    objective: Objective,
    held: Mapping[str, float],
    count: int,
    starts: int,
    random: np.random.Generator,
    lacking: Array,
) -> Iterator[Minimum]:
    thetas = np.concatenate(list(_guesses(objective, held, count, random, lacking)))
    squares = objective.squares(thetas)
    if thetas.shape[1] == 1 and not has_waves(objective.separable):
        squares = _valley_floors(thetas[:, 0], squares)
    trials = 30 + 15 * thetas.shape[1]
    ranked = thetas[np.argsort(squares)[: np.count_nonzero(squares < np.inf)]]
    best = chain(ranked[:starts], _other_way_up(objective, ranked, starts))
    minima = filter(None, (objective.descend(theta, trials) for theta in best))
    rows = objective.separable, objective.sample
    return (each for each in minima if not is_alias(*rows, each.point, held))


def _other_way_up(objective: Objective, ranked: Array, tried: int) -> Iterator[Array]:
    """Yield good guesses at a peak if all those tried were dips, or the reverse."""
    separable = objective.separable

    def is_peak(theta: Array) -> bool:
        found = objective.projected(theta)
        return bool(found and found.coefficients[separable.heights[0] - len(theta)] > 0)

    if is_reversible(separable) and len(seen := set(map(is_peak, ranked[:tried]))) == 1:
        yield from islice((t for t in ranked[tried:] if is_peak(t) not in seen), 2)


def _guesses(
    objective: Objective,
    held: Mapping[str, float],
    count: int,
    random: np.random.Generator,
    lacking: Array,
) -> Iterator[Array]:
    separable, sample = objective.separable, objective.sample
    step = max(CELLS_AT_ONCE // len(sample.response), 1)
    for first in range(0, count, step):
        for sized in (False, True) if repeated(separable) else (False,):
            guesser = Guesser(
                separable, sample, min(step, count - first), held, random, lacking
            )
            yield guesser.thetas(sized_like_response=sized)


def _valley_floors(places: Array, squares: Array) -> Array:
    """Strike out all guesses along a line but the lowest of each valley."""
    order = np.argsort(places)
    heights = np.pad(squares[order], 1, constant_values=np.inf)
    lowest = (heights[1:-1] < heights[:-2]) & (heights[1:-1] <= heights[2:])
    floors = np.full(len(squares), np.inf)
    floors[order[lowest]] = squares[order[lowest]]
    return floors


def _height(minimum: Minimum) -> float:
    return minimum.squares
