"""The traced code does its work by advancing a fake clock."""

import heapq
import json
from types import SimpleNamespace

import pytest

from leastwise.measuring.probes import tracing
from leastwise.measuring.probes.subject import Subject
from leastwise.measuring.protocol import Request


@pytest.fixture
def clock(monkeypatch):
    """`now` is elapsed time, and `idle` the part of it spent off the processor."""
    clock = SimpleNamespace(now=0.0, idle=0.0)
    monkeypatch.setattr(tracing, "perf_counter", lambda: clock.now)
    monkeypatch.setattr(tracing, "process_time", lambda: clock.now - clock.idle)
    return clock


def read(function, size, only=()):
    request = Request(size, 2, only=frozenset((__file__, name) for name in only))
    return tracing.TraceProbe(Subject(function, int, 0)).read(request)


def by_line(reading, function):
    """Return the seconds and the runs of each line, counted from the `def`."""
    first, found = function.__code__.co_firstlineno, {}
    for line, (seconds, runs) in reading.trace.items():
        if line.place.function == function.__name__:
            before = found.get(line.place.line - first, (0, 0))
            found[line.place.line - first] = (
                round(before[0] + seconds, 6),
                before[1] + runs,
            )
    return found


@pytest.mark.parametrize("only", [(), ["outer"]])
def test_each_line_has_its_runs_and_its_own_time(clock, only):
    def inner():
        clock.now += 5

    def outer(n):
        for _ in range(n):
            clock.now += 2
            inner()

    reading = read(outer, 10, only)
    assert [by_line(reading, outer)[k] for k in (2, 3)] == [(20, 10), (0, 10)]
    assert by_line(reading, inner) == ({} if only else {1: (50, 10)})


def test_waiting_is_left_out_so_that_it_hides_no_work(clock):
    def poll(n):
        for _ in range(n):
            clock.now, clock.idle = clock.now + 100, clock.idle + 99

    assert by_line(read(poll, 10), poll)[2] == (10, 10)


def test_a_generator_is_charged_only_while_it_runs(clock):
    def numbers(n):
        for number in range(n):
            clock.now += 1
            yield number

    def consume(n):
        for _ in numbers(n):
            clock.now += 3

    reading = read(consume, 10)
    assert sum(seconds for seconds, _ in by_line(reading, numbers).values()) == 10
    assert sum(seconds for seconds, _ in by_line(reading, consume).values()) == 30


def test_a_librarys_line_knows_the_users_line_that_led_to_it(clock):
    def load(n):
        for _ in range(n):
            json.loads("1")

    callers = {
        k.caller for k in read(load, 10).trace if k.place.function == "raw_decode"
    }
    assert callers == {(__file__, load.__code__.co_firstlineno + 2, "load")}


def test_lines_that_sort_are_marked(clock):
    def work(n):
        items = list(range(n))
        heapq.heappop(items)
        items.sort()

    first = work.__code__.co_firstlineno
    assert {place.line - first for place in read(work, 4).sorting} == {2, 3}
