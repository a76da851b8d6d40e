"""Google Benchmark: its JSON, CSV and console reports."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from leastwise.formats.content import Content
from leastwise.formats.csv_records import Columns
from leastwise.formats.run import SECONDS_PER, Run

TOOL = "Google Benchmark"
CSV = Columns(
    required=("real_time", "cpu_time", "name", "iterations"),
    optional=("time_unit", "error_occurred"),
    numeric=("real_time", "cpu_time"),
)

_CONSOLE_HEADER = re.compile(r"^Benchmark +Time +CPU +Iterations", re.MULTILINE)
_CONSOLE_ROW = re.compile(
    r" (?:(?P<real_time>[\d.e+]{1,30}) (?P<time_unit>[num]?s) +"
    r"(?P<cpu_time>[\d.e+]{1,30}) [num]?s +\d|(?P<skipped>ERROR OCCURRED|SKIPPED):)"
)
# The library appends these to a name to say how it was run, not on what.
_OPTION = re.compile(
    r"(repeats|iterations|min_time|min_warmup_time):.*|(real|manual|process)_time"
)


def recognises(content: Content) -> bool:
    return bool(
        content.objects_with("context", "benchmarks")
        or CSV.found_in(content)
        or _CONSOLE_HEADER.search(content.head)
    )


def read(content: Content) -> Iterator[Run]:
    if reports := content.objects_with("context", "benchmarks"):
        for report in reports:
            machine = str(report["context"].get("host_name", ""))
            yield from _runs(report["benchmarks"], machine)
    elif CSV.found_in(content):
        yield from _runs(CSV.records(content))
    else:
        rows = (_CONSOLE_ROW.search(line) for line in content.text.splitlines())
        yield from _runs(
            [
                {"name": r.string[: r.start()].strip(), **r.groupdict()}
                for r in rows
                if r
            ]
        )


def _runs(rows: Sequence[Mapping[str, Any]], machine: str = "") -> Iterator[Run]:
    names = {row["name"] for row in rows}
    for row in rows:
        name = row["name"]
        base, _, statistic = name.rpartition("_")
        if statistic in ("BigO", "RMS"):
            continue
        if row.get("run_type") == "aggregate" or f"{base}_mean" in names:
            # With --benchmark_report_aggregates_only, these rows are all there is.
            stand_in = "median" if f"{base}_median" in names else "mean"
            if base in names or statistic != stand_in:
                continue
            name = base
        head, *rest = name.split("/")
        path = [head, *(part for part in rest if not _OPTION.fullmatch(part))]
        yield Run(path, _costs(row), machine=machine)


def _costs(row: Mapping[str, Any]) -> dict[str, list[float]]:
    flags = (row.get("error_occurred"), row.get("skipped"))
    if any(flag and str(flag).lower() != "false" for flag in flags):
        return {}
    scale = SECONDS_PER[row.get("time_unit", "ns")]
    costs = {
        "time": [float(row["real_time"]) * scale],
        "cpu_time": [float(row["cpu_time"]) * scale],
    }
    if "max_bytes_used" in row:
        costs["memory"] = [float(row["max_bytes_used"])]
    return costs
