"""pytest-benchmark: the JSON of --benchmark-json and --benchmark-save."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from leastwise.formats.content import Content
from leastwise.formats.names import numbers_in
from leastwise.formats.run import BenchmarkRun
from leastwise.formats.size_choice import names_a_size

TOOL = "pytest-benchmark"
LONGEST_LABEL = 60

_NUMPY_NUMBER = re.compile(r"^UNSERIALIZABLE\[(?:np\.\w+\()?([\d.]+)\)?\]$")


def recognises(content: Content) -> bool:
    return bool(content.objects_with("machine_info", "benchmarks"))


def read(content: Content) -> Iterator[BenchmarkRun]:
    for report in content.objects_with("machine_info", "benchmarks"):
        machine = str(report["machine_info"].get("node", ""))
        tests = report["benchmarks"]
        unshown = {
            (_function(test), key)
            for test in tests
            for key, value in (test.get("params") or {}).items()
            if _text(value) is None
        }
        seen: Counter[tuple[str, ...]] = Counter()
        for test in tests:
            # --benchmark-save leaves the rounds out unless it is asked to keep them.
            times = test["stats"].get("data") or [test["stats"]["median"]]
            failed = test.get("has_error") or test["stats"].get("rounds") == 0
            name, parameters = _identify(test, unshown)
            where = _function(test).rpartition("::")[0]
            # Two inputs of one length are two cases, not repeats of one.
            key = (where, name, *parameters.values())
            seen[key] += 1
            settings = {"in": where, "case": f"#{seen[key]}"}
            yield BenchmarkRun(
                [name], {} if failed else {"time": times}, parameters, settings, machine
            )


def _function(test: Mapping[str, Any]) -> str:
    return str(test.get("fullname", test["name"])).partition("[")[0]


def _identify(
    test: Mapping[str, Any], unshown: Collection[tuple[str, str]]
) -> tuple[str, dict[str, str]]:
    """Use the values that can be shown, and a length or the test's id for the rest."""
    given = test.get("params")
    if not given:
        return test["name"], {}
    name = test["name"].partition("[")[0]
    shown = {
        k: str(_text(given[k])) for k in given if (_function(test), k) not in unshown
    }
    if len(shown) == len(given):
        return name, shown
    has_size = any(names_a_size(k) and v.isdigit() for k, v in shown.items())
    label = f"-{test.get('param') or ''}-"
    for key, value in given.items():
        # pytest numbers a value that has no id of its own; that number is no size.
        counted = re.search(rf"-{re.escape(key)}(\d+)-", label)
        label = label.replace(counted[0] if counted else f"-{value}-", "-", 1)
        is_data = isinstance(value, list | str) and not _is_object(value)
        if key not in shown and is_data and not has_size:
            shown[f"len({key})"] = str(len(value))
        elif key not in shown and counted:
            shown[f"{key}_id"] = counted[1]
    pieces = [p for p in label.split("-") if p and not _spells(p, shown.values())]
    return (f"{name}[{'-'.join(pieces)}]" if pieces else name), shown


def _is_object(value: Any) -> bool:
    return isinstance(value, str) and value.startswith("UNSERIALIZABLE[")


def _text(value: Any) -> str | None:
    if isinstance(value, list | dict):
        is_shape = 0 < len(value) <= 3 and all(type(item) is int for item in value)
        return "x".join(map(str, value)) if is_shape else None
    text = _NUMPY_NUMBER.sub(r"\1", str(value))
    return None if _is_object(text) or len(text) > LONGEST_LABEL else text


def _spells(piece: str, values: Collection[str]) -> bool:
    """Whether a piece of an id is one of these values, as n=1000 or 1k."""
    return any(
        f"{number.value(thousand):.15g}" in values
        for number in numbers_in(piece)
        for thousand in (1000, 1024)
    )
