"""Which notes count. Every choice of whole notes in a `NoteSelection` is applied here, and in this order:

the type, the calendar dates, the period before the index date, and last the duplicates among the notes that are left.
A note that does not count stays, with the reason in `left_out`, so that it can be counted.
"""

from datetime import date

import pandas as pd
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from notestat.attrition import Exclusion
from notestat.errors import InputError
from notestat.inputs.dates import DateOrder
from notestat.inputs.table import Table
from notestat.inputs.tables.assembly import leave_out
from notestat.inputs.tables.note_types import count_note_types, shareable_types
from notestat.note_selection import NoteSelection, type_key
from notestat.pipeline.dates import with_days
from notestat.runs.run import Run
from notestat.runs.staging import spark_stage
from notestat.spark.transfer import driver

# Why `select_in_period` can leave out a note.
PERIOD_EXCLUSIONS = (Exclusion.NO_DATE, Exclusion.TOO_LATE, Exclusion.TOO_EARLY, Exclusion.DUPLICATE)

_MAX_TYPES_OFFERED = 20


def select_notes(
    run: Run, notes: DataFrame, table: Table, selection: NoteSelection, date_order: DateOrder | None
) -> DataFrame:
    """`notes` with `left_out` set by all that needs no index date. With a period, `select_in_period` goes on."""
    if selection.types:
        notes = _of_types(run, notes, table, selection.types)
    has_date_range = selection.since or selection.until
    drops_duplicates_now = selection.drop_duplicates and selection.period is None
    needs_order = drops_duplicates_now or selection.copies == "once"
    has_dates = "date" in table.names and "date" not in table.only_describing
    if has_date_range or (needs_order and has_dates):
        notes = with_days(run, notes, table, date_order)
    if has_date_range:
        notes = _between(notes, selection.since or date.min, selection.until or date.max)
    return _without_duplicates(notes) if drops_duplicates_now else notes


def select_in_period(notes: DataFrame, selection: NoteSelection) -> DataFrame:
    """`notes`, which have a `day` and their patient's `index_day`, with `left_out` set by the rest of `selection`."""
    period = selection.period
    assert period
    days_before = F.col("index_day") - F.col("day")
    notes = notes.withColumn("left_out", F.lit(None).cast("string"))
    notes = leave_out(notes, days_before.isNull(), Exclusion.NO_DATE)
    notes = leave_out(notes, days_before <= period.gap_days, Exclusion.TOO_LATE)
    if period.lookback_days is not None:
        notes = leave_out(notes, days_before > period.lookback_days, Exclusion.TOO_EARLY)
    return _without_duplicates(notes) if selection.drop_duplicates else notes


def note_types(run: Run, notes: DataFrame, inputs: object) -> pd.DataFrame:
    """Each `note_type` with its `n_notes` and `n_patients`. `inputs` is the fingerprint of `notes`."""
    stage = spark_stage(run, "types", "Reading the note types", inputs, lambda: count_note_types(notes))
    return driver.collect(stage, "note types", "Check which column holds the types.")


def choosable_types(run: Run, notes: DataFrame, table: Table) -> pd.DataFrame:
    """As `note_types`, but a note that has a class is counted under that too."""
    if "note_class" not in table.names:
        return note_types(run, notes, table.fingerprint)
    either = F.explode(F.array_distinct(F.array("note_type", F.coalesce("note_class", "note_type"))))
    return note_types(run, notes.select("patient_id", either.alias("note_type")), [table.fingerprint, "with classes"])


def _of_types(run: Run, notes: DataFrame, table: Table, wanted: tuple[str, ...]) -> DataFrame:
    types = choosable_types(run, notes, table)
    keys = types.note_type.map(type_key)
    for name in wanted:
        if not (keys == type_key(name)).any():
            shareable = shareable_types(types, run.settings.min_cell_size).note_type[:_MAX_TYPES_OFFERED]
            offer = "; ".join(shareable) or "too rare or too long to show"
            raise InputError(
                f"No note of {table.shown} has the type {name!r}. Its types are {offer}. Correct --note-type."
            )
    spellings = list(types.note_type[keys.isin([type_key(name) for name in wanted])])
    is_wanted = F.coalesce("note_type", F.lit("")).isin(spellings)
    if "note_class" in table.names:
        is_wanted |= F.coalesce(F.col("note_class").isin(spellings), F.lit(False))
    return leave_out(notes, ~is_wanted, Exclusion.OTHER_TYPE)


def _between(notes: DataFrame, first: date, last: date) -> DataFrame:
    day = F.col("day")
    notes = leave_out(notes, day.isNull(), Exclusion.NO_DATE)
    return leave_out(notes, ~day.between(first.toordinal(), last.toordinal()), Exclusion.OUTSIDE_DATES)


def _without_duplicates(notes: DataFrame) -> DataFrame:
    """Of a patient's notes that still count and have one text, the earliest stays."""
    earliest_first = [F.col(name).asc_nulls_last() for name in ("day", "note_id") if name in notes.columns]
    copies = Window.partitionBy("patient_id", "left_out", F.xxhash64("text")).orderBy(*earliest_first or [F.lit(0)])
    is_later_copy = F.row_number().over(copies) > 1
    has_text = F.col("text").rlike(r"(?U)\S")
    return leave_out(notes, is_later_copy & has_text, Exclusion.DUPLICATE)
