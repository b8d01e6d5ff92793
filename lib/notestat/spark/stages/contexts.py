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
from notestat.vectors.counts import UNIT, Cooccurrences, count_in_tiles

_CODED_NOTES = pa.schema({"patient_id": pa.string(), "codes": pa.binary()})
_TILES = pa.schema({"tile": pa.int64(), "n_rows": pa.int64(), "rows": pa.binary()})
_ROWS = pa.schema({"word": pa.int32(), "context": pa.int32(), "units": pa.int64()})
_CODE = np.dtype("<i4")
_PAIRS_A_TILE = 2_000_000
_MAX_PAIRS = 130_000_000  # GloVe takes about 150 bytes for each, with its unseen pairs


def shuffled_notes(blocks: DataFrame, vocabulary: list[str], seed: int) -> DataFrame:
    """The order follows from the notes and the seed, and not from their rows' order or Spark's partitions."""
    words = pa.array(vocabulary, pa.string())

    def encode(block: TokenBatch) -> Iterator[pa.Table]:
        yield pa.table([block.ids["patient_id"], block.codes_in(words).as_cells(_CODE)], names=_CODED_NOTES.names)

    coded = map_token_batches(blocks, encode, _CODED_NOTES)
    return coded.select(F.xxhash64(F.lit(seed), "patient_id", "codes").alias("place"), "codes").sort("place", "codes")


def stream_notes(stage: Stage) -> Iterator[Ints]:
    for batch in driver.stream(stage, ["codes"]):
        for cell in batch["codes"].to_pylist():
            yield np.frombuffer(cell, _CODE)


def count_cooccurrences(blocks: DataFrame, vocabulary: list[str], *, window: int, n_tokens: int) -> DataFrame:
    """A row for each tile of the upper triangle."""
    words, n_words = pa.array(vocabulary, pa.string()), len(vocabulary)
    n_tiles = min(n_words, 1 + n_tokens * window // _PAIRS_A_TILE)

    def count(block: TokenBatch) -> Iterator[pa.Table]:
        codes = block.codes_in(words).closed().values
        for tile, rows in enumerate(count_in_tiles(codes, n_words=n_words, window=window, n_tiles=n_tiles)):
            yield _tile_row(tile, *rows)

    def add_up(parts: pa.Table) -> Iterator[pa.Table]:
        for start, end in pairwise(group_bounds(parts["tile"])):
            rows = pa.concat_tables(unpack(cell, _ROWS) for cell in parts["rows"][start:end])
            word, context, units = (column.to_numpy() for column in rows.columns)
            sums = csr_matrix((units, (word, context)), shape=(n_words, n_words)).tocoo()
            yield _tile_row(parts["tile"][start].as_py(), sums.row, sums.col, sums.data)

    return map_whole_groups(map_token_batches(blocks, count, _TILES), "tile", add_up, _TILES)


def collect_cooccurrences(stage: Stage, n_words: int) -> Cooccurrences:
    n_rows = sum(batch["n_rows"].to_numpy().sum() for batch in driver.stream(stage, ["n_rows"]))
    fix = "Set a --vocab-size, lower --window, or use --method word2vec, which holds no pairs."
    driver.check_size(n_rows, "distinct pairs of words", fix, _MAX_PAIRS)
    tiles = {
        row["tile"][0].as_py(): unpack(row["rows"][0], _ROWS) for row in driver.stream(stage, _TILES.names, rows=1)
    }
    words, contexts, units = (column.to_numpy() for column in pa.concat_tables(map(tiles.get, sorted(tiles))).columns)
    return Cooccurrences(words, contexts, units / UNIT, n_words)


def _tile_row(tile: int, words: Ints, contexts: Ints, units: Ints) -> pa.Table:
    return one_row(tile=tile, n_rows=len(units), rows=pa.table([words, contexts, units], names=_ROWS.names))
