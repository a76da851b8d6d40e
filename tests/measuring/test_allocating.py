"""Bytes are counted exactly, so no clock takes part."""

import tracemalloc

import numpy as np
import pytest

from leastwise.measuring.probes.subject import Subject
from leastwise.measuring.probes.tracing import TraceProbe
from leastwise.measuring.protocol import Look, Request


def read(function, size):
    return TraceProbe(Subject(function, int, 0)).read(Request(size, 4, look=Look.BYTES))


def costliest(function, size):
    """Return the line that allocates most, counted from the `def`, and its bytes."""
    line, (allocated, _) = max(read(function, size).trace.items(), key=lambda k: k[1])
    return (
        line.caller or line.place
    ).line - function.__code__.co_firstlineno, allocated


def test_a_librarys_copy_counts_for_the_line_that_calls_it():
    def gather(n):
        values = np.empty(0)
        for value in range(n):
            values = np.append(values, value)

    assert costliest(gather, 4000) == (3, pytest.approx(8 * 4000**2 / 2, rel=0.1))
    assert not tracemalloc.is_tracing()


def test_a_copy_that_is_dropped_at_once_counts_too():
    def count(n):
        data = bytearray(100 * n)
        for _ in range(n):
            len(bytes(data))

    assert costliest(count, 500) == (3, pytest.approx(100 * 500**2, rel=0.01))


def test_a_loop_in_a_library_is_traced_and_knows_the_users_line():
    source = "def join(n):\n  all = ()\n  for k in range(n):\n    all = all + (k,)\n"
    library = {}
    exec(compile(source, "/site-packages/joins.py", "exec"), library)

    def use(n):
        library["join"](n)

    assert costliest(use, 1000) == (1, pytest.approx(8 * 1000**2 / 2, rel=0.05))


def test_growth_in_place_is_no_copy():
    def grow(n):
        items = []
        for _ in range(n):
            items.append(None)

    assert costliest(grow, 4000)[1] < 100 * 4000


def test_a_string_that_python_extends_in_place_is_no_copy():
    def extend(n):
        text = ""
        for k in range(n):
            text += f"{k:8}"

    def prefix(n):
        text = ""
        for k in range(n):
            text = f"{k:8}" + text

    assert costliest(extend, 4000)[1] < 200 * 4000
    assert costliest(prefix, 4000)[1] > 4 * 4000**2
