"""The sheets of an Excel or OpenDocument workbook as rows of cells."""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from leastwise.errors import LeastwiseError
from leastwise.tables.cells.numbers import Cell
from leastwise.tables.files.options import MAX_LOADED_BYTES, MAX_LOADED_CELLS
from leastwise.tables.files.raw_rows import Row

_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,7})"[^<>]*+(?<!/)>')


def sheets(data: bytes, file: str) -> Iterator[tuple[str, bool, list[Row]]]:
    """Yield the name of each sheet, whether it is shown, and its rows."""
    try:
        if data.startswith(b"PK"):
            _check_size(data, file)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for about in workbook.sheets_metadata:
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
            if sheet.height * sheet.width > MAX_LOADED_CELLS:
                raise _too_large(file, f"{MAX_LOADED_CELLS:,} cells on a sheet")
            top = sheet.start[0] + 1 if sheet.start else 1
            values: list[Any] = sheet.to_python(preserve_errors=True)
            rows = [Row(n, list(map(_cell, row))) for n, row in enumerate(values, top)]
            yield about.name, about.visible == SheetVisibleEnum.Visible, rows
    except LeastwiseError:
        raise
    except _DAMAGE as error:
        raise LeastwiseError(
            f"{file} is truncated, protected or not a workbook ({error}). "
            "Save it again as .xlsx, .ods or CSV; unpack a zip archive first."
        ) from None


def _check_size(data: bytes, file: str) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_LOADED_BYTES:
            raise _too_large(file, f"{MAX_LOADED_BYTES // 2**20} MB when unpacked")
        for name in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                continue
            # Calamine sets aside the whole rectangle, however empty it is.
            height, last = 0, b""
            for cell in _FILLED_CELL.finditer(archive.read(name)):
                height, last = (
                    max(height, int(cell[2])),
                    max(last, cell[1].rjust(3, b"@")),
                )
            width = sum((c - ord("@")) * 26**p for p, c in enumerate(reversed(last)))
            if height * width > MAX_LOADED_CELLS:
                raise _too_large(file, f"{MAX_LOADED_CELLS:,} cells on a sheet")


def _too_large(file: str, limit: str) -> LeastwiseError:
    return LeastwiseError(
        f"{file} is over the limit of {limit}. Save the table as CSV, which has none."
    )


def _cell(value: Any) -> Cell:
    if type(value) is float:
        # A workbook keeps every number as a float, even the whole ones.
        return int(value) if value.is_integer() and abs(value) <= 2**53 else value
    if type(value) is int:
        return value
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds():.6f} s"
    return str(value).strip()
