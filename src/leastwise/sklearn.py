"""The exact solver as a scikit-learn estimator."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.fitting.ridge.from_sums import Regression, regression_of, solve_targets
from leastwise.fitting.ridge.routes import Data, regress
from leastwise.models.model import check_terms
from leastwise.solve.jit import Array
from leastwise.solve.sums import Sums

try:
    from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
    from sklearn.utils import assert_all_finite, check_array, check_consistent_length
    from sklearn.utils._param_validation import Interval
    from sklearn.utils.validation import (
        _check_sample_weight,
        check_is_fitted,
        validate_data,
    )
except ImportError as error:
    raise ImportError(
        "leastwise.sklearn needs scikit-learn 1.6 or later, which the sklearn extra "
        'installs. In a clone of leastwise, run: pip install ".[sklearn]"'
    ) from error

__all__ = ["DeficientDesignWarning", "LeastSquares"]


class DeficientDesignWarning(UserWarning):
    """The rows do not determine the coefficients, so the shortest were chosen."""


class LeastSquares(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Linear least squares or ridge regression, with every digit right.

    Minimises sum(sample_weight * (y - X @ coef_ - intercept_)**2) + alpha * |coef_|**2.

    Dependent columns, or too few rows, give the `coef_` of least norm, with a
    `DeficientDesignWarning` that names the columns. A full set of one-hot columns
    beside an intercept is dependent: use `OneHotEncoder(drop="first",
    sparse_output=False)`, set `alpha` above 0, or filter that warning.

    Missing values, dates, text, sparse matrices and negative weights are refused. So
    are more than 1,000 coefficients for a target, the intercept included, unless `fit`
    is given fewer rows than columns. `coef_` is always float64.

    Parameters
    ----------
    alpha : float, or array of shape (n_targets,), default=0.0
        The ridge penalty, as in `sklearn.linear_model.Ridge`.
    fit_intercept : bool, default=True
        Whether to fit an intercept, which is never penalised.

    Attributes
    ----------
    coef_ : array of shape (n_features,), or (n_targets, n_features) for a 2-D y
    intercept_ : float, or array of shape (n_targets,) for a 2-D y
    rank_ : int
        The number of independent columns, once the penalty is added.
    n_samples_seen_ : int
        The number of rows so far with a weight above 0.
    n_features_in_ : int
    feature_names_in_ : array of shape (n_features,)
        Only if X has column names.

    Examples
    --------
    >>> LeastSquares().fit([[0], [1], [2]], [1, 3, 5]).predict([[3]])
    array([7.])
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "alpha": [Interval(Real, 0, None, closed="left"), "array-like"],
        "fit_intercept": ["boolean"],
    }

    _sums: Sums | Data | None

    def __init__(self, alpha: Any = 0.0, *, fit_intercept: bool = True) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit these rows, forgetting any earlier ones."""
        data, is_flat = self._read(X, y, sample_weight, reset=True)
        with self._refusing_gaps(data):
            regression, sums = regress(data)
        return self._adopt(regression, sums, data, is_flat)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Add these rows to the earlier ones; the result is one fit to them all.

        Their order, and how they are cut, do not matter. No rows are kept, only a
        square matrix about as wide as X. A batch that is refused changes nothing.
        `alpha` may change between batches; `fit_intercept` and the number of targets
        may not.
        """
        is_first = not hasattr(self, "_sums")
        is_void = not is_first and np.ndim(sample_weight) and not np.any(sample_weight)
        weights = None if is_void else sample_weight
        data, is_flat = self._read(X, y, weights, reset=is_first)
        earlier = None if is_first else self._continued(data)
        if is_void:
            return self
        with self._refusing_gaps(data):
            regression, sums = data.summed()
        if earlier:
            sums = earlier + sums
            regression = regression_of(solve_targets(sums, data.alphas))
        return self._adopt(regression, sums, data, is_flat)

    def predict(self, X: Any) -> Array:
        """Return the fitted value of each row."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False)
        predictions: Array = X @ self.coef_.T + self.intercept_
        return predictions

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def __getstate__(self) -> dict[str, Any]:
        # A saved model must not carry the rows that it was fitted to.
        if isinstance(kept := getattr(self, "_sums", None), Data):
            self._sums = kept.summed()[1]
        return dict(super().__getstate__())

    def _read(self, X: Any, y: Any, weights: Any, *, reset: bool) -> tuple[Data, bool]:
        """Return the checked data, and whether y is a plain vector."""
        self._validate_params()
        validate_data(self, X, y, reset=reset, skip_check_array=True)
        X, y = self._columns(X), self._checked(y, "y", ensure_2d=False)
        check_consistent_length(X[0] if isinstance(X, list) else X, y)
        if weights is not None:
            weights = _check_sample_weight(weights, y, dtype=np.float64)
        Y = y.reshape(len(y), -1)
        data = Data(X, Y, weights, self._alphas(Y.shape[1]), self.fit_intercept)
        if reset:
            self.n_features_in_ = data.shape[1]
        return data, y.ndim == 1

    def _checked(self, values: Any, name: str, **options: Any) -> Any:
        # The solver meets any nan or infinity anyway, so no pass is spent on them.
        return check_array(
            values, ensure_all_finite=False, estimator=self, input_name=name, **options
        )

    def _columns(self, X: Any) -> Any:
        if hasattr(X, "iloc") and X.ndim == 2 and X.size:
            dtypes = set(X.dtypes)
            if any(dtype.kind in "mM" for dtype in dtypes):
                raise LeastwiseError(
                    "X has a column of dates or durations, whose unit would depend on "
                    "how it is stored. Convert it to numbers, or use leastwise.fit."
                )
            if all(isinstance(d, np.dtype) and d.kind in "fiub" for d in dtypes):
                # One array would be a copy, and would round large integers.
                mixed = len(dtypes) > 1 or len(X) > 100_000
                if mixed:
                    return [series.to_numpy() for _, series in X.items()]
                return X.to_numpy()
        return self._checked(X, "X")

    @contextmanager
    def _refusing_gaps(self, data: Data) -> Iterator[None]:
        """Let scikit-learn word the refusal, if a nan or an infinity is its cause."""
        try:
            yield
        except LeastwiseError:
            for name, values in [*(("X", one) for one in data.columns), ("y", data.Y)]:
                assert_all_finite(values, input_name=name)
            raise

    def _alphas(self, targets: int) -> Array:
        alphas = np.asarray(self.alpha, np.float64).ravel()
        if len(alphas) not in (1, targets) or not all(0 <= a < np.inf for a in alphas):
            raise LeastwiseError(
                f"alpha is {self.alpha!r}. Give one finite penalty of at least 0, or "
                f"one for each of the {targets} target(s)."
            )
        return np.resize(alphas, targets)

    def _continued(self, data: Data) -> Sums:
        """Return the sums of the earlier rows, if these can be added to them."""
        check_terms(data.shape[1] + self.fit_intercept)
        earlier = self._sums.summed()[1] if isinstance(self._sums, Data) else self._sums
        assert earlier is not None
        if len(earlier.basis.degrees) != data.shape[1] + len(data.alphas):
            raise LeastwiseError(
                "y has a different number of targets than before. Give the same "
                "targets each time, or call fit to start again."
            )
        if earlier.basis.has_intercept != self.fit_intercept:
            raise LeastwiseError(
                "fit_intercept has changed since the earlier rows were added. Set it "
                "back, or call fit to start again."
            )
        return earlier

    def _adopt(
        self, regression: Regression, sums: Sums | Data | None, data: Data, flat: bool
    ) -> Self:
        slopes, intercepts, dependent = regression
        if dependent:
            names = getattr(self, "feature_names_in_", range(slopes.shape[1]))
            shown = [repr(names[column]) for column in dependent[:5]]
            also = " and the intercept" if self.fit_intercept else ""
            warnings.warn(
                f"The rows do not determine the coefficients: {len(dependent)} "
                f"column(s) of X ({', '.join(shown)}{', ...' * (len(dependent) > 5)}) "
                f"follow from those before them{also}. coef_ is the solution of least "
                "norm. Drop those columns, add rows, or raise alpha.",
                DeficientDesignWarning,
                stacklevel=3,
            )
        self.coef_ = slopes[0] if flat else slopes
        self.intercept_ = intercepts[0] if flat else intercepts
        self.rank_ = slopes.shape[1] - len(dependent)
        own = len(data.Y) if data.weights is None else np.count_nonzero(data.weights)
        self.n_samples_seen_ = sums.n_obs if isinstance(sums, Sums) else int(own)
        self._sums = sums
        return self
