import json
import os
import re
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from leastwise.cli.main import main
from leastwise.growth.guard import check_bound
from tests.measuring.pretend import experiment_on, made_of

CODE = """
import os
print("at import")

def square(n):
    print("in the call")
    os.write(1, b"from C")
    return bytes(n * n)

def line(n):
    return bytes(300 * n)

def twice(n):
    return 2 * n

LIMIT = 3
"""
EXACT = "--metric memory --sizes 64,128,256,512,1k,2k,4k --budget 600"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "code.py").write_text(CODE)
    (tmp_path / "broken.py").write_text("import absent_package")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "unused")


def run(line, *more):
    return CliRunner().invoke(main, [*line.split(), *more])


def test_json_survives_printing_and_saved_series_are_read_back():
    done = run(f"measure code.py:square code.py:line --input n {EXACT} --json --save s")
    document = json.loads(done.stdout)
    found = [(one["name"], one["best"]) for one in document["series"]]
    assert found == [("square", "n^2"), ("line", "n")]
    assert document["crossovers"][0]["above"] == pytest.approx(300, rel=0.05)
    again = json.loads(run("classify s --json").stdout)
    assert again["series"][0]["values"] == document["series"][0]["values"]


def test_a_later_mistake_loses_no_earlier_series(tmp_path):
    done = run(f"measure code.py:line code.py:absent --input n {EXACT} --save s")
    assert done.exit_code == 2
    assert done.stdout.splitlines()[1].split()[:2] == ["line", "O(n)"]
    assert (tmp_path / "s").exists()


def test_several_inputs_are_named():
    done = run(f"measure code.py:line --input n --input code.py:twice {EXACT}")
    assert "line on n" in done.stdout
    assert "line on twice" in done.stdout


def test_a_file_in_a_package_may_use_relative_imports(tmp_path):
    (tmp_path / "package").mkdir()
    (tmp_path / "package/__init__.py").write_text("WIDTH = 100")
    (tmp_path / "package/rows.py").write_text(
        "from . import WIDTH\nrows = lambda n: bytes(WIDTH * n)"
    )
    assert "O(n)" in run(f"measure package/rows.py:rows --input n {EXACT}").stdout


@pytest.mark.parametrize(
    ("options", "status"),
    [("--at-most n^2", 0), ("--at-most n", 1), ("--at-most n --sizes 1,2", 3)],
)
def test_a_bound_sets_the_exit_status(options, status):
    assert (
        run(f"measure code.py:square --input n {EXACT} {options}").exit_code == status
    )


@pytest.mark.skipif(os.name != "posix", reason="uses a POSIX shell")
def test_a_command_is_measured():
    done = run(
        f"measure {EXACT} --json --command", "cat {file}", "--setup", "seq {n} > {file}"
    )
    (series,) = json.loads(done.stdout)["series"]
    assert (series["name"], series["unit"]) == ("cat {file}", "bytes")


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ("", "Give FILE.py:FUNCTION"),
        ("code.py:square", "--input random"),
        ("code.py --input n", "does not name a function"),
        ("absent.py:f --input n", "no file absent.py"),
        ("code.py:sqare --input n", "Did you mean 'square'"),
        ("code.py:LIMIT --input n", "not a function"),
        ("broken.py:f --input n", "absent_package"),
        ("code.py:square --input words", "TypeError"),
        ("code.py:square --input n --setup ls", "--setup is for --command"),
        ("code.py:square --input n --sizes 1,000,2,000", "Commas separate"),
        ("code.py:square --input n --sizes many", "no size"),
        ("--command ls", "{n}"),
        ("--command {n} --metric steps", "Python function"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(arguments, told):
    done = run(f"measure {arguments} --budget 600")
    assert (done.exit_code, done.stdout) == (2, "")
    assert told in done.stderr


def test_a_batch_goes_on_past_a_broken_file_and_says_which_passed():
    functions = "broken.py:f code.py:line code.py:square"
    done = run(f"measure {functions} --input n {EXACT} --at-most n")
    rows = [line.split()[:2] for line in done.stdout.splitlines()[1:4]]
    assert rows == [["f", "undecided"], ["line", "passed"], ["square", "EXCEEDED"]]
    assert "absent_package" in done.stdout
    assert done.exit_code == 1
    assert run(f"measure broken.py:f code.py:line --input n {EXACT}").exit_code == 2


def test_the_page_names_the_input_and_the_guilty_line(tmp_path):
    (tmp_path / "pairs.py").write_text(
        "def f(v):\n    return [a for a in v for _ in v]"
    )
    options = "--metric steps --sizes 8,16,32,64,128,256 --budget 600 --at-most n"
    assert (
        run(f"measure pairs.py:f --input few {options} --report a.html").exit_code == 1
    )
    html = (tmp_path / "a.html").read_text("utf-8")
    assert "return [a for a in v for _ in v]" in html
    assert "was made by: few" in html


@pytest.mark.parametrize("functions", ["code.py:square", "code.py:square code.py:line"])
def test_the_page_holds_all_the_evidence_that_was_printed(functions, monkeypatch):
    def pretended(experiment, *_):
        machine = made_of(lambda n: {"scan": (n, 1e-8 * n * n)})
        return check_bound(replace(experiment_on(machine), name=experiment.name), "n")

    monkeypatch.setattr("leastwise.cli.measure.check_bound", pretended)
    done = run(f"measure {functions} --input n --at-most n --report page.html")
    assert done.exit_code == 1
    html = Path("page.html").read_text("utf-8")
    seen = re.findall(r"[\d,]+ runs of .*", done.stdout)
    beyond = re.findall(r"[\d,.]+×$", done.stdout, re.MULTILINE)
    assert len(beyond) == 10 * len(seen) > 0
    assert html.count("beyond n<") == len(seen)
    assert all(f">{part}<" in html for part in seen + beyond)
