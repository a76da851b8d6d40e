"""Google Benchmark: its JSON, CSV and console reports."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from leastwise.formats.content import Content
from leastwise.formats.csv_records import Columns
from leastwise.formats.run import SKIPPED, BenchmarkRun, Unseen, seconds_per

TOOL = "Google Benchmark"
CSV = Columns(
    required=("real_time", "cpu_time", "name", "iterations"),
    optional=("time_unit", "error_occurred", "error_message"),
    numeric=("real_time", "cpu_time"),
)

_CONSOLE_HEADER = re.compile(r"^Benchmark +Time +CPU +Iterations", re.MULTILINE)
_CONSOLE_ROW = re.compile(
    r" (?:(?P<real_time>[\d.e+]{1,30}) (?P<time_unit>[num]?s) +"
    r"(?P<cpu_time>[\d.e+]{1,30}) [num]?s +\d"
    r"|(?P<error_occurred>ERROR OCCURRED):|(?P<skipped>SKIPPED):)"
)
_CRASH = re.compile(
    r"Segmentation fault|\bAborted\b|core dumped|terminate called|\bKilled\b"
    r"|Assertion .* failed|ERROR: \w+Sanitizer"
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


def read(content: Content) -> Iterator[BenchmarkRun | Unseen]:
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
        last = content.text.rpartition("\n")[2]
        if last.startswith("BM_") and not re.search(r" [num]?s +\d+\b|_RMS |: '", last):
            yield Unseen("The report breaks off inside its last row.")
    if not reports and (crash := _CRASH.search(content.text)):
        yield Unseen(f"The run crashed: {crash[0]!r}.")


def _runs(
    rows: Sequence[Mapping[str, Any]], machine: str = ""
) -> Iterator[BenchmarkRun]:
    names = {row["name"] for row in rows}
    for row in rows:
        name = row["name"]
        base, _, statistic = name.rpartition("_")
        if statistic in ("BigO", "RMS"):
            continue
        if _is_aggregate(row, names):
            # With --benchmark_report_aggregates_only, these rows are all there is.
            stand_in = "median" if f"{base}_median" in names else "mean"
            if base in names or statistic != stand_in:
                continue
            name = base
        head, *rest = name.split("/")
        path = [head, *(part for part in rest if not _OPTION.fullmatch(part))]
        failed = _is_set(row.get("error_occurred"))
        # In CSV, a skipped row has a message but no error.
        skipped = _is_set(row.get("skipped")) or bool(row.get("error_message"))
        costs = {} if failed or skipped else _costs(row)
        yield BenchmarkRun(
            path, costs, machine=machine, excuse=SKIPPED * (skipped > failed)
        )


def _is_aggregate(row: Mapping[str, Any], names: Collection[str]) -> bool:
    """Only JSON says so. Elsewhere, `BM_mean` alone is a benchmark like any other."""
    if "run_type" in row:
        return bool(row["run_type"] == "aggregate")
    base, _, statistic = row["name"].rpartition("_")
    company = (base, f"{base}_stddev", f"{base}_median")
    return (
        "/" not in statistic
        and f"{base}_mean" in names
        and any(name in names for name in company)
    )


def _is_set(flag: object) -> bool:
    return bool(flag) and str(flag).lower() != "false"


def _costs(row: Mapping[str, Any]) -> dict[str, list[float]]:
    scale = seconds_per(row.get("time_unit", "ns"))
    costs = {
        "time": [float(row["real_time"]) * scale],
        "cpu_time": [float(row["cpu_time"]) * scale],
    }
    if "max_bytes_used" in row:
        costs["memory"] = [float(row["max_bytes_used"])]
    return costs
