"""The fits of many groups as a table to read, as CSV and as plain values."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from leastwise.inference.notes import counted
from leastwise.report.fit_text import resolved
from leastwise.report.layout import aligned, wrapped
from leastwise.report.predictions import cells_of, shown
from leastwise.tables.table import Column
from leastwise.tables.writing import csv_text
from leastwise.wording import printable

if TYPE_CHECKING:
    from leastwise.fitting.groups.each import Groups


def groups_csv(groups: "Groups") -> str:
    """Return the whole table, with every digit."""
    cells = _cells(groups)
    return csv_text(list(cells), zip(*cells.values(), strict=True))


def groups_document(groups: "Groups") -> dict[str, Any]:
    """Return each group's key and figures, under the names that one fit uses."""
    model, by = groups.problem.model.text, groups.source.headings
    return {"model": model, "by": by, "groups": list(_records(groups))}


def groups_text(groups: "Groups") -> str:
    """Return a line for each group, then the reason for each that has no fit."""
    model, by = groups.problem.model, groups.source.headings
    origins = [f"{name}_origin" for name in groups.source.rows.origins]
    names = [heading for name in model.parameters for heading in (name, "±")]
    table = [[*by, *names, "rows", "R²", *(o.replace("_o", " o") for o in origins)]]
    reasons = []
    for record in _records(groups):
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
            reasons.append(printable(f"{', '.join(keys)}: {record['reason']}"))
    title = f"{model.text}, for {counted(len(table) - 1, 'group')}"
    lines = [printable(title), "(± gives a standard error)", ""]
    lines += aligned([[printable(cell) for cell in row] for row in table], len(by))
    if dropped := int(groups.outcomes.counts[1].sum()):
        lines += ["", f"Dropped {counted(dropped, 'row')} with a missing value."]
    if reasons:
        lines += ["", "Not fitted:", *(wrapped(r, "  ", "    ") for r in reasons)]
    return "\n".join(lines)


def _cells(groups: "Groups") -> dict[str, list[Any]]:
    return {
        name: cells_of(column if isinstance(column, Column) else Column(column))
        for name, column in groups.columns(None).items()
    }


def _records(groups: "Groups") -> Iterator[dict[str, Any]]:
    cells, names = _cells(groups), groups.problem.model.parameters
    for values in zip(*cells.values(), strict=True):
        row = dict(zip(cells, values, strict=True))
        key = {name: row.pop(name) for name in groups.source.headings}
        params = {name: row.pop(name) for name in names}
        stderr = {name: row.pop(f"{name}_stderr") for name in names}
        yield {"key": key, "params": params, "stderr": stderr, **row}
