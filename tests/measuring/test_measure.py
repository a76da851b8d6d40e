"""Real workers. Nothing here depends on how long anything takes."""

import contextlib
import copyreg
import ctypes
import functools
import gc
import importlib.util
import itertools
import mmap
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import psutil
import pytest

import leastwise as lw
from leastwise.measuring.experiment import Experiment
from leastwise.measuring.inputs import INPUTS
from leastwise.measuring.protocol import Request, SizeFailed

SIZES = [8, 16, 32, 64, 128, 256]
posix = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")


def counts(func, make="n", metric="steps", sizes=SIZES, **options):
    found = lw.measure(func, make, metric=metric, sizes=sizes, budget=300, **options)
    return found, [repeats[0] for repeats in found.values]


def rises(values):
    return np.diff(values).tolist()


def test_steps_are_exact_for_a_closure():
    extra = 3

    def loop(n):
        for _ in range(n + extra):
            pass

    found, steps = counts(loop)
    assert rises(steps) == rises([2 * n for n in SIZES])
    assert (found.name, found.unit) == ("loop", "steps")


def test_time_keeps_every_repeat_and_prints_nothing(capfd):
    found = lw.measure(lambda n: os.write(1, b"noise"), "n", sizes=[1, 2], budget=300)
    assert found.sizes == (1, 2)
    assert all(len(repeats) >= 5 and min(repeats) > 0 for repeats in found.values)
    assert capfd.readouterr() == ("", "")


def test_memory_is_the_peak_beyond_the_input_with_numpy_included():
    sizes = [10**4, 10**5, 10**6]
    _, peaks = counts(lambda array: float((array * 2).sum()), "array", "memory", sizes)
    assert peaks == pytest.approx([8 * n for n in sizes], rel=0.03)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's peak resident size")
def test_memory_outside_pythons_allocator_is_seen():
    def mapped(n):
        with mmap.mmap(-1, n) as pages:
            for at in range(0, n, 4096):
                pages[at] = 1

    found, peaks = counts(mapped, "n", "memory", [4096, 2**24, 2**25])
    assert peaks == pytest.approx([2**24, 2**25], rel=0.1)
    assert "outside Python's allocator" in found.notes[0]


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs Valgrind")
def test_instructions_see_inside_c():
    _, count = counts(sum, "floats", "instructions", [1000, 10_000, 20_000])
    assert (count[2] - count[1]) / (count[1] - count[0]) == pytest.approx(10 / 9, 0.02)


