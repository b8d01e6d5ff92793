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


def count_spellings(token_batches: DataFrame, wanted: Callable[[Word], bool]) -> DataFrame:
    """`n_tokens` and `n_patients` for each `group`, `stem` and `spelling` of the few words that are wanted. Lazy."""

    def count_by_patient(batch: TokenBatch) -> Iterator[pa.Table]:
        words = map(Word, batch.words["spelling"].to_pylist(), batch.words["stem"].to_pylist())
        is_wanted = np.array([wanted(word) for word in words] + [False])  # the last entry answers for a break
        positions = np.flatnonzero(is_wanted[batch.codes.values])
        notes = batch.ids.take(batch.codes.note_at(positions))
        tokens = batch.words.take(batch.codes.values[positions])

        keys = ["group", "patient_id", "stem", "spelling"]
        uses = pa.table([notes["group"], notes["patient_id"], tokens["stem"], tokens["spelling"]], names=keys)
        counts = uses.group_by(keys, use_threads=False).aggregate([([], "count_all")])
        yield counts.select([*keys, "count_all"]).rename_columns(_SPELLING_USE.names)

    by_patient = map_token_batches(token_batches, count_by_patient, _SPELLING_USE)
    n_tokens = F.sum("n").alias("n_tokens")
    n_patients = F.count_distinct("patient_id").alias("n_patients")
    return by_patient.groupBy("group", "stem", "spelling").agg(n_tokens, n_patients)
