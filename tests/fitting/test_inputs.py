"""Every way of holding the same numbers gives the same fit."""

import datetime
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import leastwise as lw
from tests.rational import assert_fit, assert_params, exact_fit, power

X = [3, 100, 17, 64, 5, 120, 42, 77, 90]
Y = [1.5, 40.25, 9.0, 30.5, 0.75, 55.0, 20.0, 31.25, 44.5]
GAPPED = [*X[:4], None, *X[5:]]
LINE = exact_fit(Y, m=X, b=None)
LINE_WITH_GAP = exact_fit(Y[:4] + Y[5:], m=X[:4] + X[5:], b=None)
DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "g", ">f8", ">i4"]


def unaligned(values):
    record = np.zeros(len(values), [("flag", "i1"), ("value", "f8")])
    record["value"] = values
    return record["value"]


@pytest.mark.usefixtures("each_engine")
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_numeric_dtype(dtype):
    exact = exact_fit(Y, a=power(X, 2), b=X, c=None)
    assert_fit(lw.fit(np.array(X, dtype), np.array(Y), "quadratic"), exact)


@pytest.mark.usefixtures("each_engine")
@pytest.mark.parametrize(
    "hold",
    [
        tuple,
        iter,
        unaligned,
        lambda v: np.array(v[::-1], float)[::-1],
        lambda v: np.repeat(np.array(v, float), 3)[::3],
        lambda v: np.array(v, object),
        lambda v: [Decimal(item) for item in v],
        lambda v: [Fraction(item) for item in v],
        pd.Series,
        pd.Index,
        lambda v: pd.Series(v, dtype="Int16"),
        lambda v: pd.Series(v, dtype="int32[pyarrow]"),
        lambda v: pd.Series(pd.arrays.SparseArray(v)),
        pl.Series,
        lambda v: pl.Series(v, dtype=pl.Int128),
        lambda v: pl.Series(v).cast(pl.Decimal(10, 2)),
        pa.array,
        lambda v: pa.chunked_array([v[:3], v[3:]]),
    ],
)
def test_every_container_and_layout(hold):
    assert_fit(lw.fit(hold(X), Y), LINE)


@pytest.mark.parametrize(
    "x",
    [
        GAPPED,
        np.array(GAPPED, float),
        np.array(GAPPED, "f4"),
        np.ma.masked_equal(X, 5),
        list(np.ma.masked_equal(X, 5)),
        [pd.NA if v is None else v for v in GAPPED],
        [Decimal("nan") if v is None else Decimal(v) for v in GAPPED],
        *(pd.Series(GAPPED, dtype=t) for t in ("Int64", "UInt8", "Float32", "object")),
        *(pd.Series(GAPPED, dtype=t) for t in ("int64[pyarrow]", "double[pyarrow]")),
        *(pl.Series(GAPPED, dtype=t) for t in (pl.Int8, pl.Float32, pl.Int128)),
        pl.Series(np.array(GAPPED, float)),
        pa.array(GAPPED),
    ],
)
def test_every_spelling_of_missing(x):
    fit = lw.fit(x, Y)
    assert (fit.n_obs, fit.n_dropped) == (8, 1)
    assert_fit(fit, LINE_WITH_GAP)


@pytest.mark.parametrize(
    "make",
    [
        dict,
        pd.DataFrame,
        pl.DataFrame,
        pl.LazyFrame,
        pa.table,
        pa.record_batch,
        lambda d: pd.DataFrame(d).to_records(index=False),
        lambda d: pd.DataFrame(d).to_dict("records"),
    ],
)
def test_every_kind_of_table_ignores_gaps_in_unused_columns(make):
    table = make({"yield": Y, "rain (mm)": X, "other": GAPPED})
    assert_fit(lw.fit(table, "yield = m*`rain (mm)` + b"), LINE)


@pytest.mark.usefixtures("each_engine")
@pytest.mark.parametrize(
    "hold",
    [
        list,
        lambda v: np.array(v, "u8"),
        lambda v: pd.Series([*v, None], dtype="UInt64"),
        lambda v: pl.Series([*v, None], dtype=pl.UInt64),
    ],
)
def test_integers_past_2_to_the_53_stay_exact(hold):
    ticks = [2**63 + 12345 + value for value in X]
    x = hold(ticks)
    assert_fit(lw.fit(x, np.array([*Y, 0.0][: len(x)])), exact_fit(Y, m=ticks, b=None))


DAYS = [datetime.datetime(2024, 2, 1) + datetime.timedelta(days=d) for d in X]


@pytest.mark.parametrize(
    "dates",
    [
        DAYS,
        [day.date() for day in DAYS],
        np.array(DAYS, "M8[D]"),
        np.array(DAYS, "M8[ns]"),
        pd.Series(DAYS),
        pd.DatetimeIndex(DAYS).tz_localize("Asia/Tokyo"),
        pd.Series(DAYS).dt.to_period("D"),
        pl.Series(DAYS).dt.date(),
        pl.Series(DAYS).dt.replace_time_zone("Asia/Tokyo"),
    ],
)
def test_dates_count_days_from_the_earliest_and_predict_keeps_the_origin(dates):
    days = [day - min(X) for day in X]
    exact, fit = exact_fit(Y, m=days, b=None), lw.fit(dates, Y)
    assert_fit(fit, exact)
    assert fit.predict(dates[2:4]) == pytest.approx(exact.at(m=days[2:4], b=[1, 1]))


