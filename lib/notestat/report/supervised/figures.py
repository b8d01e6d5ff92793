"""The figures of `code` and `match`, and of a study that compares their runs."""

from typing import Any

import numpy as np
import pandas as pd

from notestat.report.evaluation import Verdict
from notestat.report.figures import BLUE, GREY, VERMILION, new_figure
from notestat.report.supervised.comparison import ModelComparison
from notestat.report.supervised.records import TaskRecord

_DARK_GREY = "#777777"
_VERDICT_COLOURS = {Verdict.BETTER: BLUE, Verdict.WORSE: VERMILION, Verdict.UNCLEAR: _DARK_GREY}
_MODEL_COLOURS = (BLUE, "#009E73", "#CC79A7")  # from the saved model backwards; the baseline is grey
_MAX_BINS = 10


def learning_curves(task: TaskRecord, metric_name: str) -> Any:
    """The training loss by epoch, and the validation metric beside the baseline's."""
    history = pd.DataFrame(task["history"])
    baseline_value = task["validation"][task["baseline"]]
    with new_figure(8.4, 2.8) as figure:
        loss, validation = figure.subplots(1, 2)
        loss.plot(history.epoch, history.loss, "o-", color=BLUE, ms=3)
        loss.set(xlabel="epoch", ylabel="training loss")
        validation.plot(
            history.epoch, history.validation, "o-", color=BLUE, ms=3, label=task.get("network") or task["method"]
        )
        if baseline_value is not None:
            validation.axhline(baseline_value, color=_DARK_GREY, ls="--", lw=0.9, label=task["baseline"])
        validation.set(xlabel="epoch", ylabel=f"validation {metric_name}")
        validation.legend(loc="lower right")
        for axes in (loss, validation):
            axes.locator_params(axis="x", integer=True)
        return figure


def by_frequency(table: pd.DataFrame) -> Any:
    """Each model's micro F1 in each band of codes, with the 95% interval."""
    by_model = list(table[table.metric == "micro_f1"].groupby("model", sort=False))
    colours = [_DARK_GREY, *_MODEL_COLOURS[: len(by_model) - 1][::-1]] if len(by_model) > 1 else [BLUE]
    with new_figure(8.4, 3.0) as figure:
        axes = figure.subplots()
        for number, ((model, rows), colour) in enumerate(zip(by_model, colours, strict=True)):
            places = np.arange(len(rows)) + 0.1 * (number - (len(by_model) - 1) / 2)
            axes.vlines(places, rows.ci_low, rows.ci_high, color=colour, lw=1.3)
            axes.plot(places, rows.value, "o", color=colour, ms=4, label=model, clip_on=False)
        axes.set_xticks(range(len(rows)), list(rows.training_patients))
        axes.set(xlabel="training patients with the code", ylabel="micro F1", ylim=(0, 1), xlim=(-0.5, len(rows) - 0.5))
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
        return figure


def agreement(predictions: pd.DataFrame, models: list[str]) -> Any:
    """Each model's predictions against people's scores, as the median and the middle 80% in bins of those scores."""
    bins = pd.cut(predictions.score, min(_MAX_BINS, predictions.score.nunique()))
    by_bin = predictions.groupby(bins, observed=True)
    scores = by_bin.score.mean()
    with new_figure(8.4, 2.9) as figure:
        panels = figure.subplots(1, len(models), sharey=True, squeeze=False)[0]
        for axes, model in zip(panels, models, strict=True):
            predicted = by_bin[model]
            axes.fill_between(scores, predicted.quantile(0.1), predicted.quantile(0.9), color=BLUE, alpha=0.2, lw=0)
            axes.plot(scores, predicted.median(), "o-", color=BLUE, ms=3)
            axes.plot(scores, scores, color=_DARK_GREY, lw=0.6, zorder=0)
            axes.set(title=model, xlabel="people's score")
        panels[0].set_ylabel("predicted")
        return figure


def differences(comparison: ModelComparison) -> Any:
    """Each arm minus its reference, with the 95% interval."""
    rows = {}
    for arm in comparison.arms:
        if arm.reference and arm.difference:
            rows[f"{arm.name} minus {arm.reference.name}"] = arm.difference
    with new_figure(8.4, 0.8 + 0.24 * len(rows)) as figure:
        axes = figure.subplots()
        for height, row in enumerate(rows.values()):
            colour = _VERDICT_COLOURS[row["verdict"]]
            axes.hlines(height, row["ci_low"], row["ci_high"], color=colour, lw=1.3)
            axes.plot(row["difference"], height, "o", color=colour, ms=4)
        axes.axvline(0, color=GREY, lw=0.6, zorder=0)
        axes.set_yticks(range(len(rows)), list(rows))
        axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel=f"difference in {comparison.metric_name}")
        axes.tick_params(axis="y", length=0)
        return figure
