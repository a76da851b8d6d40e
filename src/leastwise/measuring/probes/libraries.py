"""Telling the user's own code from other people's."""

import os
import site
import sysconfig

LIBRARIES = tuple(
    os.path.join(folder, "")
    for folder in {
        *map(sysconfig.get_path, ("stdlib", "platstdlib", "purelib", "platlib")),
        site.getusersitepackages(),
    }
)


def is_library(file: str, function: str) -> bool:
    """Whether code is other people's, or made by it as a dataclass's `__init__` is."""
    generated = file.startswith("<") and function.startswith("__")
    installed = "site-packages" in file or "dist-packages" in file
    return generated or installed or file.startswith((*LIBRARIES, "<frozen"))
