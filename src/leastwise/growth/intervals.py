"""Costs at sizes that were not measured."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from leastwise.growth.calibration import (
    FUTURE_DRIFT,
    FUTURE_HEIGHT,
    FUTURE_HEIGHT_SD,
    FUTURE_NOISE,
    FUTURE_STEPS,
)
from leastwise.growth.classes import NAMED, Floats, parse_class
lazy from leastwise.growth.verdict import Verdict

#: An equation passes through a measurement if it comes this close, in logs.
THROUGH = 0.1


def prediction(verdict: Verdict, sizes: Floats) -> Floats:
    """Return the best equation, bent where it would miss what was measured."""
    series, curve = verdict.series, verdict.curves[verdict.best]
    if verdict.exact or series.slack:
        return curve(sizes)
    with np.errstate(all="ignore"):
        misses = np.nan_to_num(
            np.log(series.costs / curve(series.sizes)), posinf=0, neginf=0
        )
        bends = misses - np.clip(misses, -THROUGH, THROUGH)
        bend = np.interp(np.log(sizes), np.log(series.sizes), bends)
        return np.asarray(curve(sizes) * np.exp(bend))


def interval(verdict: Verdict, sizes: Floats, level: float) -> tuple[Floats, Floats]:
    """Return the central range of a measurement at each size.

    Each class adds its own spread of outcomes, in proportion to the belief in it.
    """
    centre = prediction(verdict, sizes)
    if verdict.exact:
        return centre, centre
    flat = np.maximum(sizes.ravel(), 1e-300)
    parts = [_outcomes(verdict, name, flat) for name in verdict.curves]
    weights, means, scales = (np.concatenate(p) for p in zip(*parts, strict=True))
    weights /= weights.sum(axis=0)
    tails = np.array([1 - level, 1 + level])[:, None] / 2
    low = np.tile((means - 40 * scales).min(axis=0), (2, 1))
    high = np.tile((means + 40 * scales).max(axis=0), (2, 1))
    for _ in range(32):
        middle = (low + high) / 2
        below = 0.5 + 0.5 * np.tanh((middle[:, None] - means) / (1.1 * scales))
        short = (weights * below).sum(axis=1) < tails
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    with np.errstate(over="ignore"):
        ends = np.exp(high).reshape(2, *sizes.shape)
    ends = np.maximum(ends - verdict.series.slack, 0)
    return np.minimum(ends[0], centre), np.maximum(ends[1], centre)


def _outcomes(verdict: Verdict, name: str, sizes: Floats) -> tuple[Floats, ...]:
    """Return the weight, mean and deviation of the log cost: as usual, and slowed."""
    series, curve = verdict.series, verdict.curves[name]
    least = series.slack + 1e-6 * series.padded.min()
    logs, at = np.log(series.sizes), np.log(sizes)
    residuals = np.log((series.costs + least) / (curve(series.sizes) + least))
    # Errors persist from size to size, so the nearest ones say the most.
    distance = np.abs(np.clip(at, logs[0], logs[-1]) - logs[:, None])
    near = np.exp(-(distance - distance.min(axis=0)) / (0.1 * np.ptp(logs)))
    near /= near.sum(axis=0)
    shift = residuals @ near
    spare = max(len(logs) - len(curve.terms), 1)
    # A single large step has been allowed for, and says little about the next size.
    changes = np.minimum(np.abs(np.diff(residuals)), 0.6)
    variance = (near * np.minimum((residuals[:, None] - shift) ** 2, 0.5)).sum(axis=0)
    variance = (variance + np.mean(changes**2) / 2) * (0.5 + 2 / spare)
    beyond = np.maximum(np.maximum(at - logs[-1], logs[0] - at), 0)
    variance *= 1 + beyond / np.ptp(logs)
    variance += _slope_doubt(verdict, name, sizes, beyond) ** 2
    with np.errstate(over="ignore"):
        mean = np.clip(np.log(curve(sizes) + least) + shift, -750, 750)
    chance, crowding = np.zeros_like(at), 0.0
    if series.timed:
        variance += FUTURE_NOISE**2 + FUTURE_DRIFT**2 * beyond
        chance = 1 - 0.9 * np.exp(-FUTURE_STEPS * beyond)
        crowding = _crowding(verdict)
    typical = float(
        np.mean(np.log(series.medians + least) - np.log(series.costs + least))
    )
    variance += typical**2 / 4 + 1e-8
    reach = np.sqrt(1 + beyond / 2)
    return (
        verdict.belief[name] * np.stack([1 - chance, chance]),
        np.stack([mean, mean + crowding + FUTURE_HEIGHT * reach]) + typical / 2,
        np.sqrt(np.stack([variance, variance + (FUTURE_HEIGHT_SD * reach) ** 2])),
    )


def _crowding(verdict: Verdict) -> float:
    """Return the log of the factor by which other processes would slow a long call.

    A short call mostly slips between their turns, and shows them only as rare stalls.
    A long call cannot, so it pays the mean.
    """
    # The first size is left out, since a cold start looks like a stall.
    rows = (np.array(row, dtype=float) for row in verdict.measurements.values[1:])
    ratios = [kept / kept.min() for row in rows if (kept := row[row > 0]).size]
    stalls = np.concatenate([[1.0], *ratios])
    return math.log(np.where(stalls > 2, np.minimum(stalls, 30), 1).mean())


def _slope_doubt(verdict: Verdict, name: str, sizes: Floats, beyond: Floats) -> Floats:
    """Return the deviation that comes of having estimated a power or a base."""
    growth = parse_class(name)
    if verdict.base_interval and not growth.polynomial:
        low, high = np.log(verdict.base_interval)
        further = np.clip(sizes - verdict.series.sizes[-1], 0, 1e4)
        return np.asarray((high - low) / 4 * further)
    if not growth.polynomial:
        return 0.5 * beyond
    low, high = verdict.exponent_interval
    return beyond * (0 if name in NAMED else min((high - low) / 4, 0.5))


def largest_within(curve: Callable[[Any], Any], limit: float) -> float:
    """Return the largest whole size at which a rising curve is within a limit."""
    limit *= 1 + 1e-12
    if curve(1e300) <= limit:
        return math.inf
    low, high = 0, 1
    while curve(float(high)) <= limit:
        low, high = high, high * 2
    while high - low > max(1, low >> 50):
        middle = (low + high) // 2
        low, high = (middle, high) if curve(float(middle)) <= limit else (low, middle)
    return low


def crossover(first: Verdict, second: Verdict) -> float | None:
    """Return the size from which `first` stays dearer, if it was cheaper before."""
    both = np.concatenate([first.series.sizes, second.series.sizes])
    # Two curves of one class part only by noise in their lower terms.
    reach = 1 if first.best == second.best else 1000
    sizes = np.geomspace(both.min(), reach * both.max(), 2000)
    with np.errstate(all="ignore"):
        ratios = _followed(first, sizes) - _followed(second, sizes)
    sizes, ratios = sizes[~np.isnan(ratios)], ratios[~np.isnan(ratios)]
    noise = 0.0 if first.exact and second.exact else 0.1
    if not len(ratios) or ratios[-1] <= noise or ratios.min() >= -noise:
        return None
    row = np.flatnonzero(ratios <= 0)[-1]
    return float(f"{np.interp(0, ratios[row : row + 2], sizes[row : row + 2]):.3g}")


def _followed(verdict: Verdict, sizes: Floats) -> Floats:
    """Return the log of the best curve, bent to pass through the measurements."""
    series, curve = verdict.series, verdict.curves[verdict.best]
    residuals = np.nan_to_num(np.log(series.costs / curve(series.sizes)), neginf=0)
    padded = np.pad(residuals, 1, mode="edge")
    smooth = np.median([padded[:-2], residuals, padded[2:]], axis=0)
    bend = np.interp(np.log(sizes), np.log(series.sizes), smooth)
    return np.asarray(np.log(curve(sizes)) + bend)
