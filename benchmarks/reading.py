"""Times a fit from each kind of file, beside pandas reading that file and no more.

    python -m benchmarks.reading [ROWS]

Both are warm, and each time is the best of three.
"""

import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

import leastwise as lw
from leastwise.solve.jit import compiler


def without_units(path):
    cells = pd.read_csv(path)
    return [cells[name].str.slice(0, -3).astype(float) for name in "xy"]


def kinds(rows):
    """Yield each file's name and text, and how pandas gets its numbers."""
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 2e6, rows)
    table = pd.DataFrame({"x": x, "y": rng.normal(3 * x + 1e4, 1000)}).round(2)

    def lines(form):
        return "x,y\n" + "".join(map(form.format, table.x, table.y, strict=False))

    yield "plain CSV", lines("{:.2f},{:.2f}\n"), pd.read_csv
    yield (
        "thousands separators",
        lines('"{:,.2f}","{:,.2f}"\n'),
        lambda path: pd.read_csv(path, thousands=","),
    )
    yield "units in the cells", lines("{:.2f} kg,{:.2f} ms\n"), without_units
    table["site"] = rng.choice(["north", "south", "east"], rows)
    yield "JSON records", table.to_json(orient="records"), pd.read_json
    yield (
        "JSON Lines",
        table.to_json(orient="records", lines=True),
        lambda path: pd.read_json(path, lines=True),
    )
    wide = pd.DataFrame(rng.normal(size=(rows // 1000, 5000)).round(4)).add_prefix("c")
    wide = wide.rename(columns={"c0": "x", "c1": "y"})
    yield f"{len(wide):,} rows of 5,000 columns", wide.to_csv(index=False), pd.read_csv


def seconds(read, path):
    return min(timeit.repeat(lambda: read(path), "gc.enable()", number=1, repeat=3))


def main(rows):
    compiler.on = compiler.waits = True
    print("| file | leastwise | pandas | times its time |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table")
        for name, text, peer in kinds(rows):
            path.write_text(text)
            ours = seconds(lambda path: lw.fit(path, "y ~ x").params, path)
            theirs = seconds(peer, path)
            times = f"{ours * 1e3:,.0f} ms | {theirs * 1e3:,.0f} ms"
            print(f"| {name} | {times} | {ours / theirs:.1f} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
