"""Lists the minima of a sample that are worth taking to all the rows, best first."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from leastwise.fitting.nonlinear.curve import Curve
from leastwise.fitting.nonlinear.landscape import Landscape, Minimum
from leastwise.fitting.nonlinear.search import distinct, search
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
    #: Where the caller's start led, if that is clearly worse.
    passed_over: Minimum | None
    #: Whether the lowest fits clearly better than a constant.
    clear: bool
    #: Whether the search met many different minima.
    rugged: bool


def candidates(
    landscape: Landscape, start: Mapping[str, float], effort: int, *, huber: bool
) -> Candidates:
    """Descend from the caller's start, if any, and from guesses."""
    curve, sample = landscape.curve, landscape.sample
    few = sample.thinned(SEARCH_ROWS * effort, tails=not huber)
    rough = landscape if few is sample else Landscape(curve, few)
    held = {name: start[name] for name in curve.nonlinear if name in start}
    trials = 100 + 50 * len(curve.nonlinear)

    def refined(minima: list[Minimum]) -> list[Minimum]:
        count, best = len(curve.nonlinear), distinct(rough, minima)[:MOST_CANDIDATES]
        close = [m for m in best if not rough.beats(best[0].squares, m.squares, 100)]
        if rough is landscape and all(minimum.converged for minimum in close):
            return close
        found = [landscape.descend(minimum.point[:count], trials) for minimum in close]
        return distinct(landscape, [minimum for minimum in found if minimum])

    if len(held) == len(curve.nonlinear):
        direct = landscape.descend(np.array(list(held.values())), trials)
        own = [direct] if direct else []
    else:
        own = refined(search(rough, held, effort))[:1] if held else []
    guessed = search(rough, {}, effort, own if rough is landscape else [])
    found = [*own, *refined(guessed)]
    lowest = min((minimum.squares for minimum in found), default=np.inf)
    margin = DECISIVE * len(curve.nonlinear)
    kept = [m for m in found if not landscape.beats(lowest, m.squares, margin)]
    return Candidates(
        kept,
        own[0] if own and landscape.beats(lowest, own[0].squares, margin) else None,
        landscape.beats(lowest, landscape.spread_squares(), 2 * DECISIVE + margin / 2),
        len(distinct(rough, guessed)) > MOST_CANDIDATES,
    )


def without_spikes(curve: Curve, sample: Sample) -> Sample:
    """Return the sample with its outliers tamed, so that no guess is fitted to one."""
    response, predictors = sample.response, curve.model.predictors
    if len(predictors) != 1:
        low, middle, high = np.quantile(response, [0.1, 0.5, 0.9])
        tamed = np.clip(response, 3 * low - 2 * middle, 3 * high - 2 * middle)
        return sample._replace(response=tamed)
    order = np.argsort(sample.numbers.values[predictors[0]][0], kind="stable")
    reach = int(np.clip(len(order) // 15, 1, 4))
    windows = sliding_window_view(
        np.pad(response[order], reach, "reflect"), 2 * reach + 1
    )
    tamed = np.empty_like(response)
    tamed[order] = np.median(windows, axis=1)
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
