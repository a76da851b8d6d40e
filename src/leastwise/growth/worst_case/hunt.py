"""The search itself: among families, never among single inputs.

Each is timed at a small size and at four times that. One that grows steeply is followed
to larger sizes, the steepest is shrunk, and the verdict is left to the usual measuring.
"""

import math
import random
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple

from leastwise.errors import LeastwiseError
from leastwise.growth.worst_case.lists import list_recipes
from leastwise.growth.worst_case.texts import Pump, Pumps
from leastwise.measuring.experiment import Experiment
from leastwise.measuring.jobs import FunctionJob
from leastwise.measuring.probes.failures import Misuse
from leastwise.measuring.probes.screening import FUNCTION, Recipe, ScreeningJob
from leastwise.measuring.protocol import Clues, Meter, Request, SizeFailed, Stop
from leastwise.wording import counted

SEARCH_BUDGET = 30.0
#: The share of the budget for searching; and, once something is found, for going on to
#: look for worse, and for shrinking it.
SEARCH_SHARE, WORSE_SHARE, SHRINK_SHARE = 0.42, 0.04, 0.05
#: Families are screened at the largest of these sizes at which an ordinary input takes
#: at most `SCREEN_SECONDS`. A call is cut short at `CUT_SECONDS`.
LIST_SIZES, TEXT_SIZES = (128, 512), (256, 512, 1024, 2048)
SCREEN_SECONDS, CUT_SECONDS = 1.5e-3, 0.06
#: A family is followed while it grows at least so steeply, until a call takes so long.
PROMISING, TELLING_SECONDS, LARGEST_SIZE = 1.25, 0.012, 2**17
#: A family is a finding if its power of n passes the ordinary one by this much.
STEEPER = 0.62
POOL = 24


class Trial(NamedTuple):
    """How one family fared."""

    #: The power of n between its last two sizes; infinite if a call hung.
    power: float
    #: Its seconds at the size of the screening.
    seconds: float
    #: Whether the power was seen at a cost large enough to trust.
    telling: bool = False
    rejected: bool = False


@dataclass(frozen=True)
class Quarry:
    """The family on which the function grew fastest, or else cost most."""

    builder: Recipe
    recipe: str
    note: str
    hangs: bool
    rejected: bool


def hunt(
    experiment: Experiment, examples: Iterable[Any], allowed: float | None
) -> Quarry:
    """Search; `allowed` is the power of n that is no finding, by default about 1."""
    job = experiment.job
    if not isinstance(job, FunctionJob) or not experiment.settings.metric.timed:
        raise LeastwiseError(
            "A search needs a Python function, and time as the metric. Search with "
            "those, then measure verdict.builder in any way you like."
        )
    if isinstance(examples, str | bytes) or not isinstance(examples, Iterable):
        raise LeastwiseError("examples must be a list of inputs, such as ['a = 1'].")
    examples = tuple(examples)
    with closing(experiment.meter(ScreeningJob(job, examples))) as meter:
        search = Hunt(
            meter, experiment, max(allowed or 1, 1) + STEEPER, allowed is None
        )
        source, trial = search.run(examples)
    found = "The steepest"
    if not search.is_finding(trial):
        found = "None was steep, which is no proof that none exists. The costliest"
    note = (
        f"The search tried {counted(len(search.trials), 'family', 'families')} of "
        f"{search.kind} in {search.spent:.1f} s. {found} was judged."
    )
    if trial.rejected:
        note += (
            " The function rejects it with an exception, and the time to do so counts."
        )
    builder = Recipe(source, job.func)
    return Quarry(
        builder,
        _pasteable(source, job.func),
        note,
        trial.power == math.inf,
        trial.rejected,
    )


