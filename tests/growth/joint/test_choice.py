import json
from itertools import product
from math import log

import numpy as np
import pytest
from click.testing import CliRunner

import leastwise as lw
from leastwise.cli.main import main

GRID = [4**k for k in range(1, 8)]
COSTS = {
    "n*m": lambda n, m: n * m + 20 * n,
    "n + m": lambda n, m: 3 * n + m,
    "m log n": lambda n, m: m * log(n),
    "n^2*m": lambda n, m: n * n * m,
    "n log n + m": lambda n, m: n * log(n) + 4 * m,
    "n*m log m": lambda n, m: n * m * log(m),
    "m": lambda n, m: m,
}
EXACT = {"metric": "memory", "sizes": [2**k for k in range(4, 11)], "budget": 300}


def table(tmp_path, cost, points=None):
    rng = np.random.default_rng(0)
    rows = [
        f"{n},{m},{1e-8 * (cost(n, m) + 10) * rng.lognormal(0, 0.03)}"
        for n, m in (product(GRID, GRID) if points is None else points)
    ]
    path = tmp_path / "timings.csv"
    path.write_text("\n".join(["n,m,seconds", *rows]))
    return path


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.mark.parametrize("name", COSTS)
def test_a_grid_of_timings_gives_its_class_and_its_predictions(tmp_path, name):
    verdict = lw.classify(table(tmp_path, COSTS[name]), x=["n", "m"])
    assert (verdict.best, verdict.conclusive) == (name, True)
    truth = 1e-8 * COSTS[name](50_000, 30_000)
    assert verdict.predict(m=30_000, n=50_000) == pytest.approx(truth, rel=0.1)
    low, high = verdict.predict_interval(n=50_000, m=30_000)
    assert low < truth < high < 4 * low


def test_scattered_points_need_no_sweeps(tmp_path):
    points = (
        np.exp(np.random.default_rng(1).uniform(1, 10, (60, 2))).astype(int).tolist()
    )
    assert (
        lw.classify(table(tmp_path, COSTS["n*m"], points), x=["n", "m"]).best == "n*m"
    )


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([(2**k, 2**k) for k in range(2, 14)], "only grow together"),
        (list(product(GRID, [4, 8])), "three or more values"),
    ],
)
def test_sizes_that_cannot_be_told_apart_are_refused(tmp_path, points, cause):
    with pytest.raises(lw.LeastwiseError, match=cause):
        lw.classify(table(tmp_path, COSTS["n*m"], points), x=["n", "m"])


@pytest.mark.parametrize(
    "sizes", [{"n": 1}, {"n": 1, "k": 2}, {"n": [1, 2], "m": [1, 2, 3]}]
)
def test_a_prediction_needs_each_size(tmp_path, sizes):
    verdict = lw.classify(table(tmp_path, COSTS["m"]), x=["n", "m"])
    with pytest.raises(lw.LeastwiseError, match="each size"):
        verdict.predict(**sizes)


def test_the_command_judges_predicts_draws_and_saves_a_tools_results(tmp_path):
    results, saved = tmp_path / "go.txt", tmp_path / "saved.json"
    results.write_text(
        "".join(
            f"BenchmarkWalk/V={v}/E={e}-8 10 {9 * v + 5 * e} ns/op\n"
            for v, e in product(GRID, GRID)
        )
    )
    sizes = ("--x", "V", "--x", "E")
    files = (
        "--save",
        saved,
        "--plot",
        tmp_path / "a.png",
        "--report",
        tmp_path / "a.html",
    )
    done = run("classify", results, *sizes, *files, "--json", "--predict", "V=1M,E=2M")
    (series,) = json.loads(done.stdout)["series"]
    assert (series["name"], series["best"]) == ("BenchmarkWalk", "V + E")
    assert series["predictions"][0]["value"] == pytest.approx(0.019, rel=0.01)
    assert "V + E" in (tmp_path / "a.html").read_text("utf-8")
    assert lw.classify(lw.load(saved)).best == "V + E"
    bounds = ("V + E", "V*E", "E", "V log V", "n")
    assert [run("classify", saved, "--at-most", b).exit_code for b in bounds] == [
        0,
        0,
        1,
        1,
        2,
    ]


def test_a_builder_of_two_sizes_is_swept():
    verdict = lw.complexity(bytes, lambda rows, width: 50 * rows * width, **EXACT)
    assert (verdict.best, verdict.conclusive) == ("rows*width", True)
    assert verdict.predict(rows=1000, width=2000) == pytest.approx(1e8, rel=0.01)
    assert str(verdict).startswith("bytes: O(rows*width)")


def test_three_sizes_and_a_default_that_is_none():
    verdict = lw.complexity(bytes, lambda a, b, c, d=50: d * (a * b + 4 * c), **EXACT)
    assert verdict.best == "a*b + c"


def test_a_builder_may_refuse_sizes_that_make_no_sense():
    def make(n, k):
        if k > n:
            raise ValueError("k is too large")
        return 50 * n * k

    found = lw.measure(bytes, make, **EXACT)
    assert all(k <= n for n, k in found.sizes)
    assert lw.classify(found).best == "n*k"


def test_a_builder_that_always_raises_is_shown():
    with pytest.raises(lw.LeastwiseError, match="ZeroDivisionError"):
        lw.measure(bytes, lambda n, m: 1 / 0, **EXACT)


def test_the_guard_holds_a_bound_in_several_sizes():
    verdict = lw.assert_complexity(
        bytes, lambda V, E: 500 * (V + E), at_most="V + E", **EXACT
    )
    assert "within the bound V + E" in verdict.notes[-1]
    with pytest.raises(AssertionError, match=r"V\*E, which exceeds the bound V \+ E"):
        lw.assert_complexity(bytes, lambda V, E: 50 * V * E, at_most="V + E", **EXACT)


def test_the_command_finds_the_sizes_of_a_builder_in_a_file(tmp_path):
    (tmp_path / "grid.py").write_text("def make(n, m):\n    return 50 * n * m")
    options = ("--metric", "memory", "--sizes", "16,32,64,128,256,512", "--budget", 300)
    done = run(
        "measure", "builtins:bytes", "--input", f"{tmp_path / 'grid.py'}:make", *options
    )
    assert done.stdout.startswith("bytes: O(n*m)")
