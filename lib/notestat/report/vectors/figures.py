"""The figures of a `similarity` report."""

import math
from typing import Any

import pandas as pd
from scipy.linalg import orthogonal_procrustes

from notestat.report.figures import COLOURS, GREY, MARKERS, lay_out, new_figure
from notestat.report.point_labels import label_points
from notestat.schema import Floats

_PANELS_A_ROW = 3


def sweep(rows: pd.DataFrame, axis_label: str) -> Any:
    """A panel for each `dataset`. It has each `line` along `x`, and its `source` as a level."""
    datasets = list(rows.dataset.unique())
    labels = list(rows.line.unique())
    n_columns = min(len(datasets), _PANELS_A_ROW)
    n_rows = math.ceil(len(datasets) / n_columns)
    legend_height = 0.2 * (len(labels) // 2 + 1)
    with new_figure(8.4, 2.3 * n_rows + legend_height) as figure:
        legend: dict[str, Any] = {}
        for at, dataset in enumerate(datasets):
            axes = figure.add_subplot(n_rows, n_columns, at + 1)
            legend |= _draw_lines(axes, rows[rows.dataset == dataset], labels)
            axes.set(xlabel=axis_label, ylabel="Spearman" if at % n_columns == 0 else None)
            axes.set_title(dataset, fontsize=9)
            axes.locator_params(nbins=5)
        figure.legend(legend.values(), legend.keys(), loc="outside upper right", ncols=2)
        return figure


def term_maps(maps: dict[str, pd.DataFrame], pairs: list[tuple[str, str]]) -> Any:
    """A panel for each of `maps`, in which `pairs` are joined. All have the same terms in one order."""
    tables = list(maps.values())
    terms = list(tables[0].term)
    pair_rows = [[terms.index(first), terms.index(second)] for first, second in pairs]
    layouts = _turned_alike(tables)
    with new_figure(8.4, 4.6) as figure:
        (panels,) = figure.subplots(1, len(maps), squeeze=False)
        for axes, title, points in zip(panels, maps, layouts, strict=True):
            for rows in pair_rows:
                axes.plot(points[rows, 0], points[rows, 1], color=COLOURS[1], alpha=0.5, lw=0.8)
            axes.plot(points[:, 0], points[:, 1], "o", color=COLOURS[0], ms=3)
            axes.set(xticks=[], yticks=[], title=title)
            axes.margins(0.16, 0.06)
            axes.spines[:].set(visible=True, color=GREY, lw=0.5)
        lay_out(figure)  # labels are placed by the panels' final sizes
        for axes, points in zip(panels, layouts, strict=True):
            label_points(axes, points, terms)
        return figure


def _draw_lines(axes: Any, rows: pd.DataFrame, labels: list[str]) -> dict[str, Any]:
    """What was drawn, by its label in the legend. A line's style follows from its place among all the `labels`."""
    drawn = {}
    for label, line in rows.groupby("line", sort=False):
        at = labels.index(label)
        colour = COLOURS[at % len(COLOURS)]
        marker = MARKERS[at % len(MARKERS)]
        (drawn[label],) = axes.plot(line.x, line.value, marker=marker, color=colour, ms=3.5, lw=1.2)
        axes.fill_between(line.x, line.ci_low, line.ci_high, color=colour, alpha=0.15 / len(labels), lw=0)
    for level in rows.source.dropna().unique():
        drawn["before re-embedding"] = axes.axhline(level, color="#555555", ls="--", lw=0.9)
    return drawn


def _turned_alike(tables: list[pd.DataFrame]) -> list[Floats]:
    """Each table's `x` and `y`, centred and turned to match the first's, since t-SNE's orientation is arbitrary."""
    layouts = [table[["x", "y"]].to_numpy() for table in tables]
    centred = [points - points.mean(axis=0) for points in layouts]
    turned = []
    for points in centred:
        rotation, _ = orthogonal_procrustes(points, centred[0])
        turned.append(points @ rotation)
    return turned