class Hunt:
    def __init__(
        self, meter: Meter, experiment: Experiment, steep: float, go_on: bool
    ) -> None:
        self._meter, self._clock, self._steep = meter, experiment.clock, steep
        self._budget, self._go_on = experiment.settings.budget, go_on
        self._rng = random.Random(experiment.settings.seed)
        self._started, self._size = self._clock(), 0
        self.trials: dict[str, Trial] = {}
        self.kind = ""

    @property
    def spent(self) -> float:
        return self._clock() - self._started

    def is_finding(self, trial: Trial) -> bool:
        return trial.telling and trial.power >= self._steep

    def run(self, examples: tuple[Any, ...]) -> tuple[str, Trial]:
        """Return the source of the worst family, and how it fared."""
        clues = self._clues(examples)
        if isinstance(clues.ordinary, list):
            self.kind = "lists"
            floats = any(type(one) is float for one in clues.ordinary)
            recipes = list(list_recipes(floats, clues.numbers))
            self._choose_size(LIST_SIZES, next(r for r in recipes if ".sample" in r))
            for source in recipes:
                if self.spent < SEARCH_SHARE * self._budget:
                    self._try(source)
            return self._worst()
        self.kind = "texts"
        return self._climb(clues, examples)

    def _climb(self, clues: Clues, examples: tuple[Any, ...]) -> tuple[str, Trial]:
        as_bytes = isinstance(clues.ordinary, bytes)
        texts = [
            t.decode("latin-1") if as_bytes else t for t in (*examples, clues.ordinary)
        ]
        pumps = Pumps(clues, [*texts[:-1], texts[-1][:24]], self._rng)
        self._choose_size(TEXT_SIZES, Pump("", texts[-1][:50] or "a").recipe(as_bytes))
        tried: dict[str, Pump] = {}
        pool: list[tuple[float, Pump]] = []
        deadline = SEARCH_SHARE * self._budget
        for pump in self._proposals(pumps, pool):
            if self.spent > deadline and tried:
                break
            if (source := pump.recipe(as_bytes)) in tried:
                continue
            tried[source] = pump
            trial = self._try(source)
            if self.is_finding(trial):
                more = self._go_on and trial.power < math.inf
                deadline = min(deadline, self.spent + WORSE_SHARE * self._budget * more)
            # Steepness leads the climb, and cost shows where the code does more work.
            promise = math.log(trial.seconds + 1e-7) + 4 * min(max(trial.power, 0.9), 4)
            pool[:] = sorted([*pool, (promise, pump)], reverse=True)[:POOL]
        source, trial = self._worst()
        return self._shrunk(tried[source], trial, as_bytes)

    def _proposals(
        self, pumps: Pumps, pool: list[tuple[float, Pump]]
    ) -> Iterator[Pump]:
        systematic = pumps.systematic()
        for turn in count():
            guess = next(systematic, None) if turn % 4 or turn < 100 else None
            if guess is None and pool and self._rng.random() < 0.75:
                place = int(len(pool) * self._rng.random() ** 2)
                # A family that has been varied often makes room for others.
                pool[place] = pool[place][0] - 0.03, pool[place][1]
                guess = pumps.varied(pool[place][1])
            yield guess or pumps.fresh()

    def _shrunk(self, pump: Pump, trial: Trial, as_bytes: bool) -> tuple[str, Trial]:
        deadline = self.spent + SHRINK_SHARE * self._budget
        least = min(trial.power, 4) - 0.5
        simpler = pump.simpler()
        while self.is_finding(trial) and self.spent < deadline:
            if (other := next(simpler, None)) is None:
                break
            found = self._try(other.recipe(as_bytes))
            if (
                self.is_finding(found)
                and found.power >= least
                and found.rejected <= trial.rejected
            ):
                pump, trial, simpler = other, found, other.simpler()
        return pump.recipe(as_bytes), trial

    def _worst(self) -> tuple[str, Trial]:
        def rank(source: str) -> tuple[Any, ...]:
            trial = self.trials[source]
            found = self.is_finding(trial)
            power = int(min(trial.power, 5) + 0.38) if found else 0
            # Leaving a cache can look as steep as a square, but costs nothing early on.
            return found, power, not trial.rejected, trial.seconds

        worst = max(self.trials, key=rank)
        return worst, self.trials[worst]

    def _try(self, source: str) -> Trial:
        if source not in self.trials:
            self.trials[source] = self._follow(source)
        return self.trials[source]

    def _follow(self, source: str) -> Trial:
        size = self._size
        seconds, stop = screened, _ = self._time(source, size)
        if stop in (Stop.NO_INPUT, Stop.MEMORY, Stop.CRASH):
            return Trial(0, 0, rejected=True)
        if stop is Stop.TIMEOUT:
            return self._from_above(source)
        smaller = self._time(source, size // 4)[0]
        rejected = stop is not None
        # The families of lists are so few that each can be followed.
        promising = PROMISING if self.kind == "texts" else 0.5
        while (power := _power(smaller, seconds, 4)) >= promising:
            # Noise only slows, so a steep rise is timed again before it is believed.
            seconds = min(seconds, self._time(source, size)[0])
            if (power := _power(smaller, seconds, 4)) < PROMISING and (
                power < promising or seconds >= TELLING_SECONDS / 2
            ):
                break
            if seconds >= TELLING_SECONDS and power >= self._steep:
                return Trial(power, screened, True, stop is Stop.ERROR)
            if size >= LARGEST_SIZE or seconds >= 2 * CUT_SECONDS:
                break
            larger, end = self._time(source, 4 * size, max(CUT_SECONDS, 13 * seconds))
            if (
                end in (Stop.RECURSION, Stop.TIMEOUT, Stop.NO_INPUT)
                and power >= self._steep
                and not rejected
            ):
                return Trial(max(power, _power(seconds, larger, 4)), screened, True)
            size, smaller, seconds, stop = 4 * size, seconds, larger, end
            if end is Stop.TIMEOUT:
                return Trial(_power(smaller, seconds, 4), screened, True, rejected)
        return Trial(min(power, self._steep), screened, False, rejected)

    def _from_above(self, source: str) -> Trial:
        """Halve the size until a call ends, and see how steeply it got out of hand."""
        size, stop = self._size, Stop.TIMEOUT
        while stop is Stop.TIMEOUT and size > 2:
            size //= 2
            seconds, stop = self._time(source, size)  # type: ignore[assignment]
        if stop is Stop.TIMEOUT:
            # In a list so short, it is the size of the values that takes the time.
            is_text = self.kind == "texts"
            return (
                Trial(math.inf, CUT_SECONDS, True)
                if is_text
                else Trial(0, 0, rejected=True)
            )
        if seconds < CUT_SECONDS / 30:
            again = self._time(source, 2 * size, 4 * CUT_SECONDS)
            power = (
                math.inf if again[1] is Stop.TIMEOUT else _power(seconds, again[0], 2)
            )
        else:
            seconds = min(seconds, self._time(source, size)[0])
            power = _power(self._time(source, max(size // 4, 1))[0], seconds, 4)
        return Trial(power, CUT_SECONDS, True, stop is Stop.ERROR)

    def _time(
        self, source: str, size: int, patience: float = CUT_SECONDS
    ) -> tuple[float, Stop | None]:
        request = Request(size, size, recipe=source, patience=patience)
        try:
            self._meter.start(self._budget)
            readout = self._meter.read(
                request, 0.3 + 25 * patience * (FUNCTION in source) + 8 * patience
            )
        except SizeFailed as failure:
            return patience, failure.stop
        return readout.value or 0.0, readout.stop

    def _choose_size(self, sizes: tuple[int, ...], ordinary: str) -> None:
        quick = (n for n in sizes[::-1] if self._time(ordinary, n)[0] <= SCREEN_SECONDS)
        self._size = next(quick, sizes[0])

    def _clues(self, examples: tuple[Any, ...]) -> Clues:
        try:
            self._meter.start(self._budget)
            clues = self._meter.read(Request(64, 64), self._budget / 2).clues
        except (SizeFailed, Misuse) as failure:
            raise LeastwiseError(
                f"The ordinary input failed. {failure.args[-1]}"
            ) from None
        assert clues is not None
        if clues.ordinary is None:
            raise LeastwiseError(
                f"The builder returns a {clues.kind} that cannot be searched. A search "
                "works on lists of numbers, on strings and on bytes. Wrap the function "
                "so that it takes one of those."
            )
        if wrong := [one for one in examples if type(one) is not type(clues.ordinary)]:
            raise LeastwiseError(
                f"The example {wrong[0]!r:.60} is not a {clues.kind}, as the builder's "
                "input is. Give examples of that type."
            )
        return clues


def _power(smaller: float, larger: float, factor: float) -> float:
    # The clock and the call itself take a few microseconds.
    return math.log((larger + 2e-6) / (smaller + 2e-6)) / math.log(factor)


def _pasteable(source: str, function: Any) -> str:
    """Make a recipe that calls the function import it, or at least call it by name."""
    if f"{FUNCTION}(" not in source:
        return source
    if isinstance(function, str):
        place, _, name = function.rpartition(":")
        module = re.split(r"[\\/]", place.removesuffix(".py"))[-1]
    else:
        module, name = (
            getattr(function, "__module__", ""),
            getattr(function, "__name__", ""),
        )
        module = (
            module if getattr(sys.modules.get(module), name, None) is function else ""
        )
    if not name.isidentifier():
        return f"# Call the measured function `{FUNCTION}`.\n{source}"
    source = source.replace(f"{FUNCTION}(", f"{name}(")
    imported = f"import functools\n\nfrom {module} import {name}\n"
    return source.replace("import functools\n", imported) if module else source


def searched(
    experiment: Experiment, examples: Iterable[Any], allowed: float | None
) -> tuple[Experiment, Quarry]:
    """Return the experiment on the worst family, with what is left of the budget."""
    started = experiment.clock()
    quarry = hunt(experiment, examples, allowed)
    budget = experiment.settings.budget
    left = min(max(budget - (experiment.clock() - started), budget / 10), budget / 3)
    assert isinstance(experiment.job, FunctionJob)
    job = replace(
        experiment.job, make=quarry.builder, tolerant=quarry.rejected, searched=True
    )
    return replace(experiment, job=job).changed(budget=left), quarry
