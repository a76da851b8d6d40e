import csv
import json

import pytest
from click.testing import CliRunner

from leastwise.cli.main import main

SHOPS = """Year,city,temp,sales
2020,Oslo,1,3
2020,Oslo,2,5
2020,Oslo,3,7
2020,=Rome\x1b[2J,5,9
2021,Oslo,1,1
2021,Oslo,2,
2021,Oslo,3,10
2021,Oslo,5,19
"""


def fit(*arguments, text=SHOPS):
    return CliRunner().invoke(main, ["fit", "-", *arguments], input=text)


def test_the_table_has_a_line_for_each_group_and_each_reason():
    result = fit("--by", "year", "--by", "2")
    lines = [line.split() for line in result.stdout.splitlines()]
    assert ["2020", "Oslo", "2", "0", "1", "0", "3", "1.0000"] in lines
    assert "1 usable row cannot determine" in result.stdout
    assert "Dropped 1 row" in result.stdout
    assert "\x1b" not in result.stdout
    assert result.exit_code == 0


def test_json_names_things_as_one_fit_does():
    result = fit("sales ~ temp", "--by", "city", "--by", "Year", "--json")
    failed, *_, last = json.loads(result.stdout)["groups"]
    assert last["key"] == {"city": "Oslo", "Year": 2021}
    assert list(last["params"].values()) == [-3.5, 4.5]
    assert (last["n_obs"], last["n_dropped"], last["reason"]) == (3, 1, None)
    assert failed["stderr"]["temp"] is None


def test_csv_keeps_a_key_from_becoming_a_formula():
    result = fit("--by", "city", "--by", "year", "--csv")
    rows = list(csv.DictReader(result.stdout.splitlines()))
    assert rows[0]["city"].startswith("'=Rome")
    assert [row["m"] for row in rows] == ["", "2.0", "4.5"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--csv"], "needs --by"),
        (["--by", "town"], "no column 'town'"),
        (["--by", "year", "--csv", "--json"], "Choose one"),
        (["--by", "year", "--predict", "3"], "--predict needs a single fit"),
        (["poly7", "--by", "year"], "No group could be fitted"),
    ],
)
def test_misuse_is_explained(arguments, message):
    result = fit(*arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)
