"""Small made-up results in each form that a tool's source or documentation gives."""

import itertools
import json
import math

import pytest

from leastwise import LeastwiseError
from leastwise.formats.read import read_measurements
from tests.formats.reading import assert_holds, go_lines, read

SIZES = (10, 100, 1000)
#: What most samples hold: n microseconds at size n.
LINEAR = {n: [n * 1e-6] for n in SIZES}


def google(*rows):
    return {"context": {}, "benchmarks": list(rows)}


def google_row(name, time, **more):
    return {"name": name, "real_time": time, "cpu_time": time / 2, **more}


def test_google_keeps_repeats_and_drops_aggregates_and_failures(tmp_path):
    name = "BM_Sort<int>/8/min_time:0.100/repeats:2/process_time/real_time"
    report = google(
        google_row(name, 1, time_unit="ms"),
        google_row(name, 3000, time_unit="us"),
        google_row(f"{name}_mean", 2, run_type="aggregate"),
        google_row(f"{name}_max", 3, run_type="aggregate"),
        google_row("BM_Sort<int>/16", 5),
        google_row("BM_Sort<int>/32", 0, skipped=True),
        google_row("BM_Sort<int>/64", 0, error_occurred=True),
        {"name": "BM_Sort<int>_BigO", "big_o": "N"},
    )
    series = read(tmp_path, report)["BM_Sort<int>"]
    assert_holds(series, {8: [1e-3, 3e-3], 16: [5e-9]})
    assert series.notes == (
        "Left out (skipped): BM_Sort<int>/32.",
        "Left out (failed): BM_Sort<int>/64.",
    )
    cpu = read(tmp_path, report, y="cpu_time")["BM_Sort<int>"]
    assert_holds(cpu, {8: [0.5e-3, 1.5e-3], 16: [2.5e-9]})


def test_google_medians_stand_in_when_only_aggregates_were_reported(tmp_path):
    rows = [
        google_row(f"BM_A/{n}_{statistic}", n * factor, run_type="aggregate")
        for n in SIZES
        for statistic, factor in (("mean", 1200), ("median", 1000), ("cv", math.nan))
    ]
    text = json.dumps(google(*rows), indent=1).replace("NaN", "-NaN")
    assert_holds(read(tmp_path, text)["BM_A"], LINEAR)


def test_google_csv_with_custom_statistics_and_context(tmp_path):
    text = "Run on (2 X 2600 MHz CPU s)\nname,iterations,real_time,cpu_time,time_unit\n"
    for n in SIZES:
        for ending, time in (("", n), ("_mean", n), ("_max", 7)):
            text += f'"BM_A<a, b>/{n}{ending}",5,{time},1,us\n'
    assert_holds(read(tmp_path, text)["BM_A<a, b>"], LINEAR)


def test_google_console(tmp_path):
    text = "Benchmark     Time     CPU   Iterations\n" + "-" * 40 + "\n"
    text += "".join(f"BM_A/{n}    {n}.0 us    1 us   700 items=2k/s\n" for n in SIZES)
    text += "BM_A/5000  ERROR OCCURRED: 'too large'\nBM_A_BigO   1.00 N   1.00 N\n"
    assert_holds(read(tmp_path, text)["BM_A"], LINEAR)


def pytest_report(cases, file="test_a.py"):
    benchmarks = [
        {
            "name": f"test_a[{label}]",
            "fullname": f"{file}::test_a[{label}]",
            "param": label,
            "params": params,
            "stats": {"median": n * 1e-6},
        }
        for n, label, params in cases
    ]
    return {"machine_info": {}, "benchmarks": benchmarks}


OPAQUE = "UNSERIALIZABLE[<function <lambda> at 0x7f12>]"


@pytest.mark.parametrize(
    ("case", "name"),
    [
        (lambda k, n: ("abc"[k], {"n": n}), "test_a"),
        (lambda k, n: (f"{n}-quick", {"n": n, "f": OPAQUE}), "test_a[quick]"),
        (lambda k, n: (f"q-{n / 1000:g}k", {"n": n, "f": OPAQUE}), "test_a[q]"),
        (lambda k, n: (f"data{k}", {"data": [0] * n}), "test_a"),
        (lambda k, n: (f"shape{k}", {"shape": [n, n]}), "test_a"),
        (lambda k, n: (f"{n}-data{k}", {"n": n, "data": [0] * n}), "test_a"),
        (lambda k, n: (f"{n}", {"frame": OPAQUE}), "test_a"),
        (lambda k, n: (f"{n}", None), "test_a"),
        (lambda k, n: ("a" * n, {"text": "a" * n}), "test_a"),
        (lambda k, n: (f"{n}-rising", {"data": [0] * n}), "test_a[rising]"),
        (
            lambda k, n: (
                f"q-n{k}",
                {"n": f"UNSERIALIZABLE[np.int64({n})]", "f": OPAQUE},
            ),
            "test_a[q]",
        ),
    ],
)
def test_pytest_sizes_come_from_parameters_or_ids(tmp_path, case, name):
    report = pytest_report([(n, *case(k, n)) for k, n in enumerate(SIZES)])
    assert_holds(read(tmp_path, report)[name], LINEAR)


