"""`complexity`: measure until the class of growth is clear."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Unpack, overload

from leastwise.errors import LeastwiseError
from leastwise.growth.classes import exceeds
from leastwise.growth.classify import classify, try_classify
from leastwise.growth.goals import UntilClear
from leastwise.growth.joint.joint_verdict import JointVerdict
from leastwise.growth.verdict import Verdict
from leastwise.growth.worst_case.hunt import SEARCH_BUDGET, Quarry, searched
from leastwise.measuring.experiment import Experiment
from leastwise.measuring.jobs import Builder, Function, OneSize, SeveralSizesBuilder
from leastwise.measuring.measure import pursue, survey
from leastwise.measuring.measurements import Measurements
from leastwise.measuring.metrics import STEPS, TIME
from leastwise.measuring.probes.shell import Command
from leastwise.measuring.settings import Options
from leastwise.measuring.sweeping import sweep_all
from leastwise.measuring.sweeps import Sweeps


@overload
def complexity(
    func: Function | Command,
    make: OneSize | None = None,
    *,
    search: bool = False,
    examples: Iterable[Any] = (),
    **options: Unpack[Options],
) -> Verdict: ...


@overload
def complexity(
    func: Function | Command,
    make: SeveralSizesBuilder,
    *,
    search: bool = False,
    examples: Iterable[Any] = (),
    **options: Unpack[Options],
) -> JointVerdict: ...


def complexity(
    func: Function | Command,
    make: Builder | None = None,
    *,
    search: bool = False,
    examples: Iterable[Any] = (),
    **options: Unpack[Options],
) -> Any:
    """Measure `func(make(n))` until its growth is clear or the budget is spent.

    Takes the arguments of `measure`, and returns a `Verdict`, or a `JointVerdict` if
    the builder takes two or three sizes. A count of "steps" is checked against time,
    and is not conclusive where time grows faster.

    With `search`, it judges the family of inputs on which the function grows fastest.
    The builder gives the ordinary input, and `examples` are real ones whose parts may
    be repeated or nested. The default budget is then 30 s.
    """
    experiment = experiment_for(func, make, options, search, examples)
    return growth_of(experiment, examples if search else None)


def experiment_for(
    func: Any, make: Any, options: Options, search: bool, examples: Iterable[Any]
) -> Experiment:
    if examples and not search:
        raise LeastwiseError(
            "Examples serve only a search. Add search=True (--search)."
        )
    return Experiment.of(
        func, make, {"budget": SEARCH_BUDGET, **options} if search else options
    )


def growth_of(
    experiment: Experiment, examples: Iterable[Any] | None, strict: bool = True
) -> Any:
    """Return the verdict, after a search if there are `examples`, even none.

    Unless `strict`, too few sizes give an `Unjudged` and no error.
    """
    quarry, found = None, None
    if names := experiment.size_names():
        refuse_search(examples)
        found = sweep_all(experiment, names, _sweep)
    elif examples is not None:
        experiment, quarry = searched(experiment, examples, None)
    with blaming_recipe(quarry):
        series = found or find_growth(experiment)
        strict = strict and not series.method.interrupted
        verdict = verdict_on(series) if strict else try_classify(series)
    return with_quarry(verdict, quarry)


def refuse_search(examples: Iterable[Any] | None) -> None:
    if examples is not None:
        raise LeastwiseError(
            "A search needs a builder of one size. Give its other sizes defaults."
        )


@contextmanager
def blaming_recipe(quarry: Quarry | None) -> Iterator[None]:
    """Say, with any refusal, which input the search had found."""
    try:
        yield
    except LeastwiseError as error:
        if quarry is None:
            raise
        raise LeastwiseError(f"{error}\n{quarry.note}\n\n{quarry.recipe}") from None


def with_quarry(verdict: Any, quarry: Quarry | None) -> Any:
    if quarry is None or not isinstance(verdict, Verdict):
        return verdict
    notes = (*verdict.notes, quarry.note)
    return replace(verdict, builder=quarry.builder, recipe=quarry.recipe, notes=notes)


def _sweep(experiment: Experiment, major: bool) -> Measurements:
    return (
        find_growth(experiment) if major else pursue(experiment, survey).measurements()
    )


def find_growth(experiment: Experiment) -> Measurements:
    """Return the measurements on which `complexity` rests."""
    budget = experiment.settings.budget
    if experiment.settings.metric != STEPS:
        return _measure_until_clear(experiment)
    steps = _measure_until_clear(experiment.changed(budget=budget / 2))
    if steps.method.interrupted:
        return steps
    left = budget - (steps.method.seconds or 0)
    times = _measure_until_clear(experiment.changed(metric=TIME, budget=left))
    return _checked_against_time(steps, times)


def verdict_on(measurements: Measurements | Sweeps) -> Any:
    """Classify, and where that is refused say why so little was measured."""
    try:
        return classify(measurements)
    except LeastwiseError as error:
        reasons = measurements.notes or ["A larger budget would allow more sizes."]
        raise LeastwiseError("\n".join([str(error), *reasons])) from None


def _measure_until_clear(experiment: Experiment) -> Measurements:
    return pursue(experiment, UntilClear()).measurements()


def _checked_against_time(steps: Measurements, times: Measurements) -> Measurements:
    try:
        by_steps, by_time = classify(steps), classify(times)
    except LeastwiseError:
        note = "Too little was timed to check these counts: they are a lower bound."
    else:
        if not exceeds(by_time.best, by_steps.best):
            return replace(steps, lines=times.lines)
        note = (
            f"Time grows as {' or '.join(by_time.candidates)}. Work inside C executes "
            "no lines, so the count of steps is only a lower bound."
        )
    method = replace(steps.method, lower_bound=True)
    return replace(steps, method=method, lines=times.lines, notes=(*steps.notes, note))
