"""`notestat inspect`."""

import os
import shlex
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import Any

from pyspark.sql import functions as F

from notestat.attrition import Exclusion
from notestat.errors import InputError
from notestat.inputs.columns import same_name
from notestat.inputs.table import Table
from notestat.inputs.tables.note_types import shareable_types
from notestat.pipeline.accounts import note_attrition, patient_attrition, text_account
from notestat.pipeline.dates import with_days
from notestat.pipeline.notes import Notes, load_notes, open_notes_of
from notestat.pipeline.section_shares import section_shares
from notestat.pipeline.sections import given_cues
from notestat.pipeline.selection import note_types
from notestat.pipeline.shares import SampledNotes, marked_for_sample, repeated_text
from notestat.report.data.inspect import DateSpan, InspectRecord, TypeCounts, inspect_summary
from notestat.run_record import RunCounts
from notestat.runs.command import Topic, command
from notestat.runs.result import Result
from notestat.runs.run import Run, start_run
from notestat.runs.settings import CueOptions, NotesOptions, flag
from notestat.runs.staging import spark_stage
from notestat.spark.stages.sentence_sample import PLAIN_COUNTS, describe_text
from notestat.spark.transfer import driver
from notestat.store.location import Location
from notestat.store.stages import Stage
from notestat.text.assertions import CueRules
from notestat.text.tokenizer import TokenRules
from notestat.text.troubles import Trouble, trouble_warnings

_OPTIONAL_COLUMNS = ("date", "note_type", "encounter_id")
_MAX_TYPES_SHOWN = 15


class InspectSettings(CueOptions, NotesOptions):
    not_offered = ("out", "overwrite", "seed")


@dataclass(frozen=True, repr=False, eq=False)
class InspectResult(Result):
    """All that was found is in `record`."""

    record: InspectRecord

    def summary(self) -> str:
        return inspect_summary(self.record)


@command(InspectSettings, Topic.DATA, is_step=False)
def inspect(settings: InspectSettings) -> InspectResult:
    """Take a quick look at notes before a long run. It shows no note text."""
    table = open_notes_of(settings, also=dict.fromkeys(_OPTIONAL_COLUMNS))
    cues = given_cues(settings)
    with start_run(settings, InspectResult) as run:
        notes = load_notes(run, settings, table)
        run.warn(*notes.counts.warnings())
        text = _read_text(run, notes, cues)
        plain_counts = {name: driver.column_total(text, name) for name in PLAIN_COUNTS}
        counts = note_attrition(notes, {Exclusion.EMPTY: plain_counts["empty"]})
        counts |= text_account(notes, plain_counts)
        run.warn(*trouble_warnings(counts.get("text", {})))
        counts |= patient_attrition(notes)
        counts["repeated_text"] = repeated_text([SampledNotes(notes, text)], settings.min_cell_size)
        dates = _date_span(run, settings, notes) if "date" in table.names else None
        types = _type_counts(run, notes) if "note_type" in table.names else None
        settled = settings.model_copy(update=settling_options(table, counts))
        record = InspectRecord(
            **run.base_record("inspect"),
            source=table.shown,
            columns=table.names,
            unused_columns=list(table.unused_columns),
            n_unused_columns=table.n_unused_columns,
            counts=counts,
            spread=notes.counts.spreads()[0],
            longest_note_bytes=int(notes.counts.rows.longest.max()),
            dates=dates,
            note_types=types,
            sections=section_shares(text, settings.min_cell_size, is_estimate=counts["repeated_text"]["is_estimate"]),
            next=_next_command(settled, has_types="note_type" in table.names),
        )
        return run.finish(InspectResult, record)


def _read_text(run: Run, notes: Notes, cues: CueRules) -> Stage:
    """The one pass over the text. Sentences are compared as the default tokenizer reads them."""
    described = describe_text(marked_for_sample(notes), TokenRules(), cues)
    return spark_stage(run, "text", "Reading the text", [notes.fingerprint, cues], lambda: described, packed=True)


