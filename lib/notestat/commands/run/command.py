"""`notestat run`."""

import json
from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import pandas as pd
from pydantic import Field

from notestat.commands import find_command
from notestat.commands.run.study_plan import Job, beside, paths_in, plan, read_study
from notestat.commands.similarity import SimilarityResult
from notestat.errors import InputError
from notestat.inputs.sources import source_fingerprint
from notestat.pipeline.supervised import TASK_FILES
from notestat.report.prediction.summary import study_summary
from notestat.report.supervised.findings import ModelComparison, contests
from notestat.report.supervised.page import contests_page, contests_section
from notestat.report.supervised.summary import study_contests
from notestat.report.text import paragraphs
from notestat.report.vectors.findings import Similarities
from notestat.report.vectors.page import similarity_page
from notestat.report.vectors.summary import study_similarities
from notestat.runs.command import Topic, command, validate
from notestat.runs.options import InputFile, NotRecorded, OutputFolder
from notestat.runs.result import Result
from notestat.runs.run import Run, start_run_old
from notestat.runs.settings import ClusterOptions
from notestat.store.location import Location
from notestat.store.run_folder import RECORD, REPORT, Record, read_record, read_table
from notestat.store.stages import fingerprint

_METRICS, _COMPARISONS, _DONE = "metrics.csv", "comparisons.csv", "private/steps.json"


class StudySettings(ClusterOptions):
    by_position: ClassVar = ("study",)

    study: InputFile = Field(description="The study file, in TOML.")
    out: OutputFolder | None = Field(
        None, description="The folder for all the steps. By default, the study file's out."
    )
    overwrite: Annotated[bool, NotRecorded()] = Field(False, description="Run the finished steps again too.")


@dataclass(frozen=True, repr=False, eq=False)
class StudyResult(Result):
    """`metrics` are all the steps', and `comparisons` are between its code or match runs. Either can be None."""

    metrics: pd.DataFrame | None
    comparisons: pd.DataFrame | None

    @classmethod
    def _load(cls, folder: Location, record: Record) -> Self:
        return cls(str(folder), record, *(read_table(folder, record, name) for name in (_METRICS, _COMPARISONS)))

    @property
    def steps(self) -> dict[str, str]:
        """Each run's folder, ready for `load`."""
        return {name: str(Location.parse(self.folder) / name) for name in self.record["steps"]}

    def summary(self) -> str:
        has_aucs = self.metrics is not None and (self.metrics.metric == "auc").any()
        steps = study_summary(self.record, self.folder, self.metrics if has_aucs else None)
        runs = _similarities(Location.parse(self.folder), self.record)
        found = _contests(Location.parse(self.folder), self.record)
        return paragraphs(study_similarities(runs) if runs else [], *(study_contests(found) if found else []), [steps])


@command(StudySettings, Topic.STUDIES, is_step=False, default_out=None)
def run(settings: StudySettings) -> StudyResult:
    """Run the steps of a study file, and skip those that are finished."""
    study = read_study(settings.study)
    in_file = {key: beside(settings.study, study.get(key)) for key in ("out", "work_dir")} | {
        "master": study.get("master")
    }
    settings = validate(StudySettings, in_file | settings.model_dump(exclude_none=True), spell=str)
    if settings.out is None:
        raise InputError(f'{settings.study} names no folder for its results. Add out = "results" at its top, or --out.')
    return run_jobs(plan(study, settings.study), settings)


