"""Measuring an input of several sizes: all together, and each with the others held."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations

from leastwise.errors import LeastwiseError
from leastwise.measuring.experiment import Experiment
from leastwise.measuring.jobs import FunctionJob
from leastwise.measuring.measurements import Measurements, Provenance
from leastwise.measuring.protocol import NoInput
from leastwise.measuring.sweeps import Sweeps

#: A size is held at the first, so that it hides nothing, and again at up to the second.
SMALL, LARGE = 4, 256
#: Where the builder refuses sizes so far apart, the others are held at up to this.
ROOMY = 4096
ENOUGH_SIZES = 6
#: A sweep at the larger setting only adds points, and gets this part of a turn.
MINOR = 0.3

Run = Callable[[Experiment, bool], Measurements]
"""Measures one sweep, and is told whether its class matters or only its points."""


def sweep_all(experiment: Experiment, names: tuple[str, ...], run: Run) -> Sweeps:
    """Share the budget among the sweeps, each of which is a series of one size."""
    deadline = experiment.clock() + experiment.settings.budget
    width, found = len(names), list[Measurements]()
    groups = [
        g for k in (width, *range(1, width)) for g in combinations(range(width), k)
    ]
    plan = [(group, True) for group in groups] + [((k,), False) for k in range(width)]
    refusal = None
    for place, (group, major) in enumerate(plan):
        turns = [1 if is_major else MINOR for _, is_major in plan[place:]]
        top = max(found[0].sizes) if found else ROOMY
        for method in _courses(names, group, major, int(top)):
            share = (deadline - experiment.clock()) * turns[0] / sum(turns)
            if share <= 0 or any(_same(one.method, method) for one in found):
                break
            try:
                sweep = run(_along(experiment.changed(budget=share), method), major)
            except NoInput as error:
                refusal = refusal or error
                continue
            course = {k: getattr(method, k) for k in ("size_names", "held", "scales")}
            found.append(replace(sweep, method=replace(sweep.method, **course)))
            if sweep.method.interrupted:
                return Sweeps(tuple(found))
            if len(sweep.sizes) >= ENOUGH_SIZES or experiment.settings.sizes:
                break
    if not found:
        raise refusal or LeastwiseError("Nothing was measured. Raise the budget.")
    return Sweeps(tuple(found))


def _courses(
    names: tuple[str, ...], group: tuple[int, ...], major: bool, top: int
) -> Iterator[Provenance]:
    """Yield the ways to vary a group of sizes, for a builder that may refuse some."""
    moving = [k in group for k in range(len(names))]

    def course(held: int, ahead: int | None = None) -> Provenance:
        return Provenance(
            size_names=names,
            held=tuple(0 if moves else held for moves in moving),
            scales=tuple(
                moves * (4 if k == ahead else 1) for k, moves in enumerate(moving)
            ),
        )

    roomy = 1 << max(top // 2, 2 * SMALL).bit_length() - 1
    if all(moving):
        yield from (course(0, ahead) for ahead in (None, *group))
    elif major:
        yield from (course(SMALL), course(min(roomy, ROOMY)))
    else:
        yield course(min(max(roomy // 2, 4 * SMALL), LARGE))


def _along(experiment: Experiment, course: Provenance) -> Experiment:
    assert isinstance(experiment.job, FunctionJob)
    return replace(experiment, job=replace(experiment.job, course=course))


def _same(one: Provenance, other: Provenance) -> bool:
    return (one.held, one.scales) == (other.held, other.scales)
