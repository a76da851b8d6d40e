"""Says why a nonlinear fit has no answer, and what to do about it."""

from collections.abc import Mapping

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.fitting.nonlinear.objective import Objective
from leastwise.fitting.nonlinear.separable import Separable
from leastwise.models import expression as tree
from leastwise.models.evaluate import evaluate
from leastwise.models.expression import Variable
from leastwise.models.spelling import spell
from leastwise.problem.rows import Rows
from leastwise.problem.sample import Sample
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.jit import Array
from leastwise.solve.precision import DEPENDENT
from leastwise.solve.solution import Solution
from leastwise.wording import listed

#: Beyond this, and below its inverse, a term is at the edge of float64.
HUGE = 1e280


def check_domain(
    rows: Rows, separable: Separable, numbers: Numbers, *, strict: bool = False
) -> None:
    """Refuse a row at which the curve is undefined whatever its parameters.

    Unless `strict`, a part may be infinite, as log10(dose) is at 0: the curve can still
    have a limit there.
    """
    for part in separable.data_parts:
        values = np.broadcast_to(evaluate(part, numbers.values)[0], numbers.length)
        rows.refuse_undefined(
            part, numbers, ~np.isfinite(values) if strict else np.isnan(values)
        )
    if separable.model.height and not separable.positions:
        name = separable.predictors[0]
        if numbers.values[name][0].min(initial=0.0) < 0:
            raise LeastwiseError(
                f"{name} has a negative value, which no dose is. For the logarithms of "
                "doses, fit 'logistic', whose x0 is then the logarithm of the EC50."
            )
    for node in separable.powers_of_data:
        base = node.operands[0]
        values = np.broadcast_to(evaluate(base, numbers.values)[0], numbers.length)
        if values.min(initial=0.0) < 0:
            index = int(np.argmax(values < 0))
            raise LeastwiseError(
                f"{spell(node, 6)} is undefined at "
                f"{rows.table.locate(int(numbers.places[index]))}, where "
                f"{spell(base, 6)} = {values[index]:g}. Remove the rows where it is "
                f"negative, or fit abs({spell(base, 6)})."
            )


def check_row_by_row(
    separable: Separable, sample: Sample, start: Mapping[str, float]
) -> None:
    """Anchor a function whose value at one row depends on the others, or refuse it."""
    function, numbers = separable.model.function, sample.numbers
    curve = tree.with_params(separable.model.prediction, start)
    some = np.arange(numbers.length // 3, numbers.length - 1, 2)
    if function is None or len(some) < 2:
        return
    whole, part = (evaluate(curve, n.values)[0] for n in (numbers, numbers.take(some)))
    if not np.abs(whole[some] - part).max() > 1e-6 * np.abs(whole).max():
        return
    if not sample.complete or len(separable.predictors) > 1:
        raise LeastwiseError(
            f"The value of {function} at one x depends on the other rows, which suits "
            "only one predictor and up to 2,048 rows. Compute each row from its own x."
        )
    function.anchor(numbers.values[separable.predictors[0]][0].copy())


def flat(failure: LeastwiseError | None) -> LeastwiseError:
    """Return the refusal of a shape that the data do not show."""
    return LeastwiseError(
        "The response is flat: the curve fits no better than a constant, but for "
        "chance. "
        + (
            str(failure)
            if failure
            else "Report the mean, or add rows where it changes."
        )
    )


def no_start(separable: Separable, start: Mapping[str, float]) -> LeastwiseError:
    """Return the refusal of a curve that was undefined wherever it was tried."""
    tried = "the start given, nor at any other" if start else "any start"
    if function := separable.model.function:
        return LeastwiseError(
            f"{function} is not finite in every row at the start. Give start= values "
            "at which it is."
        )
    return LeastwiseError(
        f"The equation is not finite in every row at {tried} that was tried. Give "
        f"start= values for {', '.join(separable.nonlinear)} at which it is."
    )


def on_both_sides(name: str, separable: Separable) -> LeastwiseError:
    """Return the refusal to search where the response also explains itself."""
    return LeastwiseError(
        f"{name} stands on both sides of the equation, so the best fit may be one that "
        f"only says {name} = {name}. Solve the equation for {name}, or give start= "
        f"values for all of {listed(separable.nonlinear)} near the answer."
    )


def ambiguous(separable: Separable) -> LeastwiseError:
    """Return the refusal of many minima, none of which stands out from noise."""
    return LeastwiseError(
        "The fit has many local minima, and none that was found explains more than "
        f"chance would. Give start= values for {', '.join(separable.nonlinear)} near "
        "the answer, or choose an equation that suits the data."
    )


def unsolvable(
    objective: Objective, point: Array, solution: Solution
) -> LeastwiseError:
    """Return the refusal of a point whose linearised problem has no solution."""
    if solution.status != DEPENDENT:
        return _out_of_range(objective, point)
    design = objective.separable.design
    names = dict(zip(design.slots.tolist(), design.parameters, strict=True))
    return undetermined(objective, point, [names[f] for f in solution.dependency()])


def undetermined(
    objective: Objective, point: Array, names: list[str]
) -> LeastwiseError:
    """Return the refusal of one parameter, or several that stand in for each other."""
    if at_the_edge(objective, point):
        return _out_of_range(objective, point)
    first, *others = names
    fault = f"The data do not determine {first}: it makes no difference to the fit"
    if others:
        fault = (
            f"The data cannot tell {first} apart from {' and '.join(others)}: a change "
            "in one is undone by the rest"
        )
    return LeastwiseError(
        f"{fault} near {_values(objective.separable, point)}. Replace a parameter by a "
        "number, choose a simpler equation, or add rows that show more of the curve."
    )


def unsettled(objective: Objective, point: Array, step: Array) -> LeastwiseError:
    """Return the refusal of a fit that did not converge."""
    if at_the_edge(objective, point):
        return _out_of_range(objective, point)
    drifting = objective.separable.names[int(np.argmax(np.abs(step / point)))]
    return LeastwiseError(
        f"The fit did not converge: {drifting} was still drifting at "
        f"{_values(objective.separable, point)}. The data may not have this shape. "
        "Choose a simpler equation, or give start= values nearer to the answer."
    )


def at_the_edge(objective: Objective, point: Array) -> bool:
    """Whether a term is about to leave the range of float64."""
    terms = objective.basis(list(point[: len(objective.separable.nonlinear)]))[:-1]
    sizes = [float(np.max(np.abs(term))) for term in terms]
    return any(not 1 / HUGE < size < HUGE for size in sizes)


def _out_of_range(objective: Objective, point: Array) -> LeastwiseError:
    name = spell(Variable(next(iter(objective.separable.predictors), "x")))
    return LeastwiseError(
        "The fit did not converge: the equation or its slope leaves the range of "
        f"float64 near {_values(objective.separable, point)}. If {name} lies far "
        f"from 0, write ({name} - its first value) in its place; if not, the data may "
        "not have this shape."
    )


def _values(separable: Separable, point: Array) -> str:
    named = dict(zip(separable.names, point, strict=True))
    return ", ".join(
        f"{name} = {named[name]:.4g}" for name in separable.model.parameters[:12]
    )
