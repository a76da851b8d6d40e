"""Criterion.rs: its folder, one raw.csv, or cargo-criterion's JSON messages."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from leastwise.errors import LeastwiseError
from leastwise.formats.content import Content
from leastwise.formats.csv_records import Columns
from leastwise.formats.run import BenchmarkRun, Unseen, seconds_per
from leastwise.units import SECONDS, known_unit
from leastwise.wording import listed

TOOL = "Criterion"
TIME_COLUMNS = ("sample_measured_value", "sample_time_nanos")
CSV = Columns(
    required=("iteration_count", "group", "function", "value"),
    optional=(*TIME_COLUMNS, "unit"),
    numeric=(*TIME_COLUMNS, "iteration_count"),
)
SAMPLE_FILES = ("sample.json", "raw.csv")
#: Between the results of one run lie a warm-up, the samples and their analysis. A pause
#: longer than this, and than `PAUSE_CALLS` of the benchmark's calls, parts two runs.
PAUSE_SECONDS, PAUSE_CALLS = 300, 1000


def recognises(content: Content) -> bool:
    return bool(
        content.objects_with("reason", "id", "measured_values") or CSV.found_in(content)
    )


def read(content: Content) -> Iterator[BenchmarkRun | Unseen]:
    yield from _runs(content)
    reasons = [message["reason"] for message in content.objects_with("reason")]
    if "group-complete" in reasons and reasons[-1] == "benchmark-complete":
        yield Unseen("The run broke off inside its last group.")
    elif re.search(
        r"(?m)^thread .* panicked|^error: bench(mark)? failed", content.text
    ):
        yield Unseen("A benchmark panicked, and the run broke off.")


def _runs(content: Content) -> Iterator[BenchmarkRun]:
    for message in content.objects_with("reason", "id", "measured_values"):
        totals, counts = message["measured_values"], message["iteration_count"]
        yield _run([message["id"]], None, totals, counts, message["unit"])
    for row in CSV.records(content):
        total = row[TIME_COLUMNS[0] if "unit" in row else TIME_COLUMNS[1]]
        names = [row["group"], row["function"]]
        counts = [row["iteration_count"]]
        yield _run(names, row["value"], [total], counts, row.get("unit", "ns"))


def sample_folders(files: Sequence[Path]) -> list[Path]:
    """Pick, from all the files under a folder, where the latest samples are."""
    folders = sorted({file.parent for file in files if file.name in SAMPLE_FILES})
    # Beside "new" lie earlier runs: "base", and any saved with --save-baseline.
    baselines = {folder.name for folder in folders}
    if len(baselines) == 1:
        return folders
    return [folder for folder in folders if folder.name == "new"]


def read_folders(folders: Sequence[Path]) -> Iterator[BenchmarkRun | Unseen]:
    """Read each benchmark's latest run.

    Criterion never removes the results of a size or a benchmark that is no longer run,
    and only the files' dates tell them from the others.
    """
    dated = [
        (_written(folder), run) for folder in folders for run in _read_folder(folder)
    ]
    starts = _starts(dated)
    latest: dict[str, float] = {}
    for written, run in dated:
        latest[_family(run)] = max(latest.get(_family(run), -math.inf), starts[written])
    for written, run in dated:
        if starts[written] < latest[_family(run)]:
            run = replace(run, excuse=f"stale, from an earlier run of {_day(written)}")
        yield run
    newest = max(latest.values(), default=0)
    if old := {name: start for name, start in latest.items() if start < newest}:
        yield Unseen(
            f"The latest run did not include {listed(old, most=3)}, whose results date "
            f"from {_day(max(old.values()))} or earlier. Run all the benchmarks, "
            "delete stale folders, or give the folder of one group."
        )


def _starts(dated: Sequence[tuple[float, BenchmarkRun]]) -> dict[float, float]:
    """Map the time of each result to that of the first result of its run."""
    starts, start, previous = {}, -math.inf, -math.inf
    for written, run in sorted(dated, key=lambda pair: pair[0]):
        call = max(run.costs.get("time") or [0])
        if written - previous > PAUSE_SECONDS + PAUSE_CALLS * call:
            start = written
        starts[written], previous = start, written
    return starts


def _family(run: BenchmarkRun) -> str:
    return re.sub(r"\d+", "N", "/".join(run.path))


def _written(folder: Path) -> float:
    files = (folder / name for name in SAMPLE_FILES)
    return max(file.stat().st_mtime for file in files if file.is_file())


def _day(written: float) -> str:
    return f"{datetime.fromtimestamp(written):%Y-%m-%d %H:%M}"


def _read_folder(folder: Path) -> Iterator[BenchmarkRun]:
    """Read one benchmark. Since version 0.4, raw.csv is optional and may be stale."""
    if (folder / "sample.json").is_file() and (folder / "benchmark.json").is_file():
        about = Content.of(folder / "benchmark.json").document()
        sample = Content.of(folder / "sample.json").document()
        counts, totals = (
            (sample["iters"], sample["times"]) if isinstance(sample, dict) else sample
        )
        names = [about["group_id"], about["function_id"]]
        yield _run(names, about["value_str"], totals, counts, "ns")
    elif recognises(content := Content.of(folder / "raw.csv")):
        yield from _runs(content)
    else:
        raise LeastwiseError(
            f"{folder / 'raw.csv'} lacks Criterion's columns. Run the benchmark again."
        )


def _run(
    names: Sequence[str | None],
    value: str | None,
    totals: Sequence[float],
    counts: Sequence[float],
    unit: str,
) -> BenchmarkRun:
    cost, scale = (
        ("time", seconds_per(unit)) if known_unit(unit) in SECONDS else (unit, 1.0)
    )
    each = [total / count * scale for total, count in zip(totals, counts, strict=True)]
    path = "/".join(name for name in names if name).split("/")
    return BenchmarkRun(path, {cost: each}, {"value": value} if value else {})
