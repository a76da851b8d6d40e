"""Reads `by=`, and makes each key and weight a column of the table."""

from copy import copy
from typing import Any

from leastwise.errors import LeastwiseError
from leastwise.fitting.groups.chunks import GroupedRows
from leastwise.fitting.problem import Problem, pose_on, read_data, read_model
from leastwise.fitting.rows import Weighting
from leastwise.models.equation import unknown_column
from leastwise.models.model import Model
from leastwise.tables.frames import read_column
from leastwise.tables.memory import MemoryTable
from leastwise.tables.table import Column, Table
from leastwise.tables.views import Extended, unused_name


def pose_groups(
    x: Any, y: Any, model: Any, weights: Any, sigma: Any, by: Any
) -> tuple[Problem, GroupedRows]:
    """Return the problem that all groups share, and its rows with their keys."""
    if isinstance(y, str | Model) and model is None:
        y, model = None, y
    data = read_data(x, y)
    keys = _listed(by, data.table)
    if not isinstance(model, Model):
        given = weights, sigma, *map(_name_of, keys)
        aside = [n for n in given if isinstance(n, str) and n in data.table.names]
        model = read_model(data, model, aside)
    problem = pose_on(data, model, weights, sigma)
    table, weighting = data.table, problem.rows.weighting
    names: dict[str, str] = {}
    if weighting and weighting.column:
        table, name = _with_column(table, weighting.name, weighting.column)
        weighting = Weighting(weighting.kind, name)
    for number, key in enumerate(keys, 1):
        heading = _name_of(key) or ("group" if len(keys) == 1 else f"group{number}")
        if not isinstance(key, str):
            heading = unused_name(heading, [*names.values(), *model.columns])
            table, key = _with_column(table, heading, key)
        names[key] = heading
    rows = problem.rows._replace(table=table, weighting=weighting)
    return problem, GroupedRows(rows, names)


def _name_of(key: Any) -> str | None:
    # A Dask array's name is only a token.
    name = getattr(key, "name", None) if hasattr(key, "to_frame") else key
    return name if isinstance(name, str) else None


def _listed(by: Any, table: Table) -> list[Any]:
    """Return the keys, each a column's name or a value for every row."""
    keys = [by]
    if isinstance(by, list | tuple):
        if not by:
            raise LeastwiseError(
                "by is empty. Name a column to group by, or leave it out for one fit."
            )
        if any(hasattr(key, "shape") or isinstance(key, list) for key in by[:9]):
            keys = list(by) if hasattr(by[0], "__len__") else keys
        elif isinstance(by[0], str) and _are_names(by, table):
            keys = list(by)
    for key in keys:
        if isinstance(key, str) and key not in table.names:
            raise unknown_column(key, table.names)
    return keys


def _are_names(words: Any, table: Table) -> bool:
    """Whether a list of text names columns, as against giving each row its key."""
    if len(words) > len(table.names) or len(set(words)) < len(words):
        return False
    length = table.whole(()).length if isinstance(table, MemoryTable) else None
    return len(words) != length or all(word in table.names for word in words)


def _with_column(table: Table, name: str, values: Any) -> tuple[Table, str]:
    if table.remote:
        return table, table.adopt(name, values)
    name = unused_name(name, table.names)
    column = values if isinstance(values, Column) else read_column(values, "by")
    if not isinstance(table, MemoryTable):
        return Extended(table, name, column), name
    table.check_labels("by", values)
    if len(column.values) != (length := table.whole(()).length):
        raise LeastwiseError(
            f"There are {length:,} rows but {len(column.values):,} values in by. Give "
            "one for each row, or the names of columns."
        )
    wider = copy(table)
    wider.names, wider.sources = (*table.names, name), {**table.sources, name: values}
    wider.columns = {**table.columns, name: column}
    return wider, name
