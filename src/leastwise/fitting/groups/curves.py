"""Fits a curve or Huber's loss to many groups in step.

Of a nonlinear model, a few groups are fitted alone, with the whole search. The rest
descend together from those shapes and from guesses. A group that shows any doubt is
left to be fitted alone too.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.fitting.groups.grouped_rows import Keyed
from leastwise.fitting.groups.lockstep import Lockstep
from leastwise.fitting.groups.outcomes import STATISTICS, Outcomes
from leastwise.fitting.nonlinear.separable import (
    Separable,
    components,
    has_waves,
    separable_of,
)
from leastwise.fitting.nonlinear.slab import expect, is_smooth, suits_kernels
from leastwise.problem.arguments import Problem
from leastwise.solve.jit import Array, Integers
from leastwise.solve.threads import in_parallel
from leastwise.tables.sampling import spread
from leastwise.tables.table import Batch

FEWEST_GROUPS, MOST_ROWS = 8, 2**11
LENDERS, MOST_LENT, MOST_ROUNDS = 2, 48, 12
#: So many groups go first, with every guess; the rest try what a few of those found:
#: so many for each part of the curve, or for a wave, whose valleys are a cycle wide.
PIONEERS, LENT_FOR_A_PART, LENT_FOR_A_WAVE = 48, 8, 24


def _lockstep(
    problem: Problem, chunk: Keyed, origins: Batch, start: Mapping[str, float]
) -> Lockstep | None:
    """Return the groups, if the kernels suit and nothing but their rows varies."""
    model, is_few = problem.model, chunk.keys.length < FEWEST_GROUPS
    if is_few or model.indexed or model.function or problem.has_sigma_x:
        return None
    # Otherwise a linear fit's R² is not always about the mean of the response.
    is_about_mean = problem.loss.is_robust and None not in (model.terms or ())
    fixed = problem.constraints.fixed
    if not (model.terms is None or is_about_mean or fixed):
        return None
    with suppress(LeastwiseError):
        separable = separable_of(model.holding(fixed), problem.constraints)
        is_plain = separable.nonlinear and not problem.loss.is_robust
        if (is_plain or is_smooth(separable)) and (
            suits_kernels(separable) if separable.nonlinear else separable.linear
        ):
            return Lockstep(problem, separable, chunk, origins, start)
    return None


@np.errstate(all="ignore")
def fit_in_step(
    problem: Problem,
    chunk: Keyed,
    origins: Batch,
    start: Mapping[str, float],
    groups: Integers,
    outcomes: Outcomes,
    fit_alone: Callable[[Integers], None],
) -> Integers:
    """Enter a chunk's groups in `outcomes`; return the places of any still to do."""
    is_left = np.ones(len(groups), bool)
    if not (lockstep := _lockstep(problem, chunk, origins, start)):
        return np.flatnonzero(is_left)
    names, counts = lockstep.separable.names, lockstep.counts
    order = np.array([problem.model.parameters.index(name) for name in names])
    is_apt = (counts >= problem.loss.fewest_rows(len(names))) & (counts <= MOST_ROWS)
    expect(lockstep.separable, counts.sum() * (10 if problem.loss.is_robust else 1))
    solved, failures = np.zeros(0, np.intp), 0

    def waiting() -> Integers:
        return np.flatnonzero(is_left & is_apt)

    def points(places: Integers) -> Array:
        return outcomes.params.take(groups[places], 1).take(order, 0)

    def settle(thetas: Array, some: Integers, is_thorough: bool = False) -> Integers:
        done, task = [solved], partial(lockstep.settled, thetas, is_thorough)
        for found in in_parallel(task, lockstep.slabs(some)):
            places, variation = groups[found.places], found.variation
            outcomes.params[np.ix_(order, places)] = found.points
            outcomes.stderr[np.ix_(order, places)] = found.stderr
            for name, value in problem.constraints.fixed.items():
                row = problem.model.parameters.index(name)
                outcomes.params[row, places], outcomes.stderr[row, places] = value, 0.0
            outcomes.statistics[:, places] = [
                getattr(variation, name) for name in STATISTICS
            ]
            outcomes.counts[:, places] = variation.n_obs, lockstep.dropped[found.places]
            is_left[found.places] = False
            done.append(found.places)
        return np.concatenate(done)

    if not lockstep.separable.nonlinear:
        settle(np.zeros((0, 1)), waiting())
        return np.flatnonzero(is_left)
    for round_ in range(MOST_ROUNDS):
        # Every other round only seeks to confirm the one before, which costs little.
        is_fresh, left = not round_ % 2 or not len(solved), waiting()
        if len(left) < (FEWEST_GROUPS if is_fresh else 1) or failures > 2:
            break
        if is_fresh:
            fit_alone(alone := left[spread(len(left), LENDERS, round_)])
            is_left[alone] = False
            alone = alone[np.isfinite(points(alone)).all(axis=0)]
            solved, left = np.append(solved, alone), waiting()
            lockstep.branches.lend(points(alone))
        if not len(solved):
            failures += 1
            continue
        alike = lockstep.turn_to(left)
        lenders = solved[lockstep.is_alike[solved] | ~lockstep.is_alike[solved].any()]
        lenders = lenders[spread(len(lenders), MOST_LENT, round_)]
        thetas = lockstep.starts(points(lenders), alike, round_)
        lockstep.learn(*outcomes.statistics[:2, groups[solved]])
        if not round_ and len(left) > 4 * PIONEERS:
            solved = settle(thetas, left[spread(len(left), PIONEERS, 0)], True)
            lockstep.branches.lend(points(solved))
            thetas = _far_apart(
                points(solved)[: len(thetas)], _to_lend(lockstep.separable)
            )
        solved = settle(thetas, waiting(), round_ > 0)
        failures = failures + 1 if len(waiting()) > 0.97 * len(left) else 0
    return np.flatnonzero(is_left)


def _to_lend(separable: Separable) -> int:
    if has_waves(separable):
        return LENT_FOR_A_WAVE
    return LENT_FOR_A_PART * (len(components(separable)) if separable.positions else 1)


def _far_apart(thetas: Array, count: int) -> Array:
    """Choose thetas so that each is the furthest, in rank, from those before it."""
    ranks = thetas.argsort(axis=1).argsort(axis=1)
    chosen, nearest = [0], np.full(thetas.shape[1], np.inf)
    while len(chosen) < min(count, thetas.shape[1]):
        nearest = np.minimum(nearest, np.square(ranks.T - ranks[:, chosen[-1]]).sum(1))
        chosen.append(int(nearest.argmax()))
    return thetas[:, chosen]
