"""`assert_complexity`: a test that fails when code grows faster than it should."""

from contextlib import closing
from dataclasses import replace
from typing import Unpack

from leastwise.errors import Undecided
from leastwise.growth.bound import judge
from leastwise.growth.classes import parse_class
from leastwise.growth.complexity import verdict_so_far
from leastwise.growth.settling import (
    BEYOND_NOISE,
    Finding,
    by_a_log_factor,
    excess,
    settle,
)
from leastwise.growth.verdict import Verdict
from leastwise.measuring.command import Command
from leastwise.measuring.jobs import Builder, Function, FunctionJob
from leastwise.measuring.measure import Experiment
from leastwise.measuring.profiling import SLOWDOWN, hot_line
from leastwise.measuring.reading import Request, SizeFailed
from leastwise.measuring.settings import Options

# unittest leaves the frames of such a module out of a failure's traceback.
__unittest = True

#: Finding the line to blame may run this share of the budget past its end.
OVERTIME = 0.1
#: Up to this size most inputs stay within the faster caches.
CACHE_SIZED = 2**14


def assert_complexity(
    func: Function | Command,
    make: Builder | None = None,
    *,
    at_most: str,
    **options: Unpack[Options],
) -> Verdict:
    """Return the verdict if the cost of `func(make(n))` grows no faster than `at_most`.

    Raises `AssertionError` when it grows faster and fresh measurements agree, and its
    subclass `Undecided` when more than one factor of log n stays in doubt. The last of
    the verdict's notes says how far a pass looked. Takes the options of `measure`.
    """
    __tracebackhide__ = True
    experiment = Experiment.of(func, make, options)
    finding = check_bound(experiment, at_most)
    if finding.measurements.method.interrupted:
        raise KeyboardInterrupt
    verdict, judgement = finding.verdict, finding.judgement
    if verdict is not None and judgement.passed:
        return replace(verdict, notes=(*verdict.notes, judgement.message))

    from leastwise.report.guard_text import failure_text

    failure = AssertionError if judgement.outcome == "exceeded" else Undecided
    raise failure(failure_text(finding.measurements, judgement))


def check_bound(experiment: Experiment, at_most: str) -> Finding:
    """Settle a bound within the experiment's budget."""
    bound, budget = str(parse_class(at_most)), experiment.settings.budget
    deadline = experiment.clock() + budget
    if experiment.settings.metric != "steps":
        return _settled(experiment, bound, deadline)
    by_steps = _settled(experiment, bound, deadline - budget / 2)
    stopped = by_steps.measurements.method.interrupted
    if stopped or by_steps.judgement.outcome == "exceeded":
        return by_steps
    by_time = _settled(experiment.changed(metric="time"), bound, deadline)
    if by_steps.judgement.passed and by_time.judgement.passed:
        return by_steps
    reason = "Time was judged, since work inside C executes no lines to count."
    message = f"{by_time.judgement.message}\n{reason}"
    return by_time.saying(by_time.judgement.outcome, message)


def _settled(experiment: Experiment, bound: str, deadline: float) -> Finding:
    """Settle the bound by one metric, and say where an excess comes from."""
    left = max(deadline - experiment.clock(), 1e-3)
    with experiment.changed(budget=left).campaign() as campaign:
        finding = settle(campaign, bound)
    if finding.judgement.outcome != "exceeded":
        return finding
    if _log_factor_in_doubt(experiment, finding):
        message = (
            f"Up to n = {finding.measurements.sizes[-1]:,} time grows as {bound} or by "
            f"one log factor more. The bound {bound} passes with that doubt: caches "
            "have the same effect, and the executed lines do not show it."
        )
        return finding.saying("pass with doubt", message)
    reason = f"{finding.judgement.message} Fresh measurements confirm it."
    hint = _where_to_look(experiment, finding, deadline)
    return finding.saying("exceeded", f"{reason}\n{hint}".rstrip())


def _log_factor_in_doubt(experiment: Experiment, finding: Finding) -> bool:
    """Whether an excess of one log factor is too slight to trust to timing alone."""
    series, bound = finding.measurements, finding.judgement.bound
    small = sum(size <= CACHE_SIZED for size in series.sizes)
    timed = series.metric == "time" and isinstance(experiment.job, FunctionJob)
    if not timed or small < 6 or not by_a_log_factor(finding.verdict, bound):
        return False
    cut_short = series.method.stopped
    if cut_short or excess(series, bound)[small - 2 : small].min() > BEYOND_NOISE:
        return False
    budget = experiment.settings.budget / 8
    counting = experiment.changed(
        metric="steps", budget=budget, sizes=series.sizes[:small]
    )
    with counting.campaign() as campaign:
        while campaign.grow(budget):
            pass
        steps = verdict_so_far(campaign)
    return steps is None or judge(steps, bound).outcome != "exceeded"


def _where_to_look(experiment: Experiment, finding: Finding, deadline: float) -> str:
    """Profile a size where the excess has not begun and one where it rules."""
    settings = experiment.settings
    if not isinstance(experiment.job, FunctionJob) or settings.metric == "memory":
        return ""

    def left() -> float:
        return deadline + OVERTIME * settings.budget - experiment.clock()

    sizes = [int(size) for size in finding.measurements.sizes]
    large = _size_to_profile(finding, left())
    if large is None:
        return ""
    small = max((n for n in sizes if n <= large / 32), default=sizes[0])
    try:
        with closing(experiment.changed(metric="time").meter(profiling=True)) as meter:
            meter.start(left())
            before = meter.read(Request(small, sizes[0]), left()).stacks
            after = meter.read(Request(large, sizes[0]), left()).stacks
    except SizeFailed:
        return ""
    return hot_line(small, before, large, after)


def _size_to_profile(finding: Finding, seconds: float) -> int | None:
    """Return the size that shows the excess best within the time, if any shows it."""
    series, chosen = finding.measurements, None
    rises = excess(series, finding.judgement.bound)
    for size, repeats, rise in zip(series.sizes, series.values, rises, strict=True):
        if series.metric == "time" and SLOWDOWN * min(repeats) > seconds:
            break
        if rise > 1.1:
            chosen = int(size)
        if rise > 8 and size >= 32 * series.sizes[0]:
            break
    return chosen
