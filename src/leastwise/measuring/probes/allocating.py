"""How many bytes each line of Python allocates in one call.

A line that copies all that was gathered so far may add little to the time of a slow
item. Its bytes show it at small sizes, whatever the machine is doing.
"""

import dis
import sys
import tracemalloc
from collections import Counter, defaultdict
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from leastwise.measuring.measurements import Place
from leastwise.measuring.probes.counting import tracing_memory
from leastwise.measuring.probes.failures import OWN_FOLDER
from leastwise.measuring.probes.libraries import is_library
from leastwise.measuring.protocol import Functions, Line, Trace

#: A library's function is traced if it has a loop and is called no more often than
#: this. Any other counts for the line that calls it, which is many times quicker.
FEW_CALLS = 2
_LOOPS = {number for name, number in dis.opmap.items() if "BACKWARD" in name}


class AllocationTracer:
    """Adds up, for each line, how far each of its runs raises the memory in use."""

    def __init__(self) -> None:
        #: By their id, since the hash of a code is slow.
        self._left_out: dict[int, CodeType] = {}

    @property
    def is_new(self) -> bool:
        return not self._left_out

    def trace(self, call: Callable[[], None], only: Functions) -> Trace:
        """Return the bytes and the runs of each line, or those of a few functions."""
        cells: dict[Line, list[int]] = defaultdict(lambda: [0, 0])
        calls: Counter[int] = Counter()
        current, held = [0, 0], 0
        callers = [current]
        hooks: dict[tuple[int, Place | None], Any] = {}
        ours: set[Any] = set()
        left_out, read = self._left_out, tracemalloc.get_traced_memory

        def line_hook(code: CodeType, caller: Place | None) -> Any:
            table = {}

            def on_event(frame: FrameType, event: str, _: Any) -> Any:
                nonlocal current, held
                current[0] += max(read()[1] - held, 0)
                if event == "return":
                    current = callers.pop() if callers else [0, 0]
                elif event in ("line", "call"):
                    if (number := frame.f_lineno) not in table:
                        place = Place(code.co_filename, number or 0, code.co_name)
                        table[number] = cells[Line(place, caller)]
                    if event == "call":
                        callers.append(current)
                    current = table[number]
                    current[1] += event == "line"
                tracemalloc.reset_peak()
                held = read()[0]
                return on_event

            ours.add(on_event)
            return on_event

        def on_call(frame: FrameType, event: str, _: Any) -> Any:
            if id(frame.f_code) in left_out:
                # A generator may still have the hook of an earlier turn.
                frame.f_trace = None
                # Each call on a line has its own peak, which would mask a lower one.
                if (outer := frame.f_back) and (hook := outer.f_trace) and hook in ours:
                    hook(outer, "", None)
                return None
            code, caller = frame.f_code, None
            if not _is_users(code):
                calls[id(code)] += 1
                if calls[id(code)] > FEW_CALLS or not _may_loop(code):
                    left_out[id(code)] = code
                    return on_call(frame, event, None)
                caller = _users_line(frame)
            if only and (code.co_filename, code.co_name) not in only:
                frame.f_trace_lines = False
            if (id(code), caller) not in hooks:
                hooks[id(code), caller] = line_hook(code, caller)
            return hooks[id(code), caller](frame, event, None)

        previous = sys.gettrace()
        with tracing_memory():
            sys.settrace(on_call)
            try:
                call()
            finally:
                sys.settrace(previous)
        return {line: (cell[0], cell[1]) for line, cell in cells.items() if all(cell)}


def _may_loop(code: CodeType) -> bool:
    own = code.co_filename.startswith(OWN_FOLDER)
    return not own and not _LOOPS.isdisjoint(code.co_code[::2])


def _is_users(code: CodeType) -> bool:
    file = code.co_filename
    return not (file.startswith(OWN_FOLDER) or is_library(file, code.co_name))


def _users_line(frame: FrameType | None) -> Place | None:
    while frame and not frame.f_code.co_filename.startswith(OWN_FOLDER):
        if _is_users(code := frame.f_code):
            return Place(code.co_filename, frame.f_lineno or 0, code.co_name)
        frame = frame.f_back
    return None
