"""A machine with a fake clock, on which code costs what a formula says."""

import random
from dataclasses import dataclass, field

from leastwise.measuring.jobs import FunctionJob
from leastwise.measuring.measure import Experiment
from leastwise.measuring.reading import Habit, Reading, SizeFailed, Stop
from leastwise.measuring.settings import Settings


@dataclass
class Machine:
    """A meter. `cost` maps a size to seconds, and may raise `SizeFailed`."""

    cost: object
    build: object = lambda n: 20e-9 * n
    habits: object = lambda n: Habit.NONE
    #: What a counting metric reads at each size.
    count: object = lambda n: n
    noise: float = 0.03
    now: float = 0.0
    starts: int = 0
    running: bool = False
    metric: str = "time"
    visited: list = field(default_factory=list)
    rng: random.Random = field(default_factory=lambda: random.Random(1))

    def start(self, timeout):
        if not self.running:
            self.now += 0.06
            self.starts += 1
            self.running = True

    def read(self, request, timeout):
        size = request.size
        seconds = self.cost(size) * (1 + self.rng.expovariate(1) * self.noise)
        took = max(seconds, 2e-4) + self.build(size)
        self.now += min(took, timeout)
        if took > timeout:
            self.close()
            raise SizeFailed(Stop.TIMEOUT, f"The run at n = {size:,} timed out.")
        self.visited.append(size)
        habits = request.habits | self.habits(size)
        if self.metric == "time":
            return Reading(seconds, habits, seconds, resident=10**7 + 80 * size)
        return Reading(self.count(size), habits, took, seconds=seconds)

    def close(self):
        self.running = False


@dataclass(frozen=True)
class Pretended(Experiment):
    machine: Machine = None

    def meter(self, profiling=False):
        self.machine.metric = self.settings.metric
        return self.machine


def experiment_on(machine, **settings):
    job = FunctionJob(len, "n", "time", 0)
    return Pretended(
        job, Settings(**settings), "f", False, lambda: machine.now, machine
    )


def failing_from(limit, stop, cost):
    def failing(n):
        if n >= limit:
            raise SizeFailed(stop, f"It broke at n = {n:,}.")
        return cost(n)

    return failing
