"""Sending functions to the worker, including those that it cannot import."""

import functools
import io
import marshal
import sys
from collections.abc import Callable
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from leastwise.errors import LeastwiseError
from leastwise.measuring.patches import find_patches
from leastwise.measuring.subject import LRU_CACHE


def cannot_send(cause: str) -> LeastwiseError:
    return LeastwiseError(
        "The function or its input builder cannot be sent to a worker process. "
        "Pass isolate=False to measure in this process, without caps on time and "
        f"memory, or create what cannot be sent inside the builder.\n{cause}"
    )


def pack(job: object, functions: list[Any], by_value: bool) -> bytes:
    """Pickle the job; `by_value` sends the code of the functions' own modules."""
    homes = {_home(function) for function in functions}
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for module in homes
        # Importing a module that is still being imported would measure again.
        if module and (by_value or getattr(module.__spec__, "_initializing", False))
        if module.__name__ not in registered
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        buffer = io.BytesIO()
        _Pickler(buffer).dump((job, find_patches(functions)))
        return buffer.getvalue()
    except Exception as error:
        raise cannot_send(f"{type(error).__name__}: {error}") from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _home(function: Any) -> ModuleType | None:
    while isinstance(function, functools.partial):
        function = function.func
    name = getattr(function, "__module__", None) or ""
    library = name.partition(".")[0] in {"leastwise", *sys.stdlib_module_names}
    return None if library else sys.modules.get(name)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Sends an `lru_cache` by value when its function goes by value."""

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, CodeType):
            # Cloudpickle drops the file's name, which tracebacks need.
            return marshal.loads, (marshal.dumps(obj),)
        if type(obj) is LRU_CACHE and isinstance(obj.__wrapped__, FunctionType):
            cache: Any = obj
            by_value = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
            home = sys.modules.get(cache.__module__)
            if (
                cache.__module__ in by_value
                or getattr(home, cache.__qualname__, None) is not cache
            ):
                return _cached, (cache.__wrapped__, cache.cache_parameters())
        return super().reducer_override(obj)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)
