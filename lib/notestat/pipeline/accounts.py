"""The attrition of notes and patients, for run.json's `counts`."""

from collections import Counter
from collections.abc import Mapping

from notestat.attrition import Exclusion, ExclusionCounts, attrition
from notestat.pipeline.notes import Notes
from notestat.run_record import Copies, RunCounts
from notestat.text.troubles import troubles_among


def note_attrition(notes: Notes, *exclusions: ExclusionCounts) -> RunCounts:
    """What became of the notes that were read. `exclusions` are those of later steps."""
    counts = notes.counts
    n_rows = counts.rows["rows"].sum()
    n_notes = counts.rows.notes_read.sum()
    outside_cohort = {Exclusion.NOT_IN_COHORT: counts.outside_cohort.notes.sum()} if counts.cohort else {}
    # With a period, duplicates are dropped after they were counted.
    n_repeats = 0 if notes.selection.drop_duplicates else int(counts.analysed.repeats.sum())

    account = RunCounts(layout=notes.table.layout)
    if "line" in notes.table.names:
        account["rows"] = attrition(n_rows, {Exclusion.FURTHER_LINES: n_rows - n_notes})
    account["notes"] = attrition(n_notes, counts.exclusions(), outside_cohort, counts.in_no_group("notes"), *exclusions)
    account["copies"] = Copies(repeats=n_repeats, shared=int(counts.analysed.shared.sum()))
    account["skipped_lines"] = notes.skipped_lines
    return account


def text_account(notes: Notes, plain_counts: Mapping[str, int]) -> RunCounts:
    """What the export had done to the text. `plain_counts` has the `TEXT_COUNTS` of a pass over it."""
    account = RunCounts(markup=plain_counts["markup"])
    if troubles := troubles_among(Counter(notes.text_troubles) + Counter(plain_counts)):
        account["text"] = troubles
    return account


def patient_attrition(notes: Notes, *exclusions: ExclusionCounts) -> RunCounts:
    """What became of the patients, and of the cohort's rows. `exclusions` are those of later steps."""
    counts = notes.counts
    rows = counts.rows
    in_notes = rows[rows.is_read & rows.has_id]
    n_emptied = in_notes.patients[in_notes.notes == 0].sum()
    emptied = {Exclusion.NO_NOTES_LEFT: n_emptied} if n_emptied else {}
    if counts.cohort is None:
        return RunCounts(patients=attrition(in_notes.patients.sum(), emptied, *exclusions))

    outside_cohort = {Exclusion.NOT_IN_COHORT: counts.outside_cohort.patients.sum()}
    in_no_group = counts.in_no_group("patients")
    unused_rows = {
        Exclusion.REPEATED: counts.n_repeated_cohort_rows,
        Exclusion.NO_NOTES: rows.patients[(rows.notes == 0) & (rows.cohort_rows > 0)].sum(),
    }
    account = RunCounts(
        patients=attrition(in_notes.patients.sum(), emptied, outside_cohort, in_no_group, *exclusions),
        cohort=attrition(rows.cohort_rows.sum(), unused_rows, in_no_group, *exclusions),
    )
    if counts.cohort.n_unused_columns:
        n_hidden = counts.cohort.n_unused_columns - len(counts.cohort.unused_columns)
        hidden = [f"({n_hidden:,} not shown)"] if n_hidden else []
        account["unused_cohort_columns"] = [*counts.cohort.unused_columns, *hidden]
    return account
