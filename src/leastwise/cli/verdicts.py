"""The output of `classify` and `measure`: text or JSON, pictures and a status."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import TYPE_CHECKING, Any

import click

from leastwise.cli.output import (
    F,
    json_option,
    note,
    picture_options,
    print_json,
    show,
    write_pictures,
)
from leastwise.sizes import plain, whole_size

if TYPE_CHECKING:
    from leastwise.growth.bound import Judgement
    from leastwise.growth.verdict import Unjudged, Verdict
    from leastwise.measuring.measurements import Measurements

EXCEEDED = 1
UNDECIDED = 3
#: Among more series than this, who overtakes whom is only clutter.
MOST_RIVALS = 4


def verdict_options(command: F) -> F:
    """Add --predict, --at-most, --json, --plot and --report, for `show_verdicts`."""
    predict = click.option(
        "--predict",
        metavar="N",
        multiple=True,
        callback=read_sizes,
        help="Predict the cost at this size, such as 1e6 or 10M. May be repeated.",
    )
    at_most = click.option(
        "--at-most",
        metavar="CLASS",
        callback=_read_class,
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


def _read_class(_: click.Context, __: click.Parameter, text: str | None) -> str | None:
    if text is None:
        return None
    from leastwise.growth.classes import parse_class

    return str(parse_class(text))


def show_verdicts(
    results: Sequence["Verdict | Unjudged | Measurements"],
    *,
    predict: Sequence[float] = (),
    at_most: str | None = None,
    as_json: bool = False,
    plot: str | None = None,
    report: str | None = None,
    judgements: Sequence["Judgement"] | None = None,
) -> int:
    """Print every verdict, and return the status that a bound calls for.

    `judgements`, one for each result, stand in for judging them against `at_most`.
    """
    from leastwise.errors import LeastwiseError
    from leastwise.growth.classify import try_classify
    from leastwise.growth.verdict import Unjudged

    every = [r if isinstance(r, Unjudged) else try_classify(r) for r in results]
    verdicts = [one for one in every if not isinstance(one, Unjudged)]
    bounds = judgements or [_judged(one, at_most) for one in every if at_most]
    crossovers = list(_crossovers(verdicts))
    if as_json:
        series = [
            one.to_dict() if isinstance(one, Unjudged) else one.to_dict(predict)
            for one in every
        ]
        for entry, bound in zip(series, bounds, strict=False):
            entry["at_most"] = {
                "bound": bound.bound,
                "outcome": bound.outcome,
                "message": "\n\n".join([bound.message, *bound.details]),
            }
        print_json({"series": series, "crossovers": crossovers})
    else:
        from leastwise.report.verdict_list import verdicts_text

        text, notes = verdicts_text(every, predict, crossovers, bounds)
        show(text)
        if notes:
            note("\n".join(["", *notes]))
    if (plot or report) and not verdicts:
        raise LeastwiseError("No series could be judged, so there is nothing to draw.")
    write_pictures(every[0] if len(every) == 1 else every, plot, report)
    outcomes = {bound.outcome for bound in bounds}
    return EXCEEDED if "exceeded" in outcomes else UNDECIDED * ("undecided" in outcomes)


def _judged(one: "Verdict | Unjudged", at_most: str) -> "Judgement":
    from leastwise.growth.bound import Judgement, judge
    from leastwise.growth.verdict import Unjudged

    if isinstance(one, Unjudged):
        return Judgement("undecided", at_most, one.reason)
    return judge(one, at_most)


def _crossovers(verdicts: Sequence["Verdict"]) -> Iterator[dict[str, Any]]:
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
