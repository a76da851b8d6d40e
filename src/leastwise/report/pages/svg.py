"""A panel as SVG that can stand inside a page and follow its colour scheme."""

import re
from xml.etree import ElementTree

from leastwise.report.pictures import style
from leastwise.report.pictures.picture import PANEL_WIDTH, Panel, Picture, render
from leastwise.report.pictures.style import StyledFigure

#: The colours that the page's style sheet changes in the dark.
_VARIABLES = {
    style.PAPER: "paper",
    style.GRID: "grid",
    style.FAINT: "faint",
    style.MUTED: "muted",
    style.INK: "ink",
    style.BLUE: "blue",
    style.RED: "red",
}


def card_figure(panel: Panel) -> StyledFigure:
    """Draw one panel at a size whose lettering a phone can still show."""
    return render(Picture("", "", [panel]), PANEL_WIDTH)


def svg_element(figure: StyledFigure, prefix: str, label: str) -> ElementTree.Element:
    """Return a figure's drawing, with ids that begin with a prefix of its own."""
    root = ElementTree.fromstring(figure.encoded("svg", transparent=True))
    for parent in list(root.iter()):
        parent[:] = [c for c in parent if not c.tag.endswith(("}metadata", "}style"))]
    for element in root.iter():
        element.tag = _local(element.tag)
        element.attrib = {
            _local(name): _adapted(_local(name), value, prefix)
            for name, value in element.attrib.items()
            if (element.tag, name) != ("g", "id")
        }
        element.tail = None
        element.text = element.text if element.tag in ("text", "tspan") else None
    root.attrib = {
        "viewBox": root.attrib["viewBox"],
        "role": "img",
        "aria-label": label,
    }
    return root


def svg_text(root: ElementTree.Element) -> str:
    """Return the markup, in which all text is escaped."""
    return ElementTree.tostring(root, encoding="unicode")


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _adapted(name: str, value: str, prefix: str) -> str:
    if name == "id":
        return prefix + value
    if name == "clip-path" or (name == "href" and value.startswith("#")):
        return value.replace("#", f"#{prefix}")
    if name == "style":
        value = re.sub(r"font-family:[^;]*;? ?", "", value)
        for colour, variable in _VARIABLES.items():
            value = value.replace(colour, f"var(--{variable})")
    elif name in ("d", "x", "y"):
        value = re.sub(r"(\.\d\d)\d+", r"\1", " ".join(value.split()))
    return value
