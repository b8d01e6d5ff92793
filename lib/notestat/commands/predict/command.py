"""`notestat predict`."""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, cast

import pandas as pd

from notestat.commands.predict import testing
from notestat.commands.predict.sample import split_sample, training_data
from notestat.commands.predict.settings import PredictSettings
from notestat.commands.predict.testing import Tested
from notestat.commands.predict.training import FitResult, TrainingData, tokenize_training, train
from notestat.inputs.columns import Column
from notestat.inputs.table import Table
from notestat.pipeline import reasons, scores, tokens
from notestat.pipeline.anchor import check_anchor_occurs
from notestat.pipeline.cohort import Sample, open_sample
from notestat.pipeline.notes import load_notes
from notestat.pipeline.pairs import Pairs, tabulate_pairs
from notestat.pipeline.word_contrast import WordCounts
from notestat.prediction import evaluation, saved
from notestat.prediction.distributions import score_means
from notestat.prediction.model import Model
from notestat.report.contents import Report
from notestat.report.prediction.page import predict_report
from notestat.report.prediction.records import PredictRecord, period_record
from notestat.report.prediction.summary import predict_summary
from notestat.runs.command import Topic, command
from notestat.runs.result import Stored
from notestat.runs.run import Run, start_run
from notestat.store import model_folder
from notestat.store.run_folder import REPORT
from notestat.text.anchors import Anchor


@dataclass(frozen=True, repr=False, eq=False)
class PredictResult(reasons.PatientsResult):
    """The run folder's tables. Those of words and pairs are of the training patients.

    `scores`, `flags` and `predictions` hold ids. They are None for a folder that was shared without `private/`.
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
    top_words: Annotated[pd.DataFrame | None, Stored("top_words.parquet")] = None

    _other_files = (REPORT, *reasons.FILES, *saved.FILES)
    _offers: ClassVar = {"model": model_folder.FOLDER}

    def summary(self) -> str:
        return predict_summary(self.record, self.folder, self._tables())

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
    """Train a model that finds the patients with a diagnosis, and test it against baselines such as a keyword."""
    table, cohort = open_inputs(settings)
    rules = tokens.token_rules(settings)
    anchor = Anchor.parse(settings.anchor, rules)

    with start_run(settings, PredictResult) as run:
        notes = load_notes(run, settings, table, cohort, with_note_ids=settings.explain)
        run.warn(*notes.counts.warnings())
        sample = split_sample(run, settings, notes)
        data = training_data(run, settings, sample)
        corpus = tokenize_training(run, sample.notes_of(run, data.patients), rules, anchor)
        check_anchor_occurs(run, corpus, anchor)
        fit = train(run, settings, data, corpus, anchor)
        pairs = _tabulate(run, settings, data, fit)
        model = _with_spellings(fit.model, pairs.tables["spellings"])
        saved.save_model(model, run.writer)

        test = testing.by_cross_validation if settings.cross_validate else testing.on_test_set
        tested = test(run, settings, sample, data, fit)
        run.warn(*_size_warnings(settings, tested))

        tables = pairs.tables | _evaluate(settings, table, data, fit, tested)
        tables["top_words"] = reasons.top_words(model, fit.scored)
        tables |= _patient_tables(settings, data, fit, tested)
        explained = tested.parts if settings.cross_validate else [fit.scored, *tested.parts]
        reasons.explain(run, settings, "predict", model, explained, data.covariate_values, tables["flags"])
        return run.finish(PredictResult, _record(run, settings, sample, data, fit, pairs, tested), tables)


def _tabulate(run: Run, settings: PredictSettings, data: TrainingData, fit: FitResult) -> Pairs:
    """The tables of the training patients' words and pairs. Scoring them has counted their words."""
    scored = fit.scored
    word_counts = WordCounts(scored.stage, scored.features[["n_tokens"]].join(data.patients.group))
    return tabulate_pairs(run, settings, scored.corpus, fit.estimated, fit.model.extractor.anchor, word_counts)


def _with_spellings(model: Model, spellings: pd.DataFrame) -> Model:
    by_word = spellings.set_index("word").spelling.to_dict()
    return replace(model, extractor=replace(model.extractor, spellings=by_word))


def _size_warnings(settings: PredictSettings, tested: Tested) -> list[str]:
    labels = scores.with_score(tested.patients).label
    if settings.cross_validate:
        return scores.size_warnings(labels, "cohort", settings.min_cell_size)
    remedy = "--cross-validate would test on every patient, and fit the model to all of them."
    return scores.size_warnings(labels, "test set", settings.min_cell_size, remedy)


def _evaluate(
    settings: PredictSettings, notes: Table, data: TrainingData, fit: FitResult, tested: Tested
) -> dict[str, pd.DataFrame]:
    """The shareable tables about the models, by the result's attributes."""
    training = scores.with_score(scores.with_labels([fit.scored], data.patients))
    log_odds = fit.scored.log_odds(data.covariate_values)
    in_training = evaluation.evaluate(fit.model, log_odds, training.label.to_numpy(bool), settings.prevalence)
    both_splits = pd.concat([training, scores.with_score(tested.patients)]).sort_index(kind="stable")
    return {
        "metrics": scores.as_metrics({"train": in_training, "test": tested.metrics}, notes, settings.seed),
        "comparisons": tested.comparisons,
        "coefficients": fit.fitted.coefficients,
        "score_means": score_means(both_splits, settings.min_cell_size),
    }


def _patient_tables(
    settings: PredictSettings, data: TrainingData, fit: FitResult, tested: Tested
) -> dict[str, pd.DataFrame]:
    """The private tables. With cross-validation every patient is a test patient, and has their row as one."""
    if settings.cross_validate:
        return scores.patient_tables(settings.method, tested.patients, tested.log_odds)
    patients = pd.concat([scores.with_labels([fit.scored], data.patients), tested.patients]).sort_index()
    log_odds = pd.concat([fit.scored.log_odds(data.covariate_values), tested.log_odds])
    return scores.patient_tables(settings.method, patients, log_odds)


def _record(
    run: Run,
    settings: PredictSettings,
    sample: Sample,
    data: TrainingData,
    fit: FitResult,
    pairs: Pairs,
    tested: Tested,
) -> PredictRecord:
    parts = [fit.scored] if settings.cross_validate else [fit.scored, *tested.parts]
    patients = scores.with_labels(parts, sample.patients)
    scored = scores.with_score(patients)
    counts = scores.scoring_attrition([part.corpus for part in parts], sample, patients)
    terms = fit.model.terms
    assert pairs.anchor

    record = cast(PredictRecord, run.base_record("predict"))
    record["counts"] = counts | pairs.attrition(settings.min_cell_size, fit.n_unused_words)
    record["groups"] = pairs.group_records(sample.spreads(data.patients))
    record["anchor"] = pairs.anchor
    record["common_shift"] = pairs.shifts
    record["word_test"] = pairs.word_tests
    record["split"] = {
        "train": scores.group_sizes(scored.label[scored.split == "train"]),
        "test": scores.group_sizes(scores.with_score(tested.patients).label),
    }
    record["floors"] = terms.floors
    record["covariates"] = terms.describe_covariates(data.covariate_values.loc[scored.index])
    record["covariate_fills"] = {each.name: each.fill_from for each in terms.encodings if each.fill_from}
    record["fitting"] = fit.fitted.remarks
    record["split_from"] = _split_from(settings, sample)
    record["period"] = period_record(sample.notes.selection)
    return record


def _split_from(settings: PredictSettings, sample: Sample) -> str:
    if settings.cross_validate:
        return "cross_validation"
    return "cohort" if "split" in sample.cohort.names else "seed"
