"""The reports' figures, as SVG whose words are text."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
from markupsafe import Markup

from notestat.report.text import WHO

# Okabe and Ito's colours, which colour-blind readers can tell apart.
GROUP_STYLES = {"case": ("#d55e00", "o"), "control": ("#0072b2", "s"), "all": ("#0072b2", "o")}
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


def forest(rows: pd.DataFrame, labels: dict[str, str], anchor: str) -> Markup:
    """`rows` are of pmi.parquet. `labels` are by `context`, from the top down."""
    groups, places = list(rows.group.unique()), {context: at for at, context in enumerate(labels)}
    with new_figure(8.4, 0.9 + len(labels) * (0.13 + 0.05 * len(groups))) as figure:
        axes = figure.subplots()
        for at, group in enumerate(groups):
            own, (colour, marker) = rows[rows.group == group], GROUP_STYLES[group]
            heights = own.context.map(places) + 0.32 * (at - (len(groups) - 1) / 2)
            axes.hlines(heights, own.ci_low, own.ci_high, color=colour, lw=1.2)
            axes.plot(own.pmi, heights, marker, color=colour, ms=3.5, label=WHO[group])
        for at in range(0, len(labels), 2):
            axes.axhspan(at - 0.5, at + 0.5, color="#f3f3f3", lw=0, zorder=0)
        axes.axvline(0, color=GREY, lw=0.6, zorder=1)
        axes.set_yticks(range(len(labels)), list(labels.values()))
        axes.set(ylim=(len(labels) - 0.5, -0.5), xlabel=f"PMI with {anchor}, and its 95% interval")
        axes.tick_params(axis="y", length=0)
        figure.legend(loc="outside upper right", ncols=2)
        return as_svg(figure)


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
