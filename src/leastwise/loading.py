"""`load`: reads back whatever `save` wrote."""

from typing import Any

from leastwise.errors import LeastwiseError
from leastwise.storage import PathLike, read_document
lazy from leastwise.inference.result import Fit
lazy from leastwise.inference.saved.document import read_fit
lazy from leastwise.measuring.measurements import series_from_document
lazy from leastwise.measuring.sweeps import joined


def load(path: PathLike) -> Any:
    """Return the `Fit` or the `Measurements` in a file; a list if it has several.

    The file is JSON, and nothing in it is ever run.
    """
    document = read_document(path)
    kind = document["leastwise"]
    if kind == "fit":
        return Fit(*read_fit(document, path))
    if kind == "measurements":
        series = joined(series_from_document(document, path))
        return series[0] if len(series) == 1 else series
    raise LeastwiseError(
        f"{path} holds a result of the kind {kind!r:.40}, which this leastwise does "
        "not know. Upgrade leastwise, or save it again."
    )
