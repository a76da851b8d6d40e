"""The user's own lines that grow fastest, with what was seen at each."""

from collections import defaultdict

from leastwise.growth.caches import doublings
from leastwise.growth.classes import GrowthClass
from leastwise.growth.findings import Findings
from leastwise.growth.lines import LineGrowth
from leastwise.growth.slopes import rounded_class
from leastwise.measuring.measurements import LineBytes, LineCosts, Place
from leastwise.measuring.probes.libraries import is_library
from leastwise.units import format_cost
from leastwise.wording import counted, format_size

MOST_LINES = 10

Line = LineCosts | LineBytes


def steepest_lines(findings: Findings, ceiling: GrowthClass) -> list[LineGrowth]:
    """Return the steepest lines first. A library's line counts for the user's call."""
    floor, witness = findings.floor if findings.live else (ceiling, None)
    shares: dict[Place, float] = defaultdict(float)
    steepest: dict[Place, tuple[tuple[GrowthClass, bool, float], Line]] = {}
    ranked: list[tuple[Line, GrowthClass, float]] = [*findings.lines.ranked(ceiling)]
    if witness and isinstance(witness.line, LineBytes):
        ranked.append((witness.line, floor, 0))
    for line, growth, share in ranked:
        is_witness = witness is not None and line is witness.line
        rank = (max(growth, floor) if is_witness else growth, is_witness, share)
        own = line.caller or line.place
        shares[own] += share
        if own not in steepest or rank > steepest[own][0]:
            steepest[own] = rank, line

    def urgency(own: Place) -> tuple[GrowthClass, bool, bool, float]:
        growth, is_witness, _ = steepest[own][0]
        return growth, not is_library(own.file, own.function), is_witness, shares[own]

    order = sorted(steepest, key=urgency)
    return [
        LineGrowth(
            *own,
            growth=str(rounded_class(rank[0])),
            share=shares[own],
            inside=line.place if line.caller else None,
            evidence=_evidence(line),
        )
        for own in order[::-1][:MOST_LINES]
        if own.line
        for rank, line in [steepest[own]]
    ]


def _evidence(line: Line) -> str:
    def at(row: int) -> str:
        runs, n = counted(int(line.runs[row]), "run"), format_size(line.sizes[row])
        if isinstance(line, LineBytes):
            each = format_cost(line.allocated[row] / line.runs[row], "bytes")
            return f"{runs} allocating {each} each at n = {n}"
        each = format_cost(line.seconds[row] / line.runs[row], "s")
        return f"{runs} of {each} at n = {n}"

    return f"{at(doublings(line.sizes, 5)[0])}, and {at(-1)}"
