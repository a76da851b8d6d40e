"""Least squares in exact rational arithmetic, to judge fits by."""

import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from operator import mul

import numpy as np
from numpy.testing import assert_allclose

RTOL = 1e-10


@dataclass
class Exact:
    params: dict
    stderr: dict
    r_squared: float

    def at(self, **terms):
        """Evaluate the exact solution on new values of each parameter's term."""
        columns = [[self.params[k] * v for v in rational(terms[k])] for k in terms]
        return [float(sum(row)) for row in zip(*columns, strict=True)]


def rational(values):
    """Convert to int or Fraction without rounding."""
    values = values.tolist() if isinstance(values, np.ndarray) else values
    return [v if isinstance(v, int) else Fraction(v) for v in values]


def power(values, exponent):
    return [v**exponent for v in rational(values)]


def exact_fit(y, *, weights=None, **terms):
    """Fit y = sum(parameter * term) exactly; a term of None is the intercept."""
    y, size = rational(y), len(terms)
    ones = [1] * len(y)
    w = ones if weights is None else rational(weights)
    columns = [ones if t is None else rational(t) for t in terms.values()]

    def dot(u, v):
        return Fraction(sum(map(mul, w, map(mul, u, v, strict=False), strict=False)))

    moments = [dot(u, y) for u in columns]
    rows = [
        [dot(u, v) for v in columns] + [int(i == j) for j in range(size)]
        for i, u in enumerate(columns)
    ]
    for i in range(size):
        pivot = [v / rows[i][i] for v in rows[i]]
        rows = [[v - r[i] * p for v, p in zip(r, pivot, strict=True)] for r in rows]
        rows[i] = pivot
    beta = [sum(map(mul, row[size:], moments, strict=False)) for row in rows]
    rss = dot(y, y) - sum(map(mul, beta, moments, strict=False))
    tss = dot(y, y) - dot(y, ones) ** 2 / sum(w)
    dof = sum(v > 0 for v in w) - size
    stderr = dict.fromkeys(terms, math.nan)
    for i, name in enumerate(terms if dof else ()):
        variance = rss / dof * rows[i][size + i]
        stderr[name] = float(
            (Decimal(variance.numerator) / variance.denominator).sqrt()
        )
    r_squared = float(1 - rss / tss) if tss else math.nan
    return Exact(dict(zip(terms, beta, strict=True)), stderr, r_squared)


def assert_params(result, exact, rtol=RTOL):
    assert set(result.params) == set(exact.params)
    for name, value in exact.params.items():
        assert_allclose(result.params[name], float(value), rtol=rtol, err_msg=name)


def assert_fit(result, exact, stderr_rtol=RTOL):
    assert_params(result, exact)
    for name, value in exact.stderr.items():
        assert_allclose(result.stderr[name], value, rtol=stderr_rtol, err_msg=name)
    assert_allclose(result.r_squared, exact.r_squared, rtol=RTOL)
