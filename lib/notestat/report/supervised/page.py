"""The reports of `code` and `match`, and the section of a study's report that compares such runs."""

from functools import partial
from typing import Any

import pandas as pd

from notestat.report.contents import Plot, Report, names_for
from notestat.report.supervised import figures
from notestat.report.supervised.comparison import ModelComparison
from notestat.report.supervised.findings import TaskEvaluation, coding_facts, matching_facts, metric_name
from notestat.report.supervised.records import CodingRecord, Trained, TrainingRecord
from notestat.report.tables import attrition_table, difference_columns
from notestat.report.text import count_lines

_MAX_CODES = 100


def code_report(
    record: CodingRecord, evaluation: TaskEvaluation, codes: pd.DataFrame, attention: pd.DataFrame | None
) -> Report:
    shown = codes[(codes.model == evaluation.method) & codes.n_patients_test.notna()]
    facts = {
        "facts": coding_facts(record),
        "codes": shown.head(_MAX_CODES).astype(object).to_dict("records"),
        "attended_words": {} if attention is None else _words_by_code(attention),
    }
    return Report("code.html", facts, tables={"codes": shown}).including(_about_task(record, evaluation))


def match_report(record: TrainingRecord, evaluation: TaskEvaluation, predictions: pd.DataFrame | None) -> Report:
    facts = {"facts": matching_facts(record), "count_lines": count_lines(record["counts"])}
    plots = {}
    if predictions is not None:
        description = f"The predictions of {', '.join(evaluation.models)} against people's scores, a panel a model."
        plots["agreement"] = Plot(description, partial(figures.agreement, predictions, evaluation.models))
    return Report("match.html", facts, plots).including(_about_task(record, evaluation))


def about_comparisons(comparisons: list[ModelComparison]) -> Report:
    """Each comparison's figure and table, which share a name."""
    names = names_for("differences", [comparison.command for comparison in comparisons])
    by_name = dict(zip(names, comparisons, strict=True))
    plots = {}
    for name, comparison in by_name.items():
        description = f"Each model's {comparison.metric_name} minus its reference's, with the 95% interval."
        plots[name] = Plot(description, partial(figures.differences, comparison))
    tables = {name: _arm_table(comparison) for name, comparison in by_name.items()}
    return Report("model_comparisons.html", {"comparisons": by_name}, plots, tables)


def _about_task(record: Trained, evaluation: TaskEvaluation) -> Report:
    task = record["task"]
    facts = {
        "record": record,
        "task": task,
        "settings": record["settings"],
        "evaluation": evaluation,
        "metric_name": metric_name,
    }
    plots = {}
    if task["history"]:
        metric = metric_name(evaluation.headline_metric)
        description = f"The training loss of {task['method']} by epoch, and its {metric} in validation."
        plots["training"] = Plot(description, partial(figures.learning_curves, task, metric))
    tables = {"performance": _performance_table(evaluation), "attrition": attrition_table(record["counts"])}
    return Report("task.html", facts, plots, tables)


def _performance_table(evaluation: TaskEvaluation) -> pd.DataFrame:
    """Each model's metrics on the test set, and their differences from the baseline's."""
    rows = []
    for model in evaluation.models:
        for metric in evaluation.metrics:
            difference = difference_columns(evaluation.difference(model, metric))
            rows.append({"model": model, "metric": metric, **evaluation.metric(model, metric), **difference})
    return pd.DataFrame(rows)


def _arm_table(comparison: ModelComparison) -> pd.DataFrame:
    rows = []
    for arm in comparison.arms:
        about = {"model": arm.name, "n_seeds": arm.n_seeds, "metric": comparison.metric_name}
        reference = arm.reference.name if arm.reference else ""
        rows.append({**about, **arm.metric, "reference": reference, **difference_columns(arm.difference)})
    return pd.DataFrame(rows)


def _words_by_code(attention: pd.DataFrame) -> dict[str, list[dict[str, Any]]]:
    commonest = attention[attention.code.isin(attention.code.unique()[:_MAX_CODES])]
    return {code: rows.to_dict("records") for code, rows in commonest.groupby("code", sort=False)}
