"""From a user's table to checked notes in Spark, with every row accounted for."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import pandas as pd
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from notestat.errors import InputError
from notestat.inputs.staged import stage_table
from notestat.inputs.table import Table
from notestat.inputs.tables.assembly import assemble, leave_out, without_duplicates
from notestat.inputs.tables.cohort import select_cohort
from notestat.inputs.tables.note_counts import NoteCounts
from notestat.inputs.tables.note_types import count_note_types, showable_types, type_key
from notestat.inputs.tables.notes import open_notes
from notestat.runs.run import Run, flow
from notestat.runs.settings import LabelOptions, NotesOptions
from notestat.runs.staging import check_cluster, session_for, spark_stage, with_days
from notestat.spark.stages.note_counts import count_notes, with_groups
from notestat.spark.transfer import driver, parquet
from notestat.store.location import Location
from notestat.store.run_folder import Record
from notestat.store.stages import Counts

_FILTERS = {"note_type", "since", "until", "drop_duplicates", "date_order"}


@dataclass(frozen=True)
class Notes:
    """The notes that count, with their groups."""

    spark: SparkSession
    frame: DataFrame
    n_notes: int
    fingerprint: object
    census: NoteCounts
    cohort_frame: DataFrame | None
    skipped_lines: dict[str, Counts]


def open_notes_of(settings: NotesOptions, *, may_lack: Collection[str] = (), **also: str | None) -> Table:
    """`may_lack` and `also` are as in `open_notes`."""
    if settings.note_type:
        also["note_type"] = "--note-type chooses notes by their type."
    if settings.since or settings.until:
        also["date"] = "--since and --until choose notes by their date."
    named = {
        "patient_id": settings.patient_col,
        "text": settings.text_col,
        "note_id": settings.note_col,
        "date": settings.date_col,
        "note_type": settings.type_col,
        "encounter_id": settings.encounter_col,
        "codes": getattr(settings, "codes_col", None),
    }
    return open_notes(
        settings.notes, named, encoding=settings.encoding, also=also, may_lack=may_lack, master=settings.master
    )


def locations(*tables: Table | None) -> list[Location]:
    return [table.location for table in tables if table and table.location]


def load_notes(
    run: Run, settings: NotesOptions, notes: Table, cohort: Table | None = None, *, with_note_ids: bool = False
) -> Notes:
    check_cluster(run, settings.master, notes, cohort)
    number_as = "note_id" if with_note_ids and "note_id" not in notes.names else None
    staged = {"notes": stage_table(notes, run.stages, "notes", number_as=number_as)}
    if cohort:
        staged["cohort"] = stage_table(cohort, run.stages, "cohort")
    spark = session_for(run, settings.master, notes, cohort)

    inputs: list[object] = [notes.fingerprint, number_as, settings.model_dump(include=_FILTERS)]
    frame = _filtered(run, settings, notes, assemble(staged["notes"].frame(spark), notes))
    if "line" in notes.names or settings.drop_duplicates:  # these shuffle the text, so they are done only once
        stage = spark_stage(run, "notes", "Gathering the notes", inputs, lambda: frame)
        frame = parquet.read_like(frame, stage.folder)
    cohort_frame = select_cohort(staged["cohort"].frame(spark), cohort) if cohort else None
    inputs.append(cohort and cohort.fingerprint)
    stage = spark_stage(run, "census", "Checking the notes", inputs, lambda: count_notes(frame, cohort_frame))
    case_label = settings.case_label if isinstance(settings, LabelOptions) else None
    census = NoteCounts(driver.collect(stage, "kinds of patient"), notes, cohort).checked(case_label)

    kept = frame.where(F.col("left_out").isNull()).drop("left_out", "n_rows", *([] if with_note_ids else ["note_id"]))
    labels = cohort_frame.dropDuplicates(["patient_id"]) if cohort_frame and census.n_repeated_rows else cohort_frame
    skipped = {role: table.skipped_lines for role, table in staged.items() if table.skipped_lines}
    grouped, n_notes = with_groups(kept, labels, census.groups), census.count("notes", "group >= 0")
    return Notes(spark, grouped, n_notes, [*inputs, with_note_ids, census.groups], census, cohort_frame, skipped)


def note_flows(notes: Notes, **left_out: int) -> Record:
    """`left_out` are those of the notes that count."""
    census = notes.census
    reasons = Counter(census.left_out())
    reasons.update({"not_in_cohort": census.count("notes", "cohort_rows == 0")} if census.cohort else {}, **left_out)
    n_rows, n_notes = census.count("rows"), census.count("notes_read")
    return {
        "layout": census.notes.layout,
        **({"rows": flow(n_rows, further_lines=n_rows - n_notes)} if "line" in census.notes.names else {}),
        "notes": flow(n_notes, **reasons),
        "copies": {name: census.count(name, "group >= 0") for name in ("repeats", "shared")},
        "skipped_lines": notes.skipped_lines,
    }


def patient_flows(notes: Notes, **left_out: int) -> Record:
    """`left_out` are those of the patients who have notes that count, and are in the cohort."""
    census = notes.census
    n_read, n_emptied = (census.count("patients", f"is_read and has_id{more}") for more in ("", " and notes == 0"))
    emptied = {"no_notes_left": n_emptied} if n_emptied else {}
    if census.cohort is None:
        return {"patients": flow(n_read, **emptied, **left_out)}
    n_outside = census.count("patients", "notes > 0 and cohort_rows == 0")
    n_without = census.count("patients", "notes == 0 and cohort_rows > 0")
    return {
        "patients": flow(n_read, **emptied, not_in_cohort=n_outside, **left_out),
        "cohort": flow(census.count("cohort_rows"), repeated=census.n_repeated_rows, no_notes=n_without, **left_out),
    }


def note_types(run: Run, notes: DataFrame, inputs: object) -> pd.DataFrame:
    stage = spark_stage(run, "types", "Reading the note types", inputs, lambda: count_note_types(notes))
    return driver.collect(stage, "note types", "Check which column holds the types.")


def _filtered(run: Run, settings: NotesOptions, table: Table, notes: DataFrame) -> DataFrame:
    if settings.note_type:
        types = note_types(run, notes, table.fingerprint)
        keys, wanted = types.note_type.map(type_key), [type_key(name) for name in settings.note_type]
        for name in settings.note_type:
            if not (keys == type_key(name)).any():
                shown = "; ".join(showable_types(types, table).note_type[:20]) or "too rare or too long to show"
                raise InputError(
                    f"No note of {table.shown} has the type {name!r}. Its types are {shown}. Correct --note-type."
                )
        is_wanted = F.coalesce("note_type", F.lit("")).isin(list(types.note_type[keys.isin(wanted)]))
        notes = leave_out(notes, ~is_wanted, "other_type")
    if settings.since or settings.until or (settings.drop_duplicates and "date" in table.names):
        notes = with_days(run, notes, table, settings.date_order)
    if settings.since or settings.until:
        first, last = (
            date.fromisoformat(day).toordinal()
            for day in (settings.since or "0001-01-01", settings.until or "9999-12-31")
        )
        notes = leave_out(notes, F.col("day").isNull(), "no_date")
        notes = leave_out(notes, ~F.col("day").between(first, last), "outside_dates")
    return without_duplicates(notes) if settings.drop_duplicates else notes
