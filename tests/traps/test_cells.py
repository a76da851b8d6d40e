import json
import re

import numpy as np
import pytest

import leastwise as lw
from tests.traps.making import comments, run, write


def test_k_under_a_header_in_kelvin_is_not_a_thousand():
    kelvin, pressure = [273, 293, 313, 333], [100.1, 107.3, 114.8, 122.0]
    path = write(
        "gas.csv", ["T (K),P", *map("{}K,{}".format, kelvin, pressure, strict=False)]
    )
    slope = lw.fit(path).params["m"]
    assert slope == pytest.approx(np.polyfit(kelvin, pressure, 1)[0])


def test_m_after_a_concentration_is_not_a_million():
    molar, signal = [0.1, 0.2, 0.5, 1.0], [0.11, 0.2, 0.52, 1.01]
    path = write(
        "assay.csv", ["conc,signal", *map("{}M,{}".format, molar, signal, strict=False)]
    )
    slope = lw.fit(path).params["m"]
    assert slope == pytest.approx(np.polyfit(molar, signal, 1)[0])


def test_still_reads_10k_and_1_5m_as_sizes():
    rows = ["500,0.001", "10k,0.02", "200k,0.4", "1.5M,3.0"]
    path = write("timings.csv", ["size,seconds", *rows])
    [series] = lw.read_measurements(path)
    assert list(series.sizes) == [500, 10_000, 200_000, 1_500_000]
    assert lw.fit(path).params["m"] == pytest.approx(2e-6)


def test_error_written_in_a_cell_is_used_or_mentioned():
    x, y = np.arange(1, 6), [2.1, 4.0, 6.1, 8.0, 13]
    errors = [0.1, 0.1, 0.2, 0.2, 3]
    path = write(
        "data.csv", ["x,y", *map("{},{} ± {}".format, x, y, errors, strict=False)]
    )
    weighted = np.polyfit(x, y, 1, w=1 / np.array(errors))[0]
    fit = lw.fit(path, "y = m*x + b")
    mentioned = re.search("±|uncertaint|sigma", comments(fit))
    assert mentioned or fit.params["m"] == pytest.approx(weighted)


def test_missing_value_code_is_left_out_or_named():
    """The layout of NOAA's monthly CO2 record."""
    year = (1960 + (np.arange(720) + 0.5) / 12).round(3)
    level = 315 + 1.5 * (year - 1960) + np.random.default_rng(0).normal(size=720)
    level[[3, 7, 71, 72, 73, 213, 313]] = -99.99
    head = ["# A month without data is written as -99.99.", "# date level"]
    path = write(
        "co2.txt", [*head, *map("{:.3f} {:8.2f}".format, year, level, strict=False)]
    )
    with pytest.raises(lw.LeastwiseError, match=r"missing=\[-99\.99\]"):
        lw.fit(path)
    fit = lw.fit(lw.read_table(path, missing=[-99.99]))
    assert fit.params["m"] == pytest.approx(1.5, abs=0.01)
    assert (fit.n_obs, fit.n_dropped) == (713, 7)


def test_column_positions_count_as_in_the_file():
    """An oscilloscope's CSV: settings in columns 1 and 2, samples in 4 and 5."""
    settings = ["Record Length,200", "Sample Interval,1e-3", ",", "Source,CH1"]
    settings += [","] * 196
    time = np.arange(200) / 1000
    volts = 1 + 4 * time + np.random.default_rng(0).normal(0, 0.001, 200)
    path = write(
        "trace.csv",
        map("{},,{:.6f},{:.5f},".format, settings, time, volts, strict=False),
    )
    done = run("fit", path, "--x", "4", "--y", "5", "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["params"]["m"] == pytest.approx(4, abs=0.01)


@pytest.mark.parametrize(
    ("header", "cells", "wanted"),
    [
        ("I (A)", ["500 mA", "1.5 A", "2 A"], [0.5, 1.5, 2]),
        ("I (mA)", ["500 mA", "1.5 A", "20 µA"], [500, 1500, 0.02]),
        ("R (kΩ)", ["10k", "22k", "47k"], [10, 22, 47]),
        ("conc (mM)", ["0.1M", "5 mM", "20 uM"], [100, 5, 0.02]),
        ("temperature", ["273K", "293K", "300K"], [273, 293, 300]),
        ("users", ["10K", "20K", "35K"], [10_000, 20_000, 35_000]),
        ("v", ["10K", "500K", "2M"], [10_000, 500_000, 2_000_000]),
    ],
)
def test_header_settles_what_follows_a_number(header, cells, wanted):
    rows = [f"{cell},{value}" for cell, value in zip(cells, wanted, strict=True)]
    fit = lw.fit(write("t.csv", [f"{header},y", *rows]), f"y = m*`{header}`")
    assert fit.params["m"] == pytest.approx(1)
    assert fit.mse == pytest.approx(0, abs=1e-18)


def test_suffix_that_nothing_settles_is_refused_with_its_option():
    path = write("t.csv", ["x,y", "1K,1", "2K,2", "4K,4"])
    with pytest.raises(lw.LeastwiseError, match="--suffix"):
        lw.fit(path)
    for suffix, slope in {"unit": 1, "multiplier": 1e-3}.items():
        fit = lw.fit(lw.read_table(path, suffix=suffix))
        assert fit.params["m"] == pytest.approx(slope)


@pytest.mark.parametrize("count", [30, 40_000])
@pytest.mark.parametrize("code", ["-99.99", "-999", "-9999", "9999", "1e+20"])
def test_code_far_outside_the_data_is_settled_by_missing(code, count):
    cells = [f"{x % 5_000},{2 * (x % 17) + 0.5}" for x in range(count)]
    cells[-3], cells[-9] = f"5,{code}", f"6,{code}"
    path = write("t.csv", ["x,y", *cells])
    with pytest.raises(lw.LeastwiseError, match="missing="):
        lw.fit(path)
    assert lw.fit(lw.read_table(path, missing=[float(code)])).n_dropped == 2
    assert lw.fit(lw.read_table(path, missing=[])).n_obs == count


def test_nines_among_their_like_are_data():
    prices = [9.99, 19.99, 29.99, 14.99, 24.99, 4.99, 99.99, 99.99]
    path = write("t.csv", ["x,y", *(f"{x},{y}" for x, y in enumerate(prices))])
    assert lw.fit(path).n_obs == 8
