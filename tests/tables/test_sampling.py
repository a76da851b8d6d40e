import numpy as np
from numpy.testing import assert_array_equal

from leastwise.tables.memory import MemoryTable
from leastwise.tables.sampling import MOST_ROWS, Excerpting, spread


def test_a_spread_keeps_time_with_no_cycle():
    rows = spread(1_000_000, 1_000_000 // 64, seed=0)
    for period in (2, 3, 7, 24, 64, 256):
        counts = np.bincount(rows % period, minlength=period)
        assert counts.min() > 0.4 * len(rows) / period


def test_a_pass_leaves_a_bounded_sample_of_the_whole_table_with_its_extremes():
    x, kept = np.arange(600_000), Excerpting()
    x[123_457] = -5
    for batch in MemoryTable({"x": x}).batches(["x"]):
        kept.add(batch)
    batch, rows, total = kept.excerpt()
    assert_array_equal(batch.columns["x"].values, x[rows])
    assert total == 600_000
    assert {123_457, 599_999} <= set(rows)
    assert MOST_ROWS / 2 < len(rows) <= MOST_ROWS + 2
    assert np.diff(rows, prepend=0, append=600_000).max() < 200
    assert np.mean(np.diff(rows) == 1) > 0.45
