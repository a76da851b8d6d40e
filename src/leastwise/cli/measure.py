"""`leastwise measure`: run code at several sizes and say how its cost grows."""

import ast
import re
import sys
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import click

from leastwise.cli.output import save_option
from leastwise.cli.verdicts import EXCEEDED, read_sizes, show_verdicts, verdict_options
from leastwise.errors import LeastwiseError
from leastwise.measuring.inputs import INPUTS
from leastwise.measuring.metrics import MEASURABLE
from leastwise.wording import listed
lazy from leastwise.growth.bound import Judgement
lazy from leastwise.growth.complexity import experiment_for, growth_of
lazy from leastwise.growth.guard import check_bound
lazy from leastwise.growth.verdict import Unjudged
lazy from leastwise.measuring.experiment import Experiment, name_of
lazy from leastwise.measuring.measurements import Measurements, save_series
lazy from leastwise.measuring.probes.shell import Command
lazy from leastwise.measuring.sweeps import apart
lazy from leastwise.report.guard_text import evidence_of


def _listed_sizes(
    context: click.Context, option: click.Parameter, text: str | None
) -> Any:
    if text is None:
        return None
    if text.replace(" ", "").partition(",")[2].startswith("0"):
        raise click.BadParameter("Commas separate sizes: write 1000,2000 or 1k,2k.")
    return read_sizes(context, option, text.replace(",", " ").split())


@click.command("measure")
@click.argument("functions", metavar="[FILE.py:FUNCTION]...", nargs=-1)
@click.option(
    "--input",
    "inputs",
    metavar="NAME|FILE.py:FUNCTION",
    multiple=True,
    help=f"What the function is called with: {', '.join(INPUTS)}, "
    "or your own function of n. May be repeated.",
)
@click.option(
    "--command",
    "commands",
    metavar="TEXT",
    multiple=True,
    help="Measure a shell command instead. {n} is the size, {file} a temporary file, "
    "{dir} a temporary folder and {seed} the seed. May be repeated.",
)
@click.option(
    "--setup", metavar="TEXT", help="A shell command to run, untimed, before each run."
)
@click.option(
    "--metric",
    type=click.Choice([metric.name for metric in MEASURABLE]),
    default="time",
    show_default=True,
    help="Elapsed or processor seconds, peak bytes, executed lines, or instructions "
    "(needs Valgrind).",
)
@click.option(
    "--budget",
    type=float,
    metavar="SECONDS",
    help="Time to spend in all.  [default: 10 for each series]",
)
@click.option(
    "--sizes",
    metavar="N,N,...",
    callback=_listed_sizes,
    help="The sizes, such as 1k,2k,4k,8k,16k.  [default: found from the budget]",
)
@click.option(
    "--search",
    is_flag=True,
    help="Look for the family of inputs on which the function grows fastest, and "
    "judge that. The default budget is then 30 s.",
)
@click.option(
    "--example",
    "examples",
    metavar="LITERAL",
    multiple=True,
    help="A real input for the search to take apart: text, or in Python's notation a "
    "list of numbers or bytes. May be repeated.",
)
@click.option("--seed", default=0, show_default=True, help="The seed of the inputs.")
@click.option(
    "--isolate/--no-isolate",
    default=True,
    help="Run the function in a worker process with caps on time and memory.  "
    "[default: isolate]",
)
@click.option(
    "--max-memory",
    type=float,
    metavar="BYTES",
    help="The worker's cap on memory, such as 8e9.  [default: 4e9, or half of RAM]",
)
@click.option("--name", help="What to call the series.  [default: the function's name]")
@click.option(
    "--progress/--no-progress",
    default=None,
    help="Show a progress bar.  [default: on a terminal]",
)
@save_option
@verdict_options
def command(
    functions: tuple[str, ...],
    inputs: tuple[str, ...],
    commands: tuple[str, ...],
    setup: str | None,
    search: bool,
    examples: tuple[str, ...],
    save: str | None,
    predict: tuple[float, ...],
    at_most: str | None,
    as_json: bool,
    plot: str | None,
    report: str | None,
    **options: Any,
) -> None:
    """Run a function or a command at several sizes, and say how its cost grows.

    \b
    Examples:
      leastwise measure sorts.py:bubble_sort --input random
      leastwise measure sorts.py:bubble_sort sorts.py:quick_sort --input random
      leastwise measure parser.py:parse --input parser.py:make --at-most "n log n"
      leastwise measure --command 'sort {file}' --setup 'seq {n} | shuf > {file}'

    Each function is measured on each input. What the code prints is discarded.
    Ctrl-C stops early and shows what has been measured.
    """
    _check_usage(functions, inputs, commands, setup)

    experiments = _experiments(
        functions, inputs, commands, setup, options, search, examples
    )
    given = list(map(_example, examples)) if search else None
    results: list[Any] = []
    judgements: list[Judgement] = []
    with suppress(KeyboardInterrupt):
        for experiment in experiments:
            result, judgement = _run(
                experiment, at_most, given, alone=len(experiments) == 1
            )
            results.append(result)
            judgements += [judgement] if judgement else []
            if result.measurements.method.interrupted:
                break
    if not results:
        raise KeyboardInterrupt
    series = [one.measurements for one in results if one.measurements.sizes]
    try:
        status = show_verdicts(
            results,
            predict=predict,
            as_json=as_json,
            plot=plot,
            report=report,
            judgements=judgements,
        )
    finally:
        if save and series:
            save_series(apart(series), save)
    if len(results) < len(experiments) or results[-1].measurements.method.interrupted:
        raise KeyboardInterrupt
    failed = [
        one.name
        for one in results
        if isinstance(one, Unjudged) and not one.measurements.sizes
    ]
    if failed and status != EXCEEDED:
        raise LeastwiseError(f"Could not measure {listed(failed)}.")
    sys.exit(status)


