"""The note counts by patient: who is in the notes and in the cohort, with how many notes."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from notestat.attrition import NOTE_EXCLUSIONS, Exclusion
from notestat.errors import plural
from notestat.groups import Groups
from notestat.inputs.table import Table
from notestat.inputs.tables.id_checks import check_joined_ids, check_note_ids
from notestat.inputs.tables.source_warnings import source_warnings
from notestat.run_record import Spread


@dataclass(frozen=True)
class NoteCounts:
    # As `count_notes` gives them: a row stands for some `patients` who are alike, and has their totals.
    # `check_and_group` adds `group`, which is NaN for those in none, and with --by their `level`, if they have one.
    rows: pd.DataFrame
    notes: Table
    cohort: Table | None
    groups: Groups = field(default_factory=Groups)

    @property
    def analysed(self) -> pd.DataFrame:
        """The rows of the patients who are in a group and have notes that count."""
        return self.rows[self.rows.group.notna() & (self.rows.notes > 0)]

    @property
    def outside_cohort(self) -> pd.DataFrame:
        """The rows of the patients who have notes that count, and are not in the cohort."""
        return self.rows[(self.rows.cohort_rows == 0) & (self.rows.notes > 0)]

    def in_no_group(self, unit: Literal["notes", "patients"]) -> dict[Exclusion, int]:
        """How many `unit` of the cohort's patients with notes --by leaves out, for each reason that occurs."""
        if "level" not in self.rows:
            return {}
        rows = self.rows[(self.rows.cohort_rows > 0) & (self.rows.notes > 0) & self.rows.group.isna()]
        totals = {
            Exclusion.NO_LEVEL: int(rows[unit][rows.level.isna()].sum()),
            Exclusion.SMALL_GROUP: int(rows[unit][rows.level.notna()].sum()),
        }
        return {reason: n for reason, n in totals.items() if n}

    @property
    def n_repeated_cohort_rows(self) -> int:
        n_listed = self.rows.patients[self.rows.cohort_rows > 0].sum()
        return int(self.rows.cohort_rows.sum() - n_listed)

    def exclusions(self) -> dict[Exclusion, int]:
        """How many notes were left out, for each reason that occurs."""
        totals = {reason: int(self.rows[reason.value].sum()) for reason in NOTE_EXCLUSIONS}
        return {reason: n for reason, n in totals.items() if n}

    def spreads(self) -> list[Spread]:
        """One for each group that has notes."""
        return [spread_of(rows.groupby("notes_each").patients.sum()) for _, rows in self.analysed.groupby("group")]

    def check_ids(self) -> list[str]:
        """Warnings of ids that were taken for numbers. Raises InputError where patients are merged or split."""
        warnings = check_note_ids(self.rows, self.notes.shown)
        if self.cohort:
            warnings += check_joined_ids(self.rows, self.cohort.shown)
        return warnings

    def warnings(self, copies_harm: str | None = "makes the standard errors too small") -> list[str]:
        """`copies_harm` says what a text under several patients does to this command's results, if anything."""
        warnings = []
        if self.notes.is_synthetic:
            warnings.append("These notes are synthetic. They say nothing about real patients.")
        warnings += self.check_ids()
        if n_doubtful := self.analysed.notes[self.analysed.is_doubtful].sum():
            warnings.append(
                f"{plural(n_doubtful, 'note has', 'notes have')} an id that reads like a mark for a missing value. "
                "Ids are text, so each such mark counts as one patient. If the ids are missing, remove those notes."
            )
        n_shared = self.analysed.shared.sum()
        if copies_harm and n_shared:
            warnings.append(
                f"{n_shared:,} notes have a text that another patient has too. Patients are taken to be independent, "
                f"so this {copies_harm}. Unless they are short standard phrases, remove the copies."
            )
        if n_by_url := self.exclusions().get(Exclusion.ONLY_URL):
            warnings.append(
                f"{plural(n_by_url, 'note is', 'notes are')} given only by a url, which notestat never fetches. "
                "To use them, export the attachments inline."
            )
        return [*warnings, *source_warnings(self.notes, self.exclusions())]


def spread_of(n_patients: pd.Series) -> Spread:
    """How unevenly notes lie among patients. `n_patients` counts them by their number of notes, in rising order."""
    n_notes = n_patients.index.to_numpy()
    running_total = n_patients.cumsum().to_numpy()
    total = running_total[-1]
    middle_ranks = [(total + 1) // 2, total // 2 + 1]
    in_top_tenth = np.clip(running_total - 0.9 * total, 0, n_patients)
    return Spread(
        median_notes=float(n_notes[np.searchsorted(running_total, middle_ranks)].mean()),
        most_notes=int(n_notes[-1]),
        top_tenth_share=float(in_top_tenth @ n_notes / (n_patients @ n_notes)),
    )


def no_id(table: Table) -> str:
    """The words for what a row with no patient has, for a message."""
    no_value = f"no value in {table.names['patient_id']!r}"
    if pa.types.is_floating(table.schema.field("patient_id").type):
        return f"{no_value}, or a number that is fractional or too large to be exact (store ids as text)"
    return no_value
