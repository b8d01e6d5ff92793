"""Counting stems and spellings."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.spark.stages.token_batches import TokenBatch, map_token_batches
from notestat.spark.transfer.batches import map_batches
from notestat.spark.transfer.packing import unpack
from notestat.text.tokens import Word

_STEM_COUNTS = pa.schema({"word": pa.string(), "n_tokens": pa.int64()})
_SPELLING_USE = pa.schema(
    {"group": pa.int32(), "patient_id": pa.string(), "stem": pa.string(), "spelling": pa.string(), "n": pa.int64()}
)


def most_frequent_stems(blocks: DataFrame, size: int) -> DataFrame:
    """`word` and `n_tokens` of the `size` most frequent stems, or of all if `size` is 0."""

    def add_up(rows: pa.Table) -> Iterator[pa.Table]:
        words = pa.concat_tables(unpack(cell) for cell in rows["words"])
        totals = words.group_by("stem", use_threads=False).aggregate([("n_tokens", "sum")])
        yield totals.select(["stem", "n_tokens_sum"]).rename_columns(_STEM_COUNTS.names)

    partial = map_batches(blocks.select("words"), add_up, _STEM_COUNTS)
    totals = partial.groupBy("word").agg(F.sum("n_tokens").alias("n_tokens"))
    # Spark compares UTF-8 bytes, which is code-point order.
    return totals.orderBy(F.desc("n_tokens"), "word").limit(size) if size else totals


def count_spellings(blocks: DataFrame, wanted: Callable[[Word], bool]) -> DataFrame:
    """`n_tokens` and `n_patients` for each `group`, `stem` and `spelling` of the few words that are wanted."""

    def uses(block: TokenBatch) -> Iterator[pa.Table]:
        words = map(Word, block.words["spelling"].to_pylist(), block.words["stem"].to_pylist())
        is_wanted = np.array([*map(wanted, words), False])  # the last entry answers for a break
        at = np.flatnonzero(is_wanted[block.codes.values])
        ids, found = block.ids.take(block.codes.note_at(at)), block.words.take(block.codes.values[at])
        keys = _SPELLING_USE.names[:-1]
        rows = pa.table([ids["group"], ids["patient_id"], found["stem"], found["spelling"]], names=keys)
        counted = rows.group_by(keys, use_threads=False).aggregate([([], "count_all")])
        yield counted.select([*keys, "count_all"]).rename_columns(_SPELLING_USE.names)

    return (
        map_token_batches(blocks, uses, _SPELLING_USE)
        .groupBy("group", "stem", "spelling")
        .agg(F.sum("n").alias("n_tokens"), F.count_distinct("patient_id").alias("n_patients"))
    )
