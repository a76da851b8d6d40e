"""The functions here do their work by advancing a fake clock."""

import asyncio
import functools
import gc
import heapq
import sqlite3
from types import SimpleNamespace

import numpy as np
import pytest

from leastwise.measuring.probes import stopwatch
from leastwise.measuring.probes.failures import Misuse
from leastwise.measuring.probes.subject import Subject
from leastwise.measuring.probes.timing import TimeProbe
from leastwise.measuring.protocol import Habit, Request

SIZES = [4, 8, 16, 32, 64]
STEP = 1e-5


class Clock:
    now = 0.0

    def work(self, steps):
        self.now += steps * STEP

    def __call__(self, action, *arguments):
        started = self.now
        action(*arguments)
        return self.now - started


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(autouse=True)
def inspect_every_size(monkeypatch):
    monkeypatch.setattr("leastwise.measuring.probes.inspection.INSPECT_SECONDS", 1e9)


def items(n):
    return list(range(n, 0, -1))


def steps_and_habits(clock, func, make=items, sizes=SIZES):
    """Return the steps read at each size in a second round, and the habits found."""
    probe = TimeProbe(Subject(func, make, 0), clock)
    for _ in range(2):
        readings = [probe.read(Request(n, sizes[0])) for n in sizes]
    steps = [r.value and round(r.value / STEP, 6) for r in readings]
    return steps, readings[-1].habits


def test_a_pure_function_is_looped_on_one_input(clock):
    calls = []

    def quick(values):
        calls.append(len(values))
        clock.work(0.005)

    assert steps_and_habits(clock, quick) == ([0.005] * 5, Habit.NONE)
    assert calls.count(64) > 2000


@pytest.mark.parametrize("make", [items, lambda n: np.array(items(n))])
def test_a_function_that_changes_its_input_always_gets_a_fresh_one(clock, make):
    def sort(values):
        assert values[0] > values[-1]
        clock.work(len(values))
        values.sort()

    assert steps_and_habits(clock, sort, make) == (SIZES, Habit.CHANGES_INPUT)


def test_a_change_deep_inside_the_input_is_seen(clock):
    def mark(table):
        clock.work(len(table["rows"]) if not table["rows"][-1] else 0)
        table["rows"][-1].append(1)

    def make(n):
        return {"rows": [[] for _ in range(n)]}

    assert steps_and_habits(clock, mark, make) == (SIZES, Habit.CHANGES_INPUT)


def test_an_input_that_cannot_be_inspected_is_never_reused(clock):
    def count(generator):
        clock.work(sum(1 for _ in generator))

    found = steps_and_habits(clock, count, lambda n: (i for i in range(n)))
    assert found == (SIZES, Habit.OPAQUE_INPUT)


def test_a_builder_that_hands_out_one_changing_object_is_refused(clock):
    with pytest.raises(Misuse, match="same object"):
        steps_and_habits(clock, list.reverse, functools.cache(items))


def test_a_cached_function_does_its_work_every_time(clock):
    @functools.lru_cache(maxsize=1000)
    def chain(n):
        clock.work(1)
        return n > 1 and chain(n - 1)

    assert steps_and_habits(clock, chain, int) == (SIZES, Habit.CACHED)


def test_a_cache_behind_the_function_is_found(clock):
    inner = functools.cache(clock.work)
    assert steps_and_habits(clock, lambda n: inner(n), int) == (SIZES, Habit.CACHED)


def test_a_cache_of_the_users_own_leaves_only_first_calls(clock):
    memo = {}

    def remembering(n):
        if n not in memo:
            memo[n] = clock.work(n)

    assert steps_and_habits(clock, remembering, int) == ([None] * 5, Habit.REMEMBERS)


def test_a_memory_of_one_object_calls_for_fresh_inputs(clock):
    seen = []

    def by_identity(values):
        if not any(values is other for other in seen):
            seen.append(values)
            clock.work(len(values))

    assert steps_and_habits(clock, by_identity) == (SIZES, Habit.FASTER_ON_REUSE)


def test_a_slow_first_call_is_left_out(clock):
    loaded = []

    def importing(values):
        clock.work(len(values) if loaded else 10**5)
        loaded.append(True)

    probe = TimeProbe(Subject(importing, items, 0), clock)
    assert probe.read(Request(400, 400)).value == pytest.approx(400 * STEP)


