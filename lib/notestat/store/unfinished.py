"""A run's files before they are in place, and the swap that puts them there, which a kill cannot spoil.

private/unfinished/run-<random>/
    journal.json   the names being written; and from the start of the swap, the files that come in and go out
    new/           this run's files. run.json leaves last, so while it is here the swap is not complete
    old/           the replaced run's files, until the swap is complete
"""

import json
import re
from dataclasses import asdict, dataclass, field
from typing import Self

from notestat.store.location import Kind, Location, random_name
from notestat.store.ownership import GuardedFolder, remove_if_empty
from notestat.store.run_json import PRIVATE, RECORD, are_inner_names, read_json

UNFINISHED = f"{PRIVATE}/unfinished"


@dataclass
class Journal:
    """Each name is recorded before its file is written or moved."""

    names: list[str] = field(default_factory=list)  # of files, and of tables that are folders
    incoming: list[str] = field(default_factory=list)
    outgoing: list[str] = field(default_factory=list)


class UnfinishedRun:
    def __init__(self, folder: GuardedFolder, home: str, journal: Journal) -> None:
        self._folder = folder
        self._home = home
        self._journal = journal
        self._journal_name = f"{home}/journal.json"

    @classmethod
    def start(cls, folder: GuardedFolder) -> Self:
        return cls(folder, f"{UNFINISHED}/run-{random_name()}", Journal())

    @classmethod
    def left_in(cls, folder: GuardedFolder) -> list[Self]:
        """Those that were killed. The caller holds the folder's lock."""
        if folder.kind(UNFINISHED) is not Kind.FOLDER:
            return []
        homes = [name for name in (folder.root / UNFINISHED).names() if re.fullmatch("run-[0-9a-f]{16}", name)]
        runs = []
        for home in homes:
            journal = _read_journal(folder, f"{UNFINISHED}/{home}/journal.json")
            if journal is not None:
                runs.append(cls(folder, f"{UNFINISHED}/{home}", journal))
        return runs

    def place_for(self, name: str) -> Location:
        """Where to write the file, or the folder of parts, that will have this name."""
        self._journal.names.append(name)
        self._save_journal()
        return self._folder.root / self._new(name)

    def parts_of(self, name: str) -> list[str] | None:
        """The files that were written within a table that is a folder. None for one that is a file."""
        table = self._new(name)
        if self._folder.kind(table) is not Kind.FOLDER:
            return None
        return [entry.removeprefix(f"{table}/") for entry in self._folder.entries(table)]

    def swap(self, incoming: list[str], outgoing: list[str]) -> None:
        """Put the new files in the place of the old. run.json is the first to go out, and the last to come in."""
        self._journal.incoming = incoming
        self._journal.outgoing = outgoing
        self._save_journal()
        for name in outgoing:
            self._folder.move(name, self._old(name))
        for name in incoming:
            self._folder.move(self._new(name), name)

    def clean_up(self) -> None:
        """Undo a swap that is not complete, and remove what is left aside. It can itself be killed and run again."""
        if self._is_half_swapped():
            self._undo_swap()
        self._folder.remove(self._files_aside())
        self._folder.remove([*self._folder.drafts_of(self._journal_name), self._journal_name])
        self._folder.remove_empty_folders(self._home)
        remove_if_empty(self._folder.root / UNFINISHED)

    def files(self) -> list[str]:
        """All that `clean_up` would remove or move."""
        swapped_in = self._swapped_in() if self._is_half_swapped() else []
        return [*self._files_aside(), *swapped_in]

    def _is_half_swapped(self) -> bool:
        return bool(self._journal.incoming) and self._is_file(self._new(RECORD))

    def _swapped_in(self) -> list[str]:
        return [name for name in self._journal.incoming if self._is_file(name) and not self._is_file(self._new(name))]

    def _files_aside(self) -> list[str]:
        """The new and the old files. run.json is first: once that is gone, nothing is undone a second time."""
        files = [self._new(RECORD)]
        for name in self._journal.names:
            files += self._folder.own_files(self._new(name))
            files += self._folder.drafts_of(self._new(name))
        files += [self._new(name) for name in self._journal.incoming]
        files += [self._old(name) for name in self._journal.outgoing]
        return [file for file in files if self._is_file(file)]

    def _undo_swap(self) -> None:
        for name in self._swapped_in():
            self._folder.move(name, self._new(name))
        for name in reversed(self._journal.outgoing):
            if self._is_file(self._old(name)):
                self._folder.move(self._old(name), name)

    def _save_journal(self) -> None:
        (self._folder.root / self._journal_name).write_text(json.dumps(asdict(self._journal)))

    def _is_file(self, name: str) -> bool:
        return self._folder.kind(name) is Kind.FILE

    def _new(self, name: str) -> str:
        return f"{self._home}/new/{name}"

    def _old(self, name: str) -> str:
        return f"{self._home}/old/{name}"


def _read_journal(folder: GuardedFolder, name: str) -> Journal | None:
    """An empty journal if the run was killed before it wrote one. None if the file is not notestat's."""
    if folder.kind(name) is Kind.NOTHING:
        return Journal()
    content = read_json(folder.root / name) if folder.kind(name) is Kind.FILE else None
    if not isinstance(content, dict) or content.keys() != asdict(Journal()).keys():
        return None
    if not all(are_inner_names(names) for names in content.values()):
        return None
    return Journal(**content)
