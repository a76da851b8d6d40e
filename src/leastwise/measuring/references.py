"""Functions named in text, as FILE.py:FUNCTION or MODULE:FUNCTION."""

import sys
from collections.abc import Callable
from functools import reduce
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.measuring.probes.failures import user_traceback


def resolve(reference: str) -> Callable[[Any], Any]:
    """Import and return the function, which runs the top level of its file."""
    place, _, name = reference.rpartition(":")
    if not place or not name:
        raise LeastwiseError(
            f"{reference!r} does not name a function. Write FILE.py:FUNCTION or "
            "MODULE:FUNCTION, such as sorts.py:bubble_sort."
        )
    is_file = place.endswith(".py") or len(Path(place).parts) > 1
    path = Path(place).expanduser().resolve()
    if is_file and not path.is_file():
        raise LeastwiseError(f"There is no file {place}. Check the path.")
    try:
        module = _load_file(path) if is_file else _import_from(Path.cwd(), place)
    except (Exception, SystemExit) as error:
        raise LeastwiseError(
            f"Importing {place} failed. Correct it, and keep what only a script "
            f"should do under `if __name__ == '__main__':`.\n{user_traceback(error)}"
        ) from None
    try:
        function: Callable[[Any], Any] = reduce(getattr, name.split("."), module)  # type: ignore[assignment]
    except AttributeError:
        known = [k for k, v in vars(module).items() if callable(v) and k[0] != "_"]
        raise LeastwiseError(
            f"{place} has no function {name!r}.{did_you_mean(name, known)} "
            f"It has: {', '.join(known[:20]) or 'none'}."
        ) from None
    if not callable(function):
        raise LeastwiseError(f"{reference} is not a function. Name one that is.")
    return function


def _import_from(folder: Path, name: str) -> ModuleType:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    return import_module(name)


def _load_file(path: Path) -> ModuleType:
    # A file inside a package is imported by its full name, for its relative imports.
    root = path.parent
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    parts = path.relative_to(root).with_suffix("").parts
    if all(map(str.isidentifier, parts)) and path.suffix == ".py":
        module = _import_from(root, ".".join(parts))
        if Path(getattr(module, "__file__", None) or "").resolve() == path:
            return module
    # The name is no identifier, or is taken: a user's select.py, say.
    name = f"_measured_{abs(hash(path))}"
    if name not in sys.modules:
        sys.path.insert(0, str(path.parent))
        loader: Any = SourceFileLoader(name, str(path))
        spec = spec_from_file_location(name, path, loader=loader)
        assert spec is not None
        sys.modules[name] = module_from_spec(spec)
        loader.exec_module(sys.modules[name])
    return sys.modules[name]
