import gzip
import json
import os
import pickle
import re
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import leastwise as lw
from tests.traps.making import lines_by_label, run, sales, write

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def write_ods(name, rows):
    content = (
        "<office:document-content><office:body><office:spreadsheet>"
        f'<table:table table:name="S">{rows}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", content)
    return name


def write_xlsx(name, rows, shared_string):
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = (
        '<Relationships><Relationship Id="rId1" Type="{}" Target="{}"/></Relationships>'
    )
    sheets = '<sheets><sheet name="S" sheetId="1" r:id="rId1"/></sheets>'
    parts = {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": link.format(f"{kinds}/officeDocument", "xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook {main} xmlns:r="{kinds}">{sheets}</workbook>',
        "xl/_rels/workbook.xml.rels": link.format(
            f"{kinds}/worksheet", "worksheets/sheet1.xml"
        ),
        "xl/worksheets/sheet1.xml": (
            f"<worksheet {main}><sheetData>{rows}</sheetData></worksheet>"
        ),
        "xl/sharedStrings.xml": f"<sst {main}><si><t>{shared_string}</t></si></sst>",
    }
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for part, text in parts.items():
            archive.writestr(part, text)
    return name


def assert_settled_within_limits(path):
    """Expect an answer or a refusal within 10 s of processor time and 3 GB."""
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
        resource.setrlimit(resource.RLIMIT_AS, (3 * 2**30, 3 * 2**30))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    # Each thread reserves address space, so the number of cores must not matter.
    threads = ["LEASTWISE_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"]
    done = run("fit", path, env=dict.fromkeys(threads, "1"), preexec_fn=limit)
    assert done.returncode in (0, 2), done.stderr[-500:]


def test_truncated_kernel_cache_heals():
    path = write("data.csv", ["x,y", "1,2", "2,3", "3,5", "4,6"])
    cache = Path("cache").absolute()
    env = {"NUMBA_CACHE_DIR": str(cache), "LEASTWISE_COMPILE": "always"}
    env |= {"NUMBA_OPT": "0"}  # Only to compile sooner.

    def sizes():
        return {f: f.stat().st_size for f in cache.rglob("*") if f.is_file()}

    assert run("fit", path, "--json", env=env).returncode == 0
    whole = sizes()
    by_size = sorted(whole, key=whole.get)
    for file in by_size[:1] + by_size[-1:]:
        os.truncate(file, whole[file] // 2)
    damaged = sizes()
    done = run("fit", path, "--json", env=env)
    assert done.returncode == 0, done.stderr[-500:]
    assert json.loads(done.stdout)["params"] == pytest.approx({"m": 1.4, "b": 0.5})
    assert not damaged or sizes() != damaged


@linux_only
def test_cell_repeated_90_million_times_in_an_ods_file():
    rows = (
        '<table:table-row table:number-rows-repeated="1000000">'
        '<table:table-cell table:number-columns-repeated="90"'
        ' office:value-type="float" office:value="1"/></table:table-row>'
    )
    assert_settled_within_limits(write_ods("data.ods", rows))


@linux_only
def test_long_string_shared_by_150_000_cells_of_a_workbook():
    numbers = '<row r="{0}"><c r="A{0}"><v>{0}</v></c><c r="B{0}"><v>{1}</v></c></row>'
    text = '<row r="{0}"><c r="C{0}" t="s"><v>0</v></c></row>'
    rows = [numbers.format(i, i * i) for i in range(1, 6)]
    rows += map(text.format, range(6, 150_006))
    assert_settled_within_limits(write_xlsx("data.xlsx", "".join(rows), "a" * 32000))


@linux_only
def test_200_million_blank_lines_in_a_gzipped_file():
    head, blanks = (
        gzip.compress(b"x,y\n1,2\n2,3\n3,5\n"),
        gzip.compress(b"\n" * 10**6),
    )
    Path("data.csv.gz").write_bytes(head + blanks * 200 + gzip.compress(b"4,6\n"))
    assert_settled_within_limits("data.csv.gz")


@linux_only
def test_output_to_a_full_device_fails_without_a_traceback():
    path = write("data.csv", ["x,y", "1,2", "2,3", "3,5", "4,6"])
    with open("/dev/full", "wb") as full:
        done = run("fit", path, stdout=full)
    assert "Traceback" not in done.stderr
    assert re.search("(?i)space|full|writ", done.stderr)
    assert done.returncode not in (0, 1, 3, 70)


def test_redirected_csv_is_utf_8_whatever_the_locale():
    cities = ["Łódź", "東京", "大阪"]
    rows = lines_by_label(dict(zip(cities, [1, 2, 3], strict=True)))
    path = write("data.csv", ["city,x,y", *rows])
    windows = {"PYTHONIOENCODING": "cp1252"}
    done = run("fit", path, "y = m*x + b", "--by", "city", "--csv", env=windows)
    assert done.returncode == 0, done.stderr
    assert [city for city in cities if city in done.stdout] == cities


def test_fit_of_a_large_file_pickles():
    units, cost = sales(60_000, 2)
    fit = lw.fit(
        write("data.csv", ["x,y", *map("{},{}".format, units, cost, strict=False)])
    )
    try:
        copy = pickle.loads(pickle.dumps(fit))
    except TypeError as error:
        pytest.fail(str(error))
    assert copy.predict(50) == pytest.approx(np.polyval(np.polyfit(units, cost, 1), 50))


@pytest.mark.parametrize(
    ("model", "wanted", "unwanted"),
    [
        ("y = a*tanhh(x)", "tanh", r"'tan'"),
        ("y = a*log10(x) + b", "undefined", r"x \+ 1"),
    ],
)
def test_advice_would_not_make_matters_worse(model, wanted, unwanted):
    with pytest.raises(lw.LeastwiseError, match=wanted) as refusal:
        lw.fit([0, 1e-9, 1e-8, 1e-7], [1, 2, 3, 4], model)
    assert not re.search(unwanted, str(refusal.value))
