"""Measuring for just as long as it takes to settle a bound."""

from dataclasses import dataclass, replace

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.growth.bound import Judgement, judge
from leastwise.growth.classes import parse_class, within_a_log_factor
from leastwise.growth.complexity import spend_on_doubt, verdict_so_far
from leastwise.growth.verdict import Verdict
from leastwise.measuring.campaign import Campaign
from leastwise.measuring.measure import keeping_on_interrupt, kept
from leastwise.measuring.measurements import Measurements
from leastwise.measuring.reading import Stop

#: A pass needs this size, or one that takes the share `FAR_REACH` of the budget.
FAR_SIZE = 2**20
FAR_REACH = 1 / 10
#: Sizes that take under this share of the budget are always worth having.
NEAR_REACH = 1 / 200
#: Caches can multiply the cost of a step by nearly this much, but no more.
BEYOND_CACHES = 12
#: Counts, and steps that take `SLOW_STEP` seconds or more, feel caches far less.
BEYOND_NOISE = 2.5
SLOW_STEP = 2e-6
ENOUGH_SIZES = 12
MOST_TURNS = 6


@dataclass(frozen=True)
class Finding:
    """Measurements, their verdict if there can be one, and its judgement."""

    measurements: Measurements
    verdict: Verdict | None
    judgement: Judgement

    def saying(self, outcome: str, message: str) -> "Finding":
        changes = {"outcome": outcome, "message": message}
        return replace(self, judgement=replace(self.judgement, **changes))  # type: ignore[arg-type]


def settle(campaign: Campaign, bound: str, at_least: float = 0) -> Finding:
    """Grow until the bound is plainly broken or the sizes are large, then judge.

    A confirming run gives as `at_least` the size at which the first saw an excess; it
    need keep no time back for a further run.
    """
    with keeping_on_interrupt(campaign):
        if not (at_least and _exceeded_again(campaign, bound, at_least)):
            _grow_and_resolve(campaign, bound, keep=0.4 if at_least else 0.7)
    measurements = kept(campaign)
    if campaign.failure and campaign.failure.stop is Stop.ERROR:
        raise LeastwiseError(campaign.failure.text)
    verdict = verdict_so_far(campaign)
    if verdict is None:
        message = (
            f"Too few sizes were measured to judge the bound {bound}. "
            "Raise the budget, or give five or more sizes."
        )
        return Finding(measurements, None, Judgement("undecided", bound, message))
    finding = Finding(measurements, verdict, judge(verdict, bound))
    if finding.judgement.passed and (reason := _short_of_a_pass(campaign)):
        message = (
            f"Up to n = {campaign.sizes[-1]:,} the growth is within the bound {bound}, "
            f"but that is undecided, because {reason}"
        )
        return finding.saying("undecided", message)
    return finding


def excess(measurements: Measurements, bound: str) -> np.ndarray:
    """Return, at each size, how many times the cost has outgrown the bound."""
    sizes = np.array(measurements.sizes, dtype=float)
    costs = np.array([min(repeats) or 1e-300 for repeats in measurements.values])
    scaled = np.log(costs) - parse_class(bound).log_cost(np.maximum(sizes, 2))
    rises: np.ndarray = np.exp(np.minimum(scaled - np.minimum.accumulate(scaled), 600))
    return rises


def _exceeded_again(campaign: Campaign, bound: str, size: float) -> bool:
    while campaign.grow(np.inf, size, keep=0.1):
        sizes = campaign.sizes
        # The last size takes most of the time, and may not be needed.
        dear = campaign.spent > campaign.remaining / 8
        if (
            dear
            and sizes
            and size / 2 <= sizes[-1] < size
            and _exceeded_once_steady(campaign, bound)
        ):
            return True
    return _exceeded_once_steady(campaign, bound)


def _grow_and_resolve(campaign: Campaign, bound: str, keep: float) -> None:
    budget = campaign.settings.budget
    while not _plainly_broken(campaign, bound):
        near = campaign.grow(NEAR_REACH * budget, keep=keep)
        if not near and not campaign.grow(FAR_REACH * budget, FAR_SIZE, keep):
            break
    else:
        return
    _steady(campaign)
    for turn in range(MOST_TURNS):
        verdict = verdict_so_far(campaign)
        outcome = verdict and judge(verdict, bound).outcome
        emerging = verdict and verdict.emerging_at
        if outcome == "pass" and not emerging:
            return
        if outcome == "pass with doubt" and turn > 0 and not emerging:
            return
        if outcome == "exceeded":
            # A cache step levels off at larger sizes; a steeper term does not.
            level = by_a_log_factor(verdict, bound) and not emerging
            if level or _plainly_broken(campaign, bound):
                return
            if not campaign.grow(budget, keep=keep):
                return
        elif not spend_on_doubt(campaign, verdict, keep):
            return


def _steady(campaign: Campaign) -> None:
    """Repeat the sizes that are cheap to repeat; long calls steady themselves."""
    budget = campaign.settings.budget
    campaign.fill(ENOUGH_SIZES)
    if campaign.settings.metric == "time":
        for share in (1 / 40, 1 / 40, 1 / 200, 1 / 200):
            campaign.repeat(dearest=share * budget)


def _plainly_broken(campaign: Campaign, bound: str) -> bool:
    sizes = campaign.sizes
    if len(sizes) < 5 or campaign.ledger.rungs[sizes[-1]].first_effort < 0.02:
        return False
    step = campaign.ledger.cost(sizes[-1]) / sizes[-1] ** parse_class(bound).power
    cached = campaign.settings.metric == "time" and step < SLOW_STEP
    if excess(campaign.measurements(), bound)[-1] < (
        BEYOND_CACHES if cached else BEYOND_NOISE
    ):
        return False
    # One log factor may yet be excused, which a steeper term behind it must not be.
    exceeded = _exceeded_once_steady(campaign, bound)
    return exceeded and not by_a_log_factor(verdict_so_far(campaign), bound)


def _exceeded_once_steady(campaign: Campaign, bound: str) -> bool:
    _steady(campaign)
    verdict = verdict_so_far(campaign)
    return verdict is not None and judge(verdict, bound).outcome == "exceeded"


def by_a_log_factor(verdict: Verdict | None, bound: str) -> bool:
    """Whether every class that remains is within one log factor of the bound."""
    names = verdict.candidates if verdict else []
    return bool(names) and all(within_a_log_factor(name, bound) for name in names)


def _short_of_a_pass(campaign: Campaign) -> str:
    """Return why these sizes could be hiding a late term, or nothing."""
    sizes, asked = campaign.sizes, campaign.settings.sizes
    if campaign.interrupted:
        return "the run was interrupted."
    if campaign.failure:
        return (
            "the growth ended early. Mend the cause below, or give sizes that stop "
            "short of it."
        )
    if asked and sizes[-1] < asked[-1]:
        return f"n = {asked[-1]:,} was not reached. Raise the budget."
    rise = campaign.ledger.cost(sizes[-1]) / (campaign.ledger.cost(sizes[0]) or 1)
    if not asked and sizes[-1] < 4096 and rise < 8:
        return "a fixed cost hides any growth at such sizes. Raise the budget."
    return ""
