"""The figures of `rates`: the ratios, and the rates by group and over time."""

import math
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from notestat.rate_models.tables import ADJUSTED_RATE, CRUDE_RATE
from notestat.report.figures import BLUE, COLOURS, GREY, MARKERS, new_figure
from notestat.report.rates.findings import Findings, short
from notestat.report.rates.tables import ratio_in_words

_WIDTH = 7.5
_WIDEST_RATIO = 100  # the axis ends there, and a longer interval is cut
_RATIO_TICKS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10, 20, 50, 100]
_MAX_TICKS = 8
_MAX_PERIODS_WITH_BARS = 12
_CRUDE = {"color": "#666666", "marker": "o", "markerfacecolor": "white", "label": "Crude"}
_ADJUSTED = {"color": BLUE, "marker": "s", "label": "Adjusted"}


def forest(findings: Findings, concepts: Sequence[str]) -> Any:
    """A line for each concept and group, with the crude ratio above the adjusted one."""
    others = [group for group in findings.groups if group != findings.reference]
    # With several groups, a concept has a line of its own above theirs.
    groups = ["", *others] if len(others) > 1 else others
    lines = [(concept, group) for concept in concepts for group in groups]
    heights = np.array([height for height, (_, group) in enumerate(lines) if group])
    with new_figure(_WIDTH, 1.1 + 0.28 * len(lines)) as figure:
        axes = figure.subplots()
        axes.axvline(1, color=GREY, linewidth=0.8)
        for is_adjusted, offset in zip(findings.fits, [-0.17, 0.17] if findings.is_adjusted else [0], strict=True):
            ratios = findings.ratios.loc[[(*lines[height], is_adjusted) for height in heights]]
            style = _ADJUSTED if is_adjusted == findings.is_adjusted else _CRUDE
            _intervals(axes, ratios[["estimate", "ci_low", "ci_high"]], heights + offset, style)

        _ratio_axis(axes, findings.tables["ratios"][findings.tables["ratios"].concept.isin(concepts)])
        compared = findings.short_label(others[0]) if len(others) == 1 else "each group"
        reference = findings.short_label(findings.reference)
        axes.set_xlabel(f"{findings.measure.capitalize()}, {compared} against {reference} (log scale)")
        _name_lines(axes, findings, lines)
        _number_column(axes, findings, heights, [ratio_in_words(findings, ratio) for _, ratio in ratios.iterrows()])
        if findings.is_adjusted:
            axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0, handletextpad=0)
        return figure


