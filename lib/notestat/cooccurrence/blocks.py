"""Cutting the table of pairs into tiles that can be estimated apart.

Words are dealt into hands like cards, so that frequent and rare ones are spread evenly. A tile holds the pairs
between two hands, with every patient's counts of those hands' words: a patient who never wrote a pair still adds
to its standard error.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Self

import numpy as np

from notestat.cooccurrence.counts import PatientCounts, column

# A bound on a tile's distinct pairs, which are held in memory. Text reaches a small part of it.
_PAIRS_A_TILE = 6_000_000
_PAIRS_FOR_ONE_HAND = 400_000


@dataclass(frozen=True)
class PairBlocks:
    n_shards: int

    @classmethod
    def sized_for(cls, *, n_tokens: int, n_words: int, window: int) -> Self:
        """Every hand sends all the counts of words through the shuffle once more, so hands are added slowly."""
        n_pairs = n_tokens * window
        to_fit_in_memory = math.sqrt(2 * min(n_pairs, n_words**2 / 2) / _PAIRS_A_TILE)
        to_share_the_work = (n_pairs / _PAIRS_FOR_ONE_HAND) ** 0.25
        return cls(max(1, math.ceil(to_fit_in_memory), math.ceil(to_share_the_work)))

    @property
    def n_tiles(self) -> int:
        return self.n_shards * (self.n_shards + 1) // 2

    def split(self, counts: PatientCounts) -> Iterator[tuple[int, PatientCounts]]:
        """Every tile's number and share of `counts`, even where it has no pair."""
        n = self.n_shards
        first, second = column(counts.pairs, "word") % n, column(counts.pairs, "context") % n
        # NumPy sorts narrow integers by radix, in linear time.
        tiles = (np.minimum(first, second) * n + np.maximum(first, second)).astype(np.min_scalar_type(n * n))
        order = np.argsort(tiles, kind="stable")
        pairs, bounds = counts.pairs.take(order), np.searchsorted(tiles[order], np.arange(n * n + 1, dtype=tiles.dtype))
        hands = column(counts.words, "word") % n
        in_hand = [hands == hand for hand in range(n)]
        for low, high in combinations_with_replacement(range(n), 2):
            tile = low * n + high
            words = counts.words.filter(in_hand[low] | in_hand[high])
            yield tile, PatientCounts(counts.patients, words, pairs[bounds[tile] : bounds[tile + 1]])

    def owns_its_words(self, tile: int) -> bool:
        """A word is in many tiles. The one that pairs its hand with itself speaks for it."""
        return tile // self.n_shards == tile % self.n_shards
