"""Times leastwise beside its peers, in one run, and prints a Markdown table.

    python -m benchmarks.speed [PART OF A ROW'S NAME ...]

Each peer gets its best input form, built outside the timing, and all cores. Our
time is the public call with default settings, up to reading `params`.
"""

import sys
import time
import tracemalloc
from dataclasses import dataclass

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import polars_ds as pds
import scipy.optimize
import scipy.stats
import statsmodels.api as sm
from polars_ds.linear_models import LR
from sklearn.linear_model import LinearRegression, Ridge

import leastwise as lw
from leastwise.sklearn import LeastSquares
from leastwise.solve.jit import compiler

ROUNDS, WARMING = 3, 0.2
# Lets the worker threads of the last contestant, which spin for a while, fall asleep.
SETTLE = 0.12
rng = np.random.default_rng(7)


@dataclass
class Race:
    """One piece of work: our call, each peer's, and how many times faster to be."""

    ours: object
    peers: dict
    target: float | None = None


def seconds_per_call(call, least):
    time.sleep(SETTLE)
    best, total = np.inf, 0.0
    while total < least:
        start = time.perf_counter()
        call()
        spent = time.perf_counter() - start
        best, total = min(best, spent), total + spent
    return best


def run(race):
    """Return the best time of each contestant over interleaved rounds."""
    calls = {"leastwise": race.ours, **race.peers}
    best = {name: seconds_per_call(call, WARMING) for name, call in calls.items()}
    for _ in range(ROUNDS):
        fastest = min(best[name] for name in race.peers)
        for name, call in calls.items():
            if name == "leastwise" or best[name] < max(2 * fastest, 0.005):
                best[name] = min(best[name], seconds_per_call(call, 0.05))
    return best


def normal_equations(matrix, y):
    """What a NumPy user writes for speed, with no copy of the columns."""
    sums, count = np.ones(len(y)) @ matrix, len(y)
    gram = matrix.T @ matrix - np.outer(sums, sums) / count
    slopes = np.linalg.solve(gram, y @ matrix - sums * y.mean())
    return slopes, y.mean() - sums @ slopes / count


def line_by_sums(x, y):
    across, up = x.mean(), y.mean()
    slope = (x @ y / len(x) - across * up) / (x @ x / len(x) - across**2)
    return slope, up - slope * across


def linear_peers(columns, y):
    """Peers that fit y on ready-made columns."""
    matrix = np.column_stack(columns)
    names = [f"x{k}" for k in range(len(columns))]
    frame = pl.DataFrame({**dict(zip(names, columns, strict=True)), "y": y})
    ridge = Ridge(alpha=1e-12, solver="cholesky")
    peers = {
        "NumPy by hand": lambda: normal_equations(matrix, y),
        "polars-ds": lambda: frame.select(
            pds.lin_reg(*names, target="y", add_bias=True)
        ),
        "polars-ds LR": lambda: LR(has_bias=True).fit(matrix, y).coeffs(),
        "scikit-learn Ridge": lambda: ridge.fit(matrix, y).coef_,
    }
    if len(columns) <= 10:
        padded = sm.add_constant(matrix)
        peers["statsmodels"] = lambda: sm.OLS(y, padded).fit().params
        peers["scikit-learn"] = lambda: LinearRegression().fit(matrix, y).coef_
    return peers


def line_peers(x, y, term=lambda x: x, expression=lambda x: x, sql="x"):
    """Peers that fit a line in a term of x, each computing the term its own way."""
    frame = pl.DataFrame({"x": x, "y": y}).fill_nan(None)
    database = duckdb.connect()
    database.from_arrow(frame.to_arrow()).create("points")
    query = f"select regr_slope(y, {sql}), regr_intercept(y, {sql}) from points"
    u, v = pl.col("x"), pl.col("y")
    slope = pl.cov(u, v) / u.var()
    terms = frame.lazy().with_columns(x=expression(u))
    if frame["y"].null_count():
        terms = terms.drop_nulls()
    peers = {
        "polars-ds": terms.select(
            pds.simple_lin_reg("x", target="y", add_bias=True)
        ).collect,
        "Polars": terms.select(m=slope, b=v.mean() - slope * u.mean()).collect,
        "DuckDB": lambda: database.execute(query).fetchall(),
    }
    if frame["y"].null_count():
        return peers
    return peers | {
        "NumPy by hand": lambda: line_by_sums(term(x), y),
        "numpy.polyfit": lambda: np.polyfit(term(x), y, 1),
        "scipy linregress": lambda: scipy.stats.linregress(term(x), y),
        "scikit-learn": lambda: LinearRegression().fit(term(x)[:, None], y).coef_,
        "statsmodels": lambda: sm.OLS(y, sm.add_constant(term(x))).fit().params,
    }


