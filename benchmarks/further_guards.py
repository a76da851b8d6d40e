"""A third group of development pairs, of the kind that `guards` describes.

The classes are model-labelled from the algorithms.
"""

import asyncio
import bisect
import configparser
import heapq
import io
import json
import random
import re
import shlex
import sqlite3
import time
from collections import Counter, deque
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from functools import reduce
from html.parser import HTMLParser
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
from guards import Guard

SEED = 7


def dependencies(n):
    rng = random.Random(SEED)
    return {
        f"p{i}": {f"p{rng.randrange(i)}" for _ in range(2 * (i > 0))} for i in range(n)
    }


def build_order(needs, placed, add):
    for package in needs:
        stack = [package]
        while stack:
            missing = [other for other in needs[stack[-1]] if other not in placed]
            if missing:
                stack += missing
            elif (ready := stack.pop()) not in placed:
                add(placed, ready)
    return list(placed)


def page(n):
    return "".join(
        f"<p class='c{i % 7}'>Item <b>{i}</b> of many.</p>" for i in range(n)
    )


class TextByParts(HTMLParser):
    def extract(self, html):
        self.parts = []
        self.feed(html)
        return "".join(self.parts)

    def handle_data(self, data):
        self.parts.append(data)


class TextByAdding(HTMLParser):
    def extract(self, html):
        self.text = ""
        self.feed(html)
        return self.text

    def handle_data(self, data):
        self.text += data


def ledger(n):
    rng = random.Random(SEED)
    return [f"{rng.randrange(-9999, 9999) / 100:.2f}" for _ in range(n)]


def statements_running(amounts):
    balance, lines = Decimal(0), []
    for count, amount in enumerate(amounts, 1):
        balance += Decimal(amount)
        if count % 50 == 0:
            lines.append(f"{count}: {balance:,}")
    return lines


def statements_summing(amounts):
    entries, lines = [], []
    for count, amount in enumerate(amounts, 1):
        entries.append(Decimal(amount))
        if count % 50 == 0:
            lines.append(f"{count}: {sum(entries):,}")
    return lines


def titles(n):
    return [f"Release notes, part {i % 40}" for i in range(n)]


def slugs_by_counter(names):
    uses, slugs = Counter(), []
    for name in names:
        stem = re.sub(r"\W+", "-", name.lower())
        uses[stem] += 1
        slugs.append(f"{stem}~{uses[stem]}")
    return slugs


def slugs_by_trying(names):
    taken = {}
    for name in names:
        stem, number = re.sub(r"\W+", "-", name.lower()), 1
        while f"{stem}~{number}" in taken:
            number += 1
        taken[f"{stem}~{number}"] = None
    return list(taken)


@dataclass(frozen=True)
class Cell:
    row: int
    column: int


@dataclass(frozen=True)
class CellHashedByColumn(Cell):
    def __hash__(self):
        return self.column


