"""Fits under thread limits, from many threads, after fork and with nowhere to write."""

import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import leastwise as lw
from leastwise.solve import threads
from leastwise.solve.jit import compiler

rng = np.random.default_rng(0)
X = rng.uniform(1, 9, (300_001, 3))
Y = X @ [1, 2, 3] + rng.normal(size=len(X))
KEYS = rng.integers(0, 2500, len(X))


def grouped(model):
    table = lw.fit(X[:, 0], Y, model, by=KEYS)
    return np.array([table[name] for name in list(table)[:-1]]).tobytes()


WORK = {
    "line": lambda: lw.fit(X[:, 0], Y).stderr,
    "plane": lambda: lw.fit(X, Y, weights=X[:, 0]).params,
    "poly5": lambda: lw.fit(X[:, 0], Y, "poly5").params,
    "power": lambda: lw.fit(X[:, 2], Y, "power").params,
    "lines by group": lambda: grouped("line"),
    "quadratics by group": lambda: grouped("quadratic"),
}


@pytest.fixture(autouse=True)
def unlimited(monkeypatch):
    for name in threads.LIMITS:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(compiler, "on", True)


def run(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("work", WORK)
def test_every_bit_is_the_same_on_any_number_of_threads(work, monkeypatch):
    results = []
    for count in (1, 2, 7):
        monkeypatch.setenv("LEASTWISE_NUM_THREADS", str(count))
        results.append(WORK[work]())
    assert results[0] == results[1] == results[2]


def test_fits_from_many_threads_at_once(monkeypatch):
    monkeypatch.setenv("LEASTWISE_NUM_THREADS", "3")
    jobs = list(WORK.values())
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda job: job(), jobs * 3))
    assert together == [job() for job in jobs] * 3


@pytest.mark.parametrize("name", threads.LIMITS)
def test_a_limit_of_one_keeps_work_on_the_callers_thread(name, monkeypatch):
    monkeypatch.setenv(name, "1")
    monkeypatch.setattr(threads, "_pool", lambda _: pytest.fail("used a pool"))
    assert set(threads.in_parallel(lambda _: threading.get_ident(), range(99))) == {
        threading.get_ident()
    }
    WORK["lines by group"]()


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, 8),
        ({"OMP_NUM_THREADS": "4,2"}, 4),
        ({"OMP_NUM_THREADS": "4", "MKL_NUM_THREADS": "3"}, 3),
        ({"OMP_NUM_THREADS": "64"}, 8),
        ({"OMP_NUM_THREADS": "1", "LEASTWISE_NUM_THREADS": "5"}, 5),
        ({"OMP_NUM_THREADS": "", "MKL_NUM_THREADS": "0", "NUMBA_NUM_THREADS": "x"}, 8),
    ],
)
def test_the_least_limit_holds_unless_ours_is_set(settings, expected, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    assert threads.thread_count() == expected


PRELUDE = """
import faulthandler, os, threading, time, numpy as np, leastwise as lw
x, y = np.random.default_rng(0).normal(size=(2, 600_000))
def is_right():
    return abs(lw.fit(x, y).params["m"] - np.polyfit(x, y, 1)[0]) < 1e-14
"""
FORKING = """
assert is_right()
from numba.core.compiler_lock import global_compiler_lock
from leastwise.solve.jit import Kernel
compiling = threading.Event()
def keep_busy():
    with global_compiler_lock:
        compiling.set()
        time.sleep(0.2)
    while True:
        lw.fit(x, y)
threading.Thread(target=keep_busy, daemon=True).start()
compiling.wait()
for attempt in range(3):
    if (child := os.fork()) == 0:
        faulthandler.dump_traceback_later(100, exit=True)
        os._exit(not (is_right() and (attempt or Kernel(lambda n: n)(1))))
    assert os.waitpid(child, 0)[1] == 0
print("done", flush=True)
os._exit(0)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_a_child_forked_while_another_thread_fits_or_compiles():
    settings = {"LEASTWISE_COMPILE": "always", "LEASTWISE_NUM_THREADS": "3"}
    assert run(PRELUDE + FORKING, **settings) == "done"


def test_a_thread_can_fit_after_the_main_thread_has_ended():
    late = "lambda: (threading.main_thread().join(), print(is_right()))"
    code = f"{PRELUDE}threading.Thread(target={late}).start()"
    assert run(code, LEASTWISE_COMPILE="never", LEASTWISE_NUM_THREADS="3") == "True"


def test_kernels_compile_where_no_cache_can_be_written(tmp_path):
    package = tmp_path / "leastwise"
    without_caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(lw.__file__).parent, package, ignore=without_caches)
    # A file in each folder's place stops even root, whom permissions do not.
    blocked = package / "solve" / "__pycache__"
    blocked.touch()
    (package / "solve" / "jit" / "__pycache__").touch()
    code = """
import sys, numpy as np, leastwise as lw
from leastwise.solve.jit import compiler
fit = lw.fit([1.0, 2.0, 3.0], [3.0, 5.0, 7.0])
compiler.on = True
print(lw.__file__, fit.predict(np.arange(1e5))[4], "numba" in sys.modules)
"""
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    printed = run(code, PYTHONPATH=str(tmp_path), **nowhere)
    assert printed == f"{package / '__init__.py'} 9.0 True"
    assert not list(tmp_path.rglob("*.nbc"))
