"""Times the first fits of a new process, with the cache of kernels full and empty.

Run: python -m benchmarks.first_call
"""

import os
import subprocess
import sys
import tempfile

SCRIPT = """
import time, numpy as np, leastwise as lw
rows, width, times = {}
x = np.random.default_rng(0).normal(size=(rows, width))
y = x.sum(axis=1) + np.random.default_rng(1).normal(size=rows)
x = x[:, 0].copy() if width == 1 else x
fit = {}
start = time.perf_counter()
for _ in range(times):
    fit()
print(time.perf_counter() - start)
"""
OURS = "lambda lw_fit=lw.fit: lw_fit(x, y).params"
NUMPY = (
    "lambda: np.polyfit(x, y, 1) if width == 1 else "
    "np.linalg.lstsq(np.column_stack([np.ones(rows), x]), y)"
)
WORK = {
    "a line, 100 points": (100, 1, 1),
    "1,000 such lines": (100, 1, 1_000),
    "a line, 2×10^6 points": (2_000_000, 1, 1),
    "10^5 × 20": (100_000, 20, 1),
    "10^6 × 30": (1_000_000, 30, 1),
}


def seconds(work, call=OURS, *, empty=False, **settings):
    def once():
        with tempfile.TemporaryDirectory() as folder:
            cache = {"NUMBA_CACHE_DIR": folder} if empty else {}
            command = [sys.executable, "-c", SCRIPT.format(work, call)]
            return float(
                subprocess.check_output(command, env=os.environ | settings | cache)
            )

    return min(once() for _ in range(3))


def main():
    print("| work | default | empty cache | never compiled | always compiled | NumPy |")
    print("| --- " * 6 + "|")
    for name, work in WORK.items():
        always = seconds(work, LEASTWISE_COMPILE="always")
        never = seconds(work, LEASTWISE_COMPILE="never")
        times = (
            seconds(work),
            seconds(work, empty=True),
            never,
            always,
            seconds(work, NUMPY),
        )
        print(
            "|",
            name,
            "|",
            " | ".join(f"{1e3 * t:.3g} ms" for t in times),
            "|",
            flush=True,
        )


if __name__ == "__main__":
    main()
