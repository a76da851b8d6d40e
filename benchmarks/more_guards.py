"""Further development pairs for the guard, of the kind that `guards` describes.

The classes are model-labelled from the algorithms.
"""

import asyncio
import bisect
import copy
import csv
import heapq
import io
import itertools
import random
import re
import sqlite3
import time
from collections import OrderedDict, defaultdict
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from guards import SEED, Guard, Workload, float_list, weighted_graph


def distances(graph, take, put):
    done, frontier = {}, [(0.0, 0)]
    while frontier:
        distance, node = take(frontier)
        if node not in done:
            done[node] = distance
            for neighbour, weight in graph[node]:
                if neighbour not in done:
                    put(frontier, (distance + weight, neighbour))
    return done


def take_least(frontier):
    return frontier.pop(frontier.index(min(frontier)))


def order_lines(n):
    rng = random.Random(SEED)
    rows = (f"{i},c{rng.randrange(n)},{rng.random():.4f}" for i in range(n))
    return "id,customer,amount\n" + "\n".join(rows)


def totals_by_dict(text):
    totals = defaultdict(float)
    for row in csv.DictReader(io.StringIO(text)):
        totals[row["customer"]] += float(row["amount"])
    return sorted(totals.items())


def totals_by_index(text):
    names, totals = [], []
    for row in csv.DictReader(io.StringIO(text)):
        try:
            place = names.index(row["customer"])
        except ValueError:
            place = len(names)
            names.append(row["customer"])
            totals.append(0.0)
        totals[place] += float(row["amount"])
    return sorted(zip(names, totals, strict=True))


def emails(n):
    rng = random.Random(SEED)
    return [f"user{rng.getrandbits(40):x}@example.com" for _ in range(n)]


def register(addresses, schema):
    database = sqlite3.connect(":memory:")
    database.execute(schema)
    for address in addresses:
        query = "select 1 from account where email = ?"
        if not database.execute(query, [address]).fetchone():
            database.execute("insert into account values (?)", [address])
    return database.execute("select count(*) from account").fetchone()


def packets(n):
    return b"".join(bytes([24]) + bytes(24) for _ in range(n))


def frames_by_offset(data):
    frames, at = [], 0
    while at < len(data):
        frames.append(data[at + 1 : at + 1 + data[at]])
        at += 1 + data[at]
    return frames


def frames_by_cutting(data):
    frames = []
    while data:
        frames.append(data[1 : 1 + data[0]])
        data = data[1 + data[0] :]
    return frames


def log_text(n):
    return "".join(
        f"{'WARN' if i % 5 else 'ERROR'} disk {i} is full\n" for i in range(n)
    )


def errors_by_line(text):
    return [i for i, line in enumerate(text.splitlines()) if re.match("ERROR", line)]


def errors_by_counting(text):
    return [text.count("\n", 0, m.start()) for m in re.finditer("ERROR", text)]


def sales_frame(n):
    rng = np.random.default_rng(SEED)
    return pd.DataFrame(
        {"shop": [f"s{i // 4}" for i in range(n)], "sum": rng.random(n)}
    )


def means_by_groupby(frame):
    return {shop: rows["sum"].mean() for shop, rows in frame.groupby("shop")}


def means_by_mask(frame):
    shops = frame["shop"].unique()
    return {shop: frame[frame["shop"] == shop]["sum"].mean() for shop in shops}


def catalogue(n):
    items = (f'<item id="{i}" old="{i % 3}"><name>n{i}</name></item>' for i in range(n))
    return f"<all>{''.join(items)}</all>"


def prune_by_filter(text):
    root = ElementTree.fromstring(text)
    root[:] = [item for item in root if item.get("old") != "0"]
    return ElementTree.tostring(root)


def prune_by_remove(text):
    root = ElementTree.fromstring(text)
    for item in root.findall("item[@old='0']"):
        root.remove(item)
    return ElementTree.tostring(root)


def requests(n):
    rng = random.Random(SEED)
    return [rng.randrange(n) for _ in range(n)]


def hits_by_ordered_dict(keys):
    cache, hits = OrderedDict(), 0
    for time_of_use, key in enumerate(keys):
        hits += key in cache
        cache[key] = time_of_use
        cache.move_to_end(key)
        if len(cache) > len(keys) // 4:
            cache.popitem(last=False)
    return hits


def hits_by_oldest(keys):
    cache, hits = {}, 0
    for time_of_use, key in enumerate(keys):
        hits += key in cache
        cache[key] = time_of_use
        if len(cache) > len(keys) // 4:
            del cache[min(cache, key=cache.get)]
    return hits


def poll(keys, seen, add):
    for key in keys:
        time.sleep(0.0005)
        if key not in seen:
            add(seen, key)
    return len(seen)


def edits(n):
    return [(f"field{i}", [i, str(i)]) for i in range(n)]


def apply_with_undo_log(changes):
    state, undo = {}, []
    for key, value in changes:
        undo.append((key, copy.deepcopy(state.get(key))))
        state[key] = copy.deepcopy(value)
    return state


