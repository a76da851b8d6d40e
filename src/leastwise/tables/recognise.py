"""Recognises what the caller passed as data."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.tables.arrays import as_array
from leastwise.tables.frames import check_distinct, frame_columns, is_dask, labelled_row
from leastwise.tables.memory import MemoryTable
from leastwise.tables.table import Table
lazy from leastwise.tables.files import read_table
lazy from leastwise.tables.partitioned import (
    PartitionedTable,
    named_origins,
    paired_partitions,
)


def named_table(data: Any) -> Table | None:
    """Return data whose columns have names as a table; None for anything else."""
    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike):
        return read_table(data)
    values = data.values() if isinstance(data, Mapping) else ()
    if any(map(is_dask, values)) or (is_dask(data) and hasattr(type(data), "assign")):
        return PartitionedTable(named_origins(data))
    if isinstance(data, Mapping):
        check_distinct([str(key) for key in data])
        return MemoryTable({str(key): _sequence(data[key]) for key in data})
    if isinstance(data, np.ndarray) and data.dtype.names:
        return MemoryTable({name: data[name] for name in data.dtype.names})
    if isinstance(data, list) and data and isinstance(data[0], Mapping):
        keys = dict.fromkeys(key for row in data for key in _record(row))
        return named_table({key: [row.get(key) for row in data] for key in keys})
    if (columns := frame_columns(data)) is not None:
        return MemoryTable(
            columns, {"the table": data} if hasattr(data, "iloc") else {}
        )
    return None


def array_columns(data: Any, names: Sequence[str] | None = None) -> dict[str, Any]:
    """Name one sequence x, and the columns of a 2-D array x1, x2, ... or `names`."""
    if names and (row := labelled_row(data, names)):
        return row
    if getattr(data, "ndim", None) != 1 and not hasattr(data, "null_count"):
        data = _sequence(as_array(data, "x"))
    if getattr(data, "ndim", 1) > 2:
        raise LeastwiseError(
            f"x has shape {data.shape}. Give a sequence, or a 2-D array with one row "
            "for each observation."
        )
    if getattr(data, "ndim", 1) == 2:
        columns = list(data.T)
        usual = [f"x{number}" for number in range(1, len(columns) + 1)]
    elif names is not None and len(names) > 1 and len(data) == len(names):
        columns, usual = list(as_array(data, "x")[:, None]), []
    else:
        columns, usual = [data], ["x"]
    if names is not None and len(names) != len(columns):
        raise LeastwiseError(
            f"The model needs {', '.join(names)}, but the array has {len(columns)} "
            "column(s). Pass a dict or a dataframe with those columns."
        )
    return dict(zip(usual if names is None else names, columns, strict=True))


def paired_table(x: Any, y: Any) -> Table:
    """Return predictors and a response as one table, whose last column is y."""
    if isinstance(x, str) and (isinstance(y, Mapping) or hasattr(y, "columns")):
        raise LeastwiseError(
            "The table comes first and the model second, as in "
            "fit(table, 'sales ~ temperature')."
        )
    table = named_table(x)
    if table is not None and "y" in table.names:
        raise LeastwiseError(
            "The predictors have a column called 'y', which is also the name of the "
            "second argument. Drop or rename that column, or pass only the table and "
            "an equation."
        )
    if is_dask(x) or (table is None and is_dask(y)) or (table and table.remote):
        return paired_partitions(x, y, named=table is not None)
    if table is None:
        return MemoryTable({**array_columns(x), "y": y})
    if not isinstance(table, MemoryTable):
        raise LeastwiseError(
            "A file cannot be paired with an array. Name its columns in an equation, "
            "as in fit('sales.csv', 'sales = m*temperature + b')."
        )
    return MemoryTable({**table.sources, "y": y}, table.labelled)


def _sequence(values: Any) -> Any:
    """Let a single value stand for one row."""
    single = isinstance(values, str | bytes) or not hasattr(values, "__iter__")
    if isinstance(values, np.ndarray):
        return values.reshape(1) if values.ndim == 0 else values
    return [values] if single and not hasattr(values, "__array_ufunc__") else values


def _record(row: Any) -> Mapping[Any, Any]:
    if not isinstance(row, Mapping):
        raise LeastwiseError(
            f"The list mixes dicts with {row!r:.40}. Give every row as a dict."
        )
    return row
