"""What to measure next: until the class is clear, or until a bound is settled."""

import math
from collections.abc import Iterator
from functools import lru_cache

from leastwise.errors import LeastwiseError
from leastwise.growth.bound import judge
from leastwise.growth.caches import Level
from leastwise.growth.classes import GrowthClass, parse_class, within_a_log_factor
from leastwise.growth.conclusion import verdict_from
from leastwise.growth.findings import Findings
from leastwise.growth.lines import Steepening
from leastwise.growth.samples import gaining
from leastwise.growth.verdict import Verdict
from leastwise.measuring.campaign import FAR_SIZE, FEW_ITEMS, Campaign
from leastwise.measuring.measure import survey
from leastwise.measuring.protocol import Functions, Stop

#: Stopping at the first verdict to scrape past "conclusive" would favour flukes.
SURE = 0.97
MOST_SIZES, MOST_ROUNDS = 18, 12
#: The share of the budget for a size that shows what the garbage collector will cost.
COLLECTOR_REACH = 1 / 5
#: For a bound, shares of the budget that one reading may take: any size; a size up to
#: `FAR_SIZE`; the same where no lines can be traced to see further; a trace; a sample.
NEAR_REACH, FAR_REACH, BLIND_REACH = 1 / 200, 1 / 45, 1 / 10
TRACE_REACH, SAMPLE_REACH = 1 / 36, 1 / 20
#: The same for counting bytes up to each of these sizes, and for following a copy.
BYTES_REACHES = {64: 1 / 10, 256: 1 / 30, FEW_ITEMS: 1 / 400}
COPY_REACH = 1 / 4
ENOUGH_SIZES = 12
#: So many functions are followed at once.
MOST_SUSPECTS = 12


class Judge:
    """The findings and the verdict on a campaign, worked out once for each reading."""

    def __init__(self, campaign: Campaign) -> None:
        self._campaign = campaign
        self._findings = lru_cache(1)(self._find)
        self._verdict = lru_cache(1)(verdict_from)

    @property
    def findings(self) -> Findings | None:
        return self._findings(self._campaign.steps)

    @property
    def verdict(self) -> Verdict | None:
        findings = self.findings
        return self._verdict(findings) if findings else None

    def _find(self, _: int) -> Findings | None:
        try:
            return Findings(self._campaign.measurements())
        except LeastwiseError:
            return None


class UntilClear:
    """Survey, then measure whatever would best separate the classes left."""

    def __init__(self) -> None:
        self._judge: Judge | None = None

    def __call__(self, campaign: Campaign) -> Iterator[bool]:
        self._judge = self._judge or Judge(campaign)
        yield from survey(campaign)
        findings, verdict = self._judge.findings, self._judge.verdict
        if findings and verdict:
            if verdict.measurements.method.lower_bound:
                return
            if (best := parse_class(verdict.best)).polynomial:
                yield from _look_closer(campaign, findings, best.power)
            if findings.collector_unsettled:
                reach = COLLECTOR_REACH * campaign.settings.budget
                yield campaign.grow(reach, keep=0.5)
            if verdict.belief[verdict.best] >= SURE:
                return
        if verdict is None or _asks_for_larger(verdict):
            yield campaign.grow(campaign.settings.budget, keep=0.7)
        yield campaign.fill(MOST_SIZES)
        if campaign.settings.metric.timed:
            yield campaign.repeat(MOST_ROUNDS, dearest=campaign.remaining / 5)


class UntilSettled:
    """Measure for just as long as it takes to settle a bound."""

    def __init__(self, bound: GrowthClass) -> None:
        self._bound = bound
        self._judge: Judge | None = None

    def __call__(self, campaign: Campaign) -> Iterator[bool]:
        self._judge = self._judge or Judge(campaign)
        budget, bound = campaign.settings.budget, self._bound
        timed = campaign.settings.metric.timed
        yield campaign.grow(NEAR_REACH * budget, keep=0.7)
        yield campaign.grow(FAR_REACH * budget, FAR_SIZE, keep=0.7)
        yield campaign.fill(ENOUGH_SIZES)
        if campaign.failure and campaign.failure.stop is Stop.ERROR:
            return
        if timed:
            for until, share in [(2, 60), (3, 200), (5, 1000)]:
                yield campaign.repeat(until, dearest=budget / share)
            top = max(campaign.sizes, default=0)
            yield campaign.trace(TRACE_REACH * budget, largest=top)
        findings = self._judge.findings
        if findings and bound.polynomial:
            level = findings.steepening(bound.power)[0]
            if (
                level < Level.LIKELY
                and not findings.lines.runs > findings.lines.size / 8
            ):
                yield campaign.grow(BLIND_REACH * budget, FAR_SIZE, keep=0.7)
            yield from _look_closer(campaign, findings, bound.power)
        verdict = self._judge.verdict
        outcome = judge(verdict, str(bound)).outcome if verdict else "undecided"
        if outcome in ("exceeded", "undecided"):
            yield not timed and campaign.trace(
                TRACE_REACH * budget, largest=max(campaign.sizes, default=0)
            )
            if findings and is_proven(findings, bound):
                return
            yield campaign.measure_afresh()
            yield outcome == "undecided" and campaign.grow(budget, keep=0.5)


