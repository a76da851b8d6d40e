"""BenchmarkDotNet: its JSON reports, and the CSV of its summary or measurements."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from leastwise.formats.content import Content
from leastwise.formats.csv_records import Columns
from leastwise.formats.run import BenchmarkRun, seconds_per

TOOL = "BenchmarkDotNet"
SUMMARY = Columns(("WarmupCount", "Method", "Job"), ["Mean"], numeric=["Mean"])
MEASUREMENTS = Columns(
    ("Target_Method", "Params", "Measurement_Value"), numeric=["Measurement_Value"]
)


def recognises(content: Content) -> bool:
    return bool(
        content.objects_with("HostEnvironmentInfo", "Benchmarks")
        or SUMMARY.found_in(content)
        or MEASUREMENTS.found_in(content)
    )


def read(content: Content) -> Iterator[BenchmarkRun]:
    for report in content.objects_with("HostEnvironmentInfo", "Benchmarks"):
        machine = str(report["HostEnvironmentInfo"].get("ProcessorName", ""))
        for case in report["Benchmarks"]:
            # DisplayInfo reads "Type.Method: Job(settings) [N=1000]".
            job = case.get("DisplayInfo", "").partition(": ")[2].partition(" [")[0]
            settings = {
                "namespace": str(case.get("Namespace") or ""),
                "type": str(case.get("Type")),
                "job": job,
            }
            parameters = _parameters(case.get("Parameters") or "")
            yield BenchmarkRun(
                [case["Method"]], _costs(case), parameters, settings, machine
            )
    yield from _summary(content)
    yield from _measurements(content)


def _parameters(text: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in re.split(r"&(?=\w+=)", text) if pair)
    return {key: value for key, _, value in pairs}


def _costs(case: Mapping[str, Any]) -> dict[str, list[float]]:
    if not (statistics := case.get("Statistics")):
        return {}
    # Only the stage "Result" is free of warm-up, overhead and removed outliers.
    nanoseconds = (
        statistics.get("OriginalValues")
        or [
            row["Nanoseconds"] / row["Operations"]
            for row in case.get("Measurements") or []
            if "Result" in (row.get("IterationStage"), row.get("IterationMode"))
        ]
        or [statistics["Mean"]]
    )
    costs = {"time": [value * seconds_per("ns") for value in nanoseconds]}
    allocated = (case.get("Memory") or {}).get("BytesAllocatedPerOperation")
    if allocated is not None:
        costs["memory"] = [allocated]
    return costs


def _summary(content: Content) -> Iterator[BenchmarkRun]:
    rows = replace(SUMMARY, numeric=()).records(content)
    if not rows:
        return
    names = list(rows[0])
    mean = next((name for name in names if re.fullmatch(r"Mean( \[.*\])?", name)), None)
    if mean is None or names.index(mean) < names.index("WarmupCount"):
        raise ValueError("no column Mean follows the job's settings")
    # The columns are the method, then its job's settings, its parameters and results.
    last_setting = names.index("WarmupCount") + 1
    settings = [name for name in names[:last_setting] if name != "Method"]
    if mean == "Mean" and any(row[mean][-1:].isdigit() for row in rows):
        raise ValueError("its times state no unit")
    for row in SUMMARY.records(content):
        parameters = {
            name: row[name]
            for name in names[last_setting : names.index(mean)]
            if row[name] != "?"
        }
        job = {name: row[name] for name in settings}
        yield BenchmarkRun(
            [row["Method"].strip("'")], {"time": [row[mean]]}, parameters, job
        )


def _measurements(content: Content) -> Iterator[BenchmarkRun]:
    begun: dict[tuple[str, ...], BenchmarkRun] = {}
    finished = set()
    for row in MEASUREMENTS.records(content):
        columns = {"namespace": "Target_Namespace", "type": "Target_Type"}
        settings = {key: row.get(column, "") for key, column in columns.items()}
        settings["job"] = row.get("Job_Display", "")
        name = row["Target_Method"].strip("'")
        case = (name, row["Params"], *settings.values())
        run = begun.setdefault(
            case, BenchmarkRun([name], {}, _parameters(row["Params"]), settings)
        )
        stage = (
            row.get("Measurement_IterationStage") or row["Measurement_IterationMode"]
        )
        if stage == "Result":
            finished.add(case)
            seconds = row["Measurement_Value"] * seconds_per("ns")
            yield replace(run, costs={"time": [seconds]})
    yield from (run for case, run in begun.items() if case not in finished)
