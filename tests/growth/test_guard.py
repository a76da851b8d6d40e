import math
import os
import random
import subprocess
import sys
from dataclasses import replace

import pytest

import leastwise as lw
from leastwise.growth.guard import check_bound
from leastwise.measuring.protocol import Habit, Stop
from tests.measuring.pretend import Machine, experiment_on, failing_from, made_of

SIZES = [2**k for k in range(4, 11)]


def judged(machine, bound="n log n", **settings):
    finding = check_bound(experiment_on(machine, **settings), bound)
    assert machine.now <= 1.2 * settings.get("budget", 10)
    return finding.judgement


def linear(n):
    return 1e-6 + 1e-7 * n


def test_a_pass_looks_far_and_says_how_far():
    machine = Machine(linear)
    judgement = judged(machine)
    assert judgement.outcome == "pass"
    assert "n = 1,048,576" in judgement.message
    assert machine.starts == 1


def test_one_stall_of_the_machine_does_not_shorten_the_look():
    stalls = [1.0]
    machine = Machine(lambda n: linear(n) + (stalls.pop() if stalls and n > 40 else 0))
    assert "n = 1,048,576" in judged(machine).message


def test_a_plain_excess_stops_early_and_is_confirmed_in_a_new_process():
    machine = Machine(lambda n: 1e-8 * n * n)
    assert judged(machine).outcome == "exceeded"
    assert machine.starts >= 2
    assert machine.now < 2


@pytest.mark.parametrize(("step", "onset"), [(1e-7, 2e5), (5e-6, 11_000), (5e-5, 4000)])
def test_a_late_quadratic_term_is_caught(step, onset):
    machine = Machine(lambda n: step * n * (1 + n / onset))
    assert judged(machine).outcome == "exceeded"


def test_an_excess_that_does_not_repeat_is_no_failure():
    machine = Machine(lambda n: linear(n) * (1 + n / 30 * (machine.starts == 1)))
    assert judged(machine).outcome == "pass"


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("onset", [2500, math.inf])
def test_slow_spells_of_the_machine_do_not_change_the_outcome(seed, onset):
    def cost(n):
        slow = random.Random(f"{seed} {int(machine.now * 3)}").random() < 0.25
        return (5e-4 + 5e-5 * n * (1 + n / onset)) * (2.3 if slow else 1)

    machine = Machine(cost)
    judgement = judged(machine)
    assert judgement.outcome == ("exceeded" if onset < math.inf else "pass")


def test_a_plain_log_factor_fails_a_linear_bound():
    machine = Machine(lambda n: 1e-7 * n * math.log(n))
    assert judged(machine, "n").outcome == "exceeded"


@pytest.mark.parametrize(
    ("count", "passed"), [(lambda n: n, True), (lambda n: n * n.bit_length(), False)]
)
def test_a_slight_log_factor_is_settled_by_counting_lines(count, passed):
    machine = made_of(lambda n: {"loop": (count(n), 1e-5 + 2e-8 * n * math.log(n))})
    assert judged(machine, "n").passed == passed


def missing(n):
    """What one step costs as its data leave the caches."""
    return 30e-9 + 400e-9 * max(0, 1 - 6000 / n)


def test_a_search_that_leaves_the_caches_passes():
    machine = made_of(lambda n: {"edges": (6 * n, 6 * n * missing(n))})
    assert judged(machine).outcome == "pass"
    assert machine.now < 3


