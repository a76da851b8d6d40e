"""Rearranges peaks that overlap, which no guess at one of them alone can do.

Two such peaks have false minima that leave little more than noise: one broad peak, say,
with a dip on its flank.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import cycle, islice, permutations
from typing import Any

import numpy as np

from leastwise.fitting.nonlinear.objective import SAME, Minimum, Objective
from leastwise.fitting.nonlinear.separable import Separable, components
from leastwise.fitting.nonlinear.slab import Slab, expect, is_smooth
from leastwise.models.evaluate import Values
from leastwise.models.expression import Field
from leastwise.solve.jit import Array
from leastwise.solve.many_curves import Report

ARRANGEMENTS, FINALISTS, MOST_ROUNDS = 36, 3, 5
TRIALS = 30
#: Peaks whose shapes have a smaller cosine than this stand apart.
APART = 0.05
#: A peak with under this share of another's height may be only the misfit of its flank.
MINOR = 0.25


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


def has_minor_peak(separable: Separable, points: Array, most: Any = np.inf) -> Any:
    """Whether each of many points has a peak far below another, and below `most`.

    A dip counts as below every peak.
    """
    heights = points[separable.heights]
    tallest = np.abs(heights).max(axis=0, initial=0)
    upright = heights * np.sign(heights.sum(axis=0))
    return ((upright < MINOR * tallest) & (np.abs(heights) < most)).any(axis=0)


def splits(
    separable: Separable,
    theta: Array,
    reaches: dict[int, Any],
    count: int,
    random: np.random.Generator,
) -> Iterator[Array]:
    """Split one peak in two, giving up another; and jostle them all.

    `theta` and each of the `reaches` may end in an axis of groups.
    """
    peaks = peaks_of(separable)
    pairs = random.permutation(list(permutations(range(len(peaks)), 2)))
    for pair in islice(cycle(pairs), max(count, min(len(pairs), 200))):
        (host, *widths), (guest, *others) = (peaks[k] for k in pair)
        each = theta.copy()
        side = random.choice([-1, 1]) * reaches[host]
        shifts = random.uniform([-0.6, 0.1], [0, 1.3])
        each[[host, guest]] = theta[host] + np.multiply.outer(shifts, side)
        if len(widths) == len(others):
            each[others] = (theta[widths].T * random.uniform(0.4, 1, len(widths))).T
        each[widths] = (theta[widths].T * random.uniform(0.6, 1, len(widths))).T
        if random.random() < 0.4:
            for place, *widths in peaks:
                each[place] += random.normal(0, 0.3) * reaches[place]
                wider = random.lognormal(0, 0.2, len(widths))
                each[widths] = (each[widths].T * wider).T
        yield each


def reaches_of(
    separable: Separable, values: Mapping[Field, Values], points: Array, roots: Any
) -> dict[int, Any]:
    """Return how far each peak's flanks lie from it; `points` may end in groups."""
    slopes, found = separable.derivatives.bind(values)([*points[..., None]]), {}
    for place, *_ in peaks_of(separable):
        rows = separable.on_rows(separable.nonlinear[place], values)
        away = np.abs(rows - points[place, ..., None])
        slope = np.abs(slopes[place] * roots)
        found[place] = np.vecdot(np.nan_to_num(away, posinf=0), slope) / slope.sum(-1)
    return found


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
    """Return splits; and, if the residuals have a shape, narrow peaks along that."""
    separable, peaks = objective.separable, peaks_of(objective.separable)
    values = objective.sample.numbers.values
    theta = best.point[: len(separable.nonlinear)]
    reaches = reaches_of(separable, values, best.point, objective.root_weight)
    thetas = np.array([*splits(separable, theta, reaches, ARRANGEMENTS, random)])
    if objective.leaves_only_noise(best):
        return thetas
    # Broad peaks and dips that nearly cancel can stand in for narrow ones.
    sharpest, *narrow = min(peaks, key=lambda peak: reaches[peak[0]])
    left = np.cumsum(np.square(objective.target - objective.fitted(best.point)))
    afresh = np.tile(theta, (ARRANGEMENTS, 1))
    for place, *widths in peaks:
        if place != sharpest:
            chosen = left.searchsorted(left[-1] * random.random(ARRANGEMENTS))
            rows = separable.on_rows(separable.nonlinear[place], values)
            afresh[:, place] = rows.take(chosen, mode="clip")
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
