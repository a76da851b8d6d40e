"""The options that ask a fit for a derived value, an inverse or a test."""

import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

import click

from leastwise.cli.output import note, print_json
from leastwise.errors import LeastwiseWarning
lazy from leastwise.inference.result import Fit
lazy from leastwise.report.answers import answers_summary
lazy from leastwise.report.summary import Summary

_OPTIONS = (
    click.option(
        "--derive",
        metavar="EXPRESSION",
        multiple=True,
        help="Estimate a function of the parameters, such as 'log(2)/k'.",
    ),
    click.option(
        "--inverse",
        metavar="Y",
        type=float,
        multiple=True,
        help="Find the x that gives this reading.",
    ),
    click.option(
        "--replicates",
        metavar="N",
        type=click.IntRange(0),
        default=1,
        help="With --inverse: how many readings Y is the mean of; 0 if it is exact.",
    ),
    click.option(
        "--at",
        metavar="NAME=VALUE",
        multiple=True,
        help="With --inverse: another predictor, or the reading's weights= or sigma=.",
    ),
    click.option(
        "--between",
        metavar="LOW HIGH",
        type=float,
        nargs=2,
        help="With --inverse: where to look.",
    ),
    click.option(
        "--test",
        metavar="CLAIM",
        multiple=True,
        help="Test a claim such as 'a = b'. Several are tested together.",
    ),
    click.option(
        "--method",
        type=click.Choice(["profile", "tangent"]),
        default="profile",
        help="Whether intervals follow the likelihood, or are symmetric.",
    ),
)


class Questions(NamedTuple):
    """What was asked."""

    derive: tuple[str, ...]
    inverse: tuple[float, ...]
    replicates: int
    at: tuple[str, ...]
    between: tuple[float, float] | None
    test: tuple[str, ...]
    method: str

    @property
    def any(self) -> bool:
        """Whether there is anything to answer."""
        return bool(self.derive or self.inverse or self.test)

    def answers(self, fit: Fit, level: float) -> list[Summary]:
        """Return a summary of the answers, if anything was asked."""
        if not self.inverse and (self.replicates != 1 or self.at or self.between):
            raise click.UsageError(
                "--replicates, --at and --between go with --inverse."
            )
        if not self.any:
            return []
        at = {
            name: value for name, _, value in (text.partition("=") for text in self.at)
        }
        amounts = {
            keyword: click.FLOAT(at.pop(keyword))
            for keyword in ("weights", "sigma")
            if keyword in at and keyword not in fit.model.predictors
        }
        with warnings.catch_warnings():
            # Each warning is also among the estimate's notes.
            warnings.simplefilter("ignore", LeastwiseWarning)
            inverses = [
                fit.inverse(
                    y, self.replicates or None, at=at, between=self.between, **amounts
                )
                for y in self.inverse
            ]
        derived = [fit.derive(text) for text in self.derive]
        test = fit.test(*self.test) if self.test else None
        return [answers_summary(derived, inverses, test, level, self.method)]


def question_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options; pass them as one argument, `questions`."""

    @wraps(command)
    def gathered(*arguments: Any, **options: Any) -> Any:
        asked = Questions(*(options.pop(name) for name in Questions._fields))
        return command(*arguments, questions=asked, **options)

    decorated: Callable[..., Any] = gathered
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def print_summaries(summaries: list[Summary]) -> None:
    """Print several summaries as one JSON document, and their notes apart."""
    documents = [summary.to_dict() for summary in summaries]
    notes = [text for document in documents for text in document["notes"]]
    print_json({k: v for each in documents for k, v in each.items()} | {"notes": notes})
    for text in notes:
        note(text)
