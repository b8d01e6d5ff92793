"""The figures about words and pairs."""

import pandas as pd
from markupsafe import Markup

from notestat.report.figures import GREY, GROUP_STYLES, as_svg, new_figure
from notestat.report.text import WHO

_GROUP_OFFSET = 0.32  # of a row's height
_STRIPE = "#f3f3f3"


def forest(rows: pd.DataFrame, labels: dict[str, str], anchor: str) -> Markup:
    """Each group's PMIs with the anchor. `rows` are of pmi.parquet, and `labels` by `context`, from the top down."""
    groups = list(rows.group.unique())
    heights = {context: height for height, context in enumerate(labels)}
    row_inches = 0.13 + 0.05 * len(groups)
    with new_figure(8.4, 0.9 + len(labels) * row_inches) as figure:
        axes = figure.subplots()
        for place, group in enumerate(groups):
            in_group = rows[rows.group == group]
            colour, marker = GROUP_STYLES[group]
            y = in_group.context.map(heights) + _GROUP_OFFSET * (place - (len(groups) - 1) / 2)
            axes.hlines(y, in_group.ci_low, in_group.ci_high, color=colour, lw=1.2)
            axes.plot(in_group.pmi, y, marker, color=colour, ms=3.5, label=WHO[group])
        for height in range(0, len(labels), 2):
            axes.axhspan(height - 0.5, height + 0.5, color=_STRIPE, lw=0, zorder=0)
        axes.axvline(0, color=GREY, lw=0.6, zorder=1)
        axes.set_yticks(range(len(labels)), list(labels.values()))
        axes.set(ylim=(len(labels) - 0.5, -0.5), xlabel=f"PMI with {anchor}, and its 95% interval")
        axes.tick_params(axis="y", length=0)
        figure.legend(loc="outside upper right", ncols=2)
        return as_svg(figure)
