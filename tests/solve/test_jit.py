import os
import subprocess
import sys

import pytest

from leastwise.solve.jit import Compiler, single_job


@pytest.fixture
def compiler(monkeypatch):
    monkeypatch.delenv("LEASTWISE_COMPILE", raising=False)
    return Compiler()


def test_many_small_fits_earn_compilation(compiler):
    compiler.expect(1e-3, 200)
    assert not compiler.on
    for _ in range(2_000):
        compiler.expect(1e-3, 200)
    assert compiler.on


def test_a_large_fit_earns_it_for_the_next_one(compiler):
    compiler.begin()
    compiler.expect(0.05, 1e7)
    assert not compiler.on
    compiler.begin()
    assert compiler.on


def test_a_single_job_compiles_only_if_it_would_run_for_seconds(compiler):
    with single_job():
        compiler.expect(1.0, 1e8)
        assert not compiler.on
        compiler.expect(10.0, 1e9)
        assert compiler.on


def test_a_small_table_loads_nothing_heavy(monkeypatch):
    monkeypatch.delenv("LEASTWISE_COMPILE", raising=False)
    script = (
        "import sys, leastwise as lw\n"
        "x = list(range(1, 41)); y = [v % 7 + v for v in x]\n"
        "lw.fit(x, y).summary(); lw.select(x, y).summary(); lw.descend(x, y)\n"
        "print({'numba', 'pandas', 'matplotlib', 'scipy.stats'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output == "set()\n"


COLD = """
import time, numpy as np, leastwise as lw
from leastwise.solve import one_call
from leastwise.solve.jit import compiler
from leastwise.solve.jit.background import background

compiler.on = True
x = np.arange(50.0)
groups = lw.fit(x, 2 * x, by=x // 10)
assert np.allclose(groups["m"], 2)
lw.fit(x, x % 7)
assert not one_call._solve_rows.machine_code.signatures, "the caller compiled it"
background.stop()

from leastwise.solve.grouped import keys
while not keys._extremes.machine_code.signatures:
    keys.number_values(np.arange(5))
    time.sleep(0.05)
assert sum(keys._extremes.machine_code.stats.cache_hits.values()) == 1
print(background.child.pid)
"""


def test_an_empty_cache_is_filled_by_a_child_that_does_not_outlive_us(
    tmp_path, monkeypatch
):
    monkeypatch.delenv("LEASTWISE_COMPILE", raising=False)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    child = subprocess.check_output([sys.executable, "-c", COLD], timeout=300)
    with pytest.raises(ProcessLookupError):
        os.kill(int(child), 0)
