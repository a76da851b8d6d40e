import ast
import re
import subprocess
import sys
from pathlib import Path

import leastwise as lw


def test_type_checkers_see_every_public_name():
    source = ast.parse(Path(lw.__file__).read_text("utf-8"))
    declared = {node.name for node in ast.walk(source) if isinstance(node, ast.alias)}
    assert declared == set(lw.__all__)
    assert [getattr(lw, name).__name__ for name in lw.__all__] == lw.__all__


def test_the_reference_lists_every_public_name():
    reference = (Path(__file__).parents[1] / "docs" / "reference.md").read_text("utf-8")
    assert [name for name in lw.__all__ if f"lw.{name}" not in reference] == []


def test_help_needs_no_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "leastwise", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "classify" in result.stdout
    assert "numpy" not in result.stderr


def test_a_fit_shows_only_members_that_the_reference_names():
    reference = (Path(__file__).parents[1] / "docs" / "reference.md").read_text("utf-8")
    section = reference.partition("### Fit\n")[2].partition("\n### ")[0]
    shown = {name for name in dir(lw.fit([1, 2, 3], [2, 3, 5])) if name[0] != "_"}
    assert shown == set(
        re.findall(r"`(\w+)", " ".join(re.findall(r"(?m)^\|.*?\|", section)))
    )
