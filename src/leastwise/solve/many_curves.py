"""Levenberg-Marquardt on many small problems at once, in step with each other.

`interpreter` computes the curves. Arrays end in an axis of problems, and each problem
is fitted to the rows of one group of the data.
"""

from typing import Any, NamedTuple

import numpy as np

from leastwise.solve.anderson import NEAR, SETTLED
from leastwise.solve.interpreter import registers, run
from leastwise.solve.jit import Array, Integers, Kernel, inlined
from leastwise.solve.jit.primitives import (
    add_row_products,
    for_rows,
    lanes,
    row_maximum,
    where,
)

ROUNDING = 2.0**-51
#: A term with less than this share of its squares to itself adds nothing to the rest.
INDEPENDENT = 1e-14
#: A minimum fixes each nonlinear parameter to this share, and a plateau does not.
STEADY = 1e-6
#: The rows of what `descend_all` reports, as `Report` names them.
SQUARES, INFLATION, TOTAL, WEIGHT, DRIFT, LARGEST = range(6)


class Report(NamedTuple):
    """What is known of where a descent ended; or arrays, for each of many."""

    #: The sum of the squares of the weighted residuals.
    squares: Any
    #: The largest variance inflation factor; nan unless this is a minimum.
    inflation: Any
    #: The squares that a constant leaves, and the sum of the weights.
    total: Any
    weight: Any
    #: The sum of the products of neighbouring residuals, and the largest square.
    drift: Any
    largest: Any


@Kernel
def screen(
    code: Integers, data: Array, groups: Integers, thetas: Array
) -> tuple[Array, Array]:
    """Return each theta with its best linear parameters, and the squares they leave."""
    count, width = len(groups), code[0, 2]
    scalars, cells = registers(code, count, data.shape[2])
    gram = np.empty((width, width, count))
    points = np.empty((len(thetas) + width, count))
    found = points[len(thetas) :]
    run(code, data, groups, thetas, scalars, cells, gram, np.empty((0, 0)), groups)
    _eliminate(gram, found, count)
    _substitute(gram, found, count)
    for k in lanes(0, count):
        squares = gram[-1, -1, k]
        found[-1, k] = where(np.isfinite(squares), squares, np.inf)
        for j in lanes(0, len(thetas)):
            points[j, k] = thetas[j, k]
    return points[:-1], points[-1]


