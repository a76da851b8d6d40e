"""Score `leastwise.classify` beside big_O and bigocheck on the same recorded series.

    python benchmarks/score_verdicts.py benchmarks/series/held-out.jsonl

Each peer is scored on the minimum, the median and the mean of the repeats, and keeps
whichever serves it best in each row.
"""

import argparse
import contextlib
import json
import time
import warnings
from pathlib import Path

import big_o
import bigocheck
import numpy as np
from trials import print_table

import leastwise as lw
from leastwise.growth.classes import parse_class

STYLES = ("wide", "interleaved", "casual")


def big_o_class(sizes, seconds):
    data = np.array(sizes, dtype=float), np.array(seconds)
    # Some of its fits raise at large sizes. Leaving those out lets it still answer.
    usable = []
    for kind in big_o.complexities.ALL_CLASSES:
        with contextlib.suppress(IndexError):
            kind().fit(*data)
            usable.append(kind)
    fitted = big_o.infer_big_o_class(*data, classes=usable)[0]
    name = type(fitted).__name__
    # big_O has no square root, and fits a free power as "Polynomial".
    return (
        f"n^{max(round(2 * fitted.coeff[1]) / 2, 0)}" if name == "Polynomial" else name
    )


def bigocheck_class(sizes, seconds):
    points = [bigocheck.Measurement(*pair) for pair in zip(sizes, seconds, strict=True)]
    return bigocheck.fit_complexities(points)[1]


def peer_is_right(peer, row, statistic):
    try:
        with warnings.catch_warnings(action="ignore"):
            found = peer(row["sizes"], statistic(row["seconds"], axis=1).tolist())
    except ArithmeticError, np.linalg.LinAlgError:
        return False
    return parse_class(found) == parse_class(row["truth"])


def judge(row):
    """Return a series with what each tool made of it."""
    sizes, seconds, truth = row["sizes"], row["seconds"], row["truth"]
    start = time.process_time()
    verdict = lw.classify(sizes, seconds)
    took = time.process_time() - start
    low, high = lw.classify(sizes[:-2], seconds[:-2]).predict_interval(sizes[-1])
    return row | {
        "right": verdict.best == truth,
        "conclusive": verdict.conclusive,
        "wrong": verdict.conclusive and verdict.best != truth,
        "candidate": truth in verdict.candidates,
        "covers minimum": low <= min(seconds[-1]) <= high,
        "covers median": low <= np.median(seconds[-1]) <= high,
        "width": high / low,
        "took": took,
        "peers": [
            [peer_is_right(peer, row, of) for of in (np.min, np.median, np.mean)]
            for peer in (big_o_class, bigocheck_class)
        ],
    }


def share(rows, key):
    return f"{np.mean([row[key] for row in rows]):.1%}"


def verdict_cells(rows):
    peers = np.mean([row["peers"] for row in rows], axis=0).max(axis=1)
    wrong, conclusive = (sum(row[k] for row in rows) for k in ("wrong", "conclusive"))
    return [
        len(rows),
        share(rows, "right"),
        *(f"{right:.1%}" for right in peers),
        share(rows, "conclusive"),
        f"{wrong} of {conclusive}",
        share(rows, "candidate"),
    ]


def interval_cells(rows):
    median, ninth = np.quantile([row["width"] for row in rows], [0.5, 0.9])
    covers = [share(rows, key) for key in ("covers minimum", "covers median")]
    return [*covers, f"{median:.1f}", f"{ninth:.1f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path, help="as written by record_series.py")
    lines = parser.parse_args().file.read_text().splitlines()
    rows = [judge(json.loads(line)) for line in lines]
    groups = {}
    for machine in dict.fromkeys(row["machine"] for row in rows):
        for style in STYLES:
            groups[f"{style}, {machine}"] = [
                row
                for row in rows
                if (row["style"], row["machine"]) == (style, machine)
            ]
    groups["all"] = rows
    header = ["series", "count", "right", "big_O", "bigocheck", "conclusive"]
    print_table(
        [*header, "of those, wrong", "truth a candidate"],
        [[name, *verdict_cells(group)] for name, group in groups.items()],
    )
    print()
    by_style = {style: [r for r in rows if r["style"] == style] for style in STYLES}
    print_table(
        ["series", "covers minimum", "covers median", "high / low", "9th decile"],
        [
            [k, *interval_cells(group)]
            for k, group in (by_style | {"all": rows}).items()
        ],
    )
    times = [1000 * row["took"] for row in rows[1:]]
    print(f"\nOne verdict: median {np.median(times):.0f} ms, most {max(times):.0f} ms")


if __name__ == "__main__":
    main()
