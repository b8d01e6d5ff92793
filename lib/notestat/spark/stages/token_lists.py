"""Tokens and pairs as users see them: lists of words, and a row for each patient's pair."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from notestat.cooccurrence.counts import count_by_patient
from notestat.schema import BREAK
from notestat.spark.stages.token_batches import TokenBatch, map_token_batches
from notestat.spark.transfer.batches import as_one_array, group_bounds, map_whole_groups
from notestat.text.tokens import RaggedArray

TOKENS = pa.schema({"patient_id": pa.string(), "note_id": pa.string(), "tokens": pa.list_(pa.string())})
PAIRS = pa.schema({"patient_id": pa.string(), "word": pa.string(), "context": pa.string(), "n_pairs": pa.int64()})


def token_lists(blocks: DataFrame, vocabulary: list[str]) -> DataFrame:
    """A row a note. Where the tokenizer marked sentences, a row a sentence. A note with no token has an empty list."""
    words = pa.array(vocabulary, pa.string())

    def spell_out(block: TokenBatch) -> Iterator[pa.Table]:
        codes = block.codes_in(words).closed()
        ends = np.flatnonzero(codes.values == BREAK) + 1
        sentences = RaggedArray(codes.values, np.append(0, ends)).keep(codes.values != BREAK)
        notes, lengths = codes.note_at(ends - 1), np.diff(sentences.offsets)
        closes_empty_note = (np.bincount(notes, lengths) == 0)[notes] & (ends == codes.offsets[notes + 1])
        lists = pa.ListArray.from_arrays(sentences.offsets, words.take(sentences.values))
        rows = block.ids.select(["patient_id", "note_id"]).take(notes).append_column("tokens", lists)
        yield rows.filter((lengths > 0) | closes_empty_note)

    return map_token_batches(blocks, spell_out, TOKENS)


def count_pairs(tokens: DataFrame, *, window: int) -> DataFrame:
    """One row for each (patient_id, word, context), with n_pairs. Lazy."""

    def count(notes: pa.Table) -> Iterator[pa.Table]:
        first_notes = group_bounds(notes["patient_id"])
        encoded = as_one_array(pc.list_flatten(notes["tokens"]).cast(pa.large_string())).dictionary_encode()
        offsets = np.append(0, np.cumsum(pc.list_value_length(notes["tokens"]).fill_null(0)))
        codes = RaggedArray(encoded.indices.fill_null(BREAK).to_numpy(), offsets).closed()
        words, patients = encoded.dictionary, notes["patient_id"].take(first_notes[:-1])
        counts = count_by_patient(
            codes.values, codes.offsets[first_notes], np.zeros(len(patients), int), n_words=len(words), window=window
        )
        for once in counts.pairs.to_batches(1 << 18):
            mirrored = once.filter(pc.not_equal(once["word"], once["context"]))
            for rows, (first, second) in ((once, ("word", "context")), (mirrored, ("context", "word"))):
                columns = [patients.take(rows["patient"]), words.take(rows[first]), words.take(rows[second])]
                yield pa.table([*columns, rows["n_pairs"]], names=PAIRS.names)

    return map_whole_groups(tokens.select("patient_id", "tokens"), "patient_id", count, PAIRS)
