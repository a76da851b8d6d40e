import csv
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import leastwise as lw
from leastwise.cli.main import main

LINE = "wait (s),cost\n1,2\n2,3\n3,5\n4,6\n"
TOWNS = "x,town,y\n1,Oslo,1\n2,Oslo,2\n3,Oslo,3\n1,=Rome,11\n2,=Rome,12\n"


@pytest.fixture
def fitted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(text, model=None, **options):
        Path("data.csv").write_text(text)
        lw.fit("data.csv", model, **options).save("fit.json")

    return save


def predict(*arguments, **options):
    return CliRunner().invoke(main, ["predict", "fit.json", *arguments], **options)


def found(*arguments, key="value"):
    result = predict(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return [row[key] for row in json.loads(result.stdout)["predictions"]]


def test_values_may_be_negative_named_or_in_another_unit(fitted):
    fitted(LINE)
    Path("10").write_text("a file that happens to be called 10")
    assert found("10") == pytest.approx([14.5])
    assert found("-5", "-1e1", "WAIT=0", "500ms") == pytest.approx(
        [-6.5, -13.5, 0.5, 1.2]
    )


@pytest.mark.parametrize("text", ["10\n0\n", "other,WAIT (S)\n1,10\n1,0\n"])
def test_a_files_column_is_found_in_any_case_or_alone(fitted, text):
    fitted(LINE)
    Path("new.csv").write_text(text)
    assert found("new.csv") == pytest.approx([14.5, 0.5])


def test_a_lone_column_in_another_unit_is_refused(fitted):
    fitted(LINE)
    assert "are in ms" in predict("-", input="time (ms)\n5\n6\n").stderr


def test_both_intervals(fitted):
    fitted(LINE)
    t = 4.302652729749464
    assert found("2.5", key="high") == pytest.approx([4 + t * 0.125**0.5])
    assert found("2.5", "--confidence", key="high") == pytest.approx(
        [4 + t * 0.025**0.5]
    )


def test_a_given_sigma_sets_the_interval(fitted):
    fitted("x,y,sd\n1,2,1\n2,3,1\n3,5,1\n4,6,1\n", sigma="sd")
    assert found("2.5", "sd=3", key="high") == pytest.approx([4 + 1.959964 * 9.25**0.5])
    assert found("2.5", key="high") == pytest.approx([4 + 1.959964 * 1.25**0.5])
    fitted("x,y,sd\n1,2,1\n2,3,2\n3,5,1\n4,6,1\n", sigma="sd")
    assert found("2.5", key="high") == [None]
    assert "Give sd=NUMBER" in " ".join(predict("2.5").stdout.split())


def test_dates_keep_their_origin(fitted):
    fitted("day,y\n2024-03-01,10\n2024-03-02,12\n2024-03-03,14\n")
    assert found("2024-03-11", "day=1 April 2024") == pytest.approx([30, 72])
    assert found("01/04/2024", "--date-order", "dmy") == pytest.approx([72])
    assert "--date-order" in predict("01/04/2024").stderr


def test_a_name_given_once_holds_for_every_row(fitted):
    fitted(TOWNS, "y ~ x + C(town)")
    assert found("x=5", "x=6", "town==Rome") == pytest.approx([15, 16])


def test_a_file_gives_csv_with_a_line_for_every_row(fitted):
    fitted(TOWNS, "y ~ x + C(town)")
    result = predict("-", input="town,x,other\nOslo,7,1\nOslo,,1\n=Rome,1,1\n")
    header, *rows = csv.reader(result.stdout.splitlines())
    assert header == ["town", "x", "predicted", "low", "high"]
    assert [float(row[2]) for row in rows[::2]] == pytest.approx([7, 11])
    assert rows[1] == ["Oslo", "", "", "", ""]
    assert rows[2][0] == "'=Rome"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["5"], "town=LEVEL x=NUMBER"),
        (["x=5"], "No value is given for town"),
        (["x=5", "twon=Oslo"], "Did you mean 'town'"),
        (["x=5", "town=Bonn"], "'Bonn', that the fit has not seen"),
        (["x=5kg", "town=Oslo"], "given for x"),
        (["x=1", "x=2", "x=3", "town=Oslo", "town=Oslo"], "one for every row"),
        (["absent.csv"], "absent.csv"),
        (["x=5", "--jsn"], "--jsn"),
    ],
)
def test_bad_values_get_one_message(fitted, arguments, message):
    fitted(TOWNS, "y ~ x + C(town)")
    result = predict(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_measurements_are_sent_to_classify(fitted):
    lw.Measurements((1, 2), ((1.0,), (2.0,))).save("fit.json")
    assert "leastwise classify" in predict("5").stderr


def test_a_boolean_level_may_be_typed_in_any_usual_way(fitted):
    table = {"promo": [False, False, True, True], "y": [1, 3, 10, 12]}
    lw.fit(table, "y ~ promo").save("fit.json")
    assert found("promo=true", "promo=1", "promo=FALSE") == pytest.approx([11, 11, 2])
