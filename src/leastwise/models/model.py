"""A model, however it was written."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from leastwise.errors import LeastwiseError
from leastwise.models import expression as tree
from leastwise.models.expression import Expression, Parameter, Variable
from leastwise.models.linearity import Terms, linear_terms
from leastwise.models.parse import MAX_TERMS


@dataclass(frozen=True, eq=False)
class Model:
    """The claim that `response` equals `prediction`, up to error."""

    text: str
    response: Expression
    prediction: Expression
    #: The levels of each text column, whose value in the model is the level's index.
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_terms(len(self.parameters))

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """The names to be fitted, in the order written."""
        return tree.names(Parameter, self.prediction)

    @cached_property
    def predictors(self) -> tuple[str, ...]:
        """The columns that a prediction needs."""
        return tree.names(Variable, self.prediction)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The columns that a fit needs."""
        return tree.names(Variable, self.prediction, self.response)

    @cached_property
    def terms(self) -> Terms | None:
        """Each parameter's term, or None if the model is not linear in them."""
        return linear_terms(self.prediction, frozenset(self.parameters))


def check_terms(count: int) -> None:
    """Refuse more parameters than the limit."""
    if count > MAX_TERMS:
        raise LeastwiseError(
            f"The model has {count:,} parameters; the limit is {MAX_TERMS:,}. "
            "Use fewer columns or levels, or fit each group by itself with by=."
        )
