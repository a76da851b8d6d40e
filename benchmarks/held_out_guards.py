"""Pairs to score the guard on, of the kind that `guards` describes.

They were written before the guard was run on any of them, and nothing is tuned to them.
The classes are model-labelled from the algorithms.
"""

import ast
import base64
import bisect
import hashlib
import heapq
import ipaddress
import json
import logging
import pickle
import random
import re
import sqlite3
import struct
import textwrap
import unicodedata
import uuid
from collections import ChainMap, Counter, defaultdict, deque
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from email.message import Message
from fractions import Fraction
from urllib.parse import parse_qsl, urlsplit
from xml.dom import minidom

import numpy as np
import pandas as pd
from guards import Guard
from scipy import sparse

SEED = 23


def links(n):
    rng = random.Random(SEED)
    return [
        f"https://shop.example/item/{rng.randrange(4 * n)}?ref=mail&page={i % 5}"
        for i in range(n)
    ]


def repeated_paths(urls, tally):
    paths = [urlsplit(url).path for url in urls if parse_qsl(urlsplit(url).query)]
    count = tally(paths)
    return [path for path in paths if count(path) > 1]


def shifts(n):
    rng, start = random.Random(SEED), datetime(2024, 1, 1)
    return [
        (start + timedelta(minutes=rng.randrange(90 * n))).isoformat() for _ in range(n)
    ]


def clashes_by_sorting(stamps):
    times = sorted(map(datetime.fromisoformat, stamps))
    hour = timedelta(hours=1)
    return sum(bisect.bisect_left(times, t + hour) - i - 1 for i, t in enumerate(times))


def clashes_by_pairs(stamps):
    times = sorted(map(datetime.fromisoformat, stamps))
    hour = timedelta(hours=1)
    return sum(u < t + hour for i, t in enumerate(times) for u in times[i + 1 :])


def samples(n):
    rng = random.Random(SEED)
    return [(i, rng.random(), rng.random()) for i in range(n)]


def pack_into_buffer(rows):
    message = bytearray()
    for row in rows:
        body = struct.pack("<Idd", *row)
        message += body + hashlib.sha1(body).digest()[:4]
    return bytes(message)


def pack_into_bytes(rows):
    message = b""
    for row in rows:
        body = struct.pack("<Idd", *row)
        message += body + hashlib.sha1(body).digest()[:4]
    return message


def entries(n):
    return [base64.b64encode(f"entry {i} of the audit".encode()) for i in range(n)]


def digests_running(lines):
    state, digests = hashlib.sha256(), []
    for line in lines:
        state.update(base64.b64decode(line))
        digests.append(state.hexdigest())
    return digests


def digests_from_the_start(lines):
    log, digests = bytearray(), []
    for line in lines:
        log += base64.b64decode(line)
        digests.append(hashlib.sha256(log).hexdigest())
    return digests


def assignments(n):
    return "\n".join(f"v{i} = v{i // 2} + {i}" for i in range(n))


def right_sides_by_lines(source):
    lines = source.splitlines()
    values = (node.value for node in ast.parse(source).body)
    return [lines[v.lineno - 1][v.col_offset : v.end_col_offset] for v in values]


def right_sides_by_splitting(source):
    values = (node.value for node in ast.parse(source).body)
    return [
        source.splitlines()[v.lineno - 1][v.col_offset : v.end_col_offset]
        for v in values
    ]


def addresses(n):
    rng = random.Random(SEED)
    every = [str(ipaddress.IPv4Address(rng.getrandbits(32))) for _ in range(n)]
    return every, every[::10]


def allowed(traffic, collection):
    visitors, banned = traffic
    blocked = collection(map(ipaddress.ip_address, banned))
    return [one for one in visitors if ipaddress.ip_address(one) not in blocked]


@dataclass(frozen=True)
class Basket:
    items: tuple = ()
    total: Fraction = Fraction(0)


def prices(n):
    rng = random.Random(SEED)
    return [f"{rng.randrange(1, 999)}/100" for _ in range(n)]


def basket_at_once(texts):
    items = tuple(map(Fraction, texts))
    return Basket(items, sum(items))


def basket_by_replacing(texts):
    basket = Basket()
    for price in map(Fraction, texts):
        basket = replace(
            basket, items=(*basket.items, price), total=basket.total + price
        )
    return basket


def paragraphs(n):
    return [f"Paragraph {i} says very little, but at some length." for i in range(n)]


def wrap_by_extending(texts):
    lines = []
    for text in texts:
        lines.extend(textwrap.wrap(text, 20))
    return lines


def wrap_by_sum(texts):
    return sum((textwrap.wrap(text, 20) for text in texts), [])  # noqa: RUF017


def trades(n):
    rng = np.random.default_rng(SEED)
    quotes = pd.DataFrame({"at": np.arange(n) * 10, "price": rng.random(n)})
    return quotes, rng.integers(0, 10 * n, n).tolist()


def quotes_by_search(market):
    quotes, moments = market
    at, price = quotes["at"].to_numpy(), quotes["price"].to_numpy()
    return [price[np.searchsorted(at, moment, "right") - 1] for moment in moments]


