"""Choosing among sums of products.

Along a sweep there is only one size, so the classifier of one size gives its class. The
sweeps leave a few sums open, such as `n log n + m` and `n log n + m log n`, and the fit
to all the points decides between those.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.growth.calibration import (
    CACHED_SIZE,
    IDLE_COST,
    LEAN,
    LEAST_MISFIT,
    LOG_COST,
    MOST_POINTS,
    OFF,
    OFF_BY_A_LOG,
    POOR_FIT,
    TERM_COST,
    UNSETTLED,
)
from leastwise.growth.classes import (
    Floats,
    GrowthClass,
    parse_class,
    within_a_log_factor,
)
from leastwise.growth.conclusion import verdict_from
from leastwise.growth.findings import Findings
from leastwise.growth.joint.joint_verdict import JointVerdict
from leastwise.growth.joint.products import ONE, JointClass, Ray, Term, along
from leastwise.growth.joint.surfaces import fit_surface, within_reach
from leastwise.growth.series import reduce_repeats
from leastwise.growth.verdict import Verdict, likeliest
from leastwise.measuring.measurements import Measurements
from leastwise.measuring.sweeps import Point, Sweeps
from leastwise.wording import format_size, listed

USUAL = tuple(map(parse_class, ("1", "log n", "n", "n log n", "n^2", "n^3")))
MOST_TERMS, MOST_FITTED, FEWEST_POINTS, FEWEST_IN_A_SWEEP = 40, 80, 8, 5


def joint_verdict(measurements: Sweeps) -> JointVerdict:
    """Weigh every sum of products that the sweeps allow."""
    names = measurements.size_names
    points, costs, cached = _points(measurements)
    _require_spread(names, points)
    verdicts = list(_sweep_verdicts(measurements))
    rays = _telling(verdicts)
    scores = _by_sweeps(names, rays)
    rows = cached if cached.sum() >= 2 * FEWEST_POINTS else np.ones(len(costs), bool)
    weight = min(rows.sum() - len(names) - 2, MOST_POINTS)
    errors = {}
    for growth in scores:
        surface = fit_surface(growth, points[rows], costs[rows])
        errors[growth] = surface.error
        scores[growth] -= weight * math.log(math.hypot(surface.error, LEAST_MISFIT))
        scores[growth] -= IDLE_COST * len(set(growth.terms) - surface.weighty)
    if measurements.method.interleaved:
        merged: dict[JointClass, float] = {}
        for growth in sorted(scores, key=lambda growth: -scores[growth]):
            same = within_reach(growth, points)
            merged[same] = np.logaddexp(merged.get(same, -np.inf), scores[growth])
            errors.setdefault(same, errors[growth])
        scores = merged
    ranked = sorted(scores, key=lambda growth: -scores[growth])
    shares = np.exp([scores[growth] - scores[ranked[0]] for growth in ranked])
    shares /= shares.sum()
    best = ranked[0]
    agreed = all(str(best.along(ray)) in one.candidates for ray, one in rays)
    if (
        errors[best] > POOR_FIT or not agreed or measurements.method.lower_bound
    ) and len(ranked) > 1:
        spare = max(shares[0] - (1 - UNSETTLED), 0)
        shares[:2] += -spare, spare
    belief = dict(zip(map(str, ranked), shares.tolist(), strict=True))
    classes = {str(growth): growth for growth in ranked}
    surfaces = {
        n: fit_surface(classes[n], points, costs, LEAN) for n in likeliest(belief)
    }
    return JointVerdict(measurements, belief, classes, surfaces, tuple(verdicts))


def sweep_name(sweep: Measurements) -> str:
    """Return "n, with m = 4" or "n = m"."""
    method = sweep.method
    sizes = list(zip(method.size_names, method.scales, method.held, strict=True))
    most = max(method.scales)
    moving = [f"{most / s:g} " * (s < most) + name for name, s, _ in sizes if s]
    held = [f"{name} = {format_size(size)}" for name, s, size in sizes if not s]
    return " = ".join(moving) + f", with {listed(held)}" * bool(held)


def _points(measurements: Sweeps) -> tuple[Floats, Floats, np.ndarray]:
    """Return the sizes and the cost of each point, and whether it fitted the caches."""
    slack, found = measurements.sweeps[0].kind.slack, []
    for sweep in measurements.sweeps:
        limit = sweep.method.in_cache_up_to
        for size, repeats in zip(sweep.sizes, sweep.values, strict=True):
            cached = limit is None or size <= min(limit, CACHED_SIZE)
            if min(point := sweep.method.point(size)) > 0:
                found.append((point, np.nanmin(repeats) + slack, cached))
    if not measurements.sweeps[0].kind.timed and any(not cost for _, cost, _ in found):
        found = [(point, cost + 1, cached) for point, cost, cached in found]
    found = [row for row in found if 0 < row[1] < math.inf]
    width = len(measurements.size_names)
    points = np.array([row[0] for row in found], dtype=float).reshape(-1, width)
    return points, np.array([row[1] for row in found]), np.array([r[2] for r in found])


def _require_spread(names: Sequence[str], points: Floats) -> None:
    logs = np.log(points)
    enough = len(np.unique(points, axis=0)) >= FEWEST_POINTS
    if not enough or any(len(np.unique(column)) < 3 for column in logs.T):
        raise LeastwiseError(
            f"Too few points to judge growth in {listed(names)}. At least "
            f"{FEWEST_POINTS} are needed, with three or more values of each size."
        )
    if np.linalg.svd(logs - logs.mean(axis=0), compute_uv=False)[-1] < 0.5:
        raise LeastwiseError(
            f"{listed(names)} only grow together, so their parts cannot be told apart. "
            "Vary each while the others stay the same, or judge by one of them."
        )


def _sweep_verdicts(measurements: Sweeps) -> Iterator[Verdict]:
    live = measurements.method.interleaved
    for sweep in measurements.sweeps if live else _regrouped(measurements):
        with suppress(LeastwiseError):
            if len(reduce_repeats(sweep).sizes) >= FEWEST_IN_A_SWEEP:
                yield verdict_from(Findings(replace(sweep, name=sweep_name(sweep))))


def _regrouped(measurements: Sweeps) -> Iterator[Measurements]:
    """Yield for each size the longest series in which the others are least."""
    first, width = measurements.sweeps[0], len(measurements.size_names)
    for axis in range(width):
        groups: dict[Point, dict[float, tuple[float, ...]]] = defaultdict(dict)
        for point, repeats in zip(measurements.sizes, measurements.values, strict=True):
            groups[(*point[:axis], 0, *point[axis + 1 :])][point[axis]] = repeats
        held = min(groups, key=lambda key: (-min(len(groups[key]), 6), sum(key)))
        scales = tuple(int(k == axis) for k in range(width))
        sizes = tuple(sorted(groups[held]))
        yield replace(
            first,
            sizes=sizes,
            values=tuple(groups[held][size] for size in sizes),
            method=replace(first.method, held=held, scales=scales),
            notes=(),
        )


def _telling(verdicts: Sequence[Verdict]) -> list[tuple[Ray, Verdict]]:
    """Return a sweep for each ray, if it went far beyond the sizes that it held."""
    rays: dict[Ray, Verdict] = {}
    for verdict in verdicts:
        method = verdict.measurements.method
        if verdict.measurements.sizes[-1] >= 8 * max(method.held) or verdict.base:
            rays.setdefault(tuple(min(scale, 1) for scale in method.scales), verdict)
    return list(rays.items())


def _by_sweeps(
    names: Sequence[str], rays: Sequence[tuple[Ray, Verdict]]
) -> dict[JointClass, float]:
    """Return the likeliest classes, with the log of their prior and likelihood."""
    beliefs = [
        (
            ray,
            {
                parse_class(name): share
                for name, share in one.belief.items()
                if share > OFF
            },
        )
        for ray, one in rays
    ]

    def chance(growth: GrowthClass, belief: dict[GrowthClass, float]) -> float:
        near = sum(p for g, p in belief.items() if within_a_log_factor(g, growth))
        return belief.get(growth, 0) + OFF_BY_A_LOG * near + OFF

    def is_allowed(term: Term) -> bool:
        ceilings = ((ray, max(belief)) for ray, belief in beliefs)
        return all(
            along(term, ray) <= replace(c, logs=c.logs + 1) for ray, c in ceilings
        )

    def complication(term: Term) -> float:
        return TERM_COST + LOG_COST * sum(factor.logs for factor in term)

    factors = [set(USUAL) for _ in names]
    for ray, belief in beliefs:
        if sum(ray) == 1:
            factors[ray.index(1)].update(
                g for g, share in belief.items() if share > 0.02
            )
    terms = [t for t in product(*factors) if is_allowed(t) and any(f != ONE for f in t)]
    terms = sorted(terms, key=lambda term: (complication(term), term))[:MOST_TERMS]
    constant = ((ONE,) * len(names),)
    sums = [
        constant,
        *(s for k in range(len(names)) for s in combinations(terms, k + 1)),
    ]
    scores = {
        one: sum(
            math.log(chance(max(along(t, ray) for t in one), b)) for ray, b in beliefs
        )
        - sum(map(complication, one))
        for one in sums
    }
    found: dict[JointClass, float] = {}
    for one in sorted(scores, key=lambda one: -scores[one]):
        if len((growth := JointClass.of(names, one)).terms) == len(one):
            found[growth] = scores[one]
        if len(found) == MOST_FITTED * (1 + 3 * (len(rays) < len(names))):
            break
    return found
