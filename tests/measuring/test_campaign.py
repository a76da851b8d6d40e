import math
import random

import pytest

from leastwise import LeastwiseError
from leastwise.measuring.measure import pursue, survey
from leastwise.measuring.protocol import Habit, SizeFailed, Stop
from tests.measuring.pretend import Machine, experiment_on, failing_from

COSTS = {
    "50 ns": lambda n: 50e-9,
    "linear": lambda n: 30e-9 * n,
    "cubic": lambda n: 50e-9 * n**3,
    "exponential": lambda n: 1e-7 * 2.0 ** min(n, 500),
    "gently exponential": lambda n: 1e-7 * 1.2 ** min(n, 2000),
    "factorial": lambda n: 1e-7 * math.factorial(min(n, 100)),
    "slow to start": lambda n: 0.08 + 1e-6 * n,
}


def surveyed(machine, **settings):
    return pursue(experiment_on(machine, **settings), survey).measurements()


def linear(n):
    return 1e-7 * n


@pytest.mark.parametrize("name", COSTS)
def test_sizes_are_found_without_options_or_a_time_out(name):
    machine = Machine(COSTS[name])
    found = surveyed(machine)
    assert len(found.sizes) >= 6
    assert not found.method.stopped
    assert machine.now <= 10


def test_growth_goes_well_past_a_fixed_cost():
    found = surveyed(Machine(COSTS["slow to start"]))
    assert min(found.values[-1]) > 5 * min(found.values[0])


@pytest.mark.parametrize("seed", range(40))
def test_the_budget_holds_for_any_cost_and_any_builder(seed):
    rng = random.Random(seed)
    scale, power = 10 ** rng.uniform(-9, -4), rng.uniform(0, 4)
    cliff, building = 10 ** rng.uniform(1, 7), 10 ** rng.uniform(-9, -4)
    machine = Machine(
        lambda n: scale * n**power * (1000 if n > cliff else 1), lambda n: building * n
    )
    budget = rng.choice([0.5, 2, 10])
    surveyed(machine, budget=budget)
    assert machine.now <= 1.2 * budget


def test_rounds_are_interleaved():
    machine = Machine(linear)
    found = surveyed(machine, sizes=(10, 100, 1000))
    assert found.sizes == (10, 100, 1000)
    assert machine.visited[:9] == [10, 100, 1000] * 3


def test_given_sizes_beyond_the_budget_are_named():
    found = surveyed(Machine(linear), sizes=(10**4, 10**5, 10**6, 10**12))
    assert found.sizes == (10**4, 10**5, 10**6)
    assert "1,000,000,000,000 up were not reached" in found.notes[0]


@pytest.mark.parametrize("stop", [stop for stop in Stop if stop is not Stop.NO_INPUT])
def test_a_failure_ends_the_growth_and_keeps_the_rest(stop):
    found = surveyed(Machine(failing_from(3000, stop, linear)))
    assert 2048 <= found.sizes[-1] < 3000
    assert len(found.values[-1]) >= 5
    assert found.method.stopped == stop.value
    assert "It broke at n = " in found.notes[-1]


@pytest.mark.parametrize("where", ["cost", "build"])
def test_one_stall_of_the_machine_does_not_end_the_growth(where):
    stalls = [1.0]

    def stalling(n):
        return linear(n) + (stalls.pop() if stalls and n == 64 else 0)

    assert surveyed(Machine(**{"cost": linear, where: stalling})).sizes[-1] > 10**5


def test_a_hang_takes_only_part_of_the_budget():
    machine = Machine(lambda n: math.inf if n > 3000 else linear(n))
    assert 2048 <= surveyed(machine).sizes[-1] <= 3000
    assert machine.now < 5


def test_an_exception_at_every_size_is_raised_with_the_first():
    with pytest.raises(LeastwiseError, match=r"It broke at n = 4\."):
        surveyed(Machine(failing_from(0, Stop.ERROR, linear)))


def needing(condition):
    def cost(n):
        if not condition(n):
            raise SizeFailed(Stop.ERROR, "Unsuitable.")
        return 1e-7 * n * n

    return cost


def test_code_that_needs_a_few_items_starts_higher():
    found = surveyed(Machine(needing(lambda n: n >= 10)))
    assert found.sizes[0] == 16
    assert "smallest sizes were skipped" in found.notes[0]


def test_code_that_needs_powers_of_two_gets_them():
    found = surveyed(Machine(needing(lambda n: n.bit_count() == 1)))
    assert found.sizes == tuple(2**k for k in range(2, 11))
    assert not found.method.stopped


def test_values_from_before_a_habit_was_noticed_are_taken_again():
    def cost(n):
        return linear(n) if max(machine.visited, default=0) >= 32 or n >= 64 else 1e-12

    machine = Machine(cost, habits=lambda n: Habit.CACHED if n >= 64 else Habit.NONE)
    found = surveyed(machine)
    assert found.sizes[0] == 4
    assert min(found.values[0]) >= linear(4)
    assert "cache was cleared" in found.notes[0]


def test_ctrl_c_keeps_the_measurements():
    def cost(n):
        if n > 1000:
            raise KeyboardInterrupt
        return linear(n)

    machine = Machine(cost)
    found = surveyed(machine)
    assert found.sizes[-1] == 512
    assert found.method.interrupted
    assert not machine.running


@pytest.mark.parametrize(("power", "hidden"), [(1, False), (2, True)])
def test_steps_are_flagged_when_time_outgrows_them(power, hidden):
    machine = Machine(lambda n: 1e-7 * n**power, count=lambda n: n)
    found = surveyed(machine, metric="steps")
    assert found.method.lower_bound is hidden
