"""How precisely rows must be summed: the one policy, which every route follows.

Cross-products square the condition number, so sums climb a ladder as far as the data
need. `solve_into` solves the sums of one rung, and says whether to `CLIMB`.

- PLAIN: 16 digits, in a scaling taken from a few rows.
- DOUBLE_DOUBLE: 30 digits, in the same scaling.
- SURVEYED: 30 digits, in a scaling that has seen every extreme. This rung is final.

Last, the error of a nearly perfect fit is taken from the residuals themselves.
"""

import math
from typing import Any

from leastwise.solve import ldl
from leastwise.solve.features import HIGH, SHIFT, count_features
from leastwise.solve.gram import SHORT_DEGREE
from leastwise.solve.jit import Array, Integers, inlined
from leastwise.solve.jit.primitives import by_entry
from leastwise.solve.ldl import RAW

PLAIN, DOUBLE_DOUBLE, SURVEYED = range(3)
SOLVED, CLIMB, DEPENDENT, OUT_OF_RANGE = range(4)

#: The error of a plainly summed product, as a share of its two features' lengths.
PLAIN_ERROR = 3e-16
#: Up to this many products, double-double sums cost less than a pass spared is worth.
SMALL_WORK = 9_000
#: Up to this variance inflation, plain sums leave the standard errors ten digits.
#: That is all that a step of an iteration needs, since the next one corrects it.
STEP_INFLATION = 1e5
#: Up to this one, they may be judged by the standard errors and not by their digits.
WELL_CONDITIONED = 100.0
#: A sum of squares this small in its scaling may have lost digits to underflow.
SMALLEST_SQUARES = 1e-200


@inlined
def plain_is_worth_trying(count: int, degrees: Integers) -> bool:
    """Whether a plain sum over so many rows may be enough, and would save time."""
    large = count * count_features(degrees) ** 2 > SMALL_WORK
    return large and int(degrees.max()) <= SHORT_DEGREE


@inlined
def needs_residuals(rss: Any, response_squares: Any) -> Any:
    """Whether a residual sum of squares has under 11 of the sums' 30 digits left."""
    return rss < 1e-19 * response_squares


@inlined
def plain_rss_suffices(rss: Any, bulk: Any) -> Any:
    """Whether an error of PLAIN_ERROR * bulk leaves a sum of squares 11 digits."""
    return PLAIN_ERROR * bulk <= 1e-11 * rss


@inlined
def error_is_negligible(rss: Any, bulk: Any, inflation: float, dof: int) -> Any:
    """Whether a well-conditioned design errs by under 1e-9 of each standard error."""
    variance = PLAIN_ERROR * PLAIN_ERROR * bulk * inflation
    return (inflation <= WELL_CONDITIONED) & (variance * dof <= 1e-18 * rss)


@inlined
def plain_suffices(gram: Array, first: int, dof: int, work: Array) -> bool:
    """Whether the errors of plain sums leave the answer whole.

    The Gram matrix G errs by E, where E_jk is about e sqrt(G_jj G_kk), e is
    PLAIN_ERROR, and the entries' errors are unrelated. With v = (-coefficients, 1):

    - The residual sum of squares v'Gv errs by v'Ev, which is about e * bulk, for
      bulk = sum of v_j^2 G_jj. It must keep 11 digits.
    - The variances, the diagonal of G^-1, err by e * inflation of themselves, where
      inflation is the largest G_jj (G^-1)_jj. They must keep 12.
    - The coefficients err by G^-1 E v. Entry j of E v is about e sqrt(G_jj bulk), so
      any coefficient errs by e sqrt(bulk * inflation) times the root of its variance.
      Each must keep 13.5 digits or, in a well-conditioned design, err by under 1e-9
      of its standard error, which is the root of its variance times rss / dof.
    """
    last = gram.shape[2] - 1
    rss, bulk, inflation = work[HIGH, last, last], gram[HIGH, last, last], 1.0
    for j in range(first, last):
        bulk += work[HIGH, last, j] ** 2 * gram[HIGH, j, j]
        inverse = 1.0 / work[HIGH, j, j]
        for k in range(j + 1, last):
            inverse += work[HIGH, k, j] ** 2 / work[HIGH, k, k]
        inflation = max(inflation, inverse * gram[HIGH, j, j])
    if not (plain_rss_suffices(rss, bulk) and PLAIN_ERROR * inflation <= 1e-12):
        return False
    # Only 30 digits can tell terms that make a constant from ones that come close.
    if first == 1 and ldl.overlap_with_constant(gram, work) > 1 - 1e-9:
        return False
    if error_is_negligible(rss, bulk, inflation, dof):
        return True
    error = PLAIN_ERROR * math.sqrt(bulk * inflation)
    for j in range(first, last):
        variance = 0.0
        for k in range(j, last):
            variance += work[RAW, j, k] ** 2 / work[HIGH, k, k]
        if not error * math.sqrt(variance) <= 3e-14 * abs(work[RAW, j, last]):
            return False
    return True


@inlined
def solve_into(
    gram: Array,
    degrees: Integers,
    scaling: Array,
    roundings: Array,
    first: int,
    rung: int,
    n_obs: int,
    work: Array,
    coefficients: Array,
) -> int:
    """Solve into a zeroed `work`, and return the status.

    `coefficients` needs an entry for each feature.
    """
    last, final, arrays = gram.shape[2] - 1, rung == SURVEYED, (gram, work)
    gram, work, coefficients = by_entry(gram), by_entry(work), by_entry(coefficients)
    degrees, scaling = by_entry(degrees), by_entry(scaling)
    for k in range(last + 1):
        squares = gram[HIGH, k, k]
        if not math.isfinite(squares) or 0.0 < squares < SMALLEST_SQUARES:
            return OUT_OF_RANGE if final else CLIMB
    ldl.rounding_floor(gram, degrees, scaling, roundings, coefficients)
    independent = ldl.factorise(gram, first, coefficients, work)
    ldl.unshift(degrees, scaling, work)
    fits = ldl.read_coefficients(degrees, scaling, first, work, coefficients)
    if not (independent and fits):
        return CLIMB if not final else OUT_OF_RANGE if independent else DEPENDENT
    # A response that shows only as zeros may have underflowed.
    if not final and gram[HIGH, last, last] == 0.0 and scaling[SHIFT, -1] == 0.0:
        return CLIMB
    dof = n_obs - last + first
    if rung == PLAIN and not plain_suffices(arrays[0], first, dof, arrays[1]):
        return CLIMB
    return SOLVED
