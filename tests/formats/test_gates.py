"""A bound never passes on what a run did not see."""

import json
import os
from datetime import datetime, timedelta

import pytest
from click.testing import CliRunner

import leastwise as lw
from leastwise.cli.main import main

SIZES = [16, 64, 256, 1024, 4096, 16384]
TODAY = datetime(2024, 6, 1)


@pytest.fixture
def write(tmp_path):
    def write(content, name="results"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content)
        path.write_text(text, "utf-8")
        return path

    return write


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def gate(path, *options, bound="n log n"):
    return run("classify", path, "--at-most", bound, *options)


def classes_in(path):
    return sorted(lw.classify(one).best for one in lw.read_measurements(path))


def go(name="Scan", power=1, extra=""):
    rows = (
        f"Benchmark{name}/n={n}-8 \t1000\t{3 * n**power} ns/op{extra}\n" for n in SIZES
    )
    return "goos: linux\npkg: example.com/b\n" + "".join(rows)


def google(*extra, names=(("BM_Scan", 1),)):
    rows = [
        {"name": f"{name}/{n}", "real_time": 3.0 * n**power, "cpu_time": 1}
        for name, power in names
        for n in SIZES
    ]
    return {"context": {}, "benchmarks": [*rows, *extra]}


def console(ending):
    rows = "".join(f"BM_Scan/{n}  {3 * n} ns  {3 * n} ns  1000\n" for n in SIZES)
    return f"Benchmark  Time  CPU  Iterations\n{rows}{ending}"


def google_csv(last):
    header = (
        "name,iterations,real_time,cpu_time,time_unit,error_occurred,error_message\n"
    )
    rows = "".join(f'"BM_Scan/{n}",1000,{3 * n},{3 * n},ns,,\n' for n in SIZES)
    return f"{header}{rows}{last}\n"


def hyperfine(command, sizes=SIZES, status=0, peak=None):
    return [
        {"command": f"{command} {n}", "mean": 1e-6 * n, "times": [1e-6 * n]}
        | {"exit_codes": [status], "parameters": {"n": str(n)}}
        | ({"memory_usage_byte": [peak(n)]} if peak else {})
        for n in sizes
    ]


def jmh(name, score):
    return [
        {"benchmark": f"a.B.{name}", "mode": "avgt", "params": {"n": n}}
        | {"primaryMetric": {"score": score(n), "scoreUnit": "ns/op"}}
        for n in SIZES
    ]


def asv(other):
    sizes = [list(map(str, SIZES))]
    results = {
        "time_scan": [[1e-8 * n for n in SIZES], sizes],
        "time_b": [other, sizes],
    }
    return {
        "commit_hash": "a",
        "result_columns": ["result", "params"],
        "results": results,
    }


def dotnet(*cases):
    rows = [
        {"Namespace": namespace, "Type": "T", "Method": "Run", "Parameters": f"N={n}"}
        | {"Statistics": power and {"Mean": 3 * n**power}}
        for namespace, power in cases
        for n in SIZES
    ]
    return {"HostEnvironmentInfo": {}, "Benchmarks": rows}


def dotnet_csv(last):
    header = "Target_Method,Params,Measurement_IterationStage,Measurement_Value\n"
    return header + "".join(f"Scan,N={n},Result,{3 * n}\n" for n in SIZES) + last


def cargo(*last):
    messages = [
        {"reason": "benchmark-complete", "id": f"scan/{n}", "unit": "ns"}
        | {"measured_values": [3 * n], "iteration_count": [1]}
        for n in SIZES
    ]
    messages += [{"reason": "group-complete"}, *(messages[0] | one for one in last)]
    return "".join(json.dumps(message) + "\n" for message in messages)


def pytest_benchmark(*extra, params=lambda n: {"n": n}):
    tests = [
        {"name": f"test_a[data{i}]", "param": f"data{i}", "params": params(n)}
        | {"stats": {"median": 2e-8 * n}}
        for i, n in enumerate(SIZES)
    ]
    return {"machine_info": {}, "benchmarks": [*tests, *extra]}


def go_events(*last):
    events = [{"Action": "output", "Output": go()}, *last]
    return "".join(json.dumps(event) + "\n" for event in events)


