"""The sheets of an Excel or OpenDocument workbook as rows of cells."""

import io
import os
import pickle
import re
import subprocess
import sys
import zipfile
from typing import NamedTuple

from leastwise.errors import LeastwiseError
from leastwise.tables.files import sheet_reader
from leastwise.tables.files.options import MAX_LOADED_BYTES, MAX_LOADED_CELLS
from leastwise.tables.files.raw_rows import Row


class Sheet(NamedTuple):
    """One sheet; its rows' cells start at `first_column`, counted from 1."""

    name: str
    is_shown: bool
    first_column: int
    rows: list[Row]


def sheets(data: bytes, file: str) -> list[Sheet]:
    """Return every sheet."""
    if _unpacked_size(data) > MAX_LOADED_BYTES:
        raise _too_large(file)
    limits = map(str, (MAX_LOADED_CELLS, MAX_LOADED_BYTES))
    done = subprocess.run(
        [sys.executable, "-P", sheet_reader.__file__, *limits],
        input=data,
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )
    cause = done.stderr.decode(errors="replace").strip()
    is_too_large = re.search("alloc|limit exceeded", cause, re.IGNORECASE)
    if done.returncode in (sheet_reader.DAMAGED, 1) and not is_too_large:
        raise LeastwiseError(
            f"{file} is truncated, protected or not a workbook ({cause[-200:]}). "
            "Save it again as .xlsx, .ods or CSV; unpack a zip archive first."
        )
    if done.returncode:
        raise _too_large(file)
    return [
        Sheet(
            name,
            is_shown,
            left + 1,
            [Row(n, row) for n, row in enumerate(rows, top + 1)],
        )
        for name, is_shown, (top, left), rows in pickle.loads(done.stdout)
    ]


def _unpacked_size(data: bytes) -> int:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return sum(member.file_size for member in archive.infolist())
    except zipfile.BadZipFile, OSError, ValueError, NotImplementedError:
        return len(data)


def _too_large(file: str) -> LeastwiseError:
    return LeastwiseError(
        f"{file} is over the limit of {MAX_LOADED_CELLS:,} cells on a sheet or "
        f"{MAX_LOADED_BYTES // 2**20} MB when unpacked. Save the table as CSV, which "
        "has no limit."
    )
