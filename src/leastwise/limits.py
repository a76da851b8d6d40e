"""The processors and the memory that this process may use, in a container too."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

lazy import psutil

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


def cpu_count() -> int:
    """Return how many threads can run at once."""
    if hasattr(os, "sched_getaffinity"):
        count = len(os.sched_getaffinity(0))
    else:
        count = os.cpu_count() or 1
    return int(min(count, _cpu_quota(CGROUPS, MEMBERSHIP)))


@cache
def _cpu_quota(*where: Path) -> float:
    """Read the files only once: each pass over a table asks."""
    count = math.inf
    for folder in _groups("cpu"):
        quota = _numbers(folder, "cpu.max")
        quota = quota or _numbers(folder, "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if len(quota) == 2 and min(quota) > 0:
            count = min(count, math.ceil(quota[0] / quota[1]))
    return count


def memory_limit() -> int:
    """Return the bytes of memory in all."""
    limits = [int(psutil.virtual_memory().total)]
    for folder in _groups("memory"):
        limits += _numbers(folder, "memory.max")
        limits += _numbers(folder, "memory.limit_in_bytes")
    return min(limits)


def resident_bytes(process: Any) -> int:
    """Return a `psutil.Process`'s memory without its mapped files; 0 if it has gone."""
    try:
        memory = process.memory_info()
    except psutil.Error:
        return 0
    return int(memory.rss - getattr(memory, "shared", 0))


def _groups(controller: str) -> Iterator[Path]:
    """Yield our control group and all above it, of either version: each may limit."""
    with suppress(OSError):
        for line in MEMBERSHIP.read_text("utf-8").splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                root = CGROUPS / controller if controllers else CGROUPS
                own = Path(path.lstrip("/"))
                yield from (root / part for part in (own, *own.parents))


def _numbers(folder: Path, *names: str) -> list[int]:
    """Return the numbers in these files; none if one is absent or says "max"."""
    try:
        return [int(word) for n in names for word in (folder / n).read_bytes().split()]
    except OSError, ValueError:
        return []
