"""Learning a model from the training patients. No test patient's note or label comes here."""

from dataclasses import dataclass, replace

import pandas as pd

from notestat.commands.predict.settings import PredictSettings
from notestat.cooccurrence.weights import Weighing
from notestat.errors import InputError
from notestat.pipeline import notes as intake
from notestat.pipeline import tokens as steps
from notestat.pipeline.anchor import check_anchor_occurs
from notestat.pipeline.pairs import Pairs, estimate_pairs, with_anchor
from notestat.pipeline.scores import score_stage
from notestat.prediction.covariates import CovariateEncoding, Kind
from notestat.prediction.model import FeatureExtractor, Model, Terms
from notestat.prediction.split import check_split
from notestat.prediction.tfidf import fit_tfidf
from notestat.prediction.training import Trained, train
from notestat.runs.run import Run
from notestat.spark.stages.estimates import collect_weights
from notestat.spark.stages.scores import collect_scores
from notestat.spark.transfer import driver
from notestat.text.anchors import Anchor
from notestat.text.tokenizer import TokenRules


@dataclass(frozen=True)
class FitResult:
    model: Model
    trained: Trained
    measures: pd.DataFrame  # of the training patients
    corpus: steps.Corpus
    pairs: Pairs
    n_unused_words: int


def learn(
    run: Run,
    settings: PredictSettings,
    notes: intake.Notes,
    patients: pd.DataFrame,
    covariates: pd.DataFrame,
    kinds: dict[str, Kind],
    rules: TokenRules,
    anchor: Anchor,
    period: dict[str, int | None] | None,
) -> FitResult:
    """`patients` has `label` and `fold`. `covariates` has the same rows."""
    corpus = steps.tokenize_corpus(run, notes, rules, anchor, whose="training ")
    check_anchor_occurs(run, corpus, anchor)
    frequent = steps.count_patients(run, corpus, steps.choose_vocabulary(run, corpus, settings.vocab_size))
    common = _common_words(frequent, settings.min_patients, anchor)
    words = with_anchor(common, anchor)

    weighing = Weighing(len(words), words.index(anchor.token), settings.folds, settings.average)
    pairs = estimate_pairs(run, settings, corpus, common, anchor, weighing)
    weights = collect_weights(pairs.stage, weighing)
    stage = score_stage(run, corpus, words, weights if settings.cross_fit else weights[-1:])
    measures, counts = collect_scores(stage, len(words))
    driver.check_complete(stage, measures.note_count.sum(), notes.n_notes, "scored notes")
    measures["keyword"] = counts[:, [weighing.anchor]].toarray()[:, 0]

    has_score = (measures.n_tokens > 0).to_numpy()
    scored = patients.loc[measures.index[has_score]]
    check_split(scored, "words of the vocabulary", splits=["train"])
    is_case, covariates = scored.label.to_numpy(bool), covariates.loc[scored.index]
    with run.progress.step("Fitting the models"):
        tfidf, held_out = fit_tfidf(counts[has_score], is_case, scored.fold.to_numpy())
        measures["tfidf"] = pd.Series(held_out, scored.index)
        codings = [
            CovariateEncoding.learn(covariates[name], kind, settings.min_patients) for name, kind in kinds.items()
        ]
        terms = Terms.learn(measures, codings, settings.average)
        trained = train(terms, measures[has_score], covariates, is_case)

    coverage = round(float(measures.n_tokens.sum() / corpus.counts["tokens"]), 3)
    # Excluded words are often names, so the model does not keep them. None is in its vocabulary.
    reading = FeatureExtractor(replace(rules, excluded_stems=frozenset()), anchor, words, weights[-1], coverage, period)
    model = Model(reading, tfidf, terms, trained.regressions, float(is_case.mean()), settings.method)
    n_unused_words = len(with_anchor(frequent, anchor)) - len(words)
    return FitResult(model.at_prevalence(settings.prevalence), trained, measures, corpus, pairs, n_unused_words)


def _common_words(frequent: pd.DataFrame, min_patients: int, anchor: Anchor) -> pd.DataFrame:
    """A saved model lists its words, so it may hold none that few patients wrote."""
    common = frequent[frequent.n_patients >= min_patients]
    if (common.word == anchor.token).all():
        raise InputError(
            f"No word but the anchor is in the notes of {min_patients} training patients. A model holds only words "
            "that so many wrote. Add patients, or lower --min-patients."
        )
    return common
