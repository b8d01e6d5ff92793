"""Learning a model from the training patients. No test patient's note or label comes here."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd
from scipy import sparse

from notestat.commands.predict.settings import PredictSettings
from notestat.cooccurrence.weights import Weighing
from notestat.disclosure import MinCellSize
from notestat.errors import InputError
from notestat.pipeline import tokens
from notestat.pipeline.copies import with_shareable_templates
from notestat.pipeline.notes import Notes
from notestat.pipeline.pairs import EstimatedBlocks, estimate_pairs, with_anchor
from notestat.pipeline.scores import Scored, counts_of, score_stage, with_score
from notestat.prediction.covariates import Covariate, CovariateEncoding
from notestat.prediction.model import FeatureExtractor, Model, Terms, TrainingSettings
from notestat.prediction.split import check_split, draw_folds
from notestat.prediction.tfidf import FittedTfidf, fit_tfidf
from notestat.prediction.training import FittedRegressions, fit_regressions
from notestat.runs.run import Run
from notestat.schema import Floats
from notestat.spark.stages.estimates import collect_weights
from notestat.spark.stages.scores import collect_scores
from notestat.spark.transfer import driver
from notestat.text.anchors import Anchor
from notestat.text.tokenizer import TokenRules


@dataclass(frozen=True)
class TrainingData:
    patients: pd.DataFrame  # by patient_id: `label`, `split`, `fold` and the sample's other columns
    covariates: list[Covariate]
    covariate_values: pd.DataFrame  # of these patients, and perhaps of others

    @classmethod
    def of(
        cls, settings: PredictSettings, patients: pd.DataFrame, covariates: list[Covariate], values: pd.DataFrame
    ) -> Self:
        """The data with the `patients` dealt into folds."""
        folds = draw_folds(patients, n_folds=settings.folds, seed=settings.seed)
        return cls(patients.assign(fold=folds), covariates, values)


@dataclass(frozen=True)
class FitResult:
    model: Model
    fitted: FittedRegressions
    scored: Scored  # the training patients
    estimated: EstimatedBlocks
    n_unused_words: int  # frequent enough for the vocabulary, but in the notes of too few patients


def tokenize_training(run: Run, notes: Notes, rules: TokenRules, anchor: Anchor) -> tokens.Corpus:
    """The training `notes` as tokens, without any templates that they hold."""
    notes = with_shareable_templates(run, notes, rules)
    return tokens.tokenize_corpus(run, notes, rules, anchor, whose="training ", counts_affirmed=True)


def train(run: Run, settings: PredictSettings, data: TrainingData, corpus: tokens.Corpus, anchor: Anchor) -> FitResult:
    """The model, with what its training found on the way. `corpus` is of the patients of `data`, with their folds."""
    frequent = tokens.choose_vocabulary(run, corpus, settings.vocab_size)
    frequent = tokens.count_patients(run, corpus, frequent)
    shareable = _shareable_words(frequent, settings.min_cell_size, anchor)
    words = with_anchor(shareable, anchor)
    n_unused_words = len(with_anchor(frequent, anchor)) - len(words)

    weighing = Weighing(len(words), words.index(anchor.token), settings.folds, settings.average)
    estimated = estimate_pairs(run, settings, corpus, shareable, anchor, weighing)
    weights = collect_weights(estimated.stage, weighing)  # a set without each fold, and last the set from all patients
    weights_by_fold = weights[:-1] if settings.cross_fit else weights[[-1] * settings.folds]
    explains_training = settings.explain and not settings.cross_validate
    stage = score_stage(run, corpus, words, weights_by_fold, with_shares=explains_training)
    features, word_counts = collect_scores(stage, len(words))
    driver.check_complete(stage, features.note_count.sum(), corpus.notes.n_notes, "scored notes")
    features = features.assign(keyword=counts_of(weighing.anchor, word_counts))

    extractor = FeatureExtractor(
        selection=corpus.notes.selection,
        # Excluded words are often names, so the model does not keep them. None is in its vocabulary.
        rules=corpus.rules.without_exclusions(),
        anchor=anchor,
        words=words,
        weights=weights[-1],
        coverage=round(float(features.n_tokens.sum() / corpus.counts["tokens"]), 3),
    )
    with run.progress.step("Fitting the models"):
        tfidf, features = _fit_tfidf(data, features, word_counts)
        model, fitted = _fit_regressions(settings, data, extractor, tfidf, with_score(features))
    scored = Scored(corpus, stage, features, _models_by_fold(model, weights_by_fold, tfidf))
    return FitResult(model, fitted, scored, estimated, n_unused_words)


def _shareable_words(frequent: pd.DataFrame, min_cell_size: MinCellSize, anchor: Anchor) -> pd.DataFrame:
    """The rows of `frequent` that a model may hold. It lists its words, and is shared."""
    shareable = min_cell_size.shareable_rows(frequent)
    if (shareable.word == anchor.token).all():
        raise InputError(
            f"No word but the anchor is in the notes of {min_cell_size.min_patients} training patients. A model holds "
            "only words that so many patients' notes contain. Add patients, or lower --min-patients."
        )
    return shareable


def _fit_tfidf(
    data: TrainingData, features: pd.DataFrame, word_counts: sparse.csr_array
) -> tuple[FittedTfidf, pd.DataFrame]:
    """The fit, and `features` with each patient's held-out `tfidf`."""
    scored = data.patients.loc[with_score(features).index]
    check_split(scored, "words of the vocabulary", splits=["train"])
    has_score = features.index.isin(scored.index)
    tfidf = fit_tfidf(word_counts[has_score], scored.label.to_numpy(bool), scored.fold.to_numpy())
    return tfidf, features.assign(tfidf=pd.Series(tfidf.held_out_log_odds, scored.index))


def _fit_regressions(
    settings: PredictSettings,
    data: TrainingData,
    extractor: FeatureExtractor,
    tfidf: FittedTfidf,
    features: pd.DataFrame,
) -> tuple[Model, FittedRegressions]:
    """The model, and its regressions at the sample's prevalence. `features` are of the patients who have a score."""
    is_case = data.patients.label[features.index].to_numpy(bool)
    values = data.covariate_values.loc[features.index]
    encodings = [CovariateEncoding.learn(each, values[each.name], settings.min_cell_size) for each in data.covariates]
    terms = Terms.learn(features, encodings, settings.average).centred(features, is_case)
    fitted = fit_regressions(terms, features, values, is_case)

    model = Model(
        extractor=extractor,
        tfidf=tfidf.model,
        terms=terms,
        regressions=fitted.regressions,
        prevalence=float(is_case.mean()),
        method=settings.method,
        settings=TrainingSettings.model_validate(settings, from_attributes=True),
    )
    return model.at_prevalence(settings.prevalence), fitted


def _models_by_fold(model: Model, weights_by_fold: Floats, tfidf: FittedTfidf) -> list[Model]:
    """The model with the weights and the TF-IDF fit that scored each fold's training patients."""
    models = []
    for fold, weights in enumerate(weights_by_fold):
        of_fold = tfidf.without_fold.get(fold, tfidf.model)  # a fold can be empty
        models.append(replace(model, extractor=replace(model.extractor, weights=weights), tfidf=of_fold))
    return models
