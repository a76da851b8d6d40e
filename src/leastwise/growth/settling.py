"""Measuring for just as long as it takes to settle a bound."""

from dataclasses import dataclass, replace

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.growth.bound import Judgement, Outcome, judge
from leastwise.growth.classes import Floats, parse_class, within_a_log_factor
from leastwise.growth.complexity import verdict_so_far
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
#: The share of the time left that growing keeps back, for confirming what it finds.
KEEP = 0.7
#: An excess this large ends the growth early, if the verdict agrees.
BEYOND_CACHES = 12
#: Counts, and steps that take `SLOW_STEP` seconds or more, feel caches far less.
BEYOND_NOISE = 2.5
SLOW_STEP = 2e-6
#: Below this size the rise of slow steps is not the caches', and bars a pass.
SHORT_LOOK = 2**16
ENOUGH_SIZES = 12
MOST_TURNS = 10


@dataclass(frozen=True)
class Finding:
    """Measurements, their verdict if there can be one, and its judgement."""

    measurements: Measurements
    verdict: Verdict | None
    judgement: Judgement

    def saying(self, outcome: Outcome, message: str) -> "Finding":
        judgement = Judgement(outcome, self.judgement.bound, message)
        return replace(self, judgement=judgement)


def settle(campaign: Campaign, bound: str) -> Finding:
    """Grow until the bound is plainly broken or the sizes are large, then judge."""
    confirmed = False
    with keeping_on_interrupt(campaign):
        confirmed = _resolve(campaign, bound)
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
    finding = Finding(measurements, verdict, judgement := judge(verdict, bound))
    if judgement.outcome == "exceeded" and not confirmed:
        reason = "There was no time to confirm that, so it is undecided."
        message = f"{judgement.message} {reason} Raise the budget."
        return finding.saying("undecided", message)
    if judgement.passed and (reason := _short_of_a_pass(campaign, bound)):
        message = (
            f"Up to n = {campaign.sizes[-1]:,} the growth seems within the bound "
            f"{bound}, but that is undecided, because {reason}"
        )
        return finding.saying("undecided", message)
    return finding


def excess(measurements: Measurements, bound: str) -> Floats:
    """Return, at each size, how many times the cost has outgrown the bound."""
    sizes = np.array(measurements.sizes, dtype=float)
    costs = np.array([min(repeats) or 1e-300 for repeats in measurements.values])
    scaled = np.log(costs) - parse_class(bound).log_cost(np.maximum(sizes, 2))
    rises: Floats = np.exp(np.minimum(scaled - np.minimum.accumulate(scaled), 600))
    return rises


def by_a_log_factor(verdict: Verdict | None, bound: str) -> bool:
    """Whether every class that remains is within one log factor of the bound."""
    names = verdict.candidates if verdict else []
    return bool(names) and all(within_a_log_factor(name, bound) for name in names)


def _resolve(campaign: Campaign, bound: str) -> bool:
    """Measure until the outcome is safe; say if the last step measured all afresh.

    Noise only slows, so an excess that fresh values leave standing is real.
    """
    budget, confirmed = campaign.settings.budget, False
    for _ in range(MOST_TURNS):
        while not (broken := _plainly_broken(campaign, bound)) and _grow_far(campaign):
            confirmed = False
        _steady(campaign)
        if not broken and _grow_far(campaign):
            confirmed = False
            continue  # The repeats showed that a stall had ended the growth.
        verdict = verdict_so_far(campaign)
        outcome = judge(verdict, bound).outcome if verdict else "undecided"
        rising = verdict and (verdict.emerging_at or _rising(campaign, bound, 1.2))
        if outcome == "exceeded":
            # A cache step levels off at larger sizes; a steeper term does not.
            sure = _excess(campaign, bound) > BEYOND_CACHES or _slow(campaign, bound)
            further = not sure and (rising or not by_a_log_factor(verdict, bound))
        elif outcome == "undecided" or rising:
            # A second look at the dear sizes costs less than a larger one.
            further = confirmed
        else:
            return confirmed
        if further and campaign.grow(budget, keep=KEEP):
            confirmed = False
        elif (confirmed and outcome != "undecided") or not campaign.measure_afresh():
            return confirmed
        else:
            confirmed = True
    return confirmed


def _grow_far(campaign: Campaign) -> bool:
    budget = campaign.settings.budget
    near = campaign.grow(NEAR_REACH * budget, keep=KEEP)
    return near or campaign.grow(FAR_REACH * budget, FAR_SIZE, KEEP)


def _steady(campaign: Campaign) -> None:
    """Fill in a short series, and repeat the sizes that are cheap to repeat."""
    budget = campaign.settings.budget
    campaign.fill(ENOUGH_SIZES)
    if campaign.settings.metric == "time":
        for repeats, share in enumerate([40, 40, 200, 200, 1000, 1000], start=2):
            campaign.repeat(dearest=budget / share, until=repeats)


def _plainly_broken(campaign: Campaign, bound: str) -> bool:
    sizes = campaign.sizes
    if len(sizes) < 5 or campaign.ledger.rungs[sizes[-1]].first_effort < 0.02:
        return False
    enough = BEYOND_NOISE if _slow(campaign, bound) else BEYOND_CACHES
    if _excess(campaign, bound) < enough:
        return False
    _steady(campaign)
    verdict = verdict_so_far(campaign)
    if verdict is None or judge(verdict, bound).outcome != "exceeded":
        return False
    # One log factor may yet be excused, which a steeper term behind it must not be.
    return not by_a_log_factor(verdict, bound)


def _excess(campaign: Campaign, bound: str) -> float:
    return float(excess(campaign.measurements(), bound)[-1])


def _slow(campaign: Campaign, bound: str) -> bool:
    """Whether a step at the largest size is too slow for caches to matter much."""
    size = campaign.sizes[-1]
    steps = replace(parse_class(bound), logs=0).log_cost(np.array([float(size)]))[0]
    step = campaign.ledger.cost(size) * np.exp(-steps)
    return campaign.settings.metric != "time" or bool(step >= SLOW_STEP)


def _rising(campaign: Campaign, bound: str, factor: float) -> bool:
    """Whether slow steps are outgrowing the bound at the top, whatever the verdict."""
    *_, before, last = excess(campaign.measurements(), bound)
    rising = last > factor and last > before > factor**0.25
    return (
        bool(rising) and campaign.settings.metric == "time" and _slow(campaign, bound)
    )


def _short_of_a_pass(campaign: Campaign, bound: str) -> str:
    """Return why these sizes could be hiding a late term, or nothing."""
    sizes, asked = campaign.sizes, campaign.settings.sizes
    if campaign.interrupted:
        return "the run was interrupted."
    # Far enough out, it is the machine that runs short of time or memory.
    excused = (Stop.TIMEOUT, Stop.MEMORY) if sizes[-1] >= FAR_SIZE and not asked else ()
    if campaign.failure and campaign.failure.stop not in excused:
        return (
            "the growth ended early. Mend the cause below, or give sizes that stop "
            "short of it."
        )
    if asked and sizes[-1] < asked[-1]:
        return f"n = {asked[-1]:,} was not reached. Raise the budget."
    if sizes[-1] < SHORT_LOOK and _rising(campaign, bound, 1.5):
        return "the largest sizes are outgrowing it. Raise the budget."
    rise = campaign.ledger.cost(sizes[-1]) / (campaign.ledger.cost(sizes[0]) or 1)
    if not asked and sizes[-1] < 4096 and rise < 8:
        return "a fixed cost hides any growth at such sizes. Raise the budget."
    return ""
