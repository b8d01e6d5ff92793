"""Applying a model to notes. `predict` scores its test patients by the very steps that `score` takes."""

from pathlib import PurePosixPath

import numpy as np
import pandas as pd
from scipy.special import expit

from notestat.attrition import Exclusion
from notestat.inputs.table import Table
from notestat.pipeline.accounts import patient_attrition
from notestat.pipeline.cohort import Sample
from notestat.pipeline.tokens import Corpus, token_attrition
from notestat.prediction.model import Model
from notestat.run_record import RunCounts
from notestat.runs.run import Run
from notestat.runs.staging import spark_stage
from notestat.schema import BASELINES, METRIC_COLUMNS, SCORE_COLUMNS, Floats
from notestat.spark.stages.scores import score_batches, stream_scores
from notestat.spark.transfer import driver
from notestat.store.stages import Stage

# By the attribute of the result that holds them.
SCORING_FILES = {
    "metrics": "metrics.csv",
    "comparisons": "comparisons.csv",
    "scores": "private/scores.parquet",
    "predictions": "private/predictions.parquet",
}
_MOSTLY_OUTSIDE = 0.5
_FAR_BELOW_TRAINING = 0.75
_FEW_TO_JUDGE_BY = 30


def sample_counts(sample: Sample, corpora: list[Corpus], features: pd.DataFrame) -> RunCounts:
    """The attrition of a sample's notes and patients. `features` has a row for each of its patients."""
    without_score = {Exclusion.NO_SCORE: (features.n_tokens == 0).sum()}
    counts = token_attrition(corpora, features.n_tokens.sum(), sample.notes_left_out)
    return counts | patient_attrition(sample.notes, sample.patients_left_out, without_score)


def score_stage(run: Run, corpus: Corpus, words: list[str], weights: Floats) -> Stage:
    inputs = [corpus.stage, words, weights]
    title = f"Scoring {corpus.whose}patients"
    return spark_stage(run, "scores", title, inputs, lambda: score_batches(corpus.batches, words, weights), packed=True)


def measure(run: Run, corpus: Corpus, model: Model) -> pd.DataFrame:
    """By `patient_id`: the four scores, the baselines' measures, and `n_tokens` in the vocabulary."""
    reading = model.reading
    stage = score_stage(run, corpus, reading.words, reading.weights[np.newaxis])
    anchor = reading.words.index(reading.anchor.token)
    measures = pd.concat(
        patients.assign(keyword=counts[:, [anchor]].toarray()[:, 0], tfidf=model.tfidf.log_odds(counts))
        for patients, counts in stream_scores(stage, len(reading.words))
    )
    driver.check_complete(stage, measures.note_count.sum(), corpus.notes.n_notes, "scored notes")
    return measures.sort_index()


def patient_tables(model: Model, patients: pd.DataFrame, log_odds: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """`patients` has `label`, `split` and the measures. Those who have no score have no row in `log_odds`."""
    probabilities = expit(log_odds).reindex(patients.index)
    scores = patients.assign(probability=probabilities[model.method]).reset_index()[SCORE_COLUMNS]
    counts = patients[[name for name in BASELINES if name != "tfidf"]].set_axis(["n_keyword", "n_notes"], axis=1)
    return {"scores": scores, "predictions": counts.astype(np.int64).join(probabilities).reset_index()}


def as_metrics(judged: dict[str, pd.DataFrame], notes: Table, seed: int) -> pd.DataFrame:
    """`judged` is by split."""
    rows = pd.concat(judged, names=["split"]).reset_index()
    return rows.assign(vectors="", variant="", seed=seed, dataset=dataset_name(notes))[METRIC_COLUMNS]


def dataset_name(table: Table) -> str:
    return PurePosixPath(table.location.path).name if table.location else "DataFrame"


def vocabulary_warnings(share: float, in_training: float, whose: str = "") -> list[str]:
    """`share` of the notes' tokens are in the model's vocabulary."""
    return [
        f"{1 - share:.0%} of the words in the {whose}notes are outside the model's vocabulary, against "
        f"{1 - in_training:.0%} in training. The scores rest on the others, and may not carry over to notes "
        "in another language or of another kind."
    ] * bool(share < max(_MOSTLY_OUTSIDE, _FAR_BELOW_TRAINING * in_training))


def coverage_warnings(model: Model, corpus: Corpus, measures: pd.DataFrame) -> list[str]:
    reading = model.reading
    warnings = vocabulary_warnings(measures.n_tokens.sum() / corpus.counts["tokens"], reading.coverage, corpus.whose)
    if not measures.keyword.any():
        warnings.append(f"The anchor {reading.anchor.terms[0]!r} occurs nowhere in the {corpus.whose}notes.")
    return warnings


def size_warnings(labels: pd.Series, whose: str) -> list[str]:
    return [
        f"The {whose} has {n} {name}s. With under {_FEW_TO_JUDGE_BY}, the intervals are wide and only approximate."
        for name, n in (("case", labels.sum()), ("control", (1 - labels).sum()))
        if n < _FEW_TO_JUDGE_BY
    ]
