import numpy as np
import pytest

from leastwise.report.pictures.lettering import (
    abridged,
    breadth,
    number,
    shortened,
    typeset,
    wrapped,
)

LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--", ",")


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (12_480, "12,500"),
        (-0.031, "−0.031"),
        (2.5e-7, "2.5×10⁻⁷"),
        (1e12, "10¹²"),
        (999.7, "1,000"),
        (-0.0, "0"),
        (float("inf"), "∞"),
    ],
)
def test_numbers_read_as_people_write_them(value, text):
    assert number(value) == text


def test_a_number_reads_back_to_its_digits():
    random = np.random.default_rng(0)
    for value in random.normal(size=500) * 10.0 ** random.integers(-300, 300, 500):
        text = number(value, 6)
        if "×" not in text and text.strip("−0123456789,."):
            text = text.replace("10", "1×10", 1)
        read = float(text.replace("×10", "e").translate(LOWERED))
        assert read == pytest.approx(value, rel=5.1e-6, abs=0)


@pytest.mark.parametrize(
    ("equation", "text"),
    [
        ("y = 2e-07*x^2 - 3", "y = 2×10⁻⁷·x² − 3"),
        ("y = 1e+20*x^(-2)", "y = 10²⁰·x⁻²"),
        ("y = 3*x^1.58", "y = 3·x^1.58"),
        ("`a*b-1e5` = 2*x1e5", "a*b-1e5 = 2·x1e5"),
        ("y = 2*[town = Saint-Malo]", "y = 2·[town = Saint-Malo]"),
    ],
)
def test_an_equation_is_typeset_but_its_names_are_not(equation, text):
    assert typeset(equation) == text


def test_a_long_equation_loses_letters_and_terms_but_no_digits():
    assert " = 1.234·" in abridged(f"`{'y y' * 99}` = 1.234*{'x' * 99} + 5", 100)
    assert (
        abridged("y = 1.111*a + 2.222*b - 3.333*c", 24) == "y = 1.111·a + 2.222·b − …"
    )


def test_long_names_keep_both_ends():
    short = shortened("sort/" + "x" * 10**6 + "/1024", 30)
    assert short.startswith("sort/")
    assert short.endswith("/1024")
    assert breadth(short) <= 30


def test_wrapping_keeps_to_its_lines():
    lines = wrapped("a " + "温度" * 40 + " b\nc", 20).splitlines()
    assert len(lines) == 2
    assert max(map(breadth, lines)) <= 23