INCOMPLETE = {
    "go panic": go() + "BenchmarkB/n=16-8 \tpanic: boom\n\ngoroutine 51 [running]:\n",
    "go failure": go() + "--- FAIL: BenchmarkB/n=16\n--- FAIL: BenchmarkB\n",
    "go killed": go() + "signal: killed\n",
    "go time-out": go() + "*** Test killed with quit: ran too long (11m0s).\n",
    "go unbuilt": "FAIL\texample.com/a [build failed]\n" + go() + "PASS\nok  \tb\t2s\n",
    "go cut short": go() + "BenchmarkScan/n=65536-8 \t",
    "go json": go_events({"Action": "fail"}),
    "google error": google({"name": "BM_B/16", "error_occurred": True}),
    "google console error": console("BM_B/16 ERROR OCCURRED: 'no'\n"),
    "google crash": console("Segmentation fault (core dumped)\n"),
    "google cut short": console("BM_Scan/65536   1966"),
    "google csv": google_csv('"BM_B/16",,,,,true,"no"'),
    "hyperfine": {"results": hyperfine("scan") + hyperfine("parse", status=1)},
    "jmh": jmh("scan", float) + jmh("parse", lambda n: "NaN"),
    "asv": asv([None] * 6),
    "asv, unbuilt": asv(None),
    "asv, timed out at the top": asv([1e-8 * n for n in SIZES[:5]] + [None]),
    "dotnet": dotnet(("A", 1), ("B", None)),
    "dotnet csv": dotnet_csv("Parse,N=16,Warmup,5\n"),
    "criterion": cargo({"id": "parse"}),
    "criterion panic": cargo() + "thread 'main' panicked at benches/b.rs:4:5:\n",
    "pytest": pytest_benchmark({"name": "test_b", "stats": {"median": 0, "rounds": 0}}),
}
COMPLETE = {
    "go": go() + "--- SKIP: BenchmarkB\nPASS\nok  \texample.com/b\t2s\n",
    "go that logs a panic": go() + "recovered from panic: boom\nPASS\n",
    "go json": go_events({"Action": "pass"}),
    "google": google({"name": "BM_B/16", "skipped": True}),
    "google console": console("BM_B/16 SKIPPED: 'no'\n"),
    "google csv": google_csv('"BM_Scan/65536",,,,,false,"too large"'),
    "asv": asv([float("nan")] * 6),
    "dotnet csv": dotnet_csv("Scan,N=16,Warmup,5\n"),
    "criterion": cargo(),
}


@pytest.mark.parametrize("case", INCOMPLETE)
def test_a_run_with_a_failure_is_undecided_even_once_saved(write, tmp_path, case):
    done = gate(write(INCOMPLETE[case]), "--save", tmp_path / "saved.json")
    assert (done.exit_code, "incomplete" in done.stdout) == (3, True)
    assert gate(tmp_path / "saved.json").exit_code == 3


@pytest.mark.parametrize("case", COMPLETE)
def test_a_benchmark_skipped_on_purpose_is_no_failure(write, case):
    assert gate(write(COMPLETE[case])).exit_code == 0


def test_a_failure_hides_no_excess(write):
    assert gate(write(go(power=2) + "FAIL\n")).exit_code == 1


def test_a_comparison_does_not_pass_a_new_run_that_broke_off(write):
    whole, broken = write(go() + go("B"), "a"), write(INCOMPLETE["go panic"], "b")
    assert run("compare", whole, broken).exit_code == 3
    assert run("compare", broken, whole).exit_code == 0


def test_n_times_2_is_not_n_squared(write):
    path = write(go(power=2))
    statuses = [gate(path, bound=b).exit_code for b in ("n*2", "n**2", "n*log(n)")]
    assert statuses == [2, 0, 1]


def test_zero_allocations_at_every_size_are_constant(write):
    path = write(go(extra="\t0 B/op\t0 allocs/op"))
    assert lw.classify(path, y="allocations").best == "1"


@pytest.mark.parametrize(
    ("results", "status"),
    [
        (hyperfine("table", SIZES[::-1], peak=lambda n: 10**9), 3),
        (
            hyperfine("a", peak=lambda n: 10**9) + hyperfine("b", peak=lambda n: 10**9),
            3,
        ),
        (hyperfine("table", peak=lambda n: 10**9), 0),
        (hyperfine("table", peak=lambda n: 1000 * n), 1),
        (hyperfine("table", SIZES[::-1], peak=lambda n: 1000 * n), 1),
    ],
)
def test_hyperfines_running_maximum_is_no_commands_own(write, results, status):
    path = write({"results": results})
    assert gate(path, "--y", "memory", bound="1").exit_code == status
    assert gate(path).exit_code == 0


