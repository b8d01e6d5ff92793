"""What `predict` and `score` print. It is made from the run folder's shareable files alone."""

from collections.abc import Mapping

import pandas as pd

from notestat.report.evaluation import MetricTables
from notestat.report.prediction.findings import Evaluation, what_is_predicted
from notestat.report.prediction.records import GroupSizes, PredictRecord, ScoreRecord
from notestat.report.text import count_lines, file_lines, paragraphs, table, warning_lines, with_interval, wrapped

_CALL_METRICS = {"sensitivity": "sensitivity", "specificity": "specificity", "ppv": "PPV", "npv": "NPV"}


def predict_summary(record: PredictRecord, folder: str, tables: Mapping[str, pd.DataFrame]) -> str:
    """The findings, the counts, the models' performance, and what was done to fit them."""
    evaluation = Evaluation.of_predict(
        record, MetricTables(tables["metrics"], tables["comparisons"]), tables.get("top_words")
    )
    counts = record["counts"].copy()
    counts.pop("pairs", None)  # the report has them; they are beside the point here
    sizes = [_size_line("Training", record["split"]["train"]), _size_line("Test", record["split"]["test"])]
    if evaluation.n_folds:
        sizes = [_size_line("Tested", record["split"]["test"]) + f", in {evaluation.n_folds} folds"]
    return paragraphs(
        _finding_lines(evaluation),
        count_lines(counts) + sizes,
        _auc_lines(evaluation),
        _call_lines(evaluation),
        wrapped(record["covariates"] + record["fitting"]),
        warning_lines(record),
        file_lines(record, folder),
    )


def score_summary(
    record: ScoreRecord, folder: str, metrics: pd.DataFrame | None, comparisons: pd.DataFrame | None
) -> str:
    """Who was scored and, where they have labels, how well."""
    if metrics is None or comparisons is None:
        results = [wrapped(["No labels were given, so this is no validation.", what_is_predicted(record["period"])])]
    else:
        evaluation = Evaluation.of_score(record, MetricTables(metrics, comparisons))
        results = [_finding_lines(evaluation), _auc_lines(evaluation), _call_lines(evaluation)]
    return paragraphs(
        [_score_headline(record), *count_lines(record["counts"])],
        *results,
        wrapped(record["covariates"]),
        warning_lines(record),
        file_lines(record, folder),
    )


def _score_headline(record: ScoreRecord) -> str:
    model = record["model"]
    n_scored = record["counts"]["patients"]["used"]
    opening = (
        f"Scored {n_scored:,} patients with the model {model['method']}, for a prevalence of {model['prevalence']:.3g}"
    )
    if record["above_threshold"] is None:
        return f"{opening}. They are too few to say here how many reach its threshold."
    return f"{opening}: {record['above_threshold']:,} reach its threshold."


def _size_line(name: str, sizes: GroupSizes) -> str:
    return f"  {name:<9} {sizes['case']:,} cases, {sizes['control']:,} controls"


def _finding_lines(evaluation: Evaluation) -> list[str]:
    return [evaluation.headline(), *wrapped(evaluation.findings(), "  ")]


def _auc_lines(evaluation: Evaluation) -> list[str]:
    rows = [["model", "AUC (95% interval)", "minus the keyword's"]]
    for name in evaluation.models:
        auc = with_interval(evaluation.metric(name, "auc"))
        difference = evaluation.auc_difference(name, "keyword")
        rows.append([name, auc, with_interval(difference, "+.3f", "difference") if difference else ""])
    return table(rows, n_left=1)


def _call_lines(evaluation: Evaluation) -> list[str]:
    """How right the saved model's calls are."""
    method = evaluation.method
    threshold = evaluation.metric(method, "threshold")["value"]
    where = "in this sample" if evaluation.prevalence is None else f"at a prevalence of {evaluation.prevalence:g}"
    rows = [[label, with_interval(evaluation.metric(method, metric))] for metric, label in _CALL_METRICS.items()]
    title = f"{method} at {threshold:.3g}, the threshold chosen in training, {where}"
    if evaluation.n_folds:
        title = f"{method} at each fold's own threshold, {where}. The saved model's is {threshold:.3g}"
    return [title, *table(rows, n_left=1)]
