"""The run folder, a public format (docs/reference/run-folder.md). Writing is here, and reading in `run_json`."""

import json
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from notestat.errors import InputError
from notestat.store import permissions
from notestat.store.arrow_types import with_untyped_as_text
from notestat.store.csv_tables import to_csv
from notestat.store.location import Kind, Location, random_name
from notestat.store.lock import held
from notestat.store.ownership import GuardedFolder, Inputs, digest_of_form, remove_if_empty
from notestat.store.run_json import (
    FORMAT_VERSION,
    PRIVATE,
    RECORD,
    REPORT,
    Record,
    as_json,
    check_version,
    locate,
    read_record,
    read_table,
)
from notestat.store.unfinished import UNFINISHED, UnfinishedRun

__all__ = [
    "RECORD",
    "REPORT",
    "Record",
    "RunWriter",
    "as_json",
    "check_version",
    "check_writable",
    "locate",
    "read_record",
    "read_table",
    "write_log",
    "writing",
]


@contextmanager
def writing(
    folder: Location, names: Iterable[str], *, overwrite: bool, inputs: Iterable[Location]
) -> Iterator["RunWriter"]:
    """The writer of a run that has the folder to itself. Whatever would be refused at the end is refused now.

    `names` are the files that the run may write. `inputs` are the paths that it was given, which it never replaces.
    """
    if folder.exists() and not folder.is_folder():
        raise InputError(f"{folder} is a file. A run is written to a folder. Name a folder with --out.")
    guarded = GuardedFolder(folder, Inputs(inputs))
    guarded.check_folder(UNFINISHED)
    with ExitStack() as stack:
        private = folder / PRIVATE
        if not private.exists() or private.names():  # an empty one is the user's
            stack.callback(remove_if_empty, private)
        stack.enter_context(_sole_use(guarded))
        for killed in UnfinishedRun.left_in(guarded):
            guarded.check_no_input(killed.files())
            killed.clean_up()

        old_record = _run_to_replace(guarded, overwrite)
        old_files = guarded.files_of_run(old_record) if old_record else []
        guarded.check_no_input(old_files)
        for name in [RECORD, *names]:
            _check_room_for(guarded, name, old_files)
        if folder.is_local and any(name.startswith(f"{PRIVATE}/") for name in old_files):
            permissions.close_to_others(private.path)

        unfinished = UnfinishedRun.start(guarded)
        stack.callback(unfinished.clean_up)
        yield RunWriter(guarded, unfinished, old_record, old_files)


class RunWriter:
    """Gathers a run's files aside, and puts them in place only once all are there, so a failure spoils nothing."""

    def __init__(
        self, guarded: GuardedFolder, unfinished: UnfinishedRun, old_record: Record, old_files: list[str]
    ) -> None:
        self.folder = guarded.root
        self._guarded = guarded
        self._unfinished = unfinished
        self._old_record = old_record
        self._old_files = old_files
        self._names: list[str] = []
        self._forms: dict[str, str] = {}  # their digests

    def place_for(self, name: str) -> Location:
        """Where to write the run's file of this name. Spark may write a folder of parts there."""
        self._names.append(name)
        return self._unfinished.place_for(name)

    def write_text(self, name: str, text: str) -> None:
        self.place_for(name).write_text(text)

    def write_form(self, name: str, content: bytes) -> None:
        """A file for the user to fill in. Once it is changed, no later run removes or replaces it."""
        self.place_for(name).write_bytes(content)
        self._forms[name] = digest_of_form(content)

    def users_file(self, name: str) -> bytes | None:
        """The content of a file at this name that the run may not replace, such as a form that was filled in."""
        is_in_the_way = self._guarded.kind(name) is Kind.FILE and name not in self._replaceable()
        return self._guarded.read(name) if is_in_the_way else None

    def write_table(self, name: str, table: pd.DataFrame) -> None:
        """As CSV or Parquet, by the name."""
        if name.endswith(".csv"):
            self.write_text(name, to_csv(table))
        else:
            _write_parquet(self.place_for(name), table)

    def finish(self, record: Record) -> Record:
        """Put the run in place of any older one, and return its run.json."""
        names = list(dict.fromkeys(self._names))
        parts = {}
        new_files = []
        for name in names:
            parts_of_table = self._unfinished.parts_of(name)
            if parts_of_table is None:
                new_files.append(name)
            else:
                parts[name] = parts_of_table
                new_files += [f"{name}/{part}" for part in parts_of_table]
        listing: Record = {"files": names, "parts": parts} if parts else {"files": names}
        if self._forms:
            listing["forms"] = self._forms
        text = as_json({"format_version": FORMAT_VERSION, **record, **listing})
        self._unfinished.place_for(RECORD).write_text(text)

        old_files = self._replaceable()
        for name in [*names, RECORD]:
            self._guarded.check_free(name, leaving=old_files)
        self._unfinished.swap([*new_files, RECORD], old_files)
        return json.loads(text)

    def withdraw(self) -> None:
        """Remove now the run that this one replaces. run.json goes last, so a kill leaves no file unrecorded."""
        self._guarded.remove(reversed(self._old_files))
        self._old_files = []

    def _replaceable(self) -> list[str]:
        """The old run's files as of now. A run can take hours, in which the user may have changed the folder."""
        files = [name for name in self._old_files if self._guarded.kind(name) is Kind.FILE]
        return [name for name in files if not self._guarded.is_filled_in(name, self._old_record)]


def check_writable(folder: Location, names: Iterable[str], *, overwrite: bool, inputs: Iterable[Location]) -> None:
    """Refuse now what `writing` would refuse later."""
    if folder.exists():
        with writing(folder, names, overwrite=overwrite, inputs=inputs):
            pass


def write_log(folder: Location, text: str) -> Location:
    """A new file under the run folder's private/, with this text."""
    GuardedFolder(folder).check_folder(PRIVATE)
    (folder / PRIVATE).make_private_folder()
    log = folder / PRIVATE / f"error-{datetime.now():%Y%m%d-%H%M%S}-{random_name()[:6]}.log"
    log.write_bytes(text.encode(errors="backslashreplace"))
    return log


@contextmanager
def _sole_use(guarded: GuardedFolder) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(held(guarded, f"{PRIVATE}/lock", wait=False))
        except BlockingIOError:
            raise InputError(
                f"{guarded.root} is in use by another run. Two would spoil each other's files. Wait for that one to "
                "end, or choose another folder with --out."
            ) from None
        yield


def _run_to_replace(guarded: GuardedFolder, overwrite: bool) -> Record:
    """The record of the finished run in the folder. It is empty if there is none."""
    if guarded.kind(RECORD) is not Kind.FILE:
        return {}
    if not overwrite:
        raise InputError(
            f"{guarded.root} already holds a finished run. Writing there would replace it. "
            "Choose another folder with --out, or pass --overwrite."
        )
    return read_record(guarded.root)


def _check_room_for(guarded: GuardedFolder, name: str, old_files: list[str]) -> None:
    is_plain_folder = not posixpath.splitext(name)[1]  # such as model/, which the user's files may share
    if is_plain_folder:
        guarded.check_folder(name)
    else:
        guarded.check_free(name, leaving=old_files)


def _write_parquet(place: Location, table: pd.DataFrame) -> None:
    columns = pa.Table.from_pandas(table, preserve_index=False)
    typed = columns.cast(with_untyped_as_text(columns.schema))
    text_columns = [field.name for field in typed.schema if pa.types.is_string(field.type)]
    with place.create() as stream:
        pq.write_table(typed, stream, use_dictionary=text_columns)
