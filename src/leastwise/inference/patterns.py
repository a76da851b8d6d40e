"""Tests for a bend, a fan or a drift in residuals."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise.inference import statistics
from leastwise.solve.jit import Array

EXTRA_TERMS = 2
HIGHEST_DEGREE = 32
#: The least that matters: a share of the squares, a correlation, a ratio of widths.
LEAST_BEND, LEAST_WAVE, LEAST_FAN = 0.01, 0.2, 1.4


class Residuals(NamedTuple):
    """What is left of some errors outside the span of orthonormal columns."""

    values: Array
    leverage: Array
    dof: int
    #: The model's own columns, without any that were added.
    basis: Array

    @classmethod
    def of(cls, errors: Array, terms: Array) -> Residuals:
        """Regress the errors on the columns of `terms`."""
        basis = np.linalg.qr(terms)[0]
        leverage = np.einsum("ij,ij->i", basis, basis)
        return cls(_outside(basis, errors), leverage, len(basis) - len(basis.T), basis)

    def without(self, direction: Array) -> Residuals:
        """Regress on one more unit vector, which is orthogonal to those before."""
        values = self.values - direction * (direction @ self.values)
        return Residuals(values, self.leverage + direction**2, self.dof - 1, self.basis)


class Bend(NamedTuple):
    """A smooth trend along an axis."""

    axis: str
    rest: Residuals
    #: Whether waves are left in `rest`.
    persists: bool
    #: The normal score of the added terms, as if the errors were independent.
    score: float = 0.0


class Drift(NamedTuple):
    """Errors that follow those of the row before."""

    correlation: float
    #: The partial autocorrelation at lag 2. It is near 0 if each error only keeps a
    #: share of the last, and not if a smooth shape runs through them.
    second: float

    def mimics(self, bend: Bend) -> bool:
        """Whether such errors alone could look like this bend."""
        inflation = (1 + self.correlation) / max(1 - self.correlation, 1e-3)
        return abs(self.second) < LEAST_WAVE and bend.score**2 < 16 * inflation


class Fan(NamedTuple):
    """A change of width from one end of an axis to the other."""

    axis: str
    ratio: float
    grows: bool


def find_bend(
    residuals: Residuals, axes: Mapping[str, Array], roots: Array, alarm: float
) -> Bend | None:
    """Try the next powers of each axis as further terms, then look for waves."""
    best, least = None, alarm / (EXTRA_TERMS * len(axes))
    for name, axis in axes.items():
        rest, chances, directions = residuals, [1.0], []
        for direction in _new_directions(residuals, _scaled(axis), roots):
            directions.append(direction)
            rest = rest.without(direction)
            chances.append(_chance_of_terms(residuals, rest, np.array(directions).T))
        if min(chances) < least:
            removed = residuals.values - rest.values
            score = math.sqrt(
                rest.dof * (removed @ removed) / (rest.values @ rest.values)
            )
            best = Bend(name, rest, _has_waves(rest, axis, alarm), score)
            least = min(chances)
    if best is None and len(axes) == 1:
        ((name, axis),) = axes.items()
        if _has_waves(residuals, axis, alarm / 4):
            return Bend(name, residuals, True)
    return best


def find_fan(
    residuals: Residuals, axes: Mapping[str, Array], alarm: float
) -> Fan | None:
    """Correlate the residuals' sizes, capped against outliers, with axes' ranks."""
    room = 1 - residuals.leverage
    free = room > 1e-6
    sizes = np.abs(residuals.values[free]) / np.sqrt(room[free])
    if residuals.dof < 8:
        return None
    capped = np.minimum(sizes, np.quantile(sizes, 0.9))
    best, least = None, alarm / len(axes)
    for name, axis in axes.items():
        ranks = _ranks(axis[free])
        if not (np.ptp(ranks) and np.ptp(capped)):
            continue
        r, dof = np.corrcoef(ranks, capped)[0, 1], residuals.dof - 2
        chance = statistics.t_p_value(r * np.sqrt(dof / (1 - r * r)), dof)
        first, last = np.quantile(ranks, [1 / 3, 2 / 3])
        low, high = sizes[ranks <= first].mean(), sizes[ranks >= last].mean()
        ratio = float(high / low if r > 0 else low / high)
        if chance < least and ratio > LEAST_FAN:
            best, least = Fan(name, ratio, bool(r > 0)), chance
    return best


def find_drift(
    residuals: Residuals, rows: NDArray[np.intp], alarm: float
) -> Drift | None:
    """Correlate each residual with the next, where their `rows` are neighbours."""
    values, steps = residuals.values, np.diff(rows)
    near = steps <= np.quantile(steps, 0.25)
    before, after = values[:-1][near], values[1:][near]
    products = before * after
    # Fitting takes a little from every row, which alone makes neighbours differ.
    expected = -residuals.basis.shape[1] / len(values) * (values @ values) / len(values)
    z = (products - expected).sum() / np.linalg.norm(products)
    first = float(products.sum() / np.sqrt((before @ before) * (after @ after)))
    if not (abs(first) > LEAST_WAVE and statistics.t_p_value(z, math.inf) < alarm):
        return None
    twice = near[1:] & near[:-1]
    if twice.sum() < near.sum() / 4:
        return Drift(first, math.inf)
    second = np.corrcoef(values[:-2][twice], values[2:][twice])[0, 1]
    return Drift(first, float((second - first**2) / (1 - first**2)))


def _outside(basis: Array, vector: Array) -> Array:
    return vector - basis @ (basis.T @ vector)


def _scaled(axis: Array) -> Array:
    """Map the axis onto -1 to 1, by halves so that nothing overflows."""
    low, high = axis.min() / 2, axis.max() / 2
    return (axis - (low + high)) / (high - low) if high > low else np.zeros(len(axis))


def _ranks(axis: Array) -> Array:
    _, places, counts = np.unique(axis, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[places])


def _new_directions(residuals: Residuals, axis: Array, roots: Array) -> Iterator[Array]:
    """Yield the lowest Chebyshev polynomials of the axis that the model lacks."""
    wanted = min(EXTRA_TERMS, residuals.dof - 3)
    found: list[Array] = []
    term, before = roots, roots * axis
    for _ in range(min(residuals.basis.shape[1] + EXTRA_TERMS, HIGHEST_DEGREE)):
        if len(found) >= wanted:
            return
        new = _outside(residuals.basis, term)
        for direction in found:
            new -= direction * (direction @ new)
        if (norm := np.linalg.norm(new)) > 1e-5 * np.linalg.norm(term):
            found.append(new / norm)
            yield found[-1]
        term, before = 2 * axis * term - before, term


def _chance_of_terms(residuals: Residuals, rest: Residuals, added: Array) -> float:
    """Return the least p value of the added terms, by usual or HC2 errors."""
    amounts = residuals.values @ added
    variances = rest.values * statistics.deleted_residuals(rest.values, rest.leverage)
    # A row that is fitted exactly says nothing, so it counts with all it had.
    variances = np.where(np.isnan(variances), residuals.values**2, variances)
    usual = rest.values @ rest.values / rest.dof
    errors = np.sqrt(np.maximum(variances @ added**2, usual))
    matters = amounts**2 > LEAST_BEND * (residuals.values @ residuals.values)
    largest = np.max(np.abs(amounts) / errors, initial=0.0, where=matters)
    return float(statistics.t_p_value(largest, rest.dof))


def _has_waves(residuals: Residuals, axis: Array, alarm: float) -> bool:
    """Whether neighbours along the axis err alike, as under a shape with many turns."""
    ordered = residuals.values[np.argsort(axis, kind="stable")]
    products = ordered[1:] * ordered[:-1]
    if not products.sum() > LEAST_WAVE * (ordered @ ordered):
        return False
    z = products.sum() / np.linalg.norm(products)
    return bool(statistics.t_p_value(z, math.inf) < alarm)
