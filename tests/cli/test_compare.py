import json

import pytest
from click.testing import CliRunner

from leastwise.cli.main import main
from tests.cli.test_classify import results, square


@pytest.fixture
def compare(tmp_path):
    def run(old, new, *options):
        (tmp_path / "old.txt").write_text(old)
        arguments = ["compare", str(tmp_path / "old.txt"), "-", *options]
        return CliRunner().invoke(main, arguments, input=new)

    return run


def test_a_worsened_class_fails(compare):
    result = compare(results(A=float, B=float), results(A=square, B=float))
    assert result.exit_code == 1
    assert "worsened in 1 of 2 series" in result.stdout


def test_slower_in_the_same_class_passes(compare):
    result = compare(results(A=square), results(A=lambda n: 5 * n * n), "--json")
    assert result.exit_code == 0
    assert json.loads(result.stdout)["series"][0]["ratio"] == pytest.approx(5)


def test_markdown_is_a_table_and_keeps_the_status(compare):
    result = compare(results(A=float), results(A=square), "--markdown")
    assert result.exit_code == 1
    rows = [line for line in result.stdout.splitlines() if line.startswith("|")]
    assert len(rows) == 3
    assert len({row.count("|") for row in rows}) == 1


def test_a_new_parameter_value_does_not_hide_a_regression(compare):
    old = results(**{"A/kind=x": float, "B": float})
    new = results(**{"A/kind=x": square, "A/kind=y": float, "B": float})
    assert compare(old, new).exit_code == 1


def test_the_picture_is_written_before_the_command_fails(compare, tmp_path):
    picture = tmp_path / "change.svg"
    result = compare(results(A=float), results(A=square), "--plot", str(picture))
    assert result.exit_code == 1
    assert "<svg" in picture.read_text("utf-8")


def test_a_damaged_file_is_bad_input_and_not_a_regression(compare):
    assert compare(results(A=float), "").exit_code == 2
