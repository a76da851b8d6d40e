"""Treats the many indicators of a category as one block, looked up row by row."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from leastwise.models import expression as tree
from leastwise.models.expression import Expression, Indicator, Labels
from leastwise.problem.design import Features
from leastwise.problem.rows import Rows
from leastwise.problem.usable_rows import Numbers
from leastwise.solve import double_double, features, gram
from leastwise.solve.features import HIGH, LOW, SCALE
from leastwise.solve.jit import Array, Integers
from leastwise.solve.sparse_gram import add_sparse_products

#: Fewer indicators than this are as quick to write out.
FEWEST = 4


class IndicatorBlock(NamedTuple):
    """Features that are `value` in one combination of levels, and 0 in the others."""

    categories: tuple[str, ...]
    value: Expression
    #: The feature of each combination, or -1; each axis ends with a spare -1.
    features: Integers

    def owners(self, numbers: Numbers) -> Integers:
        """Return the feature that each row has."""
        levels = [
            numbers.values[Labels(name)][0].astype(np.intp) for name in self.categories
        ]
        if len(levels) > 1:
            levels = [np.ravel_multi_index(levels, self.features.shape, mode="clip")]
        return np.asarray(self.features.take(levels[0], mode="clip"))


class Blocked(NamedTuple):
    """A design's variables as blocks and the dense rest."""

    design: Features
    blocks: list[IndicatorBlock]
    #: The places of the dense variables, and of their features with the constant.
    dense: Integers
    shared: Integers

    @property
    def sparse(self) -> Integers:
        """The places of the blocks' variables in a scaling."""
        return np.delete(np.arange(len(self.design.variables)), self.dense) + 1

    def gram(self, rows: Rows, numbers: Numbers, scaling: Array) -> Array:
        """Return the double-double Gram matrix, in a scaling that shifts no block."""
        columns, degrees, small = self._dense(rows, numbers, scaling, len(self.dense))
        sums = np.zeros((2, self.design.size, self.design.size))
        square = gram.double_double_gram(columns, numbers.length, degrees, small)
        sums[:, self.shared[:, None], self.shared] = square
        for block in self.blocks:
            columns += rows.compute(block.value, numbers, True)
        owners = np.array([block.owners(numbers) for block in self.blocks])
        scales = self._scales(scaling)
        add_sparse_products(
            columns, *self._widened(degrees, small), self.shared, owners, scales, sums
        )
        return sums

    def combine(
        self,
        rows: Rows,
        numbers: Numbers,
        scaling: Array,
        coefficients: Array,
        out: Array,
    ) -> None:
        """Write the features times their amounts; the response may have none."""
        short = coefficients.shape[1] < self.design.size
        columns, degrees, small = self._dense(
            rows, numbers, scaling, len(self.dense) - short
        )
        each = np.pad(
            coefficients * self._scales(scaling)[: coefficients.shape[1]],
            [(0, 0), (0, 1)],
        )
        for block in self.blocks:
            owners = block.owners(numbers)
            parts = each[HIGH].take(owners), each[LOW].take(owners)
            if block.value != tree.ONE:
                high, low = rows.compute(block.value, numbers, True)
                parts = double_double.multiply(
                    *parts, high, 0.0 if low is None else low
                )
            columns += parts
        ones = np.repeat([[1.0], [0.0]], len(self.blocks), axis=1)
        coefficients = np.hstack(
            [coefficients[:, self.shared[: len(self.shared) - short]], ones]
        )
        coefficients = np.ascontiguousarray(coefficients)
        features.combine(columns, *self._widened(degrees, small), coefficients, out)

    def _dense(
        self, rows: Rows, numbers: Numbers, scaling: Array, count: int
    ) -> tuple[list[Array | None], Integers, Array]:
        places, columns = self.dense[:count], [numbers.root_weight]
        for place in places:
            columns += rows.compute(self.design.variables[place], numbers, True)
        return (
            columns,
            self.design.degrees[places],
            scaling.take([0, *places + 1], axis=1),
        )

    def _widened(self, degrees: Integers, scaling: Array) -> tuple[Integers, Array]:
        plain = np.repeat([[1.0], [0.0]], len(self.blocks), axis=1)
        return np.append(degrees, [1] * len(self.blocks)), np.hstack([scaling, plain])

    def _scales(self, scaling: Array) -> Array:
        """Return the scale of each block's features, and 1 for the rest."""
        scales = np.repeat(scaling[SCALE], [1, *self.design.degrees])
        scales[self.shared] = 1.0
        return scales


def blocked(design: Features) -> Blocked | None:
    """Return the design in blocks, if it has any."""
    return _blocked(design) if design.size > FEWEST and design.computed else None


@lru_cache(maxsize=16)
def _blocked(design: Features) -> Blocked | None:
    starts = np.cumsum(design.degrees) - design.degrees + 1
    cells: dict[tuple[tuple[str, ...], Expression], dict[tuple[int, ...], int]]
    cells = defaultdict(dict)
    for place, variable in enumerate(design.variables[:-1]):
        factors = tree.parts(variable, "*")
        tests = [(f.column, f.code) for f in factors if isinstance(f, Indicator)]
        if tests and design.degrees[place] == 1:
            names, levels = zip(*tests, strict=True)
            value = tree.multiply(*(f for f in factors if not isinstance(f, Indicator)))
            cells[names, value].setdefault(levels, place)
    blocks: list[IndicatorBlock] = []
    taken: list[int] = []
    for (names, value), places in cells.items():
        if len(places) >= FEWEST:
            table = np.full(np.max(list(places), axis=0) + 2, -1, dtype=np.int64)
            table[tuple(np.transpose(list(places)))] = starts[list(places.values())]
            blocks.append(IndicatorBlock(names, value, table))
            taken += places.values()
    if not blocks:
        return None
    dense = np.delete(np.arange(len(design.variables)), taken)
    return Blocked(
        design, blocks, dense, np.delete(np.arange(design.size), starts[taken])
    )
