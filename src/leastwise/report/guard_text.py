"""The message of a bound that was exceeded or left undecided."""

import linecache
import os
from collections.abc import Iterator

import numpy as np

from leastwise.growth.classes import exceeds, parse_class
from leastwise.growth.guard import Ruling
from leastwise.growth.joint.joint_verdict import JointVerdict
from leastwise.growth.lines import LineGrowth
from leastwise.growth.verdict import Verdict
from leastwise.measuring.measurements import Measurements
from leastwise.report.plain_text import aligned
from leastwise.units import format_cost
from leastwise.wording import format_size, printable_lines

ROWS, MOST_BLAMED, LONGEST_SOURCE = 10, 2, 120


def failure_text(ruling: Ruling) -> str:
    """Return all that the reader of a failed test needs."""
    measurements = ruling.measurements
    headline = f"{measurements.name}: {ruling.judgement.message}"
    blocks = [headline, *failure_details(ruling), *measurements.notes]
    return printable_lines("\n\n".join(blocks))


def failure_details(ruling: Ruling) -> Iterator[str]:
    """Yield the lines to blame, and the costs at the largest sizes."""
    if ruling.recipe:
        yield f"The search found this input:\n\n{ruling.recipe.rstrip()}"
    if ruling.sweep:
        yield from failure_details(ruling.sweep)
    if (
        not isinstance(ruling.measurements, Measurements)
        or not ruling.measurements.sizes
    ):
        return
    bound = ruling.judgement.bound
    for line in guilty_lines(ruling.verdict, bound) if ruling.verdict else []:
        rows = [f"{line.file}:{line.line} in {line.function} grows as {line.growth}:"]
        if source := source_of(line):
            rows.append(f"      {source}")
        if inside := line.inside:
            rows.append(f"  by way of {inside.file}:{inside.line} in {inside.function}")
        yield "\n".join([*rows, f"  {line.evidence}"])
    yield "\n".join(aligned(_costs(ruling.measurements, bound), left=0))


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