def points(count, noise=1.0):
    x = rng.uniform(1, 100, count)
    return x, 3 * x + 2 + rng.normal(0, noise, count)


def line(count, target=None, change=lambda x, y: (x, y), noise=1.0):
    x, y = change(*points(count, noise))
    return Race(lambda: lw.fit(x, y).params, line_peers(x, y), target)


def line_beside_libraries():
    """The large line without the hand-written peers and the database."""
    race = line(10_000_000, 5)
    del race.peers["Polars"], race.peers["DuckDB"], race.peers["NumPy by hand"]
    return race


def with_gaps(x, y):
    return x, np.where(rng.random(len(y)) < 0.01, np.nan, y)


def weighted_line():
    x, y = points(5_000_000)
    w = rng.uniform(0.5, 2, len(x))
    frame = pl.DataFrame({"x": x, "y": y, "w": w})
    simple = pds.simple_lin_reg("x", target="y", add_bias=True, weights="w")
    ridge = Ridge(alpha=1e-12, solver="cholesky")
    peers = {
        "polars-ds": lambda: frame.select(simple),
        "scikit-learn Ridge": lambda: ridge.fit(x[:, None], y, w).coef_,
        "numpy.polyfit": lambda: np.polyfit(x, y, 1, w=np.sqrt(w)),
    }
    return Race(lambda: lw.fit(x, y, weights=w).params, peers)


def polynomial_peers(x, y, degree):
    frame = pl.DataFrame({"x": x, "y": y})
    powers = [pl.col("x").pow(k).alias(f"x{k}") for k in range(1, degree + 1)]

    def vandermonde():
        matrix = np.empty((len(x), degree), order="F")
        matrix[:, 0] = x
        for k in range(1, degree):
            np.multiply(matrix[:, k - 1], x, out=matrix[:, k])
        return matrix

    ridge = Ridge(alpha=1e-12, solver="cholesky", copy_X=False)
    return {
        "NumPy by hand": lambda: normal_equations(vandermonde(), y),
        "numpy.polyfit": lambda: np.polyfit(x, y, degree),
        "polars-ds": lambda: frame.select(
            pds.lin_reg(*powers, target="y", add_bias=True)
        ),
        "polars-ds LR": lambda: LR(has_bias=True).fit(vandermonde(), y).coeffs(),
        "scikit-learn Ridge": lambda: ridge.fit(vandermonde(), y).coef_,
    }


def curve(count, degree):
    x = rng.uniform(-1, 3, count)
    return x, np.polyval(rng.normal(size=degree + 1), x) + rng.normal(size=count)


def polynomial(degree):
    x, y = curve(5_000_000, degree)
    peers = polynomial_peers(x, y, degree)
    return Race(lambda: lw.fit(x, y, f"poly{degree}").params, peers, 10)


def x_log_x():
    x = rng.uniform(1, 1000, 5_000_000)
    y = 0.2 * x * np.log(x) + 5 + rng.normal(0, 10, len(x))
    peers = line_peers(x, y, lambda x: x * np.log(x), lambda x: x * x.log(), "x*ln(x)")
    return Race(lambda: lw.fit(x, y, "nlogn").params, peers, 2)


def matrix(rows, width):
    X = rng.normal(size=(rows, width))
    return X, X @ rng.normal(size=width) + 1 + rng.normal(size=rows)


