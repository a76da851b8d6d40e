import numpy as np
import pytest
from scipy.optimize import brentq, curve_fit

import leastwise as lw


def test_start_decides_the_order_of_peaks_written_by_area():
    x = np.linspace(0, 10, 200)
    y = 3 * np.exp(-((x - 3) ** 2)) + 2 * np.exp(-(((x - 7) / 0.5) ** 2))
    y += np.random.default_rng(0).normal(0, 0.02, 200)
    model = "y = A1/s1*exp(-((x-m1)/s1)^2) + A2/s2*exp(-((x-m2)/s2)^2)"
    fit = lw.fit(x, y, model, start={"m1": 3, "m2": 7})
    truth = {"A1": 3, "m1": 3, "s1": 1, "A2": 1, "m2": 7, "s2": 0.5}
    assert dict(fit.params) == pytest.approx(truth, rel=0.02)


def test_start_decides_which_plateau_is_the_top():
    x, y = [1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4], [99, 92, 55, 12, 6, 5]
    model = "y = bottom + (top - bottom)/(1 + 10^((logEC50 - log10(x))*hill))"
    fit = lw.fit(x, y, model, start={"top": 100, "bottom": 0})
    assert fit.params["top"] == pytest.approx(99, abs=1)
    assert fit.params["bottom"] == pytest.approx(5, abs=1)
    assert fit.params["hill"] < 0


def test_groups_take_the_same_one_of_two_mirror_solutions():
    """Swapping absorption and elimination, with V rescaled, keeps the curve."""
    rng = np.random.default_rng(0)
    t = np.tile([0, 0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24], 12)
    fast, slow = rng.uniform(0.8, 3, 12), rng.uniform(0.05, 0.12, 12)
    ka, ke = np.repeat(fast, 11), np.repeat(slow, 11)
    conc = 4 * ka / (0.45 * (ka - ke)) * (np.exp(-ke * t) - np.exp(-ka * t))
    table = {"subject": np.repeat(np.arange(12), 11), "t": t}
    table["conc"] = conc + rng.normal(0, 0.1, 132)
    model = "conc = 4*ka/(V*(ka - ke))*(exp(-ke*t) - exp(-ka*t))"
    groups = lw.fit(table, model, by="subject")
    assert any(groups["ka"] == pytest.approx(k, rel=0.25) for k in (fast, slow))


@pytest.mark.parametrize("seed", [3, 14])
def test_narrow_dip_on_a_slope_is_found(seed):
    """qibocal#1408. The dip is 20 noise deviations deep and four rows wide."""
    x = np.linspace(7.2e9, 7.4e9, 2000)
    y = -0.7 + 1e-10 * x - 4e-3 * 2e5**2 / ((x - 7.3123e9) ** 2 + 2e5**2)
    y += 2e-4 * np.random.default_rng(seed).normal(size=2000)
    fit = lw.fit(x, y, "y = c + m*x + A*w^2/((x - x0)^2 + w^2)")
    assert fit.params["x0"] == pytest.approx(7.3123e9, abs=5e4)


def test_broken_line_whose_best_corner_is_on_a_row():
    """Stack Overflow 45091604. The error has a kink at its minimum."""
    x = np.arange(100.0)
    y = 5 + 0.1 * (x - 40.5) + 0.08 * abs(x - 40.5)
    y += 0.5 * np.random.default_rng(13).normal(size=100)

    def error(corner):
        terms = np.column_stack([np.ones(100), x, abs(x - corner)])
        return np.linalg.lstsq(terms, y)[1][0]

    corner = min(np.arange(3000, 5000) / 100, key=error)
    assert corner == 40
    fit = lw.fit(x, y, "y = c + m*(x - x0) + k*abs(x - x0)")
    assert fit.params["x0"] == pytest.approx(corner, abs=0.01)


def test_damped_wave_read_only_at_its_turning_points():
    """Stack Overflow 44419089. The curve's slope in b is zero at the minimum."""
    x = 50.0 * np.arange(1, 15)
    y = -400 * np.exp(-0.005 * x) * np.cos(np.pi / 50 * x)
    y += np.sign(y) * np.linspace(0, 4, 14)
    (_, k), _ = curve_fit(lambda x, a, k: a * np.exp(-k * x), x, abs(y), (400, 0.005))
    fit = lw.fit(x, y, "y = A*exp(-k*x)*cos(b*x)", start={"k": 0.005, "b": 0.0628})
    assert fit.params["b"] == pytest.approx(np.pi / 50, rel=1e-4)
    assert fit.params["k"] == pytest.approx(k, rel=1e-4)


def test_power_law_cooling_needs_no_start():
    x = np.linspace(0, 3000, 600)
    y = 295 + (0.155 + 0.38 * x / 6000) ** (1 / -0.38)
    y += 0.2 * np.random.default_rng(5).normal(size=600)
    fit = lw.fit(x, y, "y = ta + (d + (n-1)*x/f)^(1/(1-n))")
    assert fit.params["n"] == pytest.approx(1.38, abs=0.02)


