"""JMH: the results of -rf json, -rf csv and -rf scsv."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from leastwise.formats.content import Content
from leastwise.formats.csv_records import Columns, parameters_in
from leastwise.formats.run import BenchmarkRun, seconds_per

TOOL = "JMH"
CSV = Columns(("Benchmark", "Mode", "Threads", "Score", "Unit"), numeric=["Score"])
BYTES_PER_CALL = "gc.alloc.rate.norm"


def recognises(content: Content) -> bool:
    return bool(
        content.objects_with("benchmark", "primaryMetric") or CSV.found_in(content)
    )


def read(content: Content) -> Iterator[BenchmarkRun]:
    for result in content.objects_with("benchmark", "primaryMetric"):
        primary = result["primaryMetric"]
        costs = {"time": _seconds(_scores(primary), primary["scoreUnit"])}
        for name, metric in result.get("secondaryMetrics", {}).items():
            if name.lstrip("·") == BYTES_PER_CALL:
                costs["memory"] = _scores(metric)
        parameters = {**result.get("params", {}), "threads": result.get("threads", 1)}
        yield _run(result["benchmark"], result["mode"], parameters, costs)
    for row in CSV.records(content):
        # A secondary result follows its benchmark's name after a colon.
        if ":" not in row["Benchmark"]:
            parameters = parameters_in(row, "param")
            parameters["threads"] = row["Threads"]
            costs = {"time": _seconds([row["Score"]], row["Unit"])}
            yield _run(row["Benchmark"], row["Mode"], parameters, costs)


def _run(
    benchmark: str,
    mode: str,
    parameters: Mapping[str, Any],
    costs: Mapping[str, Sequence[float]],
) -> BenchmarkRun:
    *package, name = benchmark.rsplit(".", 2)
    owner = f"{package.pop()}." if package else ""
    settings = {"mode": str(mode), "package": "".join(package)}
    texts = {key: str(value) for key, value in parameters.items()}
    return BenchmarkRun([owner + name], costs, texts, settings)


def _scores(metric: Mapping[str, Any]) -> list[float]:
    """Give one score for each measured iteration of each fork."""
    scores = [float(score) for fork in metric.get("rawData", []) for score in fork]
    scores += [
        sum(value * count for value, count in histogram)
        / sum(count for _, count in histogram)
        for fork in metric.get("rawDataHistogram", [])
        for histogram in fork
        if histogram
    ]
    return scores or [float(metric["score"])]


def _seconds(scores: Sequence[float], unit: str) -> list[float]:
    """Turn us/op into seconds, and invert a throughput such as ops/min."""
    above, _, below = unit.partition("/")
    if above == "ops":
        return [seconds_per(below) / rate if rate else math.inf for rate in scores]
    return [score * seconds_per(above) for score in scores]
