"""Columns of pandas, Polars, Arrow and other dataframes, through Narwhals."""

import sys
from collections.abc import Sequence
from decimal import Decimal
from functools import partial
from operator import getitem
from typing import Any

import numpy as np
lazy import narwhals as nw
lazy import pyarrow

from leastwise.errors import LeastwiseError
from leastwise.tables.arrays import as_column
from leastwise.tables.table import Column, DeclaredOrder, WrittenNumbers
lazy from leastwise.tables.arrow_text import categories_column, text_column

PLAIN = (np.ndarray, list, tuple, range, dict)


def _is_pandas(value: Any, *kinds: str) -> bool:
    pandas = sys.modules.get("pandas")
    return bool(pandas) and isinstance(value, tuple(getattr(pandas, k) for k in kinds))


def is_dask(value: Any) -> bool:
    """Whether this is a Dask array, series or dataframe."""
    return "dask" in sys.modules and hasattr(type(value), "__dask_graph__")


def _wrapped(value: Any) -> Any:
    return nw.from_native(value, allow_series=True, pass_through=True)


def frame_columns(frame: Any) -> dict[str, Any] | None:
    """Return a way to get each column of a dataframe by name; None for other things."""
    if isinstance(frame, PLAIN):
        return None
    if _is_pandas(frame, "DataFrame"):
        keys = frame.columns.tolist()
        check_distinct([str(key) for key in keys])
        return {str(key): partial(getitem, frame, key) for key in keys}
    if hasattr(frame, "column_names"):
        check_distinct(frame.column_names)
    wrapped = _wrapped(frame)
    if isinstance(wrapped, nw.LazyFrame):
        wrapped = wrapped.collect()
    if not isinstance(wrapped, nw.DataFrame):
        if not hasattr(frame, "column_names"):
            return None
        wrapped = nw.from_arrow(frame, backend="pyarrow")
    return {name: partial(getitem, wrapped, name) for name in wrapped.columns}


def labelled_row(value: Any, names: Sequence[str]) -> dict[str, Any] | None:
    """Return these columns of one row of a pandas dataframe; None for other things."""
    if not (_is_pandas(value, "Series") and value.index.inferred_type == "string"):
        return None
    if not (value.index.is_unique and all(name in value.index for name in names)):
        return None
    return {name: [value[name]] for name in names}


def check_distinct(names: list[str]) -> None:
    """Refuse columns that share a name."""
    if len(set(names)) < len(names):
        twice = next(name for i, name in enumerate(names) if name in names[:i])
        raise LeastwiseError(f"Two columns are called {twice!r}. Rename one of them.")


def read_column(values: Any, name: str) -> Column:
    """Return a series of any library, or any other sequence, as a column."""
    if isinstance(values, PLAIN):
        return as_column(values, name)
    if is_dask(values):
        return read_column(values.compute(), name)
    if _is_pandas(values, "Series", "Index", "Categorical") or hasattr(values, "isna"):
        return _from_pandas(values, name)
    if (arrow := sys.modules.get("pyarrow")) and isinstance(values, arrow.Array):
        values = arrow.chunked_array([values])
    series = _wrapped(values)
    if isinstance(series, nw.DataFrame) and len(series.columns) == 1:
        series = series[series.columns[0]]
    if not isinstance(series, nw.Series):
        return as_column(values, name)
    dtype = series.dtype
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        text = _from_arrow_text(series)
        declared = dtype == nw.Enum
        return (
            text._replace(labels=DeclaredOrder(text.labels or ())) if declared else text
        )
    if dtype == nw.Boolean:
        absent = series.is_null().to_numpy() if series.null_count() else None
        return Column(series.fill_null(False).to_numpy(), absent)
    if series.dtype in (nw.Int128, nw.UInt128) or dtype == nw.Unknown:
        return as_column(series.to_list(), name)
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if series.dtype.is_integer() and series.null_count():
        return Column(series.fill_null(0).to_numpy(), series.is_null().to_numpy())
    return as_column(series.to_numpy(), name)


def _from_arrow_text(series: Any) -> Column:
    native = series.to_native()
    coded = str(series.dtype) == "Categorical" and hasattr(native, "to_physical")
    if coded and len(native) and not native.null_count():
        return categories_column(native)
    if not (str(series.dtype) == "String" and hasattr(native, "__arrow_c_stream__")):
        native = [series.to_arrow()]
    return text_column(pyarrow.chunked_array(native))


def _from_pandas(values: Any, name: str) -> Column:
    pandas = sys.modules["pandas"]
    if isinstance(values, pandas.DataFrame):
        if values.shape[1] != 1:
            return as_column(values, name)
        values = values.iloc[:, 0]
    dtype = values.dtype
    if isinstance(dtype, np.dtype):
        return as_column(values.to_numpy(), name)
    series = pandas.Series(values, copy=False)
    if isinstance(dtype, pandas.PeriodDtype):
        return Column(series.dt.to_timestamp().to_numpy())
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return Column(series.dt.tz_convert(None).to_numpy())
    if isinstance(dtype, pandas.ArrowDtype) or (
        isinstance(dtype, pandas.StringDtype) and dtype.storage == "pyarrow"
    ):
        return read_column(series.array.__arrow_array__(), name)
    if dtype.kind in "iubf" and hasattr(dtype, "numpy_dtype"):
        missing = series.isna().to_numpy()
        plain = series.to_numpy(dtype.numpy_dtype, na_value=0)
        return Column(plain, missing if missing.any() else None)
    if isinstance(dtype, pandas.CategoricalDtype | pandas.StringDtype):
        codes, levels = series.factorize(sort=True)
        missing = codes < 0
        labels = DeclaredOrder(str(level) for level in levels)
        return Column(np.maximum(codes, 0), missing if missing.any() else None, labels)
    return as_column(series.to_numpy(), name)


def check_aligned(inputs: dict[str, Any]) -> None:
    """Refuse pandas inputs whose row labels differ, since rows pair by position."""
    if "pandas" not in sys.modules:
        return
    labelled = {n: v for n, v in inputs.items() if _is_pandas(v, "Series", "DataFrame")}
    names = list(labelled)
    for name in names[1:]:
        if not labelled[name].index.equals(labelled[names[0]].index):
            raise LeastwiseError(
                f"The index labels of {names[0]} and {name} differ, so their rows may "
                "not belong together. Align them first, or pass .to_numpy() to pair "
                "them by position."
            )


def as_labels(column: Column, source: Any) -> Column:
    """Return a column as labels: itself, unless floats have rounded its long integers.

    `source` is what it was read from, or a function that returns that.
    """
    values = column.values
    if values.dtype != np.float64 or not (np.abs(values) >= 2**53).any():
        return column
    source = source() if callable(source) else source
    listing = (getattr(source, name, None) for name in ("to_pylist", "to_list"))
    items = next(filter(None, listing), lambda: list(source))()
    if not any(isinstance(item, int | Decimal) for item in items):
        return column
    text = as_column([str(item) for item in items], "")
    return Column(text.values, column.absent, WrittenNumbers(text.labels or ()))
