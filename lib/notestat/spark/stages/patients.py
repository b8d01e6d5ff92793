"""Bringing each patient's notes together, since a patient's counts must be whole before they are squared."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.cooccurrence.counts import PatientCounts, column, count_by_patient
from notestat.schema import Ints
from notestat.spark.stages.token_batches import TokenBatch, map_token_batches
from notestat.spark.transfer.batches import as_one_array, group_bounds, map_whole_groups
from notestat.text.tokens import RaggedArray

_CODED_NOTES = pa.schema({"patient_id": pa.string(), "group": pa.int32(), "fold": pa.int32(), "codes": pa.binary()})
_WORD_PATIENTS = pa.schema({"word": pa.int64(), "n_patients": pa.int64()})
_BYTES_A_CALL = 4 << 20


@dataclass(frozen=True)
class PatientNotes:
    """All the notes of some patients."""

    ids: pa.Table  # a row a patient: patient_id, group, fold
    first_notes: Ints  # patient k has the notes first_notes[k]:first_notes[k + 1]
    notes: RaggedArray  # places in the vocabulary, with a break after each note
    n_words: int

    def count(self, window: int) -> PatientCounts:
        bounds, groups, folds = (
            self.notes.offsets[self.first_notes],
            column(self.ids, "group"),
            column(self.ids, "fold"),
        )
        return count_by_patient(self.notes.values, bounds, groups, folds, n_words=self.n_words, window=window)


def map_patients(
    blocks: DataFrame, vocabulary: list[str], kernel: Callable[[PatientNotes], Iterable[pa.Table]], schema: pa.Schema
) -> DataFrame:
    """Run `kernel` on some patients at a time. The shuffle moves two bytes a token."""
    words, n_words = pa.array(vocabulary, pa.string()), len(vocabulary)
    code_type = np.dtype("<i2" if n_words < 2**15 else "<i4")

    def encode(block: TokenBatch) -> Iterator[pa.Table]:
        ids, cells = block.ids, block.codes_in(words).closed().as_cells(code_type)
        folds = ids["fold"] if "fold" in ids.column_names else np.zeros(len(ids), np.int32)
        yield pa.table([ids["patient_id"], ids["group"], folds, cells], names=_CODED_NOTES.names)

    def decode(notes: pa.Table) -> Iterable[pa.Table]:
        first_notes = group_bounds(notes["patient_id"])
        cells = as_one_array(notes["codes"].cast(pa.large_binary()))
        offsets = np.frombuffer(cells.buffers()[1], np.int64, len(cells) + 1, 8 * cells.offset)
        codes = np.frombuffer(cells.buffers()[2][offsets[0] : offsets[-1]], code_type)
        ids = notes.drop_columns("codes").take(first_notes[:-1])
        return kernel(
            PatientNotes(ids, first_notes, RaggedArray(codes, (offsets - offsets[0]) // code_type.itemsize), n_words)
        )

    coded = map_token_batches(blocks, encode, _CODED_NOTES)
    return map_whole_groups(coded, "patient_id", decode, schema, min_bytes=_BYTES_A_CALL)


def count_patients_by_word(blocks: DataFrame, vocabulary: list[str]) -> DataFrame:
    """`n_patients` for each `word`, a place in the vocabulary."""

    def count(patients: PatientNotes) -> Iterator[pa.Table]:
        used = column(patients.count(window=0).words, "word")
        yield pa.table(np.unique(used, return_counts=True), names=_WORD_PATIENTS.names)

    partial = map_patients(blocks, vocabulary, count, _WORD_PATIENTS)
    return partial.groupBy("word").agg(F.sum("n_patients").alias("n_patients"))
