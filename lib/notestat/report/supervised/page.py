"""The reports of `code` and `match`, and the section of a study's report that compares such runs."""

from functools import partial
from itertools import product
from typing import Any

import pandas as pd

from notestat.coding.evaluation import METRICS_OF_BAND
from notestat.report.contents import Plot, Report, names_for
from notestat.report.supervised import figures
from notestat.report.supervised.code_facts import applied_facts, band_names, coding_facts
from notestat.report.supervised.comparison import ModelComparison
from notestat.report.supervised.findings import TaskEvaluation, matching_facts, metric_name
from notestat.report.supervised.records import (
    AppliedCoderRecord,
    CodingRecord,
    CodingTask,
    Evaluated,
    Trained,
    TrainingRecord,
)
from notestat.report.tables import attrition_table, difference_columns
from notestat.report.text import count_lines

_MAX_CODES = 100


def code_report(
    record: CodingRecord, evaluation: TaskEvaluation, codes: pd.DataFrame, attention: pd.DataFrame | None
) -> Report:
    facts = {"facts": coding_facts(record), "attended_words": {} if attention is None else _words_by_code(attention)}
    report = Report("code.html", facts).including(_about_codes(evaluation, codes, record["task"]))
    return report.including(_about_task(record, evaluation))


def applied_code_report(record: AppliedCoderRecord, evaluation: TaskEvaluation, codes: pd.DataFrame) -> Report:
    """For a saved model that was evaluated."""
    facts = {
        "facts": applied_facts(record),
        "record": record,
        "task": {"method": evaluation.method, "history": []},
        "settings": record["settings"],
        "evaluation": evaluation,
        "metric_name": metric_name,
    }
    tables = {"performance": _performance_table(evaluation), "attrition": attrition_table(record["counts"])}
    return Report("applied_code.html", facts, tables=tables).including(
        _about_codes(evaluation, codes, record["evaluated"])
    )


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


def _about_codes(evaluation: TaskEvaluation, codes: pd.DataFrame, about: CodingTask | Evaluated) -> Report:
    """The results by code, and by how frequent a code is."""
    shown = codes[(codes.model == evaluation.method) & codes.n_patients_test.notna()]
    names = band_names(about.get("band_edges"))
    bands = {band: names[band] for band in evaluation.bands}
    facts = {"codes": shown.head(_MAX_CODES).astype(object).to_dict("records"), "bands": bands}
    tables = {"codes": shown}
    plots = {}
    if bands:
        rows = [
            {
                "model": model,
                "codes": band,
                "training_patients": name,
                "metric": metric,
                **evaluation.metric(model, f"{metric}_{band}"),
            }
            for model, (band, name), metric in product(evaluation.models, bands.items(), METRICS_OF_BAND)
        ]
        tables["frequency"] = pd.DataFrame(rows)
    if len(bands) > 1:
        description = "Each model's micro F1 with its 95% interval, by how many training patients have a code."
        plots["frequency"] = Plot(description, partial(figures.by_frequency, tables["frequency"]))
    return Report("code.html", facts, plots, tables)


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
        description = (
            f"The training loss of {task.get('network') or task['method']} by epoch, and its {metric} in validation."
        )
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
    names = (commonest.code + " " + commonest.get("description", "")).str.strip()
    return {name: rows.to_dict("records") for name, rows in commonest.groupby(names, sort=False)}
