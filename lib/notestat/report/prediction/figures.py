"""The figures of `predict` and `score`. They draw no group, bar or point that rests on too few patients."""

from typing import Any

import numpy as np
import pandas as pd

from notestat.disclosure import MinCellSize
from notestat.metrics.roc import roc_curve
from notestat.prediction.distributions import pooled_histogram
from notestat.prediction.model import on_model_scale
from notestat.prediction.split import LABEL_OF_GROUP
from notestat.report.figures import BLUE, GREY, VERMILION, new_figure
from notestat.report.text import WHO
from notestat.schema import SCORES, Bools, Floats, Ints

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_LINE_STYLES = [
    ("#000000", "-"),
    ("#cc79a7", "-"),
    ("#e69f00", "--"),
    ("#009e73", "-."),
    ("#56b4e9", "--"),
    (GREY, ":"),
]
_GROUP_COLOURS = {"case": VERMILION, "control": BLUE}
_MAX_ROC_POINTS = 400
_MIN_BINS = 8
_MAX_BINS = 40


def score_histograms(
    patients: pd.DataFrame, means: pd.DataFrame, floors: dict[str, float] | None, min_cell_size: MinCellSize
) -> Any:
    """The paper's Figure 1, for each score. One group at least must have enough patients.

    `patients` has the scores and `label`, and `means` is score_means.csv.
    """
    scores = on_model_scale(patients[SCORES], floors)
    scores_by_group = {}
    for group, label in LABEL_OF_GROUP.items():
        in_group = patients.label == label
        if min_cell_size.allows(in_group.sum()):
            scores_by_group[group] = scores[in_group]

    training_means = means[means.split == "train"].pivot(index="group", columns="score", values="mean")
    if floors:
        training_means = np.log(training_means.where(training_means > 0))

    with new_figure(8.4, 5) as figure:
        legend: dict[str, Any] = {}
        for score, axes in zip(SCORES, figure.subplots(2, 2).flat, strict=True):
            axes.set(xlabel=f"log {score}" if floors else score, ylabel="share of the group")
            values_by_group = {group: rows[score].to_numpy() for group, rows in scores_by_group.items()}
            legend |= _draw_histograms(axes, values_by_group, training_means[score], min_cell_size)
        if legend:
            figure.legend(list(legend.values()), list(legend), loc="outside upper right", ncols=2)
        return figure


def top_words(raising: pd.DataFrame, lowering: pd.DataFrame) -> Any:
    """A panel of bars for each direction, on one scale. Both tables have `spelling` and `contribution`."""
    n_bars = max(len(raising), len(lowering))
    panels = [(raising, "for a case", VERMILION), (lowering, "against", BLUE)]
    with new_figure(8.4, 1 + 0.22 * n_bars) as figure:
        for axes, (words, title, colour) in zip(figure.subplots(1, 2, sharex=True), panels, strict=True):
            places = np.arange(len(words))
            bars = axes.barh(places, words.contribution.abs(), color=colour)
            axes.bar_label(bars, [f"{value:+.2f}" for value in words.contribution], padding=3, color=GREY)
            axes.set_yticks(places, words.spelling, parse_math=False)
            axes.set(title=title, xlabel="size of the mean contribution to the log odds", ylim=(n_bars - 0.5, -0.5))
            axes.margins(x=0.15)
        return figure


def roc(is_case: Bools, probabilities: dict[str, Floats], folds: Ints) -> Any:
    """The ROC curves, as the mean over the `folds`. `probabilities` are by label, the saved model's first."""
    with new_figure(4.2, 4.2) as figure:
        axes = figure.subplots()
        for (label, scores), (colour, line) in zip(probabilities.items(), _LINE_STYLES, strict=False):
            x, y = _mean_roc_points(is_case, scores, folds) if folds.any() else _roc_points(is_case, scores)
            axes.plot(x, y, line, color=colour, lw=1.3, label=label)
        axes.set(xlabel="1 - specificity", ylabel="sensitivity", title="ROC")
        _as_unit_square(axes, legend_corner="lower right")
        return figure


