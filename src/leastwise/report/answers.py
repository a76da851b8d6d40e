"""Derived values, inverses and a test, as one summary."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from leastwise.inference.questions import Estimate, WaldTest
from leastwise.report.summary import Figures, Listing, Summary
from leastwise.wording import percent, resolved


def answers_summary(
    derived: Sequence[Estimate],
    inverses: Sequence[Estimate],
    test: WaldTest | None,
    level: float,
    method: str,
) -> Summary:
    """Gather each estimate with its interval, and the test."""
    values: dict[str, Any] = {
        key: [estimate.to_dict(level, method=method) for estimate in estimates]
        for key, estimates in (("derive", derived), ("inverse", inverses))
        if estimates
    }
    found = [each for estimates in values.values() for each in estimates]
    ends = (f"{percent(level)} {end}" for end in ("low", "high"))
    rows = [["quantity", "estimate", "std. error", *ends]]
    for each in found:
        error = each["stderr"]
        figures = resolved(each["value"], error, 6), resolved(error, 0, 4)
        rows.append(
            [each["name"], *figures, *(resolved(e, error, 4) for e in each["conf_int"])]
        )
    blocks: list[Listing | Figures] = [Listing("Estimates", rows)] if found else []
    if test:
        values["test"] = asdict(test)
        blocks.append(Listing("Test", [["Test", repr(test)]], header=False))
    notes = dict.fromkeys(note for each in found for note in each["notes"])
    return Summary("", (), blocks, list(notes), values)
