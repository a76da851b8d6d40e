"""The user's function, called so that its real work is done every time."""

import functools
import gc
import io
import random
import sys
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import psutil

from leastwise.limits import resident_bytes
from leastwise.measuring.inputs import Arguments
from leastwise.measuring.probes.failures import Misuse, blaming
from leastwise.measuring.probes.stopwatch import collector_off
from leastwise.measuring.protocol import Habit, Request

LRU_CACHE = type(functools.cache(len))


def loaded_caches() -> list[Any]:
    """Return every `lru_cache` that the garbage collector knows of."""
    return [one for one in gc.get_objects() if type(one) is LRU_CACHE]


class Subject:
    """Builds seeded inputs, and finishes calls that are lazy, async or cached."""

    def __init__(
        self,
        func: Callable[..., Any],
        make: Callable[[int], Any],
        seed: int,
        caches: Iterable[Any] = (),
        tolerant: bool = False,
    ) -> None:
        """`caches` are those of the caller, which a copy of it can no longer list."""
        self.func, self._make, self._seed = func, make, seed
        self._given, self._inherited_caches = func, caches
        self._held, self._tolerant = 0, tolerant
        self.habits = Habit.NONE
        self._caches: list[Any] = []
        self._known_caches: list[Any] | None = None
        self._loop: Any = None
        # A mock has every attribute, so only a cache's own are believed.
        if "cache_clear" in dir(func):
            self._caches.append(func)
            self.habits |= Habit.CACHED

    def prepare(self, request: Request) -> float:
        """Get first-call imports out of the way; return the seconds that took."""
        started = time.perf_counter()
        self.habits |= request.habits
        if self._known_caches is None:
            self.explore(request.smallest, self.build(request.smallest)[0])
            self._known_caches = [*{*self._inherited_caches, *loaded_caches()}]
            self._held = resident_bytes(psutil.Process())
        return time.perf_counter() - started

    def growth(self) -> int:
        """Return the bytes by which this process has grown since it warmed up."""
        return resident_bytes(psutil.Process()) - self._held

    def build(self, size: int, count: int = 1) -> list[Any]:
        """Build inputs; the same size always starts from the same random state."""
        random.seed(f"{self._seed} {size}")
        numpy_seed = random.getrandbits(32)
        if legacy := sys.modules.get("numpy.random"):
            legacy.seed(numpy_seed)
        with collector_off(), blaming("Building the input", size):
            built = [self._make(size) for _ in range(count)]
        self.func = self._spread if isinstance(built[0], Arguments) else self._given
        self.func = self._tolerating if self._tolerant else self.func
        return built

    def _tolerating(self, argument: Any) -> Any:
        try:
            result = self._given(argument)
            self._finish(result)
        except MemoryError, RecursionError:
            raise
        except Exception:
            return None
        return result

    def _spread(self, arguments: Arguments) -> Any:
        return self._given(*arguments.positional, **arguments.named)

    def explore(self, size: int, argument: Any) -> None:
        """Call once and finish the call, noticing what kind of result comes."""
        with blaming("The call", size):
            self.forget()
            result = self.func(argument)
            if isinstance(result, Awaitable | AsyncIterator):
                self.habits |= Habit.AWAITABLE
                self._wait(self._finish_async(result))
            else:
                self._finish(result)

    @contextmanager
    def watching_caches(self) -> Iterator[None]:
        """From now on, clear every `lru_cache` that a call in this block adds to."""
        watched = self._known_caches or []
        before = [cache.cache_info().misses for cache in watched]
        yield
        for cache, misses in zip(watched, before, strict=True):
            if cache.cache_info().misses > misses and cache not in self._caches:
                self._caches.append(cache)
                self.habits |= Habit.CACHED

    def knows_too_much(self, request: Request) -> bool:
        """Whether the warm-up has left this size in a cache that cannot be cleared."""
        unfound = self.habits & Habit.CACHED and not self._caches
        return request.size == request.smallest and bool(
            unfound or self.habits & Habit.REMEMBERS
        )

    def forget(self) -> None:
        for cache in self._caches:
            cache.cache_clear()

    def runner(self) -> Callable[[Iterable[Any]], None]:
        """Return the leanest loop that does the whole work on each of its inputs."""
        func = self.func

        def plain(arguments: Iterable[Any]) -> None:
            for argument in arguments:
                func(argument)

        def finishing(arguments: Iterable[Any]) -> None:
            for argument in arguments:
                self.forget()
                self._finish(func(argument))

        async def awaiting(arguments: Iterable[Any]) -> None:
            for argument in arguments:
                self.forget()
                await self._finish_async(func(argument))

        if self.habits & Habit.AWAITABLE:
            return lambda arguments: self._wait(awaiting(arguments))
        return finishing if self.habits & (Habit.LAZY | Habit.CACHED) else plain

    def _finish(self, result: Any) -> None:
        if isinstance(result, Iterator) and not isinstance(result, io.IOBase):
            if Habit.LAZY not in self.habits:
                self.habits |= Habit.LAZY
            deque(result, maxlen=0)

    async def _finish_async(self, result: Any) -> None:
        if isinstance(result, Awaitable):
            result = await result
        if isinstance(result, AsyncIterator):
            async for _ in result:
                pass
        self._finish(result)

    def _wait(self, coroutine: Any) -> None:
        import asyncio

        if asyncio._get_running_loop() is not None:
            coroutine.close()
            raise Misuse(
                "A coroutine cannot be measured inside a running event loop. "
                "Leave isolate=True, or measure from a thread that runs no loop."
            )
        self._loop = self._loop or asyncio.new_event_loop()
        self._loop.run_until_complete(coroutine)

    def __del__(self) -> None:
        if self._loop is not None:
            self._loop.close()
