"""Judging one verdict against a bound."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from leastwise.growth.classes import exceeds, parse_class, within_a_log_factor
from leastwise.growth.joint.joint_verdict import JointVerdict
from leastwise.growth.joint.products import parse_joint
from leastwise.growth.lines import LineGrowth
from leastwise.growth.verdict import Verdict

Outcome = Literal["pass", "pass with doubt", "exceeded", "undecided"]


class Evidence(NamedTuple):
    """What the reader of a failure is shown."""

    #: The source of the builder that a search found.
    recipe: str = ""
    lines: Sequence[LineGrowth] = ()
    #: A header, then each size, its cost and how far that has outgrown the bound.
    costs: Sequence[tuple[str, str, str]] = ()


@dataclass(frozen=True)
class Judgement:
    """Whether growth stays within a bound, and the reason in words."""

    outcome: Outcome
    bound: str
    message: str
    evidence: Evidence | None = None

    @property
    def passed(self) -> bool:
        return self.outcome in ("pass", "pass with doubt")


def judge(verdict: Verdict | JointVerdict, at_most: str) -> Judgement:
    """Compare every class that is still possible with the bound.

    Timing often cannot resolve one factor of log n, so that much doubt passes. Any
    larger doubt is undecided.
    """
    candidates = verdict.candidates
    if isinstance(verdict, JointVerdict):
        joint = parse_joint(at_most, verdict.size_names)
        bound = str(joint)
        above = [name for name in candidates if verdict.classes[name].exceeds(joint)]
        far_above = [name for name in above if verdict.classes[name].exceeds(joint, 1)]
        tops = map(max, zip(*verdict.measurements.sizes, strict=True))
        reach = ", ".join(
            map("{} = {:,.0f}".format, verdict.size_names, tops, strict=False)
        )
    else:
        bound = str(parse_class(at_most))
        above = [name for name in candidates if exceeds(name, bound)]
        far_above = [name for name in above if not within_a_log_factor(name, bound)]
        series = verdict.measurements
        # The lines that show an excess may have been followed beyond the sizes timed.
        followed = [k.sizes[-1] for k in series.lines]
        followed += [k.sizes[-1] for k in series.allocations]
        top = max([series.sizes[-1], *(followed if above == candidates else ())])
        reach = f"n = {top:,.0f}"
    found = f"Up to {reach} the growth is {' or '.join(candidates)}"
    if verdict.measurements.method.slows_with_use:
        message = (
            f"The same call costs more after every earlier one, so it exceeds the "
            f"bound {bound}. In first calls, {found[0].lower()}{found[1:]}."
        )
        return Judgement("exceeded", bound, message)
    if above == candidates:
        return Judgement(
            "exceeded", bound, f"{found}, which exceeds the bound {bound}."
        )
    if far_above:
        remedy = verdict.remedy or "Measure larger sizes, or more repeats."
        message = f"{found}, so the bound {bound} is undecided. {remedy}"
        return Judgement("undecided", bound, message)
    if verdict.measurements.method.lower_bound:
        message = (
            f"{found} in executed lines, but more work is hidden in C, so the bound "
            f"{bound} is undecided. Measure time or instructions."
        )
        return Judgement("undecided", bound, message)
    if unseen := verdict.measurements.method.unseen:
        message = f"{found}, but the bound {bound} is undecided: the run is incomplete."
        return Judgement("undecided", bound, " ".join([message, *unseen]))
    if above:
        message = (
            f"{found}. The bound {bound} passes, with one log factor of doubt that "
            "these measurements cannot resolve."
        )
        return Judgement("pass with doubt", bound, message)
    return Judgement("pass", bound, f"{found}, within the bound {bound}.")
