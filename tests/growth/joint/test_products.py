import math
import random

import pytest

from leastwise import LeastwiseError
from leastwise.growth.joint.products import parse_joint

NAMES = ("n", "m")
SPELLINGS = {
    "n*m": ["nm", "O(m·n)", "n m", "n*m + n + m", "(n + 1)(m + 1)"],
    "n + m": ["m+n", "O(|n| + |m|)"],
    "m log n": ["log(n)*m", "m lg n", "m log(n^2)"],
    "n^2*m": ["m n²", "n*n*m", "m*n**2"],
    "n*m log m": ["n (m log m)"],
    "n log n + m": ["m + n log n"],
    "n log n + m log n": ["(n + m) log n"],
    "n^2 + m^2": ["(n + m)^2", "n^2 + n*m + m^2"],
    "n^0.5*m": ["m sqrt(n)"],
    "2^n*m": ["m 2^n"],
    "1": ["O(1)"],
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_class(name):
    assert {str(parse_joint(t, NAMES)) for t in [name, *SPELLINGS[name]]} == {name}


@pytest.mark.parametrize(
    "text",
    ["", "n*2", "2n", "n + k", "n +", "(n", "n)", "n^m", "log", "n^22", "(n+m)" * 9],
)
def test_anything_else_is_refused(text):
    with pytest.raises(LeastwiseError, match="not a complexity class in n and m"):
        parse_joint(text, NAMES)


def test_one_class_exceeds_another_exactly_where_their_ratio_is_unbounded():
    rng, factors = random.Random(0), ["1", "log({})", "{}", "{0}*log({0})", "{}**2"]

    def formula():
        terms = range(rng.randint(1, 2))
        return "+".join(
            "*".join(rng.choice(factors).format(s) for s in NAMES) for _ in terms
        )

    def most(one, other, top):
        sizes = [3, *(10 ** (top * k // 6) for k in range(1, 7))]
        points = [{"n": n, "m": m, "log": math.log} for n in sizes for m in sizes]
        return max(eval(one, point) / eval(other, point) for point in points)

    outcomes = []
    for _ in range(60):
        one, other = formula(), formula()
        outcomes.append(most(one, other, 72) > 1.6 * most(one, other, 24))
        assert (
            parse_joint(one, NAMES).exceeds(parse_joint(other, NAMES)) == outcomes[-1]
        )
    assert 10 < sum(outcomes) < 50
