"""Times pictures of fits: python benchmarks/picture_speed.py"""

import io
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

import leastwise as lw


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main():
    random = np.random.default_rng(0)
    x = random.normal(size=10**6)
    y = 2 * x + random.normal(size=len(x))
    large, small = lw.fit(x, y), lw.fit(x[:40], y[:40])
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "report.html"
        jobs = {
            "a million rows to PNG": lambda: large.plot().savefig(io.BytesIO()),
            "40 rows to PNG": lambda: small.plot().savefig(io.BytesIO()),
            "report of a million rows": lambda: lw.write_report(large, page),
            "animation of a descent": lw.descend(x[:40], y[:40]).animate,
        }
        for name, work in jobs.items():
            first, *later = (seconds(work) for _ in range(4))
            print(f"{name}: first {first:.2f} s, then {median(later):.2f} s")
        print(f"the report holds {page.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
