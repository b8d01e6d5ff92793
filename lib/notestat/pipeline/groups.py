"""The groups of a comparison: who is in none, how alike they are, and the weights that make them more alike."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from notestat.adjustment.balance import balance_table, imbalance_warnings, length_warnings
from notestat.adjustment.terms import build_design, flags_as_categories
from notestat.adjustment.weights import fit_weights
from notestat.attrition import Exclusion
from notestat.errors import plural
from notestat.inputs.columns import same_name
from notestat.inputs.table import Table
from notestat.inputs.tables.covariates import detect_covariate
from notestat.pipeline.cohort import Sample
from notestat.pipeline.covariates import read_covariates, warn_of_unused_formats
from notestat.pipeline.notes import Notes
from notestat.pipeline.pairs import Adjustment, check_pairs_exist
from notestat.pipeline.tokens import Corpus
from notestat.pipeline.word_contrast import WordCounts
from notestat.runs.group_options import GroupOptions
from notestat.runs.run import Run
from notestat.schema import RECORD_LENGTH


@dataclass(frozen=True)
class Balance:
    table: pd.DataFrame | None = None  # shareable; None for a single group
    adjustment: Adjustment | None = None  # None where no covariate is adjusted for
    adjusted_for: tuple[str, ...] = ()


def list_patients(run: Run, settings: GroupOptions, notes: Notes) -> Sample | None:
    """The sample, or None where no index date or covariate makes it worth a job of its own."""
    if notes.counts.cohort:
        _warn_of_unused_index_dates(run, settings, notes.counts.cohort)
    if not (notes.selection.period or settings.adjusted_columns):
        return None
    sample = Sample.of(run, notes).before_index_dates(run, settings.date_order)
    return sample.regrouped(settings.grouping) if settings.grouping else sample


def _warn_of_unused_index_dates(run: Run, settings: GroupOptions, cohort: Table) -> None:
    if settings.index_dates and "index_date" not in cohort.names:
        run.warn_unused("index_dates", because="the cohort has no column index_date")
    elif any(same_name(column, "index_date") for column in cohort.unused_columns):
        run.warn(
            "The cohort's index dates were not used, so notes written after them count too. To use only earlier "
            "notes, as predict does, pass --index-dates."
        )


def warn_of_patients_in_no_group(run: Run, settings: GroupOptions, notes: Notes, sample: Sample | None) -> None:
    """Says how many patients --by leaves out, and never which levels they have."""
    if settings.grouping is None:
        return
    run.warn_unused("label_col", because="--by names the column of the groups")
    left_out = notes.counts.in_no_group("patients")
    if n_blank := left_out.get(Exclusion.NO_LEVEL):
        run.warn(
            f"{plural(n_blank, 'patient is', 'patients are')} left out for a blank {settings.by!r}, or a mark such as "
            "NA. To compare them too, give them a level in the cohort."
        )
    n_in_small_groups = left_out.get(Exclusion.SMALL_GROUP, 0)
    if sample:
        n_in_small_groups += sample.patients_left_out.get(Exclusion.SMALL_GROUP, 0)
    if n_in_small_groups:
        run.warn(
            f"{plural(n_in_small_groups, 'patient is', 'patients are')} left out because under "
            f"{settings.grouping.min_group_size} patients with notes have their level of {settings.by!r}. Such a group "
            "is too small to name or to estimate. To compare them too, merge levels in the cohort."
        )


def read_adjusted_columns(run: Run, settings: GroupOptions, notes: Notes, sample: Sample | None) -> pd.DataFrame | None:
    """The values of the cohort's columns in --adjust, by `patient_id`. None where it names no such column."""
    if settings.adjusts_for_length and notes.counts.cohort and notes.counts.cohort.has_column(RECORD_LENGTH):
        run.warn(
            f"The cohort's column {RECORD_LENGTH} was not used: in --adjust, that name stands for the log of a "
            "record's tokens. To adjust for the column, rename it."
        )
    names = settings.adjusted_columns
    if not names:
        warn_of_unused_formats(run, [], notes.table)
        return None
    assert sample
    cells = sample.covariates(names)
    covariates = [detect_covariate(cells[name], is_categorical=settings.is_categorical(name)) for name in names]
    values = flags_as_categories(read_covariates(run, settings, sample, covariates))
    # What is wrong with them shows already, before the long work on the notes.
    if sample.patients.group.nunique() == len(notes.groups):
        build_design(values, sample.patients.group, notes.groups, settings.min_cell_size)
    return values


def balance_groups(
    run: Run, settings: GroupOptions, corpus: Corpus, word_counts: WordCounts, columns: pd.DataFrame | None
) -> Balance:
    """How alike the groups' patients are, of those who have a word of the vocabulary, with any weights for them.

    `columns` are as `read_adjusted_columns` gives them.
    """
    groups = corpus.notes.groups
    lengths = word_counts.lengths
    check_pairs_exist(np.bincount(lengths.group[lengths.n_tokens >= 2], minlength=len(groups)), groups)
    patients = lengths[lengths.n_tokens > 0]
    values = pd.DataFrame(index=patients.index) if columns is None else columns.loc[patients.index]
    values = values.assign(**{RECORD_LENGTH: np.log(patients.n_tokens)})

    asked_for = values if settings.adjusts_for_length else values.drop(columns=RECORD_LENGTH)
    design = build_design(asked_for, patients.group, groups, settings.min_cell_size)
    run.warn(*design.warnings)
    weights = None
    if design.covariates:
        with run.progress.step("Fitting the weights"):
            weights = fit_weights(design.matrix, patients.group, groups)
        run.warn(*weights.warnings)
    elif settings.adjust:
        run.warn("No covariate of --adjust is left, so the results are not adjusted.")

    of_patient = weights.of_patient if weights else None
    table = balance_table(values, patients.group, of_patient, groups, settings.min_cell_size, design.covariates)
    sizes = patients.group.value_counts().rename(dict(enumerate(groups.names)))
    run.warn(*imbalance_warnings(table), *length_warnings(table, sizes))
    if weights is None:
        return Balance(table)
    # A patient with no word adds to no count, so any weight will do.
    patient_weights = weights.of_patient.reindex(lengths.index, fill_value=1.0)
    adjustment = Adjustment(patient_weights, _for_the_word_test(design.matrix), RECORD_LENGTH in design.covariates)
    return Balance(table, adjustment, tuple(design.covariates))


def _for_the_word_test(matrix: pd.DataFrame) -> pd.DataFrame | None:
    """The design without the record's length, which that test always takes into account in its own way."""
    terms = matrix.loc[:, matrix.columns.get_level_values(0) != RECORD_LENGTH]
    return terms.droplevel(0, axis=1) if len(terms.columns) else None