def test_pytest_numbering_of_objects_is_no_size(tmp_path):
    report = pytest_report([(1, f"frame{k}", {"frame": OPAQUE}) for k in range(5)])
    with pytest.raises(LeastwiseError, match="no size"):
        read(tmp_path, report)


def test_pytest_inputs_of_one_length_stay_apart(tmp_path):
    inputs = [[first] * n for n in SIZES for first in (0, 1)]
    cases = [(len(data), f"data{k}", {"data": data}) for k, data in enumerate(inputs)]
    found = read(tmp_path, pytest_report(cases))
    assert list(found) == ["test_a case=#1", "test_a case=#2"]
    assert_holds(found["test_a case=#2"], LINEAR)


def test_pytest_namesakes_in_two_files_stay_apart(tmp_path):
    cases = [(n, str(n), {"n": n}) for n in SIZES]
    report = pytest_report(cases)
    report["benchmarks"] += pytest_report(cases, "test_b.py")["benchmarks"]
    assert list(read(tmp_path, report)) == [
        "test_a in=test_a.py",
        "test_a in=test_b.py",
    ]


def test_hyperfine_splits_commands_and_drops_failed_runs(tmp_path):
    results = [
        {
            "command": command.format(n),
            "mean": 50,
            "times": [n, 99, 2 * n],
            "exit_codes": [0, None, 0],
            "parameters": {"n": str(n)},
        }
        for n in (1, 2, 30)
        for command in ("sha1sum {}.txt 2>&1", "cat {}.txt")
    ]
    found = read(tmp_path, {"results": results})
    assert list(found) == ["sha1sum {n}.txt 2>&1", "cat {n}.txt"]
    for series in found.values():
        assert_holds(series, {1: [1, 2], 2: [2, 4], 30: [30, 60]})


@pytest.mark.parametrize("template", ["head -c {n}000", "test {n} -lt 1000", "run.{n}"])
def test_hyperfine_commands_are_named_as_they_were_typed(tmp_path, template):
    results = [
        {"command": template.format(n=n), "mean": n * 1e-6, "parameters": {"n": str(n)}}
        for n in SIZES
    ]
    assert_holds(read(tmp_path, {"results": results})[template], LINEAR)


@pytest.mark.parametrize(
    "result",
    [
        lambda n: {"mean": n * 1e-6},
        lambda n: {"mean": 9, "times": [n * 1e-6], "parameter": str(n)},
        lambda n: {
            "measurements": [
                {
                    "time_wall_clock": {"value": n * 1e-6, "unit": "second"},
                    "exit_code": 0,
                },
                {"time_wall_clock": {"value": 9, "unit": "second"}, "exit_code": 1},
            ],
            "parameters": {"n": {"value": str(n)}},
        },
    ],
    ids=["typed by hand", "one parameter", "version 2"],
)
def test_hyperfine_of_each_age(tmp_path, result):
    report = {"results": [{"command": f"seq {n}", **result(n)} for n in SIZES]}
    (series,) = read(tmp_path, report).values()
    assert_holds(series, LINEAR)


def test_hyperfine_csv(tmp_path):
    text = "command,mean,stddev,median,user,system,min,max,parameter_n\n"
    text += "".join(f"seq {n},{n * 1e-6},0,0,0,0,0,0,{n}\n" for n in SIZES)
    assert_holds(read(tmp_path, text)["seq {n}"], LINEAR)


@pytest.mark.parametrize("endings", [[""], ["-8"], ["", "-2", "-4"], ["-2", "-4"]])
def test_go_tells_processors_from_sizes(tmp_path, endings):
    names = [f"BenchmarkA/size-{n}{ending}" for n in SIZES for ending in endings]
    found = read(tmp_path, go_lines(*names))
    assert [series.sizes for series in found.values()] == [SIZES] * len(endings)


def test_go_survives_printing_and_failure(tmp_path):
    text = "".join(
        f"BenchmarkA/{n}\nBenchmarkA/{n}-2 \tsaid\n  9\t {n}000 ns/op\t5 B/op\n"
        for n in SIZES
    )
    text += (
        "--- FAIL: BenchmarkA/5000\n    a_test.go:5: no\n--- FAIL: BenchmarkA\nFAIL\n"
    )
    series = read(tmp_path, text)["BenchmarkA"]
    assert_holds(series, LINEAR)
    assert series.notes == (
        "Left out (failed): BenchmarkA/5000.",
        "The run failed: 'FAIL'.",
    )
    memory = read(tmp_path, text, y="B/op")["BenchmarkA"]
    assert (memory.unit, memory.values) == ("bytes", ((5,), (5,), (5,)))


