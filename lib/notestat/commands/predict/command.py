"""`notestat predict`."""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, cast

import pandas as pd

from notestat.commands.predict.settings import PredictSettings
from notestat.commands.predict.training import FitResult, TrainingData, train
from notestat.inputs.columns import Column
from notestat.inputs.table import Table
from notestat.inputs.tables.cohort import read_split
from notestat.inputs.tables.covariates import detect_covariate
from notestat.pipeline import scores, tokens
from notestat.pipeline.cohort import Sample, open_sample
from notestat.pipeline.covariates import read_covariates
from notestat.pipeline.notes import Notes, load_notes
from notestat.prediction import evaluation, saved
from notestat.prediction.covariates import Covariate
from notestat.prediction.distributions import score_means
from notestat.prediction.split import SPLITS, check_split, draw_folds, draw_split
from notestat.report.contents import Report
from notestat.report.prediction.page import predict_report
from notestat.report.prediction.records import PredictRecord, period_record
from notestat.report.prediction.summary import predict_summary
from notestat.run_record import RunCounts
from notestat.runs.command import Topic, command
from notestat.runs.result import Result, Stored
from notestat.runs.run import Run, start_run
from notestat.store import model_folder
from notestat.store.run_folder import REPORT
from notestat.text.anchors import Anchor


@dataclass(frozen=True, repr=False, eq=False)
class PredictResult(Result):
    """The run folder's tables. Those of words and pairs are of the training patients.

    `scores` and `predictions` hold ids. They are None for a folder that was shared without `private/`.
    """

    record: PredictRecord
    metrics: Annotated[pd.DataFrame, Stored("metrics.csv")]
    comparisons: Annotated[pd.DataFrame, Stored("comparisons.csv")]
    coefficients: Annotated[pd.DataFrame, Stored("coefficients.csv")]
    score_means: Annotated[pd.DataFrame, Stored("score_means.csv")]
    scores: Annotated[pd.DataFrame | None, Stored("private/scores.parquet")]
    predictions: Annotated[pd.DataFrame | None, Stored("private/predictions.parquet")]
    vocabulary: Annotated[pd.DataFrame, Stored("vocabulary.parquet")]
    pmi: Annotated[pd.DataFrame, Stored("pmi.parquet")]
    contrast: Annotated[pd.DataFrame, Stored("contrast.parquet")]
    word_contrast: Annotated[pd.DataFrame, Stored("word_contrast.parquet")]
    anchor: Annotated[pd.DataFrame, Stored("anchor.parquet")]
    spellings: Annotated[pd.DataFrame | None, Stored("spellings.parquet")] = None

    _other_files = (REPORT, *saved.FILES)
    _offers: ClassVar = {"model": model_folder.FOLDER}

    def summary(self) -> str:
        return predict_summary(self.record, self.folder, self.metrics, self.comparisons)

    def _report(self) -> Report:
        return predict_report(self.record, self._tables())


def open_inputs(settings: PredictSettings) -> tuple[Table, Table]:
    """The notes and the cohort."""
    split_column = settings.split_col or "split"
    more = {"split": Column((split_column,), "Name it with --split-col.", required=bool(settings.split_col))}
    if settings.subgroup_column is not None:
        more["subgroup"] = Column((settings.subgroup_column,), "Name one of them in --subgroup.")
    return open_sample(settings, settings.covariates, "It was named in --covariates. Correct it.", more)


@command(PredictSettings, Topic.PAIRS, check=open_inputs)
def predict(settings: PredictSettings) -> PredictResult:
    """Predict a diagnosis from notes, with the paper's patient scores and the baselines that they have to beat."""
    table, cohort = open_inputs(settings)
    rules = tokens.token_rules(settings)
    anchor = Anchor.parse(settings.anchor, rules)

    with start_run(settings, PredictResult) as run:
        notes = load_notes(run, settings, table, cohort)
        run.warn(*notes.counts.warnings())
        sample = _split_sample(run, settings, notes)
        covariates = _detect_covariates(settings, sample)
        covariate_values = read_covariates(run, settings, sample, covariates)

        training = sample.patients[sample.patients.split == "train"]
        training = training.assign(fold=draw_folds(training, n_folds=settings.folds, seed=settings.seed))
        data = TrainingData(sample.notes_of(run, training), training, covariates, covariate_values.loc[training.index])
        fit = train(run, settings, data, rules, anchor)
        model = fit.model
        saved.save_model(model, run.writer)

        patients, counts = _add_test_patients(run, sample, fit)
        scored = scores.with_score(patients)
        check_split(scored, "words of the vocabulary")
        run.warn(*scores.size_warnings(scored.label[scored.split == "test"], "test set", model.min_cell_size))
        covariate_values = covariate_values.loc[scored.index]
        log_odds = model.log_odds(scored, covariate_values)

        tables = fit.pairs.tables | _evaluate(settings, fit, table, scored, log_odds)
        tables |= scores.patient_tables(model, patients, log_odds)
        record = _record(run, sample, fit, counts, scored, covariate_values)
        return run.finish(PredictResult, record, tables)


