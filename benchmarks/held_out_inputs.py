"""Cases to score the search on, of the kind that `slow_inputs` describes.

Nothing was tuned on them. Each witness was checked by timing it directly.
"""

import csv
import json
import re
import shlex
from collections import Counter
from urllib.parse import parse_qsl

from slow_inputs import DOCUMENTS, NUMBERS, Case, make_sentence

# Slow on some lists


def tree_height(values):
    root, height = None, 0
    for value in values:
        if root is None:
            root = [value, None, None]
            continue
        node, depth = root, 1
        while node[side := 1 + (value >= node[0])] is not None:
            node, depth = node[side], depth + 1
        node[side], height = [value, None, None], max(height, depth)
    return height


def select_median(values):
    rank = len(values) // 2
    while len(values) > 1:
        pivot = values[len(values) // 2]
        below = [v for v in values if v < pivot]
        above = [v for v in values if v > pivot]
        if rank < len(below):
            values = below
        elif rank >= len(values) - len(above):
            values, rank = above, rank - (len(values) - len(above))
        else:
            return pivot
    return values[0] if values else None


def probe_table(values):
    slots = [None] * (2 * len(values) + 1)
    for value in values:
        at = hash(value) % len(slots)
        while slots[at] is not None:
            at = (at + 1) % len(slots)
        slots[at] = value
    return slots


def days_until_warmer(values):
    waits = []
    for day, value in enumerate(values):
        later = (k for k in range(day + 1, len(values)) if values[k] > value)
        waits.append(next(later, day) - day)
    return waits


def chained_buckets(values):
    buckets = {}
    for value in values:
        chain = buckets.setdefault(value % 100_003, [])
        if value not in chain:
            chain.append(value)
    return buckets


def longest_run(values):
    members, best = set(values), 0
    for value in values:
        length = 1
        while value + length in members:
            length += 1
        best = max(best, length)
    return best


# Slow on some text


def strip_tags(text):
    return re.sub(r"<[^>]*>", "", text)


def is_address(text):
    return re.fullmatch(r"([a-z0-9]+[._-]?)+@example\.org", text) is not None


def read_amount(text):
    return re.match(r"total: (\d+)\.?(\d*)\s*EUR", text)


def collapse_parents(path):
    while (shorter := re.sub(r"/[a-z]+/\.\.", "", path, count=1)) != path:
        path = shorter
    return path


def header_names(data):
    names = []
    for line in data.split(b"\r\n"):
        name, colon, _ = line.partition(b": ")
        if colon and name not in names:
            names.append(name)
    return names


def make_body(n):
    return b"Host: a\r\n\r\n" + make_sentence(n).encode()


def indent_blocks(text):
    stack, lines = [], []
    for char in text:
        if char == "{":
            stack.append(len(lines))
        elif char == "}" and stack:
            stack.pop()
        lines.append(sum(1 for _ in stack))
    return lines


# Slow in old releases of published packages


def render_with_commonmark(text):
    import commonmark

    return commonmark.commonmark(text)


def strip_sql_comments(text):
    import sqlparse

    return sqlparse.format(text, strip_comments=True)


def highlight_odin(text):
    from pygments.lexers.archetype import OdinLexer

    return sum(1 for _ in OdinLexer().get_tokens(text))


def read_content_type(text):
    from multipart.multipart import parse_options_header

    return parse_options_header(text)


def lex_mako(text):
    from mako.lexer import Lexer

    return Lexer(text).parse()


def match_wheel_name(text):
    from wheel.wheelfile import WHEEL_INFO_RE

    return WHEEL_INFO_RE.match(text)


def render_with_markdown2(text):
    import markdown2

    return markdown2.markdown(text)


# Sound


def merge_sort(values):
    if len(values) < 2:
        return list(values)
    half = len(values) // 2
    left, right, merged = merge_sort(values[:half]), merge_sort(values[half:]), []
    while left and right:
        merged.append((left if left[-1] > right[-1] else right).pop())
    return left + right + merged[::-1]


def next_greater(values):
    stack, found = [], {}
    for place, value in enumerate(values):
        while stack and values[stack[-1]] < value:
            found[stack.pop()] = place
        stack.append(place)
    return found


def is_balanced(text):
    depth = 0
    for char in text:
        depth += (char == "(") - (char == ")")
        if depth < 0:
            return False
    return depth == 0


HELD_OUT_CASES = [
    Case("search-tree", tree_height, "random", lambda n: list(range(n)), NUMBERS),
    Case(
        "quickselect",
        select_median,
        "random",
        lambda n: [min(i, n - i) * 2 + (2 * i > n) for i in range(n)],
        NUMBERS,
    ),
    Case("linear-probing", probe_table, "random", lambda n: [7] * n, NUMBERS),
    Case("warmer-days", days_until_warmer, "random", lambda n: [7] * n, NUMBERS),
    Case(
        "prime-buckets",
        chained_buckets,
        "random",
        lambda n: [i * 100_003 for i in range(n)],
        NUMBERS,
    ),
    Case("longest-run", longest_run, "random", lambda n: list(range(n)), NUMBERS),
    Case("strip-tags", strip_tags, "text", lambda n: "<" * n, ("<b>bold</b>",)),
    Case("address", is_address, "text", lambda n: "a" * n, ("ada.l@example.org",)),
    Case(
        "amount",
        read_amount,
        "text",
        lambda n: "total: " + "1" * n,
        ("total: 12.50 EUR",),
    ),
    Case(
        "parents",
        collapse_parents,
        "text",
        lambda n: "/a/.." * (n // 5),
        ("/usr/lib/../bin",),
    ),
    Case(
        "header-names",
        header_names,
        make_body,
        lambda n: b"".join(b"h%d: a\r\n" % i for i in range(n // 10)),
        (b"Host: a\r\nAccept: */*\r\n",),
    ),
    Case("indent-blocks", indent_blocks, "text", lambda n: "{" * n, ("a { b }",)),
    Case(
        "commonmark-links",
        render_with_commonmark,
        make_sentence,
        lambda n: "[a](b" * (n // 5),
        DOCUMENTS,
        "commonmark==0.9.1",
    ),
    Case(
        "sqlparse-comments",
        strip_sql_comments,
        make_sentence,
        lambda n: "select 1 /*" + "\r\n" * (n // 2) + "*/",
        ("select a -- first\nfrom t /* all */ where b = 1",),
        "sqlparse==0.4.1",
    ),
    Case(
        "pygments-odin",
        highlight_odin,
        make_sentence,
        lambda n: "0" * n,
        ('name = <"text">\nsize = <12>',),
        "Pygments==2.7.3",
    ),
    Case(
        "multipart-options",
        read_content_type,
        make_sentence,
        lambda n: 'a; b="' + "\\" * n,
        ('text/plain; charset="utf-8"',),
        "python-multipart==0.0.6",
    ),
    Case(
        "mako-tags",
        lex_mako,
        make_sentence,
        lambda n: "<%0" + '"' * n,
        ('<%include file="a.html"/> ${name}',),
        "Mako==1.2.1",
    ),
    Case(
        "wheel-names",
        match_wheel_name,
        make_sentence,
        lambda n: "a-" * (n // 2),
        ("pkg-1.0-py3-none-any.whl",),
        "wheel==0.37.1",
    ),
    Case(
        "markdown2-brackets",
        render_with_markdown2,
        make_sentence,
        lambda n: "*a " * (n // 3),
        DOCUMENTS,
        "markdown2==2.3.10",
    ),
    Case("merge-sort", merge_sort, "random", None, NUMBERS),
    Case("next-greater", next_greater, "random", None, NUMBERS),
    Case("count-letters", Counter, "text", None, ("banana",)),
    Case("balanced", is_balanced, "text", None, ("(a (b))",)),
    Case(
        "json-string",
        lambda text: json.loads(json.dumps(text)),
        "text",
        None,
        ('say "hi"',),
    ),
    Case("query-string", parse_qsl, "text", None, ("a=1&b=%20",)),
    Case(
        "csv-rows",
        lambda text: list(csv.reader(text.splitlines())),
        lambda n: make_sentence(n).replace(" ", "\n"),
        None,
        ('a,"b c"\n',),
    ),
    Case("shell-quote", shlex.quote, "text", None, ("it's",)),
]
