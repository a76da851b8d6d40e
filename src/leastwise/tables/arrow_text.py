"""Arrow text as a column: a code for each row, and the label of each code."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from leastwise.solve.grouped.keys import number_values
from leastwise.solve.jit import NotCompiled, compiler
from leastwise.tables.table import Column
lazy from leastwise.solve.grouped import digests, hashing

#: From this many rows on, numbering text in place on all cores repays its set-up.
HASHED_FROM = 2**15
LAYOUTS = ("string_view", "string", "large_string")


class ArrowLabels(Sequence[str]):
    """Labels that become Python strings only if someone reads them."""

    def __init__(self, array: Any, heads: Any = None) -> None:
        """Take integer `heads`, which sort as the labels do wherever they differ."""
        self.array, self._heads = array, heads

    @cached_property
    def _words(self) -> list[str]:
        words: list[str] = self.array.to_numpy(zero_copy_only=False).tolist()
        return words

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, index: Any) -> Any:
        return self._words[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._words)

    def order(self) -> Any:
        """Return the indices that sort the labels as Python would."""
        if self._heads is not None:
            order = np.argsort(self._heads)
            if np.diff(self._heads[order]).all():
                return order
        import pyarrow.compute

        return np.asarray(pyarrow.compute.array_sort_indices(self.array))


def text_column(text: Any) -> Column:
    """Return a chunked array of strings, or of dictionary codes, as a column."""
    layout = str(text.type)
    compiler.expect(0.0, len(text))
    if compiler.on and len(text) >= HASHED_FROM and layout in LAYOUTS:
        with suppress(NotCompiled):
            return _hashed(text, LAYOUTS.index(layout))
    if layout == "string_view":
        text = text.cast("large_string")
    encoded = text.dictionary_encode().combine_chunks()
    labels: Sequence[str] = ArrowLabels(encoded.dictionary)
    if str(encoded.dictionary.type) not in LAYOUTS[1:] or encoded.dictionary.null_count:
        labels = [str(label) for label in encoded.dictionary.to_pylist()]
    missing = np.asarray(encoded.is_null()) if encoded.null_count else None
    codes = encoded.indices.fill_null(0) if encoded.null_count else encoded.indices
    return Column(np.asarray(codes), missing, labels)


def categories_column(series: Any) -> Column:
    """Return a Polars categorical without nulls, sparing it the slow way to Arrow."""
    compiler.expect(0.0, len(series))
    grouping = number_values(series.to_physical().to_numpy().astype(np.int32))
    labels = series.gather(grouping.firsts).cast(str).to_arrow()
    codes = grouping._replace(lookup=grouping.lookup.astype(np.int32)).codes()
    return Column(codes, None, ArrowLabels(labels))


def _hashed(text: Any, layout: int) -> Column:
    import pyarrow

    missing = None
    if text.null_count:
        # Nothing may be read through the entry of a null, which can point anywhere.
        missing, layout = np.asarray(text.is_null()), digests.LARGE_OFFSETS
        text = text.cast("large_string")
        if missing.all():
            return Column(np.zeros(len(text), np.int32), missing, [])
        text = text.fill_null(text[int(np.argmin(missing))])
    runs = []
    for chunk in filter(len, text.chunks):
        _, entries, *data = chunk.buffers()
        first = entries.address + chunk.offset * digests.ENTRY_BYTES[layout]
        addresses = [0 if buffer is None else buffer.address for buffer in data]
        runs.append((first, len(chunk), np.array([*addresses, 0], np.int64)))
    codes, keys = hashing.number_runs(layout, runs)
    *buffers, heads = digests.spell(keys)
    offsets, characters = map(pyarrow.py_buffer, buffers)
    labels = pyarrow.LargeStringArray.from_buffers(len(keys), offsets, characters)
    return Column(codes, missing, ArrowLabels(labels, heads))
