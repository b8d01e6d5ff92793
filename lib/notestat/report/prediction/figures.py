"""The figures of `predict` and `score`."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from notestat.metrics.roc import roc_curve
from notestat.report.figures import GREY, GROUP_STYLES, as_svg, new_figure
from notestat.report.text import WHO
from notestat.schema import SCORES, Bools, Floats

_LINE_STYLES = [("#000000", "-"), ("#cc79a7", "-"), ("#e69f00", "--"), ("#009e73", "-."), ("#56b4e9", ":")]
_MAX_POINTS = 400


def score_histograms(scores: pd.DataFrame, floors: dict[str, float] | None) -> Markup:
    """The paper's Figure 1, for each score. `scores` has `label` and `split` too."""
    with new_figure(8.4, 5) as figure:
        for name, axes in zip(SCORES, figure.subplots(2, 2).flat, strict=True):
            axes.set(xlabel=f"log {name}" if floors else name, ylabel="share of the group")
            if np.ptp(scores[name]) == 0:
                axes.text(0.5, 0.5, "the same for every patient", ha="center", color=GREY, transform=axes.transAxes)
                axes.set(xticks=[], yticks=[])
                continue
            shown = np.log(scores[name].where(scores[name] > 0, floors[name])) if floors else scores[name]
            edges = np.histogram_bin_edges(shown, int(np.clip(len(shown) ** 0.5, 8, 40)))
            for group, label in (("case", 1), ("control", 0)):
                own, colour = shown[scores.label == label], GROUP_STYLES[group][0]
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
            axes.plot([0, 1], [0, 1], color=GREY, lw=0.6, zorder=0)
            axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
            axes.legend(loc=corner)
        return as_svg(figure)
