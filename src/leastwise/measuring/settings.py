"""The options of a measurement, checked once."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, TypedDict

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.limits import memory_limit
from leastwise.measuring.metrics import COUNT, TIME, Metric, metric_named

DEFAULT_BUDGET = 10.0
MAX_BUDGET = 7 * 24 * 3600
MAX_SIZES = 10_000


class Options(TypedDict, total=False):
    """The keywords that `measure`, `complexity` and `assert_complexity` share."""

    sizes: Iterable[float] | None
    budget: float
    metric: str | Callable[[], float]
    isolate: bool
    seed: int
    max_memory: float | None
    name: str | None
    progress: bool | None


@dataclass(frozen=True)
class Settings:
    sizes: tuple[int, ...] | None = None
    budget: float = DEFAULT_BUDGET
    metric: Metric = TIME
    isolate: bool = True
    seed: int = 0
    max_memory: float = 4e9


def check_options(options: Options) -> Settings:
    for key in options:
        if key not in (known := Options.__annotations__):
            raise LeastwiseError(
                f"There is no option {key!r}.{did_you_mean(key, known)} "
                f"The options are {', '.join(known)}."
            )
    metric, seed = options.get("metric", "time"), options.get("seed", 0)
    if not isinstance(seed, Integral):
        raise LeastwiseError(f"The seed must be a whole number; got {seed!r}.")
    budget = _positive("budget", "seconds", options.get("budget", DEFAULT_BUDGET))
    sizes, cap = options.get("sizes"), options.get("max_memory")
    return Settings(
        sizes=None if sizes is None else _sizes(sizes),
        budget=min(budget, MAX_BUDGET),
        metric=COUNT if callable(metric) else metric_named(metric),
        isolate=options.get("isolate", True),
        seed=int(seed),
        max_memory=min(Settings.max_memory, memory_limit() / 2)
        if cap is None
        else _positive("memory cap", "bytes", cap),
    )


def _positive(name: str, unit: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise LeastwiseError(
            f"The {name} must be a number of {unit} above zero; got {value!r}."
        )
    return float(value)


def _sizes(given: Any) -> tuple[int, ...]:
    remedy = "Give whole numbers from 1 up, such as [1000, 2000, 4000, 8000]."
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise LeastwiseError(f"The sizes must be a list; got {given!r}. {remedy}")
    sizes = set()
    for count, size in enumerate(given):
        if count == MAX_SIZES:
            raise LeastwiseError(f"There are over {MAX_SIZES:,} sizes. Twenty will do.")
        if not isinstance(size, Real) or not 1 <= float(size) < math.inf:
            raise LeastwiseError(f"{size!r} is not a size. {remedy}")
        # np.geomspace and np.linspace give floats.
        sizes.add(round(size))
    if not sizes:
        raise LeastwiseError(f"The list of sizes is empty. {remedy}")
    return tuple(sorted(map(int, sizes)))
