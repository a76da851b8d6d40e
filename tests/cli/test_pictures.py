from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

from leastwise.cli.main import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"{2**k},{4**k * (1 + k % 3 / 50) / 1e6}\n" for k in range(8))
    Path("t.csv").write_text("size,seconds\n" + rows)
    return lambda line: CliRunner().invoke(main, line.split())


def text(name):
    return Path(name).read_text(encoding="utf-8")


def frames(name):
    with Image.open(name) as image:
        return image.n_frames


def test_fit_writes_each_of_its_pictures(run):
    result = run(
        "fit t.csv --plot p.svg --errors squares --level 0.8 --hc3 --report r.html "
        "--landscape l.svg --pair b m --animate a.gif --sweep b --frames 4"
    )
    assert result.exit_code == 0, result.output
    assert "squared errors" in text("p.svg")
    assert all(part in text("r.html") for part in ("80% prediction", "80% low", "HC3"))
    assert "cost landscape" in text("l.svg")
    assert frames("a.gif") == 4


def test_descend_writes_the_rates_and_the_animation(run):
    result = run("descend t.csv --plot-rates p.svg --animate a.gif --frames 3")
    assert result.exit_code == 0, result.output
    assert "too large" in text("p.svg")
    assert frames("a.gif") == 3


def test_classify_writes_a_report(run):
    assert run("classify t.csv --report r.html").exit_code == 0
    assert "O(n²)" in text("r.html")


@pytest.mark.parametrize(
    "line",
    [
        "measure absent.py:f --plot p.jpg",
        "select t.csv --report t.csv",
        "fit t.csv --landscape l",
        "descend t.csv --animate a.png",
    ],
)
def test_a_wrong_ending_is_refused_before_any_work(run, line):
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "must end in" in result.stderr
