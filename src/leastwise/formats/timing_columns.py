"""What each column of a timing table is for, going by its name and its unit."""

import re

from leastwise.formats.timing_cells import holds_counts
from leastwise.measuring.metrics import MEMORY, STEPS, TIME, Metric
from leastwise.tables.cells.numbers import SIZE_WORD
from leastwise.tables.files import FileTable
from leastwise.units import (
    BYTES,
    SECONDS,
    is_rate,
    unit_in_name,
    without_unit,
    words_of,
)


def _vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


_SIZE = _vocabulary(
    "n size sizes length len elements items rows records nodes vertices input "
    "tamanho tamaño taille größe размер elementos"
)
_TIME = _vocabulary(
    "time times timing runtime duration elapsed latency wall cpu tempo tiempo temps "
    "zeit laufzeit dauer durée czas tijd время 时间 耗时"
)
_STEPS = _vocabulary(
    "steps comparisons compares swaps operations ops calls moves comparacoes "
    "comparações comparaciones trocas"
)
_MEMORY = _vocabulary("memory mem rss alloc allocated allocs memoria memória")
_COUNTER = _vocabulary(
    "run trial rep repeat repetition replicate round iteration iter attempt sample "
    "seed id index no nr number num"
)
_SETTING = _vocabulary(
    "runs trials reps repeats repetitions rounds iterations loops samples"
)
_PARAMETER = _vocabulary("threads workers cores processes procs num n")
_SPREAD = _vocabulary(
    "std stddev stdev sd se sem dev deviation variance var err error stderr ci iqr "
    "ratio speedup"
)
_RELEASE = _vocabulary("version ver release build revision rev commit year")
_EXTREME = _vocabulary("min max minimum maximum")
_CENTRE = _vocabulary("mean avg average median")


def _says(name: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(words_of(name))


def size_likeness(table: FileTable, name: str) -> int:
    """2 for a name such as `n`, 1 for one such as `num_items`, otherwise 0."""
    if re.fullmatch(SIZE_WORD, without_unit(name), re.IGNORECASE):
        return 2
    if _says(name, _PARAMETER - _SIZE - _COUNTER):
        return 0
    is_cost = table.units.get(name) in SECONDS or _says(name, _TIME | _STEPS | _MEMORY)
    return int(_says(name, _SIZE) and not is_cost and not _says(name, _SETTING))


def counts_repeats(name: str) -> bool:
    """Whether a column such as `trial` or `iterations` only tells of the repeats."""
    words = set(words_of(name))
    return bool(words) and words <= _COUNTER | _SETTING | {"of"}


def names_series(name: str) -> bool:
    """Whether a column such as `algorithm` says what was timed."""
    pattern = r"algo|name|method|func|impl|bench|variant|program|series|nome|m[eé]todo"
    return re.search(pattern, name, re.IGNORECASE) is not None


def holds_units(name: str) -> bool:
    """Whether a column gives the unit of each row's cost."""
    return words_of(name)[-1:] in (["unit"], ["units"], ["unidade"], ["einheit"])


def repeat_stem(name: str) -> str | None:
    """Return what `Run 1` and `Run 2` have in common, if the name is such a repeat."""
    repeat = re.fullmatch(
        r"(.*?(?<![^\W_])(?:run|trial|rep|repeat|round|attempt|try|sample))[\s_#-]*\d+",
        without_unit(name),
        re.IGNORECASE,
    )
    return repeat[1] if repeat else None


def column_metric(name: str, unit: str | None) -> Metric:
    """Say what a column measures: time, unless its unit or its name says otherwise."""
    if unit in SECONDS:
        return TIME
    if unit in BYTES or _says(name, _MEMORY):
        return MEMORY
    return STEPS if _says(name, _STEPS) and not _says(name, _TIME) else TIME


def _is_setting(name: str) -> bool:
    return counts_repeats(name) or _PARAMETER.issuperset(words_of(name) or [""])


def cost_columns(table: FileTable, names: list[str]) -> list[str]:
    """Of these numeric columns, keep the ones that hold what was timed."""
    names = [
        name
        for name in names
        if not (_is_setting(name) and holds_counts(table, name))
        and not _RELEASE.issuperset(words_of(name) or [""])
        and not is_rate(name)
        and not is_rate(table.units.get(name, ""))
        and table.units.get(name) != "%"
    ]
    # `std sort` is an algorithm, as is `std` among others; `time_std` is a spread.
    statistics = _SPREAD | _EXTREME | _CENTRE | _TIME | {"standard", "abs", "rel"}

    def is_statistic(name: str, kind: frozenset[str]) -> bool:
        words = words_of(without_unit(name))
        return _says(name, kind) and (words[-1] in kind or statistics.issuperset(words))

    kept = [name for name in names if not is_statistic(name, _SPREAD)]
    is_wide = len(kept) > 1 and not any(_says(name, statistics) for name in kept)
    names = [n for n in names if n in kept or (is_wide and n.lower() == "std")] or names
    if any(is_statistic(name, _CENTRE) for name in names):
        names = [name for name in names if not is_statistic(name, _EXTREME)] or names
    if any(map(repeat_stem, names)):
        names = [
            n
            for n in names
            if repeat_stem(n) or not is_statistic(n, _CENTRE | _EXTREME)
        ]
    units = {name: table.units.get(name) or unit_in_name(name) for name in table.names}
    timed = [n for n in table.names if units[n] in SECONDS or _says(n, _TIME)]
    # Where the column of times is there but empty, no other may stand in for it.
    is_blank = any(_is_empty(table, name) for name in timed)
    return [name for name in names if name in timed] or ([] if is_blank else names)


def _is_empty(table: FileTable, name: str) -> bool:
    is_text = table.kind(name) == "text"
    return is_text and all(batch.gaps.all() for batch in table.batches([name]))
