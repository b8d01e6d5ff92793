"""A stage is a folder of Parquet in the work folder, named for all that went into it, so a rerun skips what is done."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict, dataclass, is_dataclass
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any, Protocol

import numpy as np
from pyarrow import fs

from notestat.store.commits import committed
from notestat.store.location import Location, is_hidden
from notestat.store.ownership import GuardedFolder, Inputs, remove_if_empty
from notestat.store.work_folder import Counts, WorkFolder, remove_stage

__all__ = ["Counts", "Progress", "Stage", "Stages", "file_fingerprint", "fingerprint", "working"]


@dataclass(frozen=True)
class Stage:
    folder: Location
    fingerprint: str
    counts: Counts  # what was counted in making it

    def data_files(self) -> list[fs.FileInfo]:
        """The files that hold the stage's rows, in order. As for Spark, a name that starts with _ or . is not data."""
        visible = {file.path: file for file in self.folder.files() if not is_hidden(self.folder.name_of(file.path))}
        return [visible[path] for path in committed(self.folder, list(visible))]

    def discard(self) -> None:
        """Remove the stage, so that the next run makes it again."""
        remove_stage(self.folder)


class Progress(Protocol):
    def step(self, title: str) -> AbstractContextManager[None]: ...

    def report(self, detail: str) -> None: ...

    def skip(self, title: str) -> None: ...


class Stages:
    """The stages in one work folder. None that holds one of the run's `inputs` is ever removed."""

    def __init__(self, folder: Location, progress: Progress, inputs: Iterable[Location] = ()) -> None:
        self.folder = folder
        self.report = progress.report
        self.step = progress.step
        self._skip = progress.skip
        self._work = WorkFolder(folder, Inputs(inputs))

    def make(self, name: str, title: str, inputs: object, write: Callable[[Location], Counts | None]) -> Stage:
        """The stage that `write` makes from `inputs`: settings, fingerprints and earlier stages.

        One with no `title` is too quick to mention.
        """
        key = _key(name, inputs)
        with self._work.lock(_folder_name(name, key)):
            stage = self._work.usable_name(_folder_name(name, key))
            counts = self._work.counts_if_finished(stage)
            if counts is None:
                counts = self._write(stage, title, write)
            elif title:
                self._skip(title)
        return Stage(self.folder / stage, key, counts)

    def place_for(self, name: str, inputs: object) -> tuple[Location, str]:
        """The folder and the fingerprint of a stage that is never finished, such as a network's last epoch."""
        key = _key(name, inputs)
        return self.folder / self._work.usable_name(_folder_name(name, key)), key

    def remove_all(self) -> None:
        """Remove the stages, those of earlier tries too, but nothing else that lies in the folder."""
        self._work.clear()

    def _write(self, stage: str, title: str, write: Callable[[Location], Counts | None]) -> Counts:
        self._work.remove(stage)
        try:
            with self.step(title) if title else nullcontext():
                counts = write(self.folder / stage) or {}
        except BaseException:
            self._work.remove_failed(stage)  # it can hold notes, and is of no use
            raise
        self._work.mark_finished(stage, counts)
        return counts


@contextmanager
def working(folder: Location, progress: Progress, *, keep: bool, inputs: Iterable[Location] = ()) -> Iterator[Stages]:
    """A run's stages. They stay after a failure, for the next try, and with `keep` after success too."""
    GuardedFolder(folder.parent).check_folder(folder.name)
    is_the_users = folder.exists() and (keep or not folder.names())
    folder.make_private_folder()
    try:
        stages = Stages(folder, progress, inputs)
        yield stages
        if not keep:
            stages.remove_all()
    finally:
        if not is_the_users:
            remove_if_empty(folder)


def fingerprint(value: object) -> str:
    """A SHA-256 digest of JSON values, dataclasses, sets, arrays and stages."""
    text = json.dumps(value, sort_keys=True, default=_as_json)
    return hashlib.sha256(text.encode()).hexdigest()


def file_fingerprint(location: Location) -> str:
    """A digest of the files' names, sizes and times. Reading the notes to hash them would cost as much as a stage."""
    matches = location.matches()
    listing = [(file.path, file.size, file.mtime_ns) for file in matches]
    # A copy can keep a file's modification time, but never its time of change.
    change_times = [os.stat(file.path).st_ctime_ns for file in matches] if location.is_local else []
    return fingerprint([location.hadoop_name, listing, change_times])


def _key(name: str, inputs: object) -> str:
    return fingerprint([name, inputs, _code_fingerprint()])


def _folder_name(name: str, key: str) -> str:
    return f"{name}-{key[:16]}"


def _as_json(value: Any) -> object:
    if isinstance(value, Stage):
        return value.fingerprint
    if isinstance(value, np.ndarray):
        return [value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return sorted(value)


@cache
def _code_fingerprint() -> str:
    """A digest of notestat's source. After any upgrade, stages are made again."""
    digest = hashlib.sha256()
    for source in _sources(files("notestat")):
        digest.update(source)
    return digest.hexdigest()


def _sources(folder: Traversable) -> Iterator[bytes]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.is_dir():
            yield from _sources(entry)
        elif entry.name.endswith((".py", ".txt")):
            yield entry.read_bytes()
