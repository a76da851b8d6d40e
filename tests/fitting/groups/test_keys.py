"""What `by=` accepts, and the table that comes back."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import leastwise as lw
from tests.fitting.groups.alone import assert_each_row_is_the_fit_alone, sales

LINE = "y = m*x + b"
X = [1.0, 1.0, 1.0, 2.0, 2.0, 2.0, 4.0, 4.0, 4.0]
Y = [slope * x for x, slope in zip(X, [3, 1, 2] * 3, strict=True)]
DAY = dt.datetime(2024, 1, 1, tzinfo=dt.UTC)
KEYS = [
    ["b", "a", "é"],
    ["b", "", None],
    [2, -1, None],
    [2**62 + 1, -(2**63), 2**62 + 2],
    [0.5, -0.0, None],
    [True, False, None],
    [DAY + dt.timedelta(1), DAY, None],
]


@pytest.mark.parametrize("keys", KEYS)
def test_each_library_gets_its_own_table_with_its_own_keys(keys, each_engine):
    arrow = pa.table({"k": keys * 3, "x": X, "y": Y})
    in_order = [keys[1], keys[0], keys[2]]
    for frame in (arrow, pl.from_arrow(arrow), arrow.to_pandas()):
        table = lw.fit(frame, by="k")
        assert type(table) is type(frame)
        assert pa.table(table)["k"].to_pylist() == in_order
        assert pa.table(table)["k"].type == pa.table(frame)["k"].type
        assert pa.table(table)["m"].to_pylist() == [1, 3, 2]
        assert pa.table(table)["reason"].null_count == 3


def test_a_lazy_frame_gets_an_eager_one():
    frame = pl.DataFrame({"k": [2, 1, 3] * 3, "x": X, "y": Y})
    assert lw.fit(frame.lazy(), by="k")["m"].to_list() == [1, 3, 2]


@pytest.mark.parametrize("last", ["c", None])
def test_polars_categories(last, each_engine):
    keys = pl.Series(["unused", *["b", "a", last] * 3], dtype=pl.Categorical)[1:]
    table = lw.fit(pl.DataFrame({"k": keys, "x": X, "y": Y}), by="k")
    assert table["k"].dtype == pl.Categorical
    assert table.select("k", "m").rows() == [("a", 1), ("b", 3), (last, 2)]


def test_categories_keep_their_order():
    months = pd.Categorical(["feb", "jan", "mar"] * 3, ["jan", "feb", "mar", "apr"])
    table = lw.fit(pd.DataFrame({"k": months, "x": X, "y": Y}), by="k")
    assert table.k.dtype == months.dtype
    assert (list(table.k), list(table.m)) == (["jan", "feb", "mar"], [1, 3, 2])


@pytest.mark.parametrize("keys", [["b", "a", None], [2, 1, None]])
def test_arrays_and_dicts_get_a_dict_of_arrays(keys):
    named = lw.fit({"group": keys * 3, "x": X, "y": Y}, by="group")
    for table in (named, lw.fit(X, Y, by=keys * 3)):
        assert all(isinstance(column, np.ndarray) for column in table.values())
        assert table["group"].tolist() == [keys[1], keys[0], None]
        assert table["m"].tolist() == [1, 3, 2]


def test_several_keys_by_name_or_as_arrays(each_engine):
    frame = sales().assign(shop=["north", "south", None, "east"] * 100)
    for by in (["shop", "g"], (frame.shop, frame.g.to_numpy()), ["shop", frame.g]):
        table = lw.fit(frame, LINE, by=by)
        assert table.shop.tolist()[::5][:3] == ["east", "north", "south"]
        assert_each_row_is_the_fit_alone(table, frame, LINE, by=["shop", "g"])


def test_a_series_is_set_aside_only_if_it_is_that_column():
    frame = sales()[["g", "x", "y"]]
    assert_each_row_is_the_fit_alone(lw.fit(frame, by=frame.g), frame, LINE)
    halves = frame.x > 5
    for table in (
        lw.fit(frame.x, frame.y, by=halves),
        lw.fit(frame[["x", "y"]], by=halves),
    ):
        assert_each_row_is_the_fit_alone(table, frame, LINE, by=halves)


def test_keys_in_a_table_of_their_own():
    frame = sales().assign(half=lambda frame: frame.x > 5)
    for by in (frame[["g", "half"]], frame[["g", "half"]].to_numpy(int)):
        table = lw.fit(frame.x, frame.y, by=by)
        assert_each_row_is_the_fit_alone(table, frame, LINE, by=["g", "half"])


def test_the_key_is_not_a_predictor():
    frame = sales()
    table = lw.fit(frame[["x", "g", "z"]], frame.y, by="g")
    assert_each_row_is_the_fit_alone(table, frame, "y = b + m1*x + m2*z")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_path_gets_a_dict_of_arrays(tmp_path, suffix):
    frame = sales().assign(g=lambda f: "shop " + f.g.astype(str))
    getattr(frame, f"to_{suffix}")(tmp_path / f"a.{suffix}", index=False)
    table = lw.fit(tmp_path / f"a.{suffix}", LINE, by="g")
    assert isinstance(table, dict)
    assert_each_row_is_the_fit_alone(table, frame, LINE)


def test_no_rows_give_no_groups(each_engine):
    table = lw.fit(sales()[:0], LINE, by="g")
    assert (len(table), list(table)[:3]) == (0, ["g", "m", "b"])


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("G", "Did you mean 'g'"),
        (["g", "shop"], "shop"),
        ([], "by is empty"),
        ([1, 2, 3], "400 rows but 3 values"),
        (3, "not a sequence"),
        (sales().g[::-1], "index labels"),
        (sales().g.rename("m"), "two columns called 'm'"),
    ],
)
def test_unusable_keys_are_refused(by, message):
    with pytest.raises(lw.LeastwiseError, match=message):
        lw.fit(sales(), LINE, by=by)
