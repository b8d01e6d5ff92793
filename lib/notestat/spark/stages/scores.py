"""Each patient's four scores, and the counts that the baselines need, in one shuffle by patient."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from scipy import sparse

from notestat.cooccurrence.counts import column
from notestat.prediction.scores import score_patients
from notestat.schema import SCORES, Floats
from notestat.spark.stages.patients import PatientNotes, map_patients
from notestat.spark.transfer import driver
from notestat.spark.transfer.packing import one_row, unpack
from notestat.store.stages import Stage

_SCORED = pa.schema({"n_counts": pa.int64(), "patients": pa.binary(), "words": pa.binary()})
_WORD_COUNTS = pa.schema({"patient": pa.int32(), "word": pa.int32(), "n_tokens": pa.int32()})
# About 6 GB while TF-IDF is fitted.
MAX_COUNTS = 100_000_000


def score_batches(token_batches: DataFrame, vocabulary: list[str], weights: Floats) -> DataFrame:
    """A row for some patients at a time, with their features and their counts of the words. Lazy.

    `weights` is (sets, words, scores). With several sets, a patient is scored by that of their fold.
    """

    def score(patients: PatientNotes) -> Iterator[pa.Table]:
        weight_sets = np.minimum(column(patients.ids, "fold"), len(weights) - 1)
        scores = score_patients(patients.notes, patients.first_notes, weights, weight_sets)
        counts = patients.count(window=0)
        features = {
            "patient_id": patients.ids["patient_id"],
            **dict(zip(SCORES, scores.T, strict=True)),
            "note_count": np.diff(patients.first_notes),
            "n_tokens": counts.patients["n_tokens"],
        }
        word_counts = counts.words.select(_WORD_COUNTS.names)
        yield one_row(n_counts=len(word_counts), patients=pa.table(features), words=word_counts)

    return map_patients(token_batches, vocabulary, score, _SCORED)


def stream_scores(stage: Stage, n_words: int) -> Iterator[tuple[pd.DataFrame, sparse.csr_array]]:
    """Some patients at a time: their features by `patient_id`, and their counts, (patients, words)."""
    patient_ids = []
    for row in driver.stream(stage, ["patients", "words"], rows=1):
        features = unpack(row["patients"][0]).to_pandas().set_index("patient_id")
        word_counts = unpack(row["words"][0], _WORD_COUNTS)
        places = (word_counts["patient"].to_numpy(), word_counts["word"].to_numpy())
        counts = sparse.csr_array((word_counts["n_tokens"].to_numpy(), places), shape=(len(features), n_words))
        patient_ids.extend(features.index)
        yield features, counts
    driver.check_each_once(stage, pd.Index(patient_ids))


def collect_scores(stage: Stage, n_words: int) -> tuple[pd.DataFrame, sparse.csr_array]:
    """All of `stream_scores`, in order of `patient_id`."""
    what = "counts of a training patient's word for TF-IDF"
    fix = "Lower --vocab-size, or train on a sample of the controls and give --prevalence."
    driver.check_size(driver.column_total(stage, "n_counts"), what, fix, MAX_COUNTS)
    feature_parts, count_parts = zip(*stream_scores(stage, n_words), strict=True)
    features = pd.concat(feature_parts)
    counts = sparse.vstack(count_parts, format="csr")
    order = features.index.argsort()
    return features.iloc[order], counts[order]
