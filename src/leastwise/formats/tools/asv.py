"""airspeed velocity: one results file, of format version 1 or 2."""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from leastwise.formats.content import Content
from leastwise.formats.run import SKIPPED, BenchmarkRun

TOOL = "asv"
COST_BY_UNIT = {"seconds": "time", "bytes": "memory"}

_TIME = re.compile(r"time(raw)?_|Time(raw)?[A-Z_]")
_MEMORY = re.compile(r"(peak)?mem_|(Peak)?Mem[A-Z_]")


def recognises(content: Content) -> bool:
    return bool(content.objects_with("commit_hash", "results"))


def read(content: Content) -> Iterator[BenchmarkRun]:
    described = _descriptions(content)
    for report in content.objects_with("commit_hash", "results"):
        machine = str(report.get("params", {}).get("machine", ""))
        # Results of several commits are never repeats of each other.
        settings = {
            "commit": str(report["commit_hash"])[:8],
            "env": str(report.get("env_name", "")),
        }
        for name, row in report["results"].items():
            if "result_columns" in report:
                row = dict(zip(report["result_columns"], row, strict=False))
            elif not isinstance(row, dict):
                row = {"result": row}
            about = described.get(name, {})
            cost = _cost(name, about)
            for parameters, values in _cases(row, about):
                costs = {cost: values} if values else {}
                excuse = SKIPPED if values and all(v != v for v in values) else ""
                yield BenchmarkRun([name], costs, parameters, settings, machine, excuse)


def _descriptions(content: Content) -> Mapping[str, Any]:
    """Find benchmarks.json, the only record of the parameters' names."""
    for folder in content.path.resolve().parents[:2] if content.path else ():
        if (folder / "benchmarks.json").is_file():
            described = Content.of(folder / "benchmarks.json").document()
            if isinstance(described, dict):
                return described
    return {}


def _cost(name: str, about: Mapping[str, Any]) -> str:
    if "unit" in about:
        return COST_BY_UNIT.get(about["unit"], "track")
    function = name.rpartition(".")[2]
    if _TIME.match(function):
        return "time"
    return "memory" if _MEMORY.match(function) else "track"


def _cases(
    row: Mapping[str, Any], about: Mapping[str, Any]
) -> Iterator[tuple[dict[str, str], list[float]]]:
    """Pair each combination of parameters (the last varies fastest) with its result."""
    lists = row.get("params") or []
    results = row.get("result")
    if not isinstance(results, list):
        yield {}, [] if results is None else [results]
        return
    if len(results) != math.prod(map(len, lists)):
        raise ValueError("its results do not match its parameters")
    names = about.get("param_names", [])
    if len(names) != len(lists):
        names = [f"param{place + 1}" for place in range(len(lists))]
    samples = row.get("samples") or [None] * len(results)
    for values, result, repeats in zip(product(*lists), results, samples, strict=True):
        # Parameters are stored as their repr; null is a failure, and nan a skip.
        texts = (re.sub(r"^(['\"])(.*)\1$", r"\2", value) for value in values)
        yield (
            dict(zip(names, texts, strict=True)),
            [] if result is None else repeats or [result],
        )
