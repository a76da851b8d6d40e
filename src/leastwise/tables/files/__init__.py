"""Tables in files, as people really save them."""

import glob
import os
import re

from leastwise.errors import LeastwiseError
from leastwise.storage import PathLike
from leastwise.tables.files.choosing import only
from leastwise.tables.files.joined import JoinedTable
from leastwise.tables.files.kinds import tables_in
from leastwise.tables.files.loaded import FileTable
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
    header: whether the first row names the columns.
    """
    reading = Reading(sheet, encoding, decimal, date_order, separator, header)
    return only(_read(path, reading))


def read_tables(
    path: PathLike | Source,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
) -> list[FileTable]:
    """Read every table in a file, each with its `title`; see `read_table`."""
    return _read(path, Reading(sheet, encoding, decimal, date_order, separator, header))


def _read(path: PathLike | Source, reading: Reading) -> list[FileTable]:
    if not isinstance(path, Source):
        paths = _expand(os.fspath(path))
        if len(paths) > 1:
            return [
                JoinedTable(
                    os.fspath(path),
                    paths,
                    lambda part: only(_tables(part, reading, is_part=True)),
                )
            ]
        path = Source(paths[0])
    return _tables(path, reading, is_part=False)


def _tables(source: Source, reading: Reading, *, is_part: bool) -> list[FileTable]:
    tables = tables_in(source, reading, is_part=is_part)
    if not tables:
        raise LeastwiseError(
            f"There is no table in {source.name}. Give a file with rows of numbers."
        )
    return tables


def _expand(path: str) -> list[str]:
    if "\0" in path or not path:
        raise LeastwiseError(f"{path!r} is not a path. Give the name of a file.")
    pattern = os.path.expanduser(path)
    # Spark and Dask write one table as a folder of Parquet files.
    if parts := glob.glob(os.path.join(glob.escape(pattern), "*.parquet")):
        return sorted(parts)
    if os.path.lexists(pattern):
        return [path]
    if re.match(r"\w{2,}://", path):
        raise LeastwiseError(f"{path} is an address, not a file. Download it first.")
    if not glob.has_magic(path):
        return [path]
    paths = [p for p in glob.glob(pattern, recursive=True) if not os.path.isdir(p)]
    if not paths:
        raise LeastwiseError(f"No file matches {path}. Check the pattern.")
    return sorted(paths)
