"""The `leastwise` command: finds the subcommand and turns refusals into statuses."""

import io
import sys
import traceback
from importlib import import_module
from typing import Any

import click
from click.exceptions import Exit

from leastwise import __version__
from leastwise.errors import LeastwiseError

COMMANDS = ("fit", "select", "descend", "predict", "measure", "classify", "compare")
BAD_INPUT = 2
FAULT = 70
INTERRUPTED = 130


class Commands(click.Group):
    """Imports a command's module only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"leastwise.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        # A pipe on Windows cannot carry every sign that a summary uses.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")
        try:
            return super().invoke(ctx)
        except LeastwiseError as error:
            click.echo(f"Error: {error}", err=True)
            sys.exit(BAD_INPUT)
        except KeyboardInterrupt:
            # Click's own status for this is 1, which here means a bound exceeded.
            click.echo("Interrupted.", err=True)
            sys.exit(INTERRUPTED)
        except (click.ClickException, click.Abort, Exit, BrokenPipeError):
            raise
        except Exception:
            traceback.print_exc()
            click.echo(
                "This is a fault in leastwise itself. Please report it.", err=True
            )
            sys.exit(FAULT)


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
