"""A file as the tools' readers see it: its text, and the JSON objects in it."""

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from leastwise.errors import LeastwiseError
from leastwise.tables.files.options import Reading
from leastwise.tables.files.source import Source

Record = dict[str, Any]

HEAD_BYTES = 2**20

_JSON_START = re.compile(r'^[ \t]*(?=\{\s*"|\[\s*\{\s*")', re.MULTILINE)
# C++ prints these where JSON has no spelling.
_NOT_FINITE = re.compile(r'": (?:-?nan(?:\(ind\))?|-NaN|-?inf)(?=,?\r?$)', re.MULTILINE)
_TOOL_KEYS = re.compile(
    r'"(?:benchmarks?|Benchmarks|HostEnvironmentInfo|machine_info|commit_hash|command'
    r'|measured_values|Action|leastwise|num_cpus|jmhVersion)"\s*:'
)


class Content:
    """Parses a file in each way at most once, and only when a reader asks."""

    def __init__(self, source: Source, reading: Reading) -> None:
        self.source = source
        self.reading = reading
        self.path = Path(source.name).expanduser()

    @classmethod
    def of(cls, path: Path) -> Content:
        """Open a file that lies beside the one being read."""
        return cls(Source(path), Reading())

    @cached_property
    def head(self) -> str:
        """The start of the text, or nothing if the file is no text."""
        data = self.source.head(HEAD_BYTES)
        if data.startswith((b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return ""
        final = len(data) < HEAD_BYTES
        return _plain(self.source.decode(data, self.reading.encoding, final=final))

    @cached_property
    def text(self) -> str:
        """The whole text."""
        return _plain(self.source.text(self.reading.encoding))

    def document(self) -> Any:
        """Return the JSON that the file must consist of."""
        try:
            return json.loads(self.text)
        except (json.JSONDecodeError, RecursionError) as error:
            raise self._broken(error) from None

    def objects_with(self, *keys: str) -> list[Record]:
        """Return the outermost JSON objects that have all these keys."""
        return [one for one in self._objects if all(key in one for key in keys)]

    @cached_property
    def _objects(self) -> list[Record]:
        # Several documents may follow each other, among lines that a program printed.
        if not _TOOL_KEYS.search(self.head):
            return []
        text = _NOT_FINITE.sub('": NaN', self.text)
        found, decoder, end = [], json.JSONDecoder(), 0
        try:
            while start := _JSON_START.search(text, end):
                value, end = decoder.raw_decode(text, start.end())
                found += value if isinstance(value, list) else [value]
        except (ValueError, RecursionError) as error:
            raise self._broken(error) from None
        return [one for one in found if isinstance(one, dict)]

    def _broken(self, error: Exception) -> LeastwiseError:
        return LeastwiseError(
            f"{self.source.name} is truncated or damaged JSON ({error}). "
            "Check that the run finished, and write the file again."
        )


def _plain(text: str) -> str:
    """Even out line ends, and drop the colours of a terminal."""
    return re.sub(r"\x1b\[[\d;]*m", "", text).replace("\r\n", "\n").replace("\r", "\n")
