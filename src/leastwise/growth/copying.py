"""Lines that allocate more at each run as n grows, as a copy of all the data does."""

from collections.abc import Iterable
from itertools import pairwise

from leastwise.growth import calibration
from leastwise.growth.caches import Level, Rise
from leastwise.growth.calibration import (
    BATCH_SIZES,
    COPIED_BYTES,
    FOLLOWED_BYTES,
    MOST_BEND,
    STEADY_RUNS,
)
from leastwise.growth.lines import Lines, Steepening
from leastwise.measuring.measurements import LineBytes


def copying(
    counted: Iterable[LineBytes], times: Lines, power: float, timed: float
) -> list[Steepening]:
    """Return the lines whose bytes outgrow a power of n, given the largest size timed.

    The surest come first. None is ever certain, since a larger size could still show
    the end of a batch.
    """
    limits, (least, most) = calibration.RISE, BATCH_SIZES
    found = []
    for line in counted:
        # One large block may never be written to.
        if len(line.sizes) < 3 or line.runs[-1] < max(STEADY_RUNS, line.runs[-2] + 1):
            continue
        rise, size = _marginal(line, power), line.sizes[-1]
        gain = (rise.costs[-1] - rise.costs[-2]) * size**power / line.runs[-1]
        late, early, *_ = [*rise.slopes, 0]
        if gain < FOLLOWED_BYTES or late < limits.slow_pace * early:
            continue
        copied = late * size ** (power + 1) / (power + 1)
        if not times.had_time_to_copy(line, copied, power + 1):
            continue
        # A straight climb, and not one step up, at a size beyond the common batches.
        straight = limits.slope_kept * early < late < MOST_BEND * early
        far = gain > COPIED_BYTES and size >= min(max(timed, least), most)
        level = Level.LIKELY if straight and far else Level.SUSPECT
        found.append(Steepening(line, power, rise, level, by_runs=False))
    return sorted(found, key=lambda one: (-one.level, -one.rise.excess))


def _marginal(line: LineBytes, power: float) -> Rise:
    """Return the bytes of each further step, midway between one size and the next.

    Unlike a mean, that is not bent by what the first runs do differently.
    """
    sizes, costs = [], []
    for (n, m), (a, b) in zip(
        pairwise(line.sizes), pairwise(line.allocated), strict=True
    ):
        sizes.append((n + m) / 2)
        costs.append((b - a) / (m**power - n**power if power else 1))
    start = costs[0] - (costs[1] - costs[0]) * sizes[0] / (sizes[1] - sizes[0])
    return Rise(sizes, costs, max(start, 1), 0)
