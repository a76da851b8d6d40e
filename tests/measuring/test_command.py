import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time

import psutil
import pytest

import leastwise as lw
from leastwise.measuring.experiment import Experiment
from leastwise.measuring.probes.shell import substitute
from leastwise.measuring.protocol import Request, SizeFailed

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses a POSIX shell")
AWKWARD = 'it\'s a "$HOME" `x`; *'


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The folder for temporary files, with a name that needs quoting."""
    folder = tmp_path / AWKWARD
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.mark.parametrize("form", ["{file}", "'{file}'", '"{file}"', "''{file}\"\""])
def test_values_reach_the_program_whole_inside_any_quotes(form):
    script = substitute(f"printf %s {form}", {"file": AWKWARD})
    assert subprocess.check_output(script, shell=True, text=True) == AWKWARD


def test_other_braces_are_left_alone():
    script = "awk '{print $1}' ${n} {a,b} {n}"
    assert substitute(script, {"n": 5}) == "awk '{print $1}' ${n} {a,b} 5"


def test_set_up_runs_before_every_run_and_files_are_removed(scratch):
    command = lw.Command("wc -l < {file} >> log && rm {file}", "seq {n} > {file}")
    found = lw.measure(command, sizes=[3, 7], budget=300)
    assert found.sizes == (3, 7)
    assert set((scratch.parent / "log").read_text().split()) == {"3", "7"}
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("metric", ["time", "memory"])
def test_a_failing_command_shows_its_status_and_standard_error(scratch, metric):
    with pytest.raises(lw.LeastwiseError, match=r"(?s)exit status 3.*error:\nno 4"):
        lw.measure(lw.Command("echo no {n} >&2; exit 3"), metric=metric, budget=300)
    assert not list(scratch.iterdir())


def test_a_time_out_ends_the_whole_process_group(scratch):
    command = lw.Command("(sleep 600 & echo $! > pid); test {n} = 1 || sleep 600")
    experiment = Experiment.of(command, None, {"metric": "memory"})
    meter = experiment.meter(experiment.job)
    meter.start(300)
    meter.read(Request(1, 1), 300)
    orphan = psutil.Process(int((scratch.parent / "pid").read_text()))
    with pytest.raises(SizeFailed, match="timed out"):
        meter.read(Request(2, 1), 0.1)
    while orphan.is_running() and not _is_zombie(orphan):
        assert time.time() - orphan.create_time() < 120
    assert not list(scratch.iterdir())


def _is_zombie(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_peak_memory_is_the_commands_own():
    python = f"{shlex.quote(sys.executable)} -S -c 'b\"x\" * {{n}}'"
    command = lw.Command(f"test {{n}} = 1 || {python}")
    found = lw.measure(
        command, metric="memory", sizes=[1, 10**7, 5 * 10**7], budget=300
    )
    (shell,), (small,), (large,) = found.values
    assert shell < 5e6
    assert large - small == pytest.approx(4e7, rel=0.05)


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs Valgrind")
def test_instructions_include_the_processes_that_the_shell_starts(scratch):
    command = lw.Command("seq {n}")
    found = lw.measure(command, metric="instructions", sizes=[1, 10**5], budget=300)
    assert found.values[1][0] - found.values[0][0] > 10**6


def test_a_command_without_the_size_is_refused():
    with pytest.raises(lw.LeastwiseError, match=r"Put \{n\}"):
        lw.Command("sort {file}", "seq 100 > {file}")


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs Valgrind")
def test_a_fork_does_not_count_its_parents_instructions_again(scratch):
    work = "i=0; while [ $i -lt 2000 ]; do i=$((i + 1)); done"
    command = lw.Command(
        f"{work}; i=0; while [ $i -lt {{n}} ]; do (i=0); i=$((i + 1)); done"
    )
    found = lw.measure(command, metric="instructions", sizes=[1, 5], budget=300)
    assert found.values[1][0] < 1.05 * found.values[0][0]


def test_processor_time_leaves_out_sleep(scratch):
    found = lw.measure(lw.Command("sleep 0.{n}"), metric="cpu", sizes=[3], budget=1.5)
    assert 0 < min(found.values[0]) < 0.15


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux adopts orphans")
@pytest.mark.parametrize(("metric", "least"), [("cpu", 0.99), ("memory", 2e8)])
def test_the_pool_of_a_python_program_is_counted(tmp_path, metric, least):
    (script := tmp_path / "program.py").write_text(
        "import multiprocessing, time\n"
        "def work():\n"
        "    held = b'x' * 200_000_000\n"
        "    while time.process_time() < 1: pass\n"
        "if __name__ == '__main__':\n"
        "    with multiprocessing.Pool(1) as pool: pool.apply(work)\n"
    )
    command = lw.Command(shlex.join([sys.executable, str(script)]) + " {n}")
    found = lw.measure(command, metric=metric, sizes=[1], budget=30)
    assert min(found.values[0]) > least
