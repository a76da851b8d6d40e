"""How often each line of Python runs in one call, and for how long."""

import dis
import random
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import partial
from heapq import nlargest
from operator import itemgetter
from time import perf_counter, process_time
from types import CodeType, FrameType
from typing import Any

from leastwise.measuring.measurements import Place
from leastwise.measuring.probes.allocating import AllocationTracer
from leastwise.measuring.probes.failures import OWN_FOLDER, blaming
from leastwise.measuring.probes.libraries import is_library
from leastwise.measuring.probes.profiling import can_sample, sample
from leastwise.measuring.probes.stopwatch import collector_off
from leastwise.measuring.probes.subject import Subject
from leastwise.measuring.protocol import (
    NEEDS_FRESH_INPUT,
    NEEDS_FRESH_PROCESS,
    Line,
    Look,
    Readout,
    Request,
    Trace,
)

#: A call is traced again, up to so many times, while its traces take less than this.
MOST_TRACES, REPEAT_SECONDS = 5, 0.02
#: A longer gap between two events may hold a wait, or another process's turn.
LONG_SECONDS = 50e-6
#: What cannot grow to matter: a line that runs this seldom and takes this long in all.
SLIGHT_RUNS, SLIGHT_SECONDS = 3, 300e-9

MOST_LINES = 1000
SAMPLE_SECONDS = 0.1
_DISORDER = random.Random(0).sample(range(2**13), 2**13)
#: Functions in C whose cost has a factor of log n, unless their input is in order.
SORTS = re.compile(
    r"_?(sorted|(arg_?|lex)?sort(_values|_index|_by)?|heap(push|pop|pushpop|replace)(_max)?"
    r"|(bisect|insort)(_left|_right)?|searchsorted)"
)

Cell = list[Any]
"""The seconds and the runs of one line."""
Hook = Callable[[FrameType, str, Any], Any]


class TraceProbe:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self._sorting: set[Place] = set()
        self._searched: set[CodeType] = set()
        self._allocations = AllocationTracer()

    def read(self, request: Request) -> Readout:
        """Trace a call on a new input; a quick one several times, keeping the least."""
        subject, size = self.subject, request.size
        warming = subject.prepare(request)
        if request.look is Look.SAMPLES:
            return self._sample(size)
        if request.look is Look.BYTES:
            return self._count_bytes(request)
        started = perf_counter()
        arguments = subject.build(size)
        least = self._trace(request, arguments)
        effort = perf_counter() - started
        for _ in range(0 if subject.habits & NEEDS_FRESH_PROCESS else MOST_TRACES - 1):
            if perf_counter() - started > REPEAT_SECONDS:
                break
            if subject.habits & NEEDS_FRESH_INPUT:
                arguments = subject.build(size)
            again = self._trace(request, arguments)
            least = {
                line: min(least.get(line, cost), cost) for line, cost in again.items()
            }
        return Readout(
            None,
            subject.habits,
            effort,
            warming,
            trace=least,
            sorting=frozenset(self._sorting),
        )

    def _trace(self, request: Request, arguments: list[Any]) -> Trace:
        run, previous = self.subject.runner(), sys.gettrace()
        self.subject.forget()
        # The processor learns the branches of a small input that it is given again. A
        # step would then seem to grow dearer with n, as if by a logarithm.
        sorted(_DISORDER)
        with collector_off(), blaming("The call", request.size):
            hook, result = tracer(request.only)
            started = process_time()
            sys.settrace(hook)
            try:
                run(arguments)
            finally:
                sys.settrace(previous)
            seconds = process_time() - started + 1e-9
        trace, codes = result()
        for code in codes - self._searched:
            self._sorting.update(_sorting_lines(code))
        self._searched |= codes
        name = str(getattr(self.subject.func, "__name__", ""))
        if not codes and not request.only:
            # A function written in C stands as one line.
            trace = {Line(Place("<built-in>", 0, name)): (seconds, 1)}
        if SORTS.fullmatch(name):
            self._sorting.update(
                p for p, *_ in trace if not p.line or is_library(p.file, "")
            )
        return trace

    def _count_bytes(self, request: Request) -> Readout:
        subject = self.subject
        # A first call shows which functions to leave out, and so is much the slowest.
        for size in [request.smallest] * self._allocations.is_new + [request.size]:
            started = perf_counter()
            arguments = subject.build(size)
            subject.forget()
            call = partial(subject.runner(), arguments)
            with collector_off(), blaming("The call", size):
                trace = self._allocations.trace(call, request.only)
        return Readout(None, subject.habits, perf_counter() - started, trace=trace)

    def _sample(self, size: int) -> Readout:
        """Sample calls until there are enough samples; give the seconds of one call."""
        subject, started = self.subject, perf_counter()
        found: Trace = {}
        enough = process_time() + SAMPLE_SECONDS
        arguments, calls = subject.build(size), 0
        while can_sample() and (
            not calls
            or (
                process_time() < enough
                and perf_counter() < started + 5 * SAMPLE_SECONDS
            )
        ):
            if calls and subject.habits & NEEDS_FRESH_INPUT:
                arguments = subject.build(size)
            subject.forget()
            with collector_off(), blaming("The call", size):
                seen = sample(partial(subject.runner(), arguments))
            for line, (seconds, count) in seen.items():
                before = found.get(line, (0.0, 0))
                found[line] = before[0] + seconds, before[1] + count
            calls += 1
        each = {line: (s / calls, count) for line, (s, count) in found.items()}
        return Readout(None, subject.habits, perf_counter() - started, trace=each)


