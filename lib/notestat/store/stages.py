"""The work folder. A stage is a folder of Parquet, named for all that went into it, so a rerun skips what is done."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, is_dataclass
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any, Protocol

import numpy as np
from pyarrow import fs

from notestat.store.location import Location
from notestat.store.lock import held

# Written last. Spark and Arrow skip a file whose name starts with an underscore.
_MARKER = "_stage.json"

Counts = dict[str, int]


@dataclass(frozen=True)
class Stage:
    folder: Location
    fingerprint: str
    tallies: Counts  # what its maker counted on the way

    def data_files(self) -> list[fs.FileInfo]:
        """The files that hold the stage's rows, in order. As for Spark, a name that starts with _ or . is not data."""
        return [info for info in self.folder.files() if not re.search(r"/[_.]", info.path[len(self.folder.path) :])]

    def discard(self) -> None:
        """Remove the stage, so that the next run makes it again."""
        self.folder.remove()


class Progress(Protocol):
    def step(self, title: str) -> AbstractContextManager[None]: ...

    def report(self, detail: str) -> None: ...

    def skip(self, title: str) -> None: ...


class Stages:
    def __init__(self, folder: Location, progress: Progress) -> None:
        self.folder = folder
        self.report, self.step = progress.report, progress.step
        self._progress = progress

    def make(self, name: str, title: str, inputs: object, write: Callable[[Location], Counts | None]) -> Stage:
        """The stage that `write` makes from `inputs`: settings, fingerprints and earlier stages.

        One with no `title` is too quick to mention.
        """
        folder, key = self.place_for(name, inputs)
        with held(self.folder / f"{name}-{key[:16]}.lock", wait=True):  # other runs can share the work folder
            return self._made(folder, key, title, write)

    def place_for(self, name: str, inputs: object) -> tuple[Location, str]:
        """A stage's folder and its fingerprint."""
        key = fingerprint([name, inputs, _code_fingerprint()])
        return self.folder / f"{name}-{key[:16]}", key

    def _made(self, folder: Location, key: str, title: str, write: Callable[[Location], Counts | None]) -> Stage:
        marker = folder / _MARKER
        if marker.exists() and (done := json.loads(marker.read_text()))["files"] == _sizes(folder):
            if title:
                self._progress.skip(title)
            return Stage(folder, key, done["tallies"])
        folder.remove()
        try:
            with self.step(title) if title else nullcontext():
                tallies = write(folder) or {}
        except Exception:
            folder.remove()  # it can hold notes, and is of no use
            raise
        marker.write_text(json.dumps({"files": _sizes(folder), "tallies": tallies}))
        return Stage(folder, key, tallies)

    def remove_all(self) -> None:
        """Those of earlier tries too, but nothing else that lies in the folder."""
        for child in self.folder.children():
            if re.search(r"/[a-z]+-[0-9a-f]{16}(\.lock)?$", child.path):
                child.remove()
        self.folder.remove_if_empty()


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=_as_json).encode()).hexdigest()


def file_fingerprint(location: Location) -> str:
    """From names, sizes and times: reading the notes to hash them would cost as much as a stage."""
    found = location.matches()
    # A copy can keep a file's modification time, but never its time of change.
    changed = [os.stat(info.path).st_ctime_ns for info in found if isinstance(location.filesystem, fs.LocalFileSystem)]
    return fingerprint([location.hadoop_name, [(info.path, info.size, info.mtime_ns) for info in found], changed])


def _as_json(value: Any) -> object:
    if isinstance(value, Stage):
        return value.fingerprint
    if isinstance(value, np.ndarray):
        return [value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else sorted(value)


def _sizes(folder: Location) -> dict[str, int]:
    return {info.base_name: info.size for info in folder.files() if info.extension in ("parquet", "npz")}


@cache
def _code_fingerprint() -> str:
    """A stage is not a stored format: after any upgrade it is made again."""
    digest = hashlib.sha256(version("PyStemmer").encode())
    for source in _sources(files("notestat")):
        digest.update(source)
    return digest.hexdigest()


def _sources(folder: Traversable) -> Iterator[bytes]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.is_dir():
            yield from _sources(entry)
        elif entry.name.endswith((".py", ".txt")):
            yield entry.read_bytes()
