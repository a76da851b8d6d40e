"""Atomic writes, and the versioned JSON that saved results share."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from leastwise.errors import MALFORMED, LeastwiseError

PathLike = str | os.PathLike[str]

MAX_DOCUMENT_BYTES = 256 * 2**20


def write_atomically(path: PathLike, content: str | bytes) -> None:
    """Replace the file in one step, so that a failure leaves the old one whole."""
    target = Path(os.path.realpath(Path(path).expanduser()))
    data = content.encode() if isinstance(content, str) else content
    draft = target.parent / f".leastwise-{os.urandom(6).hex()}.tmp"
    try:
        if target.exists() and not target.is_file():
            raise OSError(0, "it is not a regular file")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise LeastwiseError(
            f"Cannot write {path}: {error.strerror}. "
            "Choose a file in a folder that exists and is writable."
        ) from None


def save_document(
    path: PathLike, kind: str, version: int, body: Mapping[str, Any]
) -> None:
    """Write `body` as strict JSON, headed by its kind and format version."""
    document = {"leastwise": kind, "version": version, **body}
    write_atomically(path, json.dumps(document, indent=1, allow_nan=False) + "\n")


def read_document(path: PathLike) -> dict[str, Any]:
    """Read what `save_document` wrote; its kind is under the key "leastwise"."""
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(MAX_DOCUMENT_BYTES + 1)
    except OSError as error:
        raise LeastwiseError(
            f"Cannot read {path}: {error.strerror}. Check the path."
        ) from None
    if len(data) > MAX_DOCUMENT_BYTES:
        raise LeastwiseError(
            f"{path} is larger than any saved result "
            f"({MAX_DOCUMENT_BYTES // 2**20} MB). Check the path."
        )
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise LeastwiseError(
            f"{path} is damaged or is not a saved result ({error}). "
            "Give a file written by save() or --save."
        ) from None
    if not isinstance(document, dict) or not isinstance(document.get("leastwise"), str):
        raise LeastwiseError(
            f"{path} was not saved by leastwise. "
            "Give a file written by save() or --save."
        )
    return document


@contextmanager
def decoding(
    path: PathLike, document: Mapping[str, Any], newest: int
) -> Iterator[None]:
    """Refuse a newer format, and report any fault in the body as damage."""
    version = document.get("version")
    if type(version) is int and version > newest:
        raise LeastwiseError(
            f"{path} has format version {version}, newer than this leastwise reads "
            f"({newest}). Upgrade leastwise."
        )
    try:
        if type(version) is not int or version < 1:
            raise ValueError("it has no format version")
        yield
    except MALFORMED as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise LeastwiseError(f"{path} is damaged ({cause}). Save it again.") from None


def typed(value: Any, *kinds: type) -> Any:
    """Return a decoded value, if it is of exactly one of these types."""
    if type(value) not in kinds:
        raise TypeError(f"{value!r:.40} stands where a {kinds[0].__name__} belongs")
    return value
