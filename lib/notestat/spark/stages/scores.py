"""Each patient's four scores, and their counts of the words, in one shuffle by patient.

The counts serve the baselines, the tests of words and the reasons.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from scipy import sparse

from notestat.prediction.scores import of_folds, score_patients, word_shares
from notestat.schema import AFFIRMED, SCORES, Floats
from notestat.spark.stages.patients import PatientNotes, map_patients
from notestat.spark.stages.word_counts import WORD_COUNTS, word_count_cells
from notestat.spark.transfer import driver
from notestat.spark.transfer.packing import one_row, unpack
from notestat.store.stages import Stage

# `shares` has a value for each of `counts`, in order of patient and word.
SCORED = pa.unify_schemas(
    [WORD_COUNTS, pa.schema({"n_counts": pa.int64(), "features": pa.binary(), "shares": pa.binary()})]
)
_NARROW_COUNTS = pa.schema({"patient": pa.int32(), "word": pa.int32(), "n_tokens": pa.int32()})
# About 6 GB while TF-IDF is fitted.
MAX_COUNTS = 100_000_000


def score_batches(token_batches: DataFrame, vocabulary: list[str], weights: Floats, *, with_shares: bool) -> DataFrame:
    """A row of `SCORED` for some patients at a time. Lazy. The `shares`, which only reasons need, can be left null.

    `weights` is (sets, words, scores). With several sets, a patient is scored by that of their fold.
    """

    def score(patients: PatientNotes) -> Iterator[pa.Table]:
        weight_sets = of_folds(patients.ids["fold"].to_numpy(), len(weights))
        scores = score_patients(patients.notes, patients.first_notes, weights, weight_sets)
        cells = word_count_cells(patients)
        features = {
            "patient_id": patients.ids["patient_id"],
            "weight_set": weight_sets,
            **dict(zip(SCORES, scores.T, strict=True)),
            AFFIRMED: patients.ids["n_affirmed"],
            "note_count": np.diff(patients.first_notes),
            "n_tokens": cells["patients"]["n_tokens"],
        }
        shares = None
        if with_shares:
            shares = pa.table({"share": word_shares(patients.notes, patients.first_notes, patients.n_words).data})
        yield one_row(**cells, n_counts=len(cells["counts"]), features=pa.table(features), shares=shares)

    return map_patients(token_batches, vocabulary, score, SCORED)


def unpack_scores(
    features: pa.BinaryScalar, counts: pa.BinaryScalar, n_words: int
) -> tuple[pd.DataFrame, sparse.csr_array]:
    """From those cells of one row, the features by `patient_id`, and the counts as (patients, words)."""
    by_patient = unpack(features).to_pandas().set_index("patient_id")
    rows = unpack(counts, _NARROW_COUNTS)
    places = (rows["patient"].to_numpy(), rows["word"].to_numpy())
    return by_patient, sparse.csr_array((rows["n_tokens"].to_numpy(), places), shape=(len(by_patient), n_words))


def stream_scores(stage: Stage, n_words: int) -> Iterator[tuple[pd.DataFrame, sparse.csr_array]]:
    """Some patients at a time, as `unpack_scores` gives them."""
    patient_ids = []
    for row in driver.stream(stage, ["features", "counts"], rows=1):
        features, counts = unpack_scores(row["features"][0], row["counts"][0], n_words)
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