def apply_with_snapshots(changes):
    state, undo = {}, None
    for count, (key, value) in enumerate(changes):
        if count % 100 == 0:
            undo = copy.deepcopy(state)
        state[key] = copy.deepcopy(value)
    return state if undo is not None else {}


def in_batches(values, size=500):
    """Quadratic within a batch, and so linear beyond one."""
    batches = (values[at : at + size] for at in range(0, len(values), size))
    return [
        sum(a < b for a, b in itertools.pairwise(batch)) + ranks(batch)
        for batch in batches
    ]


def ranks(batch):
    return sum(sum(other < value for other in batch) for value in batch[::5])


def running_medians(values):
    low, high, medians = [], [], []
    for value in values:
        heapq.heappush(high, -heapq.heappushpop(low, -value))
        if len(high) > len(low):
            heapq.heappush(low, -heapq.heappop(high))
        medians.append(-low[0])
    return medians


def running_medians_by_insort(values):
    seen, medians = [], []
    for value in values:
        bisect.insort(seen, value)
        medians.append(seen[(len(seen) - 1) // 2])
    return medians


async def relay(n, finished):
    async def job():
        await asyncio.sleep(0.001)

    tasks = []
    for _ in range(n):
        tasks.append(asyncio.ensure_future(job()))
        await tasks[-1]
        finished(tasks)


MORE_GUARDS = [
    Guard(
        "dijkstra",
        weighted_graph,
        lambda graph: distances(graph, heapq.heappop, heapq.heappush),
        lambda graph: distances(graph, take_least, list.append),
    ),
    Guard("csv_totals", order_lines, totals_by_dict, totals_by_index),
    Guard(
        "sqlite_index",
        emails,
        lambda rows: register(rows, "create table account (email text primary key)"),
        lambda rows: register(rows, "create table account (email text)"),
    ),
    Guard("packets", packets, frames_by_offset, frames_by_cutting),
    Guard("line_numbers", log_text, errors_by_line, errors_by_counting),
    Guard("frame_masks", sales_frame, means_by_groupby, means_by_mask),
    Guard("xml_prune", catalogue, prune_by_filter, prune_by_remove),
    Guard("eviction", requests, hits_by_ordered_dict, hits_by_oldest),
    Guard(
        "polling",
        requests,
        lambda keys: poll(keys, set(), set.add),
        lambda keys: poll(keys, [], list.append),
    ),
    Guard("snapshots", edits, apply_with_undo_log, apply_with_snapshots),
    Guard("batches", float_list, in_batches, lambda v: in_batches(v, len(v))),
    Guard("medians", float_list, running_medians, running_medians_by_insort),
    Guard(
        "awaiting",
        int,
        lambda n: relay(n, lambda tasks: tasks[-1].done()),
        lambda n: relay(n, lambda tasks: all(task.done() for task in tasks)),
    ),
]


def two_sets(n):
    values = random.Random(SEED).sample(range(10 * n), 2 * n)
    return set(values[:n]), set(values[n:])


def records_text(n):
    rng = random.Random(SEED)
    return "\n".join(f"{rng.getrandbits(32):x};{rng.random()}" for _ in range(n))


def parse_records(text):
    return [(key, float(score)) for key, score in (r.split(";") for r in text.split())]


def trial_divisions(n):
    return [sum(k % d == 0 for d in range(1, int(k**0.5) + 1)) for k in range(n)]


def pair_searches(values):
    ordered = sorted(values)
    count = 0
    for a, b in itertools.combinations(values, 2):
        low, high = 0, len(ordered)
        while low < high:
            middle = (low + high) // 2
            low, high = (
                (middle + 1, high) if ordered[middle] < (a + b) / 2 else (low, middle)
            )
        count += low
    return count


def word_counts(keys):
    counts = {}
    for key in keys:
        if key % 5000 in counts:
            counts[key % 5000] += 1
        else:
            counts[key % 5000] = 1
    return counts


#: Classes that caches or a costly linear part make hard to see.
HARD_CLASSES = [
    Workload("set_union", "n", two_sets, lambda pair: pair[0] | pair[1]),
    Workload("word_union", "n", lambda n: set(emails(n)), lambda words: words | {"a"}),
    Workload("copy_integers", "n", requests, list.copy),
    Workload("copy_words", "n", emails, lambda words: words[:]),
    Workload("parse", "n", records_text, parse_records),
    Workload("parse_to_dict", "n", records_text, lambda t: dict(parse_records(t))),
    Workload(
        "parse_and_sort", "n log n", records_text, lambda t: sorted(parse_records(t))
    ),
    Workload("csv_and_sort", "n log n", order_lines, totals_by_dict),
    Workload("word_counts", "n", requests, word_counts),
    Workload("running_medians", "n log n", float_list, running_medians),
    Workload("trial_divisions", "n^1.5", int, trial_divisions),
    Workload("pair_searches", "n^2 log n", float_list, pair_searches),
    Workload(
        "sort_rows",
        "n^2 log n",
        lambda n: np.random.default_rng(SEED).random((n, n)).tolist(),
        lambda rows: [sorted(row) for row in rows],
    ),
]
