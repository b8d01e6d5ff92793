"""Who is analysed, and on which side of the split."""

from dataclasses import replace

import pandas as pd

from notestat.commands.predict.settings import PredictSettings
from notestat.commands.predict.training import TrainingData
from notestat.inputs.tables.cohort import read_split
from notestat.inputs.tables.covariates import detect_covariate
from notestat.pipeline.cohort import Sample
from notestat.pipeline.covariates import read_covariates
from notestat.pipeline.notes import Notes
from notestat.prediction.split import check_folds, check_split, draw_folds, draw_split
from notestat.runs.run import Run


def split_sample(run: Run, settings: PredictSettings, notes: Notes) -> Sample:
    """The patients who are analysed, each with their `split`. With cross-validation, that is train for all.

    The split comes before the dates, so that another gap or look-back leaves each patient on the same side.
    """
    sample = Sample.of(run, notes)
    if settings.subgroup:
        sample = sample.in_subgroup(settings.subgroup_value)
    sample = replace(sample, patients=sample.patients.assign(split=_choose_split(run, settings, sample)))
    _check_sizes(settings, sample.patients, "notes")
    if notes.selection.period:
        sample = sample.before_index_dates(run, settings.date_order)
        _check_sizes(settings, sample.patients, "notes before their index date")
    return sample


def training_data(run: Run, settings: PredictSettings, sample: Sample) -> TrainingData:
    """The training patients, with every patient's covariates. Their cells alone decide how a covariate is read."""
    training = sample.patients[sample.patients.split == "train"]
    cells = sample.covariates(settings.covariates).loc[training.index]
    covariates = [
        detect_covariate(cells[name], is_categorical=name in settings.categorical) for name in settings.covariates
    ]
    return TrainingData.of(settings, training, covariates, read_covariates(run, settings, sample, covariates))


def _choose_split(run: Run, settings: PredictSettings, sample: Sample) -> pd.Series | str:
    split_column = sample.cohort.names.get("split")
    if settings.cross_validate:
        run.warn_unused("test_share", because="--cross-validate tests on each fold in turn")
        if split_column:
            run.warn(
                f"The cohort's column {split_column!r} was not used, because of --cross-validate. The saved model has "
                "seen every patient, so those marked test can no longer validate it."
            )
        return "train"
    if split_column:
        run.warn_unused("test_share", because=f"the cohort's column {split_column!r} gives the split")
        return read_split(sample.patients.split, sample.cohort)
    return draw_split(sample.patients, test_share=settings.test_share, seed=settings.seed)


def _check_sizes(settings: PredictSettings, patients: pd.DataFrame, having: str) -> None:
    if settings.cross_validate:
        folds = draw_folds(patients, n_folds=settings.folds, seed=settings.seed)
        check_folds(patients.assign(fold=folds), having, settings.folds)
    else:
        check_split(patients, having)
