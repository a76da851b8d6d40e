"""Keeps compiled kernels on disk. A file that cannot be used is compiled again."""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

from leastwise.errors import LeastwiseError
from leastwise.solve.jit import NotCompiled, compiler
from leastwise.solve.jit.background import background
from leastwise.storage import write_atomically

_numba_caching: Any = caching
_numba_serialize: Any = serialize
#: The entries that could not be saved.
unwritten: list[Path] = []


def keep_on_disk(compiled: Any, function: Callable[..., Any], waits: bool) -> None:
    """Give a Numba function a cache, unless there is no folder to write one in.

    Unless it `waits`, a miss leaves the compiling to the background.
    """
    with suppress(RuntimeError):
        store = _numba_caching.FunctionCache(function)
        store._cache_file = _SealedFiles(Path(store.cache_path), function, waits)
        compiled._cache = store


class _SealedFiles:
    """Stands in for Numba's index and data files, which it trusts to be whole.

    Each signature has one file, led by a digest of its content and of all the kernels'
    source. So damage shows, as does a change to a function that a kernel calls.
    """

    def __init__(self, folder: Path, function: Callable[..., Any], waits: bool) -> None:
        self.folder, self.function, self.waits = folder, function, waits

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            seal, _, content = self._path(key).read_bytes().partition(b"\n")
            if seal == _seal(content):
                return pickle.loads(content)
        if not (self.waits or compiler.waits) and background.takes(
            self.function, key[0]
        ):
            raise NotCompiled
        return None

    def save(self, key: Any, data: Any) -> None:
        content = _numba_serialize.dumps(data)
        try:
            write_atomically(self._path(key), _seal(content) + b"\n" + content)
        except LeastwiseError:
            unwritten.append(self._path(key))

    def _path(self, key: Any) -> Path:
        signature, machine, _ = key
        about = repr((signature, machine, sys.implementation.cache_tag))
        digest = hashlib.sha256(about.encode()).hexdigest()[:16]
        return self.folder / f"{self.function.__name__}-{digest}.nbc"


def _seal(content: bytes) -> bytes:
    return hashlib.sha256(_source_digest() + content).hexdigest().encode()


@cache
def _source_digest() -> bytes:
    digest = hashlib.sha256(os.fsencode(numba.__version__))
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.digest()
