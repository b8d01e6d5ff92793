"""Learning a model from the training patients. No test patient's note or label comes here."""

from dataclasses import dataclass

import pandas as pd
from scipy import sparse

from notestat.commands.predict.settings import PredictSettings
from notestat.cooccurrence.weights import Weighing
from notestat.disclosure import MinCellSize
from notestat.errors import InputError
from notestat.pipeline import tokens
from notestat.pipeline.anchor import check_anchor_occurs
from notestat.pipeline.copies import with_shareable_templates
from notestat.pipeline.notes import Notes
from notestat.pipeline.pairs import Pairs, estimate_pairs, with_anchor
from notestat.pipeline.scores import counts_of, score_stage, with_score
from notestat.prediction.covariates import Covariate, CovariateEncoding
from notestat.prediction.model import FeatureExtractor, Model, Terms, TrainingSettings
from notestat.prediction.split import check_split
from notestat.prediction.tfidf import fit_tfidf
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
    notes: Notes
    patients: pd.DataFrame  # by patient_id: `label`, `split`, `fold` and the sample's other columns
    covariates: list[Covariate]
    covariate_values: pd.DataFrame  # of the same patients


@dataclass(frozen=True)
class FitResult:
    model: Model
    fitted: FittedRegressions
    features: pd.DataFrame  # of the training patients
    corpus: tokens.Corpus
    pairs: Pairs
    n_unused_words: int  # frequent enough for the vocabulary, but in the notes of too few patients


def train(run: Run, settings: PredictSettings, data: TrainingData, rules: TokenRules, anchor: Anchor) -> FitResult:
    """The model, with what its training found on the way."""
    notes = with_shareable_templates(run, data.notes, rules)
    corpus = tokens.tokenize_corpus(run, notes, rules, anchor, whose="training ")
    check_anchor_occurs(run, corpus, anchor)
    frequent = tokens.choose_vocabulary(run, corpus, settings.vocab_size)
    frequent = tokens.count_patients(run, corpus, frequent)
    shareable = _shareable_words(frequent, settings.min_cell_size, anchor)
    words = with_anchor(shareable, anchor)
    n_unused_words = len(with_anchor(frequent, anchor)) - len(words)

    weighing = Weighing(len(words), words.index(anchor.token), settings.folds, settings.average)
    pairs = estimate_pairs(run, settings, corpus, shareable, anchor, weighing)
    weights = collect_weights(pairs.stage, weighing)  # a set without each fold, and last the set from all patients
    scoring_weights = weights if settings.cross_fit else weights[-1:]
    features, word_counts = _training_features(run, corpus, words, scoring_weights, anchor)

    extractor = FeatureExtractor(
        selection=notes.selection,
        # Excluded words are often names, so the model does not keep them. None is in its vocabulary.
        rules=rules.without_exclusions(),
        anchor=anchor,
        words=words,
        weights=weights[-1],
        coverage=round(float(features.n_tokens.sum() / corpus.counts["tokens"]), 3),
    )
    with run.progress.step("Fitting the models"):
        model, fitted, features = _fit(settings, data, extractor, features, word_counts)
    return FitResult(model.at_prevalence(settings.prevalence), fitted, features, corpus, pairs, n_unused_words)


def _shareable_words(frequent: pd.DataFrame, min_cell_size: MinCellSize, anchor: Anchor) -> pd.DataFrame:
    """The rows of `frequent` that a model may hold. It lists its words, and is shared."""
    shareable = min_cell_size.shareable_rows(frequent)
    if (shareable.word == anchor.token).all():
        raise InputError(
            f"No word but the anchor is in the notes of {min_cell_size.min_patients} training patients. A model holds "
            "only words that so many patients' notes contain. Add patients, or lower --min-patients."
        )
    return shareable


def _training_features(
    run: Run, corpus: tokens.Corpus, words: list[str], weights: Floats, anchor: Anchor
) -> tuple[pd.DataFrame, sparse.csr_array]:
    """All the patients' features but `tfidf`, and the word counts to which that is yet to be fitted."""
    stage = score_stage(run, corpus, words, weights)
    features, word_counts = collect_scores(stage, len(words))
    driver.check_complete(stage, features.note_count.sum(), corpus.notes.n_notes, "scored notes")
    keyword = counts_of(words.index(anchor.token), word_counts)
    return features.assign(keyword=keyword), word_counts


def _fit(
    settings: PredictSettings,
    data: TrainingData,
    extractor: FeatureExtractor,
    features: pd.DataFrame,
    word_counts: sparse.csr_array,
) -> tuple[Model, FittedRegressions, pd.DataFrame]:
    """The model at the sample's prevalence, its regressions, and `features` with each patient's held-out `tfidf`."""
    scored = data.patients.loc[with_score(features).index]
    check_split(scored, "words of the vocabulary", splits=["train"])
    has_score = features.index.isin(scored.index)
    is_case = scored.label.to_numpy(bool)

    tfidf, held_out_log_odds = fit_tfidf(word_counts[has_score], is_case, scored.fold.to_numpy())
    features = features.assign(tfidf=pd.Series(held_out_log_odds, scored.index))

    values = data.covariate_values.loc[scored.index]
    encodings = [CovariateEncoding.learn(each, values[each.name], settings.min_cell_size) for each in data.covariates]
    terms = Terms.learn(features, encodings, settings.average)
    fitted = fit_regressions(terms, features[has_score], values, is_case)

    model = Model(
        extractor=extractor,
        tfidf=tfidf,
        terms=terms,
        regressions=fitted.regressions,
        prevalence=float(is_case.mean()),
        method=settings.method,
        settings=TrainingSettings.model_validate(settings, from_attributes=True),
    )
    return model, fitted, features
