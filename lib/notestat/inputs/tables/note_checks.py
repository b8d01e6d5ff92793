"""What can be wrong with the notes and the cohort, as their counts by patient show it."""

from dataclasses import replace

from notestat.attrition import Exclusion
from notestat.errors import InputError, plural
from notestat.groups import MIN_GROUP_SIZE, Groups
from notestat.inputs.formats.damage import is_few
from notestat.inputs.formats.text_files import MAX_NOTE_BYTES, too_large
from notestat.inputs.table import Table
from notestat.inputs.tables.cohort import group_labels
from notestat.inputs.tables.id_checks import check_joined_ids, no_id_in_common
from notestat.inputs.tables.levels import Grouping, choose_groups, name_levels
from notestat.inputs.tables.note_counts import NoteCounts, no_id


def check_and_group(counts: NoteCounts, case_label: str | None, grouping: Grouping | None = None) -> NoteCounts:
    """`counts` with each row's `group`. Raises InputError where the notes or the cohort cannot be used.

    The groups are cases and controls or, given a `grouping`, the levels of the label.
    """
    _check_notes(counts)
    counts.check_ids()  # first, since rounded ids also look like patients who are listed twice
    if counts.cohort is None:
        return replace(counts, rows=counts.rows.assign(group=0))
    _check_cohort(counts, counts.cohort)
    rows = counts.rows
    n_patients = rows.groupby("label").patients.sum()
    if grouping is None:
        groups = Groups.cases_and_controls(group_labels(n_patients, counts.cohort, case_label))
    else:
        level_of_label = name_levels(n_patients, counts.cohort, grouping)
        rows = rows.assign(level=rows.label.map(level_of_label))
        sizes = rows[rows.notes > 0].groupby("level").patients.sum()
        groups = choose_groups(level_of_label, sizes, counts.cohort, grouping)
    return replace(counts, rows=rows.assign(group=rows.label.map(groups.of_label)), groups=groups)


def check_group_sizes(counts: NoteCounts) -> None:
    """Standard errors need two or more patients in each group."""
    for group, name in enumerate(counts.groups.names):
        n_with_notes = counts.analysed.patients[counts.analysed.group == group].sum()
        if n_with_notes >= MIN_GROUP_SIZE:
            continue
        if counts.cohort is None:
            raise InputError(
                f"All the notes have the same {counts.notes.names['patient_id']!r}. Standard errors come from the "
                "differences between patients, so a single patient gives none. Add patients, or name another column "
                "with --patient-col."
            )
        n_listed = counts.rows.patients[counts.rows.group == group].sum()
        raise InputError(
            f"The {name} group {'has a single patient' if n_with_notes else 'is empty'}: {counts.cohort.shown} lists "
            f"{plural(n_listed, name, name + 's')}, {n_with_notes} with notes. A comparison needs two or more "
            f"patients in each group. Check the column {counts.cohort.names['label']!r}, or leave out --cohort."
        )


def _check_notes(counts: NoteCounts) -> None:
    rows = counts.rows
    table = counts.notes
    n_rows = rows["rows"].sum()
    exclusions = counts.exclusions()
    if table.n_rows not in (None, n_rows):
        raise InputError(
            f"{table.shown} has {table.n_rows:,} rows, but Spark read {n_rows:,}. It has changed, or Spark passes "
            "over some of its files. Write it again as one folder of parts."
        )
    if not n_rows:
        raise InputError(f"{table.shown} has no rows. There is nothing to count. Check the export.")
    n_unjoined = exclusions.get(Exclusion.UNNUMBERED, 0) + exclusions.get(Exclusion.LINES_DIFFER, 0)
    if n_unjoined and not is_few(n_unjoined, rows.notes_read.sum()):
        raise _lines_cannot_be_joined(table)
    if not rows.notes.sum():
        reasons = ", ".join(f"{n:,} {reason.label}" for reason, n in exclusions.items())
        raise InputError(
            f"Every note of {table.shown} is left out: {reasons}. There is nothing to count. Loosen --note-type, "
            "--since or --until, or check the export."
        )
    if rows.longest.max() > MAX_NOTE_BYTES:
        raise too_large(f"A note of {table.shown}")
    if n_without_id := rows.notes[~rows.has_id].sum():
        raise InputError(
            f"{plural(n_without_id, 'note has', 'notes have')} {no_id(table)}. Standard errors are grouped by "
            "patient, so every note needs one. Remove those notes, or name another column with --patient-col."
        )


def _lines_cannot_be_joined(table: Table) -> InputError:
    note_id = table.names.get("note_id", "the note's id")
    numbers = " or ".join(table.names[ours] for ours in ("line", "version") if ours in table.names)
    return InputError(
        f"The lines of {table.shown} cannot be joined into notes: {note_id} is blank, {numbers} is not a number, or "
        f"a {table.names['line']} has two different texts. A note's order and version rest on them. Export those "
        "columns, filled."
    )


def _check_cohort(counts: NoteCounts, cohort: Table) -> None:
    rows = counts.rows
    if n_without_id := rows.cohort_rows[~rows.has_id].sum():
        raise InputError(
            f"{plural(n_without_id, 'row', 'rows')} of {cohort.shown} {'has' if n_without_id == 1 else 'have'} "
            f"{no_id(cohort)}. A label must belong to a patient. Remove those rows."
        )
    if n_with_two_labels := rows.patients[rows.has_two_labels].sum():
        raise InputError(
            f"{plural(n_with_two_labels, 'patient is', 'patients are')} listed twice in {cohort.shown}, with "
            "different labels. Nobody is in two groups. Keep one row for each."
        )
    if not ((rows.notes > 0) & (rows.cohort_rows > 0)).any():
        fact = f"The notes and {cohort.shown} have no id in common, so both groups are empty."
        raise no_id_in_common(fact, check_joined_ids(rows, cohort.shown))
