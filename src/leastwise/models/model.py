"""A model, however it was written."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from leastwise.errors import LeastwiseError
from leastwise.models import expression as tree
from leastwise.models.calculus import Terms, linear_terms
from leastwise.models.expression import Expression, Field, Indexed, Labels, Parameter
from leastwise.models.function import Function
from leastwise.models.parse import MAX_TERMS

MAX_INDEXED = 5_000


class Levels(NamedTuple):
    """The levels of a category, in the order of their codes."""

    labels: tuple[str, ...]
    #: Whether they came from numbers, so that 0.50 is the level 0.5.
    are_numbers: bool = False


#: For categories that are crossed, the combinations of codes that no row had.
EmptyCells = Mapping[tuple[str, ...], tuple[tuple[int, ...], ...]]


@dataclass(frozen=True, eq=False)
class Model:
    """The claim that `response` equals `prediction`, up to error."""

    text: str
    response: Expression
    prediction: Expression
    levels: Mapping[str, Levels] = field(default_factory=dict)
    empty_cells: EmptyCells = field(default_factory=dict)
    #: What a named shape keeps above zero, where the opposite gives the same curve.
    height: Expression | None = None

    def __post_init__(self) -> None:
        check_terms(len(self.parameters), MAX_INDEXED if self.indexed else MAX_TERMS)

    def __str__(self) -> str:
        return self.text

    def holding(self, values: Mapping[str, float]) -> Model:
        """Return the model in which these parameters are numbers."""
        return _holding(self, tuple(values.items())) if values else self

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """The names to be fitted, in the order written."""
        return tree.names(Parameter, self.prediction)

    @cached_property
    def indexed(self) -> list[Indexed]:
        """The parameters of a nonlinear model that have a value for each level."""
        return tree.indexed(self.prediction)

    @cached_property
    def function(self) -> Function | None:
        """The caller's Python function, if the model is one."""
        operator = getattr(self.prediction, "operator", None)
        return operator if isinstance(operator, Function) else None

    @cached_property
    def inputs(self) -> tuple[Field, ...]:
        """The fields that a prediction needs."""
        crossed = (Labels(name) for names in self.empty_cells for name in names)
        return tuple(dict.fromkeys((*tree.fields(self.prediction), *crossed)))

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        """The fields that a fit needs."""
        return tuple(dict.fromkeys((*self.inputs, *tree.fields(self.response))))

    @cached_property
    def predictors(self) -> tuple[str, ...]:
        """The columns of `inputs`."""
        return tuple(dict.fromkeys(map(tree.column_of, self.inputs)))

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The columns of `fields`."""
        return tuple(dict.fromkeys(map(tree.column_of, self.fields)))

    @cached_property
    def terms(self) -> Terms | None:
        """Each parameter's term, or None if the model is not linear in them."""
        return linear_terms(self.prediction, frozenset(self.parameters))


@lru_cache(maxsize=64)
def _holding(model: Model, values: tuple[tuple[str, float], ...]) -> Model:
    """One object for the same values, so that all that is worked out of it is kept."""
    height = model.height and tree.with_params(model.height, dict(values))
    prediction = tree.with_params(model.prediction, dict(values))
    return replace(model, prediction=prediction, height=height)


def check_terms(count: int, most: int = MAX_TERMS) -> None:
    """Refuse more parameters than the limit."""
    if count > most:
        raise LeastwiseError(
            f"The model has {count:,} parameters; the limit is {most:,}. "
            "Use fewer columns or levels, or fit each group by itself with by=."
        )
