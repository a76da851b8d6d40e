import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from leastwise.cli.main import main
from leastwise.tables.files.streamed import StreamedTable

EXAMPLES = Path(__file__).parents[2] / "examples"
LINE = "size,cost\n1,2\n2,3\n3,5\n4,6\n"
WIDE = "size,cost,sd\n1,2,1\n2,3,1\n3,5,2\n4,6,2\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def fit(text, *arguments):
        Path("data.csv").write_text(text)
        return CliRunner().invoke(main, ["fit", "data.csv", *arguments])

    return fit


def params(result):
    assert result.exit_code == 0, result.output
    return list(json.loads(result.stdout)["params"].values())


def test_text_has_the_equation_the_picture_and_the_prediction(run):
    result = run(LINE, "--predict", "10", "--level", "0.9")
    assert result.stderr == "Taking 'size' as x and 'cost' as y.\n"
    assert result.stdout.startswith("cost = 1.4*size + 0.5\n")
    assert "cost against size" in result.stdout
    assert "90% low" in result.stdout
    assert "10  14.5    11.24     17.76  outside the data" in result.stdout
    assert "size from 1 to 4" in result.stdout


def test_json_has_the_names_of_the_attributes_and_null_for_nan(run):
    document = json.loads(run("x,y\n1,1\n,8\n2,3\n", "--json", "--predict", "5").stdout)
    assert document["params"] == {"m": 2, "b": -1}
    assert document["stderr"] == {"m": None, "b": None}
    assert (document["n_obs"], document["n_dropped"]) == (2, 1)
    assert document["predictions"][0]["value"] == 9


@pytest.mark.parametrize(
    "arguments",
    [
        ["--x", "SIZE", "--y", "2"],
        ["cost = m*size + b"],
        ["y = m*x + b", "--x", "size", "--y", "cost"],
        ["y = m*size + b", "--y", "cost"],
        ["--x", "size", "--y", "cost", "--solver", "descent"],
    ],
)
def test_columns_are_chosen_by_option_or_by_equation(run, arguments):
    assert params(run(WIDE, *arguments, "--json")) == pytest.approx([1.4, 0.5])


def test_x_and_y_in_an_equation_stand_for_the_only_two_columns(run):
    assert params(run(LINE, "y = m*x + b", "--json")) == pytest.approx([1.4, 0.5])


@pytest.mark.parametrize(("option", "power"), [("--sigma", -1), ("--weights", 0.5)])
def test_a_column_of_weights_is_neither_x_nor_y(run, option, power):
    roots = np.array([1.0, 1, 2, 2]) ** power
    expected = np.polyfit([1, 2, 3, 4], [2, 3, 5, 6], 1, w=roots)
    assert params(run(WIDE, option, "SD", "--json")) == pytest.approx(expected)


def test_start_chooses_among_minima(run):
    result = run("x,y\n1,4\n2,8\n3,12\n", "y = a^2*x", "--start", "a=-3", "--json")
    assert params(result) == pytest.approx([-2])


def test_huber_resists_an_outlier(run):
    rows = "".join(f"{x},{2 * x + x % 2 / 10 + 90 * (x == 19)}\n" for x in range(20))
    assert params(run(rows, "--loss", "huber", "--json"))[0] == pytest.approx(2, 0.01)


