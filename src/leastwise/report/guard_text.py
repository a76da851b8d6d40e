"""The message of a bound that was exceeded or left undecided."""

import linecache
import os
from collections.abc import Iterator, Sequence

import numpy as np

from leastwise.growth.bound import Evidence
from leastwise.growth.classes import exceeds, parse_class
from leastwise.growth.guard import Ruling
from leastwise.growth.joint.joint_verdict import JointVerdict
from leastwise.growth.lines import LineGrowth
from leastwise.growth.verdict import Verdict
from leastwise.measuring.measurements import Measurements
from leastwise.report.plain_text import aligned
from leastwise.report.summary import Listing
from leastwise.report.verdict_text import short_place
from leastwise.units import format_cost
from leastwise.wording import format_size, printable_lines

ROWS, MOST_BLAMED, LONGEST_SOURCE = 10, 2, 120


def failure_text(ruling: Ruling) -> str:
    """Return all that the reader of a failed test needs."""
    measurements = ruling.measurements
    headline = f"{measurements.name}: {ruling.judgement.message}"
    blocks = [headline, *paragraphs(evidence_of(ruling)), *measurements.notes]
    return printable_lines("\n\n".join(blocks))


def evidence_of(ruling: Ruling) -> Evidence:
    """Return the lines to blame, and the costs at the largest sizes."""
    if ruling.sweep:
        return evidence_of(ruling.sweep)
    series, bound = ruling.measurements, ruling.judgement.bound
    if not isinstance(series, Measurements) or not series.sizes:
        return Evidence(ruling.recipe)
    lines = guilty_lines(ruling.verdict, bound) if ruling.verdict else []
    return Evidence(ruling.recipe, lines, _costs(series, bound))


def paragraphs(evidence: Evidence | None) -> Iterator[str]:
    if evidence is None:
        return
    if evidence.recipe:
        yield f"The search found this input:\n\n{evidence.recipe.rstrip()}"
    for line in evidence.lines:
        rows = [f"{line.file}:{line.line} in {line.function} grows as {line.growth}:"]
        if source := source_of(line):
            rows.append(f"      {source}")
        if inside := line.inside:
            rows.append(f"  by way of {inside.file}:{inside.line} in {inside.function}")
        yield "\n".join([*rows, f"  {line.evidence}"])
    if evidence.costs:
        yield "\n".join(aligned(evidence.costs, left=0))


def blame_listing(lines: Sequence[LineGrowth]) -> Listing:
    """Return the same lines for a page, which names no folder of the machine."""
    rows = [["line", "growth", "source", "what was seen"]]
    for line in lines:
        way = f", by way of {short_place(line.inside)}" if line.inside else ""
        place = short_place(line) + way
        rows.append([place, f"O({line.growth})", source_of(line), line.evidence])
    return Listing("The lines to blame", rows, left=4)


def guilty_lines(verdict: Verdict | JointVerdict, bound: str) -> list[LineGrowth]:
    return [line for line in verdict.lines if exceeds(line.growth, bound)][:MOST_BLAMED]


def source_of(line: LineGrowth) -> str:
    """Return the line's text. A saved file may name any path, so only code is read."""
    is_python = line.file.startswith("<") or (
        line.file.endswith(".py") and os.path.isfile(line.file)
    )
    return (
        linecache.getline(line.file, line.line).strip()[:LONGEST_SOURCE]
        if is_python
        else ""
    )


def _costs(measurements: Measurements, bound: str) -> list[tuple[str, str, str]]:
    """Return each size, its cost, and how many times that has outgrown the bound."""
    sizes = np.array(measurements.sizes, dtype=float)
    costs = np.array([min(repeats) for repeats in measurements.values], dtype=float)
    logs = np.log(costs + 1e-300) - parse_class(bound).log_cost(np.maximum(sizes, 2))
    least = np.minimum.accumulate(np.where(costs > 0, logs, np.inf))
    rises = np.exp(np.minimum(logs - least, 600))
    rows = [
        (
            format_size(size),
            format_cost(cost, measurements.unit),
            f"{rise:,.1f}×" if cost else "",
        )
        for size, cost, rise in zip(sizes, costs, rises, strict=True)
    ]
    return [("n", measurements.metric, f"beyond {bound}"), *rows[-ROWS:]]
