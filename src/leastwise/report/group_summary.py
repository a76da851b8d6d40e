"""The fits of many groups as a table to read, as CSV and as plain values."""

from collections.abc import Iterator
from typing import Any

from leastwise.report.predictions import cells_of, shown
from leastwise.report.summary import Listing, Summary
from leastwise.tables.table import Column
from leastwise.tables.writing import csv_text
from leastwise.wording import counted, resolved
lazy from leastwise.fitting.groups.each import Groups


def groups_csv(groups: Groups) -> str:
    """Return the whole table, with every digit."""
    cells = _cells(groups)
    return csv_text(list(cells), zip(*cells.values(), strict=True))


def groups_summary(groups: Groups) -> Summary:
    """Gather a line for each group, and the reason for each that has no fit."""
    model, by, records = (
        groups.problem.model,
        groups.source.headings,
        list(_records(groups)),
    )
    origins = [f"{name}_origin" for name in groups.source.rows.origins]
    names = [heading for name in model.parameters for heading in (name, "±")]
    table = [
        [
            *by,
            *names,
            "rows",
            "R²",
            *(f"{name} origin" for name in groups.source.rows.origins),
        ]
    ]
    reasons = []
    for record in records:
        keys = [shown(key) for key in record["key"].values()]
        figures = []
        for name, value in record["params"].items():
            error = record["stderr"][name]
            figures += [
                "-" if value is None else resolved(value, error or 0.0, 6),
                "-" if error is None else f"{error:.2g}",
            ]
        share = "-" if record["r_squared"] is None else f"{record['r_squared']:.4f}"
        dates = (shown(record[origin]) for origin in origins)
        table.append([*keys, *figures, f"{record['n_obs']:,}", share, *dates])
        if record["reason"]:
            reasons.append(f"Not fitted: {', '.join(keys)}: {record['reason']}")
    title = f"{model.text}, for {counted(len(records), 'group')}"
    notes = groups.notes
    if dropped := int(groups.outcomes.counts[1].sum()):
        notes.append(f"Dropped {counted(dropped, 'row')} with a missing value.")
    values = {"model": model.text, "by": by, "groups": records}
    blocks = [Listing("The groups", table, left=len(by))]
    return Summary(
        title, ["(± gives a standard error)"], blocks, notes + reasons, values
    )


def group_names(groups: Groups) -> list[str]:
    """Return the likes of "city = Oslo" for each group."""
    cells, by = _cells(groups), groups.source.headings
    return [
        ", ".join(f"{name} = {shown(key)}" for name, key in zip(by, keys, strict=True))
        for keys in zip(*(cells[name] for name in by), strict=True)
    ]


def _cells(groups: Groups) -> dict[str, list[Any]]:
    return {
        name: cells_of(column if isinstance(column, Column) else Column(column))
        for name, column in groups.columns(None).items()
    }


def _records(groups: Groups) -> Iterator[dict[str, Any]]:
    cells, names = _cells(groups), groups.problem.model.parameters
    for values in zip(*cells.values(), strict=True):
        row = dict(zip(cells, values, strict=True))
        key = {name: row.pop(name) for name in groups.source.headings}
        params = {name: row.pop(name) for name in names}
        stderr = {name: row.pop(f"{name}_stderr") for name in names}
        yield {"key": key, "params": params, "stderr": stderr, **row}
