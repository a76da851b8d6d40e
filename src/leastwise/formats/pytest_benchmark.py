"""pytest-benchmark: the JSON of --benchmark-json and --benchmark-save."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from leastwise.formats.content import Content
from leastwise.formats.names import numbers_in
from leastwise.formats.run import Run

TOOL = "pytest-benchmark"
LONGEST_LABEL = 60

_NUMPY_NUMBER = re.compile(r"^UNSERIALIZABLE\[(?:np\.\w+\()?([\d.]+)\)?\]$")


def recognises(content: Content) -> bool:
    return bool(content.objects_with("machine_info", "benchmarks"))


def read(content: Content) -> Iterator[Run]:
    for report in content.objects_with("machine_info", "benchmarks"):
        machine = str(report["machine_info"].get("node", ""))
        for test in report["benchmarks"]:
            stats = test["stats"]
            # --benchmark-save leaves the rounds out unless it is asked to keep them.
            times = stats.get("data") or [stats["median"]]
            name, parameters = _identify(test)
            where = test.get("fullname", "").partition("[")[0].rpartition("::")[0]
            yield Run([name], {"time": times}, parameters, {"in": where}, machine)


def _identify(test: Mapping[str, Any]) -> tuple[str, dict[str, str]]:
    """Use the values that can be shown, and the test's id for the others."""
    given = test.get("params")
    if not given:
        return test["name"], {}
    name = test["name"].partition("[")[0]
    shown = {key: text for key in given if (text := _text(given[key])) is not None}
    if len(shown) == len(given):
        return name, shown
    pieces = str(test.get("param") or "").split("-")
    has_number = any(map(str.isdigit, shown.values()))
    for key in given:
        # pytest numbers a value that has no id of its own; that number is no size.
        counted = [p for p in pieces if re.fullmatch(rf"{re.escape(key)}\d+", p)]
        if counted:
            pieces.remove(counted[0])
        if key in shown:
            _remove(shown[key], pieces)
        elif counted and isinstance(given[key], list) and not has_number:
            shown[f"len({key})"] = str(len(given[key]))
        elif counted:
            shown[f"{key}_id"] = counted[0].removeprefix(key)
    return (f"{name}[{'-'.join(pieces)}]" if pieces else name), shown


def _text(value: Any) -> str | None:
    if isinstance(value, list) and 0 < len(value) <= 3:
        whole = all(type(item) is int for item in value)
        return "x".join(map(str, value)) if whole else None
    text = _NUMPY_NUMBER.sub(r"\1", str(value))
    opaque = isinstance(value, list | dict) or text.startswith("UNSERIALIZABLE[")
    return None if opaque or len(text) > LONGEST_LABEL else text


def _remove(value: str, pieces: list[str]) -> None:
    """Take out of an id the pieces that spell this value, as 1000, n=1000 or 1k."""
    own = value.split("-")
    for start in range(len(pieces)):
        if pieces[start : start + len(own)] == own:
            del pieces[start : start + len(own)]
            return
    for piece in pieces:
        for number in numbers_in(piece):
            if value in (f"{number.size(base):.15g}" for base in (1000, 1024)):
                pieces.remove(piece)
                return
