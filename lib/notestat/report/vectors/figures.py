"""The figures of a `similarity` report."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup
from scipy.linalg import orthogonal_procrustes

from notestat.report.figures import GREY, as_svg, new_figure
from notestat.schema import Floats

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
_MARKERS = "os^Dv"
_PANELS_A_ROW = 3
_MAX_LABEL_LENGTH = 28
_FONT_SIZE = 7.5  # this, and all other lengths of labels, are in points
_POINTS_AN_INCH = 72
_SHARE_LEFT_OF_ANCHOR = {"left": 0, "center": 0.5, "right": 1}


class _Spot(NamedTuple):
    """Where a label could go: its lower left corner, measured from its dot, and how its text is aligned."""

    x: float
    y: float
    align: str


def sweep(rows: pd.DataFrame, axis_label: str) -> Markup:
    """An SVG with a panel for each `dataset`. It has each `line` along `x`, and its `source` as a level."""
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
        return as_svg(figure)


def term_maps(maps: dict[str, pd.DataFrame], pairs: list[tuple[str, str]]) -> Markup:
    """An SVG with a panel for each of `maps`, in which `pairs` are joined. All have the same terms in one order."""
    tables = list(maps.values())
    terms = list(tables[0].term)
    pair_rows = [[terms.index(first), terms.index(second)] for first, second in pairs]
    layouts = _turned_alike(tables)
    with new_figure(8.4, 4.6) as figure:
        (panels,) = figure.subplots(1, len(maps), squeeze=False)
        for axes, title, points in zip(panels, maps, layouts, strict=True):
            for rows in pair_rows:
                axes.plot(points[rows, 0], points[rows, 1], color=_COLOURS[1], alpha=0.5, lw=0.8)
            axes.plot(points[:, 0], points[:, 1], "o", color=_COLOURS[0], ms=3)
            axes.set(xticks=[], yticks=[], title=title)
            axes.margins(0.16, 0.06)
            axes.spines[:].set(visible=True, color=GREY, lw=0.5)
        figure.draw_without_rendering()  # labels are placed by the panels' final sizes
        for axes, points in zip(panels, layouts, strict=True):
            _label_points(axes, points, terms)
        return as_svg(figure)


def _draw_lines(axes: Any, rows: pd.DataFrame, labels: list[str]) -> dict[str, Any]:
    """What was drawn, by its label in the legend. A line's style follows from its place among all the `labels`."""
    drawn = {}
    for label, line in rows.groupby("line", sort=False):
        at = labels.index(label)
        colour = _COLOURS[at % len(_COLOURS)]
        marker = _MARKERS[at % len(_MARKERS)]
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


def _label_points(axes: Any, points: Floats, terms: list[str]) -> None:
    """Give each label the nearest spot where it covers least of the dots and of the labels so far."""
    points_a_pixel = _POINTS_AN_INCH / axes.figure.dpi
    dots = axes.transData.transform(points) * points_a_pixel
    frame = axes.bbox.extents * points_a_pixel
    taken = np.hstack([dots - 2, dots + 2])
    for term, point, dot in zip(terms, points, dots, strict=True):
        label = term if len(term) <= _MAX_LABEL_LENGTH else term[: _MAX_LABEL_LENGTH - 1] + "…"
        width = 0.56 * len(label) * _FONT_SIZE
        height = 1.05 * _FONT_SIZE
        spots = _spots(width, height)
        corners = dot + np.array([(spot.x, spot.y) for spot in spots])
        boxes = np.hstack([corners, corners + np.array([width, height])])

        outside_frame = width * height - _overlaps(boxes, frame[None])
        costs = _overlaps(boxes, taken) + outside_frame
        best = np.argmin(costs.round())
        taken = np.vstack([taken, boxes[best]])

        spot = spots[best]
        anchor = (spot.x + width * _SHARE_LEFT_OF_ANCHOR[spot.align], spot.y + height / 2)
        style = {"ha": spot.align, "va": "center", "fontsize": _FONT_SIZE}
        axes.annotate(label, point, anchor, textcoords="offset points", in_layout=False, **style)


def _spots(width: float, height: float) -> list[_Spot]:
    """The spots for a label of this size, the best first: beside its dot, above, below, and then beside it aslant."""

    def beside(rise: float) -> list[_Spot]:
        y = rise - height / 2
        return [_Spot(3.5, y, "left"), _Spot(-3.5 - width, y, "right")]

    spots = beside(0)
    spots.append(_Spot(-width / 2, 3, "center"))
    spots.append(_Spot(-width / 2, -3 - height, "center"))
    for rise in (4, -4, 8, -8, 12, -12, 17, -17):
        spots.extend(beside(rise))
    return spots


def _overlaps(boxes: Floats, others: Floats) -> Floats:
    """The area that each box shares with the others. A box is its left, bottom, right and top."""
    lower_left = np.maximum(boxes[:, None, :2], others[:, :2])
    upper_right = np.minimum(boxes[:, None, 2:], others[:, 2:])
    sides = (upper_right - lower_left).clip(0)
    return sides.prod(axis=2).sum(axis=1)
