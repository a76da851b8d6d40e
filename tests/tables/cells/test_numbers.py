import random
from decimal import Decimal

import pytest

from leastwise.tables.cells.numbers import is_missing, read_quantity
from leastwise.units import unit_in_name


@pytest.mark.parametrize(
    ("cell", "value", "unit"),
    [
        ("1.5e-3", 0.0015, None),
        ("1.5D+03", 1500, None),
        ("1.5 × 10^3", 1500, None),
        ("2×10⁻³", 0.002, None),
        ("−3.5", -3.5, None),
        ("3.5-", -3.5, None),
        ("(3.5)", -3.5, None),
        ("($1,200.50)", -1200.5, "$"),
        ("-$5", -5, "$"),
        ("$-5", -5, "$"),
        ("5 €", 5, "€"),
        ("1,234,567.25", 1234567.25, None),
        ("12,34,567", 1234567, None),
        ("1'234.5", 1234.5, None),
        ("1\u202f234\xa0567", 1234567, None),
        ("1_000", 1000, None),
        ("１２.５", 12.5, None),
        ("12%", 12, "%"),
        ("10k", 10_000, None),
        ("1.1M", 1_100_000, None),
        ("1.5 Million", 1_500_000, None),
        ("1.5 ± 0.2 ms", 1.5, "ms"),
        ("1.5 ms ± 20 µs", 1.5, "ms"),
        ("1.5 ± 2%", 1.5, None),
        ("4Ki", 4096, None),
        ("300 K", 300, "K"),
        ("10kg", 10, "kg"),
        ("64KB", 64, "KB"),
        ("2^10", 1024, None),
        ("2**10", 1024, None),
        ("10⁶", 10**6, None),
        ("Size 25000", 25000, None),
        ("n = 100", 100, None),
        ("250 µs", 250, "µs"),
        ("250us", 250, "µs"),
        ("1.2 seconds", 1.2, "s"),
        ("12 ns/op", 12, "ns"),
        ("1m2.5s", 62.5, "s"),
        ("1:02:03", 3723, "s"),
        ("\x1b[31m7\x1b[0m", 7, None),
        ("9007199254740993", 9007199254740993, None),
    ],
)
def test_numbers_as_people_write_them(cell, value, unit):
    quantity = read_quantity(cell)
    assert (quantity.with_point, quantity.unit) == (value, unit)


@pytest.mark.parametrize(
    "cell",
    [
        *("6.O", "1O", "l2", "1.2.3", "12,34,5", "1 2", "5-7", "--5", "1e", "12:30"),
        *(">60", "about 5", "Group 1", "1st", "#DIV/0!", "3D", "0^-1", "9" * 5000),
    ],
    ids=lambda cell: cell[:10],
)
def test_other_text_is_no_number(cell):
    assert read_quantity(cell, any_unit=True) is None


@pytest.mark.parametrize(
    ("cell", "with_point", "with_comma"),
    [
        ("21,393", 21393, 21.393),
        ("21.393", 21.393, 21393),
        ("0,393", None, 0.393),
        ("1053,277", None, 1053.277),
        ("1.234,5", None, 1234.5),
        ("1,5e3", None, 1500),
        ("0.393", 0.393, None),
    ],
)
def test_each_decimal_mark_has_its_own_reading(cell, with_point, with_comma):
    assert read_quantity(cell)[:2] == (with_point, with_comma)


def test_any_grouping_reads_back_as_the_number_written():
    rng = random.Random(0)
    for _ in range(2000):
        number = Decimal(rng.randrange(-(10**12), 10**12)).scaleb(-rng.randrange(9))
        group, mark = rng.choice([",.", ".,", " ,", " .", "'."])
        cell = f"{number:,f}".translate({ord(","): group, ord("."): mark})
        assert read_quantity(cell).value(mark) == float(number), cell


@pytest.mark.parametrize("cell", ["", "NA", "n/a", "#N/A", "-", "—", "NaN", " null "])
def test_marks_of_a_missing_value(cell):
    assert is_missing(cell)
    assert read_quantity(cell) is None


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("time_ms", "ms"),
        ("Time (s)", "s"),
        ("time [µs]", "µs"),
        ("time_µs", "µs"),
        ("elapsedMs", "ms"),
        ("Time in seconds", "s"),
        ("t/s", "s"),
        ("ns/op", "ns"),
        ("Time (min)", "min"),
        ("Price ($)", "$"),
        ("Mass (kg)", "kg"),
        ("peak_MiB", "MiB"),
        ("time_min", None),
        ("ops/s", None),
        ("items_per_second", None),
        ("Sort (random)", None),
        ("Prim's", None),
        ("s", None),
        ("time (10^-3 s)", None),
    ],
)
def test_units_in_names(name, unit):
    assert unit_in_name(name) == unit
