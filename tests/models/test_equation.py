import math
import random
from collections import Counter

import numpy as np
import pytest

import leastwise as lw
from leastwise.models.equation import read_equation
from leastwise.models.evaluate import evaluate
from leastwise.models.parse import parse
from leastwise.models.spelling import spell


def value(text, x=1.7):
    return float(evaluate(parse(text, {"x"}), {"x": (np.float64(x), None)})[0])


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("-x^2", -(1.7**2)),
        ("2^x^2", 2 ** (1.7**2)),
        ("2*x**-1", 2 / 1.7),
        ("1 - x - 2", -2.7),
        ("8/x/2", 4 / 1.7),
        ("3 × x² − 1e-1", 3 * 1.7**2 - 0.1),
        ("ln(x) + log2(8) + log10(100)", math.log(1.7) + 5),
        ("sin(pi/2) + cos(0) + tan(atan(x)) + sqrt(abs(-4)) + exp(0)", 6.7),
    ],
)
def test_arithmetic_means_what_it_does_on_paper(text, wanted):
    assert value(text) == pytest.approx(wanted, rel=1e-14)


def random_text(source, depth):
    if not depth:
        return source.choice(["x", "2", "0.5", "1", "3"])
    left, right = (random_text(source, source.randrange(depth)) for _ in range(2))
    forms = [
        "({} + {})",
        "({} - {})",
        "{}*{}",
        "{}/({}^2 + 1)",
        "-{}*-{}",
        "sin({})*{}",
    ]
    return source.choice(forms).format(left, right)


def test_random_expressions_agree_with_python_and_survive_spelling():
    source = random.Random(0)
    for _ in range(300):
        text = random_text(source, 4)
        wanted = eval(text.replace("^", "**"), {"x": 1.7, "sin": math.sin})
        assert value(text) == pytest.approx(wanted, abs=1e-12), text
        assert value(spell(parse(text, {"x"}))) == pytest.approx(wanted, abs=1e-12), (
            text
        )


def test_random_text_gives_a_model_or_a_refusal():
    source, outcomes = random.Random(1), Counter()
    pieces = [*"xyab+-*/^()()=`.,0é² ", "log(", "1e999", "**", "if", "2"]
    for _ in range(3000):
        text = "y=" + "".join(source.choices(pieces, k=source.randrange(1, 7)))
        try:
            outcomes[type(lw.fit([1, 2, 3, 5], [2, 3, 5, 9], text))] += 1
        except lw.LeastwiseError as error:
            outcomes[type(error)] += 1
    assert outcomes.keys() == {lw.Fit, lw.LeastwiseError}
    assert outcomes[lw.Fit] > 60


@pytest.mark.parametrize(
    ("text", "linear"),
    [
        ("y = a*(x + 1)/2 - b", True),
        ("y = (a + b*x)*log(x) + a", True),
        ("log(y) = a*x + x^2", True),
        ("y = x/a", False),
        ("y = a*b*x + a", False),
        ("y = x^a", False),
    ],
)
def test_linearity_in_the_parameters_is_recognised(text, linear):
    assert (read_equation(text, ("x", "y")).terms is not None) == linear


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sales = m*temprature + b", "Did you mean 'temperature'"),
        ("sales = m*Temperature + b", "Did you mean 'temperature'"),
        ("sales = a*exp(k*temperatur)", "Did you mean 'temperature'"),
        ("sale = m*temperature + b", "Did you mean 'sales'"),
        ("sales = m*heat + b", "None of 'm', 'heat' is a column"),
        ("sales = 2temperature", "sign is missing"),
        ("sales = m*(temperature", "brackets"),
        ("sales = a*lgo(temperature)", "Did you mean 'log'"),
        ("sales = temperature", "nothing to fit"),
        ("sales = a*e^temperature", "Write exp"),
        ("sales = a + b", "a constant adds nothing to another"),
        ("sales == a", "one '='"),
        ("sales = __import__('os').system('true')", "has no meaning"),
        ("sales = a*temperature.real", "not a column"),
        ("sales = " + "sin(" * 50 + "a" + ")" * 50, "nests more than"),
        ("sales = " + "(" * 5000 + "a" + ")" * 5000, "nests more than"),
        ("sales = " + "-" * 20_000 + "a", "nests more than"),
        ("sales = a" + " + a" * 10_000, "the limit is 30,000"),
        ("sales = " + "+".join(f"p{k}" for k in range(1001)), "the limit is 1,000"),
        ("poly31", "limit of 30"),
    ],
    ids=lambda text: text[:30],
)
def test_a_faulty_equation_is_refused_with_its_cause(text, words):
    with pytest.raises(lw.LeastwiseError, match=words):
        lw.fit({"temperature": [1, 2, 3], "sales": [2, 4, 7]}, text)


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("y = mx", "m*x"),
        ("y = mx + b", "m*x"),
        ("y = ax^2 + bx + c", "a*x"),
        ("y = a*x^2 + bx", "b*x"),
        ("y = a*exp(kx)", "k*x"),
    ],
)
def test_a_product_without_its_sign_is_not_fitted_as_a_constant(text, remedy):
    with pytest.raises(lw.LeastwiseError) as refusal:
        lw.fit([1, 2, 3, 4, 5], [2, 4, 7, 8, 11], text)
    assert f"Write {remedy} to multiply" in str(refusal.value)


@pytest.mark.parametrize(
    "text", ["y = kx*x + dy", "y = a*(x - cx)^2 + max", "y = b1*x + b0"]
)
def test_a_parameter_may_end_in_the_name_of_a_column(text):
    assert set(read_equation(text, ("x", "y", "0")).columns) == {"x", "y"}


@pytest.mark.parametrize("text", ["y = 0,5*x + b", "y = x/1,000 + b"])
def test_a_comma_in_a_number_is_explained(text):
    with pytest.raises(lw.LeastwiseError, match=r"written like 1234\.5"):
        read_equation(text, ("x", "y"))
