"""Co-occurrence counts, in which two words d places apart count 1/d."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from notestat.compiled import compiled
from notestat.schema import BREAK, Floats, Ints

# Counts are whole numbers of 1/UNIT, so that their sum does not depend on the order in which Spark adds them.
# 1/d is exact up to d = 16.
UNIT = 720_720 * 4


class Cooccurrences(NamedTuple):
    """The upper triangle of a symmetric matrix. A word beside itself counts twice, once for each order."""

    words: Ints
    contexts: Ints
    counts: Floats
    n_words: int

    def totals(self) -> Floats:
        """The sums of the whole matrix's rows."""
        mirrored = np.bincount(self.contexts, self.counts * (self.words != self.contexts), self.n_words)
        return np.add(np.bincount(self.words, self.counts, self.n_words), mirrored, dtype=float)

    def both_orders(self) -> "Cooccurrences":
        differ = self.words != self.contexts
        words, contexts = np.append(self.words, self.contexts[differ]), np.append(self.contexts, self.words[differ])
        return Cooccurrences(words, contexts, np.append(self.counts, self.counts[differ]), self.n_words)


def count_in_tiles(codes: Ints, *, n_words: int, window: int, n_tiles: int) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Words, contexts and units, for each tile. Tile t has the words t, t + n_tiles, ... `codes` ends in a break."""
    order = np.argsort(codes, kind="stable")
    starts = np.searchsorted(codes[order], np.arange(n_words + 1))
    most_contexts = np.minimum(2 * window * np.diff(starts), n_words - np.arange(n_words))
    units = np.rint(UNIT / np.arange(1, window + 1)).astype(np.int64)
    for tile in range(n_tiles):
        yield _count(codes, order, starts, units, np.arange(tile, n_words, n_tiles), most_contexts[tile::n_tiles].sum())


@compiled
def _count(codes: Ints, order: Ints, starts: Ints, units: Ints, own: Ints, room: int) -> tuple[Ints, Ints, Ints]:
    words, contexts, totals = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.int64)
    sums, n = np.zeros(len(starts) - 1, np.int64), 0
    for word in own:
        first = n
        for at in order[starts[word] : starts[word + 1]]:
            for step in (-1, 1):
                for gap in range(len(units)):
                    context = codes[at + step * (gap + 1)]  # before the first code, -1 finds the closing break
                    if context == BREAK:
                        break
                    if context >= word:
                        if sums[context] == 0:
                            contexts[n] = context
                            n += 1
                        sums[context] += units[gap]
        for row in range(first, n):
            words[row], totals[row] = word, sums[contexts[row]]
            sums[contexts[row]] = 0
    return words[:n], contexts[:n], totals[:n]