@pytest.mark.parametrize(
    "culprit",
    [
        lambda n: (n * n // 20, 2e-9 * n * n),
        lambda n: (n, n * (1e-6 + 2e-9 * n)),
        lambda n: (n // 100 + 1, 2e-9 * n * n),
    ],
    ids=["runs more often", "each run is dearer", "seldom, and dearer"],
)
def test_a_quadratic_line_behind_a_costly_linear_part_fails_and_is_blamed(culprit):
    machine = made_of(lambda n: {"parse": (n, 100e-6 * n), "culprit": culprit(n)})
    ruling = check_bound(experiment_on(machine), "n log n")
    assert ruling.judgement.outcome == "exceeded"
    assert (ruling.verdict.lines[0].function, ruling.verdict.lines[0].growth) == (
        "culprit",
        "n^2",
    )
    assert ruling.measurements.sizes[-1] < 50_000, "where it would take over"


def test_a_line_too_slight_to_show_under_the_tracer_is_found_by_sampling():
    machine = made_of(
        lambda n: {"library": (2000 * n, 60e-6 * n), "copy": (n, n * (3e-6 + 2e-9 * n))}
    )
    assert judged(machine).outcome == "exceeded"


def appending(name, item=100e-6, window=math.inf, speed=1e12):
    """Return a machine on which each slow item copies the last `window` results."""

    def copied(n):
        return 8 * (n * n / 2 if n < window else window * (n - window / 2))

    return made_of(
        lambda n: {"parse": (200 * n, item * n), name: (n, copied(n) / speed)},
        allocated=lambda n: {"parse": 900 * n, name: 120 * n + copied(n)},
    )


@pytest.mark.parametrize("item", [20e-6, 100e-6, 400e-6])
def test_a_copy_too_quick_to_time_fails_by_its_bytes_and_is_blamed(item):
    ruling = check_bound(experiment_on(appending("append", item)), "n log n")
    assert ruling.judgement.outcome == "exceeded"
    guilty = ruling.verdict.lines[0]
    assert (guilty.function, guilty.growth) == ("append", "n^2")
    assert "allocating" in guilty.evidence


@pytest.mark.parametrize("window", [10, 300, 2000])
def test_a_copy_of_a_bounded_window_passes(window):
    assert judged(appending("append", window=window)).passed


@pytest.mark.parametrize(("item", "reserved"), [(1e-6, 8), (100e-6, 1000)])
def test_a_buffer_that_there_was_no_time_to_fill_is_no_copy(item, reserved):
    machine = made_of(
        lambda n: {"parse": (n, item * n), "receive": (n, 300e-9 * n)},
        allocated=lambda n: {"receive": reserved * n * n / 2},
    )
    assert judged(machine).passed


@pytest.mark.parametrize(
    ("cost", "outcome"), [(linear, "pass"), (lambda n: 1e-9 * n * n, "exceeded")]
)
def test_a_searched_family_is_judged_on_the_sizes_that_are_accepted(cost, outcome):
    own = experiment_on(Machine(failing_from(8192, Stop.ERROR, cost)))
    found = replace(own, job=replace(own.job, searched=True))
    ruling = check_bound(found, "n log n")
    assert ruling.judgement.outcome == outcome
    assert "It broke at n = 8,192." in ruling.measurements.notes[0]
    with pytest.raises(lw.LeastwiseError, match="It broke"):
        check_bound(own, "n log n")


def test_a_line_that_climbs_far_at_an_uneven_speed_fails():
    def lines(n):
        uneven = 0.7 if n.bit_length() % 2 else 1.0
        return {"parse": (n, 20e-6 * n), "move": (n, n * (2e-6 + 1e-9 * n * uneven))}

    assert judged(made_of(lines)).outcome == "exceeded"


def test_code_that_is_quadratic_only_within_a_batch_passes():
    def lines(n):
        return {"pairs": (n * min(n, 1000), 20e-9 * n * min(n, 1000))}

    assert judged(made_of(lines)).passed


def test_an_exponential_that_jumps_past_the_budget_fails():
    machine = Machine(lambda n: 1e-3 + 1e-13 * 3.0 ** min(n, 200))
    assert judged(machine, "n^3").outcome == "exceeded"


def test_code_that_slows_with_every_call_fails():
    machine = Machine(linear, habits=lambda n: Habit.SLOWS if n > 100 else Habit.NONE)
    judgement = judged(machine)
    assert judgement.outcome == "exceeded"
    assert "after every earlier one" in judgement.message


@pytest.mark.parametrize("rise", [3, 20])
def test_leaving_the_caches_passes_a_linear_bound(rise):
    def cost(n):
        missed = max(0, 1 - 150_000 / n)
        return 1e-7 + 2e-8 * n * (1 + (rise - 1) * missed)

    assert judged(Machine(cost), "n").passed


@pytest.mark.parametrize("stop", [Stop.TIMEOUT, Stop.CRASH, Stop.RECURSION])
def test_growth_that_ended_early_is_never_a_pass(stop):
    judgement = judged(Machine(failing_from(3000, stop, linear)))
    assert judgement.outcome == "undecided"
    assert "ended early" in judgement.message


def test_the_users_exception_is_never_a_pass():
    with pytest.raises(lw.LeastwiseError, match="It broke at n = 4,096"):
        judged(Machine(failing_from(3000, Stop.ERROR, linear)))


def test_sizes_too_small_to_show_growth_are_undecided():
    judgement = judged(Machine(lambda n: 0.01, build=lambda n: 2e-3 * n))
    assert judgement.outcome == "undecided"


def test_too_few_sizes_are_undecided():
    assert judged(Machine(linear), sizes=(10, 20)).outcome == "undecided"


@pytest.mark.parametrize(("power", "outcome"), [(1, "pass"), (2, "exceeded")])
def test_linear_steps_are_checked_against_time(power, outcome):
    machine = Machine(lambda n: 3e-8 * n**power, count=lambda n: 2 * n)
    assert judged(machine, "n", metric="steps").outcome == outcome


def test_a_failure_shows_sizes_costs_growth_bound_and_the_line():
    def pairs(n):
        for _ in range(n):
            for _ in range(n):
                pass

    with pytest.raises(AssertionError) as caught:
        lw.assert_complexity(
            pairs, "n", at_most="linear", metric="steps", sizes=SIZES[:5], budget=300
        )
    assert not isinstance(caught.value, lw.Undecided)
    for part in (
        "pairs: ",
        "is n^2",
        "bound n.",
        " 256 ",
        "test_guard.py",
        "in pairs grows as n^2",
    ):
        assert part in str(caught.value)


def test_undecided_is_raised_as_such():
    with pytest.raises(lw.Undecided, match="five or more sizes"):
        lw.assert_complexity(abs, "n", at_most="n", sizes=[1], budget=300)


def test_a_bad_bound_is_refused_before_anything_runs():
    with pytest.raises(lw.LeastwiseError, match="not a complexity class"):
        lw.assert_complexity(lambda n: os._exit(1), "n", at_most="fast")


USERS_TEST = """
import unittest
import leastwise as lw

OPTIONS = dict(metric="memory", sizes=[2**k for k in range(6, 13)], budget=300)

def square(n):
    return bytes(n * n)

class Growth(unittest.TestCase):
    def test_bounds(self):
        verdict = lw.assert_complexity(square, "n", at_most="n^2", **OPTIONS)
        self.assertIn("4,096", verdict.notes[-1])
        with self.assertRaisesRegex(AssertionError, "exceeds"):
            lw.assert_complexity(square, "n", at_most="n", **OPTIONS)
"""


@pytest.mark.parametrize(
    "runner", ["unittest", "pytest --cov=. -n 1 --import-mode=importlib"]
)
def test_it_works_under_other_peoples_test_runners(tmp_path, runner):
    (tmp_path / "test_user.py").write_text(USERS_TEST)
    command = [sys.executable, "-m", *runner.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_few_cold_runs_between_waits_are_no_steeper_term():
    def lines(n):
        return {"wake": (n, n * min(1e-6 + 6e-8 * n, 5e-6))}

    assert judged(Machine(lambda n: 0.01 * n, lines=lines)).passed


def test_work_that_hides_behind_waiting_fails():
    machine = Machine(lambda n: 1e-3 * n, lines=lambda n: {"seen": (n, 8e-9 * n * n)})
    assert judged(machine).outcome == "exceeded"


def test_a_query_for_each_row_fails_a_constant_count():
    queries = []
    options = {"metric": lambda: len(queries), "sizes": SIZES, "budget": 300}
    assert lw.assert_complexity(queries.append, "n", at_most="1", **options).best == "1"
    with pytest.raises(AssertionError, match="growth is n, which exceeds"):
        lw.assert_complexity(queries.extend, "sorted", at_most="1", **options)


def test_ragged_counts_still_vouch_for_a_search_that_leaves_the_caches():
    def lines(n):
        runs = round(3 * n * (1.3 if n.bit_length() % 2 else 1))
        return {
            name: (runs, n * (40e-9 + min(n * 1e-12, 300e-9))) for name in "abcdefghij"
        }

    assert judged(made_of(lines)).passed