def _name_lines(axes: Any, findings: Findings, lines: Sequence[tuple[str, str]]) -> None:
    has_headings = len(findings.groups) > 2
    labels = [findings.short_label(group) if has_headings and group else short(concept) for concept, group in lines]
    axes.set_yticks(range(len(lines)), labels)
    for label, (_, group) in zip(axes.get_yticklabels(), lines, strict=True):
        label.set_weight("normal" if group else "bold")
    axes.set_ylim(len(lines) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def _intervals(axes: Any, rows: pd.DataFrame, heights: Any, style: Mapping[str, str]) -> None:
    """`rows` have a value and the two ends of its interval."""
    value, low, high = rows.to_numpy(float).T
    axes.hlines(heights, low, np.minimum(high, np.finfo(np.float32).max), color=style["color"], linewidth=1.2)
    axes.plot(value, heights, linestyle="none", markersize=4.5, **style)


def _ratio_axis(axes: Any, ratios: pd.DataFrame) -> None:
    low = max(min(ratios.ci_low.min(), 0.6) if ratios.ci_low.notna().any() else 0.6, 1 / _WIDEST_RATIO)
    high = min(max(ratios.ci_high.max(), 1.7) if ratios.ci_high.notna().any() else 1.7, _WIDEST_RATIO)
    low = min([low, *ratios.estimate.dropna()]) / 1.1
    high = max([high, *ratios.estimate.dropna()]) * 1.1
    ticks = [tick for tick in _RATIO_TICKS if low <= tick <= high]
    for first_digits in ("125", "1"):
        if len(ticks) > _MAX_TICKS:
            ticks = [tick for tick in ticks if f"{tick:.1e}"[:3] in [f"{digit}.0" for digit in first_digits]]
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.minorticks_off()
    axes.set_xlim(low, high)


def _number_column(axes: Any, findings: Findings, heights: Any, texts: Sequence[str]) -> None:
    column = axes.secondary_yaxis("right")
    column.set_ticks(heights, texts)
    column.tick_params(length=0)
    column.spines["right"].set_visible(False)
    heading = f"{'Adjusted' if findings.is_adjusted else 'Crude'} (95% CI)"
    axes.annotate(heading, (1, 1), (3.5, 6), xycoords="axes fraction", textcoords="offset points", weight="bold")


def _panels(figure: Any, concepts: Sequence[str]) -> list[Any]:
    n_rows, n_columns = _grid(len(concepts))
    panels = [figure.add_subplot(n_rows, n_columns, place + 1) for place in range(len(concepts))]
    for axes, concept in zip(panels, concepts, strict=True):
        axes.set_title(short(concept), loc="left", fontsize=9, weight="bold")
    return panels


def _grid(n_panels: int) -> tuple[int, int]:
    n_columns = min(n_panels, 2 if n_panels <= 4 else 3)
    return math.ceil(n_panels / n_columns), n_columns


def by_group(findings: Findings, concepts: Sequence[str]) -> Any:
    """A panel a concept, with each group's crude and standardised rate."""
    places = np.arange(len(findings.groups))
    fits = [(CRUDE_RATE, 0.0, _ADJUSTED)]
    if findings.is_adjusted:
        fits = [(CRUDE_RATE, -0.15, _CRUDE), (ADJUSTED_RATE, 0.15, _ADJUSTED | {"label": "Standardised"})]
    with new_figure(_WIDTH, 0.7 + _grid(len(concepts))[0] * (0.65 + 0.3 * len(places))) as figure:
        panels = _panels(figure, concepts)
        for axes, concept in zip(panels, concepts, strict=True):
            rates = findings.overall.loc[concept].loc[findings.groups]
            for columns, offset, style in fits:
                _intervals(axes, findings.scale * rates[columns], places + offset, style)
            for place in places[rates.rate.isna()]:
                axes.text(0.02, place, "hidden", color=GREY, va="center", transform=axes.get_yaxis_transform())
            is_first = axes.get_subplotspec().is_first_col()
            axes.set_yticks(places, [findings.short_label(group) if is_first else "" for group in findings.groups])
            axes.set_ylim(len(places) - 0.5, -0.5)
            axes.set_xlim(left=0)
        figure.supxlabel(_rate_label(findings), fontsize=9)
        if findings.is_adjusted:
            figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
        return figure


def _rate_label(findings: Findings) -> str:
    if findings.unit == "word":
        return "Mentions per 1,000 words (95% CI)"
    return f"{findings.unit.capitalize()}s with a mention, % (95% CI)"


def over_time(findings: Findings, rates: pd.DataFrame, concepts: Sequence[str]) -> Any:
    """A panel a concept, with a line for each `group` of `rates`. A gap is a period with no shareable rate."""
    periods = _every_period(rates.period.unique())
    groups = [group for group in [*findings.groups, ""] if (rates.group == group).any()]
    with new_figure(_WIDTH, 0.6 + _grid(len(concepts))[0] * 1.9) as figure:
        panels = _panels(figure, concepts)
        for axes, concept in zip(panels, concepts, strict=True):
            of_concept = rates[rates.concept == concept]
            for place, group in enumerate(groups):
                rows = of_concept[of_concept.group == group].set_index("period").reindex(periods)
                style = {"color": COLOURS[place], "marker": MARKERS[place % len(MARKERS)]}
                shift = 0.3 * (place - (len(groups) - 1) / 2) / len(groups)
                _series(axes, findings.scale * rows[CRUDE_RATE], shift, style, findings.short_label(group))
            _time_axis(axes, periods, _grid(len(concepts))[1])
        figure.supylabel(_rate_label(findings), fontsize=9)
        if len(groups) > 1:
            figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=min(len(groups), 4))
        return figure


def _every_period(periods: Sequence[str]) -> list[str]:
    """From the first to the last, so that the axis is even in time."""
    if not periods[0][0].isdigit():
        return [phase for phase in ("before", "after") if phase in periods]
    first, last = min(periods), max(periods)
    parts = [""]
    if "-" in first:
        parts = [f"-Q{n}" for n in range(1, 5)] if "Q" in first else [f"-{n:02d}" for n in range(1, 13)]
    names = [f"{year:04d}{part}" for year in range(int(first[:4]), int(last[:4]) + 1) for part in parts]
    return [name for name in names if first <= name <= last]


def _series(axes: Any, rows: pd.DataFrame, shift: float, style: Mapping[str, str], label: str) -> None:
    rate, low, high = rows.to_numpy(float).T
    places = np.arange(len(rate))
    if len(rate) <= _MAX_PERIODS_WITH_BARS:
        axes.vlines(places + shift, low, high, color=style["color"], linewidth=0.9)
        axes.plot(places + shift, rate, linewidth=1.2, markersize=3.5, label=label, **style)
    else:
        # As steps, so that a period between two gaps has a band too.
        edges = np.column_stack([places - 0.5, places + 0.5]).ravel()
        axes.fill_between(edges, low.repeat(2), high.repeat(2), color=style["color"], alpha=0.15, linewidth=0)
        axes.plot(places, rate, linewidth=1, markersize=2, label=label, **style)


def _time_axis(axes: Any, periods: Sequence[str], n_columns: int) -> None:
    max_ticks = max(2, 72 // (n_columns * (len(periods[0]) + 3)))
    step = math.ceil(len(periods) / max_ticks)
    if "-" in periods[0]:  # a step that divides the year, or is whole years
        a_year = 4 if "Q" in periods[0] else 12
        step = next(n for n in count(step) if a_year % n == 0 or n % a_year == 0)
    axes.set_xticks(range(0, len(periods), step), periods[::step])
    axes.set_xlim(-0.5, len(periods) - 0.5)
    axes.set_ylim(bottom=0)
