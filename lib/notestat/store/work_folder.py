"""Which files in a work folder are notestat's. A stage's folder is named <stage>-<16 hex digits>."""

import json
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import count

from notestat.store.location import Kind, Location, is_hidden
from notestat.store.lock import held
from notestat.store.ownership import GuardedFolder, Inputs
from notestat.store.run_json import PRIVATE, are_inner_names, read_json

DEFAULT_WORK_FOLDER = f"{PRIVATE}/work"

# Written last. Spark and Arrow skip a file whose name starts with an underscore.
_MARKER = "_stage.json"
# A killed stage has no marker. It holds Spark's files, or one of these that the driver writes.
_DRIVER_FILES = ("rows.parquet", "arrays.npz", "last.pt")
_STAGE_FOLDER = re.compile(r"[\w-]+-[0-9a-f]{16}(-\d+)?")
_STAGE_LOCK = re.compile(r"[\w-]+-[0-9a-f]{16}\.lock")

Counts = dict[str, int]


class WorkFolder:
    def __init__(self, folder: Location, inputs: Inputs | None = None) -> None:
        self._guarded = GuardedFolder(folder, inputs)
        self._root = folder
        # Now, before a pattern among the inputs can match this run's own stages.
        self._input_stages = {
            stage for stage in self._stages() if self._guarded.holds_an_input(self._guarded.entries(stage))
        }

    def lock(self, stage: str) -> AbstractContextManager[None]:
        """Wait for a stage to be free, and hold it. Other runs can share the work folder."""
        return held(self._guarded, f"{stage}.lock", wait=True)

    def usable_name(self, stage: str) -> str:
        """The stage's own name; or, where something of the user's is in the way, that name with a number."""
        return next(name for name in _numbered(stage) if self._is_usable(name))

    def counts_if_finished(self, stage: str) -> Counts | None:
        """What was counted in making the stage, if its files are still those that its marker lists."""
        marker = self._marker(stage)
        if marker is None or marker["files"] != self._sizes(stage):
            return None
        return marker["tallies"]

    def mark_finished(self, stage: str, counts: Counts) -> None:
        (self._root / stage / _MARKER).write_text(json.dumps({"files": self._sizes(stage), "tallies": counts}))

    def remove(self, stage: str) -> None:
        """Remove what notestat wrote in a stage's folder, and the folder if that was all."""
        if stage not in self._input_stages:
            self._guarded.remove(self._own_files(stage))
            self._guarded.remove_empty_folders(stage)

    def remove_failed(self, stage: str) -> None:
        """Remove a stage that this run has just failed to write, into a folder that was not there before."""
        self._guarded.remove(self._guarded.entries(stage))
        self._guarded.remove_empty_folders(stage)

    def clear(self) -> None:
        """Remove every stage, those of earlier tries too, and the locks that a kill left."""
        for stage in self._stages():
            self.remove(stage)
        locks = [name for name in self._root.names() if _STAGE_LOCK.fullmatch(name)]
        self._guarded.remove([lock for lock in locks if (self._root / lock).size() == 0])

    def _stages(self) -> list[str]:
        names = [name for name in self._root.names() if _STAGE_FOLDER.fullmatch(name)]
        return [name for name in names if self._guarded.kind(name) is Kind.FOLDER]

    def _is_usable(self, stage: str) -> bool:
        kind = self._guarded.kind(stage)
        if kind is not Kind.FOLDER:
            return kind is Kind.NOTHING
        if self.counts_if_finished(stage) is not None:
            return True
        # Spark writes only to a folder that is not there, so all of this one would have to go.
        is_all_ours = set(self._guarded.entries(stage)) <= set(self._own_files(stage))
        return is_all_ours and stage not in self._input_stages

    def _own_files(self, stage: str) -> list[str]:
        """The marker is last, so that a kill while they are removed leaves none unrecorded."""
        marker = self._marker(stage)
        files = self._guarded.own_files(stage)
        if marker is not None:
            files += self._guarded.own_files(stage, parts=marker["files"])
        for name in (*_DRIVER_FILES, _MARKER):
            files += [*self._guarded.drafts_of(f"{stage}/{name}"), f"{stage}/{name}"]
        return [file for file in files if self._guarded.kind(file) is Kind.FILE]

    def _marker(self, stage: str) -> dict[str, Counts] | None:
        """The files' sizes and the stage's counts. None if the marker is missing or damaged."""
        if self._guarded.kind(f"{stage}/{_MARKER}") is not Kind.FILE:
            return None
        marker = read_json(self._root / stage / _MARKER)
        if not isinstance(marker, dict) or not all(isinstance(marker.get(key), dict) for key in ("files", "tallies")):
            return None
        return marker if are_inner_names(list(marker["files"])) else None

    def _sizes(self, stage: str) -> dict[str, int | None]:
        """The size of each file of data, by its path within the stage."""
        names = [entry.removeprefix(f"{stage}/") for entry in self._guarded.entries(stage)]
        return {name: (self._root / stage / name).size() for name in names if not is_hidden(name)}


def remove_stage(folder: Location) -> None:
    """Remove one stage, given its own folder."""
    WorkFolder(folder.parent).remove(folder.name)


def _numbered(stage: str) -> Iterator[str]:
    yield stage
    for number in count(2):
        yield f"{stage}-{number}"
