"""Read [point, repeats] pairs as JSON, and print the terms of Extra-P's model.

Each term is a power and a number of logarithms for each size. "whole" holds Extra-P to
whole powers and one logarithm.
"""

import json
import sys

from extrap.entities.callpath import Callpath
from extrap.entities.coordinate import Coordinate
from extrap.entities.measurement import Measurement
from extrap.entities.metric import Metric
from extrap.modelers.multi_parameter.multi_parameter_modeler import (
    MultiParameterModeler,
)
from extrap.modelers.single_parameter.basic import SingleParameterModeler


def terms(points, whole):
    modeler = MultiParameterModeler()
    if whole:
        modeler.single_parameter_modeler = single = SingleParameterModeler()
        single.poly_exponents, single.log_exponents = "0,1,2,3", "0,1"
    path, metric = Callpath("run"), Metric("time")
    data = [Measurement(Coordinate(*at), path, metric, times) for at, times in points]
    (model,) = modeler.model([data])
    for term in model.hypothesis.function.compound_terms:
        factors = [[0.0, 0.0] for _ in points[0][0]]
        for size, compound in term.parameter_term_pairs:
            for simple in compound.simple_terms:
                factors[size][simple.term_type == "logarithm"] += float(simple.exponent)
        if term.coefficient > 0:
            yield factors


if __name__ == "__main__":
    points = json.load(sys.stdin)
    print(
        json.dumps({k: list(terms(points, k == "whole")) for k in ("default", "whole")})
    )