def quotes_by_mask(market):
    quotes, moments = market
    at, price = quotes["at"].to_numpy(), quotes["price"].to_numpy()
    return [price[at <= moment][-1] for moment in moments]


def sensor_table(n):
    values = np.random.default_rng(SEED).random((n, 3))
    return pd.DataFrame(values, columns=["low", "high", "level"])


def drop_at_once(frame):
    return frame.drop([at for at, row in frame.iterrows() if row["low"] > row["high"]])


def drop_one_by_one(frame):
    for at, row in frame.iterrows():
        if row["low"] > row["high"]:
            frame = frame.drop(at)
    return frame


def documents(n):
    return np.random.default_rng(SEED).integers(0, 5000, (n, 30))


def term_row(terms):
    ones = np.ones(len(terms))
    return sparse.csr_matrix((ones, terms, [0, len(terms)]), shape=(1, 5000))


def terms_stacked_once(texts):
    return sparse.vstack([term_row(terms) for terms in texts])


def terms_stacked_each(texts):
    table = term_row(texts[0])
    for terms in texts[1:]:
        table = sparse.vstack([table, term_row(terms)])
    return table


def page_by_key(database, last, _):
    query = "select id, title from post where id > ? order by id limit 20"
    return database.execute(query, [last]).fetchall()


def page_by_offset(database, _, done):
    query = "select id, title from post order by id limit 20 offset ?"
    return database.execute(query, [done]).fetchall()


def export(n, fetch):
    database = sqlite3.connect(":memory:")
    database.execute("create table post (id integer primary key, title)")
    database.executemany("insert into post values (?, ?)", enumerate(paragraphs(n)))
    lines, last = [], -1
    while rows := fetch(database, last, len(lines)):
        lines += map(json.dumps, rows)
        last = rows[-1][0]
    return lines


def staff(n):
    rng = random.Random(SEED)
    return [{"id": i, "boss": rng.randrange(i) if i else None} for i in range(n)]


def chart_by_index(people):
    reports = defaultdict(list)
    for person in people:
        reports[person["boss"]].append(person)

    def below(boss):
        return {one["id"]: below(one["id"]) for one in reports[boss]}

    return below(None)


def chart_by_filter(people):
    def below(boss):
        return {one["id"]: below(one["id"]) for one in people if one["boss"] == boss}

    return below(None)


def names(n):
    rng = random.Random(SEED)
    return [f"Zoë Müller-{rng.getrandbits(30):x}" for _ in range(n)]


def plain(name):
    return unicodedata.normalize("NFKD", name).encode("ascii", "ignore").lower()


def vocabulary_by_length(words):
    numbers = {}
    for word in map(plain, words):
        numbers.setdefault(word, len(numbers))
    return numbers


def vocabulary_by_max(words):
    numbers = {}
    for word in map(plain, words):
        if word not in numbers:
            numbers[word] = max(numbers.values(), default=-1) + 1
    return numbers


def results(n):
    return [(str(uuid.UUID(int=i)), i / 7) for i in range(n)]


def journal_by_appending(rows):
    saved = []
    for at in range(0, len(rows), 25):
        done = {uuid.UUID(key).int: value for key, value in rows[at : at + 25]}
        saved.append(pickle.dumps(done))
    return {key: value for part in saved for key, value in pickle.loads(part).items()}


def journal_by_rewriting(rows):
    done, saved = {}, pickle.dumps({})
    for at in range(0, len(rows), 25):
        done |= {uuid.UUID(key).int: value for key, value in rows[at : at + 25]}
        saved = pickle.dumps(done)
    return pickle.loads(saved)


def import_rows(rows, describe):
    log, done = logging.getLogger("import"), []
    for row in rows:
        done.append(uuid.UUID(row[0]).int)
        describe(log, done)
    return done


def headers(n):
    return [(f"X-Field-{i}", f"value {i}") for i in range(n)]


def message_with_set(fields):
    message, present = Message(), set()
    for name, value in fields:
        if name.lower() not in present:
            present.add(name.lower())
            message[name] = value
    return message


def message_by_asking(fields):
    message = Message()
    for name, value in fields:
        if name not in message:
            message[name] = value
    return message


def feed(n):
    return f"<feed>{''.join(f'<entry><id>{i}</id></entry>' for i in range(n))}</feed>"


def ids_by_iterating(text):
    found = minidom.parseString(text).getElementsByTagName("id")
    return [node.firstChild.data for node in found]


def ids_by_searching_again(text):
    document = minidom.parseString(text)
    count = len(document.getElementsByTagName("id"))
    return [
        document.getElementsByTagName("id")[i].firstChild.data for i in range(count)
    ]


def letter(n):
    return " ".join(f"Call 555-{i % 10_000:04} about order {i}." for i in range(n))


def redact_in_one_pass(text):
    return re.sub(r"555-\d{4}", lambda match: "#" * len(match[0]), text)


def redact_by_splicing(text):
    for match in re.finditer(r"555-\d{4}", text):
        text = text[: match.start()] + "#" * len(match[0]) + text[match.end() :]
    return text


