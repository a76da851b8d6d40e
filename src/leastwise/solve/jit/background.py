"""Fills the cache from a child process, so that no caller waits for the compiler.

The child reads requests from its standard input, and ends as soon as that closes.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from queue import SimpleQueue
from typing import Any

from leastwise.solve.jit import Kernel

_SERVE = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    f"from {__name__} import serve; serve()"
)


class Background:
    """This process's end."""

    def __init__(self) -> None:
        self.child: subprocess.Popen[bytes] | None = None
        self.asked: set[bytes] = set()

    def takes(self, function: Callable[..., Any], signature: Any) -> bool:
        """Ask for a kernel; False if there is no child that could make it."""
        request = pickle.dumps((function.__module__, function.__name__, signature))
        try:
            child = self.child = self.child or self._started()
            assert child.stdin
            if request not in self.asked:
                self.asked.add(request)
                child.stdin.write(request)
        except OSError:
            return False
        return child.poll() is None

    def _started(self) -> subprocess.Popen[bytes]:
        if not sys.executable or getattr(sys, "frozen", False):
            raise OSError("there is no Python to run")
        child = subprocess.Popen(
            [sys.executable, "-P", "-c", _SERVE],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "LEASTWISE_COMPILE": "always"},
            start_new_session=True,
        )
        assert child.stdin
        child.stdin.write(pickle.dumps([str(folder) for folder in sys.path]))
        return child

    def stop(self) -> None:
        """End the child. What it has finished stays in the cache."""
        if self.child:
            with self.child as child:
                child.kill()
        self.child, self.asked = None, set()

    def forget(self) -> None:
        """Let go of a child that belongs to the process that this was forked from."""
        if self.child and self.child.stdin:
            self.child.stdin.close()
            self.child.returncode = 0
        self.child, self.asked = None, set()


background = Background()
atexit.register(background.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=background.forget)


def serve() -> None:
    """Compile what is asked for. Ending tells the parent to compile for itself."""
    with suppress(AttributeError, OSError):
        os.nice(10)
    requests: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        with suppress(Exception):
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        os._exit(0)

    # Requests hold Numba's types, which one thread should import alone.
    from leastwise.solve.jit import cache, machine  # noqa: F401

    threading.Thread(target=listen, daemon=True).start()
    try:
        while not cache.unwritten:
            module, name, signature = requests.get()
            kernels = (
                k for k in vars(import_module(module)).values() if isinstance(k, Kernel)
            )
            compiled: Any = next(
                k for k in kernels if k.function.__name__ == name
            ).compile()
            compiled.compile(signature)
    finally:
        os._exit(1)
