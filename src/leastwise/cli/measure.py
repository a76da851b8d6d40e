"""`leastwise measure`: run code at several sizes and say how its cost grows."""

from itertools import product
from typing import TYPE_CHECKING, Any

import click

from leastwise.cli.output import save_option
from leastwise.cli.verdicts import read_sizes, show_verdicts, verdict_options
from leastwise.errors import LeastwiseError

if TYPE_CHECKING:
    from leastwise.growth.bound import Judgement
    from leastwise.measuring.measure import Experiment
    from leastwise.measuring.measurements import Measurements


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
    help="What the function is called with: n, random, sorted, reversed, floats, "
    "words, text, array, matrix, or your own function of n. May be repeated.",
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
    type=click.Choice(["time", "memory", "steps", "instructions"]),
    default="time",
    show_default=True,
    help="Seconds, peak bytes, executed lines, or instructions (needs Valgrind).",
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

    from leastwise.growth.complexity import verdict_on
    from leastwise.measuring.measurements import save_series

    experiments = _experiments(functions, inputs, commands, setup, options)
    series, judgements, trouble = _run(experiments, at_most)
    try:
        alone = len(series) == 1 and not trouble and at_most is None
        show_verdicts(
            [verdict_on(series[0])] if alone else series,
            predict=predict,
            as_json=as_json,
            plot=plot,
            report=report,
            judgements=None if trouble else judgements,
        )
    finally:
        if save:
            save_series(series, save)
    if trouble:
        raise trouble


def _run(
    experiments: list["Experiment"], at_most: str | None
) -> tuple[list["Measurements"], list["Judgement"], BaseException | None]:
    """Measure each in turn; return what there is, and whatever cut that short."""
    from leastwise.growth.complexity import find_growth
    from leastwise.growth.guard import check_bound
    from leastwise.report.guard_text import with_costs

    series: list[Measurements] = []
    judgements: list[Judgement] = []
    try:
        for experiment in experiments:
            if at_most is None:
                series.append(find_growth(experiment))
            else:
                finding = check_bound(experiment, at_most)
                series.append(finding.measurements)
                judgements.append(with_costs(finding.measurements, finding.judgement))
            if series[-1].method.interrupted:
                raise KeyboardInterrupt
    except (KeyboardInterrupt, LeastwiseError) as trouble:
        if not series:
            raise
        return series, judgements, trouble
    return series, judgements, None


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
) -> list["Experiment"]:
    from leastwise.measuring.command import Command
    from leastwise.measuring.measure import Experiment, name_of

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
        Experiment.of(func, make, {**options, "name": given or name})  # type: ignore[typeddict-item]
        for func, make, name in plans
    ]
