"""How one series changed from an old run to a new one."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from leastwise.growth.classes import NAMED, parse_class
from leastwise.growth.ratios import Ratios, ratios_of, rise_between
from leastwise.growth.verdict import Unjudged, Verdict

Status = Literal["worse", "better", "same", "unclear", "added", "removed"]

#: The ratio must rise by half of what the classes imply, within these limits.
LEAST_RISE = math.log(1.1)
AMPLE_RISE = math.log(2)
#: A rise that deserves a note although the classes do not show it.
SUSPICIOUS_RISE = math.log(4)
#: Fitted powers closer than this, such as n^1.58 and n^1.61, are one class.
SAME_POWER = 0.15
SAME_LOG_BASE = 0.05


@dataclass(frozen=True)
class Change:
    """The change of class and of cost in one series; a side it lacks is None."""

    name: str
    status: Status
    old: Verdict | Unjudged | None
    new: Verdict | Unjudged | None
    #: The largest common size, and there the new median cost over the old.
    size: float | None = None
    ratio: float | None = None
    #: The ratio's 95% interval; None where nothing shows how noisy the runs are.
    ratio_interval: tuple[float, float] | None = None
    #: The size at which the cheaper run becomes the dearer, and which is dearer above.
    crossover: float | None = None
    dearer_above: Literal["old", "new"] | None = None
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """Return plain data for JSON."""
        sides = {"old": self.old, "new": self.new}
        return vars(self) | {k: side and side.to_dict() for k, side in sides.items()}


def change_between(old: Verdict | Unjudged, new: Verdict | Unjudged) -> Change:
    """Compare two runs of one series."""
    before, after = old.measurements, new.measurements
    ratios = ratios_of(before, after)
    status: Status = "unclear"
    notes: list[str] = []
    if isinstance(old, Verdict) and isinstance(new, Verdict):
        status, notes = _checked_status(old, new)
    fields: dict[str, Any] = {}
    if before.unit != after.unit:
        notes.append("No ratio: only one of the runs states its unit.")
    elif ratios is None:
        notes.append("No ratio: the runs share no size with a cost above zero.")
    else:
        fields = _ratio(ratios) | _crossover(old, new, ratios, status)
        if ratios.interpolated:
            notes.append("The runs share no large size, so the ratio is interpolated.")
    return Change(new.name or old.name, status, old, new, notes=tuple(notes), **fields)


def _checked_status(old: Verdict, new: Verdict) -> tuple[Status, list[str]]:
    """Set the change of class against how the ratio of the costs moves with size."""
    status = _status(old, new)
    if status in ("worse", "better"):
        if _shows_in_ratio(*((old, new) if status == "worse" else (new, old))):
            return status, []
        return "unclear", [
            "The classes differ, but hardly the growth over the sizes that both runs "
            "cover. Measure both at the same sizes, over a wider range."
        ]
    found = rise_between(old.series, new.series)
    if found is None or found[0] < SUSPICIOUS_RISE:
        return status, []
    return status, [
        "The new cost pulls away from the old as n grows, so a steeper term may have "
        "come in. Measure larger sizes to settle it."
    ]


def _shows_in_ratio(gentle: Verdict, steep: Verdict) -> bool:
    """Whether the costs draw apart as their classes say they must.

    Two verdicts on the same code can differ, from noise or from how far each looked;
    the ratio of their costs then stays flat.
    """
    found = rise_between(gentle.series, steep.series)
    if found is None:
        return True
    rise, ends = found
    ends = np.maximum(ends, 2)
    gap = parse_class(steep.best).log_cost(ends) - parse_class(gentle.best).log_cost(
        ends
    )
    return bool(rise >= np.clip((gap[1] - gap[0]) / 2, LEAST_RISE, AMPLE_RISE))


def _status(old: Verdict, new: Verdict) -> Status:
    pairs = [(one, other) for one in _possible(old) for other in _possible(new)]
    if all(_steeper(after, before) for before, after in pairs):
        return "worse"
    if all(_steeper(before, after) for before, after in pairs):
        return "better"
    differ = any(_steeper(*pair) or _steeper(*reversed(pair)) for pair in pairs)
    return "unclear" if differ else "same"


def _possible(verdict: Verdict) -> list[str]:
    return [verdict.best] if verdict.conclusive else verdict.candidates


def _steeper(one: str, other: str) -> bool:
    first, second = parse_class(one), parse_class(other)
    if first <= second or {one, other} <= set(NAMED) or first.factorial:
        return first > second
    if first.polynomial:
        return first.power - second.power >= SAME_POWER or first.power == second.power
    return second.polynomial or math.log(first.base / second.base) >= SAME_LOG_BASE


def _ratio(ratios: Ratios) -> dict[str, Any]:
    size, log = float(ratios.sizes[-1]), float(ratios.logs[-1])
    interval = (_exp(log - ratios.margin), _exp(log + ratios.margin))
    return {
        "size": int(size) if size.is_integer() else size,
        "ratio": _exp(log),
        "ratio_interval": None if math.isnan(ratios.margin) else interval,
    }


def _exp(log: float) -> float:
    return math.inf if log > 700 else math.exp(log)


def _crossover(
    old: Verdict | Unjudged, new: Verdict | Unjudged, ratios: Ratios, status: Status
) -> dict[str, Any]:
    size, dearer = ratios.crossing(), "new" if ratios.logs[-1] > 0 else "old"
    if size is None and isinstance(old, Verdict) and isinstance(new, Verdict):
        # Curves of one class cross only by chance, so only a change is extrapolated.
        if status == "worse":
            size, dearer = new.overtakes(old), "new"
        elif status == "better":
            size, dearer = old.overtakes(new), "old"
    return {} if size is None else {"crossover": size, "dearer_above": dearer}
