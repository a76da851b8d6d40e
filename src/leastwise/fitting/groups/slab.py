"""Groups of like size, laid side by side for one array operation to serve."""

from typing import Any, NamedTuple

import numpy as np

from leastwise.fitting.nonlinear.separable import Separable
from leastwise.solve.jit import Array, Integers
from leastwise.solve.many_curves import Endings, descend_all, products, solve_each

#: The rows of one slab, which keeps its arrays in the cache.
SLAB_CELLS = 2**16
TRIALS = 60


class Slab(NamedTuple):
    """Groups of like size. An array has a column for each, or one if all are alike."""

    separable: Separable
    values: dict[Any, Any]
    response: Array
    #: The roots of the weights, and 0 past a group's last row; None if all are 1.
    roots: Array | None

    def only(self, which: Integers) -> "Slab":
        """Return some of the groups."""
        if len(which) == self.response.shape[1]:
            return self

        def own(array: Any) -> Any:
            return (
                array if array is None or array.shape[1] == 1 else array.take(which, 1)
            )

        values = {field: (own(high), None) for field, (high, _) in self.values.items()}
        return Slab(
            self.separable, values, self.response.take(which, 1), own(self.roots)
        )

    def weighted(self, column: Any) -> Array:
        """Return a number or an array, weighted, with an axis of rows and of groups."""
        column = column if self.roots is None else column * self.roots
        return np.asarray(
            column if np.ndim(column) > 1 else np.full((len(self.response), 1), column)
        )

    def descended(self, thetas: Array) -> Endings:
        """Descend from a theta for each group, and its best linear parameters."""

        def linearised(points: Array, which: Integers) -> list[Array]:
            own = self.only(which)
            *slopes, fitted = self.separable.tangent.bind(own.values)(list(points))
            return [own.weighted(column) for column in (*slopes, own.response - fitted)]

        basis = self.separable.basis.bind(self.values)(list(thetas))
        target, (*terms, offset) = (
            self.weighted(self.response),
            map(self.weighted, basis),
        )
        points = np.vstack([thetas, solve_each(products([*terms, target - offset]))])
        return descend_all(
            linearised, points, np.einsum("ig,ig->g", target, target), TRIALS
        )

    def best(self, thetas: Array) -> Array:
        """Return the theta that suits each group best."""
        target = self.weighted(self.response)
        basis = self.separable.basis.bind(self.values)
        arrays = [self.weighted(1.0), *(high for high, _ in self.values.values())]
        step = max(4 * SLAB_CELLS // max(array.size for array in arrays), 1)
        parts = np.split(thetas, range(step, thetas.shape[1], step), axis=1)
        left = [
            _leftover(self, basis(list(part[..., None, None])), target)
            for part in parts
        ]
        return thetas[
            :, np.argmin(np.nan_to_num(np.concatenate(left), nan=np.inf), axis=0)
        ]


def _leftover(slab: Slab, basis: list[Any], target: Array) -> Array:
    """Return how much each theta adds to each group's squares, by Gram-Schmidt."""
    *terms, offset = (
        np.array(slab.weighted(each), copy=None, ndmin=3) for each in basis
    )

    def dot(left: Array, right: Array) -> Array:
        if left.shape[-1] == 1 and right.ndim == 2:
            return (left[..., 0] @ right)[:, None]
        return np.asarray(np.einsum("...ig,...ig->...g", left, right))[:, None]

    found, span = dot(offset, offset) - 2 * dot(offset, target), list[Array]()
    for term in sorted(terms, key=np.size):
        size = dot(term, term)
        for unit in span:
            term = term - unit * dot(unit, term)
        norm = dot(term, term)
        span.append(term / np.sqrt(np.where(norm > 1e-14 * size, norm, np.inf)))
        found = found - np.square(dot(span[-1], target) - dot(span[-1], offset))
    return np.asarray(found[:, 0])
