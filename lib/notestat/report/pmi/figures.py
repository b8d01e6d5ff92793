"""The figures about words and pairs."""

from typing import Any

import numpy as np
import pandas as pd

from notestat.report.figures import COLOURS, GREY, MARKERS, lay_out, new_figure
from notestat.report.pmi.findings import FALSE_DISCOVERY_RATE, Comparison, Contrast, Speller
from notestat.report.point_labels import label_points

_GROUP_COLOUR, _REFERENCE_COLOUR = COLOURS[1], COLOURS[0]
_STRIPE = "#f3f3f3"
_N_LABELS = {"words": 6, "pairs": 3}  # on each side of a volcano plot
_MAX_AVOIDED = 500  # the leading dots, which labels keep clear of
_GRID = 120  # dots that fall in one of so many steps along both axes are drawn once


def forest(rows: pd.DataFrame, labels: dict[str, str], groups: dict[str, str], anchor: str) -> Any:
    """Each group's PMIs with the anchor.

    `rows` are of pmi.parquet. `labels` are by `context`, from the top down, and `groups` are the legend's names.
    """
    heights = {context: height for height, context in enumerate(labels)}
    colours = [_GROUP_COLOUR, _REFERENCE_COLOUR, *COLOURS[2:]] if len(groups) > 1 else COLOURS
    row_inches = 0.13 + 0.05 * len(groups)
    with new_figure(8.4, 0.9 + len(labels) * row_inches) as figure:
        axes = figure.subplots()
        marks = []
        for place, group in enumerate(groups):
            in_group = rows[rows.group == group]
            y = in_group.context.map(heights) + 0.64 * ((place + 0.5) / len(groups) - 0.5)
            axes.hlines(y, in_group.ci_low, in_group.ci_high, color=colours[place], lw=1.2)
            marks += axes.plot(in_group.pmi, y, MARKERS[place % len(MARKERS)], color=colours[place], ms=3.5)
        for height in range(0, len(labels), 2):
            axes.axhspan(height - 0.5, height + 0.5, color=_STRIPE, lw=0, zorder=0)
        axes.axvline(0, color=GREY, lw=0.6, zorder=1)
        axes.set_yticks(range(len(labels)), list(labels.values()))
        axes.set(ylim=(len(labels) - 0.5, -0.5), xlabel=f"PMI with {anchor}, and its 95% interval")
        axes.tick_params(axis="y", length=0)
        figure.legend(marks, groups.values(), loc="outside upper right", ncols=min(len(groups), 3))
        return figure


def volcano(comparison: Comparison, speller: Speller) -> Any:
    """Each word's and each pair's difference against its p-value. Something must have been tested."""
    contrasts = [contrast for contrast in comparison.contrasts if contrast.n_tested]
    with new_figure(8.4, 3.9) as figure:
        panels = figure.subplots(1, len(contrasts), squeeze=False)[0]
        dots = [_draw_volcano(axes, contrast) for axes, contrast in zip(panels, contrasts, strict=True)]
        marks = [panels[0].plot([], [], "o", color=colour, ms=4)[0] for colour in (_REFERENCE_COLOUR, _GROUP_COLOUR)]
        names = [f"more in {name}" for name in (comparison.words.reference, comparison.words.group)]
        figure.legend(marks, names, loc="outside upper right", ncols=2)
        lay_out(figure)  # the labels are placed by the final layout
        for axes, contrast, places in zip(panels, contrasts, dots, strict=True):
            leading = [rows.head(_N_LABELS[contrast.unit]) for _, rows in contrast.headlines()]
            if leading:
                rows = pd.concat(leading)
                points = places[["x", "y"]]
                label_points(
                    axes, points.loc[rows.index].to_numpy(), speller.names(rows), points[:_MAX_AVOIDED].to_numpy()
                )
        return figure


def _draw_volcano(axes: Any, contrast: Contrast) -> pd.DataFrame:
    """Returns each row's `x` and `y`. An infinite ratio is a triangle beyond the finite ones."""
    rows = contrast.ranked.dropna(subset=[contrast.effect, "p_value"])
    effect = rows[contrast.effect]
    finite_sizes = effect.abs()[np.isfinite(effect)].to_numpy()
    edge = 1.15 * max(finite_sizes.max(initial=0), abs(contrast.null_value), 0.1)
    dots = pd.DataFrame({"x": effect.clip(-edge, edge), "y": -np.log10(rows.p_value.clip(lower=1e-300))})
    side_colours = np.where(effect > contrast.null_value, _GROUP_COLOUR, _REFERENCE_COLOUR)
    dots["colour"] = np.where(rows.q_value < FALSE_DISCOVERY_RATE, side_colours, GREY)
    dots["marker"] = np.select([effect == np.inf, effect == -np.inf], [">", "<"], "o")
    top = max(dots.y.to_numpy().max(initial=0), 3)

    cells = dots.assign(x=(_GRID * dots.x / edge).round(), y=(_GRID * dots.y / top).round())
    for (colour, marker), alike in dots[~cells.duplicated()].groupby(["colour", "marker"]):
        axes.plot(alike.x, alike.y, marker, color=colour, ms=2.5 if marker == "o" else 4, mew=0)
    axes.axvline(contrast.null_value, color=GREY, lw=0.8, ls="--", zorder=0)
    axes.set(title=contrast.unit.capitalize(), xlabel=contrast.effect_name, ylabel="-log10 p")
    axes.set(xlim=(-1.45 * edge, 1.45 * edge), ylim=(0, 1.08 * top))
    return dots
