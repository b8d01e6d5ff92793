"""A command's run: its folder, its stages, its progress and its warnings."""

import errno
import os
import platform
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import pandas as pd

from notestat.disclosure import IS_DEBUGGING
from notestat.errors import InputError, RunError
from notestat.inputs.sources import TABLE_PREFIX
from notestat.report.contents import Report
from notestat.report.files import report_files
from notestat.run_record import RunRecord
from notestat.runs.error_log import log_failure
from notestat.runs.linked_reports import links_from
from notestat.runs.options import InputPath, NotRecorded, find_mark
from notestat.runs.progress import Progress
from notestat.runs.result import Result
from notestat.runs.settings import ClusterOptions, FolderOptions, Options, flag
from notestat.spark.failures import FULL_DISK, on_driver
from notestat.spark.session.launch import task_progress
from notestat.store.location import Location
from notestat.store.run_folder import RunWriter, writing
from notestat.store.stages import Stages, working
from notestat.store.temporary import temporary_folder
from notestat.store.work_folder import DEFAULT_WORK_FOLDER
from notestat.versions import version_of

AnyResult = TypeVar("AnyResult", bound=Result)

_PACKAGES = (
    "notestat", "pyspark", "pyarrow", "numpy", "scipy", "pandas", "numba", "PyStemmer", "snowballstemmer", "regex",
    "scikit-learn", "statsmodels", "gensim",
)  # fmt: skip
_OPTIONAL_PACKAGES = ("torch", "transformers")


@dataclass(frozen=True)
class Run:
    settings: FolderOptions
    writer: RunWriter
    stages: Stages
    progress: Progress
    warnings: list[str] = field(default_factory=list)
    checked_sessions: list[object] = field(default_factory=list)  # whose workers have answered

    def warn(self, *warnings: str) -> None:
        """Add sentences to the summary, the report and run.json. One that is already there is not repeated."""
        for warning in warnings:
            if warning not in self.warnings:
                self.warnings.append(warning)

    def warn_unused(self, *options: str, because: str) -> None:
        """Say that those of `options` that the user changed had no effect."""
        if changed := self.settings.changed(*options):
            self.warn(f"{', '.join(map(flag, changed))} had no effect, because {because}.")

    def base_record(self, command: str) -> RunRecord:
        """The keys that every run.json has, with the warnings so far."""
        settings = _recorded_settings(self.settings)
        return RunRecord(
            command=command,
            seed=settings.get("seed"),
            settings=settings,
            versions=_versions(),
            warnings=list(self.warnings),
        )

    def finish(
        self, result: type[AnyResult], record: RunRecord, tables: Mapping[str, pd.DataFrame | None] | None = None
    ) -> AnyResult:
        """The run's result, once all its files are in place. `tables` are by the result's Stored attributes."""
        at_hand = {name: table for name, table in (tables or {}).items() if table is not None}
        for name, stored in result._stored().items():
            if name in at_hand:
                self.writer.write_table(stored.file, at_hand[name])
        draft = result(str(self.writer.folder), record, **dict.fromkeys(result._stored()) | at_hand)
        if report := draft._report():
            self._write_report(report)
        finished = self.writer.finish(dict(record))
        return result._load(self.writer.folder, finished, **at_hand)

    def _write_report(self, report: Report) -> None:
        with self.progress.step("Drawing the report"):
            for name, content in report_files(report, links_from(self.writer.folder)):
                self.writer.place_for(name).write_bytes(content)


@contextmanager
def start_run(
    settings: FolderOptions, result: type[Result], *, files: list[str] | None = None, inputs: Iterable[Location] = ()
) -> Iterator[Run]:
    """A run that will write the files of `result`. After a failure the finished stages stay, for the next try.

    A study knows more than its settings say: which of those `files` it will write, and its steps' `inputs`.
    """
    kept_work = _kept_work_folder(settings)
    folder = Location.parse(settings.out) if settings.out else temporary_folder(kept_work)
    _check_work_is_private(kept_work, folder)
    progress = Progress(quiet=settings.quiet, background_detail=task_progress)
    files = result._files() if files is None else files
    inputs = [*inputs, *input_locations(settings)]
    work = kept_work or folder / DEFAULT_WORK_FOLDER
    with _reporting_failures(folder, is_kept=bool(settings.out)):
        if work.holds(folder):  # or it would be made as the run folder's parent, and be open to all
            work.make_private_folder()
        with (
            writing(folder, files, overwrite=settings.overwrite, inputs=inputs) as writer,
            working(work, progress, keep=kept_work is not None, inputs=inputs) as stages,
            on_driver(),
        ):
            yield Run(settings, writer, stages, progress)


def input_locations(settings: Options) -> list[Location]:
    """Every file, pattern and folder that the settings name as something to read."""
    given = [each for values in settings.inputs().values() for each in values]
    paths = [os.fspath(each) for each in given if isinstance(each, str | os.PathLike)]
    return [Location.parse(path) for path in paths if not path.startswith(TABLE_PREFIX)]


@contextmanager
def _reporting_failures(folder: Location, *, is_kept: bool) -> Iterator[None]:
    """Bad input needs no log: its message says all."""
    try:
        try:
            yield
        except OSError as error:  # the system's words name a path at most
            is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
            reason = f". {FULL_DISK}" if is_full else f": {error}. Check the permissions."
            raise RunError(f"The run in {folder} could not be written{reason}") from None
    except InputError:
        raise
    except Exception as error:
        log_failure(error, folder if is_kept else None, with_text=IS_DEBUGGING.get())
        raise


def _kept_work_folder(settings: FolderOptions) -> Location | None:
    if not isinstance(settings, ClusterOptions) or not settings.work_dir:
        return None
    work = Location.parse(settings.work_dir)
    if work.exists() and not work.is_folder():
        raise InputError(f"{work} is a file. The stages are written to a folder. Name a folder with --work-dir.")
    return work


def _check_work_is_private(work: Location | None, folder: Location) -> None:
    if work and folder.holds(work) and not (folder / "private").holds(work):
        raise InputError(
            f"{work} is in the part of the run folder that is made to be shared. The stages hold notes and ids. "
            f"Put --work-dir under {folder / 'private'}, or outside the run folder."
        )


def _recorded_settings(settings: Options) -> dict[str, Any]:
    recorded = {}
    marks = settings.input_options()
    for name, value in settings:
        if not find_mark(type(settings).model_fields[name], NotRecorded):
            recorded[name] = _recorded_option(value, marks.get(name))
    return recorded


def _recorded_option(value: Any, mark: InputPath | None) -> object:
    if mark is None or mark.may_be_a_name:
        return value
    if mark.is_path:
        return [_recorded_input(each) if mark.is_path(each) else each for each in value]
    return _recorded_input(value)


def _recorded_input(given: object) -> object:
    """A path without any password, or a word for a table that is in memory."""
    if given is None:
        return None
    if isinstance(given, list):
        return [_recorded_input(each) for each in given]
    if isinstance(given, str | os.PathLike):
        return str(Location.parse(given))
    return "DataFrame"


def _versions() -> dict[str, str]:
    used = [*_PACKAGES, *(name for name in _OPTIONAL_PACKAGES if name in sys.modules)]
    known = {name: version for name in used if (version := version_of(name))}
    return {"python": platform.python_version()} | known
