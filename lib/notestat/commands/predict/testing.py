"""Testing a model on patients whom it has not seen: a test set, or each fold in turn."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from notestat.commands.predict.settings import PredictSettings
from notestat.commands.predict.training import FitResult, TrainingData, tokenize_training, train
from notestat.errors import plural
from notestat.pipeline import scores
from notestat.pipeline.cohort import Sample
from notestat.pipeline.scores import Scored
from notestat.pipeline.tokens import Corpus, tokenize_corpus
from notestat.prediction import cross_validation, evaluation
from notestat.prediction.cross_validation import FoldPredictions
from notestat.prediction.model import FeatureExtractor
from notestat.prediction.split import check_folds, check_split
from notestat.runs.run import Run
from notestat.runs.staging import spark_stage
from notestat.spark.stages.subsets import SUBSET_BATCHES, select_patients
from notestat.spark.transfer import driver, parquet


@dataclass(frozen=True)
class Tested:
    parts: list[Scored]  # the test set, or each fold by the model that was fitted without it
    patients: pd.DataFrame  # as `scores.with_labels` gives them, and with cross-validation their `fold`
    log_odds: pd.DataFrame  # of those who have a score
    metrics: pd.DataFrame
    comparisons: pd.DataFrame


def on_test_set(run: Run, settings: PredictSettings, sample: Sample, data: TrainingData, fit: FitResult) -> Tested:
    """The saved model on the patients whose `split` is test."""
    model = fit.model
    corpus = _tokenize_unseen(run, sample, sample.patients[sample.patients.split == "test"], model.extractor)
    part = scores.score_corpus(run, corpus, model, with_shares=settings.explain)
    run.warn(*scores.coverage_warnings(model, corpus, part.features))
    check_split(scores.with_score(scores.with_labels([fit.scored, part], sample.patients)), "words of the vocabulary")

    patients = scores.with_labels([part], sample.patients)
    log_odds = part.log_odds(data.covariate_values)
    is_case = patients.label[log_odds.index].to_numpy(bool)
    metrics = evaluation.evaluate(model, log_odds, is_case, settings.prevalence)
    return Tested([part], patients, log_odds, metrics, evaluation.compare(log_odds, is_case))


def by_cross_validation(
    run: Run, settings: PredictSettings, sample: Sample, data: TrainingData, fit: FitResult
) -> Tested:
    """Each patient by a model that was learnt, from the start, without their fold. `data` and `fit` are of all."""
    parts = []
    log_odds_by_fold = []
    for fold in range(settings.folds):
        run.progress.say(f"Cross-validating: fold {fold + 1} of {settings.folds}")
        # What a fold's notes give cause to warn of has been said of all the notes.
        training, held_out = _fit_without(fold, replace(run, warnings=[]), settings, sample, data, fit)
        parts.append(held_out)
        log_odds_by_fold.append(pd.concat(part.log_odds(data.covariate_values) for part in (training, held_out)))

    patients = scores.with_labels(parts, data.patients.assign(split="test")).assign(fold=data.patients.fold)
    scored = scores.with_score(patients)
    check_folds(scored, "words of the vocabulary", settings.folds)
    run.warn(*_unscored_warnings(scores.with_score(fit.scored.features).index.difference(scored.index)))

    models = {name: _fold_predictions(name, scored, parts, log_odds_by_fold) for name in fit.model.regressions}
    metrics = {}
    for name, predictions in models.items():
        threshold = fit.model.regressions[name].threshold
        metrics[name] = cross_validation.evaluate(predictions, threshold, settings.prevalence)
    log_odds = pd.DataFrame({name: predictions.held_out for name, predictions in models.items()}, scored.index)
    return Tested(
        parts, patients, log_odds, evaluation.as_table(metrics, len(scored)), cross_validation.compare(models)
    )


def _fit_without(
    fold: int, run: Run, settings: PredictSettings, sample: Sample, data: TrainingData, of_all: FitResult
) -> tuple[Scored, Scored]:
    """The other folds' patients and this fold's, scored by a model of the others."""
    held_out = data.patients[data.patients.fold == fold]
    others = TrainingData.of(settings, data.patients.drop(held_out.index), data.covariates, data.covariate_values)
    everyone = of_all.scored.corpus
    anchor = of_all.model.extractor.anchor

    # Templates are learnt, and change the tokens. Nothing else that is learnt does.
    if everyone.notes.selection.templates:
        corpus = tokenize_training(run, sample.notes_of(run, others.patients), everyone.rules, anchor)
        fit = train(run, settings, others, corpus, anchor)
        unseen = _tokenize_unseen(run, sample, held_out, fit.model.extractor)
    else:
        fit = train(run, settings, others, _part_of(run, sample, everyone, others.patients, "training "), anchor)
        unseen = _part_of(run, sample, everyone, held_out, "test ")
    return fit.scored, scores.score_corpus(run, unseen, fit.model, with_shares=settings.explain)


def _tokenize_unseen(run: Run, sample: Sample, patients: pd.DataFrame, extractor: FeatureExtractor) -> Corpus:
    notes = replace(sample.notes_of(run, patients), selection=extractor.selection)  # with training's templates
    return tokenize_corpus(run, notes, extractor.rules, extractor.anchor, whose="test ", counts_affirmed=True)


def _part_of(run: Run, sample: Sample, corpus: Corpus, patients: pd.DataFrame, whose: str) -> Corpus:
    """The tokens of some of the corpus's `patients`, who have a `fold`. It counts `notes` and `tokens` alone."""
    notes = sample.notes_of(run, patients)
    batches = select_patients(corpus.batches, patients.fold)
    stage = spark_stage(run, "subset", "", [corpus.stage, notes.fingerprint], lambda: batches, packed=True)
    counts = Counter({name: driver.column_total(stage, name) for name in ("notes", "tokens")})
    driver.check_complete(stage, counts["notes"], notes.n_notes, "notes")
    batches = parquet.read(notes.spark, stage.folder, SUBSET_BATCHES)
    return replace(corpus, notes=notes, stage=stage, batches=batches, counts=counts, whose=whose)


def _fold_predictions(
    name: str, scored: pd.DataFrame, parts: list[Scored], log_odds_by_fold: list[pd.DataFrame]
) -> FoldPredictions:
    """The regression `name` of every fold, for the `scored` patients."""
    folds = scored.fold.to_numpy()
    log_odds = np.column_stack([of_fold[name].reindex(scored.index) for of_fold in log_odds_by_fold])
    # A patient can lack every word of another fold's vocabulary. That tells nothing of how the models differ.
    held_out = log_odds[np.arange(len(folds)), folds]
    log_odds = np.where(np.isnan(log_odds), held_out[:, np.newaxis], log_odds)
    thresholds = np.array([part.model.regressions[name].threshold for part in parts])
    return FoldPredictions(scored.label.to_numpy(bool), folds, log_odds, thresholds)


def _unscored_warnings(patient_ids: pd.Index) -> list[str]:
    if patient_ids.empty:
        return []
    return [
        f"{plural(len(patient_ids), 'patient has', 'patients have')} a word of the saved model's vocabulary, but none "
        "of the one that was learnt without their fold. They have no score, and are left out of the cross-validation."
    ]