@pytest.mark.usefixtures("each_engine")
@pytest.mark.parametrize("hold", [np.array, np.asfortranarray, list, pd.DataFrame])
def test_a_matrix_is_fitted_without_being_changed(hold):
    rows = [[float(x), float(x * x % 7)] for x in X]
    given = hold(rows)
    fit = lw.fit(given, Y)
    exact = exact_fit(Y, b=None, m1=X, m2=[row[1] for row in rows])
    assert_params(fit, exact)
    assert np.array_equal(given, rows)
    wanted = exact.at(b=[1], m1=[3], m2=[2])
    assert fit.predict(np.array([[3.0, 2.0]])) == pytest.approx(wanted)


def test_booleans_count_as_0_and_1():
    flags = [x > 50 for x in X]
    exact = exact_fit(Y, m=[int(flag) for flag in flags], b=None)
    for held in (flags, pd.Series(flags, dtype="boolean"), pl.Series(flags)):
        assert_fit(lw.fit(held, Y), exact)


def test_a_prediction_is_nan_where_its_input_is_missing():
    found = lw.fit(X, Y).predict([10, None])
    assert found[0] == pytest.approx(LINE.at(m=[10], b=[1])[0])
    assert np.isnan(found[1])


@pytest.mark.usefixtures("each_engine")
def test_a_bad_row_far_into_a_large_input_is_named():
    x = np.arange(300_000.0)
    y = np.sin(x)
    y[10], x[250_000] = np.nan, -np.inf
    with pytest.raises(lw.LeastwiseError, match="x is infinite at row 250001"):
        lw.fit(x, y)


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ((X, Y[1:]), {}, "x has 9 values but y has 8"),
        (([], []), {}, "nothing to fit"),
        (([None, None], [1, 2]), {}, "nothing to fit"),
        ((X,), {}, "no y"),
        ((list("abcdefghi"), Y), {}, "holds text"),
        (([1, "two", 3], [1, 2, 3]), {}, "'two' at row 2"),
        ((np.array(X) * 1j, Y), {}, "complex"),
        ((X, [[1, 2]] * 9), {}, "shape"),
        (([[1, 2], [3]], [1, 2]), {}, "differ in length"),
        (([0, *X[1:]], Y, "log"), {}, r"log\(x\) is undefined at row 1, where x = 0"),
        ((X, Y, "y = a*exp(x^2)"), {}, "overflows at row 2"),
        ((X, Y, np.sin), {}, "needs a start"),
        ((X, Y), {"weights": [1, 2]}, "9 rows but 2 values"),
        ((X, Y), {"weights": [0] * 9}, "weight above 0"),
        ((X, Y), {"sigma": [1] * 8 + [0]}, "sigma is zero or negative at row 9"),
        ((X, Y), {"sigma": X, "weights": X}, "Both"),
        ((pd.Series(X), Y), {"weights": pd.Series(X)[::-1]}, "index labels"),
        (({"x": pd.Series(X), "y": pd.Series(Y)[::-1]}, "y = m*x"), {}, "index labels"),
        ((pd.DataFrame({"u": X}), pd.Series(Y)[::-1]), {}, "index labels"),
        ((pd.DataFrame([[1, 2]], columns=["u", "u"]),), {}, "Two columns"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, options, words):
    with pytest.raises(lw.LeastwiseError, match=words):
        lw.fit(*arguments, **options)


def test_one_row_of_a_dataframe_is_predicted_by_its_labels():
    frame = pd.DataFrame({"y": Y, "v": np.sin(X), "u": X})
    fit = lw.fit(frame, "y = a*u + c*v + b")
    assert fit.predict(frame.iloc[2]) == pytest.approx(fit.fitted()[2:3])


@pytest.mark.usefixtures("each_engine")
@pytest.mark.parametrize("term", ["x*log(x)", "1/x", "exp(-x)", "atan(x)"])
def test_no_term_hides_a_bad_value_in_many_rows(term):
    x = np.linspace(1, 9, 20_000)
    y, equation = np.sin(x), f"y = a*{term} + b"
    x[12_345] = np.nan
    assert lw.fit(x, y, equation).n_dropped == 1
    x[12_345] = np.inf
    with pytest.raises(lw.LeastwiseError, match="x is infinite at row 12346"):
        lw.fit(x, y, equation)


def test_a_matrix_of_one_column_may_be_called_x():
    fit = lw.fit(np.array(X)[:, None], Y, "y = m*x + b")
    assert_fit(fit, LINE)
    assert fit.predict([[10]]) == pytest.approx(LINE.at(m=[10], b=[1]))
