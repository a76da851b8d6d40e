import json
import math
from dataclasses import replace

import numpy as np
import pytest

import leastwise as lw

SIZES = tuple(2**k for k in range(6, 18))


def series(cost, name="a", sizes=SIZES, noise=0.02, repeats=5, seed=0, **fields):
    rng = np.random.default_rng(seed)
    values = tuple(
        tuple(cost(n) * np.exp(rng.normal(0, noise, repeats))) for n in sizes
    )
    return lw.Measurements(tuple(sizes), values, name=name, **fields)


def linear(n):
    return 1e-6 * n


def quadratic(n):
    return 1e-9 * n * n


def test_a_steeper_class_is_worse_and_crosses_over():
    comparison = lw.compare(series(linear), series(quadratic, seed=1))
    (change,) = comparison.series
    assert comparison.worsened
    assert (change.old.best, change.new.best, change.status) == ("n", "n^2", "worse")
    assert change.size == 2**17
    assert change.ratio_interval[0] < 2**17 / 1000 < change.ratio_interval[1]
    assert change.crossover == pytest.approx(1000, rel=0.1)
    assert change.dearer_above == "new"


def test_a_gentler_class_is_better():
    comparison = lw.compare(series(quadratic), series(linear, seed=1))
    assert not comparison.worsened
    assert comparison.series[0].status == "better"
    assert comparison.series[0].dearer_above == "old"


def test_a_constant_factor_is_only_a_ratio():
    comparison = lw.compare(
        series(quadratic), series(lambda n: 3 * quadratic(n), seed=1)
    )
    (change,) = comparison.series
    assert (change.status, change.crossover) == ("same", None)
    assert change.ratio == pytest.approx(3, rel=0.05)


@pytest.mark.parametrize("seed", range(12))
def test_noise_alone_neither_worsens_nor_crosses(seed):
    cost = [linear, lambda n: n * math.log(n), lambda n: n**1.58][seed % 3]
    old, new = (series(cost, noise=0.1, seed=seed + k) for k in (0, 100))
    (change,) = lw.compare(old, new).series
    assert change.status in ("same", "unclear")
    assert change.crossover is None


def test_looking_further_at_the_same_code_is_no_regression():
    def cost(n):
        return linear(n) + 1e-12 * n * n

    old = series(cost, sizes=[2**k for k in range(2, 14)])
    new = series(cost, sizes=[2**k for k in range(2, 28)], seed=1)
    (change,) = lw.compare(old, new).series
    assert (change.old.best, change.new.best) == ("n", "n^2")
    assert change.status == "unclear"


def test_one_value_at_two_sizes_has_a_ratio_but_no_interval():
    old, new = (series(f, sizes=(10, 20), noise=0, repeats=1) for f in (linear, abs))
    (change,) = lw.compare(old, new).series
    assert (change.status, change.ratio_interval) == ("unclear", None)
    assert change.ratio == pytest.approx(1e6)


@pytest.mark.parametrize("first", [100, 64])
def test_runs_at_different_sizes_are_interpolated(first):
    old = series(linear, noise=0)
    new = series(lambda n: 2 * linear(n), sizes=[first, 1000, 10**4, 10**5], noise=0)
    (change,) = lw.compare(old, new).series
    assert (change.size, change.ratio) == (10**5, pytest.approx(2))
    assert "interpolated" in change.notes[0]


def test_no_ratio_between_seconds_and_an_unknown_unit():
    (change,) = lw.compare(series(linear), series(linear, unit=None)).series
    assert change.ratio is None


def test_series_are_paired_by_name_across_paths_records_and_verdicts(tmp_path):
    series(linear, "b").save(tmp_path / "b.json")
    old = [
        lw.classify(series(quadratic, "a")),
        tmp_path / "b.json",
        series(linear, "c"),
    ]
    new = [series(quadratic, "b"), series(linear, "a"), series(linear, "d")]
    document = json.loads(json.dumps(lw.compare(old, new).to_dict()))
    assert {one["name"]: one["status"] for one in document["series"]} == {
        "b": "worse",
        "a": "better",
        "d": "added",
        "c": "removed",
    }


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ([series(linear, "a"), series(linear, "b")], series(linear, "c"), "in common"),
        (series(linear), replace(series(linear), metric="memory"), "in common"),
        ([], [], "in common"),
        ([1, 2], [3, 4], "Cannot compare"),
    ],
)
def test_runs_with_nothing_to_compare_are_refused(old, new, cause):
    with pytest.raises(lw.LeastwiseError, match=cause):
        lw.compare(old, new)


def test_names_stay_text_in_markdown_and_terminal():
    name = "a|b `c` <img> @team\n\x1b[31m"
    comparison = lw.compare(series(linear, name), series(quadratic, name))
    row = comparison.markdown().splitlines()[4]
    assert row.startswith(
        r"| `` a\|b `c` <img> @team  [31m `` | O(n) | O(n^2) | **WORSE"
    )
    assert "\x1b" not in comparison.summary()


def test_a_rising_ratio_is_noted_even_where_the_class_holds():
    old = series(lambda n: 1e-2 + linear(n))
    (change,) = lw.compare(old, series(lambda n: 3 * linear(n), seed=1)).series
    assert change.status != "worse"
    assert "pulls away" in change.notes[0]


def test_a_slowdown_within_a_class_is_in_the_headline_with_the_two_files(tmp_path):
    for name, step in [("a.json", 1e-8), ("b.json", 5e-7)]:
        sizes = [4**k for k in range(2, 10)]
        lw.classify(sizes, [step * n for n in sizes]).measurements.save(tmp_path / name)
    comparison = lw.compare(tmp_path / "a.json", tmp_path / "b.json")
    text = " ".join(comparison.summary().split())
    assert not comparison.worsened
    assert "but the new run costs 50 times as much at n = 262,144" in text
    assert f"Old: {tmp_path / 'a.json'} New: " in text
