"""The figures of `mentions`. Each has a row a concept, and draws nothing for a hidden count."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from notestat.report.figures import BLUE, COLOURS, GREY, new_figure
from notestat.text.terms.assertion import ASSERTIONS

_WIDTH = 7.5
_MAX_LABEL_LENGTH = 36


def patient_bars(rows: pd.DataFrame, group_names: Mapping[str, str]) -> Any:
    """`rows` have a `concept`, a `group` and its `share_of_patients`, for every pair of the two."""
    concepts = list(rows.concept.unique())
    thickness = 0.75 / len(group_names)
    with new_figure(_WIDTH, 1 + len(concepts) * (0.14 + 0.14 * len(group_names))) as figure:
        axes = figure.subplots()
        for place, (group, name) in enumerate(group_names.items()):
            shares = 100 * rows.share_of_patients[rows.group == group].to_numpy(float, na_value=np.nan)
            heights = np.arange(len(concepts)) + (place - (len(group_names) - 1) / 2) * thickness
            bars = axes.barh(heights, np.nan_to_num(shares), thickness, color=COLOURS[place], label=name)
            labels = ["hidden" if np.isnan(share) else f"{share:.1f}" for share in shares]
            axes.bar_label(bars, labels, padding=3, fontsize=7.5)
        if len(group_names) > 1:
            figure.legend(axes.containers, group_names.values(), loc="outside upper right", ncols=4)
        axes.margins(x=0.08)
        _label(axes, concepts, "Patients with an affirmed mention (%)")
    return figure


def assertion_bars(main: pd.DataFrame) -> Any:
    """`main` has a row a `concept`, and a column of mentions for each assertion."""
    counts = main[list(ASSERTIONS)].fillna(0).to_numpy(float)
    shares = 100 * counts / counts.sum(axis=1, keepdims=True)
    colours = [BLUE, *COLOURS[1:4], GREY]
    with new_figure(_WIDTH, 1.1 + 0.28 * len(main)) as figure:
        axes = figure.subplots()
        lefts = shares.cumsum(axis=1) - shares
        for place, assertion in enumerate(ASSERTIONS):
            axes.barh(range(len(main)), shares[:, place], 0.75, lefts[:, place], color=colours[place], label=assertion)
        figure.legend(loc="outside upper right", ncols=len(ASSERTIONS))
        axes.set_xlim(0, 100)
        _label(axes, list(main.concept), "Mentions, of those whose count is shown (%)")
    return figure


def _label(axes: Any, concepts: Sequence[str], measure: str) -> None:
    labels = [textwrap.wrap(name, _MAX_LABEL_LENGTH, max_lines=1, placeholder="…")[0] for name in concepts]
    axes.set_yticks(range(len(concepts)), labels)
    axes.set_ylim(len(concepts) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.set_xlabel(measure)
