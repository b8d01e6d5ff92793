"""The run folder, a public format: docs/run-folder.md describes it."""

import json
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from notestat.errors import InputError
from notestat.store.csv_tables import from_csv, to_csv
from notestat.store.location import Location
from notestat.store.lock import held

FORMAT_VERSION = 1
RECORD, REPORT = "run.json", "report.html"
# While one run replaces another: the new files' names, and a mark that the old ones are all out of the way.
_SWAP, _CLEARED = "new.json", "cleared"

Record = dict[str, Any]


@contextmanager
def writing(
    folder: Location, names: Iterable[str], *, overwrite: bool, inputs: Iterable[Location]
) -> Iterator["RunWriter"]:
    """One run at a time has a folder."""
    if folder.exists() and not folder.is_folder():
        raise InputError(f"{folder} is a file. A run is written to a folder. Name a folder with --out.")
    with ExitStack() as stack:
        stack.callback((folder / "private").remove_if_empty)
        try:
            stack.enter_context(held(folder / "private/lock", wait=False))
        except BlockingIOError:
            raise InputError(
                f"{folder} is in use by another run. Two would spoil each other's files. Wait for that one to end, or "
                "choose another folder with --out."
            ) from None
        writer = RunWriter(folder, names, overwrite=overwrite, inputs=inputs)
        stack.callback(writer.clean_up)
        yield writer


class RunWriter:
    """Gathers a run's files aside, and puts them in place only once all are there, so a failure spoils nothing."""

    def __init__(self, folder: Location, names: Iterable[str], *, overwrite: bool, inputs: Iterable[Location]) -> None:
        self.folder = folder
        self._aside, self._old = folder / "private/unfinished", folder / "private/replaced"
        self._names: list[str] = []
        self.clean_up()  # after a run that was killed
        self._replaced = self._in_the_way(names, overwrite)
        for source in inputs:
            if any((folder / name).holds(source) for name in self._replaced):
                raise InputError(
                    f"{source} is an input, and also part of the run in {folder}. Overwriting that run would "
                    "delete it. Choose another folder with --out."
                )

    def place_for(self, name: str) -> Location:
        self._names.append(name)
        return self._aside / name

    def write_text(self, name: str, text: str) -> None:
        self.place_for(name).write_text(text)

    def write_table(self, name: str, table: pd.DataFrame) -> None:
        if name.endswith(".csv"):
            self.write_text(name, to_csv(table))
            return
        columns = pa.Table.from_pandas(table, preserve_index=False)
        # With no rows to go by, Arrow would give a column of words no type.
        typed = [field.with_type(pa.string()) if pa.types.is_null(field.type) else field for field in columns.schema]
        words = [field.name for field in typed if pa.types.is_string(field.type)]
        with self.place_for(name).create() as stream:
            pq.write_table(columns.cast(pa.schema(typed, columns.schema.metadata)), stream, use_dictionary=words)

    def finish(self, record: Record) -> Record:
        text = as_json({"format_version": FORMAT_VERSION, **record, "files": self._names})
        (self._aside / RECORD).write_text(text)
        (self._old / _SWAP).write_text(json.dumps(self._names))
        for name in self._replaced:  # run.json goes first, and comes last
            (self.folder / name).move_to(self._old / "run" / name)
        (self._old / _CLEARED).write_text("")
        for name in [*self._names, RECORD]:
            (self._aside / name).move_to(self.folder / name)
        self._old.remove()
        return json.loads(text)

    def withdraw(self) -> None:
        """Remove the run that this one replaces. Its run.json goes first."""
        for name in self._replaced:
            (self.folder / name).remove()

    def clean_up(self) -> None:
        self._undo_swap()
        self._aside.remove()

    def _undo_swap(self) -> None:
        """Put back the run that was being replaced, unless the new one is whole."""
        if (self._old / _SWAP).exists() and not (self.folder / RECORD).exists():
            if (self._old / _CLEARED).exists():
                for name in json.loads((self._old / _SWAP).read_text()):
                    (self.folder / name).remove()
                (self._old / _CLEARED).remove()
            names = [posixpath.basename(child.path) for child in (self._old / "run").children()]
            for name in sorted(names, key=lambda name: name == RECORD):
                (self._old / "run" / name).move_to(self.folder / name)
        self._old.remove()

    def _in_the_way(self, names: Iterable[str], overwrite: bool) -> list[str]:
        folder = self.folder
        if (folder / RECORD).exists():
            if not overwrite:
                raise InputError(
                    f"{folder} already holds a finished run. Writing there would replace it. "
                    "Choose another folder with --out, or pass --overwrite."
                )
            names = [RECORD, *read_record(folder)["files"], *names]
        taken = [name for name in dict.fromkeys(names) if (folder / name).exists()]
        if taken and not overwrite:
            raise InputError(
                f"{folder / taken[0]} already exists. This run would replace it. "
                "Choose another folder with --out, or pass --overwrite."
            )
        return taken


def read_record(folder: Location) -> Record:
    if not (folder / RECORD).exists():
        raise InputError(
            f"{folder} has no {RECORD}. That file is written last, so this is not a finished run. "
            "Name the --out folder of a command that succeeded."
        )
    try:
        record = json.loads((folder / RECORD).read_text())
        is_newer = record["format_version"] > FORMAT_VERSION
        # --overwrite deletes the listed files, so none may lie outside the folder.
        is_ours = is_newer or all(part not in {"", ".", ".."} for name in record["files"] for part in name.split("/"))
    except (ValueError, KeyError, TypeError):
        is_ours = False
    if not is_ours:
        raise InputError(
            f"{folder / RECORD} is not the record of a notestat run. It was damaged, or another program wrote it. "
            "Name another folder."
        )
    check_version(folder, record["format_version"], FORMAT_VERSION)
    return record


def check_version(stored: Location, found: int, newest_known: int) -> None:
    if found > newest_known:
        raise InputError(
            f"{stored} is in format {found}. This notestat reads formats up to {newest_known}. Upgrade notestat."
        )


def as_json(record: Record) -> str:
    return json.dumps(record, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def locate(folder: Location, record: Record, name: str) -> Location | None:
    """Where a run's file is, or None if the run did not write it."""
    if name not in record["files"]:
        return None
    if not (folder / name).exists():
        raise InputError(f"{folder / name} is missing. The run's {RECORD} lists it. Copy the whole run folder.")
    return folder / name


def read_table(folder: Location, record: Record, name: str) -> pd.DataFrame | None:
    """None too for a private table, in a folder that was passed on without it."""
    if (name.startswith("private/") and not (folder / name).exists()) or not (place := locate(folder, record, name)):
        return None
    if name.endswith(".csv"):
        return from_csv(place.read_text())
    return pq.read_table(place.path, filesystem=place.filesystem).to_pandas()
