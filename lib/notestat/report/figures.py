"""The reports' figures, as SVG whose words are text."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from notestat.metrics.roc import roc_curve
from notestat.report.text import WHO
from notestat.schema import SCORES, Bools, Floats

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_GROUP_STYLES = {"case": ("#d55e00", "o"), "control": ("#0072b2", "s"), "all": ("#0072b2", "o")}
_LINE_STYLES = [("#000000", "-"), ("#cc79a7", "-"), ("#e69f00", "--"), ("#009e73", "-."), ("#56b4e9", ":")]
_GREY = "#999999"
_MAX_POINTS = 400
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "notestat",
    "text.parse_math": False,  # a word may hold a $
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def score_histograms(scores: pd.DataFrame, floors: dict[str, float] | None) -> Markup:
    """The paper's Figure 1, for each score. `scores` has `label` and `split` too."""
    with new_figure(8.4, 5) as figure:
        for name, axes in zip(SCORES, figure.subplots(2, 2).flat, strict=True):
            axes.set(xlabel=f"log {name}" if floors else name, ylabel="share of the group")
            if np.ptp(scores[name]) == 0:
                axes.text(0.5, 0.5, "the same for every patient", ha="center", color=_GREY, transform=axes.transAxes)
                axes.set(xticks=[], yticks=[])
                continue
            shown = np.log(scores[name].where(scores[name] > 0, floors[name])) if floors else scores[name]
            edges = np.histogram_bin_edges(shown, int(np.clip(len(shown) ** 0.5, 8, 40)))
            for group, label in (("case", 1), ("control", 0)):
                own, colour = shown[scores.label == label], _GROUP_STYLES[group][0]
                shares = np.histogram(own, edges)[0] / len(own)
                axes.stairs(shares, edges, fill=True, facecolor=(colour, 0.3), edgecolor=colour, lw=1, label=WHO[group])
                mean = scores[name][(scores.label == label) & (scores.split == "train")].mean()
                if mean > 0 or not floors:
                    at = np.log(mean) if floors else mean
                    axes.plot(at, 1, "v", color=colour, transform=axes.get_xaxis_transform(), clip_on=False)
            axes.margins(y=0.1)
            axes.locator_params(axis="x", nbins=5)
            drawn = axes
        figure.legend(*drawn.get_legend_handles_labels(), loc="outside upper right", ncols=2)
        return as_svg(figure)


def roc_and_calibration(is_case: Bools, log_odds: dict[str, Floats], bins: dict[str, pd.DataFrame]) -> Markup:
    """Both are by the models' labels, and the first model is the saved one."""
    with new_figure(8.4, 4.2) as figure:
        roc, calibration = figure.subplots(1, 2)
        for (label, scores), (colour, line) in zip(log_odds.items(), _LINE_STYLES, strict=False):
            _, controls, cases = roc_curve(is_case, scores)
            kept = np.unique(np.searchsorted(controls + cases, np.linspace(0, 2, _MAX_POINTS)))
            # The ends of a long step stay, or thinning would cut its corner.
            kept = np.union1d(kept, np.maximum(kept - 1, 0))
            roc.plot([0, *controls[kept]], [0, *cases[kept]], line, color=colour, lw=1.3, label=label)
        for (label, rows), (colour, line) in zip(bins.items(), _LINE_STYLES, strict=False):
            errors = [rows.value - rows.ci_low, rows.ci_high - rows.value]
            calibration.errorbar(
                rows.predicted, rows.value, errors, fmt=f"o{line}", color=colour, ms=4, lw=1, label=label
            )
        roc.set(xlabel="1 - specificity", ylabel="sensitivity", title="ROC")
        calibration.set(xlabel="mean predicted probability", ylabel="share who are cases", title="Calibration")
        for axes, corner in ((roc, "lower right"), (calibration, "upper left")):
            axes.plot([0, 1], [0, 1], color=_GREY, lw=0.6, zorder=0)
            axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
            axes.legend(loc=corner)
        return as_svg(figure)


def forest(rows: pd.DataFrame, labels: dict[str, str], anchor: str) -> Markup:
    """`rows` are of pmi.parquet. `labels` are by `context`, from the top down."""
    groups, places = list(rows.group.unique()), {context: at for at, context in enumerate(labels)}
    with new_figure(8.4, 0.9 + len(labels) * (0.13 + 0.05 * len(groups))) as figure:
        axes = figure.subplots()
        for at, group in enumerate(groups):
            own, (colour, marker) = rows[rows.group == group], _GROUP_STYLES[group]
            heights = own.context.map(places) + 0.32 * (at - (len(groups) - 1) / 2)
            axes.hlines(heights, own.ci_low, own.ci_high, color=colour, lw=1.2)
            axes.plot(own.pmi, heights, marker, color=colour, ms=3.5, label=WHO[group])
        for at in range(0, len(labels), 2):
            axes.axhspan(at - 0.5, at + 0.5, color="#f3f3f3", lw=0, zorder=0)
        axes.axvline(0, color=_GREY, lw=0.6, zorder=1)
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