def test_generators_are_consumed(clock):
    def generator(values):
        for _ in values:
            yield clock.work(1)

    assert steps_and_habits(clock, generator) == (SIZES, Habit.LAZY)
    lazy = steps_and_habits(clock, lambda values: map(clock.work, [1] * len(values)))
    assert lazy == (SIZES, Habit.LAZY)


def test_coroutines_and_async_generators_are_awaited(clock):
    async def coroutine(values):
        await asyncio.sleep(0)
        clock.work(len(values))

    async def generator(values):
        for _ in values:
            yield clock.work(1)

    assert steps_and_habits(clock, coroutine) == (SIZES, Habit.AWAITABLE)
    assert steps_and_habits(clock, generator) == (SIZES, Habit.AWAITABLE)


def test_pops_are_timed_in_runs_that_leave_the_size_much_the_same(clock):
    lengths = []

    def pop(heap):
        lengths.append(len(heap))
        heapq.heappop(heap)
        clock.work(0.1)

    steps, habits = steps_and_habits(clock, pop, lambda n: [0] * n, [4, 2**15])
    assert steps == [0.1, 0.1]
    assert Habit.TOUCHES_LITTLE in habits
    assert 2**15 * 0.99 < min(n for n in lengths if n > 4) < 2**15 - 100


def test_a_light_call_that_cannot_be_repeated_goes_back_to_fresh_inputs(clock):
    def close(connection):
        connection.execute("select 1")
        connection.close()
        clock.work(0.1)

    def make(n):
        return sqlite3.connect(":memory:")

    found = steps_and_habits(clock, close, make, [4, 2**15])
    assert found[1] == Habit.OPAQUE_INPUT
    assert found[0] == [0.1, 0.1]


def test_a_call_is_timed_again_after_a_long_collection(clock, monkeypatch):
    paused, pauses = Clock(), []
    monkeypatch.setattr(stopwatch.time, "process_time", lambda: paused.now)

    def work(values):
        clock.work(len(values))
        if pauses and (steps := pauses.pop()):
            gc.callbacks[-1]("start", None)
            clock.work(steps)
            # The collector's clock is not quite the stopwatch's.
            paused.work(1.01 * steps)
            gc.callbacks[-1]("stop", None)

    probe = TimeProbe(Subject(work, items, 0), clock)
    probe.read(Request(16, 16))
    pauses += [1000, 0]
    assert probe.read(Request(16, 16)).value == pytest.approx(16 * STEP)
    assert not pauses


def test_code_that_goes_through_all_it_has_ever_seen_is_noticed(clock):
    history = []

    def register(values):
        history.extend(values)
        clock.work(len(history))

    sizes = [2**k for k in range(2, 9)]
    assert Habit.SLOWS in steps_and_habits(clock, register, sizes=sizes)[1]


@pytest.mark.parametrize(
    ("waits", "queued", "expected"),
    [
        ([0, 0], 2.0, 1.0),
        ([0, 1], 0.0, 3.0),
        ([0, 1], 1.5, 1.5),
        ([None, None], 0.0, 3.0),
    ],
    ids=["pre-empted", "asleep", "both", "no sound count of waits"],
)
def test_time_lost_to_other_processes_is_left_out_but_sleep_is_not(
    monkeypatch, waits, queued, expected
):
    class Time:
        perf_counter = iter([0.0, 3.0]).__next__
        process_time = iter([0.0, 1.0]).__next__

    monkeypatch.setattr(stopwatch, "time", Time)
    monkeypatch.setattr(stopwatch, "_waits", iter(waits).__next__)
    monkeypatch.setattr(stopwatch, "_queued", iter([0.0, queued]).__next__)
    assert stopwatch.stopwatch(lambda: None) == expected


def test_the_collectors_pauses_are_kept_apart(clock, monkeypatch):
    def pause(phase, _):
        clock.work(5 * (phase == "start"))

    def collect(n):
        clock.work(n)
        gc.callbacks.append(pause)
        gc.collect(0)
        gc.callbacks.remove(pause)

    monkeypatch.setattr(
        stopwatch, "time", SimpleNamespace(process_time=lambda: clock.now)
    )
    reading = TimeProbe(Subject(collect, int, 0), clock).read(Request(200, 200))
    assert (reading.value, reading.collecting) == pytest.approx((200 * STEP, 5 * STEP))
