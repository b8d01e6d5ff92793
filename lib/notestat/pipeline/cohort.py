"""The sample: which of the cohort's patients are analysed, with their cells and the notes that count."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd
from pyspark.sql import functions as F

from notestat.attrition import Exclusion
from notestat.errors import InputError, plural
from notestat.inputs.columns import Column, Wanted
from notestat.inputs.dates import DateOrder, read_days
from notestat.inputs.table import Table
from notestat.inputs.tables.cohort import LABEL_FIX, is_in_subgroup, open_cohort
from notestat.inputs.tables.levels import Grouping, choose_groups
from notestat.inputs.tables.note_counts import spread_of
from notestat.note_selection import NoteSelection
from notestat.pipeline.choices import uses_index_dates
from notestat.pipeline.dates import with_days
from notestat.pipeline.notes import Notes, gather, open_notes_of, recode_as_group
from notestat.pipeline.selection import PERIOD_EXCLUSIONS, select_in_period
from notestat.run_record import Spread
from notestat.runs.group_options import GroupOptions
from notestat.runs.run import Run
from notestat.runs.settings import CohortOptions, PeriodOptions
from notestat.runs.staging import hand_to_spark, spark_stage
from notestat.spark.transfer import driver


def open_sample(
    settings: CohortOptions,
    covariates: Sequence[str] = (),
    fix: str = "",
    more: Wanted | None = None,
    *,
    needed: Sequence[str] | None = None,
    needs_label: bool = True,
    training: NoteSelection | None = None,
) -> tuple[Table, Table]:
    """The notes and the cohort, with its `covariates` and `more` columns.

    `fix` is the advice for a missing covariate, of those `needed`: by default all. `training` is the selection of a
    saved model that is to be applied.
    """
    wanted = dict(more or {})
    for place, name in enumerate(covariates):
        is_needed = needed is None or name in needed
        wanted[_covariate_column(place)] = Column((name,), fix, required=is_needed, may_hold_dates=True)
    if uses_index_dates(settings, training):
        named = settings.index_date_col
        advice = "Name it with --index-date-col."
        wanted["index_date"] = Column((named or "index_date",), advice, required=bool(named), may_hold_dates=True)

    notes = open_notes_of(settings, training=training)
    label_col = settings.label_col
    label_fix = LABEL_FIX
    if isinstance(settings, GroupOptions) and settings.by is not None:
        label_col = settings.by
        label_fix = "Name one of them with --by."
    cohort = open_cohort(
        settings.cohort,
        notes=notes,
        label_col=label_col,
        label_fix=label_fix,
        encoding=settings.encoding,
        quoting=settings.quoting,
        needs_label=needs_label,
        master=settings.master,
        more=wanted,
    )
    if "index_date" in cohort.names:
        reason = "The cohort has index dates, so only earlier notes count, unless you pass --no-index-dates."
        return open_notes_of(settings, training=training, also={"date": reason}), cohort
    if isinstance(settings, PeriodOptions) and settings.changed("gap_days", "lookback_days"):
        raise InputError(
            f"No index dates are read from {cohort.shown}. --gap-days and --lookback-days count back from them. "
            "Add a column index_date and let --index-dates use it, or leave out those flags."
        )
    return notes, cohort


def _covariate_column(place: int) -> str:
    """By number, since Spark is fussy about names."""
    return f"covariate_{place}"


@dataclass(frozen=True)
class Sample:
    notes: Notes
    cohort: Table
    # By patient_id: `group`, `label` (1 for a case, or 0), `n_notes`, and the cohort's other cells as text.
    patients: pd.DataFrame
    patients_left_out: dict[Exclusion, int] = field(default_factory=dict)
    notes_left_out: dict[Exclusion, int] = field(default_factory=dict)

    @classmethod
    def of(cls, run: Run, notes: Notes) -> Self:
        """The patients who are in the cohort and have notes."""
        cohort, cohort_frame = notes.counts.cohort, notes.cohort_frame
        assert cohort
        assert cohort_frame
        n_notes = notes.frame.groupBy("patient_id").agg(F.count("*").alias("n_notes"))
        listed = cohort_frame.distinct().join(n_notes, "patient_id")
        stage = spark_stage(run, "sample", "Listing the patients", notes.fingerprint, lambda: listed)
        patients = driver.collect(stage, "patients", "Take a sample of them.").set_index("patient_id").sort_index()
        if n_conflicting := patients.index[patients.index.duplicated()].nunique():
            raise InputError(
                f"{plural(n_conflicting, 'patient is', 'patients are')} listed twice in {cohort.shown}, with "
                "different values. A cohort has one row a patient. Keep one row for each."
            )
        groups = patients.label.map(notes.groups.of_label)
        labels = patients.label.map(notes.groups.is_case).astype(int)
        return cls(notes, cohort, patients.assign(group=groups, label=labels))

    def covariates(self, names: Sequence[str]) -> pd.DataFrame:
        """The cells of those covariates that the cohort has. `names` are as `open_sample` was given them."""
        columns = {_covariate_column(place): name for place, name in enumerate(names)}
        return self.patients.filter(list(columns)).rename(columns=columns)

    def in_subgroup(self, value: str | None) -> Self:
        """The patients whose `subgroup` cell is `value`, or with None those in whom it says yes."""
        is_in = is_in_subgroup(self.patients.subgroup, value)
        if not is_in.any():
            raise InputError(
                f"No patient with notes has {value or '1'!r} as their {self.cohort.names['subgroup']!r}. The subgroup "
                "would be empty. Write --subgroup as COLUMN=VALUE, with a value that the cohort has."
            )
        others = self.patients[~is_in]
        return replace(
            self,
            patients=self.patients[is_in],
            patients_left_out=self.patients_left_out | {Exclusion.OUTSIDE_SUBGROUP: len(others)},
            notes_left_out=self.notes_left_out | {Exclusion.OUTSIDE_SUBGROUP: others.n_notes.sum()},
        )

    def before_index_dates(self, run: Run, date_order: DateOrder | None) -> Self:
        """The sample with only the notes in the selection's period, and the patients who have some.

        Where the selection has no period, it is unchanged.
        """
        notes = self.notes
        if notes.selection.period is None:
            return self
        index_days, index_stage = hand_to_spark(run, notes.spark, self._index_days(date_order).reset_index())
        dated = with_days(run, notes.frame, notes.table, date_order, notes.fingerprint)
        marked = select_in_period(dated.join(index_days, "patient_id"), notes.selection)
        inputs = [notes.fingerprint, index_stage]
        if notes.selection.drop_duplicates:
            marked = gather(run, marked, inputs)

        counts = [F.count(F.when(F.col("left_out") == why.value, 1)).alias(why.value) for why in PERIOD_EXCLUSIONS]
        stage = spark_stage(
            run, "period", "Dating the notes", inputs, lambda: marked.groupBy("patient_id").agg(*counts)
        )
        by_patient = driver.collect(stage, "patients").set_index("patient_id")
        left_out = {reason: int(by_patient[reason.value].sum()) for reason in PERIOD_EXCLUSIONS}
        n_notes = self.patients.n_notes - by_patient.sum(axis=1)
        if not n_notes.any():
            raise _no_note_in_period(left_out)
        if not left_out[Exclusion.DUPLICATE]:
            del left_out[Exclusion.DUPLICATE]

        in_period = marked.where(F.col("left_out").isNull()).drop("left_out", "index_day")
        return replace(
            self,
            notes=replace(notes, frame=in_period, fingerprint=inputs, n_notes=int(n_notes.sum())),
            patients=self.patients.assign(n_notes=n_notes)[n_notes > 0],
            patients_left_out=self.patients_left_out | {Exclusion.NO_NOTES_IN_PERIOD: (n_notes == 0).sum()},
            notes_left_out=self.notes_left_out | left_out,
        )

    def regrouped(self, grouping: Grouping) -> Self:
        """The sample with the groups of --by chosen again, by the patients who are left in them."""
        before = self.notes.groups
        level_of_label = {label: before.names[group] for label, group in before.of_label.items()}
        sizes = self.patients.group.value_counts().rename(dict(enumerate(before.names)))
        groups = choose_groups(level_of_label, sizes, self.cohort, grouping)
        if groups.names == before.names:
            return replace(self, notes=replace(self.notes, groups=groups))

        places = {before.names.index(name): place for place, name in enumerate(groups.names)}
        is_kept = self.patients.group.isin(places)
        patients = self.patients[is_kept]
        notes = replace(
            self.notes,
            frame=recode_as_group(self.notes.frame, "group", places),
            n_notes=int(patients.n_notes.sum()),
            fingerprint=[self.notes.fingerprint, groups.of_label],
            groups=groups,
        )
        return replace(
            self,
            notes=notes,
            patients=patients.assign(group=patients.group.map(places)),
            patients_left_out=self.patients_left_out | {Exclusion.SMALL_GROUP: (~is_kept).sum()},
            notes_left_out=self.notes_left_out | {Exclusion.SMALL_GROUP: self.patients.n_notes[~is_kept].sum()},
        )

    def notes_of(self, run: Run, patients: pd.DataFrame) -> Notes:
        """The notes of some rows of `self.patients`, with their `fold` if they have one."""
        chosen, chosen_stage = hand_to_spark(run, self.notes.spark, patients.filter(["fold"]).reset_index())
        frame = self.notes.frame.join(chosen, "patient_id")
        fingerprint = [self.notes.fingerprint, chosen_stage]
        return replace(self.notes, frame=frame, fingerprint=fingerprint, n_notes=int(patients.n_notes.sum()))

    @staticmethod
    def spreads(patients: pd.DataFrame) -> list[Spread]:
        """One for each group of `patients`, which are some rows of `self.patients`."""
        return [spread_of(rows.n_notes.value_counts().sort_index()) for _, rows in patients.groupby("group")]

    def _index_days(self, date_order: DateOrder | None) -> pd.Series:
        column = self.cohort.describe_column("index_date")
        days = read_days(self.patients.index_date, column, date_order).rename("index_day")
        if n_blank := days.isna().sum():
            raise InputError(
                f"{column} is blank for {plural(n_blank, 'patient', 'patients')}. Controls need a date too, or the "
                "length of a record gives its label away. Draw theirs from the cases' dates, as notestat cohort "
                "does, or pass --no-index-dates."
            )
        return days


def _no_note_in_period(left_out: Mapping[Exclusion, int]) -> InputError:
    return InputError(
        f"No note lies in the period before its patient's index date: {left_out[Exclusion.TOO_LATE]:,} are too late, "
        f"{left_out[Exclusion.TOO_EARLY]:,} too early and {left_out[Exclusion.NO_DATE]:,} undated. Nothing is left "
        "to analyse. Check both columns of dates, or pass --no-index-dates."
    )
