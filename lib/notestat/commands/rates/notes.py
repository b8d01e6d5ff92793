"""The notes of a study, each with the cells that its group, period and covariates come from."""

from dataclasses import replace
from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from notestat.commands.rates.columns import has_no_value
from notestat.commands.rates.settings import AFTER, BEFORE, EVENT, PERIOD, RatesSettings
from notestat.commands.rates.sources import Inputs, Source
from notestat.pipeline.cohort import Sample
from notestat.pipeline.dates import with_days
from notestat.pipeline.notes import Notes, load_notes
from notestat.runs.run import Run

AUTHOR = "author"

_EPOCH = date(1970, 1, 1)


def load_study_notes(run: Run, settings: RatesSettings, inputs: Inputs) -> tuple[Notes, Sample | None]:
    """The notes with the cohort's columns, `author`, `period` and `event`. The last three are null where unknown."""
    notes = load_notes(run, settings, inputs.notes, inputs.cohort, with_note_ids=True)
    run.warn(*notes.counts.warnings(), *inputs.warnings)
    sample = None
    # The sample holds the patients on the driver. It also refuses one who is listed twice, with different values.
    if notes.selection.period or (inputs.cohort and notes.counts.n_repeated_cohort_rows):
        sample = Sample.of(run, notes).before_index_dates(run, settings.date_order)
        notes = sample.notes
    if inputs.cohort is None:
        run.warn_unused("gap_days", "lookback_days", because="there is no --cohort")
    elif settings.index_dates and not notes.selection.period:
        run.warn_unused("index_dates", because="the cohort has no column index_date")

    frame = _with_cohort_columns(notes, inputs)
    no_value = F.lit(None).cast("string")
    columns = {AUTHOR: no_value, PERIOD: no_value, EVENT: no_value}
    if inputs.has_authors:
        columns[AUTHOR] = F.when(~has_no_value(F.col("author_id")), F.col("author_id"))
    if settings.period or settings.event:
        frame = with_days(run, frame, notes.table, settings.date_order, notes.fingerprint)
    if settings.period:
        columns[PERIOD] = _period_of(F.col("day"), settings.period)
    if inputs.event:
        frame = _with_event_days(run, settings, frame, inputs.event, notes.fingerprint)
    if settings.event:
        event_day = F.lit(settings.event_day.toordinal()) if settings.event_day else F.col("event_day")
        columns[EVENT] = F.when(F.col("day") < event_day, BEFORE).when(F.col("day") >= event_day, AFTER)
        columns["is_dated"] = F.col("day").isNotNull()

    fingerprint = [notes.fingerprint, inputs.has_authors, settings.period, settings.event, settings.grouped_by]
    return replace(notes, frame=frame.withColumns(columns), fingerprint=[*fingerprint, settings.adjust]), sample


def _with_cohort_columns(notes: Notes, inputs: Inputs) -> DataFrame:
    sources = [inputs.by, *inputs.covariates, inputs.event]
    columns = [source.column for source in sources if source and source.table is inputs.cohort]
    if not columns or notes.cohort_frame is None:
        return notes.frame
    cohort = notes.cohort_frame.select("patient_id", *columns)
    return notes.frame.join(cohort.distinct() if notes.counts.n_repeated_cohort_rows else cohort, "patient_id")


def _period_of(day: Column, length: str) -> Column:
    """2021, 2021-Q1 or 2021-01, which sort in the order of time."""
    dated = F.date_add(F.lit(_EPOCH), (day - _EPOCH.toordinal()).cast("int"))
    year = F.lpad(F.year(dated).cast("string"), 4, "0")
    if length == "quarter":
        return F.concat(year, F.lit("-Q"), F.quarter(dated).cast("string"))
    if length == "month":
        return F.concat(year, F.lit("-"), F.lpad(F.month(dated).cast("string"), 2, "0"))
    return year


def _with_event_days(run: Run, settings: RatesSettings, frame: DataFrame, event: Source, inputs: object) -> DataFrame:
    """`frame` with `event_day`. The event's dates are read as the notes' are, under that name for a while."""
    renamed = frame.withColumnRenamed("day", "note_day").withColumn("date", F.col(event.column))
    dated = with_days(run, renamed, event.table_with("date"), settings.date_order, [inputs, event.name])
    return dated.withColumnRenamed("day", "event_day").withColumnRenamed("note_day", "day")
