"""Workloads of two or three sizes to score on. Nothing was tuned on them.

They are of the kind that `several_sizes` describes, and their classes are
model-labelled from the algorithms.
"""

import bisect
import heapq
import random
from collections import Counter

import numpy as np
from several_sizes import Workload

SEED = 7


def floats(count, seed=SEED):
    return np.random.default_rng(seed).random(count).tolist()


def two_lists(n, m):
    return floats(n), floats(m, SEED + 1)


def three_lists(n, m, k):
    return floats(n), floats(m, SEED + 1), floats(k, SEED + 2)


def items_and_capacity(n, W):
    rng = random.Random(SEED)
    return [(rng.randint(1, 3), rng.random()) for _ in range(n)], W


def knapsack(problem):
    items, capacity = problem
    best = [0.0] * (capacity + 4)
    for weight, value in items:
        for room in range(capacity + 3, 3, -1):
            best[room] = max(best[room], best[room - weight] + value)
    return best[-1]


def window(n, k):
    if k > n:
        raise ValueError("The window is longer than the series.")
    return floats(2 * n), k


def moving_maxima(problem):
    values, width = problem
    return [max(values[i : i + width]) for i in range(len(values) // 2)]


def moving_sums(problem):
    values, width = problem
    total, sums = sum(values[:width]), []
    for i in range(len(values) // 2):
        total += values[i + width] - values[i]
        sums.append(total)
    return sums


def edges(V, E):
    rng = random.Random(SEED)
    return V, [(rng.randrange(V), rng.randrange(V), rng.random()) for _ in range(E)]


def degrees(graph):
    count, links = graph
    degree = {node: 0 for node in range(count)}  # noqa: C420
    for one, other, _ in links:
        degree[one] += 1
        degree[other] += 1
    return degree


def adjacency_matrix(graph):
    count, links = graph
    matrix = [[0.0 for _ in range(count)] for _ in range(count)]
    for one, other, weight in links:
        matrix[one][other] = weight
    return matrix


def lightest_first(graph):
    count, links = graph
    used = [False for _ in range(count)]
    for one, other, _ in sorted(links, key=lambda link: link[2]):
        used[one] = used[other] = True
    return used


def neighbours_by_scanning(graph):
    count, links = graph
    return [[b for a, b, _ in links if a == node] for node in range(count)]


def sorted_and_probes(n, m):
    table, probes = two_lists(n, m)
    return sorted(table), probes


def fenwick_updates(pair):
    tree, probes = pair
    steps = 0
    for probe in probes:
        place = 1 + int(probe * len(tree))
        while place:
            steps += 1
            place //= 2
    return steps


def sort_both(pair):
    return sorted(pair[0]), sorted(pair[1])


def sort_then_search(pair):
    table = sorted(pair[0])
    return [bisect.bisect(table, probe) for probe in pair[1]]


def nearest(pair):
    points, centres = pair
    return [min(abs(point - centre) for centre in centres) for point in points]


def triples(pair):
    values, weights = pair
    return sum(a * b < w for a in values for b in weights for w in weights)


def count_both(pair):
    return Counter(round(v, 1) for v in pair[0]) + Counter(round(v, 1) for v in pair[1])


def drain(pair):
    heap = list(pair[1])
    heapq.heapify(heap)
    return [heapq.heappop(heap) * pair[0][0] for _ in pair[1]]


def matrices(n, m, k):
    rng = np.random.default_rng(SEED)
    return rng.random((n, m)).tolist(), rng.random((k, m)).tolist()


def multiply(pair):
    rows, columns = pair
    return [
        [sum(a * b for a, b in zip(r, c, strict=True)) for c in columns] for r in rows
    ]


def pairs_and_scan(lists):
    first, second, third = lists
    return sum(a < b for a in first for b in second) + sum(c > 0.5 for c in third)


def scan_all(lists):
    return [sum(value > 0.5 for value in one) for one in lists]


def two_arrays(n, m):
    return tuple(map(np.array, two_lists(n, m)))


HELD_OUT_SIZES = [
    Workload("knapsack", "n*W", items_and_capacity, knapsack),
    Workload("moving_maxima", "n*k", window, moving_maxima),
    Workload("moving_sums", "n", window, moving_sums),
    Workload("degrees", "V + E", edges, degrees),
    Workload("adjacency_matrix", "V^2 + E", edges, adjacency_matrix),
    Workload("lightest_first", "V + E log E", edges, lightest_first),
    Workload("neighbours_by_scanning", "V*E", edges, neighbours_by_scanning),
    Workload("fenwick_updates", "m log n", sorted_and_probes, fenwick_updates),
    Workload("sort_both", "n log n + m log m", two_lists, sort_both),
    Workload("sort_then_search", "n log n + m log n", two_lists, sort_then_search),
    Workload("nearest", "n*m", two_lists, nearest),
    Workload("triples", "n*m^2", two_lists, triples),
    Workload("count_both", "n + m", two_lists, count_both),
    Workload("drain", "m log m", two_lists, drain),
    Workload("compare_all", "n*m", two_arrays, lambda p: (p[0][:, None] < p[1]).sum()),
    Workload("join_arrays", "n + m", two_arrays, lambda p: np.exp(np.concatenate(p))),
    Workload("first_only", "n", two_lists, lambda p: [v + len(p[1]) for v in p[0]]),
    Workload("multiply", "n*m*k", matrices, multiply),
    Workload("pairs_and_scan", "n*m + k", three_lists, pairs_and_scan),
    Workload("scan_all", "n + m + k", three_lists, scan_all),
]
