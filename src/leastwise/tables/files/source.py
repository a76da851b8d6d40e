"""The bytes of a file or a pipe, to be read any number of times."""

import codecs
import io
import math
import os
import stat
import sys
import threading
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast
lazy import gzip
lazy import shutil
lazy import tempfile

lazy from charset_normalizer import from_bytes

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.storage import PathLike
from leastwise.tables.files.options import MAX_LOADED_BYTES, MAX_LOADED_CELLS

#: Up to this size, the bytes are simply kept.
KEPT_BYTES = 256 * 2**10
ENCODINGS = ("utf_8", "utf_16", "cp1252")

Stamp = tuple[int, ...]


class Source:
    """A path, or "-" for standard input; gzip is unpacked as it is read."""

    def __init__(self, path: PathLike) -> None:
        is_stdin = os.fspath(path) == "-"
        self.name = "standard input" if is_stdin else os.fspath(path)
        self._path = Path(os.path.expanduser(path)).absolute()
        self._stamp: Stamp | None = None
        self._kept = b""
        self._spool: IO[bytes] | None = None
        with self._refusing():
            if is_stdin:
                if sys.stdin is None or sys.stdin.isatty():
                    raise LeastwiseError(
                        "Nothing is piped to standard input. Pipe a table in, or "
                        "give a file in place of '-'."
                    )
                self._keep(sys.stdin.buffer)
            else:
                with self._path.open("rb") as file:
                    status = os.fstat(file.fileno())
                    if stat.S_ISREG(status.st_mode) and status.st_size > KEPT_BYTES:
                        self._stamp, self.size = stamp_of(self._path), status.st_size
                    elif stat.S_ISCHR(status.st_mode):
                        raise OSError(0, "it is a device")
                    else:
                        self._keep(file)

    def __getstate__(self) -> dict[str, Any]:
        # A copy in another process cannot reach a temporary file, so it takes the
        # bytes.
        if self._spool is None:
            return vars(self)
        with self._open_stored() as stored:
            return vars(self) | {"_spool": None, "_kept": stored.read()}

    def _keep(self, file: IO[bytes]) -> None:
        self._kept = file.read(KEPT_BYTES + 1)
        self.size = len(self._kept)
        if self.size > KEPT_BYTES:
            # It has no name on disk, so it is gone however the process ends.
            self._spool = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._spool.close)
            self._spool.write(self._kept)
            shutil.copyfileobj(file, self._spool, 2**20)
            self._kept, self.size = b"", self._spool.tell()

    @contextmanager
    def open(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Give the unpacked bytes, and the stored ones, whose position is progress."""
        with self._refusing(), self._open_stored() as stored:
            self.check_unchanged()
            is_gzip = stored.read(2) == b"\x1f\x8b"
            stored.seek(0)
            if is_gzip:
                yield cast(IO[bytes], gzip.GzipFile(fileobj=stored)), stored
            else:
                yield stored, stored
            self.check_unchanged()

    def _open_stored(self) -> IO[bytes]:
        if self._spool is not None:
            return io.BufferedReader(_Cursor(self._spool, self.size))
        return self._path.open("rb") if self._stamp else io.BytesIO(self._kept)

    def check_unchanged(self, stamp: Stamp | None = None) -> None:
        """Refuse a file that is not as it was when stamped, by default on opening."""
        stamp = stamp or self._stamp
        with self._refusing():
            if stamp and stamp != stamp_of(self._path):
                raise LeastwiseError(
                    f"{self.name} has changed since it was first read. "
                    "Read it again once nothing is writing to it."
                )

    def head(self, size: int) -> bytes:
        """Return up to `size` bytes from the start."""
        with self.open() as (file, _):
            return file.read(size)

    def whole(self) -> bytes:
        """Return every byte, for the kinds of file that cannot be streamed."""
        with self.open() as (file, stored):
            is_too_large = file is stored and self.size > MAX_LOADED_BYTES
            data = b"" if is_too_large else file.read(MAX_LOADED_BYTES + 1)
        if is_too_large or len(data) > MAX_LOADED_BYTES:
            raise LeastwiseError(
                f"{self.name} is over the limit of {MAX_LOADED_BYTES // 2**20} MB for "
                "its kind of file. Save it as CSV or Parquet, which have no limit."
            )
        return data

    def text(self, encoding: str | None = None) -> str:
        """Return the whole file as text."""
        data = self.whole()
        if (
            max(data.count(b",") + data.count(b"|"), data.count(b"\n"))
            > MAX_LOADED_CELLS
        ):
            raise LeastwiseError(
                f"{self.name} is over the limit of {MAX_LOADED_CELLS:,} cells for its "
                "kind of file. Save it as CSV or Parquet, which have no limit."
            )
        return self.decode(data, encoding)

    def decode(self, data: bytes, encoding: str | None, *, final: bool = True) -> str:
        """Decode these bytes; unless `final`, they may stop inside a character."""
        with self._refusing():
            decoder = codecs.getincrementaldecoder(encoding or encoding_of(data, final))
            return decoder().decode(data, final).removeprefix("\ufeff")

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            raise LeastwiseError(
                f"{self.name} is a binary file, or text in another encoding ({error}). "
                "If it is text, name that with --encoding (encoding= in Python)."
            ) from None
        except (EOFError, zlib.error) as error:
            raise LeastwiseError(
                f"{self.name} is truncated or damaged ({error}). Fetch it again."
            ) from None
        except FileNotFoundError:
            folder = self._path.parent
            near = os.listdir(folder) if os.access(folder, os.R_OK) else []
            hint = did_you_mean(self._path.name, near[:5000]) or " Check the path."
            raise LeastwiseError(f"There is no file {self.name}.{hint}") from None
        except IsADirectoryError:
            raise LeastwiseError(
                f"{self.name} is a folder. Give a file, or a pattern in quotes such as "
                f"'{os.path.join(self.name, '*.csv')}'."
            ) from None
        except OSError as error:
            raise LeastwiseError(
                f"Cannot read {self.name}: {error.strerror or error}. "
                "Give a whole, readable file."
            ) from None


def encoding_of(data: bytes, final: bool = True) -> str:
    """Return the first of `ENCODINGS` in which the bytes are text."""
    if not final:
        # A character starts at an even place that holds a digit, a space or the like.
        data = data[: 2 * len(data[::2].rstrip(bytes(range(0x3A, 0x100)))[:-1])]
    # A table is not prose, so nothing is ruled out for looking unlike a language.
    found = from_bytes(
        data, 1, 64, math.inf, list(ENCODINGS), preemptive_behaviour=False
    )
    names = [name for match in found for name in match.could_be_from_charset]
    return min(names, key=ENCODINGS.index, default=ENCODINGS[0])


def stamp_of(path: PathLike) -> Stamp:
    """What changes when a file is written to, replaced or removed."""
    if not os.path.exists(path):
        return (0,)
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns


class _Cursor(io.RawIOBase):
    """One reader's own position in a file that several may be reading."""

    _lock = threading.Lock()

    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file, self._size, self._position = file, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        with self._lock:
            self._file.seek(self._position)
            count = cast(io.BufferedIOBase, self._file).readinto(buffer)
        self._position += count
        return count
