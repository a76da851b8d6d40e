import inspect

import click
from click.testing import CliRunner

from leastwise import read_table
from leastwise.cli.reading import reading_options


def test_every_keyword_of_read_table_has_an_option_and_only_given_ones_pass():
    received = []

    @click.command()
    @reading_options
    @click.argument("file")
    def command(file, reading):
        received.append((file, reading))

    CliRunner().invoke(command, ["t.csv", "--date-order", "DMY", "--no-header"])
    assert received == [("t.csv", {"date_order": "dmy", "header": False})]
    keywords = set(inspect.signature(read_table).parameters) - {"path"}
    assert {option.name for option in command.params} == keywords | {
        "file",
        "no_missing",
    }
