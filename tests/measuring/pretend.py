"""A machine with a fake clock, on which code costs what a formula says."""

import random
from dataclasses import dataclass, field

from leastwise.measuring.experiment import Experiment
from leastwise.measuring.jobs import FunctionJob
from leastwise.measuring.measurements import Place
from leastwise.measuring.metrics import TIME, metric_named
from leastwise.measuring.protocol import Habit, Line, Look, Readout, SizeFailed, Stop
from leastwise.measuring.settings import Settings


@dataclass
class Machine:
    """A meter. `cost` maps a size to seconds, and may raise `SizeFailed`."""

    cost: object
    build: object = lambda n: 20e-9 * n
    habits: object = lambda n: Habit.NONE
    #: What a counting metric reads at each size.
    count: object = lambda n: n
    #: The runs and the seconds of each line at a size, by function. Without them, the
    #: code cannot be traced.
    lines: object = None
    #: The bytes that some of those lines allocate at a size.
    allocated: object = lambda n: {}
    #: The seconds that the garbage collector adds at a size.
    collecting: object = lambda n: 0.0
    noise: float = 0.03
    now: float = 0.0
    starts: int = 0
    running: bool = False
    metric: object = TIME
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
        pauses = self.collecting(size)
        took = max(seconds + pauses, 2e-4) + self.build(size)
        self.now += min(took, timeout)
        if took > timeout:
            self.close()
            raise SizeFailed(Stop.TIMEOUT, f"The run at n = {size:,} timed out.")
        self.visited.append(size)
        habits = request.habits | self.habits(size)
        if self.metric.timed:
            return Readout(
                seconds, habits, seconds + pauses, collecting=pauses, resident=80 * size
            )
        return Readout(self.count(size), habits, took, seconds=seconds)

    def close(self):
        self.running = False


@dataclass
class Tracer:
    """The same machine under a tracer, which adds a fixed time to each run."""

    machine: Machine

    def start(self, timeout):
        if self.machine.lines is None:
            raise SizeFailed(Stop.ERROR, "No lines.")

    def read(self, request, timeout):
        machine, trace, took = self.machine, {}, self.machine.build(request.size)
        if request.look is Look.BYTES:
            return self._count_bytes(request, timeout)
        for name, (runs, seconds) in machine.lines(request.size).items():
            line = Line(Place("code.py", 1, name))
            seconds *= 1 + machine.rng.expovariate(1) * machine.noise
            if request.look is Look.SAMPLES:
                trace[line] = seconds, round(max(seconds, 0.1) / 200e-6)
            elif not request.only or ("code.py", name) in request.only:
                trace[line] = seconds + 200e-9 * runs, runs
                took += 500e-9 * runs
            took += seconds
        machine.now += min(took + 1e-4, timeout)
        if took > timeout:
            raise SizeFailed(Stop.TIMEOUT, "The trace timed out.")
        sorting = frozenset(
            line.place for line in trace if "sort" in line.place.function
        )
        return Readout(None, request.habits, took, trace=trace, sorting=sorting)

    def _count_bytes(self, request, timeout):
        machine, size = self.machine, request.size
        took = 3 * machine.cost(size) + machine.build(size)
        machine.now += min(took + 1e-4, timeout)
        if took > timeout:
            raise SizeFailed(Stop.TIMEOUT, "The count timed out.")
        trace = {
            Line(Place("code.py", 1, name)): (allocated, machine.lines(size)[name][0])
            for name, allocated in machine.allocated(size).items()
        }
        return Readout(None, request.habits, took, trace=trace)

    def close(self):
        pass


def made_of(lines, **options):
    """Return a machine whose code is these lines."""
    return Machine(
        lambda n: sum(s for _, s in lines(n).values()), lines=lines, **options
    )


@dataclass(frozen=True)
class Pretended(Experiment):
    machine: Machine = None

    def meter(self, job):
        self.machine.metric = self.settings.metric
        return Tracer(self.machine) if job.tracing else self.machine


def experiment_on(machine, **settings):
    settings["metric"] = metric_named(settings.get("metric", "time"))
    job = FunctionJob(len, "n", TIME, 0)
    return Pretended(
        job, Settings(**settings), "f", False, lambda: machine.now, machine=machine
    )


def failing_from(limit, stop, cost):
    def failing(n):
        if n >= limit:
            raise SizeFailed(stop, f"It broke at n = {n:,}.")
        return cost(n)

    return failing