def test_files_are_written(run):
    result = run(LINE, "--save", "a.json", "--plot", "a.png", "--report", "a.html")
    assert result.exit_code == 0, result.output
    assert json.loads(Path("a.json").read_text())["leastwise"] == "fit"
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    assert "<svg" in Path("a.html").read_text()


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (WIDE, [], "'size', 'cost', 'sd'"),
        (LINE, ["quadratc"], "'quadratic'"),
        (LINE, ["--x", "1", "--y", "size"], "both x and y"),
        (WIDE, ["cost = m*size", "--x", "sd"], "uses neither"),
        (LINE, ["--level", "95"], "between 0 and 1"),
        (LINE, ["power", "--start", "k"], "NAME=VALUE"),
        (LINE, ["--epochs", "5"], "--solver descent"),
        (LINE, ["--predict", "warm"], "not a number"),
        (LINE, ["--save", "data.csv"], "overwrite"),
    ],
)
def test_bad_input_gets_one_message(run, text, arguments, message):
    result = run(text, *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert Path("data.csv").read_text() == text


def test_a_large_file_is_not_read_again_for_remarks_or_picture(run, monkeypatch):
    noise = np.random.default_rng(0).normal(size=50_000)
    text = "".join(f"{x},{(x / 1e4) ** 2 + e:.3f}\n" for x, e in enumerate(noise))
    finished, batches = [], StreamedTable.batches

    def counted(table, names):
        yield from batches(table, names)
        finished.append(names)

    monkeypatch.setattr(StreamedTable, "batches", counted)
    output = run("x,y\n" + text, "--save", "fit.json").stdout
    assert len(finished) == 1
    assert "The residuals curve with x" in output
    assert "rows spread over the data" in output
    assert "of 50,000 rows are drawn" in output


def test_a_small_file_loads_nothing_heavy():
    script = (
        "import sys; from leastwise.cli.main import main;"
        "main(['fit', sys.argv[1], '--predict', '60'], standalone_mode=False);"
        "heavy = {'numba', 'pandas', 'scipy.stats', 'matplotlib', 'pyarrow'};"
        "sys.exit(', '.join(heavy & set(sys.modules)) or 0)"
    )
    environment = {**os.environ, "LEASTWISE_COMPILE": "auto"}
    arguments = [sys.executable, "-c", script, EXAMPLES / "ice_cream.csv"]
    done = subprocess.run(arguments, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr


def test_the_ice_cream_example_predicts_and_draws(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / "ice_cream.py"))
    x, y = np.loadtxt(EXAMPLES / "ice_cream.csv", delimiter=",", skiprows=2).T
    expected = np.polyval(np.polyfit(x, y, 1), 60)
    assert f"expect sales of ${expected:.0f}." in capsys.readouterr().out
    assert Path("ice_cream.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("model", ["y = mx", "y = mx + b", "y = a*x^2 + mx"])
def test_a_product_with_x_needs_its_sign_whatever_the_column_is_called(run, model):
    result = run(LINE, model)
    assert result.exit_code == 2
    assert "Write m*x to multiply" in result.stderr


PENDULUM = "Length (m),Period (s)\n0.2,0.9\n0.4,1.26\n0.6,1.56\n0.8,1.79\n1,2.01\n"


def test_an_equation_finds_columns_without_their_units(run):
    asked = ["--derive", "g/9.81", "--test", "g = 9.81", "--inverse", "1.5", "--json"]
    done = run(PENDULUM, "Period = 2*pi*sqrt(Length/g)", "--sigma", "0.01", *asked)
    found, x = json.loads(done.stdout), np.sqrt([0.2, 0.4, 0.6, 0.8, 1])
    slope = x @ [0.9, 1.26, 1.56, 1.79, 2.01] / (x @ x)
    assert found["params"]["g"] == pytest.approx(g := (2 * np.pi / slope) ** 2)
    assert found["derive"][0]["value"] == pytest.approx(g / 9.81)
    assert found["inverse"][0]["value"] == pytest.approx((1.5 / slope) ** 2)
    assert found["test"]["f_statistic"] == pytest.approx(
        ((g - 9.81) / found["stderr"]["g"]) ** 2
    )


def test_replicates_may_stand_in_several_columns(run):
    done = run(
        "x,a,b\n1,2,3\n2,4,\n3,7,6\n", "--y", "a,b", "--weights", "1/x", "--json"
    )
    x, found = np.array([1, 2, 3, 1, 3]), json.loads(done.stdout)
    wanted = np.polyfit(x, [2, 4, 7, 3, 6], 1, w=x**-0.5)
    assert list(found["params"].values()) == pytest.approx(wanted)
    assert (found["n_obs"], found["n_dropped"]) == (5, 1)


def test_constraints_errors_in_x_and_clusters_are_options(run):
    def found(*options):
        return json.loads(
            run(WIDE, "--x", "size", "--y", "cost", "--json", *options).stdout
        )

    assert found("--fixed", "b=0")["params"]["m"] == pytest.approx(47 / 30)
    assert found("--bounds", "m=:1")["params"] == pytest.approx({"m": 1, "b": 1.5})
    _, axes = np.linalg.eigh(np.cov([1, 2, 3, 4], [2, 3, 5, 6]))
    slope = found("--sigma", "0.5", "--sigma-x", "0.5")["params"]["m"]
    assert slope == pytest.approx(axes[1, 1] / axes[0, 1])
    assert found("--clustered", "sd")["covariance"] == "clustered"
    assert "Write 3.0, or 'sd'" in run(WIDE, "--sigma", "3").stderr


def test_a_saved_fit_answers_questions(run):
    run(LINE, "--save", "fit.json")
    done = CliRunner().invoke(main, ["predict", "fit.json", "--inverse", "4"])
    assert "size where cost = 4" in done.stdout
    assert "2.5" in done.stdout


def test_a_page_holds_what_was_printed_and_names_what_a_reader_lacks(run):
    text = "x,kind,y\n1,a,2\n2,a,3.1\n3,a,4\n1,b,4\n2,b,5.2\n3,b,6\n"
    asked = ["--predict", "x=2", "--predict", "kind=b", "--derive", "100*x"]
    run(text, "y ~ x + kind", *asked, "--report", "one.html")
    page = Path("one.html").read_text("utf-8")
    for words in ("5.06667", "100*x", "from data.csv", "from kind = a"):
        assert words in page
    run(text, "--by", "kind", "--report", "groups.html")
    assert "kind = b" in Path("groups.html").read_text("utf-8")
