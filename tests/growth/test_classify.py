import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import leastwise as lw
from leastwise.measuring.measurements import Provenance
from tests.growth.synthetic import SIZES, noisy

N = SIZES
SMALL = np.arange(5.0, 26, 2)
TINY = np.arange(3.0, 11)
FACTORIALS = np.array([float(math.factorial(int(n))) for n in TINY])
DOUBLING = 2.0 ** np.arange(4, 17)
RECORDED = Path(__file__).parents[2] / "benchmarks" / "series" / "development.jsonl"


def said(verdict, words):
    return any(words in note for note in verdict.notes)


@pytest.mark.parametrize(
    ("name", "sizes", "steps"),
    [
        ("1", N, N**0),
        ("log n", N, np.log(N)),
        ("sqrt n", N, np.sqrt(N)),
        ("n", N, N),
        ("n log n", N, N * np.log(N)),
        ("n^1.5", N, N**1.5),
        ("n^2", N, N**2 + 50 * N),
        ("n^2 log n", N, N**2 * np.log(N)),
        ("n^3", N, N**3),
        ("n^4", N, N**4),
        ("1.6^n", SMALL, 1.6**SMALL),
        ("2^n", SMALL, 2**SMALL),
        ("n!", TINY, FACTORIALS),
    ],
)
def test_each_class_is_named_through_noise_and_overhead(name, sizes, steps):
    verdict = lw.classify(sizes, noisy(1e-8 * (steps + steps[0]), 0.02))
    assert (verdict.best, verdict.conclusive) == (name, True)
    assert sum(verdict.belief.values()) == pytest.approx(1)


def test_karatsuba_has_its_own_exponent():
    verdict = lw.classify(N, noisy(1e-9 * N ** math.log2(3)))
    low, high = verdict.exponent_interval
    assert low < math.log2(3) < high < low + 0.1
    assert verdict.best in ("n^1.58", "n^1.59")


def test_flat_noise_is_constant():
    flat = np.full(len(N), 1e-6)
    found = [lw.classify(N, noisy(flat, 0.1, seed=seed)).best for seed in range(100)]
    assert found.count("1") >= 99


def test_recorded_timings_are_judged_rightly_or_left_open():
    rows = [json.loads(line) for line in RECORDED.read_text().splitlines()][::5]
    pairs = [(lw.classify(r["sizes"], r["seconds"]), r["truth"]) for r in rows]
    assert np.mean([v.best == truth for v, truth in pairs]) >= 0.9
    assert np.mean([truth in v.candidates for v, truth in pairs]) >= 0.97
    sure = [v.best == truth for v, truth in pairs if v.conclusive]
    assert len(sure) >= 0.65 * len(pairs)
    assert sure.count(False) <= len(sure) / 70


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("1", lambda n: 7 * n**0),
        ("log n", lambda n: 1000 + np.log2(n)),
        ("n log n", lambda n: n * np.log2(n) - n + 1),
        ("n^1.58", lambda n: 3 ** np.log2(n)),
        ("n^2", lambda n: n * (n - 1) / 2),
        ("n^2", lambda n: n * n + 10**7 * n),
        ("n^3", lambda n: n * (n - 1) * (n - 2) / 6),
    ],
)
def test_exact_counts_give_their_formula(name, formula):
    verdict = lw.classify(DOUBLING, formula(DOUBLING))
    assert (verdict.best, verdict.exact, verdict.belief[name]) == (name, True, 1)
    assert verdict.predict_interval(2**20) == pytest.approx([formula(2.0**20)] * 2)


def test_counts_between_the_classes_are_not_put_down_to_caches():
    verdict = lw.classify(DOUBLING, DOUBLING**2 * np.log2(DOUBLING))
    assert verdict.best == "n^2 log n"


def test_no_memory_at_all_and_a_few_stray_bytes_are_constant():
    for peaks in ([0] * 12, [48] * 3 + [112] * 9):
        verdict = lw.classify(N, peaks, metric="memory")
        assert (verdict.best, verdict.conclusive) == ("1", True)


@pytest.mark.parametrize("factor", [2, 10])
def test_a_step_is_noted_and_predictions_go_on_from_above_it(factor):
    verdict = lw.classify(N, noisy(1e-8 * N * np.where(N > 20_000, factor, 1)))
    assert (verdict.best, verdict.step_at) == ("n", 35_112)
    assert said(verdict, "n = 35,112")
    assert verdict.predict(2e6) == pytest.approx(0.02 * factor, rel=0.1)


@pytest.mark.parametrize("share", [0.3, 3])
def test_an_emerging_quadratic_term_is_noted(share):
    verdict = lw.classify(N, noisy(1e-8 * (N + share * N**2 / N[-1]), 0.01))
    assert said(verdict, "emerging")


def test_a_clean_series_needs_no_notes():
    assert lw.classify(N, noisy(1e-8 * N)).notes == ()


