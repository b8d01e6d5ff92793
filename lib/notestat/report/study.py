"""What a study reports of its steps together. It is made from their shareable files alone."""

from dataclasses import dataclass
from typing import NotRequired, TypedDict

import pandas as pd

from notestat.report.contents import Report
from notestat.report.supervised.comparison import ModelComparison, study_headline
from notestat.report.supervised.page import about_comparisons
from notestat.report.supervised.summary import comparison_blocks
from notestat.report.text import file_names, number, paragraphs, table, warning_lines
from notestat.report.vectors.findings import Similarities
from notestat.report.vectors.page import similarity_report
from notestat.report.vectors.summary import study_similarities
from notestat.run_record import RunRecord
from notestat.store.run_folder import RECORD

# Those of predict's models whose AUCs the summary shows.
_MAIN_MODELS = ["anchor", "four_scores", "keyword", "tfidf", "combined"]


class StepRecord(TypedDict):
    command: str
    skipped: bool


class StudyRecord(RunRecord):
    steps: dict[str, StepRecord]  # by the run's folder within the study's
    leftovers: NotRequired[list[str]]  # finished runs in the folder that the study file no longer has


@dataclass(frozen=True)
class StudyFindings:
    similarities: dict[str, Similarities]  # by run
    model_comparisons: list[ModelComparison]  # one for each test set that runs of code or match share
    warnings: list[str]  # the steps'

    def comparisons_table(self) -> pd.DataFrame | None:
        if not self.model_comparisons:
            return None
        return pd.concat([each.comparisons for each in self.model_comparisons], ignore_index=True)


def leftover_warnings(leftovers: list[str]) -> list[str]:
    if not leftovers:
        return []
    return [
        f"No longer part of this study, but still in its folder: {'; '.join(leftovers)}. An earlier study file had "
        "these runs. Remove them before you share the folder, or keep them elsewhere."
    ]


def study_summary(record: StudyRecord, folder: str, metrics: pd.DataFrame | None, findings: StudyFindings) -> str:
    blocks = []
    if findings.similarities:
        blocks.append(study_similarities(findings.similarities))
    if findings.model_comparisons:
        blocks += comparison_blocks(findings.model_comparisons)
    files = ", ".join(["a folder for each run", *file_names(record), RECORD])
    return paragraphs(
        *blocks, _step_lines(record["steps"]), _auc_lines(metrics), warning_lines(record), [f"In {folder}: {files}"]
    )


def study_report(record: StudyRecord, findings: StudyFindings) -> Report | None:
    """None for a study that compares neither vectors nor models."""
    with_all_warnings = record.copy()
    with_all_warnings["warnings"] = list(dict.fromkeys([*record.get("warnings", []), *findings.warnings]))
    comparisons = findings.model_comparisons
    if findings.similarities:
        report = similarity_report(with_all_warnings, findings.similarities)
    elif comparisons:
        report = Report("study.html", {"record": with_all_warnings, "headline": study_headline(comparisons)})
    else:
        return None
    return report.including(about_comparisons(comparisons)) if comparisons else report


def _step_lines(steps: dict[str, StepRecord]) -> list[str]:
    n_skipped = sum(step["skipped"] for step in steps.values())
    rows = [[name, step["command"], "skipped" if step["skipped"] else "run"] for name, step in steps.items()]
    return [f"A study of {len(steps):,} runs; {n_skipped:,} were already finished", *table(rows, n_left=3)]


def _auc_lines(metrics: pd.DataFrame | None) -> list[str]:
    """A table of AUCs, with a row for each run of predict or score and a column for each main model."""
    if metrics is None:
        return []
    held_out = metrics[(metrics.metric == "auc") & (metrics.split != "train")]
    if held_out.empty:
        return []
    by_run = held_out.pivot(index="variant", columns="model", values="value")
    aucs = by_run.reindex(held_out.variant.unique()).filter(_MAIN_MODELS)
    rows = [["", *aucs.columns]]
    for run, values in aucs.iterrows():
        rows.append([run, *(number(auc, ".3f") for auc in values)])
    return ["AUC in patients held out from training", *table(rows, n_left=1)]
