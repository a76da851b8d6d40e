import math

import pytest

from leastwise.report.units import format_cost, format_size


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