def test_exponents_chosen_by_columns_of_0_and_1_need_no_start():
    """nls.multstart#21. The model is finite with every parameter at 1."""
    x = np.tile(np.linspace(0.05, 1, 12), 3)
    A, B, C = np.repeat(np.eye(3), 12, axis=1)
    y = 1 / (1.4 + x ** (2.3 * A + 3.1 * B + 3.5 * C))
    y += np.random.default_rng(0).normal(0, 0.003, 36)
    table = {"x": x, "A": A, "B": B, "C": C, "y": y}
    fit = lw.fit(table, "y = 1/(b + x^(p1*A + p2*B + p3*C))")
    truth = {"b": 1.4, "p1": 2.3, "p2": 3.1, "p3": 3.5}
    assert dict(fit.params) == pytest.approx(truth, rel=0.03)


def test_response_on_both_sides_keeps_the_start_or_is_named():
    """Stack Overflow 54204507. The identity y = y fits better than the diode."""

    def current(v):
        def imbalance(j):
            drop = v + j * 0.002
            return 35 - 1e-6 * np.expm1(drop / 0.035) - drop / 0.5 - j

        return brentq(imbalance, -200, 100)

    x = np.linspace(0, 0.6, 60)
    y = np.random.default_rng(0).normal([current(v) for v in x], 0.05)
    truth = {"a": 35, "b": 1e-6, "d": 0.002, "c": 0.035, "r": 0.5}
    model = "y = a - b*(exp((x + y*d)/c) - 1) - (x + y*d)/r"
    fit = lw.fit(x, y, model, start=truth)
    assert fit.params["c"] == pytest.approx(0.035, rel=0.05)


def least_error(curve, x, y, truth):
    """The mean squared error that a peer reaches when it starts at the truth."""
    found, _ = curve_fit(curve, x, y, truth)
    return np.mean((y - curve(x, *found)) ** 2)


@pytest.mark.parametrize("seed", range(3))
def test_faint_peak_on_a_curved_baseline_in_many_rows(seed):
    def curve(x, c, m, q, a, x0, w):
        return c + m * x + q * x**2 + a * np.exp(-((x - x0) ** 2) / (2 * w**2))

    rng, x = np.random.default_rng(seed), np.linspace(0, 10, 20_000)
    truth = [1, -0.05, 0.004, 1e-3, rng.uniform(1, 9), 0.005]
    y = curve(x, *truth) + rng.normal(0, 2e-4, len(x))
    fit = lw.fit(x, y, "y = c + m*x + q*x^2 + a*exp(-(x - x0)^2/(2*w^2))")
    assert fit.mse <= least_error(curve, x, y, truth) * (1 + 1e-8)


def test_peaks_that_overlap_are_not_taken_for_a_peak_and_a_dip():
    def curve(x, *p):
        peaks = np.reshape(p, (3, 3))
        return sum(a * np.exp(-((x - m) ** 2) / (2 * s**2)) for a, m, s in peaks)

    x, truth = np.linspace(0, 100, 600), [3, 35.7, 3.8, 3.3, 42, 5.4, 1.4, 56.3, 4.7]
    y = curve(x, *truth) + np.random.default_rng(0).normal(0, 0.05, 600)
    terms = (f"a{k}*exp(-(x - m{k})^2/(2*s{k}^2))" for k in "123")
    fit = lw.fit(x, y, "y = " + " + ".join(terms))
    assert fit.mse <= least_error(curve, x, y, truth) * (1 + 1e-8)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("bend", ["abs(x - x0)", "max(x - x0, 0)", "(x > x0)"])
def test_break_in_calendar_years_is_the_best_of_a_fine_grid(bend, seed):
    def design(x0):
        bent = eval(bend, {"x": x, "x0": x0, "abs": np.abs, "max": np.maximum})
        return np.column_stack([np.ones(len(x)), x - 2000, bent])

    x, rng = np.arange(1950.0, 2024), np.random.default_rng(seed)
    y = design(1985) @ [1, 0.01, 1 if ">" in bend else 0.02] + rng.normal(0, 0.1, 74)
    grid = np.arange(1955, 2018, 0.125)
    lowest = min(np.linalg.lstsq(design(x0), y)[1][0] for x0 in grid) / len(x)
    assert lw.fit(x, y, f"y = c + m*x + k*{bend}").mse <= lowest * (1 + 1e-9)


@pytest.mark.parametrize("seed", range(6))
def test_minimum_at_the_edge_of_the_domain_is_an_answer(seed):
    x = np.arange(1950.0, 2024)
    y = 1 + np.sqrt(x - 1950) / 2 + np.random.default_rng(seed).normal(0, 0.3, 74)
    grid = 1950 - np.append(0, np.geomspace(1e-6, 30, 200))
    lowest = min(np.polyfit(np.sqrt(x - x0), y, 1, full=True)[1][0] for x0 in grid)
    assert lw.fit(x, y, "y = c + a*sqrt(x - x0)").mse <= lowest / 74 * (1 + 1e-9)


def test_zero_dose_is_the_lower_plateau():
    dose = np.repeat([0, 1e-9, 1e-8, 1e-7, 1e-6, 1e-5], 2)
    table = {"dose": dose, "y": 5 + 95 * dose / (dose + 1e-7)}
    fit = lw.fit(table, "y = lo + (hi - lo)/(1 + 10^((E - log10(dose))*h))")
    assert fit.params == pytest.approx({"lo": 5, "hi": 100, "E": -7, "h": 1})
