import numpy as np
import pytest

from leastwise.models.calculus import derivative
from leastwise.models.expression import FUNCTIONS
from leastwise.models.parse import parse
from leastwise.models.program import Program

X = np.linspace(0.2, 0.9, 5)
TEXTS = [f"a*{name}(a*x + 0.1)" for name in FUNCTIONS if name != "abs"]
TEXTS += ["x^a", "a^x", "(a + x)^(a*x)", "(a*x)^-2.5", "a/(x + a^2)", "x*a*a*a - a"]


@pytest.mark.parametrize("text", TEXTS)
def test_agrees_with_a_complex_step(text):
    curve = parse(text, {"x"})
    run = Program([curve, derivative(curve, "a")], ["a"]).bind({"x": (X, None)})
    assert run([0.7])[1] == pytest.approx(run([0.7 + 1e-30j])[0].imag * 1e30, rel=1e-13)


def test_abs_has_the_sign_of_its_argument():
    slope = derivative(parse("abs(x - a)", {"x"}), "a")
    run = Program([slope], ["a"]).bind({"x": (np.array([1.0, 2.0, 3.0]), None)})
    with np.errstate(all="ignore"):
        assert list(run([2.0])[0]) == [1, 0, -1]


def test_a_shared_part_is_computed_once():
    curve = parse("a*exp(-k*x) + c", {"x"})
    program = Program([curve, *(derivative(curve, p) for p in "akc")], list("akc"))
    assert [operator for _, operator, _ in program.steps].count("exp") == 1