def _date_span(run: Run, settings: InspectSettings, notes: Notes) -> DateSpan | None:
    """None, with a warning, for dates that cannot be read: they stop no command that does not need them."""
    try:
        dated = with_days(run, notes.frame, notes.table, settings.date_order, notes.fingerprint)
    except InputError as error:
        run.warn(str(error))
        return None
    totals = [F.min("day").alias("first_day"), F.max("day").alias("last_day"), F.count("day").alias("n_dated")]
    stage = spark_stage(run, "span", "", [notes.fingerprint, settings.date_order], lambda: dated.agg(*totals))
    span = driver.collect(stage, "spans").iloc[0]
    n_undated = notes.n_notes - int(span.n_dated)
    if not span.n_dated:
        return DateSpan(first=None, last=None, undated=n_undated)
    return DateSpan(first=_iso_date(span.first_day), last=_iso_date(span.last_day), undated=n_undated)


def _iso_date(day: float) -> str:
    return date.fromordinal(int(day)).isoformat()


def _type_counts(run: Run, notes: Notes) -> TypeCounts:
    types = note_types(run, notes.frame, notes.fingerprint)
    commonest = shareable_types(types, run.settings.min_cell_size).head(_MAX_TYPES_SHOWN)
    n_notes = {row.note_type: int(row.n_notes) for row in commonest.itertuples()}
    return TypeCounts(shown=n_notes, other_notes=notes.n_notes - sum(n_notes.values()))


def settling_options(table: Table, counts: RunCounts) -> dict[str, str]:
    """The likelier answer to each question that a warning about the text leaves open."""
    troubles = counts.get("text", {})
    options = {}
    if n_doubtful := troubles.get(Trouble.DOUBTFUL_BACKSLASHES):
        # An export escapes every line break, while few clinicians write a backslash.
        is_escaped = Trouble.ESCAPED_BREAKS in troubles or 2 * n_doubtful > counts["notes"]["read"]
        options["backslashes"] = "escapes" if is_escaped else "text"
    if Trouble.RTF_INCOMPLETE in troubles and table.has_column("LINE") and "note_id" not in table.names:
        # The id that stands just before LINE is taken to be what LINE counts within.
        key = next((one for one, following in pairwise(table.header) if same_name(following, "LINE")), "")
        if key in table.unused_columns and key.upper().endswith("ID"):
            options["note_col"] = key
    return options


def _next_command(settings: InspectSettings, *, has_types: bool) -> str:
    """`pmi` on the same notes: a command line, or a Python call for a DataFrame."""
    options = _options_for_pmi(settings, has_types)
    if not isinstance(settings.notes, str | os.PathLike):
        keywords = [f"{name}={value!r}" for name, value in options.items()]
        return f"notestat.pmi({', '.join(['notes', *keywords])})"

    words = ["notestat", "pmi", str(Location.parse(settings.notes))]
    for name, given in options.items():
        values = given if isinstance(given, list) else [given]
        for value in values:
            words += _as_arguments(name, value if isinstance(value, bool) else str(value))
    return shlex.join([*words, "--out", "runs/pmi"])


def _options_for_pmi(settings: InspectSettings, has_types: bool) -> dict[str, Any]:
    """The options that the user gave, but for those of which `pmi` would warn that they have no effect."""
    left_out = {"notes", "quiet", "master", "debug", "encounter_col", "cues"}  # a master's URL can hold a token
    if not (has_types or settings.since or settings.until):
        left_out.update(["date_col", "date_order"])
    return settings.model_dump(exclude_defaults=True, exclude=left_out)


def _as_arguments(name: str, value: str | bool) -> list[str]:
    if isinstance(value, bool):
        return [flag(name)]
    if value.startswith("-"):  # on its own it would be taken for a flag
        return [f"{flag(name)}={value}"]
    return [flag(name), value]
