"""Prints the correct digits on NIST's linear problems, beside the peers'.

python -m benchmarks.accuracy FOLDER_OF_PUBLIC_DATA
"""

import math
import sys
import warnings
from pathlib import Path

import numpy as np
import scipy.linalg
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression

import leastwise as lw
from tests import nist

LARGE = 1_000_000


def design(problem):
    orders = [int(name[1:]) for name in problem.certified]
    table = problem.table
    if "x" in table:
        return np.column_stack([table["x"] ** order for order in orders])
    return sm.add_constant(np.column_stack([table[f"x{k}"] for k in orders[1:]]))


def ours(problem, rows=1):
    count, size = len(problem.table["y"]), len(problem.certified)
    copies = -(-rows // count)
    table = {name: np.tile(values, copies) for name, values in problem.table.items()}
    fit = lw.fit(table, problem.equation)
    shrunk = math.sqrt((count * copies - size) / (count - size))
    return fit.params.values(), [error * shrunk for error in fit.stderr.values()]


def statsmodels(problem, method):
    result = sm.OLS(problem.table["y"], design(problem)).fit(method=method)
    return result.params, result.bse


def scikit_learn(problem):
    X, y = design(problem), problem.table["y"]
    if "B0" not in problem.certified:
        return LinearRegression(fit_intercept=False).fit(X, y).coef_, None
    model = LinearRegression().fit(X[:, 1:], y)
    return [model.intercept_, *model.coef_], None


def polyfit(problem):
    if "x" not in problem.table or "B0" not in problem.certified:
        return None, None
    degree = len(problem.certified) - 1
    return np.polyfit(problem.table["x"], problem.table["y"], degree)[::-1], None


TOOLS = {
    "leastwise": ours,
    "leastwise, 10^6 rows": lambda problem: ours(problem, LARGE),
    "numpy.polyfit": polyfit,
    "numpy lstsq": lambda p: (np.linalg.lstsq(design(p), p.table["y"])[0], None),
    "scipy lstsq": lambda p: (scipy.linalg.lstsq(design(p), p.table["y"])[0], None),
    "scikit-learn": scikit_learn,
    "statsmodels": lambda problem: statsmodels(problem, "pinv"),
    "statsmodels QR": lambda problem: statsmodels(problem, "qr"),
}


def cell(problem, params, errors):
    if params is None:
        return ""
    text = f"{nist.digits(params, problem.certified.values()):.1f}"
    if errors is None:
        return text
    return f"{text} ({nist.digits(errors, problem.stderr.values()):.1f})"


def main(folder):
    warnings.simplefilter("ignore")
    print("| problem |", " | ".join(TOOLS), "|")
    print("| --- " * (len(TOOLS) + 1) + "|")
    for problem in nist.linear_problems(folder):
        cells = [cell(problem, *tool(problem)) for tool in TOOLS.values()]
        print(f"| {problem.name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