def _run(
    experiment: Experiment,
    at_most: str | None,
    examples: list[Any] | None,
    alone: bool,
) -> tuple[Any, Judgement | None]:
    """Measure one series. Among several, one that cannot be measured stops no other."""
    try:
        if at_most is None:
            return growth_of(experiment, examples, strict=alone), None
        ruling = check_bound(experiment, at_most, examples)
    except LeastwiseError as error:
        if alone:
            raise
        failed = Unjudged(Measurements((), (), name=experiment.name), str(error))
        return failed, Judgement("undecided", at_most, str(error)) if at_most else None
    judgement = ruling.judgement
    if not judgement.passed:
        judgement = replace(judgement, evidence=evidence_of(ruling))
    if ruling.verdict is None:
        assert isinstance(ruling.measurements, Measurements)
        return Unjudged(ruling.measurements, judgement.message), judgement
    return ruling.verdict, judgement


def _example(text: str) -> Any:
    """Read `[3, 1, 2]` and `b'ab'` as Python does; quote a text that looks like one."""
    if re.fullmatch(r"\[[-+\d.,e\s]*\]|b?(['\"]).*\1", text, re.DOTALL):
        with suppress(SyntaxError, ValueError):
            return ast.literal_eval(text)
    return text


def _check_usage(
    functions: tuple[str, ...],
    inputs: tuple[str, ...],
    commands: tuple[str, ...],
    setup: str | None,
) -> None:
    if not functions and not commands:
        raise click.UsageError("Give FILE.py:FUNCTION, or a program with --command.")
    if functions and not inputs:
        raise click.UsageError(
            "Say what the function is called with: --input random, another built-in "
            "input (see --help), or --input FILE.py:FUNCTION for your own."
        )
    if inputs and not functions:
        raise click.UsageError("--input is for functions; a command takes --setup.")
    if setup and not commands:
        raise click.UsageError("--setup is for --command; a function takes --input.")


def _experiments(
    functions: tuple[str, ...],
    inputs: tuple[str, ...],
    commands: tuple[str, ...],
    setup: str | None,
    options: Any,
    search: bool,
    examples: tuple[str, ...],
) -> list[Experiment]:
    def distinct(one: str, among: tuple[str, ...]) -> str:
        clashes = sum(name_of(other) == name_of(one) for other in among) > 1
        return one if clashes else name_of(one)

    plans: list[tuple[Any, Any, str]] = [
        (
            func,
            make,
            distinct(func, functions)
            + f" on {distinct(make, inputs)}" * (len(inputs) > 1),
        )
        for func, make in product(functions, inputs)
    ]
    plans += [(Command(text, setup or ""), None, text) for text in commands]
    if (budget := options.pop("budget")) is not None:
        options["budget"] = budget / len(plans)
    given = options.pop("name")
    if given and len(plans) > 1:
        raise click.UsageError("--name names one series; leave it out for several.")
    return [
        experiment_for(func, make, {**options, "name": given or name}, search, examples)  # type: ignore[typeddict-item]
        for func, make, name in plans
    ]
