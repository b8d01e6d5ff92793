"""Tokens and pairs as users see them: lists of words, and a row for each patient's pair."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.cooccurrence.counts import count_by_patient
from notestat.schema import BREAK
from notestat.spark.stages.token_batches import TokenBatch, map_token_batches
from notestat.spark.transfer.batches import as_one_array, group_bounds, map_whole_groups
from notestat.text.tokens import RaggedArray

TOKENS = pa.schema({"patient_id": pa.string(), "note_id": pa.string(), "tokens": pa.list_(pa.string())})
PAIRS = pa.schema({"patient_id": pa.string(), "word": pa.string(), "context": pa.string(), "n_pairs": pa.int64()})
_PAIRS_AT_A_TIME = 1 << 18


def token_lists(token_batches: DataFrame, vocabulary: list[str]) -> DataFrame:
    """A row a note, or a sentence where the tokenizer marked them. A note with no token has an empty list. Lazy."""
    words = pa.array(vocabulary, pa.string())

    def spell_out(batch: TokenBatch) -> Iterator[pa.Table]:
        codes = batch.codes_in(words).closed()
        is_break = codes.values == BREAK
        sentence_ends = np.flatnonzero(is_break) + 1
        sentences = RaggedArray(codes.values, np.append(0, sentence_ends)).keep(~is_break)
        notes = codes.note_at(sentence_ends - 1)

        lists = pa.ListArray.from_arrays(sentences.offsets, words.take(sentences.values))
        rows = batch.ids.select(["patient_id", "note_id"]).take(notes).append_column("tokens", lists)

        lengths = sentences.lengths()
        is_in_empty_note = np.bincount(notes, lengths)[notes] == 0
        is_last_of_note = sentence_ends == codes.offsets[notes + 1]
        yield rows.filter((lengths > 0) | (is_in_empty_note & is_last_of_note))

    return map_token_batches(token_batches, spell_out, TOKENS)


def count_pairs(tokens: DataFrame, *, window: int) -> DataFrame:
    """One row for each (patient_id, word, context), with n_pairs. Lazy."""

    def count(notes: pa.Table) -> Iterator[pa.Table]:
        first_notes = group_bounds(notes["patient_id"])
        patient_ids = notes["patient_id"].take(first_notes[:-1])
        words, codes = _encode_lists(notes["tokens"])
        one_group = np.zeros(len(patient_ids), int)
        bounds = codes.offsets[first_notes]
        counts = count_by_patient(codes.values, bounds, one_group, n_words=len(words), window=window)
        for pairs in counts.pairs.to_batches(_PAIRS_AT_A_TIME):
            yield _spell_pairs(pairs, patient_ids, words)
            yield _spell_pairs(_mirrored(pairs), patient_ids, words)

    # By way of its bytes, a user's column loses any collation under which two ids would sort as one.
    patient_id = F.col("patient_id").cast("binary").cast("string").alias("patient_id")
    return map_whole_groups(tokens.select(patient_id, "tokens"), "patient_id", count, PAIRS)


def _encode_lists(lists: pa.ChunkedArray) -> tuple[pa.Array, RaggedArray]:
    """The distinct words, and each list as places among them, with a break after it and for each null in it."""
    encoded = as_one_array(pc.list_flatten(lists).cast(pa.large_string())).dictionary_encode()
    offsets = np.append(0, np.cumsum(pc.list_value_length(lists).fill_null(0)))
    codes = RaggedArray(encoded.indices.fill_null(BREAK).to_numpy(), offsets)
    return encoded.dictionary, codes.closed()


def _mirrored(pairs: pa.RecordBatch) -> pa.RecordBatch:
    """The other order of each pair of two different words."""
    different = pairs.filter(pc.not_equal(pairs["word"], pairs["context"]))
    return different.rename_columns({"word": "context", "context": "word"})


def _spell_pairs(pairs: pa.RecordBatch, patient_ids: pa.ChunkedArray, words: pa.Array) -> pa.Table:
    columns = {
        "patient_id": patient_ids.take(pairs["patient"]),
        "word": words.take(pairs["word"]),
        "context": words.take(pairs["context"]),
        "n_pairs": pairs["n_pairs"],
    }
    return pa.table(columns)