def columns(rows, width, form, target=2):
    X, y = matrix(rows, width)
    if form == "collinear":
        X = X[:, :1] + 1e-5 * X
    peers = linear_peers(list(np.asfortranarray(X).T), y)
    named = {f"x{k}": np.ascontiguousarray(X[:, k]) for k in range(width)}
    if form == "formula":
        frame = pl.DataFrame(named | {"y": y})
        return Race(lambda: lw.fit(frame, "y ~ .").params, peers, target)
    data = {
        "Fortran": lambda: np.asfortranarray(X),
        "float32": lambda: X.astype(np.float32),
        "pandas": lambda: pd.DataFrame(named),
        "Polars": lambda: pl.DataFrame(named),
    }.get(form, lambda: X)()
    return Race(lambda: lw.fit(data, y).params, peers, target)


def selection():
    x, y = curve(1_000_000, 3)
    loops = [polynomial_peers(x, y, degree) for degree in range(1, 9)]
    peers = {name: lambda n=name: [fits[n]() for fits in loops] for name in loops[0]}
    orders = [f"poly{degree}" for degree in range(9)]
    return Race(lambda: lw.select(x, y, models=orders).best.params, peers, 20)


def robust_lines():
    x, g = np.linspace(0, 10, 50), np.repeat(range(1000), 50)
    Y, padded = 2 * x + rng.standard_t(2, (1000, 50)), sm.add_constant(x)
    data = np.tile(x, len(Y)), Y.ravel()
    peers = {"statsmodels RLM loop": lambda: [sm.RLM(y, padded).fit().bse for y in Y]}
    return Race(lambda: lw.fit(*data, by=g, loss="huber"), peers)


def nonlinear(count, target):
    x = rng.uniform(0, 10, count)
    y = 5 * np.exp(-0.7 * x) + 2 + rng.normal(0, 0.1, len(x))

    def peer():
        shape = lambda x, a, k, c: a * np.exp(-k * x) + c  # noqa: E731
        return scipy.optimize.curve_fit(shape, x, y, [4, 1, 1])

    return Race(lambda: lw.fit(x, y, "decay").params, {"curve_fit": peer}, target)


def prediction():
    fit, new = lw.fit(*curve(1000, 5), "poly5"), rng.uniform(-0.9, 2.9, 10_000_000)
    coefficients = list(fit.params.values())[::-1]
    peers = {"numpy.polyval": lambda: np.polyval(coefficients, new)}
    return Race(lambda: fit.predict(new), peers, 2)


def groups(key):
    x, y = points(1_000_000)
    g = rng.integers(0, 10_000, len(x))
    frame = pl.DataFrame({"g": key(g), "x": x, "y": y + g * x / 1e4})
    database = duckdb.connect()
    database.from_arrow(frame.to_arrow()).create("points")
    query = "select g, regr_slope(y, x), regr_intercept(y, x) from points group by g"
    u, v, grouped = pl.col("x"), pl.col("y"), frame.lazy().group_by("g")
    slope = pl.cov(u, v) / u.var()
    means = grouped.agg(u.mean(), v.mean(), xx=(u * u).mean(), xy=(u * v).mean())
    from_means = (pl.col("xy") - u * v) / (pl.col("xx") - u * u)
    peers = {
        "polars-ds": grouped.agg(
            pds.simple_lin_reg("x", target="y", add_bias=True)
        ).collect,
        "Polars": grouped.agg(m=slope, b=v.mean() - slope * u.mean()).collect,
        "Polars, raw sums": means.select(
            "g", m=from_means, b=v - from_means * u
        ).collect,
        "DuckDB": lambda: database.execute(query).fetchnumpy(),
    }
    return Race(lambda: lw.fit(frame, "y = m*x + b", by="g"), peers, 3)


def estimator(rows, width, targets=1, target=2, common=0):
    X, y = matrix(rows, width)
    X += common * X[:, :1]
    y = y if targets == 1 else y[:, None] + rng.normal(size=(rows, targets))
    ridge = Ridge(alpha=1.0, solver="cholesky")
    peers = {
        "scikit-learn Ridge": lambda: ridge.fit(X, y).coef_,
        "scikit-learn": lambda: LinearRegression().fit(X, y).coef_,
    }
    return Race(lambda: LeastSquares(1.0).fit(X, y).coef_, peers, target)


