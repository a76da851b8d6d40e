"""What a run of rows reduces to: all that least squares needs to know of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from leastwise.solve import double_double
from leastwise.solve.features import HIGH, LOW, SCALE, SHIFT
from leastwise.solve.jit import Array, Integers


class Basis(NamedTuple):
    """Which features a problem has: see `features` for the layout."""

    degrees: Integers
    has_intercept: bool
    #: The relative rounding in each variable's values; 0 for exact ones.
    roundings: Array
    #: Whether some features add up to a constant by design, as a category's levels do.
    spans_constant: bool = False

    @property
    def first(self) -> int:
        """The first feature that is fitted: the constant, or the one after it."""
        return 0 if self.has_intercept else 1


@dataclass(slots=True, eq=False)
class Sums:
    """The Gram matrix of some rows' features, with the scaling that it was summed in.

    Everything but the basis may have a leading axis of groups, which indexing selects.
    Adding two gives the sums of both runs of rows.
    """

    basis: Basis
    scaling: Array
    gram: Array
    n_obs: Any
    n_dropped: Any = 0
    #: The sum of the logarithms of the weights, which the likelihood needs.
    log_weight: Any = 0.0

    @classmethod
    def of_no_rows(cls, basis: Basis, groups: int) -> Sums:
        """Return sums in which each of so many groups is empty."""
        size = 1 + int(basis.degrees.sum())
        scaling = np.zeros((groups, 2, len(basis.degrees) + 1))
        scaling[:, SCALE] = 1.0
        gram, counts = np.zeros((groups, 2, size, size)), np.zeros((2, groups), int)
        return cls(basis, scaling, gram, counts[0], counts[1], np.zeros(groups))

    @property
    def total_weight(self) -> Any:
        """The sum of the weights, as they are scaled."""
        return self.gram[..., HIGH, 0, 0] + self.gram[..., LOW, 0, 0]

    @property
    def norms(self) -> Array:
        """The length of each feature."""
        return np.sqrt(np.abs(self.gram[..., HIGH, :, :].diagonal(0, -2, -1)))

    def __getitem__(self, groups: Any) -> Sums:
        return Sums(self.basis, *(part[groups] for part in self._by_group()))

    def __setitem__(self, groups: Any, other: Sums) -> None:
        for own, new in zip(self._by_group(), other._by_group(), strict=True):
            own[groups] = new
        self.basis = other.basis

    def _by_group(self) -> tuple[Any, ...]:
        return self.scaling, self.gram, self.n_obs, self.n_dropped, self.log_weight

    def __add__(self, other: Sums) -> Sums:
        basis, scaling, a, b = self.basis, self.scaling, self.gram, other.gram
        if basis is not other.basis:
            roundings = np.maximum(basis.roundings, other.basis.roundings)
            basis = basis._replace(roundings=roundings)
        with np.errstate(all="ignore"):
            if not (scaling is other.scaling or np.array_equal(scaling, other.scaling)):
                scaling = _common_scaling(self, other)
                a, b = _rebased(self, scaling), _rebased(other, scaling)
            gram = np.empty_like(a)
            high, low = (np.s_[..., plane, :, :] for plane in (HIGH, LOW))
            gram[high], gram[low] = double_double.add(a[high], a[low], b[high], b[low])
        return Sums(
            basis,
            scaling,
            gram,
            self.n_obs + other.n_obs,
            self.n_dropped + other.n_dropped,
            self.log_weight + other.log_weight,
        )

    def select(self, variables: Sequence[int], degrees: Integers | None = None) -> Sums:
        """Return the sums of some variables, in order, up to these `degrees`."""
        own, places = self.basis.degrees, np.array(variables)
        degrees = own[places] if degrees is None else degrees
        scales, kept = _selected(*(tuple(a.tolist()) for a in (own, places, degrees)))
        return Sums(
            self.basis._replace(
                degrees=degrees, roundings=self.basis.roundings[places]
            ),
            self.scaling.take(scales, -1),
            self.gram.take(kept, -1).take(kept, -2),
            self.n_obs,
            self.n_dropped,
            self.log_weight,
        )


@lru_cache(maxsize=256)
def _selected(*layout: tuple[int, ...]) -> tuple[Integers, Integers]:
    """Return the places of some variables in a scaling, and of their features."""
    own, places, degrees = (np.array(each, np.int64) for each in layout)
    variable, power = feature_powers(degrees)
    starts = np.append(0, (np.cumsum(own) - own)[places])
    return np.append(0, places + 1), starts[variable] + power


def feature_powers(degrees: Integers) -> tuple[Integers, Integers]:
    """Return each feature's place in a scaling, and the power to which it is raised."""
    counts = degrees.tolist()
    variables = [place for place, degree in enumerate(counts, 1) for _ in range(degree)]
    powers = [power for degree in counts for power in range(1, degree + 1)]
    return np.array([0, *variables]), np.array([0, *powers], np.int32)


