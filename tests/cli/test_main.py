import os
import subprocess
import sys

import click
import pytest

from leastwise.cli.main import main

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def run(*arguments, env=(), **streams):
    return subprocess.run(
        [sys.executable, "-m", "leastwise", *map(str, arguments)],
        env={**os.environ, **dict(env)},
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams},
    )


@pytest.fixture
def quadratic(tmp_path):
    rows = [f"東京,{n},{3e-9 * n * n}" for n in (16, 64, 256, 1024, 4096, 16384)]
    path = tmp_path / "timings.csv"
    path.write_text("\n".join(["name,n,seconds", *rows]), encoding="utf-8")
    return path


@linux_only
@pytest.mark.parametrize(
    ("options", "status"),
    [(["--at-most", "n^3"], 0), (["--at-most", "n", "--json"], 1), (["--help"], 141)],
)
def test_a_closed_pipe_leaves_the_status_to_the_bound(quadratic, options, status):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        done = run("classify", quadratic, *options, stdout=pipe, stderr=pipe)
    assert done.returncode == status


@linux_only
@pytest.mark.parametrize("command", ["classify", "--help"])
def test_a_full_device_is_told_without_a_traceback(quadratic, command):
    with open("/dev/full", "wb") as full:
        done = run(command, quadratic, stdout=full)
    assert done.returncode == 2
    assert done.stderr.startswith(b"Error: Cannot write the output: No space")


def test_redirected_output_is_utf_8(quadratic):
    done = run("classify", quadratic, env={"PYTHONIOENCODING": "cp1252"})
    assert done.stdout.decode().startswith("東京: O(n^2)")


def test_click_is_told_to_leave_patterns_alone(monkeypatch):
    monkeypatch.setattr(click.Group, "main", lambda self, **options: options)
    assert main.main() == {"windows_expand_args": False}
