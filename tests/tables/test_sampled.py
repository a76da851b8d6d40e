import numpy as np
from numpy.testing import assert_array_equal

from leastwise.tables.memory import MemoryTable
from leastwise.tables.sampled import MOST_ROWS, SampledTable, spread


def test_a_spread_keeps_time_with_no_cycle():
    rows = spread(np.arange(1_000_000), 1 / 256)
    for period in (2, 3, 7, 24, 256):
        counts = np.bincount(rows % period, minlength=period)
        assert counts.min() > 0.4 * len(rows) / period


def test_a_pass_leaves_a_bounded_sample_of_the_whole_table():
    table = SampledTable(MemoryTable({"x": np.arange(600_000)}))
    assert sum(table.map(["x"], lambda batch: batch.length)) == 600_000
    _, excerpts = table.kept["x",]
    rows = np.concatenate([excerpt.rows for excerpt in excerpts])
    values = [excerpt.batch.columns["x"].values for excerpt in excerpts]
    assert_array_equal(np.concatenate(values), rows)
    assert MOST_ROWS / 2 < len(rows) <= MOST_ROWS
    assert np.diff(rows, prepend=0, append=600_000).max() < 100
