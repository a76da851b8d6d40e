import math
import random

import numpy as np
import pytest

from leastwise import LeastwiseError
from leastwise.growth.classes import NAMED, exceeds, parse_class, within_a_log_factor

SPELLINGS = {
    "1": ["O(1)", "constant", 1],
    "log n": ["O(log n)", "logn", "log(n)", "log2(n)", "lg N", "Logarithmic"],
    "sqrt n": ["O(√n)", "sqrt(n)", "n^0.5", "n^(1/2)"],
    "n": ["linear", "O(N)", "Θ(n)", "n^1"],
    "n log n": ["nlogn", "O(n*log(n))", "n·log₂ n", "NlgN", "log-linear"],
    "n^2": ["O(n²)", "n**2", "quadratic", "n2", " O (n^2) ", "n*n"],
    "n^1.5": ["n^1.50", "n^(3/2)", "n·sqrt n", "n√n", "O(n*sqrt(n))"],
    "n^2 log n": ["O(n² log n)"],
    "n log^2 n": ["n (log n)^2", "n log n log n"],
    "2^n": ["O(2ⁿ)", "2**n", "exponential"],
    "1.6^n": ["O(1.6^N)"],
    "n!": ["O(n!)", "factorial"],
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_class(name):
    assert {str(parse_class(text)) for text in [name, *SPELLINGS[name]]} == {name}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "O()",
        "n^-1",
        "n^",
        "0.5^n",
        "n+m",
        "2",
        None,
        "n*2",
        "n × 2",
        "n 2",
        "n(2)",
        "n^1*5",
        "2*2^n",
        "n^3/2",
        "n^(2 log n)",
        "sqrt(n log n)",
        "n*",
        "n 2^n",
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(LeastwiseError, match="not a complexity class"):
        parse_class(text)


def test_a_typing_slip_gets_a_suggestion():
    with pytest.raises(LeastwiseError, match="Did you mean 'quadratic'"):
        parse_class("quadratik")


def test_random_text_is_refused_or_spelled_in_a_way_that_reads_back():
    rng = random.Random(0)
    pieces = [*"n^()*/.-! 0129²√", "log", "sqrt", "O("]
    read = 0
    for _ in range(2000):
        try:
            growth = parse_class("".join(rng.choices(pieces, k=rng.randint(1, 4))))
        except LeastwiseError:
            continue
        read += 1
        assert str(parse_class(str(growth))) == str(growth)
    assert read > 50


def test_classes_are_ordered_by_growth():
    order = [*NAMED[:5], "n^1.01", "n^2", "n^2 log n", "n^9", "1.1^n", "2^n", "n!"]
    assert sorted(set(order), key=parse_class) == order
    assert exceeds("n^1.58", "n log n")
    assert not exceeds("linear", "O(n)")


def test_one_log_factor_is_told_from_a_power():
    assert within_a_log_factor("n", "n log n")
    assert within_a_log_factor("log n", "1")
    assert not within_a_log_factor("n log n", "n^2")
    assert not within_a_log_factor("n", "n log^2 n")


def test_log_cost_is_the_logarithm_of_the_class():
    at = np.array([10.0])
    expected = {"n log n": 10 * math.log(10), "2^n": 1024, "n!": 3_628_800}
    for name, cost in expected.items():
        assert np.exp(parse_class(name).log_cost(at)) == pytest.approx(cost)
