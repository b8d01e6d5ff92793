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
from notestat.spark.stages.parcels import PARCELS, in_parcels, out_of_parcels
from notestat.spark.stages.token_batches import TokenBatch, map_token_batches
from notestat.spark.transfer.batches import as_one_array, group_bounds, map_batches, map_whole_groups, whole_groups
from notestat.text.tokens import RaggedArray

_ID_COLUMNS = ["patient_id", "group", "fold", "n_affirmed"]
_WORD_PATIENTS = pa.schema({"word": pa.int64(), "n_patients": pa.int64()})
_BYTES_A_CALL = 4 << 20
_NOTES_A_SLICE = 2000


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
    is_weighted = patient_weights is not None

    def send_notes(batch: TokenBatch) -> Iterator[pa.Table]:
        ids = batch.ids.select([name for name in _ID_COLUMNS if name in batch.ids.column_names])
        cells = batch.codes_in(words).closed().as_cells(code_type)
        yield in_parcels(ids.append_column("codes", cells))

    def send_weights(weights: pa.Table) -> Iterator[pa.Table]:
        yield in_parcels(weights.append_column("codes", pa.repeat(b"", len(weights))))

    def run_on_buckets(parcels: pa.Table) -> Iterator[pa.Table]:
        rows = out_of_parcels(parcels)
        notes = _notes_with_weights(rows) if is_weighted else rows.drop_columns("weight")
        for of_some_patients in whole_groups(notes.to_batches(_NOTES_A_SLICE), "patient_id", _BYTES_A_CALL):
            yield from kernel(_by_patient(of_some_patients, code_type, n_words))

    parcels = map_token_batches(token_batches, send_notes, PARCELS)
    if patient_weights is not None:
        # As further rows in the one shuffle by patient, since a join would shuffle the notes twice.
        weights = map_batches(patient_weights.select("patient_id", "weight"), send_weights, PARCELS)
        parcels = parcels.unionByName(weights)
    return map_whole_groups(parcels, "bucket", run_on_buckets, schema, min_bytes=_BYTES_A_CALL)


def _by_patient(notes: pa.Table, code_type: np.dtype[np.integer], n_words: int) -> PatientNotes:
    first_notes = group_bounds(notes["patient_id"])
    n_affirmed = np.add.reduceat(notes["n_affirmed"].to_numpy(), first_notes[:-1], dtype=np.int64)
    ids = notes.drop_columns(["codes", "n_affirmed"]).take(first_notes[:-1])
    ids = ids.append_column("n_affirmed", [n_affirmed])
    return PatientNotes(ids, first_notes, RaggedArray.from_cells(as_one_array(notes["codes"]), code_type), n_words)


def _notes_with_weights(rows: pa.Table) -> pa.Table:
    """The notes among `rows`, each with its patient's weight from the other rows. A note has at least its break."""
    is_note = pc.binary_length(rows["codes"]).to_numpy() > 0
    notes = rows.filter(is_note)
    weights = rows.filter(~is_note)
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
