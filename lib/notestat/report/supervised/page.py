"""report.html for `code` and `match`, and the part of a study's report that compares such runs."""

from typing import Any

import pandas as pd
from markupsafe import Markup

from notestat.report.pages import render
from notestat.report.supervised import figures
from notestat.report.supervised.comparison import ModelComparison, study_headline
from notestat.report.supervised.findings import TaskEvaluation, coding_facts, matching_facts, metric_name
from notestat.report.supervised.records import CodingRecord, Trained, TrainingRecord
from notestat.report.text import count_lines
from notestat.run_record import RunRecord

_MAX_CODES = 100


def code_page(
    record: CodingRecord, evaluation: TaskEvaluation, codes: pd.DataFrame, attention: pd.DataFrame | None
) -> str:
    is_shown = (codes.model == evaluation.method) & codes.n_patients_test.notna()
    return _task_page(
        "code.html",
        record,
        evaluation,
        facts=coding_facts(record),
        codes=codes[is_shown].head(_MAX_CODES).astype(object).to_dict("records"),
        attended_words={} if attention is None else _words_by_code(attention),
    )


def match_page(record: TrainingRecord, evaluation: TaskEvaluation, predictions: pd.DataFrame) -> str:
    return _task_page(
        "match.html",
        record,
        evaluation,
        facts=matching_facts(record),
        count_lines=count_lines(record["counts"]),
        agreement=figures.agreement(predictions, evaluation.models),
    )


def comparisons_section(comparisons: list[ModelComparison]) -> Markup:
    with_figures = [(comparison, figures.differences(comparison)) for comparison in comparisons]
    return Markup(render("model_comparisons.html", comparisons=with_figures))


def comparisons_page(record: RunRecord, comparisons: list[ModelComparison]) -> str:
    """The report of a study that has no other."""
    section = comparisons_section(comparisons)
    return render("study.html", record=record, headline=study_headline(comparisons), section=section)


def _task_page(template: str, record: Trained, evaluation: TaskEvaluation, **parts: Any) -> str:
    """A page whose template extends task.html."""
    curves = None
    if record["task"]["history"]:
        curves = figures.learning_curves(record["task"], metric_name(evaluation.headline_metric))
    return render(
        template,
        record=record,
        task=record["task"],
        settings=record["settings"],
        evaluation=evaluation,
        metric_name=metric_name,
        learning_curves=curves,
        **parts,
    )


def _words_by_code(attention: pd.DataFrame) -> dict[str, list[dict[str, Any]]]:
    commonest = attention[attention.code.isin(attention.code.unique()[:_MAX_CODES])]
    return {code: rows.to_dict("records") for code, rows in commonest.groupby("code", sort=False)}