RACES = {
    "line, 100 points": lambda: line(100, 2),
    "line, 10^4 points": lambda: line(10_000, 2),
    "line, 10^5 points": lambda: line(100_000, 2),
    "line, 10^7 points": lambda: line(10_000_000, 10),
    "line, 10^7 points, regression libraries only": line_beside_libraries,
    **{
        f"degree {k}, 5×10^6 points": lambda k=k: polynomial(k) for k in (2, 3, 4, 5, 8)
    },
    "x log x, 5×10^6 points": x_log_x,
    **{
        f"10^6 × {width}, {form}": lambda w=width, f=form: columns(1_000_000, w, f)
        for width in (5, 30)
        for form in ("C order", "Fortran", "pandas", "Polars")
    },
    "2×10^5 × 200": lambda: columns(200_000, 200, "C order", 1.5),
    "by=, 10^4 groups in 10^6 rows, integer keys": lambda: groups(lambda g: g),
    "by=, 10^4 groups in 10^6 rows, text keys": lambda: groups(
        lambda g: [f"store-{k}" for k in g]
    ),
    "estimator, 10^6 × 20": lambda: estimator(1_000_000, 20),
    "estimator, 10^6 × 10, 5 targets": lambda: estimator(1_000_000, 10, 5),
    "estimator, 10^5 × 100": lambda: estimator(100_000, 100),
    "estimator, 10^4 × 20, 100 targets": lambda: estimator(10_000, 20, 100, 1),
    "estimator, the same with nearly collinear columns": lambda: estimator(
        10_000, 20, 100, 1, 30
    ),
    "estimator, 200 × 800": lambda: estimator(200, 800, target=1),
    "estimator, 100 × 20,000": lambda: estimator(100, 20_000, target=1),
    "estimator, 100 × 5": lambda: estimator(100, 5, target=1),
    "select, orders 0 to 8, 10^6 points": selection,
    "by=, 1,000 Huber lines of 50 points": robust_lines,
    "nonlinear, 10^6 points": lambda: nonlinear(1_000_000, 2),
    "predict, degree 5, 10^7 points": prediction,
    "line, 5×10^6, weights": weighted_line,
    "line, 5×10^6, 1% missing": lambda: line(5_000_000, 3, with_gaps),
    "line, 5×10^6, integer x": lambda: line(
        5_000_000, change=lambda x, y: (x.astype(np.int64), y)
    ),
    "line, 5×10^6, float32": lambda: line(
        5_000_000, change=lambda x, y: (x.astype(np.float32), y.astype(np.float32))
    ),
    "line, 5×10^6, nearly perfect": lambda: line(5_000_000, noise=1e-5),
    "10^6 × 10, float32": lambda: columns(1_000_000, 10, "float32", None),
    "10^6 × 10, nearly collinear": lambda: columns(1_000_000, 10, "collinear", None),
    "10^6 × 10, formula": lambda: columns(1_000_000, 10, "formula", None),
}


def duration(seconds):
    if seconds < 1e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def limits():
    """Report a large line's memory, and the time of just reading its arrays."""
    from concurrent.futures import ThreadPoolExecutor

    x, y = points(10_000_000)
    seconds_per_call(lambda: lw.fit(x, y), 0.2)
    tracemalloc.start()
    lw.fit(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    with ThreadPoolExecutor(2) as pool:
        reading = seconds_per_call(lambda: list(pool.map(np.max, (x, y))), 1)
    print(f"\nA line through 10^7 points allocates {peak / 1e6:.2f} MB.")
    print(f"Just reading its two arrays, one to a thread, takes {duration(reading)}.")


def main(wanted):
    # The state that a busy process soon reaches, without waiting for the background.
    compiler.on = compiler.waits = True
    print("| work | leastwise | fastest peer | its time | times faster | target |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, prepare in RACES.items():
        if wanted and not any(part in name for part in wanted):
            continue
        race = prepare()
        race.ours()
        times = run(race)
        ours, peer = times["leastwise"], min(race.peers, key=times.get)
        ratio = times[peer] / ours
        missed = " (missed)" if race.target and ratio < race.target else ""
        cells = name, duration(ours), peer, duration(times[peer]), f"{ratio:.1f}"
        print("|", " | ".join(cells), f"| {race.target or ''}{missed} |", flush=True)
    if not wanted or "limits" in wanted:
        limits()


if __name__ == "__main__":
    main(sys.argv[1:])
