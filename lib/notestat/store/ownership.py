"""The one place that decides what notestat may remove or replace, and the only one that does so.

1. Only a file that notestat wrote and recorded. A run lists its files in run.json, an unfinished run in its journal,
   and a stage in its marker. What Spark or a killed run could not record is known by its name, within a folder that
   notestat made for it. A folder goes only once it is empty. A form, such as the sheet of a review, is the user's
   once they have changed it.
2. Never a link, nor anything through one. The folder that the user named may itself be a link.
3. Never an input of the run.
"""

import hashlib
import os
import posixpath
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property

from notestat.errors import InputError
from notestat.store.location import DRAFT_SUFFIX, Kind, Location, is_hidden
from notestat.store.run_json import PRIVATE, RECORD, Record, read_record

_UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_SPARK_NAME = rf"part-\d+-.*{_UUID}[-.\d]*c\d+(\.\w+)?\.parquet|_SUCCESS|_(started|committed)_\d+"
_SPARK_FILE = re.compile(rf"{_SPARK_NAME}|\.({_SPARK_NAME})\.crc")


class Inputs:
    """The files that a run reads. Each place is a file, a pattern, a plain folder or a run folder."""

    def __init__(self, places: Iterable[Location] = ()) -> None:
        self._places = list(places)

    def reading(self, file: Location) -> Location | None:
        """The input of which this file is a part, if any."""
        return self._place_of_file.get(_real_path(file, file.path))

    @cached_property  # an input can be a folder of many files, and most runs replace nothing
    def _place_of_file(self) -> dict[str, Location]:
        return {_real_path(place, path): place for place in self._places for path in _paths_read_from(place)}


