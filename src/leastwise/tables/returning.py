"""Builds a table of results in the dataframe library that the caller uses."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
lazy import pyarrow

from leastwise.solve.jit import Integers
from leastwise.tables.arrow_text import ArrowLabels
from leastwise.tables.frames import is_dask
from leastwise.tables.table import Column

LIBRARIES = ("pandas", "polars", "pyarrow")


def library_of(data: Any) -> str | None:
    """Name the library in which to answer someone who passed this; None for a dict."""
    if is_dask(data):
        return None if hasattr(type(data), "chunks") else "pandas"
    homes = {kind.__module__.partition(".")[0] for kind in type(data).__mro__}
    return next((library for library in LIBRARIES if library in homes), None)


def native_rows(source: Any, rows: Integers, read: Column, library: str | None) -> Any:
    """Return some of a series with its own dtype; `read` where that does as well."""
    series = source() if callable(source) else source
    series = series.to_native() if hasattr(series, "to_native") else series
    if library is None or library_of(series) != library or hasattr(series, "columns"):
        return read
    if library == "pandas":
        return getattr(series, "array", series).take(rows)
    if library == "polars":
        spelt = str(series.dtype).lower() in ("string", read.values.dtype.name)
        return read if spelt else series.gather(rows)
    viewed = str(series.type) == "string_view"
    return (series.cast("large_string") if viewed else series).take(rows)


def with_dtype_of(column: Column, example: Any) -> Any:
    """Return a column as a pandas array, with the dtype of the example if it can."""
    values, dtype = sys.modules["pandas"].Series(_for_pandas(column)), example.dtype
    if zone := getattr(dtype, "tz", None):
        return values.dt.tz_localize("UTC").dt.tz_convert(zone).array
    plain = column.kind == "number" and not isinstance(dtype, np.dtype)
    return (values.astype(dtype) if plain else values).array


def table_in(library: str | None, columns: Mapping[str, Any]) -> Any:
    """Return a dataframe or a dict of these arrays, `Column`s or native series."""
    convert = {None: _for_numpy, "pandas": _for_pandas}.get(library, _for_arrow)
    ready = {n: convert(c) if isinstance(c, Column) else c for n, c in columns.items()}
    if library is None:
        return ready
    if library == "pyarrow":
        return sys.modules[library].table(ready)
    if library == "pandas":
        return sys.modules[library].DataFrame(ready, copy=False)
    return sys.modules[library].DataFrame(ready)


def _for_numpy(column: Column) -> Any:
    values, missing = column.values, column.absent
    if column.labels is not None:
        values = np.array([*column.labels, None], object).take(values, mode="clip")
    if missing is None:
        return values
    if values.dtype.kind in "fM":
        return np.where(
            missing,
            np.array("nan" if column.kind == "number" else "NaT", values.dtype),
            values,
        )
    values = values.astype(object)
    values[missing] = None
    return values


def _for_pandas(column: Column) -> Any:
    if column.labels is None and column.absent is None:
        return column.values
    if column.labels is not None:
        return _for_arrow(column).to_pandas().array
    values = _for_numpy(column)
    return sys.modules["pandas"].array(values) if values.dtype == object else values


def _for_arrow(column: Column) -> Any:
    missing, labels, text = column.absent, column.labels, pyarrow.large_string()
    if labels is not None and missing is not None and missing.all():
        return pyarrow.nulls(len(missing), text)
    values = pyarrow.array(column.values, mask=missing)
    if labels is None:
        return values
    words = (
        labels.array if isinstance(labels, ArrowLabels) else pyarrow.array(labels, text)
    )
    return words.take(values)
