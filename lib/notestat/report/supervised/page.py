"""report.html for `code` and `match`, and the part of a study's report that compares such runs."""

from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from notestat.report.figures import as_svg, new_figure
from notestat.report.pages import render
from notestat.report.supervised.findings import (
    HEADLINE_METRIC,
    ModelComparison,
    TaskEvaluation,
    metric_name,
    study_headline,
)
from notestat.report.supervised.summary import facts
from notestat.report.text import count_lines
from notestat.store.run_folder import Record

_MAX_CODES = 100
_COLOURS = {"better": "#0072b2", "worse": "#d55e00", "unclear": "#777777"}


def task_page(record: Record, tables: dict[str, Any]) -> str:
    trial, task = TaskEvaluation(record, tables["metrics"], tables["comparisons"]), record["task"]
    codes, words = pd.DataFrame(), {}
    if "codes" in tables:
        codes = tables["codes"].query("n_patients_test.notna()", engine="python")
        codes = codes[codes.model == task["method"]].head(_MAX_CODES)
    if tables.get("attention") is not None:
        words = {code: own.to_dict("records") for code, own in tables["attention"].groupby("code", sort=False)}
    metric = metric_name(HEADLINE_METRIC[record["command"]])
    return render(
        "task.html",
        record=record,
        trial=trial,
        facts=facts(record),
        counts=count_lines(record["counts"]),
        metric_name=metric_name,
        curve=_learning_curve(task, metric) if task["history"] else None,
        agreement=_agreement(tables["predictions"], trial.models) if record["command"] == "match" else None,
        codes=codes.astype(object).to_dict("records"),
        words=dict(list(words.items())[:_MAX_CODES]),
    )


def contests_section(found: list[ModelComparison]) -> Markup:
    shown = [(own, metric_name(HEADLINE_METRIC[own.command]), _differences(own)) for own in found]
    return Markup(render("contests.html", contests=shown))


def contests_page(record: Record, found: list[ModelComparison]) -> str:
    return render("study.html", record=record, headline=study_headline(found), section=contests_section(found))


def _learning_curve(task: Record, metric: str) -> Markup:
    history = pd.DataFrame(task["history"])
    with new_figure(8.4, 2.8) as figure:
        loss, validation = figure.subplots(1, 2)
        loss.plot(history.epoch, history.loss, "o-", color=_COLOURS["better"], ms=3)
        validation.plot(history.epoch, history.validation, "o-", color=_COLOURS["better"], ms=3, label=task["method"])
        if (level := task["validation"][task["baseline"]]) is not None:
            validation.axhline(level, color=_COLOURS["unclear"], ls="--", lw=0.9, label=task["baseline"])
        validation.legend(loc="lower right")
        for axes, label in ((loss, "training loss"), (validation, f"validation {metric}")):
            axes.set(xlabel="epoch", ylabel=label)
            axes.locator_params(axis="x", integer=True)
        return as_svg(figure)


def _agreement(predictions: pd.DataFrame, models: list[str]) -> Markup:
    """By bins of people's scores, so that no single pair is shown."""
    bins = pd.cut(predictions.score, min(10, predictions.score.nunique()))
    with new_figure(8.4, 2.9) as figure:
        panels = figure.subplots(1, len(models), sharey=True, squeeze=False)[0]
        for axes, model in zip(panels, models, strict=True):
            own = predictions.groupby(bins, observed=True)
            x, (low, middle, high) = own.score.mean(), (own[model].quantile(share) for share in (0.1, 0.5, 0.9))
            axes.fill_between(x, low, high, color=_COLOURS["better"], alpha=0.2, lw=0)
            axes.plot(x, middle, "o-", color=_COLOURS["better"], ms=3)
            axes.plot(x, x, color=_COLOURS["unclear"], lw=0.6, zorder=0)
            axes.set(title=model, xlabel="people's score")
        panels[0].set_ylabel("predicted")
        return as_svg(figure)


def _differences(contest: ModelComparison) -> Markup:
    changes = contest.arms.change.dropna()
    with new_figure(8.4, 0.8 + 0.24 * len(changes)) as figure:
        axes = figure.subplots()
        for height, change in enumerate(changes):
            axes.hlines(height, change["ci_low"], change["ci_high"], color=_COLOURS[change["verdict"]], lw=1.3)
            axes.plot(change["difference"], height, "o", color=_COLOURS[change["verdict"]], ms=4)
        axes.axvline(0, color="#999999", lw=0.6, zorder=0)
        axes.set_yticks(
            np.arange(len(changes)), [f"{name} less {contest.arms.against[name]}" for name in changes.index]
        )
        axes.set(
            ylim=(len(changes) - 0.5, -0.5), xlabel=f"difference in {metric_name(HEADLINE_METRIC[contest.command])}"
        )
        axes.tick_params(axis="y", length=0)
        return as_svg(figure)
