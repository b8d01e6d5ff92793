"""What the census of ids says about the notes and the cohort, and what is wrong with them."""

from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from notestat.errors import InputError
from notestat.inputs.cohort import LABEL_SPELLINGS
from notestat.inputs.table import Table
from notestat.schema import BAD_LABEL, COHORT_GROUPS, ONE_GROUP


@dataclass(frozen=True)
class Census:
    kinds: pd.DataFrame  # as `take_census` gives them
    notes: Table
    cohort: Table | None

    @property
    def group_names(self) -> tuple[str, ...]:
        return COHORT_GROUPS if self.cohort else ONE_GROUP

    def count(self, what: str, where: str = "patients > 0") -> int:
        return int(self.kinds.query(where, engine="python")[what].sum())

    def spread(self, group: int) -> dict[str, float]:
        """How unevenly the group's notes lie among its patients."""
        (row,) = self.kinds.query(f"has_notes and group == {group}", engine="python").itertuples()
        return {"median_notes": row.median_notes, "most_notes": row.most_notes}

    def warnings(self) -> list[str]:
        if not (doubtful := self.count("doubtful_notes", "group >= 0")):
            return []
        return [
            f"{_plural(doubtful, 'note has', 'notes have')} an id that reads like a mark for a missing value. Ids are "
            "text, so each such mark counts as one patient. If the ids are missing, remove those notes."
        ]

    def check_ids(self) -> None:
        if self.notes.n_rows not in (None, self.count("notes")):
            raise InputError(
                f"{self.notes.shown} has {self.notes.n_rows:,} rows, but Spark read {self.count('notes'):,}. It has "
                "changed, or Spark passes over some of its files. Write it again as one folder of parts."
            )
        if not self.count("notes"):
            raise InputError(f"{self.notes.shown} has no rows. There is nothing to count. Check the export.")
        if missing := self.count("notes", "not has_id"):
            raise InputError(
                f"{_plural(missing, 'note has', 'notes have')} {_no_id(self.notes)}. Standard errors are grouped by "
                "patient, so every note needs one. Remove those notes, or name another column with --patient-col."
            )
        if self.cohort:
            self._check_cohort(self.cohort)

    def check_groups(self) -> None:
        if self.cohort is None:
            if self.count("patients") < 2:
                raise InputError(
                    f"All the notes have the same {self.notes.names['patient_id']!r}. Standard errors come from "
                    "the differences between patients, so a single patient gives none. Add patients, or name "
                    "another column with --patient-col."
                )
            return
        if not self.count("patients", "has_notes and group >= 0"):
            raise InputError(
                f"No patient of {self.cohort.shown} has a note, so both groups are empty. Ids are matched as text: "
                "007 and 7.0 are not 7. Check that the cohort and the notes hold the same ids, written the same way."
            )
        for group, name in enumerate(COHORT_GROUPS):
            if (n := self.count("patients", f"has_notes and group == {group}")) < 2:
                listed = self.count("patients", f"group == {group}")
                raise InputError(
                    f"The {name} group {'has a single patient' if n else 'is empty'}: {self.cohort.shown} lists "
                    f"{_plural(listed, name, name + 's')}, {n} with notes. A comparison needs two or more patients "
                    f"in each group. Check the column {self.cohort.names['label']!r}, or leave out --cohort."
                )

    def _check_cohort(self, cohort: Table) -> None:
        if missing := self.count("cohort_rows", "not has_id"):
            raise InputError(
                f"{_plural(missing, 'row', 'rows')} of {cohort.shown} {'has' if missing == 1 else 'have'} "
                f"{_no_id(cohort)}. A label must belong to a patient. Remove those rows."
            )
        if repeated := self.count("patients", "is_repeated"):
            raise InputError(
                f"{_plural(repeated, 'patient has', 'patients have')} several rows in {cohort.shown}. A cohort has "
                "one row a patient, or their notes would count twice. Keep one row for each."
            )
        if unlabelled := self.count("patients", f"group == {BAD_LABEL}"):
            raise InputError(
                f"{_plural(unlabelled, 'patient has', 'patients have')} a blank or unknown {cohort.names['label']!r} "
                f"in {cohort.shown}. Cases and controls are written {LABEL_SPELLINGS}. Recode or remove those rows, "
                "or name another column with --label-col."
            )


def _plural(n: int, one: str, many: str) -> str:
    return f"{n:,} {one if n == 1 else many}"


def _no_id(table: Table) -> str:
    rounded = pa.types.is_floating(table.schema.field("patient_id").type)
    return f"no value in {table.names['patient_id']!r}" + (
        ", or a number that is fractional or too large to be exact (store ids as text)" if rounded else ""
    )
