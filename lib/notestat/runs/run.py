"""What every command's run has: a folder, progress, a record, and a result."""

import atexit
import errno
import platform
import sys
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, Self

from notestat.errors import InputError, RunError
from notestat.report.pages import framed
from notestat.runs.progress import Progress
from notestat.runs.settings import ClusterOptions, FolderOptions
from notestat.spark.failures import FULL_DISK, on_driver
from notestat.spark.session.launch import task_progress
from notestat.store.location import Location
from notestat.store.run_folder import REPORT, Record, RunWriter, writing
from notestat.store.stages import Stages

_PACKAGES = (
    "notestat",
    "pyspark",
    "pyarrow",
    "numpy",
    "scipy",
    "pandas",
    "numba",
    "PyStemmer",
    "regex",
    "scikit-learn",
    "statsmodels",
    "gensim",
)
# Where and how a run was carried out, which changes no result. A master's URL can hold a token.
_NOT_RECORDED = {"out", "overwrite", "quiet", "master", "work_dir"}
PATHS = {"notes", "diagnoses", "admissions", "cohort", "model", "stop_words", "exclude_words", "vectors", "pairs"}
PATHS |= {"test", "validation"}


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    folder: str
    record: Record  # run.json

    @classmethod
    def _load(cls, folder: Location, record: Record) -> Self:
        raise NotImplementedError

    def summary(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str | None:
        """For a notebook: the report, in a frame so that its styles and the notebook's stay apart."""
        report = Location.parse(self.folder) / REPORT
        return framed(report.read_text()) if REPORT in self.record["files"] and report.exists() else None


@dataclass(frozen=True)
class Run:
    settings: FolderOptions
    writer: RunWriter
    stages: Stages
    progress: Progress
    checked_sessions: list[object] = field(default_factory=list)  # whose workers have answered

    def record(self, command: str, **facts: Any) -> Record:
        settings = {name: _recorded(name, value) for name, value in self.settings if name not in _NOT_RECORDED}
        versions = {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
        versions |= {name: version(name) for name in ("torch", "transformers") if name in sys.modules}
        return {"command": command, "seed": settings.get("seed"), "settings": settings, **facts, "versions": versions}


@contextmanager
def start_run(settings: FolderOptions, names: Iterable[str], inputs: Iterable[Location] = ()) -> Iterator[Run]:
    """`names` are the files that the run will write. After a failure the finished stages stay, for the next try."""
    kept = Location.parse(settings.work_dir) if isinstance(settings, ClusterOptions) and settings.work_dir else None
    if kept and kept.exists() and not kept.is_folder():
        raise InputError(f"{kept} is a file. The stages are written to a folder. Name a folder with --work-dir.")
    folder = Location.parse(settings.out) if settings.out else _temporary_folder(kept)
    if kept and folder.holds(kept) and not (folder / "private").holds(kept):
        raise InputError(
            f"{kept} is in the part of the run folder that is made to be passed on. The stages hold notes and ids. "
            f"Put --work-dir under {folder / 'private'}, or outside the run folder."
        )
    progress = Progress(quiet=settings.quiet, background_detail=task_progress)
    stages = Stages(kept or folder / "private/work", progress)
    try:
        with writing(folder, names, overwrite=settings.overwrite, inputs=inputs) as writer, on_driver():
            try:
                yield Run(settings, writer, stages, progress)
                if not kept:
                    stages.remove_all()
            finally:
                stages.folder.remove_if_empty()
    except OSError as error:  # the system's words name a path at most
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise RunError(f"The run in {folder} could not be written. {FULL_DISK}") from None
        raise RunError(f"The run in {folder} could not be written: {error}. Check the permissions.") from None


def flow(read: int, **left_out: int) -> Record:
    left_out = {reason: int(n) for reason, n in left_out.items()}
    return {"read": int(read), "used": int(read) - sum(left_out.values()), "left_out": left_out}


def _temporary_folder(work_dir: Location | None) -> Location:
    """Within the work folder if there is one, since the workers can see that."""
    folder = (
        work_dir / f"result-{uuid.uuid4().hex}" if work_dir else Location.parse(tempfile.mkdtemp(prefix="notestat-"))
    )
    atexit.register(folder.remove)
    return folder


def _recorded(name: str, value: Any) -> Any:
    if name not in PATHS or value is None or isinstance(value, bool):  # tokenize's `pairs` is a switch
        return value
    if isinstance(value, list):
        return [_recorded(name, each) for each in value]
    return str(Location.parse(value)) if isinstance(value, str) or hasattr(type(value), "__fspath__") else "DataFrame"
