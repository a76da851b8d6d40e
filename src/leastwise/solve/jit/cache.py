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
from leastwise.storage import write_atomically

_numba_caching: Any = caching
_numba_serialize: Any = serialize


def keep_on_disk(compiled: Any, function: Callable[..., Any]) -> None:
    """Give a Numba function a cache, unless there is no folder to write one in."""
    with suppress(RuntimeError):
        store = _numba_caching.FunctionCache(function)
        store._cache_file = _SealedFiles(Path(store.cache_path), function.__name__)
        compiled._cache = store


class _SealedFiles:
    """Stands in for Numba's index and data files, which it trusts to be whole.

    Each signature has one file, led by a digest of its content and of all the kernels'
    source. So damage shows, as does a change to a function that a kernel calls.
    """

    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name = folder, name

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            seal, _, content = self._path(key).read_bytes().partition(b"\n")
            if seal == _seal(content):
                return pickle.loads(content)
        return None

    def save(self, key: Any, data: Any) -> None:
        content = _numba_serialize.dumps(data)
        with suppress(LeastwiseError):
            write_atomically(self._path(key), _seal(content) + b"\n" + content)

    def _path(self, key: Any) -> Path:
        signature, machine, _ = key
        about = repr((signature, machine, sys.implementation.cache_tag))
        digest = hashlib.sha256(about.encode()).hexdigest()[:16]
        return self.folder / f"{self.name}-{digest}.nbc"


def _seal(content: bytes) -> bytes:
    return hashlib.sha256(_source_digest() + content).hexdigest().encode()


@cache
def _source_digest() -> bytes:
    digest = hashlib.sha256(os.fsencode(numba.__version__))
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.digest()
