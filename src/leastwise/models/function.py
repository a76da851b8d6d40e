"""A caller's Python function as a model, called as `curve_fit` would call it."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.solve.jit import Array

#: The step of a central difference, as a share of the value: the cube root of epsilon.
STEP = 6e-6


class Function(str):
    """An operator that runs Python: it takes the columns, and then the parameters.

    Its text is the function's name, but it is equal only to itself.
    """

    call: Callable[..., Any]
    #: Whether several columns are passed as the rows of one array.
    transposed = False

    def __new__(cls, name: str, call: Callable[..., Any]) -> Function:
        function = super().__new__(cls, name)
        function.call = call
        return function

    def __getnewargs__(self) -> Any:
        return str(self), self.call

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other

    __hash__ = object.__hash__

    def __call__(self, *operands: Any) -> Any:
        return self.call(*operands)

    def anchor(self, x: Array) -> None:
        """Make a function of a whole column, such as an ODE's solution, safe elsewhere.

        Other values of x are then computed among these, which must keep their results.
        """
        alone = self.call

        def among(new: Any, *params: Any) -> Array:
            if np.array_equal(new, x):
                return np.asarray(alone(x, *params))
            both, places = np.unique(np.append(x, new), return_inverse=True)
            found, wanted = alone(both, *params)[places], alone(x, *params)
            if np.abs(found[: len(x)] - wanted).max() > 1e-6 * np.abs(wanted).max():
                raise LeastwiseError(
                    f"The value of {self} at one x depends on the other rows, so it "
                    "has none at these. Use fitted(), or compute each row from its own "
                    "x."
                )
            return np.asarray(found[len(x) :].reshape(np.shape(new)))

        self.call = among

    def derivative(self, place: int) -> Function:
        """Return the derivative by one operand."""
        return Function(f"d{self}", lambda *at: _difference(self, at, place))


def operator_of(
    function: Callable[..., Any], columns: int, transposed: bool
) -> Function:
    """Return the operator that hands a function its columns as one `x`."""
    name = getattr(function, "__name__", "")
    name = name if name.isidentifier() else "f"

    def call(*operands: Any) -> Array:
        each = np.broadcast_arrays(*operands[:columns])
        x = np.stack(each, 0 if transposed else -1) if each[1:] else each[0].copy()
        try:
            found = np.asarray(function(x, *operands[columns:]))
        except ArithmeticError:
            return np.full(each[0].shape, np.nan)
        except (TypeError, ValueError, IndexError) as error:
            raise LeastwiseError(
                f"{name} raised {type(error).__name__}: {error}. It is called with an "
                "array x and then a number for each parameter, so write it with "
                "NumPy's functions, as for curve_fit."
            ) from error
        if found.dtype.kind not in "fiub" or found.shape not in ((), each[0].shape):
            raise LeastwiseError(
                f"{name} returned {found.dtype} of shape {found.shape} for "
                f"{each[0].size:,} rows. Return one real number for each row."
            )
        return np.broadcast_to(found.astype(float), each[0].shape)

    operator = Function(name, call)
    operator.transposed = transposed
    return operator


def starts_of(function: Callable[..., Any], start: Any) -> dict[str, Any]:
    """Return the start of each parameter, in the order that the function takes them."""
    try:
        _, *arguments = inspect.signature(function).parameters.values()
    except ValueError:
        arguments = []
    named = [a for a in arguments if a.kind <= a.POSITIONAL_OR_KEYWORD]
    rest = [a.name for a in arguments if a.kind == a.VAR_POSITIONAL]
    names = [argument.name for argument in named]
    if isinstance(start, Sequence | np.ndarray) and not isinstance(start, str):
        names += [f"{r}{k}" for r in rest for k in range(len(start) - len(names))]
        start = (
            dict(zip(names, start, strict=False)) if len(start) <= len(names) else {}
        )
    given = dict(start) if isinstance(start, Mapping) or hasattr(start, "keys") else {}
    # Those after the last that has a start keep their defaults.
    while names and names[-1] not in given and named[-1].default is not named[-1].empty:
        del names[-1], named[-1]
    if not names or not given.keys() >= set(names):
        example = ", ".join(f"{name!r}: 1.0" for name in names or ["a"])
        raise LeastwiseError(
            "A function of x and its parameters needs a start for each, as in "
            f"start={{{example}}}. An equation written as text needs none."
        )
    if spare := [name for name in given if name not in names]:
        raise LeastwiseError(
            f"{spare[0]!r} is not among the function's parameters, {', '.join(names)}. "
            "Leave it out, or let the function take it by position."
        )
    return {name: given[name] for name in names}


def _difference(call: Callable[..., Array], at: Sequence[Any], place: int) -> Array:
    """Return a central difference, over a step that neither rounds nor bends."""
    value, here = at[place], call(*at)
    step = STEP * (float(np.max(np.abs(value))) or 1.0)
    grown = shrunk = False
    for _ in range(16):
        ends = value - step, value + step
        below, above = (call(*at[:place], end, *at[place + 1 :]) for end in ends)
        rise = np.abs(above - below).max(initial=0.0)
        bend = np.abs(above - 2 * here + below).max(initial=0.0)
        if max(rise, bend) < 1e-7 * np.abs(here).max(initial=0.0) and not shrunk:
            step, grown = step * 30, True
        elif (
            not bend <= 1e-4 * rise
            and not grown
            and step > 1e-13 * np.max(np.abs(value))
        ):
            step, shrunk = step / 10, True
        else:
            break
    return np.asarray((above - below) / (ends[1] - ends[0]))