def _sorting_lines(code: CodeType) -> Iterator[Place]:
    names = (*code.co_names, *code.co_varnames, *code.co_freevars)
    if any(map(SORTS.fullmatch, names)):
        for step in dis.get_instructions(code):
            named = step.opname.startswith("LOAD_") and step.opname != "LOAD_CONST"
            # A variable called `sort` is usually a flag.
            named &= step.argval != "sort" or step.opname == "LOAD_ATTR"
            if named and SORTS.fullmatch(str(step.argval)) and step.positions:
                yield Place(code.co_filename, step.positions.lineno or 0, code.co_name)


def tracer(
    only: Collection[tuple[str, str]] = (),
) -> tuple[Hook, Callable[[], tuple[Trace, set[CodeType]]]]:
    """Return a hook for `sys.settrace`, and a function that gives what it has seen.

    With `only`, just those functions are traced, each given by its file and name. The
    hooks are closures since they run for every line, and cells are the fastest state.
    """
    clock = perf_counter
    nowhere: Cell = [0.0, 0]
    current, callers = nowhere, [nowhere]
    seen = resumed = checked = clock()
    worked = process_time()
    #: By the code's id, since its hash is slow. The code is kept, so its id is too.
    kinds: dict[int, tuple[CodeType, bool, bool]] = {}
    hooks: dict[tuple[int, Any], Hook] = {}
    contexts: dict[Any, Any] = {}
    tables: list[tuple[CodeType, Any, dict[int, Cell]]] = []

    def own(now: float) -> float:
        """Return the time since `resumed`, less what was not spent on the processor."""
        nonlocal checked, worked
        before, worked = worked, process_time()
        lost = now - checked - (worked - before)
        checked = now
        return max(now - resumed - max(lost, 0), 0)

    def kind_of(code: CodeType) -> tuple[CodeType, bool, bool]:
        file, name = code.co_filename, code.co_name
        wanted = (file, name) in only if only else not file.startswith(OWN_FOLDER)
        kinds[id(code)] = code, wanted, is_library(file, name)
        return kinds[id(code)]

    def users_line(frame: FrameType | None) -> Any:
        while frame is not None:
            if (context := contexts.get(frame.f_trace)) is not None:
                return context
            code = frame.f_code
            if code.co_filename.startswith(OWN_FOLDER):
                break
            if not (kinds.get(id(code)) or kind_of(code))[2]:
                return code.co_filename, frame.f_lineno or 0, code.co_name
            frame = frame.f_back
        return ()

    def line_hook(code: CodeType, context: Any) -> Hook:
        table: dict[int, Cell] = defaultdict(lambda: [0.0, 0])

        def on_event(frame: FrameType, event: str, _: Any) -> Any:
            nonlocal current, seen, resumed
            now = clock()
            current[0] += now - resumed if now - seen < LONG_SECONDS else own(now)
            seen = now
            if event == "line":
                current = table[frame.f_lasti]
                current[1] += 1
            elif event == "return":
                current = callers.pop() if callers else nowhere
            elif event == "call":
                current = table[frame.f_lasti]
            resumed = clock()
            return on_event

        tables.append((code, context, table))
        hooks[id(code), context], contexts[on_event] = on_event, context
        return on_event

    def on_return(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal current, seen, resumed
        if event == "return":
            if (now := clock()) - seen >= LONG_SECONDS:
                own(now)
            current = callers.pop() if callers else nowhere
            seen = resumed = clock()
        return on_return

    def on_call(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal current, seen, resumed
        now = clock()
        code = frame.f_code
        _, wanted, library = kinds.get(id(code)) or kind_of(code)
        if not wanted and current is nowhere:
            # A generator may still have the hook of an earlier turn.
            frame.f_trace = None
            return None
        current[0] += now - resumed if now - seen < LONG_SECONDS else own(now)
        seen = now
        callers.append(current)
        if not wanted:
            current, frame.f_trace_lines = nowhere, False
            return on_return
        context = users_line(frame.f_back) if library else None
        hook = hooks.get((id(code), context)) or line_hook(code, context)
        current = nowhere
        return hook(frame, event, None)

    def result() -> tuple[Trace, set[CodeType]]:
        cells = [
            (spent, runs, offset, code, context)
            for code, context, table in tables
            for offset, (spent, runs) in table.items()
            if runs > SLIGHT_RUNS or spent > SLIGHT_SECONDS
        ]
        found: Trace = {}
        for spent, runs, offset, code, context in nlargest(
            MOST_LINES, cells, itemgetter(0)
        ):
            line = next((n for _, end, n in code.co_lines() if offset < end), None)
            place = Place(code.co_filename, line or code.co_firstlineno, code.co_name)
            key = Line(place, Place(*context) if context else None, offset)
            before = found.get(key, (0.0, 0))
            found[key] = before[0] + max(spent, 1e-9), before[1] + runs
        return found, {code for code, _, _ in tables}

    return on_call, result
