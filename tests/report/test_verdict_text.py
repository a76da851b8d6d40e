import numpy as np

import leastwise as lw
from leastwise.growth.verdict import Unjudged
from leastwise.report.verdict_list import verdicts_text
from leastwise.report.verdict_text import verdict_summary
from tests.growth.synthetic import SIZES, noisy


def linear(**fields):
    values = tuple((3e-8 * n + 2e-6,) for n in SIZES)
    return lw.classify(lw.Measurements(tuple(SIZES), values, **fields))


def test_a_verdict_shows_its_class_equation_and_predictions():
    text = verdict_summary(linear(name="scan"), predict=[10**8]).text()
    assert text.startswith("scan: O(n)\n")
    assert "time = 30 ns × n + 2 µs" in text
    assert "3 s at n = 100,000,000" in text


def test_no_unit_is_claimed_where_none_was_given():
    assert linear(unit=None).equation == "cost = 3e-8 × n + 2e-6"
    pairs = lw.classify(SIZES, SIZES * (SIZES - 1) / 2)
    assert pairs.equation == "cost = 0.5 × n^2 - 0.5 × n"


def test_doubt_comes_first_and_the_remedy_follows():
    sizes = np.arange(1000.0, 1010)
    text = " ".join(str(lw.classify(sizes, noisy(1e-6 * sizes))).split())
    assert text.startswith("cannot tell: O(")
    assert "measure up to n = " in text


def test_the_table_has_a_row_for_each_series_and_each_reason():
    short = Unjudged(lw.Measurements((), (), name="b"), "Too few sizes.")
    table, _ = verdicts_text([linear(name="a"), linear(), short], [], [], [])
    _, first, second, *_, reason = table.splitlines()
    assert (first.split()[:2], second.split()[0]) == (["a", "O(n)"], "#2")
    assert reason == "b: not judged. Too few sizes."


def test_names_stay_text_in_a_terminal_and_in_a_notebook():
    verdict = linear(name="\x1b[2J<script>")
    assert "\x1b" not in str(verdict) + verdicts_text([verdict] * 2, [], [], [])[0]
    assert "<script>" not in verdict._repr_html_()


def test_an_undecided_verdict_says_what_is_ruled_out():
    text = str(lw.classify([10, 1000, 100_000], [1e-6, 1e-2, 1e2]))
    assert "ruled out   n and below; 2^n and above" in text