def binary_exponents(scales: Any) -> Any:
    """Return the base-2 logarithms of powers of two."""
    return np.frexp(scales)[1] - 1


def coefficient_exponents(scaling: Array, degrees: Integers) -> Any:
    """Return the power of two that takes each coefficient to the data's units."""
    variables, powers = feature_powers(degrees)
    exponents = binary_exponents(scaling[..., SCALE, :])
    return exponents[..., variables[:-1]] * powers[:-1] - exponents[..., -1:]


def _rebased(sums: Sums, scaling: Array) -> Array:
    """Return the Gram matrix that the same rows would give in another scaling.

    A new scale is exact. A new shift expands each power binomially, by repeated
    synthetic division along the rows and then along the columns.
    """
    degrees, (variables, powers) = (
        sums.basis.degrees,
        feature_powers(sums.basis.degrees),
    )
    old, new = (s.reshape(-1, *s.shape[-2:]) for s in (sums.scaling, scaling))
    grams = sums.gram.reshape(-1, *sums.gram.shape[-3:])
    growth = binary_exponents(new[:, SCALE]) - binary_exponents(old[:, SCALE])
    each = (growth[:, variables] * powers + growth[:, :1]).T
    # With the groups last, each operation below runs over long rows.
    moved = np.ldexp(np.moveaxis(grams, 0, -1), each[:, None] + each[None], order="C")
    rows, columns = np.triu_indices(len(powers), 1)
    moved[:, columns, rows] = moved[:, rows, columns]
    exact = double_double.two_sum(np.ldexp(old[:, SHIFT], growth).T, -new[:, SHIFT].T)
    # A run without rows may have any scaling, however far from the new one.
    step = [np.where(grams[:, HIGH, 0, 0] > 0, part, 0.0) for part in exact]
    for side in (moved, moved.swapaxes(1, 2)):
        for lowest in range(1, degrees.max() + 1):
            for power in range(degrees.max(), lowest - 1, -1):
                target = np.flatnonzero(powers == power)
                below = target - 1 if power > 1 else 0 * target
                by = (part[variables[target], None] for part in step)
                high, low = side[HIGH, below], side[LOW, below]
                change = double_double.multiply(high, low, *by)
                high, low = side[HIGH, target], side[LOW, target]
                side[:, target] = double_double.add(high, low, *change)
    moved[:, columns, rows] = 0.0
    return np.ascontiguousarray(np.moveaxis(moved, -1, 0)).reshape(sums.gram.shape)


def _common_scaling(left: Sums, right: Sums) -> Array:
    """Return a scaling about the mean of both runs, wide enough for either."""
    linear = np.flatnonzero(feature_powers(left.basis.degrees)[1] <= 1)
    both = np.array([left.scaling, right.scaling])
    squares = np.array([side.gram[..., HIGH, linear, linear] for side in (left, right)])
    both = np.where(squares[..., :1, None] > 0, both, both[::-1])
    scales = both[..., SCALE, :]
    centres, root_scales = both[..., SHIFT, :] / scales, scales[..., :1]
    masses = squares[..., :1] * (root_scales.min(axis=0) / root_scales) ** 2
    share = np.nan_to_num(masses[1] / masses.sum(axis=0))
    half_gap = 0.5 * centres[1] - 0.5 * centres[0]
    centre = (centres[0] + half_gap * share) + half_gap * share
    # The scale of a variable that does not vary says nothing of its spread.
    spreads = np.where(squares > 0, 0.5 / scales, 0.0)
    spread = np.maximum(spreads.max(axis=0), np.abs(half_gap))
    exponent = -np.frexp(np.where(spread > 0, spread, centre))[1]
    scale = np.ldexp(1.0, exponent.clip(-1022, 1022))
    return np.stack([scale, centre * scale], axis=-2)
