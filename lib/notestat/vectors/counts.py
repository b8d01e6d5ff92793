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
        mirrored_counts = np.where(self.words != self.contexts, self.counts, 0)
        as_word = np.bincount(self.words, self.counts, self.n_words)
        as_context = np.bincount(self.contexts, mirrored_counts, self.n_words)
        return np.add(as_word, as_context, dtype=float)

    def both_orders(self) -> "Cooccurrences":
        """The whole matrix: each pair of two different words is there twice."""
        is_off_diagonal = self.words != self.contexts
        return Cooccurrences(
            words=np.append(self.words, self.contexts[is_off_diagonal]),
            contexts=np.append(self.contexts, self.words[is_off_diagonal]),
            counts=np.append(self.counts, self.counts[is_off_diagonal]),
            n_words=self.n_words,
        )


def count_in_blocks(codes: Ints, *, n_words: int, window: int, n_blocks: int) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Words, contexts and counts in 1/UNIT, for each block of the upper triangle in turn.

    Block b has the rows of the words b, b + n_blocks, and so on. `codes` is a text, and ends in a break.
    """
    positions = np.argsort(codes, kind="stable")
    starts = np.searchsorted(codes[positions], np.arange(n_words + 1))
    n_occurrences = np.diff(starts)
    max_contexts = np.minimum(2 * window * n_occurrences, n_words - np.arange(n_words))
    units_by_gap = np.rint(UNIT / np.arange(1, window + 1)).astype(np.int64)
    for block in range(n_blocks):
        block_words = np.arange(block, n_words, n_blocks)
        yield _count(codes, positions, starts, units_by_gap, block_words, max_contexts[block_words].sum())


@compiled
def _count(
    codes: Ints, positions: Ints, starts: Ints, units_by_gap: Ints, block_words: Ints, max_pairs: int
) -> tuple[Ints, Ints, Ints]:
    """The pairs of `block_words`. Word w stands at `positions[starts[w] : starts[w + 1]]` in `codes`."""
    words = np.empty(max_pairs, np.int32)
    contexts = np.empty(max_pairs, np.int32)
    units = np.empty(max_pairs, np.int64)
    units_by_context = np.zeros(len(starts) - 1, np.int64)  # of one word at a time
    n_pairs = 0
    for word in block_words:
        first_pair = n_pairs
        for position in positions[starts[word] : starts[word + 1]]:
            for direction in (-1, 1):
                for gap in range(len(units_by_gap)):
                    # Before the first code, the index -1 finds the closing break.
                    context = codes[position + direction * (gap + 1)]
                    if context == BREAK:
                        break
                    if context >= word:
                        if units_by_context[context] == 0:
                            contexts[n_pairs] = context
                            n_pairs += 1
                        units_by_context[context] += units_by_gap[gap]
        for pair in range(first_pair, n_pairs):
            words[pair] = word
            units[pair] = units_by_context[contexts[pair]]
            units_by_context[contexts[pair]] = 0
    return words[:n_pairs], contexts[:n_pairs], units[:n_pairs]
