import math

import pytest

import leastwise as lw
from leastwise.growth.complexity import find_growth, verdict_on
from tests.measuring.pretend import Machine, experiment_on


def verdict(machine, **settings):
    return verdict_on(find_growth(experiment_on(machine, **settings)))


@pytest.mark.parametrize(
    ("truth", "cost"),
    [
        ("1", lambda n: 50e-9),
        ("n", lambda n: 2e-3 + 30e-9 * n),
        ("n log n", lambda n: 1e-6 + 1e-7 * n * math.log(n)),
        ("n^2", lambda n: 50e-6 * n * (1 + n / 4000)),
        ("2^n", lambda n: 1e-7 * 2.0 ** min(n, 500)),
    ],
)
def test_the_class_is_found_within_the_budget(truth, cost):
    machine = Machine(cost)
    found = verdict(machine)
    assert (found.best, found.conclusive) == (truth, True)
    assert machine.now <= 10


def test_a_clear_case_stops_early_and_a_doubtful_one_spends_more():
    clear = Machine(lambda n: 1e-8 * n * n)
    doubtful = Machine(lambda n: 1e-7 * n * math.log(n) ** 0.5, noise=1.0)
    verdict(clear)
    verdict(doubtful, sizes=(10**5, 2 * 10**5, 3 * 10**5, 4 * 10**5))
    assert clear.now < 3.5 < doubtful.now <= 10


def test_a_prediction_includes_full_collections_that_set_in_late():
    def collecting(n):
        return n * (100e-9 + 900e-9 * min(max(n - 50_000, 0) / 400_000, 1))

    machine = Machine(lambda n: 600e-9 * n, collecting=collecting)
    found = verdict(machine)
    assert (found.best, found.conclusive) == ("n", True)
    assert found.predict(5_000_000) == pytest.approx(8, rel=0.12)
    assert machine.now <= 10


def test_steps_that_agree_with_time_are_conclusive():
    found = verdict(Machine(lambda n: 1e-7 * n, count=lambda n: 3 * n), metric="steps")
    assert (found.best, found.conclusive) == ("n", True)


def test_a_log_factor_hidden_in_c_is_not_passed_off_as_linear():
    machine = Machine(lambda n: 1e-7 * n * math.log(n), count=lambda n: 3 * n)
    found = verdict(machine, metric="steps")
    assert not found.conclusive
    assert "n log n" in found.candidates
    assert any("Time grows as n log n" in note for note in found.notes)


def test_too_little_to_judge_says_why():
    with pytest.raises(lw.LeastwiseError, match="timed out"):
        verdict(Machine(lambda n: 1e-6 if n < 5 else math.inf))


def test_a_real_function_gets_its_class():
    sizes = [2**k for k in range(4, 11)]
    found = lw.complexity(
        lambda n: bytes(n * n), "n", metric="memory", sizes=sizes, budget=300
    )
    assert (found.best, found.conclusive) == ("n^2", True)
