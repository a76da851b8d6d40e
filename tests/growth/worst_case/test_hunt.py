"""The search on a fake clock: each function here returns the seconds that it takes."""

import random
import re
from dataclasses import dataclass

import pytest

import leastwise as lw
from leastwise.growth.worst_case.hunt import hunt
from leastwise.growth.worst_case.regexes import ways_to_repeats
from leastwise.growth.worst_case.texts import Pump
from leastwise.measuring.experiment import Experiment
from leastwise.measuring.probes import screening
from leastwise.measuring.probes.subject import Subject
from leastwise.measuring.protocol import Readout, Request, Stop

STEP = 1e-7


@dataclass
class Pretence:
    job: screening.ScreeningJob
    time: list

    def start(self, timeout):
        pass

    def read(self, request, timeout):
        if not request.recipe:
            return self.job.open(None).read(request)
        function, stop = self.job.job.func, None
        try:
            seconds = function(screening.Recipe(request.recipe, function)(request.size))
        except TypeError, ValueError:
            seconds, stop = STEP, Stop.ERROR
        if seconds > request.patience:
            seconds, stop = request.patience, Stop.TIMEOUT
        self.time[0] += seconds + 2e-3
        return Readout(seconds, stop=stop)

    def close(self):
        pass


def found(function, make, examples=(), **options):
    time, plain = [0.0], Experiment.of(function, make, options)

    class Pretended(Experiment):
        def meter(self, job):
            return Pretence(job, time)

    experiment = Pretended(plain.job, plain.settings, "f", False, lambda: time[0])
    quarry = hunt(experiment, examples, 1)
    assert time[0] < plain.settings.budget
    return quarry


def defined(recipe, **names):
    exec(recipe, names)
    return names["make"]


def longest(pattern, text):
    return max(map(len, re.findall(pattern, text)), default=0)


def test_a_slow_text_is_found_and_shrunk_and_its_recipe_builds_it():
    quarry = found(lambda text: STEP * (len(text) + longest("~+", text) ** 2), "text")
    assert defined(quarry.recipe)(50) == quarry.builder(50) == "~" * 50


def test_the_codes_own_pattern_leads_past_a_prefix():
    pattern = re.compile(r"Token=(\d+)")

    def cost(text):
        match = pattern.match(text)
        return STEP * (len(text) + (len(match[1]) if match else 0) ** 2)

    assert re.fullmatch(r"Token=\d{100}", found(cost, "text").builder(100))


def test_an_example_shows_what_to_repeat_in_bytes():
    def cost(data):
        # Built at run time, so that it is no constant of the code.
        return STEP * (len(data) + data.count(bytes([113, 61, 55, 59])) ** 2)

    quarry = found(cost, lambda n: b"a" * n, [b"x q=7; y"])
    assert quarry.builder(400).count(b"q=7;") == 100


def test_a_quick_rejection_is_no_finding_and_a_pass_is_no_proof():
    def cost(text):
        if not text.replace(" ", "").isalpha():
            raise ValueError("not a sentence")
        return STEP * len(text)

    quarry = found(cost, "text")
    assert not quarry.rejected
    assert "no proof" in quarry.note


def test_a_family_that_only_leaves_the_cache_does_not_hide_a_square():
    def cost(values):
        n = len(values)
        if max(values) == 2**32 * (n - 1):
            return STEP * n * n
        return STEP * n * (5 if n > 2**16 else 1)

    assert found(cost, "random").builder(3) == [0, 2**32, 2**33]


def test_a_hang_is_a_finding():
    assert found(lambda text: float("inf") if "%" in text else STEP, "text").hangs


def test_runs_follow_the_seed():
    def cost(text):
        return STEP * len(text) * len(set(text))

    recipes = [found(cost, "text", seed=seed).recipe for seed in (1, 1, 2)]
    assert recipes[0] == recipes[1] != recipes[2]


def test_a_constant_of_the_code_is_tried_as_a_stride():
    def cost(values):
        slots = {v % 99_991 for v in values}
        return STEP * len(values) ** (1 + (len(slots) == 1 and values[0] != values[1]))

    assert found(cost, "random").builder(3) == [0, 99_991, 199_982]


def comparisons_of_quicksort(values):
    count, parts, rng = 0, [values], random.Random(0)
    while parts:
        if len(part := parts.pop()) > 1 and count < 700_000:
            pivot, count = rng.choice(part), count + len(part)
            parts += [[v for v in part if v < pivot], [v for v in part if v > pivot]]
    return STEP * count


def test_an_adversary_beats_a_seeded_choice_of_pivots_with_plain_integers():
    values = defined(found(comparisons_of_quicksort, "random").recipe)(400)
    assert {type(value) for value in values} == {int}
    assert comparisons_of_quicksort(values) > STEP * 400**2 / 5


@pytest.mark.parametrize("seed", range(20))
def test_a_recipe_holds_any_text_as_text(seed):
    rng = random.Random(seed)
    parts = ["".join(rng.choices("'\"\\\n{}%§\0)", k=3)) for _ in range(5)]
    a, b, c, d, e = parts
    assert defined(Pump(*parts).recipe(False))(12) == a + b * 2 + c + d * 2 + e
    numbered = Pump(first=f"{b}7", numbered=1).recipe(False)
    assert defined(numbered)(14) == f"{b}0{b}1"


def test_each_way_to_a_repeat_matches_the_pattern_so_far():
    ways = set(ways_to_repeats(r"id: ?(?:[x-z]\d)+=\s*", 0))
    assert {("id:", "x0"), ("id:x0=", " ")} <= ways


@pytest.mark.parametrize(
    ("make", "options", "cause"),
    [
        ("graph", {}, "lists of numbers, on strings and on bytes"),
        ("words", {}, "lists of numbers, on strings and on bytes"),
        ("text", {"examples": [b"a"]}, "not a str"),
        ("text", {"examples": "abc"}, "must be a list"),
        ("text", {"metric": "memory"}, "time as the metric"),
        (lambda n, m: "a", {}, "one size"),
        ("text", {"search": False, "examples": ["a"]}, "Add search=True"),
    ],
)
def test_what_cannot_be_searched_is_refused(make, options, cause):
    with pytest.raises(lw.LeastwiseError, match=cause):
        lw.complexity(len, make, **{"search": True, **options})


def test_a_real_hang_is_cut_short_and_fails_the_guard():
    def spin(text):
        while text.startswith("\n"):
            pass

    with pytest.raises(AssertionError, match=r"(?s)does not end.*def make\(n\)"):
        lw.assert_complexity(spin, "text", at_most="n", search=True, budget=4)


def test_a_call_shorter_than_a_tick_of_the_scheduler_does_not_read_zero():
    screener = screening.Screener(Subject(sorted, list, 0), ())
    recipe = "def make(n):\n    return list(range(n))"
    request = Request(1000, 1000, recipe=recipe, patience=60)
    assert all(screener.read(request).value > 0 for _ in range(20))
