"""`notestat inspect`."""

import os
import shlex
from dataclasses import dataclass
from datetime import date
from typing import ClassVar

from pyspark.sql import functions as F

from notestat.errors import InputError
from notestat.inputs.tables.note_types import showable_types
from notestat.pipeline import notes as intake
from notestat.report.data.summary import inspect_summary
from notestat.runs.command import command, flag
from notestat.runs.run import Result, Run, start_run
from notestat.runs.settings import NotesOptions
from notestat.runs.staging import spark_stage, with_days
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


@command(InspectSettings)
def inspect(settings: InspectSettings) -> InspectResult:
    """Take a quick look at notes before a long run. It shows no note text."""
    table = intake.open_notes_of(settings, date=None, note_type=None, encounter_id=None)
    with start_run(settings, []) as run:
        notes = intake.load_notes(run, settings, table)
        census = notes.census
        dates, doubts = _dates(run, settings, notes)
        record = run.record(
            "inspect",
            source=table.shown,
            columns=table.names,
            counts=intake.note_flows(notes, empty=census.count("blank")) | intake.patient_flows(notes),
            spread=census.spread(0),
            longest_note_bytes=int(census.kinds.longest.max()),
            dates=dates,
            note_types=_types(run, notes) if "note_type" in table.names else None,
            warnings=census.warnings() + doubts,
            next=_next_command(settings),
        )
        return InspectResult(str(run.writer.folder), run.writer.finish(record))


def _dates(run: Run, settings: NotesOptions, notes: intake.Notes) -> tuple[Record | None, list[str]]:
    """Dates that cannot be read are worth knowing of, and stop no command that does not need them."""
    if "date" not in notes.census.notes.names:
        return None, []
    try:
        dated = with_days(run, notes.frame, notes.census.notes, settings.date_order, notes.fingerprint)
    except InputError as error:
        return None, [str(error)]
    ends = [F.min("day").alias("first"), F.max("day").alias("last"), F.count("day").alias("n")]
    stage = spark_stage(run, "span", "", [notes.fingerprint, settings.date_order], lambda: dated.agg(*ends))
    found = driver.collect(stage, "spans").iloc[0]
    span = {end: date.fromordinal(int(found[end])).isoformat() if found["n"] else None for end in ("first", "last")}
    return span | {"undated": notes.n_notes - int(found["n"])}, []


def _types(run: Run, notes: intake.Notes) -> Record:
    types = intake.note_types(run, notes.frame, notes.fingerprint)
    shown = showable_types(types, notes.census.notes)[:_MAX_TYPES]
    counts = dict(zip(shown.note_type, map(int, shown.n_notes), strict=True))
    return {"shown": counts, "other_notes": notes.n_notes - sum(counts.values())}


def _next_command(settings: InspectSettings) -> str:
    given = settings.model_dump(exclude_defaults=True, exclude={"notes", "quiet", "master"})
    if not isinstance(settings.notes, str | os.PathLike):
        return f"notestat.pmi({', '.join(['notes', *(f'{name}={value!r}' for name, value in given.items())])})"
    words = ["notestat", "pmi", str(Location.parse(settings.notes))]
    for name, value in given.items():
        for each in value if isinstance(value, list) else [value]:
            words += [flag(name)] if each is True else [flag(name), each]
    return shlex.join([*words, "--out", "runs/pmi"])
