"""The process that runs the user's code. It imports only what that needs."""

import faulthandler
import gc
import os
import pickle
import sys
from pathlib import Path
from typing import Any, BinaryIO

from leastwise.errors import LeastwiseError
from leastwise.measuring.failures import Misuse, user_traceback
from leastwise.measuring.patches import apply_patches
from leastwise.measuring.reading import Job, Probe, Reading, Request, SizeFailed

GREETING = b"leastwise worker\n"
#: The parent enforces time-outs. This much later the worker assumes that it has died.
GRACE_SECONDS = 2.0


class Unloadable(Exception):
    """The job arrived but could not be rebuilt here."""


def read_undisturbed(probe: Probe, request: Request) -> Reading:
    """Take a reading with the garbage collector, whose pauses grow with n, held off."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return probe.read(request)
    finally:
        gc.collect(0)
        if was_enabled:
            gc.enable()


def serve() -> None:
    """Load one job, then answer requests until the parent closes the pipe."""
    requests, replies = _take_over_pipes()
    faulthandler.enable()
    replies.write(GREETING)
    probe = None
    while requests.peek(1):
        message, timeout = pickle.load(requests)
        faulthandler.dump_traceback_later(timeout + GRACE_SECONDS, exit=True)
        reply: Any = None
        try:
            if probe is None:
                probe = _load(*message)
                gc.disable()
            else:
                reply = read_undisturbed(probe, message)
        except (SizeFailed, Misuse, Unloadable, LeastwiseError) as error:
            reply = error
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(reply, replies)
        replies.flush()
    os._exit(0)


def _load(shipped: bytes, path: list[str], folder: Path) -> Probe:
    sys.path[:] = path
    try:
        loaded, patches = pickle.loads(shipped)
    except (Exception, SystemExit) as error:
        raise Unloadable(user_traceback(error)) from None
    apply_patches(patches)
    job: Job = loaded
    return job.open(folder)


def _take_over_pipes() -> tuple[Any, BinaryIO]:
    """Keep the pipes to the parent, and leave the user's code nothing but the void."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    void = os.open(os.devnull, os.O_RDWR)
    os.dup2(void, 0)
    os.dup2(void, 1)
    return requests, replies
