"""Applying a model to notes. `predict` scores its test patients by the very steps that `score` takes."""

from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from notestat.attrition import Exclusion
from notestat.disclosure import MinCellSize
from notestat.inputs.table import Table
from notestat.pipeline.accounts import patient_attrition
from notestat.pipeline.cohort import Sample
from notestat.pipeline.tokens import Corpus, token_attrition
from notestat.prediction.model import Model
from notestat.prediction.split import LABEL_OF_GROUP
from notestat.report.prediction.records import GroupSizes
from notestat.run_record import RunCounts
from notestat.runs.run import Run
from notestat.runs.staging import spark_stage
from notestat.schema import AFFIRMED, METRIC_COLUMNS, SCORE_COLUMNS, Floats, Ints
from notestat.spark.stages.scores import score_batches, stream_scores
from notestat.spark.transfer import driver
from notestat.store.stages import Stage

_MIN_COVERAGE = 0.5
_MIN_SHARE_OF_TRAINING_COVERAGE = 0.75
_MIN_PATIENTS_TO_EVALUATE = 30
_COUNT_COLUMNS = {"keyword": "n_keyword", AFFIRMED: "n_affirmed", "note_count": "n_notes"}
_FLAG_COLUMNS = ["patient_id", "label", "split", "fold", "probability", "threshold", "flagged"]


@dataclass(frozen=True)
class Scored:
    """Some patients, as a model scored them."""

    corpus: Corpus
    stage: Stage
    features: pd.DataFrame  # by `patient_id`: the four scores, the baselines' features, `n_tokens` in the vocabulary
    # By the features' `weight_set`. Training patients have a model for each fold, with its own weights and TF-IDF.
    models: list[Model]

    @property
    def model(self) -> Model:
        """For what all the `models` share: the words, the terms and the regressions."""
        return self.models[0]

    def log_odds(self, covariates: pd.DataFrame) -> pd.DataFrame:
        """A row for each patient who has a score, and a column for each regression whose `covariates` are given."""
        features = with_score(self.features)
        return self.model.log_odds(features, covariates.reindex(features.index))


def score_stage(run: Run, corpus: Corpus, words: list[str], weights: Floats, *, with_shares: bool) -> Stage:
    """The stage with each patient's scores and word counts. `weights` is (sets, words, scores)."""
    inputs = [corpus.stage, words, weights, with_shares]
    scores = score_batches(corpus.batches, words, weights, with_shares=with_shares)
    return spark_stage(run, "scores", f"Scoring {corpus.whose}patients", inputs, lambda: scores, packed=True)


def score_corpus(run: Run, corpus: Corpus, model: Model, *, with_shares: bool) -> Scored:
    """The patients of `corpus` as `model` scores them. Only `with_shares` can they be explained."""
    extractor = model.extractor
    stage = score_stage(run, corpus, extractor.words, extractor.weights[np.newaxis], with_shares=with_shares)
    batches = []
    for patients, word_counts in stream_scores(stage, len(extractor.words)):
        keyword = counts_of(extractor.anchor_place, word_counts)
        batches.append(patients.assign(keyword=keyword, tfidf=model.tfidf.log_odds(word_counts)))
    features = pd.concat(batches).sort_index()
    driver.check_complete(stage, features.note_count.sum(), corpus.notes.n_notes, "scored notes")
    if not model.counts_affirmed:
        features = features.drop(columns=AFFIRMED)
    return Scored(corpus, stage, features, [model])


def counts_of(word: int, word_counts: sparse.csr_array) -> Ints:
    """How often each patient's notes contain one word. `word_counts` is (patients, words)."""
    return word_counts[:, [word]].toarray()[:, 0]


def with_score(patients: pd.DataFrame) -> pd.DataFrame:
    """The rows of the patients whose notes contain a word of the vocabulary. The others have no score."""
    return patients[patients.n_tokens > 0]


def with_labels(parts: list[Scored], labels: pd.DataFrame) -> pd.DataFrame:
    """The patients of all `parts`, by id: their features, their model's `threshold`, and their `label` and `split`."""
    features = pd.concat(part.features.assign(threshold=part.model.threshold) for part in parts)
    return features.join(labels[["label", "split"]]).sort_index()


