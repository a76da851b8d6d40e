"""Workloads that are scored and never tuned on.

They were written, with their classes, before any of them was timed. To improve the
classifier or the measuring, add to `more_workloads.py` and leave these alone.
"""

import base64
import collections
import csv
import heapq
import io
import itertools
import json
import math
import zlib

import numpy as np
from workloads import (
    SEED,
    Workload,
    ascending_ints,
    float_array,
    float_list,
    hex_words,
    int_dict,
    records,
    shuffled_ints,
    size_itself,
    square_array,
    square_lists,
    two_strands,
)


def queue(n):
    return collections.deque(range(n))


def prose(n):
    return " ".join(word[: 3 + i % 5] for i, word in enumerate(hex_words(n)))


def brackets(n):
    return "([]{})" * (n // 6 + 1)


def sparse_graph(n):
    others = np.random.default_rng(SEED).integers(0, n, n).tolist()
    return [[(node + 1) % n, other] for node, other in enumerate(others)]


def intervals(n):
    return [(start, start + 0.5 / n) for start in float_list(n)]


def points(n):
    return np.random.default_rng(SEED).random((n, 2)).tolist()


def push_and_pop(stack):
    stack.append(0)
    return stack.pop()


def triangle_number(n):
    return n * (n + 1) // 2


def sift_to_root(heap):
    index, total = len(heap) - 1, 0
    while index:
        total ^= heap[index]
        index = (index - 1) // 2
    return total


def gallop(items):
    bound = 1
    while bound < len(items) and items[bound] >= 0:
        bound *= 2
    return bound


def to_binary(number):
    digits = []
    while number:
        digits.append("01"[number % 2])
        number //= 2
    return "".join(reversed(digits))


def fibonacci_by_doubling(n, modulus=10_007):
    if n == 0:
        return 0, 1
    a, b = fibonacci_by_doubling(n // 2)
    even, odd = a * (2 * b - a) % modulus, (a * a + b * b) % modulus
    return (odd, (even + odd) % modulus) if n % 2 else (even, odd)


def two_squares(number):
    low, high, ways = 0, math.isqrt(number), 0
    while low <= high:
        total = low * low + high * high
        ways += total == number
        low, high = (low + 1, high) if total < number else (low, high - 1)
    return ways


def block_heads(items):
    return sum(items[i] for i in range(0, len(items), math.isqrt(len(items))))


def quotient_sum(number):
    total, divisor = 0, 1
    while divisor <= number:
        last = number // (number // divisor)
        total += (last - divisor + 1) * (number // divisor)
        divisor = last + 1
    return total


def is_balanced(text):
    stack, opening = [], {")": "(", "]": "[", "}": "{"}
    for char in text:
        if char not in opening:
            stack.append(char)
        elif stack.pop() != opening[char]:
            return False
    return not stack


def breadth_first(graph):
    seen, waiting = {0}, collections.deque([0])
    while waiting:
        for node in graph[waiting.popleft()]:
            if node not in seen:
                seen.add(node)
                waiting.append(node)
    return len(seen)


def write_csv(rows):
    writer = csv.DictWriter(io.StringIO(), ["id", "ok", "name"])
    writer.writerows(rows)


def run_lengths(pair):
    return [(base, len(list(run))) for base, run in itertools.groupby(pair[0])]


def merge_intervals(spans):
    merged = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return merged


def count_inversions(permutation):
    tree, inversions = [0] * (len(permutation) + 1), 0
    for seen, value in enumerate(permutation):
        index, inversions = value + 1, inversions + seen
        while index:
            inversions -= tree[index]
            index &= index - 1
        index = value + 1
        while index < len(tree):
            tree[index] += 1
            index += index & -index
    return inversions


def tree_sort(values):
    root = [values[0], None, None]
    for value in values[1:]:
        node = root
        while node[side := 1 + (value > node[0])] is not None:
            node = node[side]
        node[side] = [value, None, None]
    return root


def huffman_cost(weights):
    heapq.heapify(weights)
    while len(weights) > 1:
        heapq.heappush(weights, heapq.heappop(weights) + heapq.heappop(weights))


def halving_sums(values):
    if len(values) < 2:
        return 0.0
    total, middle = 0.0, len(values) // 2
    for value in values:
        total += value * value
    return total + halving_sums(values[:middle]) + halving_sums(values[middle:])


def selection_sort(values):
    for start in range(len(values)):
        least = min(range(start, len(values)), key=values.__getitem__)
        values[start], values[least] = values[least], values[start]


def closest_pair(places):
    return min(math.dist(a, b) for a, b in itertools.combinations(places, 2))


def count_each(words):
    return {word: words.count(word) for word in words}


def longest_rise(values):
    lengths = []
    for value in values:
        before = (n for n, other in zip(lengths, values, strict=False) if other < value)
        lengths.append(1 + max(before, default=0))
    return max(lengths)


def consume_by_slicing(items):
    while items:
        items = items[1:]


def merge_by_copying(table):
    merged = {}
    for key, value in table.items():
        merged = {**merged, key: value}
    return merged


def matrix_chain(widths):
    count = len(widths) - 1
    costs = [[0.0] * count for _ in range(count)]
    for span in range(1, count):
        for i in range(count - span):
            j = i + span
            costs[i][j] = min(
                costs[i][k]
                + costs[k + 1][j]
                + widths[i] * widths[k + 1] * widths[j + 1]
                for k in range(i, j)
            )
    return costs[0][-1]


def eliminate(rows):
    for pivot, upper in enumerate(rows):
        for lower in rows[pivot + 1 :]:
            factor = lower[pivot] / upper[pivot]
            for column in range(pivot, len(rows)):
                lower[column] -= factor * upper[column]


def count_triangles(lengths):
    triples = itertools.combinations(lengths, 3)
    return sum(a + b > c and a + c > b and b + c > a for a, b, c in triples)


def gray_code(bits):
    return [i ^ (i >> 1) for i in range(1 << bits)]


def coin_paths(flips, heads=0):
    if flips == 0:
        return heads == 3
    return coin_paths(flips - 1, heads + 1) + coin_paths(flips - 1, heads)


def best_signs(values, total=0.0):
    if not values:
        return abs(total)
    rest = values[1:]
    return min(best_signs(rest, total + values[0]), best_signs(rest, total - values[0]))


HELD_OUT = [
    Workload("rotate_queue", "1", queue, collections.deque.rotate),
    Workload("push_and_pop", "1", ascending_ints, push_and_pop),
    Workload("triangle_number", "1", size_itself, triangle_number),
    Workload("set_contains", "1", lambda n: set(range(n)), lambda items: -1 in items),
    Workload("numpy_reshape", "1", float_array, lambda array: array.reshape(-1, 1)),
    Workload("sift_to_root", "log n", ascending_ints, sift_to_root),
    Workload("gallop", "log n", ascending_ints, gallop),
    Workload("to_binary", "log n", size_itself, to_binary),
    Workload("fibonacci_by_doubling", "log n", size_itself, fibonacci_by_doubling),
    Workload("two_squares", "sqrt n", size_itself, two_squares),
    Workload("block_heads", "sqrt n", ascending_ints, block_heads),
    Workload("quotient_sum", "sqrt n", size_itself, quotient_sum),
    Workload("is_balanced", "n", brackets, is_balanced),
    Workload("breadth_first", "n", sparse_graph, breadth_first),
    Workload("write_csv", "n", records, write_csv),
    Workload("run_lengths", "n", two_strands, run_lengths),
    Workload("count_words", "n", hex_words, collections.Counter),
    Workload("split_text", "n", prose, str.split),
    Workload("json_loads", "n", lambda n: json.dumps(float_list(n)), json.loads),
    Workload("base64", "n", bytes, base64.b64encode),
    Workload("checksum", "n", bytes, zlib.crc32),
    Workload("numpy_exp", "n", float_array, np.exp),
    Workload("merge_intervals", "n log n", intervals, merge_intervals),
    Workload("count_inversions", "n log n", shuffled_ints, count_inversions),
    Workload("tree_sort", "n log n", float_list, tree_sort),
    Workload("huffman_cost", "n log n", float_list, huffman_cost, mutates=True),
    Workload("halving_sums", "n log n", float_list, halving_sums),
    Workload("sorted_ints", "n log n", shuffled_ints, sorted),
    Workload("numpy_unique", "n log n", float_array, np.unique),
    Workload("selection_sort", "n^2", float_list, selection_sort, mutates=True),
    Workload("closest_pair", "n^2", points, closest_pair),
    Workload("count_each", "n^2", hex_words, count_each),
    Workload("longest_rise", "n^2", float_list, longest_rise),
    Workload("consume_by_slicing", "n^2", ascending_ints, consume_by_slicing),
    Workload("merge_by_copying", "n^2", int_dict, merge_by_copying),
    Workload("numpy_row_sums", "n^2", square_array, lambda matrix: matrix.sum(axis=1)),
    Workload("matrix_chain", "n^3", float_list, matrix_chain),
    Workload("eliminate", "n^3", square_lists, eliminate, mutates=True),
    Workload("count_triangles", "n^3", float_list, count_triangles),
    Workload("numpy_einsum", "n^3", square_array, lambda a: np.einsum("ij,jk", a, a)),
    Workload("gray_code", "2^n", size_itself, gray_code),
    Workload("coin_paths", "2^n", size_itself, coin_paths),
    Workload("best_signs", "2^n", float_list, best_signs),
]