@Kernel
def descend_all(
    code: Integers,
    data: Array,
    groups: Integers,
    starts: Array,
    limits: Array,
    nonlinear: int,
    most: int,
) -> tuple[Array, Array, Array, Array, Array]:
    """Return where each descent ends, its variances, report, residuals and factor.

    The variances are the diagonal of the inverse of the Gram matrix, and the factor
    times its transpose is that inverse. `limits` are a least and a greatest value for
    each of the starts, or for none; a parameter that ends on one has no variance.
    The first so many parameters are `nonlinear`. Each descent has at `most` so many
    trials, and just one describes the starts as if they were minima.
    """
    count, width, rows = len(groups), code[0, 2], data.shape[2]
    size = width - 1
    scalars, cells = registers(code, count, rows)
    points, trials, steps = starts.copy(), starts.copy(), np.empty((width, count))
    variances, report = np.full((size, count), np.nan), np.full((6, count), np.inf)
    # How far rounding and the last step leave each finished curve in doubt.
    residuals, doubt = np.empty((count, rows)), np.full(count, np.nan)
    grams, work = np.zeros((width, width, count)), np.zeros((width, width, count))
    old, new = grams.reshape(width * width, count), work.reshape(width * width, count)
    damping, previous = np.zeros(count), np.zeros(count)
    noise, effect, going = np.zeros(count), np.zeros(count), np.empty(count, np.bool_)
    active, is_landing = np.arange(count), np.zeros(count, np.bool_)
    for _ in range(most):
        count, own = len(active), groups[active]
        run(code, data, own, trials, scalars, cells, work, residuals, active)
        for k in lanes(0, count):
            noise[k] = work[size, size, k]
        for j in range(size):
            for k in lanes(0, count):
                noise[k] += work[j, j, k] * trials[j, k] * trials[j, k]
        if limits.size:
            _hold(limits, active, points, trials, work, is_landing, most == 1)
        # A trial that is no better gives way to the last point, with more damping.
        for k in lanes(0, count):
            noise[k] = ROUNDING * np.sqrt(noise[k])
            place, squares = active[k], work[size, size, k]
            lowest, damped = report[SQUARES, place], damping[place]
            slack = 1e-13 * squares + 2 * noise[k] * np.sqrt(squares)
            going[k] = (squares <= lowest + slack) & (slack < np.inf)
            report[SQUARES, place] = where(going[k], squares, lowest)
            damping[place] = damped = where(
                going[k], damped / 10 * (damped > 2e-6), np.maximum(10 * damped, 1e-3)
            )
            for j in lanes(0, width * width):
                old[j, place] = new[j, k] = where(going[k], new[j, k], old[j, place])
            for j in lanes(0, size):
                points[j, place] = where(going[k], trials[j, k], points[j, place])
            for j in range(size):
                work[j, j, k] *= 1 + damped
        _eliminate(work, steps, count)
        for k in lanes(0, count):
            effect[k] = 0.0
        for j in range(size):
            for k in lanes(0, count):
                effect[k] += work[j, size, k] * work[j, size, k] / work[j, j, k]
        _substitute(work, steps, count)
        for k in lanes(0, count):
            place, length = active[k], np.sqrt(effect[k])
            norm, damped = np.sqrt(report[SQUARES, place]), damping[place]
            left = length * np.minimum(length / previous[place], 1.0)
            is_near = (length <= NEAR * norm) & (left <= SETTLED * norm)
            is_done = (is_near | (length <= noise[k])) & (damped == 0) & ~is_landing[k]
            doubt[place] = where(is_done, noise[k] + length, np.nan)
            previous[place] = where(damped == 0, length, 0.0)
            going[k] = ~is_done & (damped < 1e8) & (norm < np.inf)
            for j in lanes(0, size):
                trials[j, k] = points[j, place] + steps[j, k]
        if limits.size:
            _stop_at(limits, active, points, trials)
        for k in lanes(0, count):
            place = active[k]
            is_done = doubt[place] >= 0
            for j in lanes(0, size):
                points[j, place] = where(is_done, trials[j, k], points[j, place])
        kept = np.flatnonzero(going[:count])
        for k in lanes(0, len(kept)):
            for j in lanes(0, size):
                trials[j, k] = trials[j, kept[k]]
        active = active[kept]
        if not len(active):
            break
    _invert(grams, work, steps, variances, report)
    for j in range(limits.shape[1]):
        for k in lanes(0, len(groups)):
            is_free = (limits[0, j, k] < points[j, k]) & (
                points[j, k] < limits[1, j, k]
            )
            variances[j, k] = where(is_free, variances[j, k], np.nan)
    if most > 1:
        for j in range(nonlinear):
            for k in lanes(0, len(groups)):
                reach = variances[j, k] * doubt[k] ** 2
                is_adrift = reach >= (STEADY * points[j, k]) ** 2
                report[INFLATION, k] = where(is_adrift, np.nan, report[INFLATION, k])
        for k in lanes(0, len(groups)):
            report[INFLATION, k] += 0 * doubt[k]
    _describe(data, groups, residuals, report)
    return points, variances, report, residuals, grams[:size, :size]


@inlined
def _hold(
    limits: Array,
    active: Integers,
    points: Array,
    trials: Array,
    gram: Array,
    is_landing: Any,
    is_final: bool,
) -> None:
    """Take out of the Gram matrices each parameter that presses on a limit.

    One that has just landed there is held too, as its slope means little until the
    others have followed it. At a point that `is_final`, any on a limit is held: at a
    corner, the slope is that of one side only.
    """
    for k in lanes(0, len(active)):
        place, is_landing[k] = active[k], False
        for j in range(len(points)):
            value, slope = trials[j, k], gram[j, -1, k]
            is_low, is_high = value <= limits[0, j, place], value >= limits[1, j, place]
            is_new = (is_low | is_high) & (is_final | (value != points[j, place]))
            is_held = is_new | (is_low & (slope <= 0)) | (is_high & (slope >= 0))
            is_landing[k] |= is_new
            for m in lanes(0, len(gram)):
                gram[j, m, k] = where(is_held, 0.0, gram[j, m, k])
                gram[m, j, k] = where(is_held, 0.0, gram[m, j, k])
            gram[j, j, k] += is_held