class GuardedFolder:
    """A run folder or a work folder, which can hold the user's files too. Names are relative to it."""

    def __init__(self, root: Location, inputs: Inputs | None = None) -> None:
        self.root = root
        self._inputs = inputs or Inputs()

    def kind(self, name: str) -> Kind:
        """What stands at the name. Whatever lies beyond a link counts as a link."""
        if any((self.root / folder).kind() is Kind.LINK for folder in _folders_above(name)):
            return Kind.LINK
        return (self.root / name).kind()

    def entries(self, name: str) -> list[str]:
        """The file or link of this name, or all those within the folder of this name. No link is followed."""
        kind = self.kind(name)
        if kind is Kind.NOTHING:
            return []
        if kind is not Kind.FOLDER:
            return [name]
        return [entry for child in (self.root / name).names() for entry in self.entries(f"{name}/{child}")]

    def own_files(self, name: str, parts: Collection[str] | None = None) -> list[str]:
        """The files that notestat wrote under a recorded name: that file, or the parts of a table that is a folder.

        Where the `parts` were not recorded, they are the files that are named as Spark names its own.
        """
        if self.kind(name) is Kind.FILE:
            return [name]
        files = [entry for entry in self.entries(name) if self.kind(entry) is Kind.FILE]
        if parts is None:
            return [file for file in files if _SPARK_FILE.fullmatch(posixpath.basename(file))]
        recorded = {f"{name}/{part}" for part in parts}
        return [file for file in files if file in recorded]

    def drafts_of(self, name: str) -> list[str]:
        """What a kill left of attempts to write this file."""
        folder, base_name = posixpath.split(name)
        if folder and self.kind(folder) is not Kind.FOLDER:
            return []
        drafts = [child for child in (self.root / folder).names() if DRAFT_SUFFIX.search(child)]
        return [posixpath.join(folder, draft) for draft in drafts if DRAFT_SUFFIX.sub("", draft) == base_name]

    def files_of_run(self, record: Record) -> list[str]:
        """Those of a finished run's files that are still as it left them, run.json first."""
        parts = record.get("parts", {})
        files = [file for name in [RECORD, *record["files"]] for file in self.own_files(name, parts.get(name))]
        return [file for file in dict.fromkeys(files) if not self.is_filled_in(file, record)]

    def is_filled_in(self, name: str, record: Record) -> bool:
        """Whether this file is one of the run's `forms`, and has been changed since."""
        written = record.get("forms", {}).get(name)
        return written is not None and written != digest_of_form(self.read(name))

    def read(self, name: str) -> bytes:
        with self.root.filesystem.open_input_file((self.root / name).path) as file:
            return bytes(file.read())

    def holds_an_input(self, names: Iterable[str]) -> bool:
        return any(self._inputs.reading(self.root / name) for name in names)

    def check_no_input(self, names: Iterable[str]) -> None:
        """Refuse to go on if one of these files, which are about to be removed, is an input."""
        for name in names:
            source = self._inputs.reading(self.root / name)
            if source:
                raise InputError(
                    f"{source} is an input, and also part of the run in {self.root}. Overwriting that run would "
                    "delete it. Choose another folder with --out."
                )

    def check_folder(self, name: str) -> None:
        """Refuse to go on unless this is a real folder, or can be made one."""
        for folder in [*_folders_above(name), name]:
            if (self.root / folder).kind() not in (Kind.FOLDER, Kind.NOTHING):
                raise self.in_the_way(folder)

    def check_free(self, name: str, leaving: Collection[str] = ()) -> None:
        """Refuse to go on unless something can be written at this name, once the files in `leaving` are gone."""
        if "/" in name:
            self.check_folder(posixpath.dirname(name))
        entries = self.entries(name)
        if self.kind(name) is Kind.FOLDER and not any(entry in leaving for entry in entries):
            raise self.in_the_way(name)
        for entry in entries:
            # Within a table that is a folder, a stray file would be read as rows, unless readers skip it.
            is_skipped = entry != name and is_hidden(entry.removeprefix(name))
            if entry not in leaving and not is_skipped:
                raise self.in_the_way(entry)

    def in_the_way(self, name: str) -> InputError:
        if (self.root / name).kind() is Kind.LINK:
            fact = "is a link, and the run would write there. notestat never replaces a link, or writes through one"
        else:
            fact = "already exists, and the run would write there. notestat replaces only files that it wrote"
        return InputError(f"{self.root / name} {fact}. Move it away, or choose another folder with --out.")

    def move(self, name: str, new_name: str) -> None:
        """Move one of notestat's own files to a name that is free. An object store can move no folder."""
        if self.kind(name) is not Kind.FILE:
            raise self.in_the_way(name)
        self.check_free(new_name)
        target = self.root / new_name
        self.root.filesystem.create_dir(posixpath.dirname(target.path))
        self.root.filesystem.move((self.root / name).path, target.path)
        self._remove_emptied_folders(name)

    def remove(self, names: Iterable[str]) -> None:
        """Remove notestat's own files, in this order, and the folders that this empties."""
        for name in names:
            if self.kind(name) is Kind.FILE:
                with suppress(FileNotFoundError):  # a Spark task that is still stopping can remove its own
                    self.root.filesystem.delete_file((self.root / name).path)
                self._remove_emptied_folders(name)

    def remove_empty_folders(self, name: str) -> None:
        """Remove a folder that notestat made, and those within it, as far as they hold nothing else."""
        if self.kind(name) is not Kind.FOLDER:
            return
        for child in (self.root / name).names():
            self.remove_empty_folders(f"{name}/{child}")
        remove_if_empty(self.root / name)

    def _remove_emptied_folders(self, name: str) -> None:
        for folder in reversed(_folders_above(name)):
            if folder != PRIVATE:  # the user may have made it, for the sake of its mode
                remove_if_empty(self.root / folder)


def digest_of_form(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def remove_if_empty(folder: Location) -> None:
    if folder.is_local:
        with suppress(OSError):  # the system refuses a link, a file, and a folder that holds anything
            os.rmdir(folder.path)
    elif folder.is_folder() and not folder.names():
        folder.filesystem.delete_dir(folder.path)


def _folders_above(name: str) -> list[str]:
    """The folders on the way to a name, outermost first."""
    parts = name.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts))]


def _paths_read_from(place: Location) -> list[str]:
    """A run folder stands for run.json and the files that it lists, so another run can be written within it."""
    try:
        sources = [place / name for name in [RECORD, *read_record(place)["files"]]]
    except (InputError, OSError):
        return [file.path for file in place.matches()]
    paths = []
    for source in sources:
        with suppress(PermissionError):  # another user's private/
            paths += [file.path for file in source.files()]
    return paths


def _real_path(place: Location, path: str) -> str:
    """One name for a file on the filesystem of `place`, whatever links lead to it."""
    return os.path.realpath(path) if place.is_local else f"{place.filesystem.type_name}:{path}"
