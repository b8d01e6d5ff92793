"""`notestat mentions`."""

from dataclasses import dataclass, replace
from typing import Annotated, cast

import pandas as pd
from pydantic import Field
from pyspark.sql import DataFrame

from notestat.groups import Groups
from notestat.inputs.table import Table
from notestat.pipeline.accounts import patient_attrition
from notestat.pipeline.cohort import Sample, open_sample
from notestat.pipeline.groups import list_patients, warn_of_patients_in_no_group
from notestat.pipeline.mention_counts import PATIENTS_FILE, MentionCounts, count_mentions, write_patients
from notestat.pipeline.mentions import MENTIONS_FILE, Mentions, find_mentions, write_mentions
from notestat.pipeline.notes import Notes, load_notes, open_notes_of
from notestat.pipeline.review import PPV, REVIEW_FILES, review_mentions
from notestat.pipeline.review_files import ReviewRequest, open_review
from notestat.pipeline.terms import ListedTerms, terms_of
from notestat.report.contents import Report
from notestat.report.mentions.page import mentions_report
from notestat.report.mentions.record import MentionsRecord
from notestat.report.mentions.summary import mentions_summary
from notestat.runs.command import Topic, command
from notestat.runs.group_options import GroupOptions
from notestat.runs.options import ColumnName, Names, TableGiven
from notestat.runs.result import Result, Stored
from notestat.runs.review_options import ReviewOptions
from notestat.runs.run import Run, start_run
from notestat.runs.settings import PeriodOptions
from notestat.runs.term_options import TermOptions
from notestat.spark.session.current import get_session
from notestat.spark.stages.mention_rows import MENTION_ROWS
from notestat.spark.transfer import parquet
from notestat.store.location import Location
from notestat.store.run_folder import REPORT, locate, read_table


class MentionsSettings(TermOptions, ReviewOptions, GroupOptions, PeriodOptions):
    not_offered = ("adjust", "decimal", "reference")

    cohort: TableGiven = Field(
        None, description="A table of the patients to count. Its labels, or the column of --by, give groups."
    )
    by: ColumnName | None = Field(None, description="A column of the cohort whose levels are the groups.")
    categorical: Names = Field([], description="The column of --by, if its numbers are codes.")
    index_dates: bool = Field(False, description="Use only the notes before each patient's index date in the cohort.")


@dataclass(frozen=True, repr=False, eq=False)
class MentionsResult(Result):
    """The counts, in which a null is a hidden cell. `groups` is None without groups, and `ppv` without `reviewed`.

    `mentions` grows with the notes, so it is a Spark DataFrame. It, `patients` and `term_counts` are private, and are
    None for a folder that was shared without `private/`.
    """

    record: MentionsRecord
    concepts: Annotated[pd.DataFrame, Stored("concepts.parquet")]
    terms: Annotated[pd.DataFrame, Stored("terms.parquet")]
    sections: Annotated[pd.DataFrame, Stored("sections.parquet")]
    groups: Annotated[pd.DataFrame | None, Stored("groups.parquet")]
    unmatched: Annotated[pd.DataFrame, Stored("unmatched.parquet")]
    ppv: Annotated[pd.DataFrame | None, Stored(PPV)]
    term_counts: Annotated[pd.DataFrame | None, Stored("private/term_counts.parquet")]
    _mentions: Annotated[Location | None, Stored(MENTIONS_FILE, read=locate)]
    _patients: Annotated[Location | None, Stored(PATIENTS_FILE, read=locate)]

    _other_files = (REPORT, *REVIEW_FILES)

    @property
    def mentions(self) -> DataFrame | None:
        return parquet.read(get_session(), self._mentions, MENTION_ROWS) if self._mentions else None

    @property
    def patients(self) -> pd.DataFrame | None:
        return read_table(Location.parse(self.folder), dict(self.record), PATIENTS_FILE)

    def summary(self) -> str:
        return mentions_summary(self.record, self.folder, self._tables())

    def _report(self) -> Report:
        return mentions_report(self.record, self._tables())


def open_inputs(settings: MentionsSettings) -> tuple[ListedTerms, ReviewRequest | None, Table, Table | None]:
    """The terms, any review, the notes and any cohort, which needs no labels unless an option speaks of them."""
    listed = terms_of(settings)
    request = open_review(settings, listed.terms)
    if settings.cohort is None:
        return listed, request, open_notes_of(settings), None
    needs_label = bool(settings.changed("by", "label_col", "case_label"))
    return listed, request, *open_sample(settings, needs_label=needs_label)


@command(MentionsSettings, Topic.TERMS, check=open_inputs)
def mentions(settings: MentionsSettings) -> MentionsResult:
    """Find listed terms in the notes, and tell which mentions are affirmed, negated, uncertain or of the family."""
    listed, request, table, cohort = open_inputs(settings)
    with start_run(settings, MentionsResult) as run:
        notes, sample = _load_sample(run, settings, table, cohort)
        found = find_mentions(run, notes, listed, finds_copies=False, lists_mentions=request is not None)
        review = review_mentions(run, request, found)
        write_mentions(run, found)
        counts = count_mentions(run, found)
        write_patients(run, found, counts)
        record = _record(run, found, counts, sample)
        if review.record:
            record["review"] = review.record
        return run.finish(MentionsResult, record, counts.tables | {"term_counts": counts.by_term, "ppv": review.ppv})


def _load_sample(
    run: Run, settings: MentionsSettings, table: Table, cohort: Table | None
) -> tuple[Notes, Sample | None]:
    notes = load_notes(run, settings, table, cohort, with_note_ids=True)
    run.warn(*notes.counts.warnings())
    if cohort is None:
        run.warn_unused("gap_days", "lookback_days", because="there is no --cohort")
    sample = list_patients(run, settings, notes)
    if sample:
        notes = sample.notes
    warn_of_patients_in_no_group(run, settings, notes, sample)
    if cohort and "label" not in cohort.names:
        notes = replace(notes, groups=Groups())
    return notes, sample


def _record(run: Run, found: Mentions, counts: MentionCounts, sample: Sample | None) -> MentionsRecord:
    record = cast(MentionsRecord, run.base_record("mentions"))
    record["counts"] = found.attrition(sample.notes_left_out if sample else {})
    record["counts"] |= patient_attrition(found.notes, sample.patients_left_out if sample else {})
    record["mentions"] = counts.record
    if found.notes.selection.period:
        record["period"] = found.notes.selection.period.model_dump()
    return record
