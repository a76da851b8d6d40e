"""Times whole processes beside the scripts that they replace. Needs Unix.

python -m benchmarks.whole_process
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STATSMODELS = """
import sys, pandas as pd, statsmodels.api as sm
table = pd.read_csv(sys.argv[1])
print(sm.OLS(table["y"], sm.add_constant(table["x"])).fit().summary())
"""
SCIKIT_LEARN = """
import sys, pandas as pd
from sklearn.linear_model import LinearRegression
table = pd.read_csv(sys.argv[1], engine=sys.argv[2])
print(LinearRegression().fit(table[["x"]], table["y"]).coef_)
"""
POLARS = """
import sys, polars as pl
x, y = pl.col("x"), pl.col("y")
slope = pl.cov(x, y) / x.var()
print(pl.scan_csv(sys.argv[1]).select(m=slope, b=y.mean() - slope * x.mean()).collect())
"""
DUCKDB = """
import sys, duckdb
query = "select regr_slope(y, x), regr_intercept(y, x) from read_csv(?)"
print(duckdb.execute(query, [sys.argv[1]]).fetchall())
"""
# A child's peak memory starts from its parent's, so the files are made elsewhere.
WRITE = """
import sys, numpy as np, polars as pl
rng = np.random.default_rng(0)
x = rng.uniform(0, 100, int(sys.argv[2]))
pl.DataFrame({"x": x, "y": 2 * x + rng.normal(0, 5, len(x))}).write_csv(sys.argv[1])
"""
SPOIL = """
import sys
lines = open(sys.argv[1]).readlines()
lines[200_000:700_000:200_000] = ["# paused\\n", "5.5\\n", "# resumed\\n"]
open(sys.argv[1], "w").writelines(lines)
"""


def run(arguments):
    """Return the seconds and the peak megabytes of one Python process."""
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, *arguments], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, arguments)
    unit = 1e6 if sys.platform == "darwin" else 1e6 / 1024
    return time.perf_counter() - started, usage.ru_maxrss / unit


def race(work, rounds, commands):
    results = [[run(command) for command in commands.values()] for _ in range(rounds)]
    for name, runs in zip(commands, zip(*results, strict=True), strict=True):
        seconds, peak = min(runs)
        print(f"| {work} | {name} | {seconds:.2f} s | {peak:.0f} MB |", flush=True)


def main():
    print("| work | program | time | peak memory |\n| --- | --- | --- | --- |")
    starting = {
        "`import leastwise`": ["-c", "import leastwise"],
        "`leastwise --help`": ["-m", "leastwise", "--help"],
        "`import numpy`": ["-c", "import numpy"],
    }
    race("start", 5, starting)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "points.csv")
        ours = {"`leastwise fit`": ["-m", "leastwise", "fit", path]}
        run(["-c", WRITE, path, "40"])
        race("40 rows", 4, ours | {"pandas, statsmodels": ["-c", STATSMODELS, path]})
        run(["-c", WRITE, path, "800000"])
        race(f"{path.stat().st_size / 1e6:.0f} MB CSV", 2, ours)
        run(["-c", SPOIL, path])
        race("the same, with two comments and a short row", 2, ours)
        run(["-c", WRITE, path, "8100000"])
        peers = {
            f"pandas ({engine} engine), scikit-learn": [
                "-c",
                SCIKIT_LEARN,
                path,
                engine,
            ]
            for engine in ("c", "pyarrow")
        }
        peers |= {"Polars": ["-c", POLARS, path], "DuckDB": ["-c", DUCKDB, path]}
        race(f"{path.stat().st_size / 1e6:.0f} MB CSV", 3, ours | peers)


if __name__ == "__main__":
    main()
