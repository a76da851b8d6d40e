"""Times the first fits of a new process, with the cache of kernels full and empty.

Run: python -m benchmarks.first_call
"""

import compileall
import os
import subprocess
import sys
import tempfile
from typing import NamedTuple

import leastwise as lw

SCRIPT = """
import time, numpy as np, leastwise as lw
rng, fit = np.random.default_rng(0), lw.fit
{data}
start = time.perf_counter()
for _ in range({times}):
    {call}
print(time.perf_counter() - start)
"""


class Work(NamedTuple):
    """Code that makes the data, ours that fits them, and the peer's."""

    data: str
    call: str
    peer: str
    times: int = 1


def line(rows, times=1):
    data = f"x = rng.normal(size={rows}); y = rng.normal(x)"
    return Work(data, "fit(x, y).params", "np.polyfit(x, y, 1)", times)


def columns(rows, width):
    data = f"x = rng.normal(size=({rows}, {width})); y = rng.normal(x.sum(axis=1))"
    peer = "np.linalg.lstsq(np.column_stack([np.ones(len(x)), x]), y)"
    return Work(data, "fit(x, y).params", peer)


def decays(count, rows):
    data = (
        "from scipy.optimize import curve_fit\n"
        "f = lambda x, a, k, c: a * np.exp(-k * x) + c\n"
        f"x = np.tile(np.linspace(0, 10, {rows}), ({count}, 1))\n"
        f"g = np.arange({count}).repeat({rows})\n"
        f"y = rng.normal(f(x, 5, rng.uniform(0.4, 1, ({count}, 1)), 2), 0.1)"
    )
    call = f"fit(x.ravel(), y.ravel(), 'decay'{', by=g' * (count > 1)})"
    return Work(data, call, "[curve_fit(f, *xy, [4, 1, 1]) for xy in zip(x, y)]")


WORK = {
    "a line, 100 points": line(100),
    "1,000 such lines": line(100, 1_000),
    "a line, 2×10^6 points": line(2_000_000),
    "10^5 × 20": columns(100_000, 20),
    "10^6 × 30": columns(1_000_000, 30),
    "a decay, 100 points": decays(1, 100),
    "by=, 10^4 decays of 50 points": decays(10_000, 50),
    "by=, 10^5 such decays": decays(100_000, 50),
}


def seconds(work, *, empty=False, **settings):
    def once():
        with tempfile.TemporaryDirectory() as folder:
            cache = {"NUMBA_CACHE_DIR": folder} if empty else {}
            command = [sys.executable, "-c", SCRIPT.format(**work._asdict())]
            return float(
                subprocess.check_output(command, env=os.environ | settings | cache)
            )

    return min(once() for _ in range(5))


def main():
    # As pip does, even where Python is told to write no bytecode.
    compileall.compile_dir(lw.__path__[0], quiet=1)
    print("| work | default | empty cache | never compiled | always compiled | peer |")
    print("| --- " * 6 + "|")
    for name, work in WORK.items():
        always = seconds(work, LEASTWISE_COMPILE="always")
        never = seconds(work, LEASTWISE_COMPILE="never")
        times = (
            seconds(work),
            seconds(work, empty=True),
            never,
            always,
            seconds(work._replace(call=work.peer)),
        )
        print(
            "|",
            name,
            "|",
            " | ".join(f"{1e3 * t:,.{int(t < 0.1)}f} ms" for t in times),
            "|",
            flush=True,
        )


if __name__ == "__main__":
    main()