def is_proven(findings: Findings, bound: GrowthClass) -> bool:
    """Whether the lines show an excess, which a second timing could not take back."""
    if not findings.live:
        return False
    if findings.measurements.method.slows_with_use:
        return True
    floor, witness = findings.floor
    by_lines = witness is not None and witness.level >= Level.LIKELY
    return floor > bound and (by_lines or floor in findings.lines.counted)


def _look_closer(
    campaign: Campaign, findings: Findings, power: float
) -> Iterator[bool]:
    """Follow whatever may be outgrowing a power of n, until cleared or certain."""
    budget = campaign.settings.budget
    for size, share in BYTES_REACHES.items() if findings.live else ():
        yield campaign.count_bytes(share * budget, size)
    level, _ = findings.steepening(power)
    if level is Level.CERTAIN:
        return
    # Where the time of a line is plainly rising too, that is the quicker to follow.
    copies = findings.copying(power)[:MOST_SUSPECTS]
    if copies and (level < Level.RISING or copies[0].level >= Level.LIKELY):
        yield from _follow_copies(campaign, copies)
        if copies[0].level >= Level.LIKELY:
            return
    total = findings.total_rise(power)
    if findings.live:
        steepenings = findings.lines.steepenings(power)
        surest = [one for one in steepenings if one.level >= level - 1][:MOST_SUSPECTS]
        suspects: Functions = frozenset(one.function for one in surest)
        if suspects:
            yield campaign.trace(math.inf, suspects, largest=2 * FAR_SIZE)
        if level >= Level.RISING and surest:
            yield campaign.trace_again(int(surest[0].line.sizes[-1]), suspects, until=2)
        if level >= Level.LIKELY and surest and surest[0].level >= Level.LIKELY:
            return
        yield from _follow_copies(campaign, copies)
        yield campaign.sample(SAMPLE_REACH * budget)
        if sampled := gaining(campaign.traces, power):
            size = max(campaign.traces.samples)
            largest = size if size <= FEW_ITEMS else size / 2
            yield campaign.trace(math.inf, sampled, largest)
    if total.level:
        # A second look at the dear sizes costs less than a larger one.
        yield campaign.repeat(2, dearest=campaign.remaining / 8)
        if total.doubles or not findings.carried(power):
            yield campaign.grow(budget, 16 * FAR_SIZE, keep=0.6)
        if total.doubles and findings.live:
            yield campaign.trace(campaign.remaining / 2, largest=campaign.sizes[-1] / 4)
            yield campaign.trace(3 * TRACE_REACH * budget, largest=campaign.sizes[-1])


def _follow_copies(campaign: Campaign, copies: list[Steepening]) -> Iterator[bool]:
    """Count the bytes of these lines past any common batch, whatever that takes."""
    if copies:
        budget = campaign.settings.budget
        only = frozenset(one.function for one in copies)
        yield campaign.count_bytes(budget, FEW_ITEMS, only)
        largest = 4 * FEW_ITEMS if copies[0].level >= Level.LIKELY else FAR_SIZE
        yield campaign.count_bytes(COPY_REACH * budget, largest, only)


def _asks_for_larger(verdict: Verdict) -> bool:
    series, best = verdict.measurements, verdict.best
    slight = all(within_a_log_factor(name, best) for name in verdict.candidates)
    in_cache = series.method.in_cache_up_to or math.inf
    if slight and parse_class(best).power >= 1 and series.sizes[-1] > in_cache:
        return False  # Out here, cache misses would only imitate the log factor.
    return (verdict.next_size or 0) > series.sizes[-1]
