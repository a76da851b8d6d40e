"""Live measurements that are kept in series/, for `calibrate.py` to judge again."""

import gzip
import json
from dataclasses import asdict, replace
from pathlib import Path

from leastwise.measuring.measurements import VERSION, series_from_document

SERIES = Path(__file__).with_name("series")


def portable(measurements):
    """Return a document without this machine's paths, with four digits to a time."""

    def short(place):
        return place and place._replace(file=Path(place.file).name)

    lines, allocations = (
        [replace(one, place=short(one.place), caller=short(one.caller)) for one in some]
        for some in (measurements.lines, measurements.allocations)
    )
    bare = replace(measurements, lines=lines, allocations=allocations, notes=())
    text = json.dumps({"version": VERSION, "series": [asdict(bare)]})
    return json.loads(text, parse_float=lambda digits: float(f"{float(digits):.4g}"))


def keep(rows, name):
    keys = ("name", "truth", "machine", "measurements")
    text = "".join(json.dumps({key: row[key] for key in keys}) + "\n" for row in rows)
    (SERIES / f"{name}.jsonl.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def kept(name):
    """Return the true class and the measurements of each campaign."""
    with gzip.open(SERIES / f"{name}.jsonl.gz", "rt") as file:
        rows = list(map(json.loads, file))
    return [(r["truth"], *series_from_document(r["measurements"], name)) for r in rows]
