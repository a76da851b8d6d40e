import subprocess
import sys
from xml.etree import ElementTree

import matplotlib as mpl
import pytest

import leastwise as lw
from leastwise.report.export import figure, write_figure, write_report
from tests.report.gallery import X, Y, line, timed


@pytest.mark.parametrize(("name", "start"), [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_the_ending_chooses_the_format(tmp_path, name, start):
    write_figure(line(), tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_names_stay_text_in_svg_whatever_the_users_settings(tmp_path):
    name = r"$a$ <b>&\x"
    with mpl.rc_context({"text.usetex": True, "svg.fonttype": "path"}):
        before = dict(mpl.rcParams.copy())
        write_figure(lw.fit({name: X, "y\x07": Y}), tmp_path / "a.svg")
        assert dict(mpl.rcParams.copy()) == before
    assert name in set(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())


@pytest.mark.parametrize("write", [write_figure, write_report])
def test_a_wrong_ending_is_refused_and_the_file_kept(tmp_path, write):
    (data := tmp_path / "data.csv").write_text("x,y")
    with pytest.raises(lw.LeastwiseError, match=r"must end in .*Try 'data\."):
        write(line(), data)
    assert data.read_text() == "x,y"


def test_what_is_no_result_is_refused():
    for wrong in ([], 3, [line(), timed(1)]):
        with pytest.raises(lw.LeastwiseError, match="Cannot draw"):
            figure(wrong)


def test_a_figure_shows_in_a_notebook_without_pyplot_or_numba():
    script = """
import sys, numpy, leastwise as lw
from leastwise.solve.jit import single_job
with single_job():
    fit = lw.fit(*numpy.random.default_rng(0).normal(size=(2, 10**6)))
png = fit.plot()._repr_png_()
print(png[1:4], {"matplotlib.pyplot", "numba", "pandas"} & set(sys.modules))
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True
    )
    assert done.stdout == "b'PNG' set()\n", done.stderr
