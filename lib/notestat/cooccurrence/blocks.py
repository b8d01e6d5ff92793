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

from notestat.cooccurrence.counts import PatientCounts, column
from notestat.schema import Ints

# A block's distinct pairs are held in memory. Text reaches a small part of this limit.
_MAX_PAIRS_A_BLOCK = 6_000_000
_PAIRS_FOR_ONE_SHARD = 400_000


@dataclass(frozen=True)
class PairBlocks:
    """The block of the shards `low <= high` has the number `low * n_shards + high`."""

    n_shards: int

    @classmethod
    def sized_for(cls, *, n_tokens: int, n_words: int, window: int) -> Self:
        """Blocks for so much text. Each shard sends all counts of words through the shuffle again, so few are used."""
        n_pairs = n_tokens * window
        max_distinct_pairs = min(n_pairs, n_words**2 / 2)
        to_fit_in_memory = math.sqrt(2 * max_distinct_pairs / _MAX_PAIRS_A_BLOCK)
        to_share_the_work = (n_pairs / _PAIRS_FOR_ONE_SHARD) ** 0.25
        return cls(max(1, math.ceil(to_fit_in_memory), math.ceil(to_share_the_work)))

    @property
    def n_blocks(self) -> int:
        return self.n_shards * (self.n_shards + 1) // 2

    def split(self, counts: PatientCounts) -> Iterator[tuple[int, PatientCounts]]:
        """Every block's number and its part of `counts`, even where it has no pair."""
        pairs, bounds = self._sort_by_block(counts.pairs)
        shards = column(counts.words, "word") % self.n_shards
        is_in_shard = [shards == shard for shard in range(self.n_shards)]
        for low, high in combinations_with_replacement(range(self.n_shards), 2):
            block = low * self.n_shards + high
            words = counts.words.filter(is_in_shard[low] | is_in_shard[high])
            yield block, PatientCounts(counts.patients, words, pairs[bounds[block] : bounds[block + 1]])

    def owns_its_words(self, block: int) -> bool:
        """Whether `block` pairs a shard with itself. A word is in many blocks, and that one gives its estimates."""
        low, high = divmod(block, self.n_shards)
        return low == high

    def _sort_by_block(self, pairs: pa.Table) -> tuple[pa.Table, Ints]:
        """`pairs` in order of block, and the row at which each block's number starts."""
        word_shards = column(pairs, "word") % self.n_shards
        context_shards = column(pairs, "context") % self.n_shards
        blocks = np.minimum(word_shards, context_shards) * self.n_shards + np.maximum(word_shards, context_shards)
        n_numbers = self.n_shards**2
        blocks = blocks.astype(np.min_scalar_type(n_numbers))  # NumPy sorts narrow integers by radix, in linear time
        order = np.argsort(blocks, kind="stable")
        bounds = np.searchsorted(blocks[order], np.arange(n_numbers + 1, dtype=blocks.dtype))
        return pairs.take(order), bounds
