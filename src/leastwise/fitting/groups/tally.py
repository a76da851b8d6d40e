"""Reduces a chunk to the moments of each of its groups, and merges such tallies."""

from typing import NamedTuple

import numpy as np

from leastwise.fitting.design import Design
from leastwise.fitting.groups.chunks import Chunk, united
from leastwise.fitting.groups.reading import Run, map_runs
from leastwise.fitting.rows import Rows
from leastwise.solve import grouped
from leastwise.solve.features import SCALE
from leastwise.solve.jit import Array, Integers
from leastwise.solve.rebasing import merge_framed
from leastwise.tables import numeric
from leastwise.tables.table import Batch


class Tally(NamedTuple):
    """Each group's key, and its moments in a frame of its own."""

    keys: Batch
    frames: Array
    grams: Array
    #: A row of the numbers of rows used, and a row of those dropped as missing.
    counts: Integers
    faults: dict[int, str]
    #: The relative rounding in each column.
    grains: dict[str, float]


def tally_exactly(rows: Rows, design: Design, chunk: Chunk, origins: Batch) -> Tally:
    """Sort the rows by group, and sum each group in twofold precision."""
    tally = _blank(chunk.keys, design, _grains(chunk))

    def add(run: Run) -> dict[int, str]:
        tally.frames[run.groups], tally.grams[run.groups] = grouped.sum_groups(
            run.columns, run.bounds, design.degrees, design.intercept
        )
        tally.counts[:, run.groups] = run.counts
        return run.faults

    for faults in map_runs(rows, design, chunk, origins, add):
        tally.faults.update(faults)
    return tally


def merge_tallies(left: Tally, right: Tally, design: Design) -> Tally:
    """Return the tally of both chunks; a group keeps its earlier fault."""
    keys, old, new = united(left.keys, right.keys)
    grains = {n: max(grain, right.grains[n]) for n, grain in left.grains.items()}
    tally = _blank(keys, design, grains)
    tally.frames[old], tally.grams[old] = left.frames, left.grams
    tally.frames[new], tally.grams[new] = merge_framed(
        (tally.frames[new], tally.grams[new]),
        (right.frames, right.grams),
        design.degrees,
    )
    for side, places in ((right, new), (left, old)):
        tally.counts[:, places] += side.counts
        tally.faults.update({int(places[g]): why for g, why in side.faults.items()})
    return tally


def _blank(keys: Batch, design: Design, grains: dict[str, float]) -> Tally:
    frames = np.zeros((keys.length, 2, len(design.degrees) + 1))
    frames[:, SCALE] = 1.0
    grams = np.zeros((keys.length, 2, design.size, design.size))
    return Tally(keys, frames, grams, np.zeros((2, keys.length), np.int64), {}, grains)


def _grains(chunk: Chunk) -> dict[str, float]:
    return {name: numeric.grain(column) for name, column in chunk.batch.columns.items()}
