import json

import pytest
from click.testing import CliRunner

from leastwise.cli.main import main

SIZES = [2**k for k in range(6, 18)]


def results(**costs):
    """Return `go test -bench` output; each cost maps a size to nanoseconds or None."""
    return "".join(
        f"Benchmark{name}/{n}-8 10 {cost(n) * (1 + 0.01 * (k % 3))} ns/op\n"
        for name, cost in costs.items()
        for k, n in enumerate(SIZES)
        if cost(n)
    )


def square(n):
    return n * n


def short(n):
    return n if n < 200 else None


def classify(text, *options):
    return CliRunner().invoke(main, ["classify", "-", *options], input=text)


def test_one_series_is_shown_in_full_with_its_curve():
    result = classify(results(A=square), "--predict", "1M")
    assert result.exit_code == 0
    assert result.stdout.startswith("BenchmarkA: O(n^2)")
    assert "at n = 1,000,000" in result.stdout
    assert "o data" in result.stdout
    assert "go test" in result.stderr


def test_a_short_series_does_not_stop_the_others():
    result = classify(results(A=square, B=short, C=float))
    assert result.exit_code == 0
    lines = {line.split()[0]: line for line in result.stdout.splitlines() if line}
    assert "O(n^2)" in lines["BenchmarkA"]
    assert "O(n)" in lines["BenchmarkC"]
    assert "Too few sizes" in result.stdout


def test_json_holds_every_series_in_seconds():
    result = classify(results(A=square, B=short), "--json", "--predict", "1e6")
    first, second = json.loads(result.stdout)["series"]
    assert (first["best"], first["conclusive"], first["sizes"]) == ("n^2", True, SIZES)
    assert first["values"][0] == [pytest.approx(64 * 64e-9)]
    assert first["predictions"][0]["value"] == pytest.approx(1000, rel=0.05)
    assert (second["best"], second["sizes"]) == (None, [64, 128])
    assert "Too few sizes" in second["reason"]


@pytest.mark.parametrize("output", [[], ["--json"]])
@pytest.mark.parametrize(
    ("costs", "status"),
    [
        ({"A": float}, 0),
        ({"A": square}, 1),
        ({"A": float, "B": short}, 3),
        ({"A": square, "B": short}, 1),
    ],
)
def test_a_bound_sets_the_exit_status(costs, status, output):
    result = classify(results(**costs), "--at-most", "O(n log n)", *output)
    assert result.exit_code == status
    assert "n log n" in result.stdout


@pytest.mark.parametrize(
    "options",
    [["--at-most", "fast"], ["--predict", "-5"], ["--predict", "ten"], ["--y", "heat"]],
)
def test_a_bad_option_is_named(options):
    result = classify(results(A=square), *options)
    assert result.exit_code == 2
    assert options[1] in result.stderr


def test_a_table_on_standard_input():
    table = "n,time_ms\n" + "".join(f"{n},{n * n}\n" for n in SIZES)
    (series,) = json.loads(classify(table, "--json").stdout)["series"]
    assert (series["best"], series["values"][0]) == ("n^2", [pytest.approx(4.096)])


def test_what_is_saved_reads_back_the_same(tmp_path):
    saved = tmp_path / "saved.json"
    first = classify(results(A=square, B=short), "--json", "--save", str(saved))
    assert classify(saved.read_text(), "--json").stdout == first.stdout


def test_the_page_holds_the_bound_the_predictions_the_crossover_and_the_source(
    tmp_path,
):
    page = tmp_path / "page.html"
    options = ("--at-most", "n", "--predict", "1M", "--report", str(page))
    assert classify(results(A=square, B=lambda n: 900 * n), *options).exit_code == 1
    html = page.read_text("utf-8")
    assert "<h1>The bound O(n) is exceeded for 1 of 2 series." in html
    for part in ("at n = 1,000,000", "A costs more than BenchmarkB", "standard input"):
        assert part in html


def test_the_headline_of_a_page_states_a_log_factor_of_doubt(tmp_path):
    page = tmp_path / "page.html"
    text = "n,seconds\n" + "".join(f"{n},{n**1.04 / 1e6}\n" for n in (1e5, 2e5, 4e5))
    done = classify(text, "--at-most", "n", "--report", str(page))
    assert (done.exit_code, "doubt" in done.stdout) == (0, True)
    html = page.read_text("utf-8")
    assert "<h1>The bound O(n) passes, with one log factor of doubt." in html
