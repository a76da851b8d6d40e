"""Lists the minima of a sample that are worth taking to all the rows, best first."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from leastwise.fitting.nonlinear.curve import Curve
from leastwise.fitting.nonlinear.landscape import Landscape, Minimum
from leastwise.fitting.nonlinear.search import distinct, has_waves, is_hasty, search
from leastwise.fitting.outliers import NORMAL_MEDIAN, Clipping
from leastwise.fitting.sample import Sample

SEARCH_ROWS = 200
#: A lead of this many residual variances, for each nonlinear parameter, is no chance.
DECISIVE = 10.0
MOST_CANDIDATES = 3
REWEIGHTINGS = 8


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
    landscape: Landscape, start: Mapping[str, float], effort: int, *, huber: bool
) -> Candidates:
    """Descend from the caller's start, if any, and from guesses."""
    curve, sample, count = (
        landscape.curve,
        landscape.sample,
        len(landscape.curve.nonlinear),
    )
    few = sample.thinned(max(SEARCH_ROWS, 25 * len(curve.names)) * effort, not huber)
    rough = landscape if few is sample else Landscape(curve, few)
    held = {name: start[name] for name in curve.nonlinear if name in start}
    trials = 100 + 50 * count

    def refined(minima: list[Minimum]) -> list[Minimum]:
        best = distinct(rough, minima)[:MOST_CANDIDATES]
        close = [m for m in best if not rough.beats(best[0].squares, m.squares, 100)]
        if rough is landscape and all(minimum.converged for minimum in close):
            return close
        found = [landscape.descend(minimum.point[:count], trials) for minimum in close]
        return distinct(landscape, [minimum for minimum in found if minimum])

    if len(held) == count:
        own = landscape.descend(np.array(list(held.values())), trials)
    else:
        own = next(iter(refined(search(rough, held, effort))), None) if held else None
    if own and is_hasty(curve, effort) and landscape.leaves_only_noise(own):
        return Candidates([own], own, True, False, False)
    known = own and (
        own if rough is landscape else rough.descend(own.point[:count], 30)
    )
    guessed = search(rough, {}, effort, known)
    found = refined(guessed)
    if own:
        found = [own, *(m for m in found if not landscape.same(m, own))]
    lowest = min((minimum.squares for minimum in found), default=np.inf)
    # Which rows were sampled moves two different curves' sums by about this much.
    margin = DECISIVE * count + (0 if sample.complete else 3 * np.sqrt(landscape.dof))
    kept = [m for m in found if not landscape.beats(lowest, m.squares, margin)]
    clear = landscape.beats(
        lowest, landscape.spread_squares(), DECISIVE * (2 + count / 2)
    )
    rugged = len(distinct(rough, guessed)) > MOST_CANDIDATES
    doubtful = (
        rugged
        and not (kept and (kept[0] is own or landscape.leaves_only_noise(kept[0])))
        and not rough.same(guessed[0], guessed[1])
    )
    return Candidates(kept, own, clear, rugged or has_waves(curve), doubtful)


def without_spikes(curve: Curve, sample: Sample, effort: int) -> Sample:
    """Return the sample with its outliers tamed, so that no guess is fitted to one."""
    response, predictors = sample.response, curve.model.predictors
    if len(predictors) != 1 or has_waves(curve):
        low, middle, high = np.quantile(response, [0.15, 0.5, 0.85])
        tamed = np.clip(response, 2 * low - middle, 2 * high - middle)
        return sample._replace(response=tamed)
    order = np.argsort(sample.numbers.values[predictors[0]][0], kind="stable")
    # A second attempt smooths less, in case a narrow peak was taken for outliers.
    reach = int(np.clip(len(order) // (15 if effort == 1 else 200), 1, 4))
    padded = np.pad(response[order], reach, "reflect")
    tamed = np.empty_like(response)
    tamed[order] = np.median(sliding_window_view(padded, 2 * reach + 1), axis=1)
    return sample._replace(response=tamed)


def reweighted(
    curve: Curve, sample: Sample, minimum: Minimum
) -> tuple[Landscape, Minimum]:
    """Move from a minimum of the tamed sample toward that of Huber's loss."""
    plain = landscape = Landscape(curve, sample)
    for _ in range(REWEIGHTINGS):
        residuals = (plain.target - plain.fitted(minimum.point)) / np.sqrt(
            sample.counts
        )
        spread = float(np.median(np.abs(residuals))) / NORMAL_MEDIAN
        trust = Clipping(spread + 1e-300).trust(residuals)
        landscape = Landscape(curve, sample, trust)
        minimum = landscape.descend(minimum.point[: len(curve.nonlinear)], 8) or minimum
    return landscape, minimum
