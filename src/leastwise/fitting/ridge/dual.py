"""More columns than rows: the slopes are a sum of rows, whose multiples are solved for.

With multiples a, the answer has slopes = X'a and y = fitted + alpha * a / weights,
and beside an intercept the multiples add up to zero. Where the rows are nearly
dependent, what is left of those equations is computed with extra digits and corrected
for (iterative refinement; Björck, 1967).
"""

import numpy as np
from scipy.linalg import lapack, qr

from leastwise.fitting.ridge.from_sums import Regression
from leastwise.fitting.ridge.split import MOST_TERMS, SPLIT_CELLS, largest, split
from leastwise.solve import double_double
from leastwise.solve.jit import Array

#: Up to the first condition number one solve keeps 13 digits; up to the second,
#: refinement soon gets there.
EASY, HARDEST = 300.0, 1e13
MOST_REFINEMENTS, SETTLED = 12, 1e-15


@np.errstate(all="ignore")
def regress_dual(
    X: Array, Y: Array, weights: Array, alpha: float, has_intercept: bool
) -> Regression | None:
    """Return the answer, or None if the rows are dependent or out of range."""
    roots, mass = np.sqrt(weights)[:, None], weights.sum()
    shares = weights / mass * has_intercept
    centre = shares @ X
    rows = X - centre
    if (weights != 1).any():
        rows *= roots
    gram = rows @ rows.T
    if not 1e-200 < (typical := gram.trace() / len(gram)) < 1e200:
        return None
    # Centred rows add up to zero. Filling in that direction changes no answer.
    gram += typical * roots * (shares / roots.T)
    gram.flat[:: len(gram) + 1] += alpha
    norm = lapack.dlange("1", gram.T)
    try:
        # Here and below, SciPy's threads would contend with NumPy's, which still spin.
        factor = np.linalg.cholesky(gram).T
    except np.linalg.LinAlgError:
        return None
    condition = np.divide(1, lapack.dpocon(factor, norm)[0])
    rank = X.shape[1] if alpha else len(X) - has_intercept
    if not (condition < HARDEST and (alpha or _are_independent(rows[:, :rank]))):
        return None

    def solved(misfit: Array, excess: Array) -> tuple[Array, Array]:
        """Return changes of the multiples, and of the slopes with the intercept."""
        level, total = shares @ misfit, excess[-1] * has_intercept
        slopes = excess[:-1] - centre[:, None] * total
        wanted = roots * (misfit - level) - (rows @ slopes if slopes.any() else 0)
        if Y.shape[1] > 1:
            multiples = np.linalg.solve(gram, wanted)
        else:
            multiples = lapack.dpotrs(factor, wanted)[0]
        slopes += rows.T @ multiples
        intercept = level - centre @ slopes + alpha * total / mass
        multiples = roots * multiples - shares[:, None] * total
        return multiples, np.vstack([slopes, intercept])

    multiples, found = solved(Y, np.zeros((X.shape[1] + 1, Y.shape[1])))
    # Far from zero, the intercept is a small difference of large products.
    is_far = centre @ centre > EASY**2 * typical / weights.mean()
    if condition > EASY or is_far:
        for _ in range(MOST_REFINEMENTS):
            misfit, excess = _left_over(X, Y, multiples, found)
            change, step = solved(misfit - alpha * multiples / weights[:, None], excess)
            multiples, found = multiples + change, found + step
            # A step is itself wrong by about the condition number, in roundings.
            left = largest(step[:-1]) * min(condition * 1e-14, 1.0)
            if (left <= SETTLED * largest(found[:-1])).all():
                break
        else:
            return None
    if not np.isfinite(found).all():
        return None
    return Regression(found[:-1].T.copy(), found[-1], [*range(rank, X.shape[1])])


def span_of(rows: Array) -> tuple[Array, list[int]]:
    """Return an orthonormal basis of the rows, and the dependent columns."""
    # Householder's method keeps the digits of small columns if the large come first.
    order = np.argsort(-largest(rows))
    basis, triangle, _ = qr(rows.T[order], mode="economic", pivoting=True)
    sizes = np.abs(triangle.diagonal())
    basis = basis[np.argsort(order), : np.count_nonzero(sizes > 1e-14 * sizes[0])]
    found, dependent = np.zeros((0, basis.shape[1])), []
    for column, own in enumerate(basis):
        left = own - found @ own @ found if len(found) < len(own) else 0 * own
        if (length := np.linalg.norm(left)) > 1e-6 * np.linalg.norm(own) + 1e-15:
            found = np.vstack([found, left / length])
        else:
            dependent.append(column)
    return basis, dependent


def _left_over(
    X: Array, Y: Array, multiples: Array, found: Array
) -> tuple[Array, Array]:
    """Return Y less the fitted values, and the sum of the rows less the slopes.

    Last in that comes the multiples' own sum.
    """
    misfit, misfit_low = double_double.two_sum(Y, -found[-1])
    excess, parts = np.empty_like(found), split(multiples)
    step = min(SPLIT_CELLS // len(X) + 64, MOST_TERMS)
    for first in range(0, X.shape[1], step):
        block, slopes = X[:, first : first + step], found[:-1][first : first + step]
        columns = split(block, np.sqrt(np.einsum("ij,ij->j", block, block)))
        exact, rest = columns.times(slopes)
        misfit, misfit_low = double_double.add(misfit, misfit_low, -exact, -rest)
        exact, rest = columns.transposed_times(parts)
        excess[:-1][first : first + step] = (exact - slopes) + rest
    excess[-1] = parts.high.sum(axis=0) + parts.low.sum(axis=0)
    return misfit + misfit_low, excess


def _are_independent(columns: Array) -> bool:
    left = np.abs(lapack.dgeqrf(columns)[0].diagonal())
    return bool((left > 1e-8 * np.linalg.norm(columns, axis=0)).all())
