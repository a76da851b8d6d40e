"""Simulates how often intervals cover the truth, and how often remarks are made.

Run: python -m benchmarks.inference [TRIALS]
"""

import sys

import numpy as np

import leastwise as lw

rng = np.random.default_rng(2718)

#: The name, rows, model, true curve, a parameter's true value, and the noise.
COVERAGE = [
    ("line", 6, "line", lambda x: 2 * x + 1, ("m", 2), None),
    ("cubic", 12, "cubic", lambda x: x**3 - x, ("a", 1), None),
    ("line, weights", 12, "line", lambda x: 2 * x + 1, ("m", 2), "weights"),
    ("line, sigma", 12, "line", lambda x: 2 * x + 1, ("m", 2), "sigma"),
    ("line, uneven noise, HC3", 40, "line", lambda x: 2 * x + 1, ("m", 2), "hc3"),
    ("power", 20, "power", lambda x: 3 * x**1.5, ("k", 1.5), None),
]
#: The name, the remark looked for, and y from x and standard normal noise.
REMARKS = [
    ("sound line", None, lambda x, e: x + e),
    ("y = 0.3 x² + noise", "curve", lambda x, e: 0.3 * x**2 + e),
    ("noise in proportion to x", "fan", lambda x, e: x + x * e),
    ("one row 10 SD off", "point", lambda x, e: x + e + 10 * (x == x[0])),
]
SIZES = (10, 25, 60, 300)


def covered(count, model, curve, truth, noise):
    x = np.linspace(1, 10, count)
    sd = x if noise else np.ones(count)
    given = {"weights": {"weights": sd**-2}, "sigma": {"sigma": sd}}.get(noise, {})
    fit = lw.fit(x, rng.normal(curve(x), sd), model, **given)
    checks = [((fit.hc3() if noise == "hc3" else fit).conf_int()[truth[0]], truth[1])]
    if noise != "hc3":
        last = {keyword: values[-1] for keyword, values in given.items()}
        checks.append((fit.confidence_interval(10), curve(10)))
        checks.append((fit.predict_interval(10, **last), rng.normal(curve(10), sd[-1])))
    return [low <= value <= high for (low, high), value in checks]


def remarked(count, kind, response):
    x = rng.uniform(1, 10, count)
    remarks = lw.fit(x, response(x, rng.normal(size=count))).remarks
    return any(kind in (None, remark.kind) for remark in remarks)


def show(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main(trials=2000):
    show("fit", "rows", "parameter", "curve", "new observation")
    for name, *case in COVERAGE:
        shares = np.mean([covered(*case) for _ in range(trials)], axis=0)
        show(name, case[0], *(f"{share:.1%}" for share in shares))
    show("data", "remark", *(f"{count} rows" for count in SIZES))
    for name, *case in REMARKS:
        shares = [np.mean([remarked(n, *case) for _ in range(trials)]) for n in SIZES]
        show(name, case[0] or "any", *(f"{share:.1%}" for share in shares))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
