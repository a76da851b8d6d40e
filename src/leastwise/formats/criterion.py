"""Criterion.rs: its folder, one raw.csv, or cargo-criterion's JSON messages."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from leastwise.errors import LeastwiseError
from leastwise.formats.content import Content
from leastwise.formats.csv_records import Columns
from leastwise.formats.run import SECONDS_PER, Run

TOOL = "Criterion"
TIME_COLUMNS = ("sample_measured_value", "sample_time_nanos")
CSV = Columns(
    required=("iteration_count", "group", "function", "value"),
    optional=(*TIME_COLUMNS, "unit"),
    numeric=(*TIME_COLUMNS, "iteration_count"),
)
SAMPLE_FILES = ("sample.json", "raw.csv")


def recognises(content: Content) -> bool:
    return bool(
        content.objects_with("reason", "id", "measured_values") or CSV.found_in(content)
    )


def read(content: Content) -> Iterator[Run]:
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


def read_folder(folder: Path) -> Iterator[Run]:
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
        yield from read(content)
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
) -> Run:
    cost, scale = ("time", SECONDS_PER[unit]) if unit in SECONDS_PER else (unit, 1.0)
    each = [total / count * scale for total, count in zip(totals, counts, strict=True)]
    path = "/".join(name for name in names if name).split("/")
    return Run(path, {cost: each}, {"value": value} if value else {})
