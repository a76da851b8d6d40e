"""A model's weighted residuals on rows in memory, for any parameters."""

from functools import lru_cache
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array

from leastwise.models import expression as tree
from leastwise.models.calculus import derivative
from leastwise.models.expression import Labels, Parameter
from leastwise.models.model import Model
from leastwise.models.program import Program
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.jit import Array

#: With more parameters than this, a Jacobian of `name[column]` is kept sparse.
MOST_DENSE = 24


@lru_cache(maxsize=64)
def pooled(model: Model) -> Model:
    """Return the model in which every `name[column]` is one parameter, `name`."""
    leaves: dict[Any, Any] = {node: Parameter(node.name) for node in model.indexed}
    prediction = tree.substitute(model.prediction, leaves)
    return Model(model.text, model.response, prediction) if leaves else model


@lru_cache(maxsize=64)
def _programs(model: Model) -> tuple[Program, Program]:
    names, curve = model.parameters, model.prediction
    slopes = [derivative(curve, Parameter(name)) for name in names]
    return Program([curve], names), Program(slopes, names)


class Misfit:
    """A point has a value for each of the model's `parameters`."""

    def __init__(self, model: Model, numbers: Numbers, response: Array) -> None:
        self.numbers, self.response, self.size = (
            numbers,
            response,
            len(model.parameters),
        )
        self.roots = numbers.weighted(np.ones(numbers.length))
        self._curve, self._slopes = (
            program.bind(numbers.values) for program in _programs(pooled(model))
        )
        place = {name: k for k, name in enumerate(model.parameters)}
        for node in model.indexed:
            codes = numbers.values[Labels(node.column)][0].astype(np.intp)
            place[node.name] = place[node.names[0]] + codes
        #: For each parameter of the pooled model, its place in a point at each row.
        self.places: dict[str, Any] = {n: place[n] for n in pooled(model).parameters}

    def values(self, point: Array) -> list[Any]:
        """Return what each parameter of the pooled model is at each row."""
        return [point[place] for place in self.places.values()]

    def fitted(self, point: Array) -> Any:
        """Return the curve, unweighted."""
        return self._curve(self.values(point))[0]

    def residuals(self, point: Array) -> Array:
        """Return the weighted residuals."""
        return np.asarray((self.response - self.fitted(point)) * self.roots)

    def jacobian(self, point: Array, *, sparse: bool = False) -> Any:
        """Return the weighted slopes of the curve, one parameter to a column."""
        each = np.array([s * self.roots for s in self._slopes(self.values(point))]).T
        length, width = each.shape
        if width == self.size and not sparse:
            return each
        columns = np.stack(
            [np.broadcast_to(p, length) for p in self.places.values()], 1
        )
        starts = np.arange(0, each.size + 1, width)
        matrix = csr_array((each.ravel(), columns.ravel(), starts), (length, self.size))
        return matrix.tocsc() if sparse or self.size > MOST_DENSE else matrix.toarray()
