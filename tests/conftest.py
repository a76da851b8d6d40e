import os
from pathlib import Path

import pytest

DEFAULT_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data, which is read in place and never committed."""
    folder = Path(os.environ.get("LEASTWISE_DATA", DEFAULT_DATA))
    if not folder.is_dir():
        reason = "the public data are absent; set LEASTWISE_DATA to their folder"
        if os.environ.get("LEASTWISE_REQUIRE_ALL"):
            pytest.fail(reason)
        pytest.skip(reason)
    return folder


@pytest.fixture(autouse=True, scope="session")
def compiling_in_place():
    """Keep tests repeatable: none runs half of its kernels while the rest compile."""
    from leastwise.solve.jit import compiler

    compiler.waits = True


@pytest.fixture(params=["numpy", "compiled"])
def each_engine(request, monkeypatch):
    """Run the test with the kernels as NumPy, and again as machine code."""
    from leastwise.solve.jit import compiler

    monkeypatch.setattr(compiler, "on", request.param == "compiled")
    monkeypatch.setattr(compiler, "allowed", request.param == "compiled")