def patient_tables(method: str, patients: pd.DataFrame, log_odds: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The private tables `scores`, `flags` and `predictions`.

    `patients` are as `with_labels` gives them, perhaps with a `fold`. Those with no score have no row in `log_odds`.
    """
    log_odds = log_odds.reindex(patients.index)
    probabilities = expit(log_odds)
    scores = patients.assign(probability=probabilities[method])
    is_flagged = log_odds[method].astype("Float64") >= patients.threshold
    flags = scores.assign(threshold=expit(patients.threshold), flagged=is_flagged)
    counts = patients.filter(list(_COUNT_COLUMNS)).rename(columns=_COUNT_COLUMNS).astype(np.int64)
    return {
        "scores": scores.reset_index()[SCORE_COLUMNS],
        "flags": flags.reset_index().filter(_FLAG_COLUMNS),
        "predictions": counts.join(probabilities).reset_index(),
    }


def as_metrics(by_split: dict[str, pd.DataFrame], notes: Table, seed: int) -> pd.DataFrame:
    """metrics.csv, from each split's metrics."""
    rows = pd.concat(by_split, names=["split"]).reset_index()
    return rows.assign(vectors="", variant="", seed=seed, dataset=dataset_name(notes))[METRIC_COLUMNS]


def dataset_name(table: Table) -> str:
    """What metrics.csv calls a table: its file's name, without the folders."""
    return PurePosixPath(table.location.path).name if table.location else "DataFrame"


def group_sizes(labels: pd.Series) -> GroupSizes:
    return GroupSizes(case=int((labels == 1).sum()), control=int((labels == 0).sum()))


def scoring_attrition(corpora: list[Corpus], sample: Sample | None, features: pd.DataFrame) -> RunCounts:
    """What became of the notes and the patients. `features` has a row for each patient of `corpora`."""
    notes_left_out = sample.notes_left_out if sample else {}
    patients_left_out = sample.patients_left_out if sample else {}
    without_score = {Exclusion.NO_SCORE: len(features) - len(with_score(features))}
    counts = token_attrition(corpora, features.n_tokens.sum(), notes_left_out)
    return counts | patient_attrition(corpora[0].notes, patients_left_out, without_score)


def vocabulary_warnings(share: float, in_training: float, whose: str = "") -> list[str]:
    """A warning if the `share` of the notes' tokens that are in the model's vocabulary is low."""
    if share >= _MIN_COVERAGE and share >= _MIN_SHARE_OF_TRAINING_COVERAGE * in_training:
        return []
    return [
        f"{1 - share:.0%} of the words in the {whose}notes are outside the model's vocabulary, against "
        f"{1 - in_training:.0%} in training. The scores rest on the others, and may not carry over to notes "
        "in another language or of another kind."
    ]


def coverage_warnings(model: Model, corpus: Corpus, features: pd.DataFrame) -> list[str]:
    """Warnings if the notes have few of the model's words, or lack its anchor."""
    extractor = model.extractor
    coverage = features.n_tokens.sum() / corpus.counts["tokens"]
    warnings = vocabulary_warnings(coverage, extractor.coverage, corpus.whose)
    if not features.keyword.any():
        warnings.append(f"The anchor {extractor.anchor.terms[0]!r} occurs nowhere in the {corpus.whose}notes.")
    return warnings


def denial_warnings(model: Model, patients: pd.DataFrame, log_odds: pd.DataFrame) -> list[str]:
    """A warning if the model flags most of the patients whose notes name the anchor and never affirm it.

    `patients` are as in `patient_tables`. Those who are known to be cases are rightly flagged, and are not counted.
    """
    if not model.counts_affirmed:
        return []
    is_known_case = patients.label.fillna(0) == 1
    deniers = patients[(patients.keyword > 0) & (patients[AFFIRMED] == 0) & ~is_known_case]
    n_flagged = (log_odds[model.method][deniers.index] >= deniers.threshold).sum()
    if 2 * n_flagged <= len(deniers) or not model.min_cell_size.allows(n_flagged):
        return []
    return [
        f"The model flags most of the patients whose notes name {model.extractor.anchor.terms[0]!r} only as negated, "
        "uncertain, hypothetical or of the family. A model learns to discount such mentions only from controls who "
        f"have them. Check those patients with --explain, and train on such controls or use --method {AFFIRMED}."
    ]


def size_warnings(labels: pd.Series, whose: str, min_cell_size: MinCellSize, remedy: str = "") -> list[str]:
    """A warning for each group that is too small to evaluate a model well, or to be shown. It ends with `remedy`."""
    warnings = []
    for group, label in LABEL_OF_GROUP.items():
        n_patients = int((labels == label).sum())
        consequences = []
        if n_patients < _MIN_PATIENTS_TO_EVALUATE:
            consequences.append(f"With under {_MIN_PATIENTS_TO_EVALUATE}, the intervals are wide and only approximate.")
        if not min_cell_size.allows(n_patients):
            consequences.append(
                f"With under {min_cell_size.min_patients}, the model's --min-patients, no mean or curve of their "
                "scores is shown."
            )
        if consequences:
            warnings.append(" ".join([f"The {whose} has {n_patients} {group}s.", *consequences, remedy]).strip())
    return warnings
