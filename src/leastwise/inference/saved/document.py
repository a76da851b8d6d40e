"""A fit as a JSON document: its expression trees and its solution, but no rows."""

import json
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from leastwise.inference.diagnostics import Remark
from leastwise.inference.fingerprint import AbsentTable, row_count
from leastwise.inference.record import Adjustment
from leastwise.inference.result import Fit
from leastwise.inference.saved import version1 as parts
from leastwise.inference.saved.version1 import number, texts
from leastwise.models import expression as tree
from leastwise.models.expression import Number, Operation, Parameter, Variable
from leastwise.models.model import Model
from leastwise.problem.arguments import Problem
from leastwise.problem.design import Design
from leastwise.problem.rows import Rows, Weighting
from leastwise.storage import PathLike, decoding, save_document, typed

KIND = "fit"
VERSION = 1
SECTIONS = ("params", "model", "data", "remarks", "design", "solution", "adjustment")


def save_fit(fit: Fit, path: PathLike) -> None:
    """Write the fit, with a checksum that shows any later change."""
    model, adjustment = fit.model, fit.adjustment
    body = {
        "params": {name: float(value) for name, value in fit.params.items()},
        "model": {
            "text": model.text,
            "response": parts.encode_tree(model.response),
            "prediction": parts.encode_tree(model.prediction),
            "levels": {name: list(levels) for name, levels in model.levels.items()},
        },
        "data": _encode_data(fit.problem),
        "remarks": [list(remark) for remark in fit.remarks],
        "design": parts.encode_design(fit.design),
        "solution": parts.encode_solution(fit.solution),
        "adjustment": adjustment and _encode_adjustment(adjustment),
    }
    save_document(path, KIND, VERSION, {**body, "checksum": checksum(body)})


def checksum(body: Mapping[str, Any]) -> str:
    """Return a CRC-32 of the content, which layout and key order do not affect."""
    content = json.dumps([body[section] for section in SECTIONS], sort_keys=True)
    return f"{zlib.crc32(content.encode()):08x}"


def fit_from_document(document: Mapping[str, Any], path: PathLike) -> Fit:
    """Rebuild the fit in a document that `storage.read_document` returned."""
    with decoding(path, document, VERSION):
        if document["checksum"] != checksum(document):
            raise ValueError("it was changed after it was saved")
        model = _decode_model(document["model"])
        design = parts.decode_design(document["design"])
        _check_parts_agree(model, design, document["params"])
        adjusted = document["adjustment"]
        fit = Fit(
            {name: number(document["params"][name]) for name in design.parameters},
            _decode_data(document["data"], model),
            design,
            parts.decode_solution(document["solution"], design),
            None if adjusted is None else _decode_adjustment(adjusted, design),
        )
        remarks = tuple(Remark(*texts(pair)) for pair in document["remarks"])
    # The rows that the remarks came from are gone, so they cannot be made again.
    vars(fit)["remarks"] = remarks
    return fit


def _decode_model(saved: Mapping[str, Any]) -> Model:
    return Model(
        typed(saved["text"], str),
        parts.decode_tree(saved["response"]),
        parts.decode_tree(saved["prediction"]),
        {name: texts(levels) for name, levels in saved["levels"].items()},
    )


def _check_parts_agree(model: Model, design: Design, params: Mapping[str, Any]) -> None:
    computed = (*design.variables, design.offset, model.response)
    if (
        not set(model.parameters) == set(design.parameters) == set(params)
        or tree.names(Parameter, *computed)
        or not tree.names(Variable, model.response)
        or set(tree.names(Variable, *computed)) - set(model.columns)
        or set(tree.names(Variable, *design.variables[:-1], design.offset))
        - set(model.predictors)
    ):
        raise ValueError("its model and its solution do not belong together")
    for node in (*tree.walk(model.prediction), *tree.walk(model.response)):
        match node:
            case Operation("==", (Variable(name), Number(index))):
                if name in model.levels and index not in range(len(model.levels[name])):
                    raise ValueError(f"{name} has no level number {index}")


def _encode_data(problem: Problem) -> dict[str, Any]:
    table, names, weighting, origins, _ = problem.rows
    return {
        "n_rows": row_count(table),
        "units": {name: unit for name in names if (unit := table.units.get(name))},
        "origins": {name: str(moment) for name, moment in origins.items()},
        "labels": dict(problem.labels),
        "positions": None if problem.positions is None else list(problem.positions),
        "weighting": weighting and [weighting.kind, weighting.name],
        "notes": list(table.notes),
    }


def _decode_data(saved: Mapping[str, Any], model: Model) -> Problem:
    units, origins, labels = (
        {name: typed(text, str) for name, text in saved[key].items()}
        for key in ("units", "origins", "labels")
    )
    dates = {name: np.datetime64(text) for name, text in origins.items()}
    if any(map(np.isnat, dates.values())):
        raise ValueError("a date is missing")
    weighting = None
    if saved["weighting"] is not None:
        kind, name = texts(saved["weighting"])
        if kind not in ("weights", "sigma"):
            raise ValueError(f"{kind!r:.40} is no kind of weighting")
        weighting = Weighting("sigma" if kind == "sigma" else "weights", name)
    length = typed(saved["n_rows"], int, type(None))
    table = AbsentTable(model.columns, units, texts(saved["notes"]), length)
    rows = Rows(table, model.columns, weighting, dates, model.levels)
    positions = None if saved["positions"] is None else texts(saved["positions"])
    return Problem(model, rows, labels, positions)


def _encode_adjustment(adjustment: Adjustment) -> dict[str, Any]:
    curve = adjustment.curve
    return {
        **adjustment._asdict(),
        "curve": None if curve is None else parts.encode_solution(curve),
    }


def _decode_adjustment(saved: Mapping[str, Any], design: Design) -> Adjustment:
    if saved["loss"] not in ("squares", "huber"):
        raise ValueError(f"{saved['loss']!r:.40} is no loss")
    return Adjustment(
        abs(number(saved["residual_norm"])),
        abs(number(saved["total_norm"])),
        saved["loss"],
        None if saved["scale"] is None else abs(number(saved["scale"])),
        None
        if saved["curve"] is None
        else parts.decode_solution(saved["curve"], design),
        texts(saved["notes"]),
    )
