"""Reduces a chunk to the moments of each of its groups, and merges such tallies."""

from typing import NamedTuple

import numpy as np

from leastwise.fitting.groups.grouped_rows import Chunk, united
from leastwise.fitting.groups.runs import Run, map_runs
from leastwise.problem.design import Design
from leastwise.problem.rows import Rows
from leastwise.solve.features import SCALE
from leastwise.solve.grouped import stacked
from leastwise.solve.jit import Array, Integers
from leastwise.solve.rebasing import merge_framed
from leastwise.tables import numeric
from leastwise.tables.table import Batch


class Tally(NamedTuple):
    """Each group's key, and its moments in a scaling of its own."""

    keys: Batch
    scalings: Array
    grams: Array
    #: A row of the numbers of rows used, and a row of those dropped as missing.
    counts: Integers
    faults: dict[int, str]
    #: The relative rounding in each column.
    roundings: dict[str, float]


def tally_exactly(rows: Rows, design: Design, chunk: Chunk, origins: Batch) -> Tally:
    """Sort the rows by group, and sum each group in double-double precision."""
    tally = _blank(chunk.keys, design, _roundings(chunk))

    def add(run: Run) -> dict[int, str]:
        tally.scalings[run.groups], tally.grams[run.groups] = stacked.sum_groups(
            run.columns, run.bounds, design.degrees, design.has_intercept
        )
        tally.counts[:, run.groups] = run.counts
        return run.faults

    for faults in map_runs(rows, design, chunk, origins, add):
        tally.faults.update(faults)
    return tally


def merge_tallies(left: Tally, right: Tally, design: Design) -> Tally:
    """Return the tally of both chunks; a group keeps its earlier fault."""
    keys, old, new = united(left.keys, right.keys)
    roundings = {
        n: max(rounding, right.roundings[n]) for n, rounding in left.roundings.items()
    }
    tally = _blank(keys, design, roundings)
    tally.scalings[old], tally.grams[old] = left.scalings, left.grams
    tally.scalings[new], tally.grams[new] = merge_framed(
        (tally.scalings[new], tally.grams[new]),
        (right.scalings, right.grams),
        design.degrees,
    )
    for side, places in ((right, new), (left, old)):
        tally.counts[:, places] += side.counts
        tally.faults.update({int(places[g]): why for g, why in side.faults.items()})
    return tally


def _blank(keys: Batch, design: Design, roundings: dict[str, float]) -> Tally:
    scalings = np.zeros((keys.length, 2, len(design.degrees) + 1))
    scalings[:, SCALE] = 1.0
    grams = np.zeros((keys.length, 2, design.size, design.size))
    return Tally(
        keys, scalings, grams, np.zeros((2, keys.length), np.int64), {}, roundings
    )


def _roundings(chunk: Chunk) -> dict[str, float]:
    return {
        name: numeric.rounding(column) for name, column in chunk.batch.columns.items()
    }
