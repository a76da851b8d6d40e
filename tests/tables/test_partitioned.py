"""Dask collections give the answer that the same rows give in memory."""

import os

import cloudpickle
import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import leastwise as lw
from tests.fitting.groups.alone import assert_each_row_is_the_fit_alone, sales

LINE = "y = m*x + b"


def assert_same(fit, expected):
    assert fit.params == pytest.approx(expected.params, rel=1e-10, abs=0)
    assert fit.stderr == pytest.approx(expected.stderr, rel=1e-10, abs=0)
    assert (fit.n_obs, fit.n_dropped) == (expected.n_obs, expected.n_dropped)


@pytest.fixture
def frame():
    frame = sales().sort_values("x", ignore_index=True)
    frame.loc[::11, "y"] = np.nan
    return frame.assign(
        city=np.repeat(list("abcd"), 100),
        day=pd.Timestamp("2024-01-01", tz="CET") + pd.to_timedelta(frame.x, "D"),
        late=frame.x + 1e9,
    )


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("y = a*late^2 + b*late + c", {"weights": "w"}),
        ("y = m*day + b", {}),
        ("y ~ z + C(city)", {"sigma": "w"}),
        ("y = a*x^k", {}),
        (LINE, {"loss": "huber"}),
    ],
)
def test_a_dataframe_with_empty_partitions(frame, model, options):
    lazy = dd.from_pandas(frame, 7)
    fit = lw.fit(lazy[(lazy.x > 3) & (lazy.city != "c")], model, **options)
    kept = frame[(frame.x > 3) & (frame.city != "c")]
    assert_same(fit, lw.fit(kept, model, **options))


def test_arrays_and_series_cut_in_different_places(frame):
    X, y, w = frame[["x", "z"]].to_numpy(), frame.y.to_numpy(), frame.w.to_numpy()
    expected = lw.fit(X, y, weights=w)
    lazy_X, lazy = da.from_array(X, (90, 1)), dd.from_pandas(frame, 3)
    for predictors, response, weights in [
        (lazy_X, da.from_array(y, 37), da.from_array(w, 400)),
        (lazy_X, y, w.tolist()),
        (X, lazy.y, w),
        (lazy[["x", "z"]], dd.from_pandas(frame.y, 5), lazy.w),
        (lazy[["x", "z"]].to_dask_array(), lazy[["y"]], frame.w),
        ({"x": lazy.x, "z": X[:, 1]}, y, w),
    ]:
        assert_same(lw.fit(predictors, response, weights=weights), expected)


def test_rows_come_back_in_order_when_asked_for(frame):
    lazy, expected = dd.from_pandas(frame, 6), lw.fit(frame, LINE)
    fit = lw.fit(lazy, LINE)
    np.testing.assert_allclose(fit.residuals(), expected.residuals(), atol=1e-11)
    np.testing.assert_allclose(fit.predict(lazy), expected.predict(frame), rtol=1e-12)
    assert fit.summary() == expected.summary()


def test_parquet_files_that_dask_fuses(frame, tmp_path):
    dd.from_pandas(frame, 12).to_parquet(tmp_path)
    lazy = dd.read_parquet(tmp_path)
    assert_same(
        lw.fit(lazy.x, lazy.y, weights=lazy.w), lw.fit(frame, LINE, weights="w")
    )


def test_an_error_names_the_row_in_the_whole_table(frame):
    frame.loc[301, "x"] = np.inf
    with pytest.raises(lw.LeastwiseError, match="x is infinite at row 302"):
        lw.fit(dd.from_pandas(frame, 5), LINE)


def test_inputs_that_do_not_belong_together_are_refused(frame):
    lazy = dd.from_pandas(frame, 3)
    with pytest.raises(lw.LeastwiseError, match="400 rows but 399 values in y"):
        lw.fit(lazy.x, da.ones(399))
    with pytest.raises(lw.LeastwiseError, match="index labels"):
        lw.fit(lazy.x, dd.from_pandas(frame.y[::-1], 3, sort=False))
    with pytest.raises(lw.LeastwiseError, match="nothing to fit"):
        lw.fit(lazy[lazy.x < 0], LINE)


@pytest.mark.parametrize("model", ["y = m*day + b", "y = a*x^k"])
def test_groups_come_back_in_pandas(frame, model):
    frame["k"] = frame.day.min().floor("D") + pd.to_timedelta(frame.g % 2, "D")
    table = lw.fit(dd.from_pandas(frame, 3), model, by=["city", "k"])
    assert table.k.tolist() == sorted(set(frame.k)) * 4
    assert_each_row_is_the_fit_alone(table, frame, model, by=["city", "k"], rel=1e-9)


def test_keys_and_weights_are_not_taken_for_x(frame):
    lazy = dd.from_pandas(frame[["g", "w", "x", "y"]], 2)
    table = lw.fit(lazy, by="g", weights="w")
    assert_each_row_is_the_fit_alone(table, frame, LINE, weights="w")


def test_a_series_beside_data_in_memory(frame):
    lazy = dd.from_pandas(frame, 2)
    fit = lw.fit(frame[["x"]], lazy.y)
    assert_same(fit, lw.fit(frame, LINE))
    np.testing.assert_array_equal(fit.predict(lazy.x), fit.predict(frame.x))


def test_groups_of_an_array_come_back_in_a_dict(frame):
    x, y, g = (da.from_array(frame[name].to_numpy(), 150) for name in "xyg")
    table = lw.fit(x, y, by=g)
    assert next(iter(table)) == "group"
    assert_each_row_is_the_fit_alone(table, frame, LINE)


def test_on_a_cluster_only_moments_travel(tmp_path):
    def partition(seed):
        (tmp_path / str(os.getpid())).touch()
        rng = np.random.default_rng(seed)
        x, g = rng.normal(seed, 1, 30_000), rng.integers(0, 3, 30_000)
        return pd.DataFrame({"g": g, "x": x, "y": g * x + rng.normal(size=len(x))})

    whole, travelled = pd.concat(map(partition, range(6))), []
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        env={"LEASTWISE_COMPILE": "never"},
    )
    with cluster, Client(cluster, timeout=120) as client:

        def weighing(graph, keys, **options):
            results = client.get(graph, keys, **options)
            travelled.extend(len(cloudpickle.dumps(part)) for part in (graph, results))
            return results

        workers = sorted(client.nthreads())
        parts = [client.submit(partition, k, workers=workers[k % 2]) for k in range(6)]
        lazy = dd.from_delayed(parts, meta=whole[:0])
        with dask.config.set(scheduler=weighing):
            fit, table = lw.fit(lazy, LINE), lw.fit(lazy, LINE, by="g")
    assert_same(fit, lw.fit(whole, LINE))
    assert_each_row_is_the_fit_alone(table, whole, LINE, rel=1e-9)
    assert len(list(tmp_path.iterdir())) == 3
    # One column of one partition has 240,000 bytes.
    assert 0 < sum(travelled) < 120_000