def test_go_json_events_of_two_packages(tmp_path):
    outputs = ["pkg: {}\n"]
    for n in SIZES:
        outputs += [f"BenchmarkA/{n}-2 \t", f"9\t{n}000 ns/op\n"]
    events = [
        json.dumps({"Action": "output", "Package": p, "Output": output.format(p)})
        for output in outputs
        for p in "ab"
    ]
    found = read(tmp_path, "\n".join(events))
    assert list(found) == ["BenchmarkA pkg=a", "BenchmarkA pkg=b"]
    assert_holds(found["BenchmarkA pkg=b"], LINEAR)


def test_jmh_modes_agree_in_seconds(tmp_path):
    metrics = {
        "avgt": lambda n: {"scoreUnit": "us/op", "rawData": [[n]]},
        "thrpt": lambda n: {"scoreUnit": "ops/ms", "rawData": [[1000 / n, "NaN", 0]]},
        "ss": lambda n: {"scoreUnit": "ms/op", "rawData": [], "score": n / 1000},
        "sample": lambda n: {
            "scoreUnit": "us/op",
            "rawDataHistogram": [[[[n - 1, 3], [n + 3, 1]]]],
        },
    }
    report = [
        {"benchmark": "a.b.C.run", "mode": mode, "params": {"n": str(n)}}
        | {"primaryMetric": metric(n)}
        for mode, metric in metrics.items()
        for n in SIZES
    ]
    found = read(tmp_path, report)
    assert list(found) == [f"C.run mode={mode}" for mode in metrics]
    for series in found.values():
        assert_holds(series, LINEAR)


def test_jmh_csv_with_decimal_commas(tmp_path):
    text = '"Benchmark";"Mode";"Threads";"Samples";"Score";"Unit";"Param: n"\r\n'
    for n in SIZES:
        text += f'"a.C.run";"avgt";1;5;{n},000000;"us/op";{n}\r\n'
        text += f'"a.C.run:gc.count";"avgt";1;5;3,000000;"counts";{n}\r\n'
    assert_holds(read(tmp_path, text)["C.run"], LINEAR)


def jmh_csv(names, modes):
    rows = zip(itertools.cycle(names), itertools.cycle(modes), SIZES)
    return "Benchmark,Mode,Threads,Score,Unit,Param: n\n" + "".join(
        f'"{name}","{mode}",1,{n},us/op,{n}\n' for name, mode, n in rows
    )


@pytest.mark.parametrize("edited", ["AVGT", " avgt ", "Avgt\xa0", "avgt\u200b"])
def test_an_edited_setting_does_not_split_a_series(tmp_path, edited):
    found = read(tmp_path, jmh_csv(["a.C.run", "a.C.run\u200b"], ["avgt", edited]))
    assert list(found) == ["C.run"]
    assert_holds(found["C.run"], LINEAR)


def test_names_that_differ_only_in_case_are_kept_apart_with_a_note(tmp_path):
    found = read(tmp_path, jmh_csv(["a.C.run", "a.C.Run"], ["avgt"]))
    assert list(found) == ["C.run", "C.Run"]
    assert "differ only in case" in found["C.run"].notes[0]


@pytest.mark.parametrize("oldest", [False, True])
def test_criterion_folder_gives_only_the_latest_run(tmp_path, oldest):
    for n in SIZES:
        for baseline, factor in (("new", 1), ("base", 9), ("main", 7)):
            folder = tmp_path / "criterion" / "sort" / "quick" / str(n) / baseline
            folder.mkdir(parents=True)
            about = {"group_id": "sort", "function_id": "quick", "value_str": str(n)}
            sample = {"iters": [4.0], "times": [4000.0 * n * factor]}
            saved = list(sample.values()) if oldest else sample
            (folder / "benchmark.json").write_text(json.dumps(about))
            (folder / "sample.json").write_text(json.dumps(saved))
    (series,) = read_measurements(tmp_path)
    assert series.name == "sort/quick"
    assert_holds(series, LINEAR)


def test_criterion_messages_among_other_output(tmp_path):
    lines = ["[INFO] starting", json.dumps({"reason": "group-complete"})]
    for n in SIZES:
        message = {"reason": "benchmark-complete", "id": f"sort/{n}", "unit": "ns"}
        message |= {"iteration_count": [2], "measured_values": [2000 * n]}
        lines += [json.dumps(message), "printed by the benchmark"]
    assert_holds(read(tmp_path, "\n".join(lines))["sort"], LINEAR)


