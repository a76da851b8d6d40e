"""`go test -bench`: the Go benchmark data format, plain or wrapped by -json."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from leastwise.formats.content import Content
from leastwise.formats.run import SKIPPED, BenchmarkRun, Unseen

TOOL = "go test"
COSTS = {
    "ns/op": ("time", 1e-9),
    "sec/op": ("time", 1.0),
    "B/op": ("memory", 1.0),
    "allocs/op": ("allocations", 1.0),
}
MOST_PROCESSORS = 512

# The log of a CI job may start each line with the time.
_NAME = re.compile(r"(?:\d\S*+)?\s*+(--- FAIL: |--- SKIP: )?(Benchmark[^a-z\s]\S*)")
_RESULT = re.compile(r"(?<!\S)\d{1,19}[ \t]{1,64}[\d.e+-]{1,30}[ \t](?:ns|sec)/op")
# A panic prints no `--- FAIL`, and the benchmarks after it never run.
_BROKEN = re.compile(
    r"(?m)(?:^|(?<=\s))(?:panic: |fatal error: |\*\*\* Test killed|signal: [a-z]).*"
    r"|^(?:\d\S*+ )?(?:FAIL\b|exit status [1-9]).*"
)
_ENDED = re.compile(r"(?m)^(?:\d\S*+ )?(?:PASS$|ok\s)")
_PROCESSORS = re.compile(r"(.*)-(\d{1,4})")


def recognises(content: Content) -> bool:
    if "Benchmark" not in content.head:
        return False
    return "goos: " in content.head or bool(_RESULT.search(_output(content)))


def read(content: Content) -> Iterator[BenchmarkRun | Unseen]:
    text = _output(content)
    yield from _signs_of_failure(content, text)
    runs = list(_runs(text))
    names = {"/".join(run.path) for run in runs}
    finished = {"/".join(run.path) for run in runs if run.costs}
    parents = {name.rpartition("/")[0] for name in names}
    split = _split_processors(sorted(finished))
    for run in runs:
        name = "/".join(run.path)
        if run.costs:
            stem, processors = split[name]
            settings = {**run.settings, "procs": processors}
            yield replace(run, path=stem.split("/"), settings=settings)
        elif name not in parents:
            yield run


def _signs_of_failure(content: Content, text: str) -> Iterator[Unseen]:
    last = text.rstrip().rpartition("\n")[2]
    named = _NAME.match(last)
    events = content.objects_with("Action") if '"Action"' in content.head else []
    # What a benchmark prints may look like a failure, but then the package passes.
    passed = max((end.start() for end in _ENDED.finditer(text)), default=-1)
    signs = [s for s in _BROKEN.finditer(text) if "FAIL" in s[0] or s.start() > passed]
    if signs:
        yield Unseen(f"The run failed: {' '.join(signs[0][0].split())[:100]!r}.")
    elif any(event["Action"] in ("fail", "build-fail") for event in events):
        yield Unseen("The run failed.")
    elif named and not named[1] and not _RESULT.search(last):
        yield Unseen(f"The run broke off during {named[2]}.")


def _output(content: Content) -> str:
    if '"Action"' not in content.head:
        return content.text
    # Packages run side by side, and one line may be spread over several events.
    by_package = defaultdict(list)
    for event in content.objects_with("Action", "Output"):
        by_package[str(event.get("Package"))].append(str(event["Output"]))
    return "".join("".join(output) for output in by_package.values())


def _runs(text: str) -> Iterator[BenchmarkRun]:
    package = machine = name = ""
    for line in text.splitlines():
        if line.startswith("pkg: "):
            package = line.removeprefix("pkg: ").strip()
        elif line.startswith("cpu: "):
            machine = line.removeprefix("cpu: ").strip()
        # What a benchmark prints comes between its name and its result.
        named = _NAME.match(line)
        if named:
            name = named[2]
        if named and named[1]:
            excuse = SKIPPED if "SKIP" in named[1] else ""
            yield BenchmarkRun(
                name.split("/"), {}, settings={"pkg": package}, excuse=excuse
            )
        elif name and (result := _RESULT.search(line)):
            fields = line[result.start() :].split()[1:]
            costs = {
                COSTS[unit][0]: [float(value) * COSTS[unit][1]]
                for value, unit in zip(fields[::2], fields[1::2], strict=False)
                if unit in COSTS
            }
            yield BenchmarkRun(name.split("/"), costs, {}, {"pkg": package}, machine)


def _split_processors(names: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Take off the -8 that GOMAXPROCS adds, but not the -100 of `size-100`.

    Nothing is added when GOMAXPROCS is 1, so only the whole file can tell them apart.
    """
    matches = {name: _PROCESSORS.fullmatch(name) for name in names}
    endings = {match[2] if match else None for match in matches.values()}
    few = all(int(ending) <= MOST_PROCESSORS for ending in endings if ending)
    split = {}
    for name, match in matches.items():
        if match and (
            len(endings) == 1
            or "/" not in name
            or match[1] in matches
            or (few and match[1][-1].isdigit())
        ):
            split[name] = (match[1], match[2])
        else:
            split[name] = (name, "1")
    return split
