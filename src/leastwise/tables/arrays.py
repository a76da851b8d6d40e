"""Arrays, lists and other sequences as columns."""

import datetime
import numbers
import sys
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import LeastwiseError
from leastwise.tables.table import Column

DAY = np.timedelta64(1, "D")


def as_array(values: Any, name: str) -> NDArray[Any]:
    """Return an array of any shape, keeping a mask and every digit of an integer."""
    if isinstance(values, np.ma.MaskedArray):
        return values
    if hasattr(values, "__next__") or isinstance(values, type({}.values())):
        values = list(values)
    if hasattr(values, "toarray"):
        raise LeastwiseError(f"{name} is a sparse matrix. Pass {name}.toarray().")
    try:
        if not isinstance(values, list | tuple):
            return np.asarray(values)
        if any(isinstance(item, np.ma.MaskedArray) for item in values[:1]) or (
            np.ma.MaskedArray in (kinds := set(map(type, values)))
        ):
            return np.ma.array(values)
        if type(np.ma.masked) in kinds:
            return np.array([None if v is np.ma.masked else v for v in values], object)
        array = np.asarray(values)
    except TypeError, ValueError:
        raise LeastwiseError(
            f"The rows of {name} differ in length. Give each row the same number of "
            "values, with None for a missing one."
        ) from None
    rounded = array.dtype.kind == "f" and int in kinds and (abs(array) > 2**53).any()
    return np.array(values, object) if rounded or array.dtype.kind in "US" else array


def as_column(values: Any, name: str) -> Column:
    """Return one value per row as a column, without copying where possible."""
    array = as_array(values, name)
    if array.ndim == 2 and 1 in array.shape:
        array = array.reshape(-1)
    if array.ndim != 1:
        what = f"has shape {array.shape}" if array.ndim else "is not a sequence"
        raise LeastwiseError(f"{name} {what}. Give it one value for each row.")
    missing = None
    if isinstance(array, np.ma.MaskedArray):
        array, missing = np.asarray(array.data), np.ma.getmaskarray(array)
    kind = array.dtype.kind
    if kind in "fiubM":
        return Column(array, missing)
    if kind == "m":
        return Column(_days(array, name), missing)
    if kind in "OUST":
        return _from_objects(array.tolist(), missing, name)
    raise LeastwiseError(
        f"{name} holds values of type {array.dtype}. Give real numbers, dates or text."
    )


def _days(durations: NDArray[Any], name: str) -> NDArray[np.float64]:
    if np.datetime_data(durations.dtype)[0] in ("Y", "M", "generic"):
        raise LeastwiseError(
            f"{name} holds durations of no fixed length. Convert it to numbers."
        )
    days: NDArray[np.float64] = durations / DAY
    return days


def _is_missing(item: Any) -> bool:
    pandas = sys.modules.get("pandas")
    if item is None or (pandas and item is pandas.NA):
        return True
    return item.is_nan() if isinstance(item, Decimal) else (item != item) in (True,)


def _family(kind: type) -> str | None:
    if issubclass(kind, datetime.timedelta | np.timedelta64):
        return "duration"
    if issubclass(kind, numbers.Real | Decimal | np.bool_):
        return "number"
    if issubclass(kind, datetime.date | np.datetime64):
        return "date"
    return "text" if issubclass(kind, str | bytes) else None


def _from_objects(
    items: list[Any], masked: NDArray[np.bool_] | None, name: str
) -> Column:
    kinds = set(map(type, items))
    missing = np.zeros(len(items), bool) if masked is None else masked.copy()
    if kinds != {str}:
        scalar = {kind: not hasattr(kind, "__len__") for kind in kinds}
        missing |= np.array([scalar[type(v)] and _is_missing(v) for v in items], bool)
    if missing.all():
        return Column(np.full(len(items), np.nan))
    stand_in = items[int(np.argmin(missing))]
    for row in np.flatnonzero(missing).tolist():
        items[row] = stand_in
    kinds, family = set(map(type, items)), _family(type(stand_in))
    if odd := {kind for kind in kinds if family is None or _family(kind) != family}:
        row = next(row for row, item in enumerate(items) if type(item) in odd)
        raise LeastwiseError(
            f"{name} has {items[row]!r:.60} at row {row + 1}"
            + (f", among {family} values. " if family else ". ")
            + "Give numbers, dates or text, one kind to a column and None for missing."
        )
    mask = missing if missing.any() else None
    if family == "text":
        index = {text: code for code, text in enumerate(dict.fromkeys(items))}
        codes = np.fromiter(map(index.__getitem__, items), np.int64, len(items))
        labels = [
            t.decode("latin-1") if isinstance(t, bytes) else str(t) for t in index
        ]
        return Column(codes, mask, labels)
    if family == "date":
        return Column(np.array([_moment(item) for item in items]), mask)
    if family == "duration":
        spans = np.array([np.timedelta64(item) for item in items])
        return Column(_days(spans, name), mask)
    return Column(_numbers(items, kinds, name), mask)


def _moment(item: Any) -> np.datetime64:
    if hasattr(item, "to_datetime64"):
        item = item.to_datetime64()
    elif getattr(item, "tzinfo", None):
        item = item.astimezone(datetime.UTC).replace(tzinfo=None)
    moment: np.datetime64 = np.datetime64(item)
    return moment


def _numbers(items: list[Any], kinds: set[type], name: str) -> NDArray[Any]:
    if all(issubclass(kind, numbers.Integral) for kind in kinds):
        low, high = int(min(items)), int(max(items))
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
                return np.array(items, dtype)
    try:
        return np.array(items, np.float64)
    except OverflowError:
        raise LeastwiseError(
            f"{name} has a number too large for float64. Rescale it."
        ) from None
