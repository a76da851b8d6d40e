"""Reduces a chunk to the moments of each of its groups, and merges such tallies."""

from typing import NamedTuple

import numpy as np

from leastwise.fitting import passes
from leastwise.fitting.design import Design
from leastwise.fitting.groups.chunks import Chunk, united
from leastwise.fitting.groups.reading import Run, gap_mask, map_runs, with_origins
from leastwise.fitting.rows import Numbers, Rows
from leastwise.solve import grouped
from leastwise.solve.features import SCALE, SHIFT
from leastwise.solve.jit import Array, Integers
from leastwise.solve.keys import frozen
from leastwise.solve.rebasing import merge_framed
from leastwise.solve.threads import in_parallel
from leastwise.tables import numeric
from leastwise.tables.grouping import pick
from leastwise.tables.table import Batch

#: A thread's share of a line has at least this many rows, in all and for each group.
FEWEST_ROWS, ROWS_PER_GROUP = 2**17, 32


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


def tally_lines(rows: Rows, design: Design, chunk: Chunk, origins: Batch) -> Tally:
    """Sum a line plainly without sorting, each group about its first row.

    A faulty row raises, or makes its group's sums infinite or nan.
    """
    tally = _blank(chunk.keys, design, _grains(chunk))
    (keys, low, lookup, firsts), count = chunk.grouping, chunk.keys.length
    batch = chunk.batch._replace(
        columns={n: chunk.batch.columns[n] for n in rows.needed}
    )

    def read(rows: Rows, part: Batch) -> tuple[Numbers, list[Array | None]]:
        numbers = rows.read(part, trusting=not design.computed)
        return numbers, passes.kernel_columns(rows, design.variables, numbers, True)

    def scatter(start: int) -> tuple[Array, Integers]:
        share = slice(start, start + step)
        part, own = batch.take(share), keys[share]
        codes = chunk.grouping.codes(share if origins.columns else slice(0))
        numbers, columns = read(with_origins(rows, origins, codes), part)
        kept = own if numbers.kept is None else own[numbers.kept]
        runs, counts = grouped.scatter_lines(
            columns, frozen(kept), low, lookup, tally.frames
        )
        if numbers.n_dropped:
            gaps = start + np.flatnonzero(gap_mask(part))
            counts[1] = np.bincount(chunk.grouping.codes(gaps), minlength=count)
        return runs, counts

    if design.intercept:
        each = with_origins(rows, origins, np.arange(count))
        numbers, columns = read(each, pick(batch, firsts))
        anchored = slice(None) if numbers.kept is None else numbers.kept
        for variable, values in enumerate(columns[1::2], 1):
            assert values is not None
            tally.frames[anchored, SHIFT, variable] = values
    parts = batch.length // max(FEWEST_ROWS, ROWS_PER_GROUP * count)
    step = -(-batch.length // (1 << max(parts.bit_length() - 1, 0)))
    for runs, counts in in_parallel(scatter, range(0, batch.length, step)):
        grouped.deposit_lines(runs, tally.grams)
        tally.counts[:] += counts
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
