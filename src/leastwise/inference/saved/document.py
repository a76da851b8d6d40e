"""Writes and reads a fit: its model, curve, variation and covariance, but no rows."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.inference import confidence
from leastwise.inference.covariance import Covariance
from leastwise.inference.curve import Curve, LinearCurve
from leastwise.inference.record import Record, Remark
from leastwise.inference.saved import values, version1
from leastwise.inference.saved.values import (
    array,
    decode_tree,
    encode_tree,
    number,
    plain,
    texts,
    triangle,
)
from leastwise.inference.variation import variation_of
from leastwise.models.model import Levels, Model
from leastwise.problem.parameters import read_constraints
from leastwise.solve.sums import Basis, Sums
from leastwise.storage import PathLike, decoding, save_document, typed

KIND, VERSION = "fit", 2
SECTIONS = (
    "params",
    "model",
    "loss",
    "data",
    "remarks",
    "notes",
    "basis",
    "curve",
    "variation",
    "covariance",
    "bounds",
    "intervals",
)


def save_fit(
    params: Mapping[str, float],
    record: Record,
    remarks: tuple[Remark, ...],
    path: PathLike,
) -> None:
    """Write the fit, with a checksum that shows any later change."""
    problem, sums, curve = record.problem, record.sums, record.curve
    if function := problem.model.function:
        raise LeastwiseError(
            f"A fit of the Python function {function} cannot be saved, since a saved "
            "file never holds code. Write the model as an equation, or keep to_dict()."
        )
    confidence.of_parameters(record, 0.95, "profile")
    variation, covariance, features = (
        record.variation,
        record.covariance,
        curve.features,
    )
    body = {
        "params": {name: float(value) for name, value in params.items()},
        "model": _encode_model(problem.model),
        "loss": problem.loss.name,
        "data": {
            **values.encode_data(problem),
            "n_obs": int(sums.n_obs),
            "n_dropped": int(sums.n_dropped),
            "log_weight": float(sums.log_weight),
            "ranges": {name: list(ends) for name, ends in record.ranges.items()},
            "products": sums.gram.sum(axis=0)[np.triu_indices(features.size)].tolist(),
        },
        "remarks": [list(remark) for remark in remarks],
        "notes": list(record.notes),
        "basis": {
            "variables": list(map(encode_tree, features.variables)),
            "degrees": features.degrees.tolist(),
            "intercept": features.has_intercept,
            "offset": encode_tree(features.offset),
            "scaling": sums.scaling.tolist(),
            "roundings": sums.basis.roundings.tolist(),
        },
        "curve": curve.coefficients.tolist()
        if isinstance(curve, LinearCurve)
        else None,
        "variation": {
            "squares": plain([variation.rss, variation.explained, variation.total]),
            "centred": bool(variation.centred),
        },
        "covariance": {
            "factor": plain(covariance.factor),
            "whitener": plain(covariance.whitener),
            "scale": plain(covariance.scale),
            "dof": plain(covariance.dof),
            "sandwich": None
            if covariance.sandwich is None
            else plain(covariance.sandwich),
            "name": covariance.name,
        },
        "bounds": {name: plain(ends) for name, ends in problem.constraints.ranges},
        "intervals": [
            [level, plain([each[name] for name in params])]
            for level, each in record.profiles.items()
        ],
    }
    sealed = {**body, "checksum": values.checksum(body, SECTIONS)}
    save_document(path, KIND, VERSION, sealed)


def read_fit(
    document: Mapping[str, Any], path: PathLike
) -> tuple[dict[str, float], Record]:
    """Return the parameters and the record in a document of any version."""
    with decoding(path, document, VERSION), np.errstate(all="ignore"):
        is_first = document["version"] == 1
        sections = version1.SECTIONS if is_first else SECTIONS
        if document["checksum"] != values.checksum(document, sections):
            raise ValueError("it was changed after it was saved")
        params, record = (version1.read_version1 if is_first else _read)(document)
        record.saved_remarks = values.decode_remarks(document["remarks"])
        factor = record.covariance.factor
        is_whole = np.isfinite(factor).all() and len(factor) == len(factor.T)
        if is_whole and not np.linalg.slogdet(factor)[0]:
            raise ValueError("its covariance is not that of any data")
    return params, record


def _read(document: Mapping[str, Any]) -> tuple[dict[str, float], Record]:
    model, data, saved = (
        _decode_model(document["model"]),
        document["data"],
        document["basis"],
    )
    problem = values.decode_problem(data, model, document["loss"])
    params = values.decode_params(document["params"], model)
    constraints = read_constraints(document["bounds"], None, model.parameters)
    problem = problem._replace(constraints=constraints)
    features = values.decode_features(saved, model, params)
    size, count = features.size, len(features.degrees)
    free = size - 1 - (not features.has_intercept)
    scaling, roundings = (
        array(saved["scaling"], 2, count + 1),
        array(saved["roundings"], count),
    )
    gram = np.stack([triangle(data["products"], size), np.zeros((size, size))])
    basis = Basis(features.degrees, features.has_intercept, roundings)
    counts = data["n_obs"], data["n_dropped"], number(data["log_weight"])
    values.check_sums(sums := Sums(basis, scaling, gram, *counts), free)
    curve = Curve(model, params, features, scaling)
    if document["curve"] is not None or not problem.is_curved:
        coefficients = array(document["curve"], 2, size - 1)
        curve = LinearCurve(model, params, features, scaling, coefficients)
    rss, explained, total = array(
        document["variation"]["squares"], 3, gaps=True
    ).tolist()
    if not rss >= 0 or total < 0:
        raise ValueError("a sum of squares is negative")
    centred = typed(document["variation"]["centred"], bool)
    variation = variation_of(
        sums, free, problem.has_sigma, rss, explained, centred, total
    )
    covariance = _decode_covariance(document["covariance"], len(params), free, size - 1)
    record = Record(
        problem, sums, curve, variation, covariance, texts(document["notes"])
    )
    ends = {name: array(pair, 2).tolist() for name, pair in data["ranges"].items()}
    record.ranges = {
        n: (low, high) for n, (low, high) in ends.items() if n in model.inputs
    }
    for level, pairs in document["intervals"]:
        found = array(pairs, len(params), 2, gaps=True)
        # An end that is null is infinite, unless the parameter has no error at all.
        is_open = np.isnan(found) & np.isfinite(covariance.standard_errors)[:, None]
        lows, highs = np.where(is_open, [-np.inf, np.inf], found).T.tolist()
        each = zip(lows, highs, strict=True)
        record.profiles[number(level)] = dict(zip(params, each, strict=True))
    return params, record


def _decode_covariance(
    saved: Mapping[str, Any], params: int, free: int, width: int
) -> Covariance:
    sandwich = saved["sandwich"]
    return Covariance(
        array(saved["factor"], params, free, gaps=True),
        array(saved["whitener"], free, width),
        math.nan if saved["scale"] is None else abs(number(saved["scale"])),
        math.inf if saved["dof"] is None else abs(number(saved["dof"])),
        None if sandwich is None else array(sandwich, free, free, gaps=True),
        typed(saved["name"], str),
    )


def _encode_model(model: Model) -> dict[str, Any]:
    return {
        "text": model.text,
        "response": encode_tree(model.response),
        "prediction": encode_tree(model.prediction),
        "levels": {name: list(levels.labels) for name, levels in model.levels.items()},
        "numeric_levels": [
            n for n, levels in model.levels.items() if levels.are_numbers
        ],
        "empty_cells": [
            [list(names), list(map(list, cells))]
            for names, cells in model.empty_cells.items()
        ],
    }


def _decode_model(saved: Mapping[str, Any]) -> Model:
    numeric = texts(saved["numeric_levels"])
    levels = {
        n: Levels(texts(labels), n in numeric) for n, labels in saved["levels"].items()
    }
    empty = {
        texts(names): tuple(tuple(typed(code, int) for code in cell) for cell in cells)
        for names, cells in saved["empty_cells"]
    }
    for names, cells in empty.items():
        shape = [len(levels[name].labels) for name in names]
        if not cells or math.prod(shape) > 10**7:
            raise ValueError("its empty cells are not those of any model")
        np.ravel_multi_index(tuple(np.transpose(cells)), shape)
    sides = (decode_tree(saved[side], levels) for side in ("response", "prediction"))
    return Model(typed(saved["text"], str), next(sides), next(sides), levels, empty)
