"""The `leastwise` command: finds the subcommand and turns refusals into statuses."""

import errno
import io
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NoReturn

import click
from click.exceptions import Exit

from leastwise import __version__
from leastwise.cli.output import cannot_print, discard, note
from leastwise.errors import LeastwiseError

COMMANDS = ("fit", "select", "descend", "predict", "measure", "classify", "compare")
BAD_INPUT = 2
FAULT = 70
INTERRUPTED = 130
CLOSED_PIPE = 141


class Commands(click.Group):
    """Imports a command's module only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"leastwise.cli.{cmd_name}").command
        return command

    def main(self, *arguments: Any, **options: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                encoding = stream.encoding if stream.isatty() else "utf-8"
                stream.reconfigure(encoding=encoding, errors="replace")
        # Patterns are ours to expand, and the * of an equation is none.
        return super().main(*arguments, **options, windows_expand_args=False)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _statuses():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _statuses():
            return super().invoke(ctx)


@contextmanager
def _statuses() -> Iterator[None]:
    """End with a status of our own wherever Click's would be 1: a bound exceeded."""
    try:
        yield
    except LeastwiseError as error:
        _end(BAD_INPUT, f"Error: {error}")
    except KeyboardInterrupt:
        _end(INTERRUPTED, "Interrupted.")
    except BrokenPipeError:
        discard(sys.stdout)
        sys.exit(CLOSED_PIPE)
    except click.ClickException, click.Abort, Exit:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            discard(sys.stdout)
            _end(BAD_INPUT, f"Error: {cannot_print(error)}")
        fault = "This is a fault in leastwise itself. Please report it."
        _end(FAULT, traceback.format_exc() + fault)


def _end(status: int, message: str) -> NoReturn:
    note(message)
    sys.exit(status)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="leastwise")
def main() -> None:
    """Fit equations to data, and measure how the cost of code grows.

    \b
    Examples:
      leastwise fit sales.csv
      leastwise fit sales.csv "sales = m*temperature + b" --plot fit.png
      leastwise measure sorts.py:bubble_sort --input random

    Exit status: 0 done, 1 a bound was exceeded, 2 bad input or usage, 3 a bound
    could not be decided.
    """
