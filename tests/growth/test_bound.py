from types import SimpleNamespace

import pytest

from leastwise.growth.bound import judge
from leastwise.measuring.measurements import Measurements, Provenance


def verdict(*candidates, **method):
    measurements = Measurements((10, 5000), ((1,), (2,)), method=Provenance(**method))
    return SimpleNamespace(
        candidates=list(candidates), measurements=measurements, remedy="Measure more."
    )


@pytest.mark.parametrize(
    ("candidates", "bound", "outcome"),
    [
        (["n", "n log n"], "O(n log n)", "pass"),
        (["1"], "n^2", "pass"),
        (["n log n", "n"], "linear", "pass with doubt"),
        (["log n", "1"], "1", "pass with doubt"),
        (["n log n"], "n", "exceeded"),
        (["n^2", "n^1.58"], "n log n", "exceeded"),
        (["n", "n^2"], "n log n", "undecided"),
        (["n", "n log n", "n^2"], "n", "undecided"),
        (["log n", "sqrt n"], "log n", "undecided"),
    ],
)
def test_every_remaining_class_is_held_to_the_bound(candidates, bound, outcome):
    judgement = judge(verdict(*candidates), bound)
    assert judgement.outcome == outcome
    assert judgement.passed == outcome.startswith("pass")
    assert "n = 5,000" in judgement.message
    assert ("Measure more." in judgement.message) == (outcome == "undecided")


def test_a_lower_bound_can_exceed_but_never_pass():
    assert judge(verdict("n", lower_bound=True), "n").outcome == "undecided"
    assert judge(verdict("n^2", lower_bound=True), "n").outcome == "exceeded"


def test_an_incomplete_run_can_exceed_but_never_pass():
    unseen = ("It crashed.",)
    assert "It crashed." in judge(verdict("n", unseen=unseen), "n").message
    assert judge(verdict("n", unseen=unseen), "n").outcome == "undecided"
    assert judge(verdict("n^2", unseen=unseen), "n").outcome == "exceeded"
