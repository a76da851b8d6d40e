"""Any file of timings as series, whatever wrote it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from leastwise.errors import MALFORMED, LeastwiseError
from leastwise.formats.content import Content
from leastwise.formats.splitting import series_of
from leastwise.formats.timing_table import read_timing_table
from leastwise.formats.tools import (
    asv,
    benchmarkdotnet,
    criterion,
    go_bench,
    google_benchmark,
    hyperfine,
    jmh,
    pytest_benchmark,
)
from leastwise.measuring.measurements import (
    KIND,
    MOST_SIZES,
    Measurements,
    series_from_document,
)
from leastwise.measuring.sweeps import joined
from leastwise.storage import PathLike
from leastwise.tables.files.options import Reading
from leastwise.tables.files.source import Source

Names = str | int | Sequence[str | int] | None

TOOLS = (
    google_benchmark,
    pytest_benchmark,
    hyperfine,
    jmh,
    criterion,
    asv,
    benchmarkdotnet,
    go_bench,
)
MOST_FILES = 500_000
RESULT_ENDINGS = (".json", ".jsonl", ".csv", ".txt", ".gz")
SIDE_FILES = ("benchmarks.json", "machine.json")


def read_measurements(
    path: PathLike,
    *,
    x: Names = None,
    y: Names = None,
    by: Names = None,
    **reading: Any,
) -> list[Any]:
    """Read every series in a file, a tool's folder or "-" (standard input).

    The file may be a benchmark tool's results, saved `Measurements` or a table of
    timings; its content tells which.

    x: the parameter or column that holds the size, where more than one could. A list
        of two or three gives `Sweeps` through all of those, in place of `Measurements`.
    y: the columns that hold costs; for a tool, "cpu_time", "memory" or "allocations".
    by: the columns of a table whose values split it into series.
    Other keywords are those of `read_table`.
    """
    sizes = [x] if isinstance(x, str | int) else list(x or [])
    if len(set(sizes)) < len(sizes) or len(sizes) > MOST_SIZES:
        raise LeastwiseError(f"Name at most {MOST_SIZES} sizes, and each only once.")
    return joined(_read(path, sizes, y, by, reading))


def _read(
    path: PathLike, x: Sequence[str | int], y: Names, by: Names, reading: dict[str, Any]
) -> list[Measurements]:
    settled = Reading(**reading)
    place = os.path.expanduser(path)
    if place != "-" and os.path.isdir(place):
        files = _files_under(Path(place))
        if folders := criterion.sample_folders(files):
            with _reading(place, criterion.TOOL):
                runs = list(criterion.read_folders(folders))
                return series_of(runs, criterion.TOOL, *_choices(x, y, by))
        path = _only_result(place, files)
    elif place != "-" and not os.path.exists(place):
        # It may be a pattern for several tables; if not, their reader says so.
        return read_timing_table(path, x=x, y=y, by=by, **reading)
    content = Content(Source(path), settled)
    if saved := content.objects_with("leastwise"):
        return [one for document in saved for one in _saved(document, content)]
    for tool in TOOLS:
        if tool.recognises(content):
            with _reading(content.source.name, tool.TOOL):
                return series_of(
                    list(tool.read(content)), tool.TOOL, *_choices(x, y, by)
                )
    return read_timing_table(content.source, x=x, y=y, by=by, **reading)


def _saved(document: dict[str, Any], content: Content) -> list[Measurements]:
    if document["leastwise"] != KIND:
        raise LeastwiseError(
            f"{content.source.name} is a saved {document['leastwise']!s:.40}, not "
            "measurements. Give a file from `measure --save` or Measurements.save."
        )
    return series_from_document(document, content.source.name)


def _choices(
    x: Sequence[str | int], y: Names, by: Names
) -> tuple[list[str], str | None]:
    costs = [y] if isinstance(y, str | int) else y or []
    if by or len(costs) > 1:
        raise LeastwiseError(
            "A tool's results are split by their own parameters, one cost at a time. "
            "Leave out --by, and give --y at most once."
        )
    return list(map(str, x)), str(costs[0]) if costs else None


@contextmanager
def _reading(name: str, tool: str) -> Iterator[None]:
    """Report whatever a reader trips over as damage to the file."""
    try:
        yield
    except LeastwiseError:
        raise
    except MALFORMED as error:
        cause = f"{error} is missing or unknown" if type(error) is KeyError else error
        raise LeastwiseError(
            f"{name} looks like results of {tool}, but cannot be read "
            f"({cause!s:.200}). Give the file as {tool} wrote it."
        ) from None


def _files_under(folder: Path) -> list[Path]:
    files: list[Path] = []
    for parent, _, names in os.walk(folder):
        files += (Path(parent, name) for name in names)
        if len(files) > MOST_FILES:
            raise LeastwiseError(
                f"{folder} holds over {MOST_FILES:,} files. Give the folder of the "
                "results themselves, such as target/criterion."
            )
    return files


def _only_result(folder: str, files: Sequence[Path]) -> Path:
    """Never merge files: those in one folder are usually runs of different code."""
    results = sorted(
        file
        for file in files
        if file.name.endswith(RESULT_ENDINGS) and file.name not in SIDE_FILES
    )
    if len(results) == 1:
        return results[0]
    examples = ", such as " + " or ".join(map(str, results[-2:])) if results else ""
    raise LeastwiseError(
        f"{folder} is not a folder of Criterion's, and holds {len(results)} files that "
        f"could be results. Give one file{examples}."
    )