def test_a_start_up_floor_is_explained_and_left_out_of_the_exponent():
    verdict = lw.classify(N, noisy(0.05 + 1e-13 * N**2, 0.005))
    assert verdict.best == "n^2"
    assert said(verdict, "start-up cost of about")
    assert verdict.exponent == pytest.approx(2, abs=0.3)


def test_a_narrow_range_is_left_open_with_a_size_to_try():
    sizes = np.arange(1000.0, 1010)
    verdict = lw.classify(sizes, noisy(1e-6 * sizes))
    assert not verdict.conclusive
    assert "n" in verdict.candidates
    assert verdict.next_size > 2000
    assert f"measure up to n = {verdict.next_size:,}" in verdict.remedy
    assert verdict.remedy in verdict.notes


def test_three_sizes_are_never_conclusive():
    verdict = lw.classify([10, 1000, 100_000], [1e-6, 1e-2, 1e2])
    assert (verdict.best, verdict.conclusive) == ("n^2", False)
    assert said(verdict, "too few")


def test_zeros_from_a_coarse_clock_are_left_out_and_explained():
    verdict = lw.classify(N, noisy(3e-6 * N).round(2))
    assert verdict.best == "n"
    assert said(verdict, "too coarse for 4 of the sizes")


def test_a_lower_bound_leaves_steeper_classes_open():
    counts = tuple((3.0 * n,) for n in N)
    record = lw.Measurements(
        tuple(N),
        counts,
        "steps",
        "steps",
        method=Provenance(lower_bound=True),
        notes=("C",),
    )
    verdict = lw.classify(record)
    assert (verdict.best, verdict.conclusive, verdict.notes[0]) == ("n", False, "C")
    assert "n^2" in verdict.candidates


def test_order_grouping_and_unit_do_not_change_the_belief():
    seconds = noisy(1e-8 * N[:5] * np.log(N[:5]), 0.1)
    expected = lw.classify(N[:5], seconds).belief
    order = np.random.default_rng(0).permutation(seconds.size)
    long = lw.classify(np.repeat(N[:5], 3)[order], seconds.ravel()[order])
    assert long.belief == expected
    assert lw.classify(N[:5], 1000 * seconds).belief == pytest.approx(expected)


def test_repeats_may_be_ragged_or_missing():
    rows = [row[: 1 + i % 3] for i, row in enumerate(noisy(1e-9 * N**2).tolist())]
    verdict = lw.classify([0, *N], [0.1, *rows[:-1], [math.nan, *rows[-1]]])
    assert verdict.best == "n^2"
    assert said(verdict, "Missing values left out: 1")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([1, 2], [1.0, 2.0]), "Too few sizes"),
        (([], []), "Too few sizes"),
        (([5] * 6, [1.0] * 6), "Too few sizes"),
        (([1, 2, 3, 4], [0, 0, 0, 0.016]), "clock is too coarse"),
        (([1, 2, 3], [1, 2]), "3 sizes but 2 costs"),
        (([1, 2, 3], [1, -2, 3]), "cost -2 at n = 2"),
        (([1, 2, 3], [1, math.inf, 3]), "must be finite"),
        (([-1, 2, 3], [1, 2, 3]), "size -1"),
        (([1, math.nan, 3], [1, 2, 3]), "size is missing"),
        (([1, 2, 3], ["a", "b", "c"]), "plain numbers"),
        (([1, 2, 3], 4), "one entry for each size"),
        (([1, 2, 3],), "sizes and their costs"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(lw.LeastwiseError, match=cause):
        lw.classify(*arguments)


@pytest.mark.parametrize("seed", [*range(30), 168])
def test_wild_series_get_a_whole_verdict_or_a_refusal(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(3, 15)
    sizes = np.exp(rng.uniform(-1, rng.choice([1, 4, 25]), count))
    sizes = np.ceil(sizes) if seed % 2 else sizes
    costs = noisy(sizes ** rng.uniform(-1, 5), rng.choice([0, 0.1, 3]), 2, seed)
    costs = np.floor(costs) if seed % 3 == 0 else costs
    try:
        verdict = lw.classify(sizes, costs, metric=[None, "memory"][seed % 5 == 0])
    except lw.LeastwiseError:
        return
    low, high = verdict.predict_interval(2 * sizes.max())
    assert 0 <= low <= verdict.predict(2 * sizes.max()) <= high
    assert sum(verdict.belief[name] for name in verdict.candidates) >= 0.95 - 1e-9
    assert verdict.conclusive or verdict.remedy
    assert verdict.max_size(10) >= 0
    assert "nan" not in verdict.summary()


def test_a_file_with_one_series_is_read(tmp_path):
    path = tmp_path / "times.csv"
    rows = zip(N, noisy(1e-9 * N**2)[:, 0], strict=True)
    path.write_text("n,seconds\n" + "".join(f"{n:.0f},{t}\n" for n, t in rows))
    assert lw.classify(path).best == "n^2"


def test_a_verdict_loads_neither_numba_nor_scipy():
    code = (
        "import sys, leastwise as lw;"
        "str(lw.classify([1, 10, 100, 1000], [0.11, 1.0, 10.3, 99.0]));"
        "sys.exit(bool({'numba', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