def scopes(n):
    return [f'{{"name{i}": {i}}}' for i in range(n)]


def resolve_flat(layers):
    scope, found = {"unit": 1}, []
    for layer in layers:
        scope.update(json.loads(layer))
        found.append(scope["unit"])
    return found


def resolve_chained(layers):
    scope, found = ChainMap({"unit": 1}), []
    for layer in layers:
        scope = scope.new_child(json.loads(layer))
        found.append(scope["unit"])
    return found


def timers(n):
    rng = random.Random(SEED)
    return [(rng.random(), f"job{i}") for i in range(n)]


def cancel_by_marking(jobs):
    heap, cancelled = [], set()
    for count, job in enumerate(jobs):
        heapq.heappush(heap, job)
        if count % 20 == 19:
            cancelled.add(jobs[count - 10])
    due = (heapq.heappop(heap) for _ in jobs)
    return [job for job in due if job not in cancelled]


def cancel_by_removing(jobs):
    heap = []
    for count, job in enumerate(jobs):
        heapq.heappush(heap, job)
        if count % 20 == 19:
            heap.remove(jobs[count - 10])
            heapq.heapify(heap)
    return [heapq.heappop(heap) for _ in range(len(heap))]


def request_times(n):
    return np.random.default_rng(SEED).exponential(size=n).cumsum().tolist()


def rates_by_window(moments):
    recent, rates = deque(), []
    for now in moments:
        recent.append(now)
        while recent[0] <= now - 60:
            recent.popleft()
        rates.append(len(recent))
    return rates


def rates_by_history(moments):
    history, rates = [], []
    for now in moments:
        history.append(now)
        rates.append(sum(then > now - 60 for then in history))
    return rates


def cards(n):
    return [f"card {i}" for i in range(n)]


def deal(deck, take):
    rng, left = random.Random(SEED), list(deck)
    return sorted(take(left, rng.randrange(len(left))) for _ in deck)


def take_by_swapping(left, place):
    left[place], left[-1] = left[-1], left[place]
    return left.pop()


def latencies(n):
    return np.random.default_rng(SEED).lognormal(size=(n, 10))


def means_running(batches):
    total, means = 0.0, []
    for count, batch in enumerate(batches, 1):
        total += np.percentile(batch, 90)
        means.append(total / count)
    return means


def means_of_all(batches):
    highs, means = [], []
    for batch in batches:
        highs.append(np.percentile(batch, 90))
        means.append(np.mean(highs))
    return means


HELD_OUT_GUARDS = [
    Guard(
        "repeated_paths",
        links,
        lambda urls: repeated_paths(urls, lambda paths: Counter(paths).get),
        lambda urls: repeated_paths(urls, lambda paths: paths.count),
    ),
    Guard("clashes", shifts, clashes_by_sorting, clashes_by_pairs),
    Guard("packing", samples, pack_into_buffer, pack_into_bytes),
    Guard("audit_digests", entries, digests_running, digests_from_the_start),
    Guard("right_sides", assignments, right_sides_by_lines, right_sides_by_splitting),
    Guard(
        "blocklist",
        addresses,
        lambda traffic: allowed(traffic, frozenset),
        lambda traffic: allowed(traffic, tuple),
    ),
    Guard("basket", prices, basket_at_once, basket_by_replacing),
    Guard("wrapping", paragraphs, wrap_by_extending, wrap_by_sum),
    Guard("last_quotes", trades, quotes_by_search, quotes_by_mask),
    Guard("dropping_rows", sensor_table, drop_at_once, drop_one_by_one),
    Guard("sparse_terms", documents, terms_stacked_once, terms_stacked_each),
    Guard(
        "pagination",
        int,
        lambda n: export(n, page_by_key),
        lambda n: export(n, page_by_offset),
    ),
    Guard("org_chart", staff, chart_by_index, chart_by_filter),
    Guard("vocabulary", names, vocabulary_by_length, vocabulary_by_max),
    Guard("journal", results, journal_by_appending, journal_by_rewriting),
    Guard(
        "debug_log",
        results,
        lambda rows: import_rows(rows, lambda log, done: log.debug("done: %s", done)),
        lambda rows: import_rows(rows, lambda log, done: log.debug(f"done: {done}")),
    ),
    Guard("mail_headers", headers, message_with_set, message_by_asking),
    Guard("dom_search", feed, ids_by_iterating, ids_by_searching_again),
    Guard("redaction", letter, redact_in_one_pass, redact_by_splicing),
    Guard("scopes", scopes, resolve_flat, resolve_chained),
    Guard("timers", timers, cancel_by_marking, cancel_by_removing),
    Guard("rate_limit", request_times, rates_by_window, rates_by_history),
    Guard(
        "dealing",
        cards,
        lambda deck: deal(deck, take_by_swapping),
        lambda deck: deal(deck, list.pop),
    ),
    Guard("running_means", latencies, means_running, means_of_all),
    Guard(
        "tail_sums",
        request_times,
        lambda values: np.cumsum(values[::-1])[::-1].tolist(),
        lambda values: [sum(values[i:]) for i in range(len(values))],
    ),
]
