"""The record of a fit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.fitting import prediction
from leastwise.fitting.design import Design
from leastwise.fitting.problem import Problem
from leastwise.models.model import Model
from leastwise.solve.jit import Array
from leastwise.solve.solution import Solution


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A model with the parameters that fit its data best, and how sure they are."""

    params: Mapping[str, float]
    problem: Problem
    #: The linear problem that was solved, and its solution.
    design: Design
    solution: Solution

    @property
    def model(self) -> Model:
        """The model that was fitted."""
        return self.problem.model

    @property
    def n_obs(self) -> int:
        """The number of rows that were fitted."""
        return self.solution.moments.n_obs

    @property
    def n_dropped(self) -> int:
        """The number of rows left out for a missing value."""
        return self.solution.moments.n_dropped

    @property
    def dof(self) -> int:
        """The residual degrees of freedom."""
        return self.n_obs - len(self.params)

    @cached_property
    def factor(self) -> Array:
        """F, such that the covariance is F F' times `solution.rss / dof`."""
        return (
            self.solution.factor[self.design.slots] / self.design.multipliers[:, None]
        )

    @cached_property
    def stderr(self) -> Mapping[str, float]:
        """The standard error of each parameter."""
        sd = math.sqrt(self.solution.rss / self.dof) if self.dof else math.nan
        errors = np.hypot.reduce(np.abs(self.factor), axis=1) * sd
        return dict(zip(self.params, errors.tolist(), strict=True))

    @property
    def r_squared(self) -> float:
        """The share of the response's variation that the model explains."""
        tss = self.solution.tss
        return float(self.solution.explained.sum()) / tss if tss else math.nan

    @property
    def mse(self) -> float:
        """The mean squared error; with weights, the weighted mean."""
        return self._mean_square(self.solution.rss)

    def mse_at(self, params: Mapping[str, float]) -> float:
        """Return the mean squared error of hand-picked parameters."""
        if unknown := params.keys() - self.params.keys():
            raise LeastwiseError(f"{unknown} is no parameter. Use {list(self.params)}.")
        away = [params.get(name, best) - best for name, best in self.params.items()]
        excess = np.linalg.solve(self.factor, away)
        return self._mean_square(self.solution.rss + float(excess @ excess))

    def _mean_square(self, squares: float) -> float:
        solution = self.solution
        exponent = 2 * (solution.exponent + solution.root_exponent)
        with np.errstate(over="ignore"):
            return float(np.ldexp(squares / solution.total_weight, exponent))

    def predict(self, new: Any) -> Any:
        """Return the model's value at each new row, or a float for a single number."""
        rows = prediction.new_rows(self.problem, new)
        task = partial(prediction.predict_into, rows, self.design, self.solution)
        values = prediction.per_row(rows, task)
        return (
            float(values[0])
            if np.isscalar(new) and not isinstance(new, str)
            else values
        )
