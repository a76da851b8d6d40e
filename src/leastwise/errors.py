"""The exception family."""

from collections.abc import Iterable
lazy from difflib import get_close_matches

from leastwise.wording import printable_lines

#: What reading a document of the wrong shape may raise.
MALFORMED = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
)


class LeastwiseError(ValueError):
    """A refusal whose message names the cause and the remedy."""

    def __str__(self) -> str:
        return printable_lines(super().__str__())


class Undecided(AssertionError):
    """A complexity bound was neither met nor exceeded beyond doubt."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return " Did you mean 'x'?" for the nearest known name, or nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


class LeastwiseWarning(UserWarning):
    """Something that a result's numbers cannot show, such as rows left out."""