def write_criterion(write, group, size, nanoseconds, when):
    about = {"group_id": group, "function_id": None, "value_str": str(size)}
    write(about, f"criterion/{group}/{size}/new/benchmark.json")
    sample = {"iters": [1], "times": [nanoseconds]}
    path = write(sample, f"criterion/{group}/{size}/new/sample.json")
    os.utime(path, (when.timestamp(),) * 2)
    return path.parents[3]


@pytest.mark.parametrize("age", [timedelta(days=30), timedelta(minutes=20)])
def test_criterions_earlier_sizes_do_not_vouch_for_new_code(write, age):
    for n in (65536, 262144, 1048576):
        write_criterion(write, "parse", n, 3 * n, TODAY - age)
    for k in range(2, 10):
        when = TODAY + timedelta(seconds=60 * k)
        folder = write_criterion(write, "parse", 2**k, 3 * 4**k, when)
    (series,) = lw.read_measurements(folder)
    assert series.sizes == tuple(2**k for k in range(2, 10))
    assert "stale" in series.notes[0]


def test_a_criterion_group_that_was_not_run_again_does_not_pass(write):
    for n in SIZES:
        write_criterion(write, "old", n, 3 * n, TODAY - timedelta(days=2))
        folder = write_criterion(write, "new", n, 3 * n, TODAY)
    assert gate(folder).exit_code == 3
    assert gate(folder / "new").exit_code == 0


@pytest.mark.parametrize("others", [[], ["BM_median", "BM_stddev"]])
def test_a_benchmark_called_bm_mean_removes_no_others(write, others):
    extra = [{"name": n, "real_time": 19, "cpu_time": 19} for n in ["BM_mean", *others]]
    report = google(*extra, names=[("BM_Scan", 1), ("BM_Pairs", 2)])
    assert classes_in(write(report)) == ["n", "n^2"]


def test_benchmarkdotnet_classes_in_two_namespaces_are_two_series(write):
    assert classes_in(write(dotnet(("Old", 2), ("New", 1)))) == ["n", "n^2"]


def test_a_list_beside_an_integer_counts_by_its_length(write):
    report = pytest_benchmark(params=lambda n: {"data": [0] * n, "k": 2})
    assert [list(one.sizes) for one in lw.read_measurements(write(report))] == [SIZES]


@pytest.mark.parametrize(
    "labels", [("1.1", "1.10"), ("01", "1"), ("9" * 20, "9" * 19 + "8")]
)
@pytest.mark.parametrize("options", [[], ["--by", "version"]])
def test_a_quadratic_version_does_not_hide_in_one_of_the_same_number(
    write, labels, options
):
    rows = [
        f"{label},{n},{1e-8 * n**power}\n"
        for power, label in enumerate(labels, 1)
        for n in SIZES
    ]
    done = gate(write("version,n,seconds\n" + "".join(rows)), *options)
    assert done.exit_code == 1
    assert f"version={labels[1]}: Up to n = 16,384 the growth is n^2" in done.stdout


def test_labels_that_differ_only_in_case_get_a_note(write):
    rows = [f"{name},{n},{1e-8 * n}\n" for name in ("Sort", "sort") for n in SIZES]
    first, _ = lw.read_measurements(write("name,n,seconds\n" + "".join(rows)))
    assert any("'Sort' and 'sort'" in note for note in first.notes)


@pytest.mark.parametrize(
    ("texts", "sizes"),
    [
        (["1KB", "4KB", "16KB", "64KB"], (1024, 4096, 16384, 65536)),
        (["256", "512", "1k", "2k"], (256, 512, 1024, 2048)),
        (["500", "10k", "200k", "1.5M"], (500, 10_000, 200_000, 1_500_000)),
    ],
)
def test_a_size_is_the_same_in_a_header_a_column_and_a_name(write, texts, sizes):
    files = [
        f"name,{','.join(texts)}\ncopy,0.1,0.4,1.6,6.4\n",
        "size,time\n" + "".join(f"{text},0.{k}\n" for k, text in enumerate(texts, 1)),
        "".join(f"BenchmarkCopy/{text}-8 100 100 ns/op\n" for text in texts),
    ]
    assert [lw.read_measurements(write(file))[0].sizes for file in files] == [sizes] * 3


def test_a_method_called_total_is_data_and_a_row_of_totals_is_not(write):
    header = "Method,Job,WarmupCount,N,Mean\n"
    rows = "".join(f"Total,a,3,{n},{n * n} ns\n" for n in SIZES)
    assert classes_in(write(header + rows)) == ["n^2"]
    total = f"Total,,18,{sum(SIZES)},{sum(n * n for n in SIZES)} ns\n"
    assert classes_in(write(header + rows.replace("Total", "Run") + total)) == ["n^2"]
