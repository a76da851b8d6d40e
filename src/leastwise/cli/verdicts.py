"""The output of `classify` and `measure`: text or JSON, pictures and a status."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import permutations
from typing import Any

import click

from leastwise.cli.output import (
    json_option,
    note,
    picture_options,
    print_json,
    show,
    write_pictures,
)
from leastwise.sizes import plain, whole_size
lazy from leastwise.errors import LeastwiseError
lazy from leastwise.growth.bound import Judgement, judge
lazy from leastwise.growth.classify import try_classify
lazy from leastwise.growth.joint.joint_verdict import JointVerdict
lazy from leastwise.growth.verdict import Unjudged, Verdict
lazy from leastwise.report.summary import Summary
lazy from leastwise.report.verdict_list import (
    asked_summary,
    verdicts_document,
    verdicts_text,
)

EXCEEDED = 1
UNDECIDED = 3
#: Among more series than this, who overtakes whom is only clutter.
MOST_RIVALS = 4


def verdict_options[F: Callable[..., Any]](command: F) -> F:
    """Add --predict, --at-most, --json, --plot and --report, for `show_verdicts`."""
    predict = click.option(
        "--predict",
        metavar="N",
        multiple=True,
        callback=_read_points,
        help="Predict the cost at this size, such as 1e6 or 10M; for several sizes, at "
        "n=1e6,m=50. May be repeated.",
    )
    at_most = click.option(
        "--at-most",
        metavar="CLASS",
        help='Exit with 1 if growth exceeds a class such as "n log n", or with 3 if '
        "that cannot be decided.",
    )
    return predict(at_most(json_option(picture_options(command))))


def read_sizes(_: click.Context, __: click.Parameter, texts: Sequence[str]) -> Any:
    sizes = []
    for text in texts:
        if not (size := whole_size(text)) or not size.digits:
            raise click.BadParameter(
                f"{text!r} is no size. Give one such as 1e6 or 10k."
            )
        # Each stands alone, so that one option never changes the meaning of another.
        sizes.append(plain(size.value(1024 if size.byte else 1000)))
    return tuple(sizes)


def _read_points(
    context: click.Context, option: click.Parameter, texts: Sequence[str]
) -> Any:
    def point(text: str) -> float | dict[str, float]:
        if "=" not in text:
            size: float = read_sizes(context, option, [text])[0]
            return size
        pairs = [
            pair.partition("=")[::2]
            for pair in re.split(r"[,\s]+(?=[^,=\s]+ ?=)", text)
        ]
        names, sizes = zip(*pairs, strict=True)
        return dict(
            zip(map(str.strip, names), read_sizes(context, option, sizes), strict=True)
        )

    return tuple(map(point, texts))


def show_verdicts(
    results: Sequence[Any],
    *,
    predict: Sequence[float | dict[str, float]] = (),
    at_most: str | None = None,
    as_json: bool = False,
    plot: str | None = None,
    report: str | None = None,
    judgements: Sequence[Judgement] | None = None,
    source: str = "",
) -> int:
    """Print a verdict on each result, and return the status that a bound calls for.

    `judgements`, one for each result, stand in for judging them against `at_most`.
    """
    every = [r if isinstance(r, Unjudged) else try_classify(r) for r in results]
    joint = [one for one in every if isinstance(one, JointVerdict)]
    single = [one for one in every if isinstance(one, Verdict)]
    sizes = [point for point in predict if not isinstance(point, dict)]
    points = [point for point in predict if isinstance(point, dict)]
    if (sizes and joint and not single) or (points and single and not joint):
        raise LeastwiseError(
            "Give --predict a plain size for one size, and each by its name for "
            "several, as in n=1e6,m=50."
        )
    bounds = judgements or [
        _judged(one, at_most) for one in every if at_most is not None
    ]
    crossovers = list(_crossovers(single))
    if as_json:
        print_json(verdicts_document(every, sizes, crossovers, bounds, points))
    else:
        text, notes = verdicts_text(every, sizes, crossovers, bounds, points)
        show(text)
        if notes:
            note("\n".join(["", *notes]))
    if (plot or report) and (len(joint) + bool(single)) != 1:
        raise LeastwiseError(
            "Verdicts on several sizes are drawn one at a time. Measure only one."
            if joint
            else "No series could be judged, so there is nothing to draw."
        )
    asked = [asked_summary(every, sizes, crossovers, bounds, points)] if report else []
    if source:
        asked.append(Summary("", notes=[f"The measurements were read from {source}."]))
    write_pictures(joint or every, plot, report, also=asked)
    outcomes = {bound.outcome for bound in bounds}
    return EXCEEDED if "exceeded" in outcomes else UNDECIDED * ("undecided" in outcomes)


def _judged(one: Verdict | Unjudged, at_most: str) -> Judgement:
    if isinstance(one, Unjudged):
        return Judgement("undecided", at_most, one.reason)
    return judge(one, at_most)


def _crossovers(verdicts: Sequence[Verdict]) -> Iterator[dict[str, Any]]:
    if len(verdicts) > MOST_RIVALS:
        return
    for first, second in permutations(verdicts, 2):
        one, other = first.measurements, second.measurements
        # A tool's file may hold unrelated benchmarks; rivals are run at the same sizes.
        unrelated = one.method.id and one.sizes[0] != other.sizes[0]
        if unrelated or (one.metric, one.unit) != (other.metric, other.unit):
            continue
        size = first.overtakes(second)
        sure = first.conclusive and second.conclusive
        if size is not None and (sure or size <= min(one.sizes[-1], other.sizes[-1])):
            yield {"dearer": first.name, "cheaper": second.name, "above": size}
