"""What `code` and `match` print, and what a study prints of their runs."""

import pandas as pd

from notestat.report.evaluation import Difference
from notestat.report.supervised.comparison import ModelComparison, study_headline
from notestat.report.supervised.findings import (
    TaskEvaluation,
    coding_facts,
    matching_facts,
    metric_name,
    subword_facts,
    truncation_facts,
)
from notestat.report.supervised.records import (
    AppliedCoderRecord,
    AppliedMatcherRecord,
    CodingRecord,
    Trained,
    TrainingRecord,
)
from notestat.report.text import count_lines, file_lines, paragraphs, table, warning_lines, with_interval, wrapped

_CODES_SHOWN = 5
_WORDS_SHOWN = 6
_TOP_K_METRICS_SHOWN = ("precision_at_8", "recall_at_10")  # the report has the others


def code_summary(record: CodingRecord, folder: str, evaluation: TaskEvaluation, attention: pd.DataFrame | None) -> str:
    tables = [_code_metrics(evaluation), _attended_words(attention)]
    return _summary(record, folder, evaluation.headline(), coding_facts(record), tables)


def applied_coder_summary(record: AppliedCoderRecord, folder: str) -> str:
    applied = record["applied"]
    n_records = record["counts"]["records"]["used"]
    headline = f"{applied['method']} assigned {applied['assigned']:,} codes to {n_records:,} {applied['unit']}s."
    return _summary(record, folder, headline, truncation_facts(record["cut"]), tables=[])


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


def _code_metrics(evaluation: TaskEvaluation) -> list[str]:
    has_difference = evaluation.method != evaluation.baseline
    header = ["", *evaluation.models]
    if has_difference:
        header += ["difference", ""]
    rows = [header]
    for metric in evaluation.metrics:
        if "_at_" in metric and metric not in _TOP_K_METRICS_SHOWN:
            continue
        row = [metric_name(metric)]
        row += [with_interval(evaluation.metric(model, metric)) for model in evaluation.models]
        if has_difference:
            row += _difference_cells(evaluation.difference(evaluation.method, metric))
        rows.append(row)
    return table(rows, n_left=1)


def _attended_words(attention: pd.DataFrame | None) -> list[str]:
    if attention is None or attention.empty:
        return []
    rows = [[code, ", ".join(words[:_WORDS_SHOWN])] for code, words in attention.groupby("code", sort=False).word]
    return ["The words that the commonest codes attend to", *table(rows[:_CODES_SHOWN], n_left=2)]


def _difference_cells(difference: Difference | None) -> list[str]:
    """Two cells of a table: the difference with its interval, and the verdict."""
    if difference is None:
        return ["", ""]
    return [with_interval(difference, "+.3f", "difference"), difference["verdict"]]
