"""Exceptions of the user's code, told with their size and without our own frames."""

import os
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from leastwise.measuring.protocol import CutShort, SizeFailed, Stop

OWN_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep
MAX_TEXT = 4000
_WANTS_MORE = re.compile(
    r"missing (\d+ )?required|expected (at least )?\d+ arguments, got 1"
)


class Misuse(Exception):
    """The function and its input cannot be measured as given, at any size."""


def user_traceback(error: BaseException) -> str:
    """Format the exception as Python would, from the user's first frame on."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame
        for frame in report.stack
        if not frame.filename.startswith((OWN_FOLDER, "<frozen importlib"))
        and frame.filename != "<string>"
        and not frame.filename.endswith(("contextlib.py", "base_events.py"))
    ]
    text = "".join(report.format()).rstrip()
    if len(text) <= MAX_TEXT:
        return text
    return f"{text[: MAX_TEXT // 2]}\n[...]\n{text[-MAX_TEXT // 2 :]}"


@contextmanager
def blaming(culprit: str, size: int) -> Iterator[None]:
    """Turn whatever the user's code raises into the failure of one size."""
    where = f"{culprit} at n = {size:,}"
    try:
        yield
    except SizeFailed, Misuse, CutShort, KeyboardInterrupt:
        raise
    except RecursionError:
        raise SizeFailed(Stop.RECURSION, f"{where} raised RecursionError.") from None
    except MemoryError:
        raise SizeFailed(Stop.MEMORY, f"{where} raised MemoryError.") from None
    except BaseException as error:
        text = f"{where} raised {type(error).__name__}:\n{user_traceback(error)}"
        if isinstance(error, TypeError) and _WANTS_MORE.search(str(error)):
            text += (
                "\nTo call a function with several arguments, have the builder return "
                "lw.args(first, second, name=value)."
            )
        raise SizeFailed(Stop.ERROR, text) from None
