"""What `code` and `match` print, and what a study prints of their runs."""

import pandas as pd

from notestat.report.evaluation import Difference
from notestat.report.supervised.code_facts import applied_facts, applied_headline, band_names, coding_facts
from notestat.report.supervised.comparison import ModelComparison, study_headline
from notestat.report.supervised.findings import (
    TaskEvaluation,
    matching_facts,
    metric_name,
    subword_facts,
)
from notestat.report.supervised.records import (
    AppliedCoderRecord,
    AppliedMatcherRecord,
    CodingRecord,
    CodingTask,
    Evaluated,
    Trained,
    TrainingRecord,
)
from notestat.report.text import count_lines, file_lines, paragraphs, table, warning_lines, with_interval, wrapped

_CODES_SHOWN = 5
_WORDS_SHOWN = 6
_DESCRIPTION_WIDTH = 30
_TOP_K_METRICS_SHOWN = ("precision_at_8", "recall_at_10")  # the report has the others


def code_summary(record: CodingRecord, folder: str, evaluation: TaskEvaluation, attention: pd.DataFrame | None) -> str:
    tables = [*_code_tables(evaluation, record["task"]), _attended_words(attention)]
    return _summary(record, folder, evaluation.headline(), coding_facts(record), tables)


def applied_coder_summary(record: AppliedCoderRecord, folder: str, evaluation: TaskEvaluation | None) -> str:
    tables = _code_tables(evaluation, record["evaluated"]) if evaluation else []
    return _summary(record, folder, applied_headline(record, evaluation), applied_facts(record), tables)


def match_summary(record: TrainingRecord, folder: str, evaluation: TaskEvaluation) -> str:
    rows = [["", "Spearman", "Pearson", "Spearman minus tfidf's", ""]]
    for model in evaluation.models:
        values = [with_interval(evaluation.metric(model, metric)) for metric in evaluation.metrics]
        rows.append([model, *values, *_difference_cells(evaluation.difference(model, "spearman"))])
    return _summary(record, folder, evaluation.headline(), matching_facts(record), [table(rows, n_left=1)])


def applied_matcher_summary(record: AppliedMatcherRecord, folder: str) -> str:
    headline = f"{record['applied']['method']} scored {record['counts']['all_pairs']['used']:,} pairs."
    return _summary(record, folder, headline, subword_facts(record), tables=[])


def comparison_blocks(comparisons: list[ModelComparison]) -> list[list[str]]:
    """The paragraphs of a study's summary: a headline, and a table for each test set."""
    blocks = [wrapped([study_headline(comparisons)])]
    for comparison in comparisons:
        rows = [["", "against", "seeds", comparison.metric_name, "difference", ""]]
        for arm in comparison.arms:
            reference = arm.reference.name if arm.reference else ""
            value = with_interval(arm.metric)
            rows.append([arm.name, reference, str(arm.n_seeds), value, *_difference_cells(arm.difference)])
        blocks.append(table(rows, n_left=2))
    return blocks


def _summary(
    record: Trained | AppliedCoderRecord | AppliedMatcherRecord,
    folder: str,
    headline: str,
    facts: list[str],
    tables: list[list[str]],
) -> str:
    opening = [headline, *count_lines(record["counts"]), *wrapped(facts, "  ")]
    return paragraphs(opening, *tables, warning_lines(record), file_lines(record, folder))


def _code_tables(evaluation: TaskEvaluation, about: CodingTask | Evaluated) -> list[list[str]]:
    """The saved model's main metrics beside the baseline's, those by frequency, and the models in between."""
    metrics = [metric for metric in evaluation.metrics if "_at_" not in metric or metric in _TOP_K_METRICS_SHOWN]
    metrics = [metric for metric in metrics if not metric.endswith("_learnt")]
    if not about["test_labels"]["not_learnt"]:
        metrics = [metric for metric in metrics if not metric.endswith("_all_labels")]
    tables = [_metric_table(evaluation, "", {metric: metric_name(metric) for metric in metrics})]
    if len(evaluation.bands) > 1:
        names = band_names(about.get("band_edges"))
        tables.append(
            _metric_table(
                evaluation,
                "micro F1, by training patients",
                {f"micro_f1_{band}": names[band] for band in evaluation.bands},
            )
        )
    if len(evaluation.models) > 2:
        rows = [[model, with_interval(evaluation.metric(model, "micro_f1"))] for model in evaluation.models]
        tables.append(table([["", "micro F1"], *rows], n_left=1))
    return tables


def _metric_table(evaluation: TaskEvaluation, corner: str, names: dict[str, str]) -> list[str]:
    models = list(dict.fromkeys([evaluation.baseline, evaluation.method]))
    has_difference = len(models) > 1
    rows = [[corner, *models, *(["difference", ""] if has_difference else [])]]
    for metric, name in names.items():
        row = [name, *(with_interval(evaluation.metric(model, metric)) for model in models)]
        if has_difference:
            row += _difference_cells(evaluation.difference(evaluation.method, metric))
        rows.append(row)
    return table(rows, n_left=1)


def _attended_words(attention: pd.DataFrame | None) -> list[str]:
    if attention is None or attention.empty:
        return []
    names = attention.code
    if "description" in attention:
        names = names + " " + attention.description.str[:_DESCRIPTION_WIDTH]
    rows = [[name, ", ".join(words[:_WORDS_SHOWN])] for name, words in attention.groupby(names, sort=False).word]
    return ["The words that the commonest codes attend to", *table(rows[:_CODES_SHOWN], n_left=2)]


def _difference_cells(difference: Difference | None) -> list[str]:
    """Two cells of a table: the difference with its interval, and the verdict."""
    if difference is None:
        return ["", ""]
    return [with_interval(difference, "+.3f", "difference"), difference["verdict"]]
