"""Exceptions of the user's code, told with their size and without our own frames."""

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from leastwise.measuring.reading import SizeFailed, Stop

OWN_FOLDER = os.path.dirname(__file__) + os.sep
MAX_TEXT = 4000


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
    except (SizeFailed, Misuse, KeyboardInterrupt):
        raise
    except RecursionError:
        raise SizeFailed(Stop.RECURSION, f"{where} raised RecursionError.") from None
    except MemoryError:
        raise SizeFailed(Stop.MEMORY, f"{where} raised MemoryError.") from None
    except BaseException as error:
        text = f"{where} raised {type(error).__name__}:\n{user_traceback(error)}"
        raise SizeFailed(Stop.ERROR, text) from None
