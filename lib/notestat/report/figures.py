"""What all the reports' figures share: their style, and SVG whose words are text."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from markupsafe import Markup

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE = "#0072b2"
VERMILION = "#d55e00"
COLOURS = [BLUE, VERMILION, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
MARKERS = "os^Dv"
GREY = "#999999"
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "notestat",
    "text.parse_math": False,  # a word may hold a $
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


@contextmanager
def new_figure(width: float, height: float) -> Iterator[Any]:
    # Over a second to import, and not every report has a figure.
    from matplotlib import style
    from matplotlib.figure import Figure

    # Matplotlib names each letter that its font lacks. The browser draws with its own.
    with style.context(["default", _STYLE]), warnings.catch_warnings(action="ignore"):
        yield Figure((width, height), layout="constrained")


def as_svg(figure: Any) -> Markup:
    file = io.StringIO()
    figure.savefig(file, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return Markup("<svg" + file.getvalue().partition("<svg")[2])  # Matplotlib has escaped the words
