"""Methods that need rows: where they find them, and when they refuse."""

import datetime
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import leastwise as lw

METHODS = ["fitted", "residuals", "leverage", "cooks_distance", "hc3", "points"]


def line(n=50):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 10, n)
    return x, 2 * x + rng.normal(size=n)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("model", ["line", "nlogn", "power"])
def test_changed_data_are_refused(method, model):
    x, y = line()
    fit, original = lw.fit(x, y, model), y.copy()
    y[7] += 1e-6
    with pytest.raises(lw.LeastwiseError, match="changed since"):
        getattr(fit, method)()
    assert_allclose(fit.residuals((x, original)), original - fit.predict(x), atol=1e-12)


def test_a_swap_within_one_column_is_a_change():
    x, y = line()
    fit = lw.fit(x, y)
    x[[3, 4]] = x[[4, 3]]
    with pytest.raises(lw.LeastwiseError, match="changed since"):
        fit.residuals()


def test_the_summary_outlives_its_data():
    x, y = line()
    fit = lw.fit(x, y)
    y[0] = np.nan
    assert "not checked. The data have changed" in fit.summary()


def test_dropped_rows_have_no_residual_and_points_say_which_are_left():
    x, y = line()
    y[[2, 9]] = np.nan
    fit = lw.fit(x, y)
    rows = fit.points().rows
    assert_array_equal(rows, np.flatnonzero(~np.isnan(y)))
    assert_allclose(fit.residuals(), y[rows] - fit.predict(x[rows]), atol=1e-12)


def test_a_sample_is_spread_and_holds_the_extremes():
    x, y = line(140_000)
    y[77_777] += 50
    found = lw.fit(x, y).points(most=500)
    assert 450 < len(found.rows) < 550
    assert 77_777 in found.rows
    assert np.diff(found.rows).max() < 1000
    assert_array_equal(found.response, y[found.rows])


def test_a_loaded_fit_takes_its_rows_in_any_form(tmp_path):
    x, y = line()
    frame = pd.DataFrame({"load": x, "sag": y, "trust": x + 1})
    frame.to_csv(tmp_path / "beam.csv", index=False)
    fit = lw.fit(frame, "sag = m*load + b", weights="trust")
    fit.save(tmp_path / "beam.json")
    loaded = lw.load(tmp_path / "beam.json")
    for data in (frame, tmp_path / "beam.csv", (x, y, x + 1)):
        assert_allclose(loaded.cooks_distance(data), fit.cooks_distance())
    refusals = [
        (None, "holds no rows"),
        ((x, y), "made with weights"),
        (frame[1:], "49 rows, not 50"),
        ((x, y, x), "not the data"),
    ]
    for data, message in refusals:
        with pytest.raises(lw.LeastwiseError, match=message):
            loaded.residuals(data)


def test_one_date_in_any_form_gives_one_number():
    days = np.arange("2024-03-01", "2024-03-06", dtype="M8[D]")
    fit = lw.fit(days, [10, 12, 14, 16, 18])
    forms = "2024-03-11", datetime.date(2024, 3, 11), pd.Timestamp("2024-03-11")
    for day in (*forms, np.datetime64("2024-03-11")):
        assert isinstance(fit.predict(day), float)
        assert fit.predict(day) == pytest.approx(30)
    with pytest.raises(lw.LeastwiseError, match="not clearly"):
        fit.predict("03/04/2024")


def test_new_rows_in_another_unit_are_refused(tmp_path):
    (tmp_path / "old.csv").write_text("wait,y\n1 s,2\n2 s,3\n3 s,5\n")
    (tmp_path / "new.csv").write_text("wait,y\n250 ms,1\n300 ms,1\n")
    with pytest.raises(lw.LeastwiseError, match=r"was in s .* are in ms"):
        lw.fit(tmp_path / "old.csv").predict(tmp_path / "new.csv")


def test_the_names_of_fitted_series_find_their_columns(tmp_path):
    frame = pd.DataFrame({"x": [9, 9, 7], "load": [1, 2, 3], "sag": [2, 4, 6]})
    frame.to_csv(tmp_path / "beam.csv", index=False)
    fit = lw.fit(frame["load"], frame["sag"])
    for new in (frame, tmp_path / "beam.csv"):
        assert_allclose(fit.predict(new), [2, 4, 6])
        assert_allclose(fit.fitted(new), [2, 4, 6])


def test_a_fit_of_a_dataframe_can_be_sent_to_another_process():
    x, y = line()
    fit = lw.fit(pd.DataFrame({"x": x, "y": y}))
    assert_array_equal(pickle.loads(pickle.dumps(fit)).residuals(), fit.residuals())
