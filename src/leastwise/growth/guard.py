"""`assert_complexity`: a test that fails when code grows faster than it should."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Unpack, overload

from leastwise.errors import LeastwiseError, Undecided
from leastwise.growth.bound import Judgement, Outcome, judge
from leastwise.growth.classes import GrowthClass, parse_class
from leastwise.growth.complexity import (
    blaming_recipe,
    experiment_for,
    refuse_search,
    with_quarry,
)
from leastwise.growth.goals import Judge, UntilSettled, is_proven
from leastwise.growth.joint.choice import joint_verdict, sweep_name
from leastwise.growth.joint.joint_verdict import JointVerdict
from leastwise.growth.joint.products import parse_joint
from leastwise.growth.verdict import Verdict
from leastwise.growth.worst_case.hunt import searched
from leastwise.measuring.campaign import Campaign
from leastwise.measuring.experiment import Experiment
from leastwise.measuring.jobs import (
    Builder,
    Function,
    FunctionJob,
    OneSize,
    SeveralSizesBuilder,
)
from leastwise.measuring.measure import pursue, survey
from leastwise.measuring.measurements import Measurements
from leastwise.measuring.metrics import STEPS, TIME
from leastwise.measuring.probes.shell import Command
from leastwise.measuring.protocol import Stop
from leastwise.measuring.settings import Options
from leastwise.measuring.sweeping import sweep_all
from leastwise.measuring.sweeps import Sweeps
lazy from leastwise.report.guard_text import failure_text

# unittest leaves the frames of such a module out of a failure's traceback.
__unittest = True

#: Short of this size, a cost that has not risen `LEAST_RISE` times may be all overhead.
SMALL_SIZE, LEAST_RISE = 4096, 8


@dataclass(frozen=True)
class Ruling:
    """Measurements, their verdict if there can be one, and its judgement."""

    measurements: Measurements | Sweeps
    verdict: Verdict | JointVerdict | None
    judgement: Judgement
    #: For several sizes, the ruling on the sweep that did not pass.
    sweep: Ruling | None = None
    #: After a search, the source of the builder.
    recipe: str = ""

    def saying(self, outcome: Outcome, message: str) -> Ruling:
        judgement = Judgement(outcome, self.judgement.bound, message)
        return replace(self, judgement=judgement)


@overload
def assert_complexity(
    func: Function | Command,
    make: OneSize | None = None,
    *,
    at_most: str,
    search: bool = False,
    examples: Iterable[Any] = (),
    **options: Unpack[Options],
) -> Verdict: ...


@overload
def assert_complexity(
    func: Function | Command,
    make: SeveralSizesBuilder,
    *,
    at_most: str,
    search: bool = False,
    examples: Iterable[Any] = (),
    **options: Unpack[Options],
) -> JointVerdict: ...


def assert_complexity(
    func: Function | Command,
    make: Builder | None = None,
    *,
    at_most: str,
    search: bool = False,
    examples: Iterable[Any] = (),
    **options: Unpack[Options],
) -> Any:
    """Return the verdict if the cost of `func(make(n))` grows no faster than `at_most`.

    Raises `AssertionError` when its lines or fresh measurements show it to grow faster,
    and its subclass `Undecided` when more than one factor of log n stays in doubt. The
    verdict's last note says how far a pass looked. Takes the options of `complexity`.
    """
    __tracebackhide__ = True
    experiment = experiment_for(func, make, options, search, examples)
    ruling = check_bound(experiment, at_most, examples if search else None)
    if ruling.measurements.method.interrupted:
        raise KeyboardInterrupt
    verdict, judgement = ruling.verdict, ruling.judgement
    if verdict is not None and judgement.passed:
        if isinstance(verdict, JointVerdict):
            return replace(verdict, remarks=(judgement.message,))
        return replace(verdict, notes=(*verdict.notes, judgement.message))

    failure = AssertionError if judgement.outcome == "exceeded" else Undecided
    raise failure(failure_text(ruling))


def check_bound(
    experiment: Experiment, at_most: str, examples: Iterable[Any] | None = None
) -> Ruling:
    """Settle a bound within the budget, after a search if there are `examples`."""
    if names := experiment.size_names():
        refuse_search(examples)
        return _in_several_sizes(experiment, at_most, names)
    bound = parse_class(at_most)
    if examples is None:
        return _in_one_size(experiment, bound)
    experiment, quarry = searched(
        experiment, examples, bound.power if bound.polynomial else 9
    )
    hang = "A call on the input below does not end, and so exceeds the bound."
    try:
        with blaming_recipe(quarry):
            ruling = _in_one_size(experiment, bound)
    except LeastwiseError:
        if not quarry.hangs:
            raise
        nothing = Measurements((), (), name=experiment.name)
        return Ruling(
            nothing, None, Judgement("exceeded", str(bound), hang), recipe=quarry.recipe
        )
    timed_out = ruling.measurements.method.stopped == Stop.TIMEOUT.value
    if quarry.hangs and timed_out and ruling.judgement.outcome == "undecided":
        ruling = ruling.saying("exceeded", hang)
    verdict = with_quarry(ruling.verdict, quarry)
    ruling = ruling.saying(
        ruling.judgement.outcome,
        f"{ruling.judgement.message} {quarry.note}"
        if ruling.judgement.passed
        else ruling.judgement.message,
    )
    return replace(ruling, verdict=verdict, recipe=quarry.recipe)


def _in_several_sizes(
    experiment: Experiment, at_most: str, names: tuple[str, ...]
) -> Ruling:
    """Hold each sweep to what the bound is along it, and then all of them together."""
    bound, failed = parse_joint(at_most, names), []

    def run(part: Experiment, major: bool) -> Measurements:
        assert isinstance(part.job, FunctionJob)
        course = part.job.course
        assert course is not None
        if not major:
            return pursue(part, survey).measurements()
        ruling = _in_one_size(
            part, bound.along(tuple(min(s, 1) for s in course.scales))
        )
        series = ruling.measurements
        assert isinstance(series, Measurements)
        if ruling.judgement.outcome == "exceeded" or (
            ruling.verdict and not any(course.held) and not ruling.judgement.passed
        ):
            failed.append((sweep_name(replace(series, method=course)), ruling))
        return series

    sweeps = sweep_all(experiment, names, run)
    verdict = joint_verdict(sweeps)
    ruling = Ruling(sweeps, verdict, judge(verdict, at_most))
    for name, sweep in sorted(failed, key=lambda pair: pair[1].judgement.outcome)[:1]:
        if ruling.judgement.outcome != "exceeded":
            message = f"Along {name}, taken as n: {sweep.judgement.message}"
            ruling = ruling.saying(sweep.judgement.outcome, message)
        return replace(ruling, sweep=sweep)
    return ruling


def _in_one_size(experiment: Experiment, bound: GrowthClass) -> Ruling:
    budget = experiment.settings.budget
    deadline = experiment.clock() + budget
    if experiment.settings.metric != STEPS:
        return _settled(experiment, bound, deadline)
    by_steps = _settled(experiment, bound, deadline - budget / 2)
    stopped = by_steps.measurements.method.interrupted
    if stopped or by_steps.judgement.outcome == "exceeded":
        return by_steps
    by_time = _settled(experiment.changed(metric=TIME), bound, deadline)
    if by_steps.judgement.passed and by_time.judgement.passed:
        return by_steps
    reason = "Time was judged, since work inside C executes no lines to count."
    message = f"{by_time.judgement.message}\n{reason}"
    return by_time.saying(by_time.judgement.outcome, message)


def _settled(experiment: Experiment, bound: GrowthClass, deadline: float) -> Ruling:
    """Settle the bound by one metric."""
    left = max(deadline - experiment.clock(), 1e-3)
    campaign = pursue(experiment.changed(budget=left), UntilSettled(bound))
    if campaign.failure and campaign.failure.stop is Stop.ERROR:
        raise LeastwiseError(campaign.failure.text)
    judged = Judge(campaign)
    findings, verdict = judged.findings, judged.verdict
    if findings is None or verdict is None:
        message = (
            f"Too few sizes were measured to judge the bound {bound}. "
            "Raise the budget, or give five or more sizes."
        )
        judgement = Judgement("undecided", str(bound), message)
        return Ruling(campaign.measurements(), None, judgement)
    judgement = judge(verdict, str(bound))
    ruling = Ruling(verdict.measurements, verdict, judgement)
    if judgement.outcome == "exceeded" and not is_proven(findings, bound):
        # An excess that has doubled from size to size does not rest on the last alone.
        doubled = bound.polynomial and findings.total_rise(bound.power).doubles
        if campaign.confirmed_up_to >= campaign.sizes[-1] / (1 + doubled):
            return ruling.saying(
                "exceeded", f"{judgement.message} Fresh measurements confirm it."
            )
        reason = "There was no time to confirm that, so it is undecided."
        return ruling.saying(
            "undecided", f"{judgement.message} {reason} Raise the budget."
        )
    if judgement.passed and _only_overhead(campaign):
        message = (
            f"Up to n = {campaign.sizes[-1]:,} the growth seems within the bound "
            f"{bound}, but that is undecided, because a fixed cost hides any growth at "
            "such sizes. Raise the budget."
        )
        return ruling.saying("undecided", message)
    return ruling


def _only_overhead(campaign: Campaign) -> bool:
    sizes, cost = campaign.sizes, campaign.ledger.cost
    small = not campaign.settings.sizes and sizes[-1] < SMALL_SIZE
    timed = campaign.settings.metric.timed
    return small and timed and cost(sizes[-1]) < LEAST_RISE * cost(sizes[0])
