"""Further development workloads, so that the noise model is not fitted to a few."""

import bisect
import collections
import copy
import functools
import hashlib
import heapq
import itertools
import math
import pickle
import re
import statistics

import numpy as np
from workloads import (
    Workload,
    ascending_ints,
    float_array,
    float_list,
    hex_words,
    records,
    search_tree,
    shuffled_ints,
    size_itself,
    square_array,
    square_lists,
    two_strands,
)


def text(n):
    return " ".join(hex_words(n))


def sorted_array(n):
    return np.arange(n, dtype=float)


def swap_ends(items):
    items[0], items[-1] = items[-1], items[0]


def digit_sum(number):
    total = 0
    while number:
        number, digit = divmod(number, 3)
        total += digit
    return total


def tree_search(node, key=-1):
    if node is None or node[0] == key:
        return node
    return tree_search(node[1] if key < node[0] else node[2], key)


def guess_root(number):
    low, high = 0, number
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if middle <= number / middle else (low, middle)
    return low


def count_divisors(number):
    return sum(2 for d in range(1, math.isqrt(number) + 1) if number % d == 0)


def staircase_rows(coins):
    rows = 0
    while coins > rows:
        rows += 1
        coins -= rows
    return rows


def best_run(values):
    best = run = 0.0
    for value in values:
        run = max(0.0, run + value - 0.5)
        best = max(best, run)
    return best


def follow_cycle(successors):
    position = 0
    for _ in successors:
        position = successors[position]
    return position


def group_by_prefix(words):
    groups = collections.defaultdict(list)
    for word in words:
        groups[word[:2]].append(word)
    return groups


def merge_sort(values):
    if len(values) < 2:
        return values
    middle = len(values) // 2
    left, right = merge_sort(values[:middle]), merge_sort(values[middle:])
    merged, i, j = [], 0, 0
    while i < len(left) and j < len(right):
        if left[i] <= right[j]:
            merged.append(left[i])
            i += 1
        else:
            merged.append(right[j])
            j += 1
    return merged + left[i:] + right[j:]


def harmonic_sieve(limit):
    counts = [0] * (limit + 1)
    for divisor in range(1, limit + 1):
        for multiple in range(divisor, limit + 1, divisor):
            counts[multiple] += 1
    return counts


def rank_each(items):
    return [bisect.bisect_left(items, item) for item in items]


def sort_by_comparison(values):
    return sorted(values, key=functools.cmp_to_key(lambda a, b: a - b))


def insertion_sort(values):
    for end in range(1, len(values)):
        value, i = values[end], end
        while i and values[i - 1] > value:
            values[i] = values[i - 1]
            i -= 1
        values[i] = value


def build_by_prepending(items):
    built = []
    for item in items:
        built.insert(0, item)
    return built


def running_totals(values):
    return [sum(values[:end]) for end in range(len(values))]


def grow_array(values):
    array = np.empty(0)
    for value in values:
        array = np.append(array, value)
    return array


def common_suffixes(pair):
    first, second = pair
    table = [[0] * (len(second) + 1) for _ in range(len(first) + 1)]
    for i, left in enumerate(first):
        for j, right in enumerate(second):
            if left == right:
                table[i + 1][j + 1] = table[i][j] + 1
    return table


def shortest_paths(rows):
    distances = [row[:] for row in rows]
    for k, through in enumerate(distances):
        for row in distances:
            for j, onward in enumerate(through):
                row[j] = min(row[j], row[k] + onward)
    return distances


def best_slice(values):
    ends = range(len(values) + 1)
    return max(sum(values[i:j]) for i, j in itertools.combinations(ends, 2))


def count_bit_strings(length):
    return sum(1 for _ in itertools.product((0, 1), repeat=length))


def subset_totals(values):
    totals = [0.0]
    for value in values:
        totals += [total + value for total in totals]
    return totals


MORE = [
    Workload("length", "1", float_list, len),
    Workload("swap_ends", "1", ascending_ints, swap_ends),
    Workload("head_mean", "1", float_array, lambda array: array[:8].mean()),
    Workload("range_contains", "1", range, lambda numbers: 5 in numbers),
    Workload("digit_sum", "log n", size_itself, digit_sum),
    Workload("tree_search", "log n", search_tree, tree_search),
    Workload("guess_root", "log n", size_itself, guess_root),
    Workload("bisect_key", "log n", range, lambda r: bisect.bisect(r, 3, key=abs)),
    Workload("count_divisors", "sqrt n", size_itself, count_divisors),
    Workload("staircase_rows", "sqrt n", size_itself, staircase_rows),
    Workload("best_run", "n", float_list, best_run),
    Workload("follow_cycle", "n", shuffled_ints, follow_cycle),
    Workload("group_by_prefix", "n", hex_words, group_by_prefix),
    Workload("make_set", "n", hex_words, set),
    Workload("copy_list", "n", float_list, list),
    Workload("deep_copy", "n", records, copy.deepcopy),
    Workload("pickle_dumps", "n", hex_words, pickle.dumps),
    Workload("find_numbers", "n", text, re.compile(r"\d+").findall),
    Workload("sha256", "n", bytes, hashlib.sha256),
    Workload("numpy_add", "n", float_array, lambda array: array + 1),
    Workload("numpy_std", "n", float_array, np.std),
    Workload("ten_largest", "n", float_list, lambda v: heapq.nlargest(10, v)),
    Workload("merge_sort", "n log n", float_list, merge_sort),
    Workload("harmonic_sieve", "n log n", size_itself, harmonic_sieve),
    Workload("rank_each", "n log n", ascending_ints, rank_each),
    Workload("sort_by_comparison", "n log n", float_list, sort_by_comparison),
    Workload("median", "n log n", float_list, statistics.median),
    Workload("numpy_argsort", "n log n", float_array, np.argsort),
    Workload("insertion_sort", "n^2", float_list, insertion_sort, mutates=True),
    Workload("build_by_prepending", "n^2", ascending_ints, build_by_prepending),
    Workload("running_totals", "n^2", float_list, running_totals),
    Workload("grow_array", "n^2", float_list, grow_array),
    Workload("common_suffixes", "n^2", two_strands, common_suffixes),
    Workload("numpy_outer", "n^2", sorted_array, lambda array: np.outer(array, array)),
    Workload("transpose", "n^2", square_lists, lambda r: list(zip(*r, strict=True))),
    Workload("shortest_paths", "n^3", square_lists, shortest_paths),
    Workload("best_slice", "n^3", float_list, best_slice),
    Workload("numpy_inverse", "n^3", square_array, np.linalg.inv),
    Workload("count_bit_strings", "2^n", size_itself, count_bit_strings),
    Workload("subset_totals", "2^n", float_list, subset_totals),
]
