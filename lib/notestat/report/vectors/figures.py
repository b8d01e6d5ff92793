"""The figures of a `similarity` report."""

from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from scipy.linalg import orthogonal_procrustes

from notestat.report.figures import as_svg, new_figure
from notestat.schema import Floats

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
_MARKERS = "os^Dv"
_GREY = "#999999"
_PANELS_A_ROW = 3
_LABEL_SIZE = 7.5
_LONGEST_LABEL = 28


def sweep(rows: pd.DataFrame, axis_label: str) -> Markup:
    """A panel for each `dataset`, with each `line` along `x`, and its `source` as a level."""
    datasets, lines = list(rows.dataset.unique()), list(rows.line.unique())
    n_columns = min(len(datasets), _PANELS_A_ROW)
    n_rows, legend = -(-len(datasets) // n_columns), {}
    with new_figure(8.4, 2.3 * n_rows + 0.2 * (len(lines) // 2 + 1)) as figure:
        for place, dataset in enumerate(datasets, start=1):
            axes, own = figure.add_subplot(n_rows, n_columns, place), rows[rows.dataset == dataset]
            for label, line in own.groupby("line", sort=False):
                at = lines.index(label)
                colour, marker = _COLOURS[at % len(_COLOURS)], _MARKERS[at % len(_MARKERS)]
                (legend[label],) = axes.plot(line.x, line.value, marker=marker, color=colour, ms=3.5, lw=1.2)
                axes.fill_between(line.x, line.ci_low, line.ci_high, color=colour, alpha=0.15 / len(lines), lw=0)
            for level in own.source.dropna().unique():
                legend["before re-embedding"] = axes.axhline(level, color="#555555", ls="--", lw=0.9)
            axes.set(xlabel=axis_label, ylabel="Spearman" if (place - 1) % n_columns == 0 else None)
            axes.set_title(dataset, fontsize=9)
            axes.locator_params(nbins=5)
        figure.legend(legend.values(), legend.keys(), loc="outside upper right", ncols=2)
        return as_svg(figure)


def term_maps(maps: dict[str, pd.DataFrame], pairs: list[tuple[str, str]]) -> Markup:
    """Each table has the same terms in the same order, with `x` and `y`."""
    terms = list(next(iter(maps.values())).term)
    places = [(xy := table[["x", "y"]].to_numpy()) - xy.mean(axis=0) for table in maps.values()]
    with new_figure(8.4, 4.6) as figure:
        panels = figure.subplots(1, len(maps), squeeze=False)[0]
        for axes, title, own in zip(panels, maps, places, strict=True):
            turned = own @ orthogonal_procrustes(own, places[0])[0]  # t-SNE's orientation is arbitrary
            for pair in pairs:
                axes.plot(*turned[[terms.index(term) for term in pair]].T, color=_COLOURS[1], alpha=0.5, lw=0.8)
            axes.plot(*turned.T, "o", color=_COLOURS[0], ms=3)
            axes.set(xticks=[], yticks=[], title=title)
            axes.margins(0.16, 0.06)
            axes.spines[:].set(visible=True, color=_GREY, lw=0.5)
        figure.draw_without_rendering()
        for axes in panels:
            _label_points(axes, axes.lines[-1].get_xydata(), terms)
        return as_svg(figure)


def _label_points(axes: Any, points: Floats, terms: list[str]) -> None:
    """Each label takes the nearest spot where it covers least of the points and of the labels so far."""
    to_points = 72 / axes.figure.dpi
    places, frame = axes.transData.transform(points) * to_points, axes.bbox.extents * to_points
    taken = np.hstack([places - 2, places + 2])
    for term, point, place in zip(terms, points, places, strict=True):
        label = term if len(term) <= _LONGEST_LABEL else term[: _LONGEST_LABEL - 1] + "…"
        size = np.array([0.56 * len(label), 1.05]) * _LABEL_SIZE
        beside = [(x, y - size[1] / 2) for y in (0, 4, -4, 8, -8, 12, -12, 17, -17) for x in (3.5, -3.5 - size[0])]
        offsets = np.array([*beside[:2], (-size[0] / 2, 3), (-size[0] / 2, -3 - size[1]), *beside[2:]])
        boxes = np.hstack([place + offsets, place + offsets + size])
        cost = _overlaps(boxes, taken) + size.prod() - _overlaps(boxes, frame[None])
        best = np.argmin(cost.round())
        taken = np.vstack([taken, boxes[best]])
        side = 1 if offsets[best, 0] < -size[0] else 0 if offsets[best, 0] > 0 else 0.5
        style = {"ha": {0: "left", 0.5: "center", 1: "right"}[side], "va": "center", "fontsize": _LABEL_SIZE}
        axes.annotate(
            label, point, offsets[best] + size * [side, 0.5], textcoords="offset points", in_layout=False, **style
        )


def _overlaps(boxes: Floats, others: Floats) -> Floats:
    """The area that each box shares with the others. A box is its left, bottom, right and top."""
    sides = np.minimum(boxes[:, None, 2:], others[:, 2:]) - np.maximum(boxes[:, None, :2], others[:, :2])
    return sides.clip(0).prod(axis=2).sum(axis=1)
