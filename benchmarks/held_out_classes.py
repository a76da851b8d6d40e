"""Programs to score on, whose class caches or a costly linear part make hard to see.

The classes are model-labelled from the algorithms.
"""

import json
import random
from collections import Counter
from datetime import date
from decimal import Decimal

import numpy as np
from further_guards import (
    SEED,
    appointments,
    coordinates,
    dependencies,
    ledger,
    points_of,
    scores,
    signal,
    trie_words,
)
from workloads import Workload


def json_events(n):
    rng = random.Random(SEED)
    return [json.dumps({"at": rng.random(), "kind": f"k{i % 9}"}) for i in range(n)]


def timeline(lines):
    return sorted(map(json.loads, lines), key=lambda event: event["at"])


def median_gap(lines):
    points = points_of(lines)
    points.sort()
    return points[len(points) // 2] - points[0]


def block_minima(values):
    step = int(len(values) ** 0.5)
    return [min(values[i : i + step]) for i in range(len(values))]


def square_matrix(n):
    return np.random.default_rng(SEED).random((n, n))


def word_sets(n):
    words = trie_words(2 * n)
    return set(words[:n]), set(words[n:])


HELD_OUT_CLASSES = [
    Workload("timeline", "n log n", json_events, timeline),
    Workload(
        "event_kinds",
        "n",
        json_events,
        lambda v: Counter(json.loads(e)["kind"] for e in v),
    ),
    Workload("median_gap", "n log n", scores, median_gap),
    Workload("best_score", "n", scores, lambda lines: max(points_of(lines))),
    Workload(
        "sorted_days",
        "n log n",
        appointments,
        lambda v: sorted(map(date.fromisoformat, v)),
    ),
    Workload(
        "sorted_amounts", "n log n", ledger, lambda v: sorted(Decimal(a) for a in v)
    ),
    Workload("union_of_words", "n", word_sets, lambda sets: sets[0].union(sets[1])),
    Workload("difference", "n", word_sets, lambda sets: sets[0] - sets[1]),
    Workload("copy_pairs", "n", coordinates, list),
    Workload("copy_dict", "n", dependencies, dict),
    Workload("block_minima", "n^1.5", lambda n: signal(n).tolist(), block_minima),
    Workload(
        "sort_columns", "n^2 log n", square_matrix, lambda a: np.argsort(a, axis=1)
    ),
    Workload("solve", "n^3", square_matrix, lambda a: np.linalg.solve(a, a)),
    Workload("determinant", "n^3", square_matrix, np.linalg.slogdet),
]
