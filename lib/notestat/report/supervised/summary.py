"""What `code` and `match` print."""

import pandas as pd

from notestat.errors import plural
from notestat.report.supervised.findings import (
    HEADLINE_METRIC,
    ModelComparison,
    TaskEvaluation,
    metric_name,
    study_headline,
)
from notestat.report.text import count_lines, file_lines, paragraphs, table, warning_lines, with_interval, wrapped
from notestat.store.run_folder import Record

_CODES_SHOWN, _WORDS_SHOWN = 5, 6


def code_summary(
    record: Record,
    folder: str,
    metrics: pd.DataFrame | None,
    comparisons: pd.DataFrame | None,
    attention: pd.DataFrame | None,
) -> str:
    counts = [*count_lines(record["counts"]), *wrapped(facts(record), "  ")]
    if metrics is None or comparisons is None:
        applied, n_records = record["applied"], record["counts"]["records"]["used"]
        head = f"{applied['method']} assigned {applied['assigned']:,} codes to {n_records:,} {applied['unit']}s."
        return paragraphs([head, *counts], warning_lines(record), file_lines(record, folder))
    trial, attended = TaskEvaluation(record, metrics, comparisons), []
    if attention is not None and len(attention):
        rows = [[code, ", ".join(own.word[:_WORDS_SHOWN])] for code, own in attention.groupby("code", sort=False)]
        attended = ["The words that the commonest codes attend to", *table(rows[:_CODES_SHOWN], n_left=2)]
    shown = [name for name in trial.metric_names if "_at_" not in name or name in ("precision_at_8", "recall_at_10")]
    rows = [["", *trial.models, *["difference", ""] * (len(trial.models) > 1)]]
    for metric in shown:
        values = [with_interval(trial.metric(model, metric)) for model in trial.models]
        rows.append(
            [metric_name(metric), *values, *(_change(trial, trial.models[-1], metric) if trial.models[1:] else [])]
        )
    return paragraphs(
        [trial.headline(), *counts], table(rows, n_left=1), attended, warning_lines(record), file_lines(record, folder)
    )


def match_summary(record: Record, folder: str, metrics: pd.DataFrame | None, comparisons: pd.DataFrame | None) -> str:
    counts = [*count_lines(record["counts"]), *wrapped(facts(record), "  ")]
    if metrics is None or comparisons is None:
        head = f"{record['applied']['method']} scored {record['counts']['all_pairs']['used']:,} pairs."
        return paragraphs([head, *counts], file_lines(record, folder))
    trial = TaskEvaluation(record, metrics, comparisons)
    rows = [["", "Spearman", "Pearson", "Spearman less tfidf's", ""]]
    for model in trial.models:
        values = [with_interval(trial.metric(model, metric)) for metric in trial.metric_names]
        rows.append([model, *values, *_change(trial, model, "spearman")])
    return paragraphs(
        [trial.headline(), *counts], table(rows, n_left=1), warning_lines(record), file_lines(record, folder)
    )


def study_contests(found: list[ModelComparison]) -> list[list[str]]:
    blocks = [wrapped([study_headline(found)])]
    for contest in found:
        rows = [["", "against", "seeds", metric_name(HEADLINE_METRIC[contest.command]), "difference", ""]]
        for name, arm in contest.arms.iterrows():
            change = (
                [with_interval(arm.change, "+.3f", "difference"), arm.change["verdict"]] if arm.change else ["", ""]
            )
            rows.append([name, arm.against, str(arm.n_seeds), with_interval(arm), *change])
        blocks.append(table(rows, n_left=2))
    return blocks


def facts(record: Record) -> list[str]:
    """What a reader has to know beside the counts, in sentences."""
    task, said = record.get("task", {}), []
    if task:
        what = f"{task['unit']}s" if "unit" in task else "pairs"
        train, validation, test = (task["split"][split]["records"] for split in ("train", "validation", "test"))
        said.append(f"{train:,} {what} to train on, {validation:,} to validate and {test:,} to test.")
    if "codes" in task:
        said.append(
            f"{task['codes']:,} codes were learnt, from {task['words']:,} words; "
            f"{task['codes_in_test']:,} are in the test set."
        )
        if n := task["test_labels"]["not_learnt"]:
            total = n + task["test_labels"]["judged"]
            said.append(
                f"{n:,} of the test set's {total:,} labels are of codes that were not learnt, and are not judged."
            )
    if record.get("cut"):
        said.append(f"{plural(record['cut'], 'record was', 'records were')} cut to --max-tokens.")
    if record.get("wordless"):
        said.append(
            f"{plural(record['wordless'], 'record has', 'records have')} no word of the vocabulary; they stay in."
        )
    if record.get("vectors"):
        said.append(
            f"{record['vectors']['name']} has a vector for {record['vectors']['coverage']:.0%} of the training tokens."
        )
    if history := task.get("history"):
        best = max(reversed(history), key=lambda row: row["validation"])["epoch"]
        more = " More --epochs may help." if best == record["settings"]["epochs"] else ""
        said.append(f"Of {plural(len(history), 'epoch', 'epochs')}, epoch {best} did best in validation.{more}")
    return said


def _change(trial: TaskEvaluation, model: str, metric: str) -> list[str]:
    change = trial.change(model, metric)
    return [with_interval(change, "+.3f", "difference"), change["verdict"]] if change else ["", ""]
