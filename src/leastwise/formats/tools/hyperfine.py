"""hyperfine: --export-json and --export-csv, of versions 1 and 2."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from leastwise.formats.content import Content
from leastwise.formats.csv_records import Columns, parameters_in
from leastwise.formats.run import BenchmarkRun, seconds_per
from leastwise.sizes import whole_size

TOOL = "hyperfine"
CSV_BY_MEAN = {
    mean: Columns(("command", mean, *others), numeric=[mean])
    for mean, others in {
        "mean": ("stddev", "user", "system"),
        "time_wall_clock_mean": ("time_wall_clock_unit",),
    }.items()
}
TEMPLATES_TRIED = 32
INHERITED = (
    "hyperfine recorded the peak memory of an earlier command; "
    "run one command at a time, with its sizes ascending"
)


def recognises(content: Content) -> bool:
    return bool(_json_results(content)) or any(
        columns.found_in(content) for columns in CSV_BY_MEAN.values()
    )


def read(content: Content) -> Iterator[BenchmarkRun]:
    for results in _json_results(content) or [list(_csv_results(content))]:
        commands = [
            (result.get("name") or result["command"]).strip() for result in results
        ]
        parameters = [_parameters(result) for result in results]
        seen: Counter[tuple[str, ...]] = Counter()
        runs = []
        for name, given, result in zip(
            _templates(commands, parameters), parameters, results, strict=True
        ):
            # The same command may be listed twice, each with its own --prepare.
            key = (name, *given.values())
            seen[key] += 1
            runs.append(
                BenchmarkRun(
                    [name], _costs(result), given, {"command": f"#{seen[key]}"}
                )
            )
        peaks = [result.get("memory_usage_byte") or [] for result in results]
        yield from _marking_inherited_peaks(runs, peaks)


def _marking_inherited_peaks(
    runs: Sequence[BenchmarkRun], peaks: Sequence[Sequence[float]]
) -> Iterator[BenchmarkRun]:
    """Version 1 records the peak memory of all the commands run so far.

    A peak that is no new record is therefore another command's. It still bounds this
    one's closely if that was the same command at smaller values.
    """
    every = list(chain.from_iterable(peaks))
    is_running_maximum = every == sorted(every)
    record, holder = -1.0, None
    for run, own in zip(runs, peaks, strict=True):
        if (
            own
            and is_running_maximum
            and own[0] <= record
            and not _follows(run, holder)
        ):
            run = replace(run, unsound={"memory": INHERITED})
        if own and own[-1] > record:
            record, holder = own[-1], run
        yield run


def _follows(run: BenchmarkRun, earlier: BenchmarkRun | None) -> bool:
    def no_less(value: str, before: str) -> bool:
        new, old = whole_size(value), whole_size(before)
        return new.value(1000) >= old.value(1000) if new and old else value == before

    if earlier is None or (run.path, run.settings) != (earlier.path, earlier.settings):
        return False
    return all(
        no_less(v, earlier.parameters.get(k, "")) for k, v in run.parameters.items()
    )


def _json_results(content: Content) -> list[list[dict[str, Any]]]:
    return [
        results
        for report in content.objects_with("results")
        if isinstance(results := report["results"], list)
        and any(
            isinstance(one, dict)
            and "command" in one
            and one.keys() & {"mean", "measurements"}
            for one in results
        )
    ]


def _csv_results(content: Content) -> Iterator[dict[str, Any]]:
    for mean, columns in CSV_BY_MEAN.items():
        for row in columns.records(content):
            yield {
                "command": row["command"],
                "mean": row[mean] * seconds_per(row.get("time_wall_clock_unit", "s")),
                "parameters": parameters_in(row, "parameter"),
            }


def _parameters(result: Mapping[str, Any]) -> dict[str, str]:
    given = result.get("parameters") or {"parameter": result.get("parameter")}
    return {
        key: str(value["value"] if isinstance(value, dict) else value)
        for key, value in given.items()
        if value is not None
    }


def _costs(result: Mapping[str, Any]) -> dict[str, list[float]]:
    if "measurements" in result:
        runs = [run for run in result["measurements"] if run.get("exit_code", 0) == 0]
        keys = {"time": "time_wall_clock", "memory": "memory_peak_resident"}
        costs = {
            cost: [run[key]["value"] for run in runs if run.get(key)]
            for cost, key in keys.items()
        }
    else:
        times = result.get("times") or [result["mean"]]
        codes = result.get("exit_codes") or [0] * len(times)
        recorded = {"time": times, "memory": result.get("memory_usage_byte") or []}
        costs = {
            cost: [v for v, code in zip(values, codes, strict=False) if code == 0]
            for cost, values in recorded.items()
        }
    return {cost: values for cost, values in costs.items() if values}


def _templates(
    commands: Sequence[str], parameters: Sequence[Mapping[str, str]]
) -> Iterator[str]:
    """Recover each command as it was typed, with {n} where its value now stands.

    A value can also occur by chance, as 1 does in `2>&1`, so a command takes the
    guess that gives back the most commands, its own among them.
    """
    cases = list(zip(commands, parameters, strict=True))
    guesses = [_guess(*case, r"(?!\d)") for case in cases]
    # A value may also be the start of a longer number, as in {n}000.
    counts = Counter(guesses + [_guess(*case, "") for case in cases])
    common = [guess for guess, _ in counts.most_common(TEMPLATES_TRIED)]
    common.sort(key=lambda t: -sum(_filled(t, given) == text for text, given in cases))
    for command, given, own in zip(commands, parameters, guesses, strict=True):
        yield next((t for t in common if _filled(t, given) == command), own)


def _guess(command: str, parameters: Mapping[str, str], after: str) -> str:
    keys = {value: key for key, value in parameters.items() if value}
    if not keys:
        return command
    values = "|".join(map(re.escape, sorted(keys, key=len, reverse=True)))
    return re.sub(
        rf"(?<!\d)(?:{values}){after}", lambda m: f"{{{keys[m[0]]}}}", command
    )


def _filled(template: str, parameters: Mapping[str, str]) -> str:
    return re.sub(r"\{([^{}]*)\}", lambda m: parameters.get(m[1], m[0]), template)
