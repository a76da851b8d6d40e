"""The user's choices on how to read a file, and the limits on what is read."""

import codecs
from dataclasses import dataclass
from typing import Any

from leastwise.errors import LeastwiseError
from leastwise.tables.cells.dates import ORDERS
from leastwise.tables.cells.missing import Missing

MAX_LINE_BYTES = 2**20
MAX_COLUMNS = 20_000
MAX_TABLES = 1000
#: For what cannot be streamed: Markdown, JSON and workbooks, once unpacked.
MAX_LOADED_BYTES = 256 * 2**20
MAX_LOADED_CELLS = 20_000_000

_MARKS = {".": ".", ",": ",", "point": ".", "dot": ".", "comma": ","}
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class Reading:
    """What the user has settled; None leaves a question to the file's evidence."""

    sheet: str | int | None = None
    encoding: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    separator: str | None = None
    header: bool | None = None
    missing: Any = None
    suffix: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.missing, Missing):
            object.__setattr__(self, "missing", Missing(self.missing))
        if self.suffix not in (None, "unit", "multiplier"):
            raise LeastwiseError(
                f"{self.suffix!r} is not what a suffix can be. Give unit or multiplier."
            )
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
                codecs.getincrementaldecoder(self.encoding)
            except LookupError, ValueError:
                raise LeastwiseError(
                    f"{self.encoding!r} is not a known text encoding. "
                    "Give one such as utf-8, cp1251 or shift_jis."
                ) from None
        if self.decimal is not None:
            if self.decimal not in _MARKS:
                raise LeastwiseError(
                    f"{self.decimal!r} is not a decimal mark. Give point or comma."
                )
            object.__setattr__(self, "decimal", _MARKS[self.decimal])
        if self.date_order not in (None, *ORDERS):
            raise LeastwiseError(
                f"{self.date_order!r} is not a date order. Give dmy, mdy or ymd."
            )
        if self.separator is not None:
            separator = _SEPARATORS.get(self.separator, self.separator)
            if len(separator) != 1 or separator in '"\r\n\0' or not separator.isascii():
                raise LeastwiseError(
                    f"{self.separator!r} cannot separate columns. "
                    "Give one character such as ';', or tab or space."
                )
            object.__setattr__(self, "separator", separator)
