"""A comparison as a table, for a terminal or for a pull request."""

import re
from collections import Counter

from leastwise.growth.change import Change
from leastwise.growth.compare import Comparison
from leastwise.growth.verdict import Unjudged, Verdict
from leastwise.report.summary import Listing, Summary
from leastwise.report.verdict_list import shared_notes
from leastwise.wording import format_number, format_size, printable

HEADER = ("series", "old", "new", "class", "new / old (95%)", "at n", "crossover")
#: A rise in cost of this factor belongs in the headline.
SLOWDOWN = 2
WORDS = {"worse": "WORSE", "unclear": "cannot tell"}


def comparison_summary(comparison: Comparison) -> Summary:
    """Return the conclusion, the table and the notes."""
    rows = comparison_cells(comparison)
    return Summary(
        conclusion(comparison),
        about=_sides(comparison),
        blocks=[Listing("Old against new", rows, left=len(rows[0]))],
        notes=comparison_notes(comparison),
    )


def _sides(comparison: Comparison) -> list[str]:
    named = zip(("Old", "New"), comparison.sources, strict=True)
    return [f"{side}: {source}" for side, source in named if source]


def comparison_markdown(comparison: Comparison) -> str:
    """Return the conclusion and the table as GitHub-flavoured Markdown."""
    header, *rows = comparison_cells(comparison)
    table = [header, ["---"] * len(header)]
    for name, old, new, status, *rest in rows:
        stressed = f"**{status}**" if status == WORDS["worse"] else status
        table.append([_code(name), old, new, stressed, *rest])
    lines = [f"**{_escaped(conclusion(comparison))}**", ""]
    lines += [f"| {' | '.join(row)} |" for row in table]
    notes = [f"- {_escaped(note)}" for note in comparison_notes(comparison)]
    return "\n".join([*lines, "", *notes]).rstrip()


def conclusion(comparison: Comparison) -> str:
    """Return "The class of 1 of 3 series has worsened." or the like."""
    counts = Counter(change.status for change in comparison.series)
    paired = counts.total() - counts["added"] - counts["removed"]
    if counts["worse"]:
        return f"The class has worsened in {counts['worse']} of {paired} series."
    doubt = f" For {counts['unclear']} of {paired} series the data cannot tell."
    if comparison.unseen:
        return "The new run is incomplete. No other class has conclusively worsened."
    doubt = doubt if counts["unclear"] else ""
    return f"No class has conclusively worsened{_slowdown(comparison)}.{doubt}"


def _slowdown(comparison: Comparison) -> str:
    """Tell of the largest rise in cost within a class, if it is sure and large."""
    slower = [
        (change.ratio, change.name or "the new run", change.size)
        for change in comparison.series
        if change.ratio
        and change.size
        and (change.ratio_interval or (change.ratio,))[0] >= SLOWDOWN
    ]
    if not slower:
        return ""
    ratio, name, size = max(slower)
    times = f"{format_number(ratio)} times as much"
    return f", but {name} costs {times} at n = {format_size(size)}"


def comparison_cells(comparison: Comparison) -> list[list[str]]:
    rows = [list(HEADER)] + [
        [
            printable(change.name) or f"#{place}",
            _classes(change.old),
            _classes(change.new),
            WORDS.get(change.status, change.status),
            _ratio(change),
            "" if change.size is None else format_size(change.size),
            _crossover(change),
        ]
        for place, change in enumerate(comparison.series, 1)
    ]
    return rows if any(row[-1] for row in rows[1:]) else [row[:-1] for row in rows]


def _classes(side: Verdict | Unjudged | None) -> str:
    if not isinstance(side, Verdict):
        return "not judged" if side else "-"
    names = [side.best] if side.conclusive else side.candidates
    return " or ".join(f"O({name})" for name in names)


def _ratio(change: Change) -> str:
    if change.ratio is None:
        return ""
    ratio = f"{format_number(change.ratio)}×"
    low, high = map(format_number, change.ratio_interval or (0, 0))
    return ratio if low == high else f"{ratio} ({low} to {high})"


def _crossover(change: Change) -> str:
    if change.crossover is None:
        return ""
    side = "more" if change.dearer_above == "new" else "less"
    size = format_size(float(f"{change.crossover:.2g}"))
    beyond = change.size is not None and change.crossover > change.size
    return f"new costs {side} above n ≈ {size}" + (" (predicted)" if beyond else "")


def comparison_notes(comparison: Comparison) -> list[str]:
    named = []
    for change in comparison.series:
        sides = (change.old, change.new)
        reasons = [side.reason for side in sides if isinstance(side, Unjudged)]
        named.append((change.name, [*reasons, *change.notes]))
    lines = shared_notes(named)
    for label in ("old", "new"):
        runs = (getattr(change, label) for change in comparison.series)
        read = (note for run in runs if run for note in run.measurements.notes)
        lines += [f"In the {label} run: {note}" for note in dict.fromkeys(read)]
    return list(map(printable, lines))


def _code(text: str) -> str:
    """Put a name in a code span, where it cannot link, mention or end its cell."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if len(fence) > 1 else ""
    # A backslash of the name's own would otherwise cancel the one before the bar.
    cell = re.sub(r"\\(?=\|)", r"\\ ", text).replace("|", r"\|")
    return f"{fence}{padding}{cell}{padding}{fence}"


def _escaped(text: str) -> str:
    """Put each word that Markdown or a forge might act on in a code span."""
    return " ".join(
        word if re.fullmatch(r"[(]?[A-Za-z0-9,'%-]*[).,:;]*", word) else _code(word)
        for word in text.split(" ")
    )
