"""Times `leastwise fit` on 40 rows, whole process, beside pandas with statsmodels.

Run: python -m benchmarks.small_file
"""

import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 7
PEER = """
import sys, pandas as pd, statsmodels.api as sm
table = pd.read_csv(sys.argv[1])
print(sm.OLS(table["y"], sm.add_constant(table["x"])).fit().summary())
"""


def seconds(arguments):
    started = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - started


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "small.csv")
        rows = (f"{x},{2 * x + random.gauss(0, 5):.2f}\n" for x in range(40))
        path.write_text("x,y\n" + "".join(rows))
        commands = ["-m", "leastwise", "fit", path], ["-c", PEER, path]
        rounds = [[seconds(command) for command in commands] for _ in range(ROUNDS)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    print(f"leastwise fit           {ours:.2f} s")
    print(f"pandas and statsmodels  {theirs:.2f} s, {theirs / ours:.1f} times as long")


if __name__ == "__main__":
    main()