def run_jobs(jobs: list[Job], settings: ClusterOptions) -> StudyResult:
    folder = Location.parse(settings.out) if settings.out else None
    was_study = folder is not None and (folder / RECORD).exists() and read_record(folder).get("command") == "run"
    names = [_METRICS, *[REPORT, _COMPARISONS] * any(job.command in ("similarity", "code", "match") for job in jobs)]
    with start_run_old(settings.model_copy(update={"overwrite": settings.overwrite or was_study}), names) as study:
        folder = study.writer.folder
        done = json.loads((folder / _DONE).read_text()) if (folder / _DONE).exists() else {}
        for job in jobs:
            if job.name not in done and (folder / job.name / RECORD).exists() and not settings.overwrite:
                raise InputError(
                    f"{folder / job.name} holds a finished run that this study has no record of. The step would "
                    "replace it. Choose another folder with --out, or pass --overwrite."
                )
        steps = {}
        for place, job in enumerate(jobs, start=1):
            is_kept = not settings.overwrite and done.get(job.name) == _fingerprint(job, folder)
            study.progress.say(f"Step {place} of {len(jobs)}, {job.name}{': finished, so skipped' * is_kept}")
            if not is_kept:
                _run_job(study, job, settings, done)
            steps[job.name] = {"command": job.command, "skipped": is_kept}
        if metrics := _metrics(jobs, folder):
            study.writer.write_table(_METRICS, pd.concat(metrics, ignore_index=True))
        record = study.record("run", steps=steps)
        _compare_steps(study, record)
        return StudyResult._load(folder, study.writer.finish(record))


def _run_job(study: Run, job: Job, settings: ClusterOptions, done: dict[str, str | None]) -> None:
    folder, command = study.writer.folder, find_command(job.command)
    if (folder / RECORD).exists():  # it speaks for all the steps, and one is about to change
        study.writer.withdraw()
    (folder / _DONE).write_text(json.dumps(done | {job.name: None}))
    # One work folder for all, so that steps share their stages.
    shared = {"quiet": settings.quiet, "work_dir": str(study.stages.folder)} | settings.model_dump(
        include={"master"}, exclude_none=True
    )
    options = job.options_in(folder) | {
        key: value for key, value in shared.items() if key in command.settings.model_fields
    }
    try:
        command.function(**options, out=str(folder / job.name), overwrite=True)
    except InputError as error:
        raise InputError(f"In the step {job.name!r}: {error}") from None
    done[job.name] = _fingerprint(job, folder)
    (folder / _DONE).write_text(json.dumps(done))


def _fingerprint(job: Job, folder: Location) -> str:
    """Of the settings, the inputs and the result, so that a change to any of them runs the step again."""
    result = folder / job.name
    if not (result / RECORD).exists():
        return ""
    record = read_record(result)
    settings = validate(find_command(job.command).settings, job.options_in(folder))
    paths = paths_in(dict(settings))
    choices = settings.model_dump(exclude={*paths, "master"}, exclude_defaults=True)
    inputs = {key: [source_fingerprint(path) for path in own] for key, own in paths.items()}
    return fingerprint([job.command, choices, inputs, record, [(result / name).exists() for name in record["files"]]])


def _compare_steps(study: Run, record: Record) -> None:
    folder = study.writer.folder
    runs, found = _similarities(folder, record), _contests(folder, record)
    said = (warning for name in record["steps"] for warning in read_record(folder / name).get("warnings", []))
    record = record | {"warnings": list(dict.fromkeys(said))}
    if found:
        study.writer.write_table(_COMPARISONS, pd.concat([own.comparisons for own in found], ignore_index=True))
    if runs:
        study.writer.write_text(REPORT, similarity_page(record, runs, contests_section(found) if found else ""))
    elif found:
        study.writer.write_text(REPORT, contests_page(record, found))


def _contests(folder: Location, record: Record) -> list[ModelComparison]:
    steps = {name: read_record(folder / name) for name in record["steps"]}
    trained = {name: own for name, own in steps.items() if "task" in own}
    file = TASK_FILES["resamples"]
    return list(contests({name: (own, read_table(folder / name, own, file)) for name, own in trained.items()}))


def _similarities(folder: Location, record: Record) -> dict[str, Similarities]:
    names = [name for name, step in record["steps"].items() if step["command"] == "similarity"]
    return {name: SimilarityResult._load(folder / name, read_record(folder / name))._findings() for name in names}


def _metrics(jobs: list[Job], folder: Location) -> list[pd.DataFrame]:
    tables = {job.name: read_table(folder / job.name, read_record(folder / job.name), _METRICS) for job in jobs}
    return [table.assign(variant=name) for name, table in tables.items() if table is not None]
