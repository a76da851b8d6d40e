import numpy as np
import pytest

from leastwise.models.calculus import derivative
from leastwise.models.expression import FUNCTIONS, Parameter
from leastwise.models.parse import parse
from leastwise.models.program import Program

X = np.linspace(0.2, 0.9, 5)
KINKED = ("abs", "min", "max")
TEXTS = [f"a*{name}(a*x + 0.1)" for name in FUNCTIONS if name not in KINKED]
TEXTS += ["x^a", "a^x", "(a + x)^(a*x)", "(a*x)^-2.5", "a/(x + a^2)", "x*a*a*a - a"]


@pytest.mark.parametrize("text", TEXTS)
def test_agrees_with_a_complex_step(text):
    curve = parse(text, {"x"})
    run = Program([curve, derivative(curve, Parameter("a"))], ["a"]).bind(
        {"x": (X, None)}
    )
    assert run([0.7])[1] == pytest.approx(run([0.7 + 1e-30j])[0].imag * 1e30, rel=1e-13)


def test_abs_has_the_sign_of_its_argument():
    slope = derivative(parse("abs(x - a)", {"x"}), Parameter("a"))
    run = Program([slope], ["a"]).bind({"x": (np.array([1.0, 2.0, 3.0]), None)})
    with np.errstate(all="ignore"):
        assert list(run([2.0])[0]) == [1, 0, -1]


@pytest.mark.parametrize("text", ["min(a*x, 0.4)", "max(0.4, a^2*x)", "a*(x > a)"])
def test_a_kinked_function_has_the_slope_of_the_side_that_holds(text):
    curve = parse(text, {"x"})
    slope = derivative(curve, Parameter("a"))
    run = Program([curve, slope], ["a"]).bind({"x": (X, None)})
    difference = (run([0.7 + 1e-6])[0] - run([0.7 - 1e-6])[0]) / 2e-6
    assert run([0.7])[1] == pytest.approx(difference, abs=1e-8)


def test_a_shared_part_is_computed_once():
    curve = parse("a*exp(-k*x) + c", {"x"})
    program = Program(
        [curve, *(derivative(curve, Parameter(p)) for p in "akc")], list("akc")
    )
    assert [operator for _, operator, _ in program.steps].count("exp") == 1
