"""Lists the minima of a sample that are worth taking to all the rows, best first."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from leastwise.fitting.nonlinear.corners import best_nearby
from leastwise.fitting.nonlinear.hinges import hinged
from leastwise.fitting.nonlinear.objective import SAME, Minimum, Objective
from leastwise.fitting.nonlinear.observed import Observed
from leastwise.fitting.nonlinear.peaks import peaks_of, rearranged
from leastwise.fitting.nonlinear.search import distinct, is_hasty, search
from leastwise.fitting.nonlinear.separable import Separable, has_waves, is_implicit
from leastwise.fitting.nonlinear.symmetry import traded
from leastwise.fitting.nonlinear.waves import is_alias
from leastwise.fitting.robust_scale import NORMAL_MEDIAN
from leastwise.problem.loss import Loss
from leastwise.problem.sample import Sample

SEARCH_ROWS = 200
#: A lead of this many residual variances, for each nonlinear parameter, is no chance.
DECISIVE = 10.0
MOST_CANDIDATES = 3
REWEIGHTINGS = 8
#: The noise of a row that stands for more rows than this can outweigh a narrow peak,
#: so the search is repeated with each row counted once.
HEAVY = 10


class Candidates(NamedTuple):
    """Minima that the sample cannot tell from its lowest, the preferred one first."""

    minima: list[Minimum]
    #: Where the caller's start led.
    own: Minimum | None
    #: Whether the lowest fits clearly better than a constant.
    clear: bool
    #: Whether there are many different minima.
    rugged: bool
    #: Whether, among those, the lowest was met only once and leaves more than noise.
    doubtful: bool


def candidates(
    objective: Objective, start: Mapping[str, float], effort: int, *, huber: bool
) -> Candidates:
    """Descend from the caller's start, if any, and from guesses."""
    separable, sample, count = (
        objective.separable,
        objective.sample,
        len(objective.separable.nonlinear),
    )
    few = sample.thinned(
        max(SEARCH_ROWS, 25 * len(separable.names)) * effort, not huber, separable.along
    )
    rough = objective if few is sample else Objective(separable, few)
    held = {name: start[name] for name in separable.nonlinear if name in start}
    trials = (100 + 50 * count) * (10 if separable.model.function else 1)

    def refined(minima: list[Minimum], rough: Objective = rough) -> list[Minimum]:
        best = distinct(rough, minima)[:MOST_CANDIDATES]
        close = [m for m in best if not rough.beats(best[0].squares, m.squares, 100)]
        if rough is objective and all(minimum.converged for minimum in close):
            return close
        found = [objective.descend(minimum.point[:count], trials) for minimum in close]
        return distinct(objective, [minimum for minimum in found if minimum])

    if len(held) == count:
        own = objective.descend(np.array(list(held.values())), trials)
    else:
        own = next(iter(refined(search(rough, held, effort))), None) if held else None
    is_local = is_implicit(separable) or separable.model.function or not count
    if own and not is_local and is_alias(separable, sample, own.point, start):
        own = None
    own = own and best_nearby(objective, own)
    if is_local or (
        own and is_hasty(separable, effort) and objective.leaves_only_noise(own)
    ):
        return Candidates([own] if own else [], own, True, False, False)
    known = own and (
        own if rough is objective else rough.descend(own.point[:count], 30)
    )
    guessed = search(rough, {}, effort, known)
    found = refined(guessed)
    if separable.along and few.rows.counts.max() > HEAVY:
        once = Sample(few.numbers, np.ones(len(few.response)))
        even = Objective(separable, few._replace(rows=once))
        found = distinct(objective, found + refined(search(even, {}, effort), even))
    for theta in traded(separable, found[0].point) if found else ():
        other = objective.descend(theta, trials)
        if other and objective.beats(other.squares, found[0].squares, SAME):
            found.insert(0, other)
    if found and len(peaks_of(separable)) > 1:
        some = sample.thinned(4 * SEARCH_ROWS * effort, not huber, separable.along)
        near = objective if some is sample else Objective(separable, some)
        if first := near.descend(found[0].point[:count], trials):
            found = distinct(objective, found + refined(rearranged(near, first), near))
    if hinged(separable):
        found = distinct(objective, [best_nearby(objective, each) for each in found])
    if own:
        found = [own, *(m for m in found if not objective.same(m, own))]
    lowest = min((minimum.squares for minimum in found), default=np.inf)
    # Which rows were sampled moves two different curves' sums by about this much.
    margin = DECISIVE * count + (
        0 if sample.rows.complete else 3 * np.sqrt(objective.dof)
    )
    kept = [m for m in found if not objective.beats(lowest, m.squares, margin)]
    clear = objective.beats(
        lowest, objective.spread_squares, DECISIVE * (2 + count / 2)
    )
    rugged = len(distinct(rough, guessed)) > MOST_CANDIDATES
    doubtful = (
        rugged
        and not (kept and (kept[0] is own or objective.leaves_only_noise(kept[0])))
        and not rough.same(guessed[0], guessed[1])
    )
    return Candidates(kept, own, clear, rugged or has_waves(separable), doubtful)


def without_spikes(separable: Separable, sample: Observed, effort: int) -> Observed:
    """Return the sample with its outliers tamed, so that no guess is fitted to one."""
    response, predictors = sample.response, separable.predictors
    if len(predictors) != 1 or has_waves(separable):
        low, middle, high = np.quantile(response, [0.15, 0.5, 0.85])
        tamed = np.clip(response, 2 * low - middle, 2 * high - middle)
        return sample._replace(response=tamed)
    order = np.argsort(sample.numbers.values[predictors[0]][0], kind="stable")
    # A second attempt smooths less, in case a narrow peak or a steep end was tamed.
    reach = int(np.clip(len(order) // (15 if effort == 1 else 200), 1, 4))
    padded = np.pad(response[order], reach, "reflect" if effort == 1 else "edge")
    tamed = np.empty_like(response)
    tamed[order] = np.median(sliding_window_view(padded, 2 * reach + 1), axis=1)
    return sample._replace(response=tamed)


def reweighted(
    separable: Separable, sample: Observed, minimum: Minimum, loss: Loss
) -> tuple[Objective, Minimum]:
    """Move from a minimum of the tamed sample toward that of Huber's loss."""
    plain = objective = Objective(separable, sample)
    for _ in range(REWEIGHTINGS):
        residuals = (plain.target - plain.fitted(minimum.point)) / np.sqrt(
            sample.rows.counts
        )
        spread = float(np.median(np.abs(residuals))) / NORMAL_MEDIAN
        irls = loss.irls_roots(residuals, spread + 1e-300)
        objective = Objective(separable, sample, irls)
        minimum = (
            objective.descend(minimum.point[: len(separable.nonlinear)], 8) or minimum
        )
    return objective, minimum
