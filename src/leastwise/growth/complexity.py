"""`complexity`: measure until the class of growth is clear."""

import math
from dataclasses import replace
from typing import Unpack

from leastwise.errors import LeastwiseError
from leastwise.growth.classes import exceeds, within_a_log_factor
from leastwise.growth.classify import classify
from leastwise.growth.verdict import Verdict
from leastwise.measuring.campaign import Campaign
from leastwise.measuring.command import Command
from leastwise.measuring.jobs import Builder, Function
from leastwise.measuring.measure import Experiment, keeping_on_interrupt, kept, survey
from leastwise.measuring.measurements import Measurements
from leastwise.measuring.settings import Options

#: Stopping at the first verdict to scrape past "conclusive" would favour flukes.
SURE = 0.97
MOST_SIZES = 18
MOST_TURNS = 8


def complexity(
    func: Function | Command, make: Builder | None = None, **options: Unpack[Options]
) -> Verdict:
    """Measure `func(make(n))` until its growth is clear or the budget is spent.

    Takes the arguments of `measure`. A count of "steps" is checked against time, and is
    not conclusive where time grows faster.
    """
    return verdict_on(find_growth(Experiment.of(func, make, options)))


def find_growth(experiment: Experiment) -> Measurements:
    """Return the measurements on which `complexity` rests."""
    budget = experiment.settings.budget
    if experiment.settings.metric != "steps":
        return _measure_until_clear(experiment)
    steps = _measure_until_clear(experiment.changed(budget=budget / 2))
    if steps.method.interrupted:
        return steps
    left = budget - (steps.method.seconds or 0)
    times = _measure_until_clear(experiment.changed(metric="time", budget=left))
    return _checked_against_time(steps, times)


def verdict_on(measurements: Measurements) -> Verdict:
    """Classify, and where that is refused say why so little was measured."""
    try:
        return classify(measurements)
    except LeastwiseError as error:
        reasons = measurements.notes or ["A larger budget would allow more sizes."]
        raise LeastwiseError("\n".join([str(error), *reasons])) from None


def verdict_so_far(campaign: Campaign) -> Verdict | None:
    try:
        return classify(campaign.measurements())
    except LeastwiseError:
        return None


def _spend_on_doubt(campaign: Campaign, verdict: Verdict | None) -> bool:
    """Measure what would best separate the classes left; say if there was time."""
    before = campaign.ledger.readings
    if verdict is None or verdict.emerging_at or _asks_for_larger(verdict):
        campaign.grow(campaign.settings.budget, keep=0.7)
    campaign.fill(min(len(campaign.sizes) + 4, MOST_SIZES))
    if campaign.settings.metric == "time":
        campaign.repeat(dearest=campaign.remaining / 10)
        campaign.repeat(dearest=campaign.remaining / 3)
    return campaign.ledger.readings > before


def _asks_for_larger(verdict: Verdict) -> bool:
    series, best = verdict.measurements, verdict.best
    slight = all(within_a_log_factor(name, best) for name in verdict.candidates)
    in_cache = series.method.in_cache_up_to or math.inf
    if slight and exceeds(best, "log n") and series.sizes[-1] > 16 * in_cache:
        return False  # Out here, cache misses would only imitate the log factor.
    return (verdict.next_size or 0) > series.sizes[-1]


def _measure_until_clear(experiment: Experiment) -> Measurements:
    with experiment.campaign() as campaign:
        with keeping_on_interrupt(campaign):
            survey(campaign)
            for _ in range(MOST_TURNS):
                verdict = verdict_so_far(campaign)
                if _is_clear(verdict) or not _spend_on_doubt(campaign, verdict):
                    break
        return kept(campaign)


def _is_clear(verdict: Verdict | None) -> bool:
    if verdict is None or verdict.emerging_at:
        return False
    bounded_below = bool(verdict.measurements.method.lower_bound)
    return bounded_below or verdict.belief[verdict.best] >= SURE


def _checked_against_time(steps: Measurements, times: Measurements) -> Measurements:
    try:
        by_steps, by_time = classify(steps), classify(times)
    except LeastwiseError:
        note = "Too little was timed to check these counts: they are a lower bound."
    else:
        if not exceeds(by_time.best, by_steps.best):
            return steps
        note = (
            f"Time grows as {' or '.join(by_time.candidates)}. Work inside C executes "
            "no lines, so the count of steps is only a lower bound."
        )
    method = replace(steps.method, lower_bound=True)
    return replace(steps, method=method, notes=(*steps.notes, note))
