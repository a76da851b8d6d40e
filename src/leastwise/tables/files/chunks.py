"""A large text file as UTF-8 pieces that each end where a row ends."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.tables.files.layout import Origin
from leastwise.tables.files.options import MAX_LINE_BYTES
from leastwise.tables.files.source import Source

CHUNK_BYTES = 4 * 2**20


class Chunk(NamedTuple):
    """Whole rows; `line` is the first one's, and `done` counts the stored bytes."""

    data: bytes
    line: int
    done: int
    is_last: bool
    may_end_in_totals: bool = False


def chunks(
    source: Source, origin: Origin, encoding: str | None, first_line: int
) -> Iterator[Chunk]:
    """Cut the file from `first_line` on; with an `encoding`, transcode it first."""
    with source.open() as (file, stored):
        read, read_line = _readers(file, encoding, file is stored)
        for _ in range(first_line - 1):
            read_line(MAX_LINE_BYTES)
        line = first_line
        data = read(CHUNK_BYTES).removeprefix(codecs.BOM_UTF8)
        while data:
            ahead = read(CHUNK_BYTES)
            if len(ahead) < CHUNK_BYTES // 8:
                # The last chunk is never short, so that it holds the whole footer.
                data, ahead = data + ahead, b""
            end = row_boundary(data, origin, len(data)) if ahead else len(data)
            check_lines(data, origin, line)
            if not end:
                raise LeastwiseError(
                    f"A quote on {origin.at(line)} is never closed. Close it."
                )
            if end < len(data):
                data, ahead = data[:end], data[end:] + ahead
            yield Chunk(data, line, stored.tell(), not ahead)
            line += count_lines(data)
            data = ahead


def _readers(
    file: IO[bytes], encoding: str | None, can_seek: bool
) -> tuple[Callable[[int], bytes], Callable[[int], object]]:
    """Return a function that reads on to the end of a line, and one that skips one."""
    if encoding is None:
        return lambda size: _whole_lines(file, size, can_seek), file.readline
    text = io.TextIOWrapper(file, encoding)
    return (
        lambda size: (text.read(size) + text.readline(MAX_LINE_BYTES + 1)).encode(),
        text.readline,
    )


def _whole_lines(file: IO[bytes], size: int, can_seek: bool) -> bytes:
    if not can_seek:
        return file.read(size) + file.readline(MAX_LINE_BYTES + 1)
    # Finding the end first saves a copy of the chunk.
    start = file.tell()
    file.seek(start + size)
    size += len(file.readline(MAX_LINE_BYTES + 1))
    file.seek(start)
    return file.read(size)


def count_lines(data: bytes) -> int:
    """Count line ends, several times faster than `bytes.count` and without the GIL."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def check_lines(data: bytes, origin: Origin, first_line: int) -> None:
    """Refuse a line that is over the limit."""
    start = 0
    while len(data) - start > MAX_LINE_BYTES:
        end = data.rfind(b"\n", start, start + MAX_LINE_BYTES + 1)
        if end < 0:
            where = origin.at(first_line + count_lines(data[:start]))
            raise LeastwiseError(
                f"There is over {MAX_LINE_BYTES // 2**20} MB, the limit, on {where}. "
                "Check that the file is a table with one row on each line."
            )
        start = end + 1


def row_boundary(data: bytes, origin: Origin, limit: int) -> int:
    """Return the end of the last line before `limit` that is not inside quotes."""
    end = data.rfind(b"\n", 0, limit) + 1
    if origin.is_spaced or data.find(b'"', 0, end) < 0:
        return end
    edge = re.escape((origin.separator or ",").encode()) + rb"\r\n"
    # After a lone quote that follows a letter, no cell is open: start from there.
    closing = re.compile(rb'[^%s" ]"(?!")' % edge).search(
        data, max(end - 2**16, 0), end
    )
    unquoted = re.compile(
        rb'(?:[^"]++|(?<![^%s ])"(?:[^"]++|"")*+"|(?<=[^%s ])"++)*+' % (edge, edge)
    )
    match = unquoted.match(data, closing.end() if closing else 0, end)
    opening = match.end() if match else end
    return end if opening == end else row_boundary(data, origin, opening)
