"""The functions that samples show to take a growing share of the time."""

import math
from collections import defaultdict

from leastwise.growth.calibration import GAIN_ERRORS, GAIN_SHARE, LEAST_GAIN
from leastwise.measuring.protocol import Functions, Trace
from leastwise.measuring.traces import Traces

MOST_GAINING = 4


def gaining(traces: Traces, power: float) -> Functions:
    """Return the functions that have gained most from the small sample to the large.

    The gain must be more than the chance of sampling, and enough for each step to show
    in a trace. It may lie in one line, or be spread over several.
    """
    if len(traces.samples) < 2 or not all(traces.samples.values()):
        return frozenset()
    (_, early), (size, late) = sorted(traces.samples.items())
    (before, few), (after, many) = map(_shares, (early, late))
    seconds = sum(spent for spent, _ in late.values())
    gains: dict[tuple[str, str], float] = {}
    for (function, line), new in after.items():
        old = before.get((function, line), 0)
        chance = math.sqrt((old + 1 / few) / few + new / many)
        plain = new - old > max(GAIN_ERRORS * chance, GAIN_SHARE * old * (1 - old))
        gain = (new - old) * seconds
        if plain and gain > LEAST_GAIN * max(traces.runs(function, size), size**power):
            gains[function] = max(gain, gains.get(function, 0))
    return frozenset(sorted(gains, key=lambda one: -gains[one])[:MOST_GAINING])


def _shares(sample: Trace) -> tuple[dict[tuple[tuple[str, str], int], float], int]:
    """Return the share of each line and, as line 0, each function; and the samples."""
    total = sum(seconds for seconds, _ in sample.values()) or 1
    shares: dict[tuple[tuple[str, str], int], float] = defaultdict(float)
    for ((file, number, name), *_), (seconds, _) in sample.items():
        for line in {0, number}:
            shares[(file, name), line] += seconds / total
    return shares, sum(count for _, count in sample.values())
