"""`notestat run`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import pandas as pd

from notestat.commands import find_command
from notestat.commands.run.planned_run import PlannedRun
from notestat.commands.run.settings import StudySettings
from notestat.commands.run.steps import StudySteps
from notestat.commands.run.study_file import beside, read_study
from notestat.commands.run.study_plan import plan
from notestat.commands.similarity.command import SimilarityResult
from notestat.errors import InputError
from notestat.pipeline.supervised import RESAMPLES
from notestat.report.contents import Report
from notestat.report.study import (
    StepFindings,
    StudyFindings,
    StudyRecord,
    leftover_warnings,
    study_report,
    study_summary,
)
from notestat.report.supervised.comparison import compare_models
from notestat.runs.command import Topic, command, validate
from notestat.runs.linked_reports import linking_to
from notestat.runs.result import Result, Stored
from notestat.runs.run import input_locations, start_run
from notestat.runs.settings import ClusterOptions
from notestat.store.location import Location
from notestat.store.run_folder import RECORD, REPORT, read_record, read_table
from notestat.store.run_json import FIGURES, PRIVATE, TABLES
from notestat.store.study_steps import STEPS

_METRICS = "metrics.csv"
_COMPARISONS = "comparisons.csv"


@dataclass(frozen=True, repr=False, eq=False)
class StudyResult(Result):
    """`metrics` are all the steps', and `comparisons` are between its code or match runs. Either can be None."""

    record: StudyRecord
    metrics: Annotated[pd.DataFrame | None, Stored(_METRICS)]
    comparisons: Annotated[pd.DataFrame | None, Stored(_COMPARISONS)]

    _other_files = (REPORT,)
    _linked_reports: ClassVar[Mapping[str, str]] = {"The study": REPORT}  # by title, from the study's folder

    @property
    def steps(self) -> dict[str, str]:
        """Each run's folder, ready for `load`."""
        return {name: str(Location.parse(self.folder) / name) for name in self.record["steps"]}

    def summary(self) -> str:
        folder = Location.parse(self.folder)
        findings = _findings(folder, self.record)
        return study_summary(self.record, self.folder, self.metrics, findings, _steps(folder, self.record))

    def _report(self) -> Report | None:
        if not _has_report({step["command"] for step in self.record["steps"].values()}):
            return None
        folder = Location.parse(self.folder)
        return study_report(self.record, _findings(folder, self.record), _steps(folder, self.record))


@command(StudySettings, Topic.STUDIES, is_step=False, default_out=None)
def run(settings: StudySettings) -> StudyResult:
    """Run the steps of a study file, and skip those that are finished."""
    study = read_study(settings.study)
    in_file = {
        "out": beside(settings.study, study.get("out")),
        "work_dir": beside(settings.study, study.get("work_dir")),
        "master": study.get("master"),
    }
    settings = validate(StudySettings, in_file | settings.model_dump(exclude_none=True), spell=str)
    if settings.out is None:
        raise InputError(f'{settings.study} names no folder for its results. Add out = "results" at its top, or --out.')
    return run_study(plan(study, settings.study), settings)


def run_study(runs: list[PlannedRun], settings: ClusterOptions, result: type[StudyResult] = StudyResult) -> StudyResult:
    """The result of carrying out the `runs`, each in a folder of its own within the study's."""
    inputs = [*input_locations(settings), *(place for run in runs for place in run.outside_inputs())]
    # A study that is run again replaces its own run.json and tables without being asked.
    at_the_top = settings.model_copy(update={"overwrite": settings.overwrite or _holds_a_study(settings.out)})
    with start_run(at_the_top, StudyResult, files=_files_of(runs), inputs=inputs) as study:
        folder = study.writer.folder
        steps = StudySteps(study, settings, inputs)
        reports = {title: folder / path for title, path in result._linked_reports.items()}
        with linking_to(reports):
            step_records = steps.carry_out(runs)
        leftovers = steps.leftovers(runs)
        study.warn(*leftover_warnings(leftovers))
        record = StudyRecord(**study.base_record("run"), steps=step_records, leftovers=leftovers)

        findings = _findings(folder, record)
        tables = {"metrics": _all_metrics(folder, record), "comparisons": findings.comparisons_table()}
        return study.finish(result, record, tables)


def _holds_a_study(out: str | None) -> bool:
    if out is None:
        return False
    folder = Location.parse(out)
    if (folder / RECORD).exists():
        return read_record(folder).get("command") == "run"
    return (folder / STEPS).exists()  # a kill can have left its run.json aside


def _has_report(commands: set[str]) -> bool:
    """Whether a study of these commands has one: unless all its runs are of one command that has none."""
    return len(commands) > 1 or any(REPORT in find_command(name).result._files() for name in commands)


def _files_of(runs: list[PlannedRun]) -> list[str]:
    """The files that a study of these runs can write at its top. A user's file may have any other name."""
    results = {run.definition.result for run in runs}
    steps_files = {name for result in results for name in result._files()}
    files = [REPORT] if _has_report({run.command for run in runs}) else []
    if _METRICS in steps_files:
        files.append(_METRICS)
    if RESAMPLES in steps_files:
        files.append(_COMPARISONS)
    if RESAMPLES in steps_files or SimilarityResult in results:
        files += [FIGURES, TABLES]
    return files


def _findings(folder: Location, record: StudyRecord) -> StudyFindings:
    similarities = {}
    trained: dict[str, tuple[Any, pd.DataFrame | None]] = {}
    warnings = []
    for name in record["steps"]:
        step_record = read_record(folder / name)
        warnings += step_record.get("warnings", [])
        if step_record["command"] == "similarity":
            similarities[name] = SimilarityResult._load(folder / name, step_record)._findings()
        if "task" in step_record:
            trained[name] = (step_record, read_table(folder / name, step_record, RESAMPLES))
    return StudyFindings(similarities, compare_models(trained), warnings)


def _steps(folder: Location, record: StudyRecord) -> list[StepFindings]:
    """Each run's summary as it is where `private/` was left behind, with paths from the study's folder."""
    steps = []
    for name in record["steps"]:
        step_record = read_record(folder / name)
        shared_files = [file for file in step_record["files"] if not file.startswith(f"{PRIVATE}/")]
        result = find_command(step_record["command"]).result._load(folder / name, step_record | {"files": shared_files})
        summary = result.summary().replace(result.folder, name)
        report = f"{name}/{REPORT}" if REPORT in shared_files else None
        steps.append(StepFindings(name, step_record["command"], summary, report))
    return steps


def _all_metrics(folder: Location, record: StudyRecord) -> pd.DataFrame | None:
    """The rows of every run's metrics.csv, with the run's name as `variant`. None if no run has any."""
    tables = []
    for name in record["steps"]:
        metrics = read_table(folder / name, read_record(folder / name), _METRICS)
        if metrics is not None:
            tables.append(metrics.assign(variant=name))
    return pd.concat(tables, ignore_index=True) if tables else None
