"""Whether a letter after a number multiplies it, as in 10K, or is its unit: 273K."""

import re

from leastwise.tables.cells.evidence import Evidence
from leastwise.units import ratio, words_of

#: For each letter that is no multiplier: the text to read in its place, or None if
#: nothing decides.
Suffixes = dict[str, str | None]

_MEASURED = {
    "K": re.compile(r"t|temp\w*|kelvins?|cct"),
    "M": re.compile(r"conc\w*|konz\w*|molar\w*|doses?"),
}
_COUNTED = re.compile(
    r"n|num|number|count|size|len|length|total|amount|pop|population|revenue|income"
    r"|salary|price|cost|budget|profit|volume|cap|gdp|usd|eur|capacity|quantity|qty"
    r"|(row|item|element|record|entrie|key|node|edge|point|sample|event|request|querie"
    r"|op|step|iteration|line|word|token|param|parameter|byte|user|follower|subscriber"
    r"|view|like|visit|visitor|download|sale|unit|customer|cell|read|share)s"
)


def read_suffixes(
    column: Evidence, name: str, unit: str | None, choice: str | None
) -> Suffixes:
    """Decide by the user's `choice`, the header's unit, the cells, then the name."""
    found: Suffixes = {}
    if unit and len(unit) > 1 and unit[0] in "kKMG" and choice is None:
        # Under `R (kΩ)`, the k of 10k only repeats the header.
        found = dict.fromkeys("kK" if unit[0] in "kK" else unit[0], "")
    units = [unit] if unit else [each for each in column.units if each]
    words = words_of(name)
    for letter in "KM".translate(dict.fromkeys(map(ord, found))):
        if choice:
            is_unit: bool | None = choice == "unit"
        elif units:
            is_unit = any(
                ratio(letter, u) or u in ("K", "M", "°C", "°F") for u in units
            )
        elif column.suffixes.keys() - {letter}:
            is_unit = False
        elif any(map(_MEASURED[letter].fullmatch, words)):
            is_unit = True if len(name) > 1 or name == "T" else None
        elif any(map(_COUNTED.fullmatch, words)) or (
            letter == "M" and column.has_thousands
        ):
            is_unit = False
        else:
            is_unit = None
        if is_unit is not False:
            found[letter] = f" {letter}" if is_unit else None
    return found
