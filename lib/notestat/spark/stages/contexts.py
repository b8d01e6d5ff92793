"""What word vectors are trained on: the notes in a shuffled order, or their weighted co-occurrences."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from scipy.sparse import csr_matrix

from notestat.schema import Ints
from notestat.spark.stages.token_batches import TokenBatch, map_token_batches
from notestat.spark.transfer import driver
from notestat.spark.transfer.batches import group_bounds, map_whole_groups
from notestat.spark.transfer.packing import one_row, unpack
from notestat.store.stages import Stage
from notestat.vectors.counts import UNIT, Cooccurrences, count_in_blocks

_CODED_NOTES = pa.schema({"patient_id": pa.string(), "codes": pa.binary()})
_BLOCKS = pa.schema({"block": pa.int64(), "n_pairs": pa.int64(), "pairs": pa.binary()})
_PAIRS = pa.schema({"word": pa.int32(), "context": pa.int32(), "units": pa.int64()})
_CODE_TYPE = np.dtype("<i4")
_PAIRS_A_BLOCK = 2_000_000
_MAX_PAIRS = 130_000_000  # GloVe takes about 150 bytes for each, with its unseen pairs


def shuffled_notes(token_batches: DataFrame, vocabulary: list[str], seed: int) -> DataFrame:
    """Each note's `codes`, in an order that follows from the notes and the seed alone. Lazy."""
    words = pa.array(vocabulary, pa.string())

    def encode(batch: TokenBatch) -> Iterator[pa.Table]:
        cells = batch.codes_in(words).as_cells(_CODE_TYPE)
        yield pa.table({"patient_id": batch.ids["patient_id"], "codes": cells})

    coded_notes = map_token_batches(token_batches, encode, _CODED_NOTES)
    place = F.xxhash64(F.lit(seed), "patient_id", "codes")
    return coded_notes.select(place.alias("place"), "codes").sort("place", "codes")


def stream_notes(stage: Stage) -> Iterator[Ints]:
    """Each note of a stage of `shuffled_notes`, as places in the vocabulary."""
    for batch in driver.stream_sorted(stage, ["place", "codes"], sorted_by=["place"]):
        for cell in batch["codes"].to_pylist():
            yield np.frombuffer(cell, _CODE_TYPE)


def count_cooccurrences(token_batches: DataFrame, vocabulary: list[str], *, window: int, n_tokens: int) -> DataFrame:
    """A row for each block of the pair matrix's upper triangle. Lazy."""
    words = pa.array(vocabulary, pa.string())
    n_words = len(vocabulary)
    n_blocks = min(n_words, 1 + n_tokens * window // _PAIRS_A_BLOCK)

    def count(batch: TokenBatch) -> Iterator[pa.Table]:
        codes = batch.codes_in(words).closed().values
        for block, pairs in enumerate(count_in_blocks(codes, n_words=n_words, window=window, n_blocks=n_blocks)):
            yield _block_row(block, *pairs)

    def add_up(parts: pa.Table) -> Iterator[pa.Table]:
        for start, end in pairwise(group_bounds(parts["block"])):
            pairs = pa.concat_tables(unpack(cell, _PAIRS) for cell in parts["pairs"][start:end])
            places = (pairs["word"].to_numpy(), pairs["context"].to_numpy())
            sums = csr_matrix((pairs["units"].to_numpy(), places), shape=(n_words, n_words)).tocoo()
            yield _block_row(parts["block"][start].as_py(), sums.row, sums.col, sums.data)

    partial_counts = map_token_batches(token_batches, count, _BLOCKS)
    return map_whole_groups(partial_counts, "block", add_up, _BLOCKS)


def collect_cooccurrences(stage: Stage, n_words: int) -> Cooccurrences:
    """All the counts in a stage of `count_cooccurrences`."""
    fix = "Set a --vocab-size, lower --window, or use --method word2vec, which holds no pairs."
    driver.check_size(driver.column_total(stage, "n_pairs"), "distinct pairs of words", fix, _MAX_PAIRS)
    pairs = driver.collect_packed(stage, "pairs", key="block", schema=_PAIRS)
    counts = pairs["units"].to_numpy() / UNIT
    return Cooccurrences(pairs["word"].to_numpy(), pairs["context"].to_numpy(), counts, n_words)


def _block_row(block: int, words: Ints, contexts: Ints, units: Ints) -> pa.Table:
    pairs = pa.table([words, contexts, units], names=_PAIRS.names)
    return one_row(block=block, n_pairs=len(pairs), pairs=pairs)
