import math

import pytest

from leastwise.units import format_cost, known_unit, ratio
from leastwise.wording import format_size


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (3.14e-8, "s", "31.4 ns"),
        (999.7e-6, "s", "1 ms"),
        (90, "s", "90 s"),
        (600, "s", "10 min"),
        (3 * 86_400, "s", "3 days"),
        (0, "s", "0 s"),
        (math.inf, "s", "∞"),
        (4.1e6, "bytes", "4.1 MB"),
        (1234, "steps", "1,234 steps"),
        (2.5e12, "instructions", "2.5e12 instructions"),
        (0.0123, None, "0.0123"),
    ],
)
def test_costs_take_the_unit_that_suits_them(value, unit, text):
    assert format_cost(value, unit) == text


def test_sizes_keep_every_digit():
    assert [format_size(n) for n in (1_048_576, 0.5)] == ["1,048,576", "0.5"]


@pytest.mark.parametrize(
    ("unit", "target", "factor"),
    [
        ("mA", "A", 1e-3),
        ("uM", "mM", 1e-3),
        ("M", "µM", 1e6),
        ("kPa", "hPa", 10),
        ("mg", "kg", 1e-6),
        ("nm", "μm", 1e-3),
        ("cm²", "m2", 1e-4),
        ("ml", "L", 1e-3),
        ("mg/dL", "g/l", 1e-2),
        ("km/h", "m/s", 1 / 3.6),
        ("msec", "min", 1 / 60_000),
        ("KiB", "bytes", 1024),
        ("mK", "K", 1e-3),
    ],
)
def test_multiples_of_one_unit_convert(unit, target, factor):
    assert float(ratio(known_unit(unit), known_unit(target))) == pytest.approx(factor)


@pytest.mark.parametrize(
    ("unit", "target"), [("mM", "mm"), ("pA", "Pa"), ("°C", "K"), ("mg/L", "mmol/L")]
)
def test_different_quantities_do_not_convert(unit, target):
    assert None not in (known_unit(unit), known_unit(target))
    assert ratio(known_unit(unit), known_unit(target)) is None


@pytest.mark.parametrize("word", ["pm", "am", "S", "H", "n/a", "km/"])
def test_words_are_not_units(word):
    assert known_unit(word) is None
