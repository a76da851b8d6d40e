"""A fit's parameters with their errors, as a title gives them."""

import math

from leastwise.inference.result import Fit, record_of
from leastwise.report.pictures.lettering import (
    breadth,
    digits_to_tell,
    number,
    shortened,
)

MOST_VALUES = 9


def values_with_errors(fit: Fit, width: float = math.inf) -> str:
    """Return "g = 9.841 ± 0.042, ..." in lines of about `width`, shared ones first."""
    names, fixed = (
        sorted(fit.params, key=lambda n: "[" in n),
        record_of(fit).problem.constraints.fixed,
    )
    each = [
        f"{shortened(name, 24)} = {_with_error(fit.params[name], fit.stderr[name])}"
        + " (fixed)" * (name in fixed)
        for name in names[:MOST_VALUES]
    ]
    lines = each[:1]
    for text in each[1:] + ["…"] * (len(names) > MOST_VALUES):
        lines[-1] += ","
        if breadth(f"{lines[-1]} {text},") > width:
            lines.append(text)
        else:
            lines[-1] += f" {text}"
    return "\n".join(lines)


def _with_error(value: float, error: float) -> str:
    """Round the error to two digits, and the value to the same place."""
    if not 1e-14 * abs(value) < error < math.inf:
        return number(value, 5)
    places = 1 - math.floor(math.log10(error))
    if 0 <= places <= 6 and abs(value) < 1e7:
        return f"{value:z,.{places}f} ± {error:.{places}f}".replace("-", "−")
    digits = max(digits_to_tell(value, error / 10), 2)
    return f"{number(value, digits)} ± {number(error, 2)}"
