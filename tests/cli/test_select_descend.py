import json

import numpy as np
import pytest
from click.testing import CliRunner

import leastwise as lw
from leastwise.cli.main import main

X = np.arange(1.0, 101)
Y = 0.5 * X**2 - 3 * X + 2 + np.random.default_rng(0).normal(size=100)
CSV = "size,cost\n" + "".join(f"{x},{y}\n" for x, y in zip(X, Y, strict=True))


def run(*arguments):
    return CliRunner().invoke(main, arguments, input=CSV)


def test_select_ranks_models_from_standard_input():
    result = run("select", "-")
    assert "The best model by BIC is quadratic" in result.stdout
    assert "cost against size" in result.stdout
    assert result.stderr.count("Taking 'size' as x") == 1


def test_select_compares_names_with_equations_and_saves_the_best(tmp_path):
    saved = str(tmp_path / "best.json")
    models = "--models", "line,quadratic", "--model", "y = a*sqrt(x) + b"
    document = json.loads(run("select", "-", *models, "--json", "--save", saved).stdout)
    assert (document["best_name"], len(document["candidates"])) == ("quadratic", 3)
    assert list(lw.load(saved).params.values()) == pytest.approx(np.polyfit(X, Y, 2))


def test_descend_reaches_the_exact_answer_with_no_options():
    document = json.loads(run("descend", "-", "quadratic", "--json").stdout)
    assert document["status"] == "converged"
    assert list(document["params"].values()) == pytest.approx(np.polyfit(X, Y, 2))


@pytest.mark.parametrize(("rate", "word"), [("1e-9", "too slow"), ("1", "diverged")])
def test_a_failed_descent_is_a_result_that_names_the_stable_rate(rate, word):
    result = run("descend", "-", "--learning-rate", rate, "--epochs", "500")
    assert result.exit_code == 0
    assert word in result.stdout
    steepest = np.linalg.norm(np.c_[X, X**0], 2) ** 2 / len(X)
    assert f"{1 / steepest:.3g}" in result.stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ("select", "absent.csv"),
        ("select", "-", "--model", "lien"),
        ("descend", "-", "power"),
        ("descend", "-", "--learning-rate", "0"),
        ("descend", "-", "--epochs", "-1"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(arguments):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.count("Error: ") == 1


@pytest.mark.parametrize("command", ["select", "classify"])
def test_saving_over_the_data_is_refused(command, tmp_path):
    (table := tmp_path / "costs.csv").write_text(CSV)
    result = run(command, str(table), "--save", str(table))
    assert "would overwrite the data" in result.stderr
    assert table.read_text() == CSV
