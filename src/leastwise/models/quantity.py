"""A function of a model's parameters, such as a half-life."""

from collections.abc import Sequence

import numpy as np

from leastwise.models import expression as tree
from leastwise.models.calculus import derivative
from leastwise.models.expression import Expression, Parameter
from leastwise.models.program import Program
from leastwise.solve.jit import Array


class Derived:
    """An expression of parameters alone, at points that have a value for each."""

    def __init__(self, expression: Expression, parameters: Sequence[str]) -> None:
        names = tree.names(Parameter, expression)
        self.places, self.size = [parameters.index(n) for n in names], len(parameters)
        slopes = [derivative(expression, Parameter(name)) for name in names]
        self._value = Program([expression], names).bind({})
        self._slopes = Program(slopes, names).bind({})

    def value(self, point: Array) -> float:
        """Return the expression's value."""
        return float(self._value(list(point[self.places]))[0])

    def gradient(self, point: Array) -> Array:
        """Return its derivative by every parameter."""
        gradient = np.zeros(self.size)
        gradient[self.places] = self._slopes(list(point[self.places]))
        return gradient
