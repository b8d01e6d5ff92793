"""Cutting the pair matrix into blocks that can be estimated apart.

Words go to the vocabulary's shards in turn, so that frequent and rare ones are spread evenly. A block holds the pairs
between two shards, with every patient's counts of those shards' words: a patient whose notes lack a pair still adds
to its standard error.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Self

import numpy as np
import pyarrow as pa

from notestat.compiled import compiled
from notestat.cooccurrence.counts import PatientCounts, column
from notestat.schema import Bools, Ints

# A block's distinct pairs are held in memory. Text reaches a small part of this limit.
_MAX_PAIRS_A_BLOCK = 6_000_000
_PAIRS_FOR_ONE_SHARD = 400_000
_BLOCKS_A_CORE = 2


@dataclass(frozen=True)
class PairBlocks:
    """The block of the shards `low <= high` has the number `low * n_shards + high`."""

    n_shards: int

    @classmethod
    def sized_for(cls, *, n_tokens: int, n_words: int, window: int, n_cores: int | None = None) -> Self:
        """Blocks for so much text. Each shard sends all counts of words through the shuffle again, so few are used.

        Where the `n_cores` are known, a few blocks for each are enough.
        """
        n_pairs = n_tokens * window
        max_distinct_pairs = min(n_pairs, n_words**2 / 2)
        to_fit_in_memory = math.sqrt(2 * max_distinct_pairs / _MAX_PAIRS_A_BLOCK)
        to_share_the_work = (n_pairs / _PAIRS_FOR_ONE_SHARD) ** 0.25
        if n_cores:
            to_share_the_work = min(to_share_the_work, math.sqrt(2 * _BLOCKS_A_CORE * n_cores))
        return cls(max(1, math.ceil(to_fit_in_memory), math.ceil(to_share_the_work)))

    @property
    def n_blocks(self) -> int:
        return self.n_shards * (self.n_shards + 1) // 2

    def split(self, counts: PatientCounts) -> Iterator[tuple[int, PatientCounts]]:
        """Every block's number and its part of `counts`, even where it has no pair."""
        words = column(counts.words, "word")
        shard_of = np.arange(words.max(initial=0) + 1, dtype=np.int32) % self.n_shards
        pairs, bounds = self._sort_by_block(counts.pairs, shard_of)
        for low, high in combinations_with_replacement(range(self.n_shards), 2):
            block = low * self.n_shards + high
            block_words = _rows_of_words(counts.words, (shard_of == low) | (shard_of == high))
            yield block, PatientCounts(counts.patients, block_words, pairs[bounds[block] : bounds[block + 1]])

    def column_words(self, block: int, n_words: int) -> Bools | None:
        """A mask of the words of the block's higher shard. None where it pairs a shard with itself."""
        low, high = divmod(block, self.n_shards)
        return None if low == high else np.arange(n_words) % self.n_shards == high

    def _sort_by_block(self, pairs: pa.Table, shard_of: Ints) -> tuple[pa.Table, Ints]:
        """`pairs` in order of block, and the row at which each block's number starts."""
        columns = [column(pairs, name) for name in pairs.column_names]
        sorted_columns = [np.empty_like(values) for values in columns]
        blocks = np.empty(len(pairs), np.uint32)
        sizes = np.zeros(self.n_shards**2, np.int64)
        _find_blocks(column(pairs, "word"), column(pairs, "context"), shard_of, self.n_shards, blocks, sizes)
        bounds = np.append(0, np.cumsum(sizes))
        _sort_pairs(blocks, bounds.copy(), *columns, *sorted_columns)
        return pa.table(sorted_columns, schema=pairs.schema), bounds


def _rows_of_words(words: pa.Table, is_wanted: Bools) -> pa.Table:
    columns = [column(words, name) for name in words.column_names]
    kept_columns = [np.empty_like(values) for values in columns]
    n_kept = _keep_words(is_wanted, *columns, *kept_columns)
    return pa.table([values[:n_kept] for values in kept_columns], schema=words.schema)


@compiled
def _keep_words(
    is_wanted: Bools, patient: Ints, word: Ints, n_pairs: Ints, n_tokens: Ints,
    kept_patient: Ints, kept_word: Ints, kept_n_pairs: Ints, kept_n_tokens: Ints,
) -> int:  # fmt: skip
    """How many rows it has filled in the second line of arguments."""
    n_kept = 0
    for row in range(len(word)):
        to = np.uint64(n_kept)
        kept_patient[to] = patient[row]
        kept_word[to] = word[row]
        kept_n_pairs[to] = n_pairs[row]
        kept_n_tokens[to] = n_tokens[row]
        n_kept += is_wanted[np.uint32(word[row])]
    return n_kept


@compiled
def _find_blocks(word: Ints, context: Ints, shard_of: Ints, n_shards: int, blocks: Ints, sizes: Ints) -> None:
    """Fill `blocks` with each pair's, and count them in `sizes`."""
    for row in range(len(word)):
        word_shard = shard_of[np.uint32(word[row])]
        context_shard = shard_of[np.uint32(context[row])]
        blocks[row] = min(word_shard, context_shard) * n_shards + max(word_shard, context_shard)
        sizes[blocks[row]] += 1


@compiled
def _sort_pairs(
    blocks: Ints, next_row: Ints, patient: Ints, word: Ints, context: Ints, n_pairs: Ints,
    sorted_patient: Ints, sorted_word: Ints, sorted_context: Ints, sorted_n_pairs: Ints,
) -> None:  # fmt: skip
    """Fill the second line of arguments by a counting sort, which keeps each block's rows in order of patient."""
    for row in range(len(word)):
        to = np.uint64(next_row[blocks[row]])
        next_row[blocks[row]] += 1
        sorted_patient[to] = patient[row]
        sorted_word[to] = word[row]
        sorted_context[to] = context[row]
        sorted_n_pairs[to] = n_pairs[row]
