"""What all the reports' figures share: their style, their layout, and their SVG and PNG."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from markupsafe import Markup

from notestat.report.contents import Plot

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE = "#0072b2"
VERMILION = "#d55e00"
COLOURS = [BLUE, VERMILION, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
MARKERS = "os^Dv"
GREY = "#999999"
_PRINT_DPI = 300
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
    """An empty figure of so many inches. What is drawn on it within the block has the reports' style."""
    from notestat.report.notebook_figure import NotebookFigure

    with _style():
        yield NotebookFigure((width, height), layout="constrained")


def lay_out(figure: Any) -> None:
    """Fix the places of the panels, if that is still to do. Otherwise each saving would work them out again."""
    if figure.get_layout_engine():
        with _style():
            figure.get_layout_engine().execute(figure)
            figure.set_layout_engine(None)


def drawn(plot: Plot) -> Any:
    """The figure, laid out, with its text alternative as its label."""
    figure = plot.draw()
    figure.set_label(plot.description)
    lay_out(figure)
    return figure


def as_svg(figure: Any) -> Markup:
    """For a page or a file alike. Its words are text, which can be searched and edited."""
    file = io.StringIO()
    with _style():
        figure.savefig(file, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    start = Markup('<svg role="img" aria-label="{}"').format(figure.get_label())
    return start + Markup(file.getvalue().partition("<svg")[2])  # Matplotlib has escaped the words


def as_png(figure: Any, dpi: int = _PRINT_DPI) -> bytes:
    file = io.BytesIO()
    metadata = {"Software": None, "Description": figure.get_label()}
    with _style():
        figure.savefig(file, format="png", dpi=dpi, metadata=metadata, pil_kwargs={"compress_level": 1})
    return file.getvalue()


@contextmanager
def _style() -> Iterator[None]:
    # Over a second to import, and not every report has a figure.
    from matplotlib import style

    # Matplotlib names each letter that its font lacks. The browser draws with its own.
    with style.context(["default", _STYLE]), warnings.catch_warnings(action="ignore"):
        yield
