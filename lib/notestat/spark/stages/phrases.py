"""Finding phrases among the tokens, and making each one token."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.schema import BREAK, Ints
from notestat.spark.stages.token_batches import TokenBatch, map_token_batches
from notestat.spark.transfer.packing import one_row
from notestat.text.gaps import follows_gap
from notestat.text.phrases import Phrases

_PAIRS = pa.schema({"first": pa.int32(), "second": pa.int32(), "by_chance": pa.float64(), "n": pa.int64()})
_BATCHES = pa.schema(dict.fromkeys(["ids", "words", "codes"], pa.binary()))


def with_phrases(token_batches: DataFrame, phrases: Phrases) -> DataFrame:
    """The token batches with each of the phrases as one token. Lazy."""

    def merge(batch: TokenBatch) -> Iterator[pa.Table]:
        merged = _merged(batch, phrases)
        ids = merged.ids.append_column("length", [merged.codes.lengths()])
        yield one_row(ids=ids, words=merged.words, codes=pa.table({"code": merged.codes.values}))

    return map_token_batches(token_batches, merge, _BATCHES) if phrases else token_batches


def bound_pairs(
    token_batches: DataFrame, entries: list[str], counts: Ints, *, n_tokens: int, min_count: int, threshold: float
) -> DataFrame:
    """`first` and `second`, places in `entries`, of the pairs that stand side by side far more than by chance. Lazy.

    That is by their normalised PMI (Bouma 2009), log(p(a, b) / (p(a) p(b))) / -log p(a, b), which is 1 at most.
    """
    vocabulary = pa.array(entries, pa.string())
    shares = counts / n_tokens

    def count(batch: TokenBatch) -> Iterator[pa.Table]:
        places = pc.index_in(batch.words["stem"], vocabulary).fill_null(-1).to_numpy()
        codes = np.append(places, -1).astype(np.int64)[batch.codes.values]  # a break finds the last entry
        goes_on = np.append(~follows_gap(batch.words["spelling"], batch.codes), False)
        goes_on[batch.codes.offsets] = False
        is_pair = goes_on[1:-1] & (codes[:-1] >= 0) & (codes[1:] >= 0) & (codes[:-1] != codes[1:])
        keys, n = np.unique(codes[:-1][is_pair] * len(entries) + codes[1:][is_pair], return_counts=True)
        first, second = np.divmod(keys, len(entries))
        yield pa.table([first, second, shares[first] * shares[second], n], names=_PAIRS.names)

    in_batches = map_token_batches(token_batches, count, _PAIRS)
    totals = in_batches.groupBy("first", "second", "by_chance").agg(F.sum("n").alias("n"))
    share = F.col("n") / n_tokens
    is_bound = F.log(share / F.col("by_chance")) >= -threshold * F.log(share)
    return totals.where((F.col("n") >= min_count) & is_bound).select("first", "second")


def _merged(batch: TokenBatch, phrases: Phrases) -> TokenBatch:
    """A phrase is spelled as its first word was, so that it keeps the mark of a gap before it."""
    n_words = len(batch.words)
    codes = batch.codes
    found = phrases.find(batch.words["stem"], codes, follows_gap(batch.words["spelling"], codes))
    uses, use_of_occurrence = np.unique(found.phrases * n_words + codes.values[found.starts], return_inverse=True)
    used_phrases, first_words = np.divmod(uses, max(n_words, 1))
    new_words = {
        "spelling": batch.words["spelling"].take(first_words),
        "stem": pa.array([phrases.entries[phrase] for phrase in used_phrases], pa.string()),
    }
    words = pa.concat_tables([batch.words.select(["spelling", "stem"]), pa.table(new_words)])
    merged = found.replaced(codes, n_words + use_of_occurrence)
    n_tokens = np.bincount(merged.values[merged.values != BREAK], minlength=len(words))
    return TokenBatch(batch.ids, words.append_column("n_tokens", [n_tokens]), merged)
