"""From measurements to a verdict."""

import os
from collections.abc import Sequence
from typing import Any, overload

from leastwise.errors import LeastwiseError
from leastwise.growth.conclusion import verdict_from
from leastwise.growth.findings import Findings
from leastwise.growth.joint.choice import joint_verdict
from leastwise.growth.joint.joint_verdict import JointVerdict
from leastwise.growth.series import gather
from leastwise.growth.verdict import Unjudged, Verdict
from leastwise.measuring.measurements import Measurements
from leastwise.measuring.sweeps import Sweeps
from leastwise.storage import PathLike
from leastwise.wording import quoted
lazy from leastwise.formats.read import read_measurements


@overload
def classify(source: Sweeps) -> JointVerdict: ...


@overload
def classify(
    source: PathLike, *, x: list[str], y: str | None = None
) -> JointVerdict: ...


@overload
def classify(
    source: Any,
    values: Any = None,
    *,
    metric: str | None = None,
    x: str | None = None,
    y: str | None = None,
) -> Verdict: ...


def classify(
    source: Any,
    values: Any = None,
    *,
    metric: str | None = None,
    x: str | Sequence[str] | None = None,
    y: str | None = None,
) -> Any:
    """Judge how a cost grows with the size of the input.

    `source` is `Measurements`, the path of a file with one series (`x` and `y` name
    its columns), or sizes. With sizes, `values` holds one cost or a list of repeats
    for each: seconds, unless `metric` is "memory", "steps" or "instructions". Whole
    numbers without a metric are given no unit.

    The result is a `Verdict`, or a `JointVerdict` if `x` names two or three sizes.
    """
    found = _measurements(source, values, metric, x, y)
    return (
        joint_verdict(found)
        if isinstance(found, Sweeps)
        else verdict_from(Findings(found))
    )


def try_classify(series: Measurements | Sweeps | Verdict | JointVerdict) -> Any:
    """Return the verdict on a series, or why there is none."""
    if isinstance(series, Verdict | JointVerdict):
        return series
    try:
        return classify(series)
    except LeastwiseError as error:
        first = series.sweeps[0] if isinstance(series, Sweeps) else series
        return Unjudged(first, str(error))


def _measurements(
    source: Any, values: Any, metric: str | None, x: Any, y: str | None
) -> Measurements | Sweeps:
    is_path = isinstance(source, str | os.PathLike)
    if (x or y) and not is_path:
        raise LeastwiseError("x= and y= name the columns of a file; give its path.")
    if (values is None) != (is_path or isinstance(source, Measurements | Sweeps)):
        raise LeastwiseError(
            "Give classify one of: Measurements, the path of a file, or sizes and "
            "their costs, as in classify([100, 200, 400, 800], seconds)."
        )
    if values is not None:
        return gather(source, values, metric)
    if metric:
        raise LeastwiseError("metric= describes plain lists of costs; leave it out.")
    if isinstance(source, Measurements | Sweeps):
        return source
    found: list[Measurements | Sweeps] = read_measurements(source, x=x, y=y)
    if len(found) > 1:
        names = quoted((series.name for series in found), most=5)
        raise LeastwiseError(
            f"{source} holds {len(found)} series: {names}. Judge each with "
            "[lw.classify(m) for m in lw.read_measurements(path)]."
        )
    return found[0]
