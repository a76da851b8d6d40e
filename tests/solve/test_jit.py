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
    for _ in range(300):
        compiler.expect(1e-3, 200)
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
