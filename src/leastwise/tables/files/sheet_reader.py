"""A program that reads a workbook from standard input, and pickles its sheets.

A few hundred bytes can ask Calamine for any amount of memory, and it aborts its process
when that runs out. So it gets a process of its own, with a cap where there is one.
"""

import datetime
import io
import pickle
import sys
from contextlib import suppress
from typing import Any
lazy import resource

from python_calamine import CalamineWorkbook, CellError, SheetVisibleEnum

#: The exit statuses for a file past a limit, and for one that cannot be read.
TOO_LARGE, DAMAGED = 3, 4
MOST_MEMORY = 2 * 2**30


def main(most_cells: int, most_characters: int) -> int:
    """Write each sheet's name, visibility, first row and column, and cells."""
    with suppress(ImportError, ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    sheets = []
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    for about in workbook.sheets_metadata:
        sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
        if sheet.height * sheet.width > most_cells:
            return TOO_LARGE
        values: list[Any] = sheet.to_python(preserve_errors=True)
        rows = [list(map(_cell, row)) for row in values]
        most_characters -= sum(len(c) for row in rows for c in row if type(c) is str)
        if most_characters < 0:
            return TOO_LARGE
        is_shown = about.visible == SheetVisibleEnum.Visible
        sheets.append((about.name, is_shown, sheet.start or (0, 0), rows))
    pickle.dump(sheets, sys.stdout.buffer)
    return 0


def _cell(value: Any) -> str | float:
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


if __name__ == "__main__":
    try:
        sys.exit(main(*map(int, sys.argv[1:])))
    except MemoryError:
        sys.exit(TOO_LARGE)
    except Exception as error:
        print(error, file=sys.stderr)
        sys.exit(DAMAGED)
