import numpy as np
import pytest

import leastwise as lw
from leastwise.fitting.descent import run_descent
from leastwise.inference.result import record_of
from tests.rational import assert_params, exact_fit, power

RNG = np.random.default_rng(0)
SIZES = np.linspace(1e5, 5e6, 25)
SECONDS = 4e-8 * SIZES + 0.01 + RNG.normal(0, 0.002, 25)
X = RNG.uniform(-1, 2, 40)
Y = 2 * X - 1 + RNG.normal(0, 0.3, 40)


def by_hand(terms, y, rate, epochs, weights=None):
    p = np.zeros(terms.shape[1])
    path = [p]
    for _ in range(epochs):
        gradient = -2 * np.average(terms.T * (y - terms @ p), axis=1, weights=weights)
        path.append(p := p - rate * gradient)
    return np.array(path)


@pytest.mark.parametrize(
    ("x", "y", "model", "terms", "rate"),
    [
        (SIZES, SECONDS, "line", lambda x: [x, x**0], 1e-13),
        (X, Y, "quadratic", lambda x: [x * x, x, x**0], 0.05),
        (X, Y, "y = c - 2*a*x^3", lambda x: [x**0, -2 * x**3], 0.001),
        (X, Y, "y = a*x", lambda x: [x], 0.01),
        (SIZES, SECONDS, "nlogn", lambda x: [x * np.log(x), x**0], 1e-16),
    ],
)
def test_the_textbook_update_matches_a_hand_written_loop(x, y, model, terms, rate):
    run = lw.descend(x, y, model, learning_rate=rate, epochs=300)
    matrix = np.column_stack(terms(x))
    path = by_hand(matrix, y, rate, 300)
    np.testing.assert_allclose(run.path, path, rtol=1e-10)
    np.testing.assert_allclose(run.loss, ((y - path @ matrix.T) ** 2).mean(axis=1))


def test_weights_enter_the_gradient():
    weights = np.arange(1.0, 41)
    run = lw.descend(X, Y, learning_rate=0.1, epochs=20, weights=weights)
    path = by_hand(np.c_[X, X**0], Y, 0.1, 20, weights)
    np.testing.assert_allclose(run.path, path, rtol=1e-10)


def test_the_largest_stable_rate_divides_convergence_from_divergence():
    rate = lw.descend(X, Y).largest_stable_rate
    for share, grows in ((0.99, False), (1.01, True)):
        end = by_hand(np.c_[X, X**0], Y, share * rate, 2000)[-1]
        assert (np.abs(end).max() > 100) == grows
        run = lw.descend(X, Y, learning_rate=share * rate, epochs=2000)
        assert run.status == ("diverged" if grows else "converged")


def test_raw_timings_are_too_slow_at_any_stable_rate():
    run = lw.descend(SIZES, SECONDS, learning_rate=1e-13)
    assert (run.status, run.epochs) == ("too slow", 10_000)
    assert f"{run.largest_stable_rate:.3g}" in run.summary()


def test_the_epochs_said_to_be_needed_are_about_right():
    run = lw.descend(X, Y, learning_rate=1e-3, epochs=10)
    needed = int(run.epochs_needed(1e-3))
    assert run.at_rate(1e-3, needed // 2).status == "too slow"
    assert run.at_rate(1e-3, needed * 3 // 2).status == "converged"


def test_a_diverging_run_ends_before_it_overflows():
    run = lw.descend(SIZES, SECONDS, learning_rate=0.1)
    assert run.status == "diverged"
    assert np.isfinite(run.path).all()
    assert np.isfinite(run.loss).all()


@pytest.mark.parametrize("degree", range(7))
@pytest.mark.parametrize("x", [SIZES, np.arange(1990.0, 2015), 1e-9 * X[:25]])
def test_the_solver_needs_no_settings_on_raw_data(x, degree):
    fit = lw.fit(x, SECONDS, f"poly{degree}", solver=lw.GradientDescent())
    terms = {f"b{k}": power(x, k) for k in range(degree + 1)}
    assert_params(fit, exact_fit(SECONDS, **terms), 1e-6)


@pytest.mark.parametrize("y", [3 * X, 0 * X, 0 * X + 7])
def test_parameters_that_are_zero_do_not_stop_convergence(y):
    run = lw.descend(X, y)
    assert run.status == "converged"
    assert run.params["m"] * X + run.params["b"] == pytest.approx(y, abs=1e-9)


def test_an_automatic_run_starts_at_zero_and_never_climbs():
    run = lw.descend(SIZES, SECONDS, "cubic")
    assert not run.path[0].any()
    assert (np.diff(run.loss) <= 1e-12 * run.loss[0]).all()


@pytest.mark.parametrize(
    ("model", "solver", "words"),
    [
        ("line", lw.GradientDescent(1e-13), "did not converge.*largest stable rate"),
        ("line", lw.GradientDescent(1.0), "diverged"),
        ("poly6", lw.GradientDescent(epochs=2), "did not converge"),
        ("power", lw.GradientDescent(), "linear in its parameters"),
        ("line", lw.GradientDescent(-1), "above 0"),
        ("line", lw.GradientDescent(epochs=10**12), "whole number"),
    ],
)
def test_the_solver_raises_where_it_cannot_arrive(model, solver, words):
    with pytest.raises(lw.LeastwiseError, match=words):
        lw.fit(SIZES, SECONDS, model, solver=solver)


def test_six_digits_that_leave_a_large_error_are_explained():
    run = lw.descend(np.arange(2000.0, 2025), SECONDS, "poly7")
    assert run.mse > 2 * run.exact.mse
    assert "terms cancel" in run.summary().replace("\n", " ")


def test_an_automatic_run_is_not_steered_by_the_exact_answer():
    exact = lw.fit(X, Y, "cubic")
    misled = lw.Fit(dict.fromkeys(exact.params, 0.0), record_of(exact))
    paths = [run_descent(fit, None, None).path for fit in (exact, misled)]
    assert np.array_equal(*paths)
    assert paths[0][-1] == pytest.approx(np.polyfit(X, Y, 3))


def test_a_slow_run_names_the_shape_of_the_valley_and_its_cure():
    x = X + 30
    run = lw.descend(x, Y, learning_rate=1e-4, epochs=100)
    assert run.elongation == pytest.approx(np.linalg.cond(np.vander(x, 2)))
    words = " ".join(run.summary().split())
    assert "times as long as it is wide" in words
    assert "Subtracting each column's mean" in words
