"""What the census of ids says about the notes and the cohort, and what is wrong with them."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from notestat.errors import InputError, plural
from notestat.inputs.formats.text_files import LARGEST_NOTE, too_large
from notestat.inputs.table import Table
from notestat.inputs.tables.cohort import group_labels
from notestat.schema import COHORT_GROUPS, LEFT_OUT, ONE_GROUP


@dataclass(frozen=True)
class NoteCounts:
    kinds: pd.DataFrame  # as `count_notes` gives them, and once checked with a `group`: NaN outside the cohort
    notes: Table
    cohort: Table | None
    groups: dict[str, int] = field(default_factory=dict)  # by label

    @property
    def group_names(self) -> tuple[str, ...]:
        return COHORT_GROUPS if self.cohort else ONE_GROUP

    @property
    def n_repeated_rows(self) -> int:
        return self.count("cohort_rows") - self.count("patients", "cohort_rows > 0")

    def count(self, what: str, where: str = "patients > 0") -> int:
        return int(self.kinds.query(where, engine="python")[what].sum())

    def left_out(self) -> dict[str, int]:
        return {reason: self.count(reason) for reason in LEFT_OUT if self.count(reason)}

    def spread(self, group: int) -> dict[str, float]:
        kinds = self.kinds.query(f"notes > 0 and group == {group}", engine="python")
        return spread_of(kinds.groupby("notes_each").patients.sum())

    def warnings(self, copies_harm: str | None = "makes the standard errors too small") -> list[str]:
        warnings = (
            ["These notes are synthetic. They say nothing about real patients."] if self.notes.is_synthetic else []
        )
        if doubtful := self.count("notes", "is_doubtful and group >= 0"):
            warnings.append(
                f"{plural(doubtful, 'note has', 'notes have')} an id that reads like a mark for a missing value. Ids "
                "are text, so each such mark counts as one patient. If the ids are missing, remove those notes."
            )
        if copies_harm and (shared := self.count("shared", "group >= 0")):
            warnings.append(
                f"{shared:,} notes have a text that another patient has too. Patients are taken to be independent, so "
                f"this {copies_harm}. Unless they are short standard phrases, remove the copies."
            )
        if by_url := self.count("only_url"):
            warnings.append(
                f"{plural(by_url, 'note is', 'notes are')} given only by a url, which notestat never fetches. "
                "To use them, export the attachments inline."
            )
        return warnings

    def checked(self, case_label: str | None) -> Self:
        self._check_notes()
        if self.cohort is None:
            return replace(self, kinds=self.kinds.assign(group=0))
        self._check_cohort(self.cohort)
        groups = group_labels(self.kinds.groupby("label").patients.sum(), self.cohort, case_label)
        return replace(self, kinds=self.kinds.assign(group=self.kinds.label.map(groups)), groups=groups)

    def check_groups(self) -> None:
        if self.cohort is None:
            if self.count("patients", "notes > 0") < 2:
                raise InputError(
                    f"All the notes have the same {self.notes.names['patient_id']!r}. Standard errors come from "
                    "the differences between patients, so a single patient gives none. Add patients, or name "
                    "another column with --patient-col."
                )
            return
        for group, name in enumerate(COHORT_GROUPS):
            if (n := self.count("patients", f"notes > 0 and group == {group}")) < 2:
                listed = self.count("patients", f"group == {group}")
                raise InputError(
                    f"The {name} group {'has a single patient' if n else 'is empty'}: {self.cohort.shown} lists "
                    f"{plural(listed, name, name + 's')}, {n} with notes. A comparison needs two or more patients "
                    f"in each group. Check the column {self.cohort.names['label']!r}, or leave out --cohort."
                )

    def _check_notes(self) -> None:
        if self.notes.n_rows not in (None, self.count("rows")):
            raise InputError(
                f"{self.notes.shown} has {self.notes.n_rows:,} rows, but Spark read {self.count('rows'):,}. It has "
                "changed, or Spark passes over some of its files. Write it again as one folder of parts."
            )
        if not self.count("rows"):
            raise InputError(f"{self.notes.shown} has no rows. There is nothing to count. Check the export.")
        if self.count("unnumbered") or self.count("lines_differ"):
            raise InputError(
                f"The lines of {self.notes.shown} cannot be joined into notes: NOTE_ID is blank, LINE or NOTE_CSN_ID "
                "is not a number, or a LINE has two different texts. A note's order and version rest on them. "
                "Export all three columns, filled."
            )
        if not self.count("notes"):
            reasons = ", ".join(f"{n:,} {reason.replace('_', ' ')}" for reason, n in self.left_out().items())
            raise InputError(
                f"Every note of {self.notes.shown} is left out: {reasons}. There is nothing to count. Loosen "
                "--note-type, --since or --until, or check the export."
            )
        if self.kinds.longest.max() > LARGEST_NOTE:
            raise too_large(f"A note of {self.notes.shown}")
        if missing := self.count("notes", "not has_id"):
            raise InputError(
                f"{plural(missing, 'note has', 'notes have')} {no_id(self.notes)}. Standard errors are grouped by "
                "patient, so every note needs one. Remove those notes, or name another column with --patient-col."
            )

    def _check_cohort(self, cohort: Table) -> None:
        if missing := self.count("cohort_rows", "not has_id"):
            raise InputError(
                f"{plural(missing, 'row', 'rows')} of {cohort.shown} {'has' if missing == 1 else 'have'} "
                f"{no_id(cohort)}. A label must belong to a patient. Remove those rows."
            )
        if torn := self.count("patients", "has_two_labels"):
            raise InputError(
                f"{plural(torn, 'patient is', 'patients are')} listed twice in {cohort.shown}, with different "
                "labels. Nobody is both a case and a control. Keep one row for each."
            )
        if not self.count("patients", "notes > 0 and cohort_rows > 0"):
            raise InputError(
                f"The notes and {cohort.shown} have no id in common, so both groups are empty. Ids are matched as "
                "text: 007 and 7.0 are not 7. Check that both hold the same ids, written the same way."
            )


def spread_of(patients: pd.Series) -> dict[str, float]:
    """How unevenly notes lie among patients. `patients` counts them by their number of notes, in rising order."""
    notes, upto = patients.index.to_numpy(), patients.cumsum().to_numpy()
    middle = notes[np.searchsorted(upto, [(upto[-1] + 1) // 2, upto[-1] // 2 + 1])]
    in_top_tenth = np.clip(upto - 0.9 * upto[-1], 0, patients)
    return {
        "median_notes": float(middle.mean()),
        "most_notes": int(notes[-1]),
        "top_tenth_share": float(in_top_tenth @ notes / (patients @ notes)),
    }


def no_id(table: Table) -> str:
    rounded = pa.types.is_floating(table.schema.field("patient_id").type)
    return f"no value in {table.names['patient_id']!r}" + (
        ", or a number that is fractional or too large to be exact (store ids as text)" if rounded else ""
    )