def calibration(bins: dict[str, pd.DataFrame]) -> Any:
    """The calibration curves. `bins` are by the legend's labels, the saved model's first."""
    with new_figure(4.2, 4.2) as figure:
        axes = figure.subplots()
        for (label, rows), (colour, line) in zip(bins.items(), _LINE_STYLES, strict=False):
            errors = [rows.value - rows.ci_low, rows.ci_high - rows.value]
            axes.errorbar(rows.predicted, rows.value, errors, fmt=f"o{line}", color=colour, ms=4, lw=1, label=label)
        axes.set(xlabel="mean predicted probability", ylabel="share who are cases", title="Calibration")
        _as_unit_square(axes, legend_corner="upper left")
        return figure


def _as_unit_square(axes: Any, legend_corner: str) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, lw=0.6, zorder=0)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
    axes.legend(loc=legend_corner)


def _draw_histograms(
    axes: Any, values_by_group: dict[str, Floats], training_means: pd.Series, min_cell_size: MinCellSize
) -> dict[str, Any]:
    """Draws one score's panel, and returns the legend's entries by label."""
    all_values = np.concatenate(list(values_by_group.values()))
    if np.ptp(all_values) == 0:
        axes.text(0.5, 0.5, "the same for every patient", ha="center", color=GREY, transform=axes.transAxes)
        axes.set(xticks=[], yticks=[])
        return {}

    grid = _round_edges(all_values)
    legend = {}
    for group, values in values_by_group.items():
        colour = _GROUP_COLOURS[group]
        bars = pooled_histogram(values, grid, min_cell_size)
        outline = axes.stairs(bars.heights, bars.edges, fill=True, facecolor=(colour, 0.3), edgecolor=colour, lw=1)
        legend[WHO[group]] = outline
        if pd.notna(training_means[group]):
            axes.plot(training_means[group], 1, "v", color=colour, transform=axes.get_xaxis_transform(), clip_on=False)
    axes.margins(y=0.1)
    axes.locator_params(axis="x", nbins=5)
    return legend


def _round_edges(values: Floats) -> Floats:
    """Even bin edges at round numbers. The lowest and the highest value are two patients' own, so they cannot serve."""
    from matplotlib.ticker import MaxNLocator  # as late as the rest of Matplotlib

    n_bins = int(np.clip(len(values) ** 0.5, _MIN_BINS, _MAX_BINS))
    return np.asarray(MaxNLocator(n_bins).tick_values(values.min(), values.max()))


def _mean_roc_points(is_case: Bools, scores: Floats, folds: Ints) -> tuple[Floats, Floats]:
    """The folds' sensitivities at each specificity, weighted by their cases. The area is the cross-validated AUC."""
    x = np.linspace(0, 1, _MAX_ROC_POINTS)
    y = np.zeros(len(x))
    for fold in np.unique(folds):
        in_fold = folds == fold
        y += np.interp(x, *_roc_points(is_case[in_fold], scores[in_fold])) * is_case[in_fold].sum() / is_case.sum()
    return np.append(0, x), np.append(0, y)


def _roc_points(is_case: Bools, scores: Floats) -> tuple[Floats, Floats]:
    """The x and y of the curve from its origin, thinned so that the page stays small."""
    curve = roc_curve(is_case, scores)
    distance_along = curve.false_positive_rate + curve.true_positive_rate
    kept = np.searchsorted(distance_along, np.linspace(0, 2, _MAX_ROC_POINTS))
    # The ends of a long step stay, or thinning would cut its corner.
    kept = np.union1d(kept, np.maximum(kept - 1, 0))
    return np.append(0, curve.false_positive_rate[kept]), np.append(0, curve.true_positive_rate[kept])
