"""`notestat inspect`."""

import os
import shlex
from dataclasses import dataclass
from datetime import date
from typing import ClassVar

from pyspark.sql import functions as F

from notestat.attrition import Exclusion
from notestat.errors import InputError
from notestat.inputs.tables.note_types import shareable_types
from notestat.pipeline import accounts
from notestat.pipeline import notes as intake
from notestat.pipeline.dates import with_days
from notestat.pipeline.selection import note_types
from notestat.report.data.summary import inspect_summary
from notestat.runs.command import Topic, command
from notestat.runs.result import Result
from notestat.runs.run import Run, start_run_old
from notestat.runs.settings import NotesOptions, flag
from notestat.runs.staging import spark_stage
from notestat.spark.transfer import driver
from notestat.store.location import Location
from notestat.store.run_folder import Record

_MAX_TYPES = 15


class InspectSettings(NotesOptions):
    not_offered: ClassVar = ("out", "overwrite", "seed")


@dataclass(frozen=True, repr=False, eq=False)
class InspectResult(Result):
    """All that was found is in `record`."""

    def summary(self) -> str:
        return inspect_summary(self.record)


@command(InspectSettings, Topic.DATA, is_step=False)
def inspect(settings: InspectSettings) -> InspectResult:
    """Take a quick look at notes before a long run. It shows no note text."""
    table = intake.open_notes_of(settings, also=dict.fromkeys(["date", "note_type", "encounter_id"]))
    with start_run_old(settings, []) as run:
        notes = intake.load_notes(run, settings, table)
        census = notes.counts
        dates, doubts = _dates(run, settings, notes)
        record = run.record(
            "inspect",
            source=table.shown,
            columns=table.names,
            counts=accounts.note_attrition(notes, {Exclusion.EMPTY: census.rows.blank.sum()})
            | accounts.patient_attrition(notes),
            spread=census.spreads()[0],
            longest_note_bytes=int(census.rows.longest.max()),
            dates=dates,
            note_types=_types(run, notes) if "note_type" in table.names else None,
            warnings=census.warnings() + doubts,
            next=_next_command(settings),
        )
        return InspectResult(str(run.writer.folder), run.writer.finish(record))


def _dates(run: Run, settings: NotesOptions, notes: intake.Notes) -> tuple[Record | None, list[str]]:
    """Dates that cannot be read are worth knowing of, and stop no command that does not need them."""
    if "date" not in notes.table.names:
        return None, []
    try:
        dated = with_days(run, notes.frame, notes.table, settings.date_order, notes.fingerprint)
    except InputError as error:
        return None, [str(error)]
    ends = [F.min("day").alias("first"), F.max("day").alias("last"), F.count("day").alias("n")]
    stage = spark_stage(run, "span", "", [notes.fingerprint, settings.date_order], lambda: dated.agg(*ends))
    found = driver.collect(stage, "spans").iloc[0]
    span = {end: date.fromordinal(int(found[end])).isoformat() if found["n"] else None for end in ("first", "last")}
    return span | {"undated": notes.n_notes - int(found["n"])}, []


def _types(run: Run, notes: intake.Notes) -> Record:
    types = note_types(run, notes.frame, notes.fingerprint)
    shown = shareable_types(types, run.settings.min_cell_size)[:_MAX_TYPES]
    counts = dict(zip(shown.note_type, map(int, shown.n_notes), strict=True))
    return {"shown": counts, "other_notes": notes.n_notes - sum(counts.values())}


def _next_command(settings: InspectSettings) -> str:
    given = settings.model_dump(exclude_defaults=True, exclude={"notes", "quiet", "master", "debug"})
    if not isinstance(settings.notes, str | os.PathLike):
        return f"notestat.pmi({', '.join(['notes', *(f'{name}={value!r}' for name, value in given.items())])})"
    words = ["notestat", "pmi", str(Location.parse(settings.notes))]
    for name, value in given.items():
        for each in value if isinstance(value, list) else [value]:
            words += [flag(name)] if each is True else [flag(name), each]
    return shlex.join([*words, "--out", "runs/pmi"])
