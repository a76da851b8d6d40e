"""Numbering keys, checked against Python's dict and NumPy's sort."""

import numpy as np
import pyarrow as pa
import pytest

from leastwise.tables import arrow_text
from leastwise.tables.grouping import group_rows
from leastwise.tables.table import Batch, Column


@pytest.fixture
def small_parts(monkeypatch):
    from leastwise.solve.grouped import hashing

    monkeypatch.setattr(arrow_text, "HASHED_FROM", 1)
    monkeypatch.setattr(hashing, "ROWS_PER_PART", 3000)


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("layout", arrow_text.LAYOUTS)
def test_text_that_differs_in_one_byte_differs(layout, gaps, each_engine, small_parts):
    # Every length, with a change at every place, as the hash reads by words.
    words = ["a" * n for n in range(45)] + ["\0", "\0\0", "é", "日本語"]
    words += [
        "a" * k + c + "a" * (n - k)
        for n in range(44)
        for k in range(n + 1)
        for c in "b\0"
    ]
    words += [f"shop {k}" for k in range(5000)] + [None] * gaps
    rows = [words[k] for k in np.random.default_rng(0).integers(0, len(words), 30_000)]
    rows += words
    whole = pa.array(["unseen", *rows], pa.type_for_alias(layout))
    text = pa.chunked_array([whole[1:8], whole[8:8], whole[8:]])
    codes, missing, labels = arrow_text.text_column(text)
    assert list(labels) == [word for word in dict.fromkeys(rows) if word is not None]
    found = np.array(labels, object)[codes]
    assert np.where(missing if gaps else False, None, found).tolist() == rows


@pytest.mark.parametrize(
    "dtype", ["i1", "u1", "i4", ">i4", "i8", "u8", "f2", "f4", "f8", "g", "?", "M8[s]"]
)
@pytest.mark.parametrize("step", [1, 982_451_653_017])
def test_groups_ascend_and_rows_sort_stably(dtype, step, each_engine, small_parts):
    raw = np.random.default_rng(1).integers(-3000, 3000, 26_001) * step
    with np.errstate(over="ignore"):
        values = raw.astype(dtype)[::2]
    grouping = group_rows(Batch({"k": Column(values)}, 0, len(values)))
    _, firsts, codes = np.unique(values, return_index=True, return_inverse=True)
    np.testing.assert_array_equal(grouping.firsts, firsts)
    np.testing.assert_array_equal(grouping.codes(), codes)
    order, bounds = grouping.sorted_rows()
    np.testing.assert_array_equal(order, np.argsort(codes, kind="stable"))
    np.testing.assert_array_equal(np.diff(bounds), np.bincount(codes))


@pytest.mark.parametrize("tail", ["", "-the-same-for-long-"])
def test_text_keys_ascend(tail, each_engine, small_parts):
    words = [f"shop {a}{tail}{b}" for a in ("z", "é", "", "A") for b in (3, 20, 1)] * 2
    column = arrow_text.text_column(pa.chunked_array([words]))
    firsts = group_rows(Batch({"k": column}, 0, len(words))).firsts
    assert [words[row] for row in firsts] == sorted(set(words))