ASV_PARAMS = [["10", "100", "1000"], ["'a'", "'b'"]]


def test_asv_samples_failures_and_names(tmp_path):
    described = {"s.time_a": {"param_names": ["n", "kind"], "unit": "seconds"}}
    (tmp_path / "benchmarks.json").write_text(json.dumps(described))
    results = [1, 2, 3, math.nan, 5, None]
    report = {
        "commit_hash": "abc",
        "result_columns": ["result", "params", "samples"],
        "results": {
            "s.time_a": [results, ASV_PARAMS, [[0.9, 1.1], *[None] * 5]],
            "s.time_crashed": [None, ASV_PARAMS],
            "s.peakmem_a": [[7] * 6, ASV_PARAMS],
            "s.track_a": [[7] * 6, ASV_PARAMS],
        },
    }
    found = read(tmp_path, report, "machine/abc.json")
    assert list(found) == ["s.time_a kind=a", "s.time_a kind=b"]
    assert_holds(found["s.time_a kind=a"], {10: [0.9, 1.1], 100: [3], 1000: [5]})
    assert_holds(found["s.time_a kind=b"], {10: [2]})
    memory = read(tmp_path, report, "machine/abc.json", y="memory")
    assert list(memory) == ["s.peakmem_a param2=a", "s.peakmem_a param2=b"]


def test_asv_version_1_without_its_side_file(tmp_path):
    row = {"result": [n * 1e-6 for n in SIZES], "params": ASV_PARAMS[:1]}
    report = {"commit_hash": "abc", "results": {"time_a": row, "time_b": 1.5}}
    assert_holds(read(tmp_path, report)["time_a"], LINEAR)


def test_benchmarkdotnet_json_keeps_only_results_and_splits_jobs(tmp_path):
    cases = [
        {
            "DisplayInfo": f"T.BenchmarkRun: {job} [N={n}, Text=a&b]",
            "Method": "Run",
            "Parameters": f"N={n}&Text=a&b",
            "Statistics": {"Mean": 9} if n in SIZES else None,
            "Measurements": [
                {"IterationStage": stage, "Operations": 2, "Nanoseconds": time}
                for stage, time in (("Warmup", 9), ("Actual", 8), ("Result", 2000 * n))
            ],
        }
        for job in ("Core", "Mono")
        for n in (*SIZES, 5000)
    ]
    found = read(tmp_path, {"HostEnvironmentInfo": {}, "Benchmarks": cases})
    assert list(found) == ["Run job=Core", "Run job=Mono"]
    assert_holds(found["Run job=Mono"], LINEAR)


@pytest.mark.parametrize(
    ("separator", "header", "cells"),
    [
        (",", "Mean", ["10.00 μs", "100.00 us", '"1,000.00 μs"', "NA"]),
        (";", "Mean", ["10,00 μs", "100,00 μs", "1.000,00 μs", "NA"]),
        (";", "Mean", ["0.010 ms", "0.100 ms", "1.000 ms", "NA"]),
        (",", "Mean [us]", ["10", "100", "1000", "NA"]),
    ],
)
def test_benchmarkdotnet_summary_in_each_style(tmp_path, separator, header, cells):
    rows = [["Method", "Job", "WarmupCount", "Other", "N", header, "Rank"]]
    rows += [
        ["'My run'", "Default", "3", "?", str(n), cell, str(n)]
        for n, cell in zip((*SIZES, 5000), cells, strict=True)
    ]
    text = "\r\n".join(map(separator.join, rows))
    assert_holds(read(tmp_path, text)["My run"], LINEAR)


def test_benchmarkdotnet_measurements(tmp_path):
    text = "Target_Method,Params,Measurement_IterationStage,Measurement_Value\n"
    text += "".join(
        f"BenchmarkRun,N={n},Pilot,9\nRun,N={n},Result,{n}000\n" for n in SIZES
    )
    assert_holds(read(tmp_path, text)["Run"], LINEAR)


def test_a_csv_that_went_through_a_spreadsheet(tmp_path):
    text = "My results\n\nMETHOD;JOB;Warmup Count;N;MEAN\n"
    text += "Run;a;3;10;10,0 us\nRun;a;3;100;100,0 us\n;;;;\nRun;a;3;1.000;1.000,0 us\n"
    assert_holds(read(tmp_path, text)["Run"], LINEAR)


def test_a_csv_with_respelt_sizes_and_a_total(tmp_path):
    text = "Command,Mean,Stddev,User,System,Parameter n\n"
    for n, spelt in zip(SIZES, ["10.0", "100.0", '"1,000"'], strict=True):
        text += f"seq {n},{n * 1e-6},0,0,0,{spelt}\n"
    (series,) = read(tmp_path, text + "Total,1,0,0,0,1110\n").values()
    assert_holds(series, LINEAR)
