from datetime import datetime

import pytest

from leastwise import read_table
from tests.tables.files.contents import contents, read, refusal


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("n;t\n1;21,393\n2;0,5\n", [21.393, 0.5]),
        ("n;t\n0,5;21,393\n2;6,791\n", [21.393, 6.791]),
        ("n;t\n0.5;21,393\n2;6,791\n", [21393, 6791]),
        ("n;t\n0,5;21.393\n2;6.791\n", [21393, 6791]),
        ("n\tt\n1,000,000\t21,393\n2\t6,791\n", [21393, 6791]),
        ("n\tt\n1\t650\n2\t6,791\n", [650, 6791]),
        ("n\tt\n1\t10,000\n2\t20,000\n", [10000, 20000]),
        ('n,t\n1,"21,393"\n2,"6,791"\n', [21393, 6791]),
        ("n,t\n1,21.393\n2,6.791\n", [21.393, 6.791]),
        ("n\tt\n1\t21.393\n2\t6.791\n", [21.393, 6.791]),
        ("v;n;t\n1.5a;0,5;21,393\n2.5b;1;6,791\n", [21.393, 6.791]),
    ],
)
def test_the_decimal_mark_follows_the_evidence_in_the_file(save, text, expected):
    assert read(save(text))["t"] == expected


@pytest.mark.parametrize(
    "text",
    [
        "n;t\n1;21,393\n2;6,791\n",
        "n\tt\n1\t21,393\n2\t6,791\n",
        "n;t\n1;21.393\n2;6.791\n",
        "n\tt\n1\t500\n2\t1.000\n",
        "n\tt\n1\t1.000\n2\t10.000\n",
        "n,t\n0.5,500\n2,1.000\n3,2.500\n",
        "a;b;t\n0.5;0,5;1,234\n",
    ],
)
def test_where_nothing_decides_the_option_is_asked_for(save, text):
    assert "--decimal" in refusal(save(text))


def test_the_option_settles_the_mark(save):
    path = save("n;t\n1;21,393\n")
    assert read(path, decimal=",")["t"] == [21.393]
    assert read(path, decimal="point")["t"] == [21393]


def test_two_marks_in_one_column_are_refused(save):
    assert "'2,5'" in refusal(save("n;t\n1;1.5\n2;2,5\n3;3.5\n"))


def test_integers_stay_exact_beside_gaps(save):
    big = 1_700_000_000_000_000_001
    assert read(save(f"t,y\n{big},1\nNA,2\n{big + 1},3\n"))["t"] == [big, None, big + 1]


@pytest.mark.parametrize(
    ("name", "cells", "values", "unit"),
    [
        ("t", ["250 µs", "1.2 s", "3 ms", "0"], [0.00025, 1.2, 0.003, 0], "s"),
        ("t", ["250 ms", "1200ms"], [250, 1200], "ms"),
        ("t", ["2m", "3m", "30s"], [120, 180, 30], "s"),
        ("t_ms", ["250", "1.2 s"], [250, 1200], "ms"),
        ("price", ["$5", "6", "7"], [5, 6, 7], "$"),
        ("share", ["5%", "6.5 %"], [5, 6.5], "%"),
        ("crop", ["5 apples", "6 apples"], [5, 6], "apples"),
        ("t", ["1", "2"], [1, 2], None),
    ],
)
def test_a_column_keeps_its_unit(save, name, cells, values, unit):
    table = read_table(save(f"n,{name}\n" + "".join(f"1,{c}\n" for c in cells)))
    assert contents(table)[name] == values
    assert table.units.get(name) == unit


@pytest.mark.parametrize(
    ("cells", "culprit"),
    [
        (["1 ms", "2 ms", "3"], "3"),
        (["1", "2", "3 ms"], "3 ms"),
        (["$1", "$2", "€3"], "€3"),
        (["1", "2", "$3", "4 kg"], "4 kg"),
        (["1%", "2%", "0.03"], "0.03"),
        (["1", "2", "3 O"], "3 O"),
        (["1", "2", "3", "4 a", "5 b"], "4 a"),
    ],
)
def test_units_that_do_not_agree_are_refused(save, cells, culprit):
    assert repr(culprit) in refusal(save("n,t\n" + "".join(f"1,{c}\n" for c in cells)))


def test_one_date_settles_the_order_of_all(save):
    february = datetime(2024, 2, 1)
    assert read(save("d,y\n01/02/2024,1\n13/02/2024,2\n"))["d"][0] == february
    assert read(save("d,y\n02/01/2024,1\n02/13/2024,2\n"))["d"][0] == february
    assert read(save("d,e\n01/02/2024,13/02/2024\n"))["d"][0] == february


def test_day_and_month_are_never_guessed(save):
    path = save("d,y\n01/02/2024,1\n01/03/2024,2\n")
    assert "--date-order" in refusal(path)
    assert read(path, date_order="mdy")["d"][1] == datetime(2024, 1, 3)
    assert contents(read_table(path), ["y"]) == {"y": [1, 2]}
    mixed = save("d,y\n13/02/2024,1\n14/02/2024,2\n02/15/2024,3\n")
    assert "line 4" in refusal(mixed)


def test_times_with_and_without_a_zone_are_not_mixed(save):
    text = "d,y\n2024-01-01T10:00+02:00,1\n2024-01-01T11:00+02:00,2\n2024-01-01T12:00,3"
    assert "line 4" in refusal(save(text))


def test_labels_that_look_alike_are_one_label(save):
    table = read_table(
        save('city,y\nGen\xe8ve,1\n Gene\u0300ve ,2\nNA,3\n,4\n"NA",5\n')
    )
    assert contents(table)["city"] == ["Genève", "Genève", None, None, "NA"]
