"""The section about a review, which the reports of `mentions` and `rates` share."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from notestat.report.contents import Plot, Report
from notestat.report.figures import BLUE, new_figure
from notestat.report.review.findings import ReviewFindings, lost_in_words, share_in_words
from notestat.review.ppv import ALL
from notestat.review.sample import AFFIRMED

_MAX_ROWS = 300
_MAX_DRAWN = 30
_MAX_LABEL_LENGTH = 40


def about_review(record: Mapping[str, Any], ppv: pd.DataFrame | None) -> Report:
    """For a template that includes review.html, and has `review.methods()` in its methods if there is a `review`."""
    if ppv is None:
        return Report("review.html", {"review": None})
    findings = ReviewFindings(record["review"], ppv, record["settings"]["min_patients"])
    facts = {
        "review": findings,
        "review_rows": ppv.head(_MAX_ROWS).astype(object).to_dict("records"),
        "share_in_words": share_in_words,
        "lost_in_words": lost_in_words,
    }
    drawn = findings.rows(AFFIRMED).dropna(subset="share_yes").head(_MAX_DRAWN)
    plots = {}
    if len(drawn):
        description = "Forest plot of the PPV of an affirmed mention, with 95% intervals, pooled and by concept."
        plots["ppv"] = Plot(description, partial(_forest, drawn))
    return Report("review.html", facts, plots, {"ppv": ppv})


def _forest(rows: pd.DataFrame) -> Any:
    heights = range(len(rows))
    labels = [concept[:_MAX_LABEL_LENGTH] for concept in rows.concept.replace(ALL, "all concepts")]
    colours = ["black" if concept == ALL else BLUE for concept in rows.concept]
    with new_figure(8.4, 0.7 + 0.24 * len(rows)) as figure:
        axes = figure.subplots()
        axes.hlines(heights, 100 * rows.ci_low, 100 * rows.ci_high, colors=colours, lw=1.3)
        axes.scatter(100 * rows.share_yes, heights, 18, colours)
        axes.set_yticks(heights, labels)
        axes.set(xlim=(-1, 101), ylim=(len(rows) - 0.5, -0.5), xlabel="PPV (%), and its 95% interval")
        axes.tick_params(axis="y", length=0)
        return figure