@inlined
def _stop_at(limits: Array, active: Integers, points: Array, trials: Array) -> None:
    """Cut each step short at the first limit that it meets, so it stays downhill."""
    for k in lanes(0, len(active)):
        place, share = active[k], 1.0
        for j in range(len(points)):
            was, low, high = points[j, place], limits[0, j, place], limits[1, j, place]
            step = trials[j, k] - was
            room = (where(step > 0, high, low) - was) / step
            share = where((room > 0) & (room < share), room, share)
        for j in range(len(points)):
            was, low, high = points[j, place], limits[0, j, place], limits[1, j, place]
            step = trials[j, k] - was
            end = where(step > 0, high, low)
            is_there = (step != 0) & ((end - was) / step <= share)
            trials[j, k] = where(is_there, end, was + share * step)


@inlined
def _eliminate(gram: Array, sizes: Array, count: int) -> None:
    """Make the upper triangles those of Gauss's elimination; `sizes` is scratch.

    A term that depends on those before it gets an infinite pivot, and so no multiple.
    """
    width = len(gram)
    for j in range(width):
        for k in lanes(0, count):
            sizes[j, k] = INDEPENDENT * gram[j, j, k]
    for j in range(width - 1):
        for k in lanes(0, count):
            pivot = gram[j, j, k]
            gram[j, j, k] = where(pivot <= sizes[j, k], np.inf, pivot)
        for m in range(j + 1, width):
            for k in lanes(0, count):
                ratio = gram[j, m, k] / gram[j, j, k]
                for n in lanes(m, width):
                    gram[m, n, k] -= ratio * gram[j, n, k]


@inlined
def _substitute(gram: Array, found: Array, count: int) -> None:
    """Regress the last column of eliminated matrices on the others."""
    size = len(gram) - 1
    for j in range(size - 1, -1, -1):
        for k in lanes(0, count):
            found[j, k] = gram[j, size, k] / gram[j, j, k]
            for m in lanes(0, j):
                gram[m, size, k] -= gram[m, j, k] * found[j, k]


@inlined
def _invert(
    grams: Array, work: Array, scratch: Array, variances: Array, report: Array
) -> None:
    """Enter the variances and the largest inflation, nan if a term is dependent.

    Each Gram matrix gives way to its factor.
    """
    size, count = variances.shape
    for k in lanes(0, count):
        report[INFLATION, k] = 0.0
    for j in range(size + 1):
        for k in lanes(0, count):
            for m in lanes(j, size + 1):
                work[j, m, k] = grams[j, m, k]
    _eliminate(work, scratch, count)
    roots = np.empty((size, count))
    for j in range(size):
        for k in lanes(0, count):
            roots[j, k] = 1 / np.sqrt(work[j, j, k])
    for j in range(size):
        # Row j of the inverse of the triangle, whose squares over the pivots add up.
        for k in lanes(0, count):
            variances[j, k] = 0.0
            for m in lanes(j, size):
                scratch[m, k] = 0.0
            scratch[j, k] = 1.0
        for m in range(j, size):
            for k in lanes(0, count):
                entry = scratch[m, k] / work[m, m, k]
                variances[j, k] += entry * scratch[m, k]
                for n in lanes(m + 1, size):
                    scratch[n, k] -= entry * work[m, n, k]
        for k in lanes(0, count):
            inflation = variances[j, k] * grams[j, j, k]
            inflation = where(work[j, j, k] < np.inf, inflation, np.nan)
            report[INFLATION, k] = np.maximum(report[INFLATION, k], inflation)
            for m in lanes(j, size):
                grams[j, m, k] = scratch[m, k] * roots[m, k]


@inlined
def _describe(data: Array, groups: Integers, residuals: Array, report: Array) -> None:
    """Enter the sums over rows. The last two columns are the response and the roots."""
    rows, later = residuals.shape[1], residuals[:, 1:]
    for k in lanes(0, len(groups)):
        group, weight, level, total, drift, largest = groups[k], 0.0, 0.0, 0.0, 0.0, 0.0
        for i in lanes(0, rows):
            root = data[-1, group, i]
            weight = add_row_products(weight, root, root)
            level = add_row_products(level, root * root, data[-2, group, i])
        mean = for_rows(level / weight)
        for i in lanes(0, rows):
            centred = (data[-2, group, i] - mean) * data[-1, group, i]
            total = add_row_products(total, centred, centred)
        for i in lanes(0, rows - 1):
            drift = add_row_products(drift, residuals[k, i], later[k, i])
        for i in lanes(0, rows):
            largest = row_maximum(largest, residuals[k, i] * residuals[k, i])
        report[TOTAL, k], report[WEIGHT, k] = total, weight
        report[DRIFT, k], report[LARGEST, k] = drift, largest
