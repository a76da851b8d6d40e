"""Rearranges peaks that overlap, which no guess at one of them alone can do.

Two such peaks have false minima that leave little more than noise: one broad peak, say,
with a dip on its flank.
"""

from functools import lru_cache
from itertools import cycle, islice, permutations

import numpy as np

from leastwise.fitting.nonlinear.objective import SAME, Minimum, Objective
from leastwise.fitting.nonlinear.separable import Separable, components
from leastwise.fitting.nonlinear.slab import Slab, expect, is_smooth
from leastwise.models.evaluate import evaluate
from leastwise.solve.jit import Array
from leastwise.solve.many_curves import Report

ARRANGEMENTS, FINALISTS, MOST_ROUNDS = 36, 3, 5
TRIALS = 30
#: Peaks whose shapes have a smaller cosine than this stand apart.
APART = 0.05


@lru_cache(maxsize=64)
def peaks_of(separable: Separable) -> list[list[int]]:
    """Return the places of each feature's parameters, its position first."""
    names, positions = separable.nonlinear, separable.positions.keys()
    return [
        sorted(map(names.index, part), key=lambda k: (names[k] not in positions, k))
        for part in components(separable)
        if len(part & positions) == 1 and not part & separable.corners.keys()
    ]


def overlap(separable: Separable, root: Array) -> bool:
    """Whether any two peaks overlap, given R such that R'R inverts the Gram matrix."""
    columns = np.linalg.inv(root)[separable.heights]
    columns /= np.linalg.norm(columns, axis=1, keepdims=True)
    return not (np.abs(np.triu(columns @ columns.T, 1)) < APART).all()


def rearranged(objective: Objective, best: Minimum) -> list[Minimum]:
    """Return ever lower minima, for as long as new arrangements give one."""
    found, random = list[Minimum](), np.random.default_rng(0)
    for _ in range(MOST_ROUNDS):
        thetas = _promising(objective, _arrangements(objective, best, random), best)
        ends = filter(None, (objective.descend(theta, 4 * TRIALS) for theta in thetas))
        lowest = min(ends, key=lambda minimum: minimum.squares, default=best)
        if objective.beats(lowest.squares, best.squares, SAME):
            found.append(lowest)
        if not objective.beats(lowest.squares, best.squares, 1):
            break
        best = lowest
    return found


def _arrangements(
    objective: Objective, best: Minimum, random: np.random.Generator
) -> Array:
    """Split one peak in two, giving up another; and jostle them all.

    Where the residuals have a shape, also put narrow peaks wherever those are large.
    """
    separable, peaks = objective.separable, peaks_of(objective.separable)
    theta, slopes = (
        best.point[: len(separable.nonlinear)],
        objective.jacobian(best.point),
    )
    reaches, rows = {}, {}
    for place, *_ in peaks:
        rule = separable.positions[separable.nonlinear[place]]
        rows[place] = evaluate(rule, objective.sample.numbers.values)[0]
        away = np.abs(rows[place] - theta[place])
        slope = np.abs(slopes[place])
        reaches[place] = np.nan_to_num(away, posinf=0) @ slope / slope.sum()
    pairs = random.permutation(list(permutations(range(len(peaks)), 2)))
    thetas = np.tile(theta, (max(ARRANGEMENTS, min(len(pairs), 200)), 1))
    for each, pair in zip(thetas, islice(cycle(pairs), len(thetas)), strict=True):
        (host, *widths), (guest, *others) = (peaks[k] for k in pair)
        side = random.choice([-1, 1]) * reaches[host]
        each[[host, guest]] = theta[host] + side * random.uniform([-0.6, 0.1], [0, 1.3])
        if len(widths) == len(others):
            each[others] = theta[widths] * random.uniform(0.4, 1, len(widths))
        each[widths] = theta[widths] * random.uniform(0.6, 1, len(widths))
        if random.random() < 0.4:
            for place, *widths in peaks:
                each[place] += random.normal(0, 0.3) * reaches[place]
                each[widths] *= random.lognormal(0, 0.2, len(widths))
    if objective.leaves_only_noise(best):
        return thetas
    # Broad peaks and dips that nearly cancel can stand in for narrow ones.
    sharpest, *narrow = min(peaks, key=lambda peak: reaches[peak[0]])
    left = np.cumsum(np.square(objective.target - objective.fitted(best.point)))
    afresh = np.tile(theta, (ARRANGEMENTS, 1))
    for place, *widths in peaks:
        if place != sharpest:
            chosen = left.searchsorted(left[-1] * random.random(ARRANGEMENTS))
            afresh[:, place] = rows[place].take(chosen, mode="clip")
            if len(widths) == len(narrow):
                afresh[:, widths] = theta[narrow]
    return np.vstack([thetas, afresh])


def _promising(objective: Objective, thetas: Array, best: Minimum) -> Array:
    """Return the few thetas that are worth a whole descent."""
    separable, sample = objective.separable, objective.sample
    if not is_smooth(separable) or separable.limits is not None:
        return np.asarray(
            thetas[np.argsort(objective.squares(thetas))[: 4 * FINALISTS]]
        )
    expect(separable, len(thetas) * len(sample.response))
    slab = Slab(
        separable, sample.numbers.values, sample.response, objective.root_weight
    )
    groups = np.zeros(len(thetas), np.int64)
    ended = slab.descended(groups, slab.screened(groups, thetas.T)[0], TRIALS)
    squares = Report(*ended.report).squares
    # One from each level, and none that has only come back to where it was.
    levels = np.round((squares / best.squares - 1) * objective.dof, 1)
    _, firsts = np.unique(levels, return_index=True)
    chosen = firsts[(levels[firsts] != 0) & (levels[firsts] < 10)][:FINALISTS]
    return np.asarray(ended.points[: thetas.shape[1], chosen].T)