def coordinates(n):
    return [(i // 64, i % 64) for i in range(n)]


def readings(n):
    rng = np.random.default_rng(SEED)
    return [{"at": i, "value": float(v)} for i, v in enumerate(rng.random(n))]


def frame_from_rows(rows):
    return pd.DataFrame([pd.Series(row) for row in rows])


def frame_by_enlarging(rows):
    frame = pd.DataFrame(columns=["at", "value"], dtype=float)
    for row in rows:
        frame.loc[len(frame)] = pd.Series(row)
    return frame


def signal(n):
    return np.random.default_rng(SEED).normal(size=n)


def drawdowns_running(prices):
    peak, falls = -np.inf, []
    for price in prices:
        peak = np.maximum(peak, price)
        falls.append(peak - price)
    return falls


def drawdowns_by_prefix(prices):
    return [prices[: i + 1].max() - price for i, price in enumerate(prices)]


def paths(n):
    rng = random.Random(SEED)
    return [f"/srv/d{rng.randrange(n // 8 + 1)}/f{i}.txt" for i in range(n)]


def listing_by_dict(names):
    folders = {}
    for path in map(PurePosixPath, names):
        folders.setdefault(str(path.parent), []).append(path.name)
    return folders


def listing_by_scanning(names):
    pairs = [(str(path.parent), path.name) for path in map(PurePosixPath, names)]
    folders = dict.fromkeys(folder for folder, _ in pairs)
    return {one: [name for folder, name in pairs if folder == one] for one in folders}


def appointments(n):
    rng, start = random.Random(SEED), date(2020, 1, 1)
    return [(start + timedelta(rng.randrange(9999))).isoformat() for _ in range(n)]


def agenda_by_heap(days):
    waiting, due = [], []
    for count, day in enumerate(days):
        heapq.heappush(waiting, (date.fromisoformat(day), count))
        if count % 3 == 0:
            due.append(heapq.heappop(waiting))
    return due


def agenda_by_sorting(days):
    waiting, due = [], []
    for count, day in enumerate(days):
        waiting.append((date.fromisoformat(day), count))
        if count % 3 == 0:
            waiting.sort(reverse=True)
            due.append(waiting.pop())
    return due


def tag_lists(n):
    rng = random.Random(SEED)
    return [json.dumps([f"t{rng.getrandbits(30)}" for _ in range(3)]) for _ in range(n)]


def tags_in_place(lines):
    return reduce(
        lambda tags, line: tags.update(json.loads(line)) or tags, lines, set()
    )


def tags_by_union(lines):
    return reduce(lambda tags, line: tags | set(json.loads(line)), lines, set())


def stock(n):
    return [(f"sku{i}", i % 17) for i in range(n)]


def restock(items, key):
    database = sqlite3.connect(":memory:")
    database.execute("create table stock (sku text primary key, amount)")
    database.executemany("insert into stock values (?, ?)", items)
    orders = [(sku,) for sku, _ in items[::10]]
    database.executemany(f"update stock set amount = 99 where {key} = ?", orders)
    return database.execute("select sum(amount) from stock").fetchone()


def template(n):
    text = " ".join(f"Dear {{name{i}}}, welcome." for i in range(n))
    return text, {f"name{i}": f"guest {i}" for i in range(n)}


def fill_in_one_pass(job):
    text, values = job
    return re.sub(r"\{(\w+)\}", lambda match: values[match[1]], text)


def fill_by_replacing(job):
    text, values = job
    for key, value in values.items():
        text = text.replace(f"{{{key}}}", value)
    return text


def commands(n):
    return [f"copy 'file {i}.txt' /backup/{i} --mode=fast" for i in range(n)]


def history_by_deque(lines):
    history = deque()
    for line in lines:
        history.extendleft(shlex.split(line))
    return list(history)


def history_by_prepending(lines):
    history = []
    for line in lines:
        history = shlex.split(line)[::-1] + history
    return history


def chunks(n):
    return [bytes([65 + i % 26]) * 200 for i in range(n)]


def upload(parts, size_of):
    buffer, sizes = io.BytesIO(), []
    for part in parts:
        time.sleep(0.0002)
        buffer.write(part)
        sizes.append(size_of(buffer))
    return sizes


async def crawl(n, visited, add):
    queue = asyncio.Queue()
    queue.put_nowait(1)
    while not queue.empty():
        number = await queue.get()
        await asyncio.sleep(0)
        for link in (2 * number, 2 * number + 1, number // 2 or 1):
            if link <= n and (url := f"/page/{link}") not in visited:
                add(visited, url)
                await queue.put(link)
    return len(visited)


def ini_text(n):
    return "".join(f"[host{i}]\nport = {i}\npeer = host{i // 2}\n" for i in range(n))


def peers(text, is_known):
    parser = configparser.ConfigParser()
    parser.read_string(text)
    return [is_known(parser, parser[name]["peer"]) for name in parser.sections()]


def friendships(n):
    rng = random.Random(SEED)
    return n, [(rng.randrange(n), rng.randrange(n)) for _ in range(n)]


def circles_by_union_find(network):
    n, pairs = network
    parent = list(range(n))

    def root(person):
        while parent[person] != person:
            parent[person] = parent[parent[person]]
            person = parent[person]
        return person

    for one, other in pairs:
        parent[root(one)] = root(other)
    return len({root(person) for person in range(n)})


def circles_by_relabelling(network):
    n, pairs = network
    labels = np.arange(n)
    for one, other in pairs:
        labels[labels == labels[one]] = labels[other]
    return len(set(labels.tolist()))


def scores(n):
    rng = random.Random(SEED)
    return [f"player{i}\t{rng.randrange(10**9)}" for i in range(n)]


def points_of(lines):
    return [int(line.split("\t")[1]) for line in lines]


def places(lines, find):
    points = points_of(lines)
    ordered = sorted(points)
    return [find(ordered, value) for value in points]


def trie_words(n):
    rng = random.Random(SEED)
    return [f"{rng.getrandbits(32):08x}" for _ in range(n)]


def index_words(words, progress):
    root, done = {}, {}
    for word in words:
        node = root
        for letter in word:
            node = node.setdefault(letter, {})
        done[word] = progress(done)
    return root


def matrix_rows(n):
    return list(np.random.default_rng(SEED).random((n, 6)))


def unit_rows_stacked_once(rows):
    return np.vstack([row / np.linalg.norm(row) for row in rows])


def unit_rows_stacked_each(rows):
    table = np.empty((0, 6))
    for row in rows:
        table = np.vstack([table, row / np.linalg.norm(row)])
    return table


FURTHER_GUARDS = [
    Guard(
        "build_order",
        dependencies,
        lambda needs: build_order(needs, {}, dict.setdefault),
        lambda needs: build_order(needs, [], list.append),
    ),
    Guard(
        "html_text",
        page,
        lambda html: TextByParts().extract(html),
        lambda html: TextByAdding().extract(html),
    ),
    Guard("statements", ledger, statements_running, statements_summing),
    Guard("slugs", titles, slugs_by_counter, slugs_by_trying),
    Guard(
        "weak_hash",
        coordinates,
        lambda pairs: len({Cell(*pair) for pair in pairs}),
        lambda pairs: len({CellHashedByColumn(*pair) for pair in pairs}),
    ),
    Guard("frame_enlarging", readings, frame_from_rows, frame_by_enlarging),
    Guard("drawdowns", signal, drawdowns_running, drawdowns_by_prefix),
    Guard("listing", paths, listing_by_dict, listing_by_scanning),
    Guard("agenda", appointments, agenda_by_heap, agenda_by_sorting),
    Guard("tag_union", tag_lists, tags_in_place, tags_by_union),
    Guard(
        "restock",
        stock,
        lambda items: restock(items, "sku"),
        lambda items: restock(items, "lower(sku)"),
    ),
    Guard("template", template, fill_in_one_pass, fill_by_replacing),
    Guard("shell_history", commands, history_by_deque, history_by_prepending),
    Guard(
        "upload",
        chunks,
        lambda parts: upload(parts, io.BytesIO.tell),
        lambda parts: upload(parts, lambda buffer: len(buffer.getvalue().decode())),
    ),
    Guard(
        "crawl",
        int,
        lambda n: crawl(n, set(), set.add),
        lambda n: crawl(n, [], list.append),
    ),
    Guard(
        "ini_peers",
        ini_text,
        lambda text: peers(text, configparser.ConfigParser.has_section),
        lambda text: peers(text, lambda parser, name: name in parser.sections()),
    ),
    Guard("circles", friendships, circles_by_union_find, circles_by_relabelling),
    Guard(
        "places",
        scores,
        lambda lines: places(lines, bisect.bisect_left),
        lambda lines: places(lines, list.index),
    ),
    Guard(
        "trie",
        trie_words,
        lambda words: index_words(words, len),
        lambda words: index_words(words, lambda done: len(list(done))),
    ),
    Guard("stacking", matrix_rows, unit_rows_stacked_once, unit_rows_stacked_each),
]
