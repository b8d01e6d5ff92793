"""Bringing each patient's notes together, since a patient's counts must be whole before they are squared."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.cooccurrence.counts import PatientCounts, column, count_by_patient
from notestat.spark.batches import group_bounds, map_whole_groups, whole
from notestat.spark.blocks import Block, map_blocks

_CODED_NOTES = pa.schema({"patient_id": pa.string(), "group": pa.int32(), "codes": pa.binary()})
_WORD_PATIENTS = pa.schema({"word": pa.int64(), "n_patients": pa.int64()})
_BYTES_A_CALL = 4 << 20


def map_patient_counts(
    blocks: DataFrame,
    vocabulary: list[str],
    kernel: Callable[[PatientCounts], Iterable[pa.Table]],
    schema: pa.Schema,
    *,
    window: int,
) -> DataFrame:
    """Run `kernel` on the counts of some patients at a time. The shuffle moves two bytes a token."""
    words, n_words = pa.array(vocabulary, pa.string()), len(vocabulary)
    code_type = np.dtype("<i2" if n_words < 2**15 else "<i4")

    def encode(block: Block) -> Iterator[pa.Table]:
        codes = block.codes_in(words).closed()
        buffers = [(codes.offsets * code_type.itemsize).astype(np.int32), codes.values.astype(code_type)]
        cells = pa.Array.from_buffers(pa.binary(), len(block.ids), [None, *map(pa.py_buffer, buffers)])
        yield block.ids.select(["patient_id", "group"]).append_column("codes", cells)

    def count(notes: pa.Table) -> Iterable[pa.Table]:
        first_notes = group_bounds(notes["patient_id"])
        cells = whole(notes["codes"].cast(pa.large_binary()))
        offsets = np.frombuffer(cells.buffers()[1], np.int64)[cells.offset + first_notes]
        codes = np.frombuffer(cells.buffers()[2][offsets[0] : offsets[-1]], code_type)
        bounds, groups = (offsets - offsets[0]) // code_type.itemsize, notes["group"].to_numpy()[first_notes[:-1]]
        return kernel(count_by_patient(codes, bounds, groups, n_words=n_words, window=window))

    coded = map_blocks(blocks, encode, _CODED_NOTES)
    return map_whole_groups(coded, "patient_id", count, schema, min_bytes=_BYTES_A_CALL)


def count_patients_by_word(blocks: DataFrame, vocabulary: list[str]) -> DataFrame:
    """`n_patients` for each `word`, a place in the vocabulary."""

    def count(counts: PatientCounts) -> Iterator[pa.Table]:
        yield pa.table(np.unique(column(counts.words, "word"), return_counts=True), names=_WORD_PATIENTS.names)

    partial = map_patient_counts(blocks, vocabulary, count, _WORD_PATIENTS, window=0)
    return partial.groupBy("word").agg(F.sum("n_patients").alias("n_patients"))
