"""Counting stems."""

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.spark.transfer.batches import map_batches
from notestat.spark.transfer.packing import unpack

_STEM_COUNTS = pa.schema({"word": pa.string(), "n_tokens": pa.int64()})


def most_frequent_stems(token_batches: DataFrame, size: int) -> DataFrame:
    """`word` and `n_tokens` of the `size` most frequent stems, or of all if `size` is 0. Lazy."""

    def add_up(rows: pa.Table) -> Iterator[pa.Table]:
        words = pa.concat_tables(unpack(cell) for cell in rows["words"])
        totals = words.group_by("stem", use_threads=False).aggregate([("n_tokens", "sum")])
        yield pa.table({"word": totals["stem"], "n_tokens": totals["n_tokens_sum"]})

    partial_counts = map_batches(token_batches.select("words"), add_up, _STEM_COUNTS)
    totals = partial_counts.groupBy("word").agg(F.sum("n_tokens").alias("n_tokens"))
    if not size:
        return totals
    # Spark compares UTF-8 bytes, which is code-point order.
    return totals.orderBy(F.desc("n_tokens"), "word").limit(size)
