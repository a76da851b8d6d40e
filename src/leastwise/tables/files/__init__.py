"""Tables in files, as people really save them."""

import glob
import os
import re
from collections.abc import Iterable
from typing import Any

from leastwise.errors import LeastwiseError
from leastwise.storage import PathLike
from leastwise.tables.files.file_table import FileTable, only
from leastwise.tables.files.joined import JoinedTable
from leastwise.tables.files.kinds import tables_in
from leastwise.tables.files.options import Reading
from leastwise.tables.files.source import Source

__all__ = ["FileTable", "Source", "read_table", "read_tables"]


def read_table(
    path: PathLike | Source,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    missing: Iterable[float | str] | None = None,
    suffix: str | None = None,
) -> FileTable:
    """Read the table in a file, in the files matching a glob, or in "-" (stdin).

    CSV and other delimited text, Markdown, workbooks, JSON and Parquet are told apart
    by their content, gzipped or not. Each keyword settles a question that is
    otherwise left to the file, which is refused if it does not answer it.

    sheet: one of several sheets or tables, by title or by number from 1.
    encoding: needed for any but UTF-8, UTF-16 and Windows-1252.
    decimal: the decimal mark, "." or ",".
    date_order: "dmy", "mdy" or "ymd", for dates such as 01/02/2024.
    separator: the character between cells; " " stands for any run of spaces.
    header: whether the first row names the columns; needed if the names are all
        numbers, or if a first row of data looks like names.
    missing: further codes for a missing value, such as [-99.99, "n.d."]. [] declares
        that there are none, and that NA is a label.
    suffix: whether the letter of 273K or 0.1M is a "unit" or a "multiplier".
    """
    reading = Reading(
        sheet, encoding, decimal, date_order, separator, header, missing, suffix
    )
    return only(_read(path, reading))


def read_tables(path: PathLike | Source, **options: Any) -> list[FileTable]:
    """Read every table in a file, each with its `title`; see `read_table`."""
    return _read(path, Reading(**options))


def _read(path: PathLike | Source, reading: Reading) -> list[FileTable]:
    if not isinstance(path, Source):
        name = os.fspath(path)
        parts = _parts_of_folder(name)
        if len(paths := parts or _expand(name)) > 1 or parts:
            return [JoinedTable(name, paths, reading)]
        path = Source(paths[0])
    return tables_in(path, reading)


def _parts_of_folder(path: str) -> list[str]:
    """Return the Parquet files as which Spark, Dask or Arrow has written one table."""
    if "\0" in path or not path:
        raise LeastwiseError(f"{path!r} is not a path. Give the name of a file.")
    parts = []
    for folder, inner, files in os.walk(os.path.expanduser(path)):
        inner[:] = [name for name in inner if "=" in name]
        own = (name for name in files if name.endswith((".parquet", ".parq", ".pq")))
        parts += [os.path.join(folder, name) for name in own if name[0] not in "._"]
    return _in_order(parts)


def _expand(path: str) -> list[str]:
    pattern = os.path.expanduser(path)
    if os.path.lexists(pattern):
        return [path]
    if re.match(r"\w{2,}://", path):
        raise LeastwiseError(f"{path} is an address, not a file. Download it first.")
    if not glob.has_magic(path):
        return [path]
    paths = [p for p in glob.glob(pattern, recursive=True) if not os.path.isdir(p)]
    if not paths:
        raise LeastwiseError(f"No file matches {path}. Check the pattern.")
    return _in_order(paths)


def _in_order(paths: list[str]) -> list[str]:
    """Sort part.2 before part.10, so that the rows keep their order."""
    return sorted(paths, key=lambda p: re.sub(r"[0-9]+", lambda n: n[0].zfill(20), p))
