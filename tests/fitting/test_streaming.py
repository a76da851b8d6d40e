"""Files, globs and standard input give the answer that the rows give in memory."""

import json
import subprocess
import sys
import tracemalloc

import numpy as np
import polars as pl
import pytest

import leastwise as lw
from leastwise.fitting.groups import grouped_rows
from leastwise.models.expression import column_of
from leastwise.tables.table import Batch, Column, Table
from tests.fitting.groups.alone import assert_each_row_is_the_fit_alone

ROWS = 30_000
MODELS = [
    "y = m*x + b",
    "y = a*clock^2 + b*clock + c",
    "y = a*x + b*twin + c",
    "y = m*growing + b",
    "y = m*late + b",
    "y = " + " + ".join(f"b{k}*x^{k}" for k in range(1, 9)) + " + c",
]


@pytest.fixture(scope="module")
def frame():
    """Sorted so that the first rows say little of the rest."""
    rng = np.random.default_rng(0)
    x = np.sort(rng.uniform(0, 10, ROWS))
    y = 3 * x + np.sin(x) + rng.normal(size=ROWS)
    columns = {
        "g": np.arange(ROWS) % 3,
        "x": x,
        "clock": 17 * 10**17 + (x * 1e6).astype(np.int64),
        "twin": x + 1e-7 * rng.normal(size=ROWS),
        "growing": np.geomspace(1e-100, 1e100, ROWS),
        "late": np.where(x > 9, 1e-3 * x, 0.0),
        "y": np.where(rng.random(ROWS) < 0.01, np.nan, y),
    }
    return pl.DataFrame(columns).fill_nan(None)


@pytest.fixture(scope="module")
def folder(frame, tmp_path_factory):
    folder = tmp_path_factory.mktemp("streams")
    frame.write_csv(folder / "all.csv")
    frame.write_parquet(folder / "all.parquet", row_group_size=4000)
    for number, part in enumerate(frame.iter_slices(7001)):
        part.write_csv(folder / f"part{number}.csv")
        part.write_parquet(folder / f"part{number}.parquet")
    return folder


def assert_same(found, expected):
    for name in ("params", "stderr", "r_squared", "n_obs", "n_dropped"):
        assert found[name] == pytest.approx(getattr(expected, name), rel=1e-10, abs=0)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "name", ["all.csv", "all.parquet", "part*.csv", "part*.parquet"]
)
def test_a_file_equals_memory(frame, folder, name, model):
    assert_same(lw.fit(folder / name, model).to_dict(), lw.fit(frame, model))


@pytest.mark.parametrize("model", MODELS)
def test_groups_in_files_equal_memory(frame, folder, model, monkeypatch):
    monkeypatch.setattr(grouped_rows, "CHUNK_CELLS", 1)
    table = lw.fit(folder / "part*.parquet", model, by="g")
    assert_each_row_is_the_fit_alone(table, frame.to_pandas(), model, rel=1e-10)


@pytest.mark.parametrize(
    ("name", "model"), [("all.csv", MODELS[1]), ("all.parquet", MODELS[2])]
)
def test_a_pipe_equals_memory(frame, folder, name, model):
    command = [sys.executable, "-m", "leastwise", "fit", "-", model, "--json"]
    data = (folder / name).read_bytes()
    run = subprocess.run(command, input=data, capture_output=True, check=True)
    assert_same(json.loads(run.stdout), lw.fit(frame, model))


class Endless(Table):
    names = ("g", "x", "y")

    def __init__(self, count):
        self.count = count

    def kind(self, name):
        return "number"

    def batches(self, names):
        for number in range(self.count):
            x, y = np.random.default_rng(number).normal(size=(2, 10_000))
            values = {"g": np.arange(len(x)) % 5, "x": x, "y": y}
            yield Batch(
                {n: Column(values[column_of(n)]) for n in names},
                number * len(x),
                len(x),
            )


@pytest.mark.parametrize("by", [None, "g"])
def test_memory_is_flat_at_ten_times_the_rows(by, monkeypatch):
    def peak(count):
        tracemalloc.start()
        try:
            lw.fit(Endless(count), "y = m*x + b", by=by)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    monkeypatch.setattr(grouped_rows.compiler, "on", True)
    monkeypatch.setattr(grouped_rows, "CHUNK_CELLS", 60_000)
    lw.fit(Endless(6), "y = m*x + b", by=by)
    assert peak(60) < 1.3 * peak(6)