def _split_sample(run: Run, settings: PredictSettings, notes: Notes) -> Sample:
    """The patients who are analysed, each with their `split`.

    The split comes before the dates, so that another gap or look-back leaves each patient on the same side.
    """
    sample = Sample.of(run, notes)
    if settings.subgroup:
        sample = sample.in_subgroup(settings.subgroup_value)
    if "split" in sample.patients:
        split = read_split(sample.patients.split, sample.cohort)
        run.warn_unused("test_share", because=f"the cohort's column {sample.cohort.names['split']!r} gives the split")
    else:
        split = draw_split(sample.patients, test_share=settings.test_share, seed=settings.seed)
    sample = replace(sample, patients=sample.patients.assign(split=split))
    check_split(sample.patients, "notes")
    if notes.selection.period:
        sample = sample.before_index_dates(run, settings.date_order)
        check_split(sample.patients, "notes before their index date")
    return sample


def _detect_covariates(settings: PredictSettings, sample: Sample) -> list[Covariate]:
    """How to read each covariate. The training patients' cells alone decide that."""
    cells = sample.covariates(settings.covariates)[sample.patients.split == "train"]
    return [detect_covariate(cells[name], is_categorical=name in settings.categorical) for name in settings.covariates]


def _add_test_patients(run: Run, sample: Sample, fit: FitResult) -> tuple[pd.DataFrame, RunCounts]:
    """Every patient's `label`, `split` and features, once the test patients have theirs too; and the attrition."""
    extractor = fit.model.extractor
    test_notes = sample.notes_of(run, sample.patients[sample.patients.split == "test"])
    test_notes = replace(test_notes, selection=extractor.selection)  # with the training patients' templates
    corpus = tokens.tokenize_corpus(run, test_notes, extractor.rules, extractor.anchor, whose="test ")
    features = scores.extract_features(run, corpus, fit.model)
    run.warn(*scores.coverage_warnings(fit.model, corpus, features))

    patients = sample.patients[["label", "split"]].join(pd.concat([fit.features, features]))
    return patients, scores.scoring_attrition([fit.corpus, corpus], sample, patients)


def _evaluate(
    settings: PredictSettings, fit: FitResult, notes: Table, scored: pd.DataFrame, log_odds: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """The shareable tables about the models, by the result's attributes."""
    is_case = scored.label.to_numpy(bool)
    metrics = {}
    for split in SPLITS:
        in_split = (scored.split == split).to_numpy()
        metrics[split] = evaluation.evaluate(fit.model, log_odds[in_split], is_case[in_split], settings.prevalence)
    in_test = (scored.split == "test").to_numpy()
    return {
        "metrics": scores.as_metrics(metrics, notes, settings.seed),
        "comparisons": evaluation.compare(log_odds[in_test], is_case[in_test]),
        "coefficients": fit.fitted.coefficients,
        "score_means": score_means(scored, settings.min_cell_size),
    }


def _record(
    run: Run, sample: Sample, fit: FitResult, counts: RunCounts, scored: pd.DataFrame, covariate_values: pd.DataFrame
) -> PredictRecord:
    training = sample.patients[sample.patients.split == "train"]
    terms = fit.model.terms
    assert fit.pairs.anchor

    record = cast(PredictRecord, run.base_record("predict"))
    record["counts"] = counts | fit.pairs.attrition(run.settings.min_cell_size, fit.n_unused_words)
    record["groups"] = fit.pairs.group_records(sample.spreads(training))
    record["anchor"] = fit.pairs.anchor
    record["common_shift"] = fit.pairs.shifts
    record["word_test"] = fit.pairs.word_tests
    record["split"] = {split: scores.group_sizes(scored.label[scored.split == split]) for split in SPLITS}
    record["floors"] = terms.floors
    record["covariates"] = terms.describe_covariates(covariate_values)
    record["covariate_fills"] = {each.name: each.fill_from for each in terms.encodings if each.fill_from}
    record["fitting"] = fit.fitted.remarks
    record["split_from"] = "cohort" if "split" in sample.cohort.names else "seed"
    record["period"] = period_record(sample.notes.selection)
    return record
