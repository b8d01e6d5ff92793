"""What a study reports of its steps together. It is made from their shareable files alone."""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import takewhile
from typing import NotRequired, TypedDict

import pandas as pd

from notestat.errors import plural
from notestat.report.contents import Report
from notestat.report.supervised.comparison import ModelComparison, study_headline
from notestat.report.supervised.page import about_comparisons
from notestat.report.supervised.summary import comparison_blocks
from notestat.report.text import file_names, number, paragraphs, table, warning_lines, wrapped
from notestat.report.vectors.findings import Similarities, headline
from notestat.report.vectors.page import similarity_report
from notestat.report.vectors.summary import study_similarities
from notestat.run_record import RunRecord
from notestat.store.run_folder import RECORD

# Those of predict's models whose AUCs the summary shows.
_MAIN_MODELS = ["anchor", "four_scores", "keyword", "tfidf", "combined"]
_MAX_OPEN_STEPS = 12  # on the page, more summaries than these are folded


class StepRecord(TypedDict):
    command: str
    skipped: bool


class StudyRecord(RunRecord):
    steps: dict[str, StepRecord]  # by the run's folder within the study's
    leftovers: NotRequired[list[str]]  # finished runs in the folder that the study file no longer has


@dataclass(frozen=True)
class StepFindings:
    """What any command has to say, so that a new one needs nothing here."""

    name: str
    command: str
    summary: str
    report: str | None  # its path from the study's folder

    @property
    def headline(self) -> str:
        """The summary's opening, up to its first blank or indented line."""
        first, *others = self.summary.splitlines() or [""]
        return " ".join([first, *takewhile(lambda line: line[:1].strip(), others)])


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


def study_summary(
    record: StudyRecord, folder: str, metrics: pd.DataFrame | None, findings: StudyFindings, steps: list[StepFindings]
) -> str:
    blocks = []
    if findings.similarities:
        blocks.append(study_similarities(findings.similarities))
    if findings.model_comparisons:
        blocks += comparison_blocks(findings.model_comparisons)
    files = ", ".join(["a folder for each run", *file_names(record), RECORD])
    blocks += [_step_lines(record["steps"], steps), _auc_lines(metrics)]
    return paragraphs(*blocks, warning_lines(record), [f"In {folder}: {files}"])


def study_report(record: StudyRecord, findings: StudyFindings, steps: list[StepFindings]) -> Report:
    """Every step with a link to its own report, and the comparisons between steps."""
    sections = []
    headlines = []
    if findings.similarities:
        sections.append(similarity_report(record, findings.similarities))
        headlines.append(headline(list(findings.similarities.values())))
    if findings.model_comparisons:
        sections.append(about_comparisons(findings.model_comparisons))
        headlines.append(study_headline(findings.model_comparisons))

    with_all_warnings = record.copy()
    with_all_warnings["warnings"] = list(dict.fromkeys([*record.get("warnings", []), *findings.warnings]))
    commands = dict.fromkeys(step.command for step in steps)
    facts = {
        "record": with_all_warnings,
        "title": f"A study of {plural(len(steps), 'run', 'runs')}: {', '.join(commands)}",
        "headlines": headlines,
        "steps": steps,
        "are_open": len(steps) <= _MAX_OPEN_STEPS,
    }
    contents = reduce(Report.including, sections, Report("study.html"))
    return replace(contents, facts={**contents.facts, **facts})


def _step_lines(records: dict[str, StepRecord], steps: list[StepFindings]) -> list[str]:
    n_skipped = sum(step["skipped"] for step in records.values())
    rows = [[step.name, step.command, "skipped" if records[step.name]["skipped"] else "run"] for step in steps]
    lines = [f"A study of {len(steps):,} runs; {n_skipped:,} were already finished"]
    for line, step in zip(table(rows, n_left=3), steps, strict=True):
        lines += [line, *wrapped([step.headline], "      ")]
    return lines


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
