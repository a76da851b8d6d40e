"""Sending a job to a new Python, for Valgrind or where there is no `fork`."""

import functools
import gc
import io
import marshal
import operator
import sys
from collections.abc import Callable
from types import CodeType, FunctionType, LazyImportType, ModuleType
from typing import Any

import cloudpickle

from leastwise.errors import LeastwiseError
from leastwise.measuring.probes.libraries import is_library
from leastwise.measuring.probes.subject import LRU_CACHE


def cannot_send(cause: str) -> LeastwiseError:
    return LeastwiseError(
        "Instructions are counted in a new Python, to which the function or its input "
        "builder cannot be sent as it stands. Use another metric, or set everything up "
        f'in a file and give "FILE.py:FUNCTION".\n{cause}'
    )


def pack(job: Any) -> bytes:
    """Pickle a job. The user's own modules go by value, and so with their state."""
    if job.runs_python and (patched := _patched()):
        raise cannot_send(f"The real {patched} would run there, in place of its mock.")
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in list(sys.modules.items())
        if name not in registered and _is_users(name, module)
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        buffer = io.BytesIO()
        _Pickler(buffer).dump(job)
        return buffer.getvalue()
    except Exception as error:
        raise cannot_send(f"{type(error).__name__}: {error}") from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _is_users(name: str, module: object) -> bool:
    if not isinstance(module, ModuleType) or name.partition(".")[0] == "leastwise":
        return False
    file = str(vars(module).get("__file__"))
    return module.__name__ == name and file.endswith(".py") and not is_library(file, "")


def _patched() -> str:
    """Return the name of something that `mock.patch` has replaced, if anything."""
    if mock := sys.modules.get("unittest.mock"):
        for one in gc.get_objects():
            if type(one) is mock._patch and hasattr(one, "temp_original"):
                return str(one.attribute)
    return ""


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Sends an `lru_cache` by value when its function goes by value."""

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, CodeType):
            # Cloudpickle drops the file's name, which tracebacks need.
            return marshal.loads, (marshal.dumps(obj),)
        if type(obj) is LazyImportType:
            return operator.getitem, ([obj.resolve()], 0)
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
