"""Which of the cohort's patients are scored, and which of their notes count."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd
from pyspark.sql import functions as F

from notestat.errors import InputError, plural
from notestat.inputs.cells import plain
from notestat.inputs.columns import Column, Wanted
from notestat.inputs.dates import DateOrder, read_days
from notestat.inputs.table import Table
from notestat.inputs.tables.cohort import open_cohort
from notestat.inputs.tables.covariates import read_covariate
from notestat.pipeline.notes import Notes, open_notes_of, patient_flows
from notestat.pipeline.tokens import Corpus, add_tallies
from notestat.prediction.covariates import Kind
from notestat.runs.run import Run
from notestat.runs.settings import SampleOptions
from notestat.runs.staging import hand_to_spark, spark_stage, with_days
from notestat.schema import CASE
from notestat.spark.transfer import driver
from notestat.store.run_folder import Record

_DATE_REASONS = ["no_date", "too_late", "too_early"]


def open_sample(
    settings: SampleOptions,
    covariates: Sequence[str],
    fix: str,
    more: Wanted | None = None,
    *,
    needed: Sequence[str] | None = None,
    needs_label: bool = True,
) -> tuple[Table, Table]:
    """The notes and the cohort. `fix` is for a missing covariate, of those `needed`: by default all."""
    # By number, since Spark is fussy about names.
    wanted = {
        f"covariate_{i}": Column((name,), fix, required=needed is None or name in needed, may_hold_dates=True)
        for i, name in enumerate(covariates)
    }
    if settings.index_dates:
        name, fix = settings.index_date_col, "Name it with --index-date-col."
        wanted["index_date"] = Column((name or "index_date",), fix, required=bool(name), may_hold_dates=True)
    notes = open_notes_of(settings)
    cohort = open_cohort(
        settings.cohort,
        notes=notes,
        label_col=settings.label_col,
        encoding=settings.encoding,
        needs_label=needs_label,
        master=settings.master,
        more=wanted | dict(more or {}),
    )
    if "index_date" in cohort.names:
        reason = "The cohort has index dates, so only earlier notes count, unless you pass --no-index-dates."
        notes = open_notes_of(settings, date=reason)
    return notes, cohort


@dataclass(frozen=True)
class Sample:
    notes: Notes
    cohort: Table
    patients: pd.DataFrame  # by patient_id: `label` (1 or 0), `n_notes`, and the cohort's other cells
    patients_left_out: dict[str, int]
    notes_left_out: dict[str, int]

    @classmethod
    def of(cls, run: Run, notes: Notes) -> Self:
        """The patients who are in the cohort and have notes."""
        cohort, rows = notes.census.cohort, notes.cohort_frame
        assert cohort
        assert rows
        counted = notes.frame.groupBy("patient_id").agg(F.count("*").alias("n_notes"))
        stage = spark_stage(
            run,
            "sample",
            "Listing the patients",
            notes.fingerprint,
            lambda: rows.distinct().join(counted, "patient_id"),
        )
        patients = driver.collect(stage, "patients", "Take a sample of them.").set_index("patient_id").sort_index()
        if torn := patients.index[patients.index.duplicated()].nunique():
            raise InputError(
                f"{plural(torn, 'patient is', 'patients are')} listed twice in {cohort.shown}, with different "
                "values. A cohort has one row a patient. Keep one row for each."
            )
        labels = (patients.label.map(notes.census.groups) == CASE).astype(int)
        return cls(notes, cohort, patients.assign(label=labels), {}, {})

    def covariates(self, names: Sequence[str]) -> pd.DataFrame:
        columns = {f"covariate_{i}": name for i, name in enumerate(names) if f"covariate_{i}" in self.patients}
        return self.patients[list(columns)].rename(columns=columns)

    def read_covariates(self, settings: SampleOptions, kinds: Mapping[str, Kind]) -> pd.DataFrame:
        cells, source = self.covariates(list(kinds)), self.cohort.shown
        choices = settings.model_dump(include={"decimal", "date_order"})
        return cells.assign(**{name: read_covariate(cells[name], kinds[name], source, **choices) for name in cells})

    def in_subgroup(self, value: str) -> Self:
        is_in = self.patients.subgroup.fillna("").map(plain) == plain(value)
        if not is_in.any():
            raise InputError(
                f"No patient with notes has {value!r} as their {self.cohort.names['subgroup']!r}. The subgroup "
                "would be empty. Write --subgroup as COLUMN=VALUE, with a value that the cohort has."
            )
        return replace(
            self,
            patients=self.patients[is_in],
            patients_left_out=self.patients_left_out | {"outside_subgroup": (~is_in).sum()},
            notes_left_out=self.notes_left_out | {"outside_subgroup": self.patients.n_notes[~is_in].sum()},
        )

    def before_index_dates(self, run: Run, period: Record, order: DateOrder | None) -> Self:
        notes, table = self.notes, self.notes.census.notes
        index_days, shipped = hand_to_spark(run, notes.spark, self._index_days(order).reset_index())
        dated = with_days(run, notes.frame, table, order, notes.fingerprint).join(index_days, "patient_id")
        days_before = F.col("index_day") - F.col("day")
        reason = F.when(days_before.isNull(), "no_date").when(days_before <= period["gap_days"], "too_late")
        if period["lookback_days"] is not None:
            reason = reason.when(days_before > period["lookback_days"], "too_early")
        inputs = [notes.fingerprint, shipped, period, order]
        tallies = [F.count(F.when(reason == name, 1)).alias(name) for name in _DATE_REASONS]
        stage = spark_stage(
            run, "period", "Dating the notes", inputs, lambda: dated.groupBy("patient_id").agg(*tallies)
        )
        left_out = driver.collect(stage, "patients").set_index("patient_id")
        n_notes = self.patients.n_notes - left_out.sum(axis=1)
        if not n_notes.any():
            raise InputError(
                f"No note lies in the period before its patient's index date: {left_out.too_late.sum():,} are too "
                f"late, {left_out.too_early.sum():,} too early and {left_out.no_date.sum():,} undated. Nothing is "
                "left to score. Check both columns of dates, or pass --no-index-dates."
            )
        return replace(
            self,
            notes=replace(notes, frame=dated.where(reason.isNull()), fingerprint=inputs),
            patients=self.patients.assign(n_notes=n_notes).query("n_notes > 0"),
            patients_left_out=self.patients_left_out | {"no_notes_in_period": (n_notes == 0).sum()},
            notes_left_out=self.notes_left_out | left_out.sum().to_dict(),
        )

    def notes_of(self, run: Run, patients: pd.DataFrame) -> Notes:
        """Those patients' notes, with their `fold` if they have one."""
        chosen, shipped = hand_to_spark(run, self.notes.spark, patients.filter(["fold"]).reset_index())
        frame = self.notes.frame.select("patient_id", "group", "text").join(chosen, "patient_id")
        fingerprint = [self.notes.fingerprint, shipped]
        return replace(self.notes, frame=frame, fingerprint=fingerprint, n_notes=int(patients.n_notes.sum()))

    def counts(self, corpora: list[Corpus], measures: pd.DataFrame) -> Record:
        """`measures` has a row for each of `patients`."""
        left_out = self.patients_left_out | {"no_score": (measures.n_tokens == 0).sum()}
        counts = add_tallies(corpora, measures.n_tokens.sum(), **self.notes_left_out)
        return counts | patient_flows(self.notes, **left_out)

    def _index_days(self, order: DateOrder | None) -> pd.Series:
        shown = f"The column {self.cohort.names['index_date']!r} of {self.cohort.shown}"
        days = read_days(self.patients.index_date, shown, order).rename("index_day")
        if missing := days.isna().sum():
            raise InputError(
                f"{shown} is blank for {plural(missing, 'patient', 'patients')}. Controls need a date too, or the "
                "length of a record gives its label away. Draw theirs from the cases' dates, as notestat cohort "
                "does, or pass --no-index-dates."
            )
        return days
