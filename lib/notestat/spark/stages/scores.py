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
_WORD_COUNTS = pa.schema(dict.fromkeys(["patient", "word", "n_tokens"], pa.int32()))
# About 6 GB while TF-IDF is fitted.
MAX_COUNTS = 100_000_000


def score_batches(blocks: DataFrame, vocabulary: list[str], weights: Floats) -> DataFrame:
    """`weights` is (sets, words, scores). With several sets, a patient is scored by that of their fold."""

    def score(patients: PatientNotes) -> Iterator[pa.Table]:
        sets = np.minimum(column(patients.ids, "fold"), len(weights) - 1)
        scores = score_patients(patients.notes, patients.first_notes, weights, sets)
        counts = patients.count(window=0)
        measures = {
            "patient_id": patients.ids["patient_id"],
            **dict(zip(SCORES, scores.T, strict=True)),
            "note_count": np.diff(patients.first_notes),
            "n_tokens": counts.patients["n_tokens"],
        }
        yield one_row(
            n_counts=len(counts.words), patients=pa.table(measures), words=counts.words.select(_WORD_COUNTS.names)
        )

    return map_patients(blocks, vocabulary, score, _SCORED)


def stream_scores(scored: Stage, n_words: int) -> Iterator[tuple[pd.DataFrame, sparse.csr_array]]:
    """Some patients at a time: their measures by `patient_id`, and their counts of the words."""
    for row in driver.stream(scored, ["patients", "words"], rows=1):
        patients = unpack(row["patients"][0]).to_pandas().set_index("patient_id")
        patient, word, n_tokens = (values.to_numpy() for values in unpack(row["words"][0], _WORD_COUNTS).columns)
        yield patients, sparse.csr_array((n_tokens, (patient, word)), shape=(len(patients), n_words))


def collect_scores(scored: Stage, n_words: int) -> tuple[pd.DataFrame, sparse.csr_array]:
    """All of `stream_scores`, in order of `patient_id`."""
    n_counts = sum(batch["n_counts"].to_numpy().sum() for batch in driver.stream(scored, ["n_counts"]))
    fix = "Lower --vocab-size, or train on a sample of the controls and give --prevalence."
    driver.check_size(n_counts, "counts of a training patient's word for TF-IDF", fix, most=MAX_COUNTS)
    measures, counts = zip(*stream_scores(scored, n_words), strict=True)
    patients = pd.concat(measures)
    order = patients.index.argsort()
    return patients.iloc[order], sparse.vstack(counts, format="csr")[order]