def test_instructions_without_valgrind_say_what_to_install(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(lw.LeastwiseError, match="needs Valgrind"):
        lw.measure(sum, "floats", metric="instructions")


def test_a_cache_of_the_users_own_is_beaten_by_new_processes():
    memo = {}

    def chain(n):
        if n not in memo:
            memo[n] = n > 0 and chain(n - 1)

    found, steps = counts(chain, sizes=[4, 8, 16, 32])
    assert found.sizes == (8, 16, 32)
    assert rises(steps) == [2 * 8, 2 * 16]


def test_a_recursive_lru_cache_that_cannot_be_imported_is_sent():
    @functools.cache
    def fib(n):
        return n if n < 2 else fib(n - 1) + fib(n - 2)

    assert rises(counts(fib)[1]) == rises(SIZES)


def test_a_module_that_the_worker_cannot_import_is_sent_by_value(tmp_path, monkeypatch):
    (tmp_path / "code.py").write_text("def f(n):\n    for _ in range(n):\n        pass")
    spec = importlib.util.spec_from_file_location("nowhere", tmp_path / "code.py")
    monkeypatch.setitem(sys.modules, "nowhere", importlib.util.module_from_spec(spec))
    spec.loader.exec_module(sys.modules["nowhere"])
    assert rises(counts(sys.modules["nowhere"].f)[1]) == rises([2 * n for n in SIZES])


CONFIGURABLE = """
PASSES, TABLE, READY = 1, [], False

def rows(n):
    return range(n)

def scan(n):
    global READY
    if not READY:
        TABLE.append(0)
        READY = True
    for _ in rows(n * PASSES + TABLE[0]):
        pass
"""


@pytest.mark.parametrize("wrapped", [False, True])
def test_what_was_patched_in_a_module_reaches_the_worker(
    tmp_path, monkeypatch, wrapped
):
    (tmp_path / "configurable.py").write_text(CONFIGURABLE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "configurable", raising=False)
    module = importlib.import_module("configurable")
    module.scan(1)
    module.PASSES, module.rows = 3, lambda n: range(5 * n)
    _, steps = counts((lambda n: module.scan(n)) if wrapped else module.scan)
    assert rises(steps) == rises([2 * 3 * 5 * n for n in SIZES])


def test_the_callers_own_process_is_left_as_it_was(capfd):
    state = random.getstate()
    assert counts(print, "random", isolate=False)[0].sizes == tuple(SIZES)
    assert random.getstate() == state
    assert gc.isenabled()
    assert capfd.readouterr().out == ""


def test_several_arguments_are_spread():
    def product(rows, columns=1):
        for _ in range(rows * columns):
            pass

    steps = counts(product, lambda n: lw.args(n, columns=3))[1]
    assert rises(steps) == rises([2 * 3 * n for n in SIZES])
    with pytest.raises(lw.LeastwiseError, match=r"builder return lw\.args"):
        counts(lambda first, second: None)


def test_any_running_total_is_a_metric():
    queries = []

    def page(n):
        queries.extend(["select"] * (n + 1))

    assert counts(page, metric=lambda: len(queries))[1] == [n + 1 for n in SIZES]


@pytest.mark.parametrize(
    ("total", "told"),
    [(list, "no number"), (itertools.count(0, -1).__next__, "never falls")],
)
def test_a_metric_that_is_no_running_total_is_refused(total, told):
    with pytest.raises(lw.LeastwiseError, match=told):
        counts(abs, metric=total)


def breaking(action):
    return lambda n: action() if n > 200 else None


@pytest.mark.parametrize(
    ("action", "told"),
    [
        (lambda: os._exit(7), "crashed (exit status 7)"),
        (lambda: sys.exit(1), "raised SystemExit"),
        (lambda: (lambda f: f(f))(lambda f: f(f)), "raised RecursionError"),
        (lambda: bytes(2**60), "raised MemoryError"),
        (lambda: {}["absent"], '{}["absent"]'),
        (lambda: (b"x" * 3 * 10**8, time.sleep(200)), "memory cap of 200 MB"),
        pytest.param(lambda: ctypes.string_at(0), "Segmentation fault", marks=posix),
    ],
)
def test_trouble_at_one_size_keeps_the_smaller_ones(action, told):
    found, _ = counts(breaking(action), max_memory=2e8)
    assert found.sizes == tuple(SIZES[:-1])
    assert "n = 256" in found.notes[-1]
    assert told in found.notes[-1]


def test_an_exception_from_the_start_is_raised_with_its_size_and_traceback():
    with pytest.raises(lw.LeastwiseError) as caught:
        lw.measure(len, lambda n: 1 / 0, budget=300)
    assert "Building the input at n = 4 raised ZeroDivisionError" in str(caught.value)
    assert "test_measure.py" in str(caught.value)
    assert "subject.py" not in str(caught.value)


def test_a_hang_ends_the_worker():
    experiment = Experiment.of(lambda n: time.sleep(600), "n", {})
    meter = experiment.meter(experiment.job)
    before = set(psutil.Process().children())
    meter.start(300)
    assert set(psutil.Process().children()) > before
    with pytest.raises(SizeFailed, match="n = 4 timed out"):
        meter.read(Request(4, 4), 0.1)
    assert set(psutil.Process().children()) == before


@posix
def test_a_hang_in_the_callers_own_process_is_cut_short():
    def stubborn(n):
        while True:
            with contextlib.suppress(Exception):
                threading.Event().wait()

    experiment = Experiment.of(stubborn, "n", {"isolate": False})
    meter, handler = experiment.meter(experiment.job), signal.getsignal(signal.SIGALRM)
    meter.start(300)
    with pytest.raises(SizeFailed, match="n = 4 timed out"):
        meter.read(Request(4, 4), 0.1)
    assert signal.getsignal(signal.SIGALRM) == handler


@posix
def test_the_workers_standard_error_is_capped():
    def shout(n):
        for _ in range(3):
            os.write(2, bytes(2**21))
            while os.fstat(2).st_size > 2**20:
                time.sleep(0.01)

    assert counts(shout, sizes=[1])[0].sizes == (1,)


SCRIPT = """
import os, signal, time
import leastwise as lw

def work(n):
    if n > 100:
        open("pid", "w").write(str(os.getpid()))
        os.kill(os.getppid(), signal.SIGINT)
        time.sleep(600)

signal.signal(signal.SIGINT, signal.default_int_handler)
print(lw.measure(work, "n", budget=300).sizes)
"""


@posix
def test_ctrl_c_in_a_script_keeps_the_measurements_and_leaves_no_process(tmp_path):
    output = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=tmp_path)
    assert output == b"(4, 8, 16, 32, 64)\n"
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))


@pytest.mark.parametrize("name", INPUTS)
def test_built_in_inputs_have_the_size_and_follow_the_seed(name):
    def built(seed):
        seen = []
        counts(seen.append, name, sizes=[50], isolate=False, seed=seed)
        return seen[0]

    first = built(1)
    assert (first if name == "n" else len(first)) == 50
    assert np.array_equal(first, built(1))
    fixed = name in ("n", "sorted", "reversed", "equal")
    assert np.array_equal(first, built(2)) == fixed


@pytest.mark.parametrize(
    ("arguments", "options", "told"),
    [
        (([1], "n"), {}, "without calling it"),
        ((len,), {}, "must build an input"),
        ((len, [1, 2]), {}, "must build an input"),
        ((len, "randm"), {}, "Did you mean 'random'"),
        ((len, "n"), {"metric": "memroy"}, "Did you mean 'memory'"),
        ((len, "n"), {"buget": 1}, "Did you mean 'budget'"),
        ((len, "n"), {"budget": 0}, "above zero"),
        ((len, "n"), {"budget": float("nan")}, "above zero"),
        ((len, "n"), {"sizes": 100}, "must be a list"),
        ((len, "n"), {"sizes": []}, "empty"),
        ((len, "n"), {"sizes": [10, -1]}, "-1 is not a size"),
        ((len, "n"), {"sizes": range(1, 10**12)}, "over 10,000 sizes"),
        ((len, "n"), {"seed": "a"}, "whole number"),
        ((len, "n"), {"metric": "instructions", "isolate": False}, "isolation"),
    ],
)
def test_bad_arguments_name_the_cause(arguments, options, told):
    with pytest.raises(lw.LeastwiseError, match=told):
        lw.measure(*arguments, **options)


def test_a_failure_comes_back_even_if_pickle_has_been_taught_tracebacks(monkeypatch):
    def with_context(error):
        return (
            SizeFailed,
            (error.stop, error.text),
            {"deep": error.__context__ and (lambda: 0)},
        )

    monkeypatch.setitem(copyreg.dispatch_table, SizeFailed, with_context)
    assert "raised KeyError" in counts(breaking(lambda: {}[0]))[0].notes[-1]
