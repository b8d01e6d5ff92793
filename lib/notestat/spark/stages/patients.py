"""Bringing each patient's notes together, since a patient's counts must be whole before they are squared."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.cooccurrence.counts import PatientCounts, column, count_by_patient
from notestat.schema import Ints
from notestat.spark.stages.token_batches import TokenBatch, map_token_batches
from notestat.spark.transfer.batches import as_one_array, group_bounds, map_whole_groups
from notestat.text.tokens import RaggedArray

_CODED_NOTES = pa.schema(
    {"patient_id": pa.string(), "group": pa.int32(), "fold": pa.int32(), "n_affirmed": pa.int32(), "codes": pa.binary()}
)
_WORD_PATIENTS = pa.schema({"word": pa.int64(), "n_patients": pa.int64()})
_BYTES_A_CALL = 4 << 20


@dataclass(frozen=True)
class PatientNotes:
    """All the notes of some patients."""

    ids: pa.Table  # a row a patient: patient_id, group, fold, n_affirmed and perhaps weight
    first_notes: Ints  # patient k has the notes first_notes[k]:first_notes[k + 1]
    notes: RaggedArray  # places in the vocabulary, with a break after each note
    n_words: int

    def count(self, window: int) -> PatientCounts:
        """Each patient's counts of words and pairs. A `window` of 0 counts no pairs."""
        counts = count_by_patient(
            codes=self.notes.values,
            bounds=self.notes.offsets[self.first_notes],
            groups=column(self.ids, "group"),
            folds=column(self.ids, "fold"),
            n_words=self.n_words,
            window=window,
        )
        if "weight" not in self.ids.column_names:
            return counts
        return counts.with_weights(self.ids["weight"].to_numpy())


def map_patients(
    token_batches: DataFrame,
    vocabulary: list[str],
    kernel: Callable[[PatientNotes], Iterable[pa.Table]],
    schema: pa.Schema,
    patient_weights: DataFrame | None = None,
) -> DataFrame:
    """The rows that `kernel` gives for some patients at a time. Lazy. The shuffle moves two bytes a token."""
    words = pa.array(vocabulary, pa.string())
    n_words = len(vocabulary)
    code_type = np.dtype("<i2" if n_words < 2**15 else "<i4")

    def encode(batch: TokenBatch) -> Iterator[pa.Table]:
        ids = batch.ids
        zeros = np.zeros(len(ids), np.int32)
        folds = ids["fold"] if "fold" in ids.column_names else zeros
        n_affirmed = ids["n_affirmed"] if "n_affirmed" in ids.column_names else zeros
        cells = batch.codes_in(words).closed().as_cells(code_type)
        yield pa.table([ids["patient_id"], ids["group"], folds, n_affirmed, cells], names=_CODED_NOTES.names)

    def run_on_patients(notes: pa.Table) -> Iterable[pa.Table]:
        if "weight" in notes.column_names:
            notes = _notes_with_weights(notes)
            if len(notes) == 0:
                return []
        first_notes = group_bounds(notes["patient_id"])
        n_affirmed = np.add.reduceat(notes["n_affirmed"].to_numpy(), first_notes[:-1], dtype=np.int64)
        ids = notes.drop_columns(["codes", "n_affirmed"]).take(first_notes[:-1])
        ids = ids.append_column("n_affirmed", [n_affirmed])
        cells = as_one_array(notes["codes"].cast(pa.large_binary()))  # one patient can pass binary's 2 GB
        return kernel(PatientNotes(ids, first_notes, RaggedArray.from_cells(cells, code_type), n_words))

    coded_notes = map_token_batches(token_batches, encode, _CODED_NOTES)
    if patient_weights is not None:
        # As further rows in the one shuffle by patient, since a join would shuffle the notes twice.
        weights = patient_weights.select(F.col("patient_id"), F.col("weight").cast("double"))
        coded_notes = coded_notes.unionByName(weights, allowMissingColumns=True)
    return map_whole_groups(coded_notes, "patient_id", run_on_patients, schema, min_bytes=_BYTES_A_CALL)


def _notes_with_weights(rows: pa.Table) -> pa.Table:
    """The notes among `rows`, each with its patient's weight from the other rows."""
    notes = rows.filter(rows["codes"].is_valid())
    weights = rows.filter(rows["codes"].is_null())
    places = pc.index_in(notes["patient_id"], as_one_array(weights["patient_id"]))
    if places.null_count or len(pc.unique(weights["patient_id"])) < len(weights):
        raise ValueError("Every patient with a note needs exactly one weight.")
    return notes.drop_columns("weight").append_column("weight", weights["weight"].take(places))


def count_patients_by_word(token_batches: DataFrame, vocabulary: list[str]) -> DataFrame:
    """`n_patients` whose notes contain each `word`, a place in the vocabulary. Lazy."""

    def count(patients: PatientNotes) -> Iterator[pa.Table]:
        once_a_patient = column(patients.count(window=0).words, "word")
        words, n_patients = np.unique(once_a_patient, return_counts=True)
        yield pa.table({"word": words, "n_patients": n_patients})

    partial_counts = map_patients(token_batches, vocabulary, count, _WORD_PATIENTS)
    return partial_counts.groupBy("word").agg(F.sum("n_patients").alias("n_patients"))
