"""Carrying to the worker what was assigned in the user's modules after their import.

The worker imports those modules afresh, and would otherwise measure the code as it was
before a test's monkeypatch or a notebook's `sorts.CUTOFF = 10`.
"""

import dis
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

Patches = dict[tuple[str, str], Any]
"""The value of each name, by module and name."""

SCALARS = (type(None), bool, int, float, str, bytes)


def find_patches(functions: Iterable[Any]) -> Patches:
    """Return the module-level scalars and functions that these functions reach."""
    libraries = tuple(
        sysconfig.get_path(key) for key in ("stdlib", "purelib", "platlib")
    )
    found: Patches = {}
    state: set[str] = set()
    waiting, seen = list(functions), set()
    while waiting:
        item = waiting.pop()
        if id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, partial):
            waiting.append(item.func)
        if not isinstance(item, FunctionType):
            continue
        if hasattr(item, "__wrapped__"):
            waiting.append(item.__wrapped__)
        if item.__code__.co_filename.startswith(libraries):
            continue
        uses = list(_instructions(item.__code__))
        state |= {use.argval for use in uses if use.opname == "STORE_GLOBAL"}
        names = {use.argval for use in uses if use.opcode in dis.hasname}
        near = [item.__globals__[name] for name in names & item.__globals__.keys()]
        near += [cell.cell_contents for cell in item.__closure__ or () if _filled(cell)]
        waiting += near
        modules: list[Any] = [sys.modules.get(item.__module__), *near]
        for module in modules:
            if _is_importable_source(module, libraries):
                for name in names & vars(module).keys():
                    waiting.append(value := vars(module)[name])
                    if type(value) in (*SCALARS, FunctionType):
                        found[module.__name__, name] = value
    # What the code assigns itself, such as a flag for a filled table, is its own.
    return {key: value for key, value in found.items() if key[1] not in state}


def apply_patches(patches: Patches) -> None:
    for (home, name), value in patches.items():
        # A module that is absent had its functions sent by value, globals and all.
        module = sys.modules.get(home)
        if module and _origin(getattr(module, name, None)) != _origin(value):
            setattr(module, name, value)


def _origin(value: Any) -> Any:
    """A function sent by value must not replace the very one that it is a copy of."""
    if isinstance(value, FunctionType):
        return value.__code__.co_filename, value.__code__.co_firstlineno
    return value if type(value) in SCALARS else object()


def _is_importable_source(module: Any, libraries: tuple[str, ...]) -> bool:
    if not isinstance(module, ModuleType) or module.__name__ == "__main__":
        return False
    file = vars(module).get("__file__")
    ours = module.__name__.partition(".")[0] == "leastwise"
    loading = getattr(module.__spec__, "_initializing", False)
    return bool(file) and not (ours or loading or str(file).startswith(libraries))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _filled(cell: Any) -> bool:
    try:
        cell.cell_contents  # noqa: B018
    except ValueError:
        return False
    return True
