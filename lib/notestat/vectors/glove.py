"""GloVe (Pennington, Socher and Manning, 2014), trained by AdaGrad.

J = 1/2 sum_ij f(X_ij) (w_i . c_j + b_i + b_j - log X_ij)^2,    f(x) = min(1, x / x_max)^0.75

That sum is over the pairs that occur, so nothing keeps unrelated words apart, which shows on a few million tokens.
As in Swivel (Shazeer et al., 2016), pairs that never occur can count too: here a sample, with a small X and f.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from notestat.compiled import compiled
from notestat.schema import Ints, Singles
from notestat.vectors.counts import Cooccurrences

X_MAX = 100.0
RATE = 0.2
UNSEEN_COUNT = UNSEEN_WEIGHT = 0.01
_PAIRS_A_BLOCK = 10_000


class TokenBatch(NamedTuple):
    words: Ints
    contexts: Ints
    targets: Singles  # log X
    weights: Singles  # f(X)


def train_glove(
    pairs: Cooccurrences,
    *,
    dim: int,
    epochs: int,
    unseen_pairs: bool,
    seed: int,
    threads: int,
    after_epoch: Callable[[int], None],
) -> tuple[Singles, list[float]]:
    """Word plus context vectors, and each epoch's J over the number of pairs. `threads` changes neither."""
    random = np.random.default_rng(seed)
    rounds = _in_rounds((with_unseen(pairs, random) if unseen_pairs else pairs).both_orders(), random)
    n_pairs = sum(len(block.words) for blocks in rounds for block in blocks)
    # For words and for contexts, a row is the vector and then the bias.
    rows = (random.random((2, pairs.n_words, dim + 1), np.float32) - 0.5) / dim
    # The biases start where independent words would have them, so the vectors need not learn the frequencies.
    totals = np.maximum(pairs.totals(), UNSEEN_COUNT)
    rows[:, :, dim] = np.log(totals / np.sqrt(totals.sum()))
    squares, losses = np.ones_like(rows), []

    def descend_in(block: TokenBatch) -> float:
        return descend(*block, rows, squares, RATE)

    with ThreadPoolExecutor(threads) as pool:
        for epoch in range(epochs):
            losses.append(
                sum(sum(pool.map(descend_in, rounds[at])) for at in random.permutation(len(rounds))) / n_pairs
            )
            after_epoch(epoch + 1)
    return rows[:, :, :dim].sum(axis=0), losses


def with_unseen(pairs: Cooccurrences, random: np.random.Generator) -> Cooccurrences:
    """Draws as many pairs as there are, as word2vec draws its negatives, and adds the new ones with a count of 0."""
    n, odds = pairs.n_words, pairs.totals() ** 0.75
    one = np.repeat(np.arange(n), random.multinomial(len(pairs.counts), odds / odds.sum()))
    other = random.permutation(one)
    drawn = np.minimum(one, other) * n + np.maximum(one, other)
    words, contexts = np.divmod(np.setdiff1d(drawn, pairs.words.astype(np.int64) * n + pairs.contexts), n)
    return Cooccurrences(
        np.concatenate([pairs.words, words], dtype=pairs.words.dtype),
        np.concatenate([pairs.contexts, contexts], dtype=pairs.contexts.dtype),
        np.append(pairs.counts, np.zeros(len(words))),
        n,
    )


def _in_rounds(pairs: Cooccurrences, random: np.random.Generator) -> list[list[TokenBatch]]:
    """The pairs, shuffled within the blocks of an n x n grid. A round is one of the grid's wrapped diagonals.

    So the blocks of a round share no row, and can run at once in any order; and a block's rows fit in the cache.
    """
    n = int(np.clip(np.sqrt(len(pairs.counts) / _PAIRS_A_BLOCK), 1, 128))
    cells = ((pairs.contexts - pairs.words) % n * n + pairs.words % n).astype(np.int16)
    order, ends = np.argsort(cells, kind="stable"), np.cumsum(np.bincount(cells, minlength=n * n))
    blocks = []
    for own in map(random.permutation, np.split(order, ends[:-1])):
        counts = pairs.counts[own].astype(np.float32)
        targets = np.log(np.where(counts > 0, counts, UNSEEN_COUNT))
        weights = np.where(counts > 0, np.minimum(1, counts / X_MAX) ** 0.75, UNSEEN_WEIGHT)
        blocks.append(TokenBatch(pairs.words[own], pairs.contexts[own], targets, weights))
    return [blocks[start : start + n] for start in range(0, n * n, n)]


@compiled
def descend(
    words: Ints, contexts: Ints, targets: Singles, weights: Singles, rows: Singles, squares: Singles, rate: float
) -> float:
    """A step for each pair in turn, in place. Returns the sum of their losses, each from before its step."""
    dim, total = rows.shape[2] - 1, 0.0
    step = rows.dtype.type(rate)
    for pair in range(len(words)):
        w, c = rows[0, words[pair]], rows[1, contexts[pair]]
        w_squares, c_squares = squares[0, words[pair]], squares[1, contexts[pair]]
        error = np.dot(w[:dim], c[:dim]) + w[dim] + c[dim] - targets[pair]
        slope = weights[pair] * error
        total += 0.5 * slope * error
        for at in range(dim):
            w_slope, c_slope = slope * c[at], slope * w[at]
            w[at] -= step * w_slope / np.sqrt(w_squares[at])
            c[at] -= step * c_slope / np.sqrt(c_squares[at])
            w_squares[at] += w_slope * w_slope
            c_squares[at] += c_slope * c_slope
        w[dim] -= step * slope / np.sqrt(w_squares[dim])
        c[dim] -= step * slope / np.sqrt(c_squares[dim])
        w_squares[dim] += slope * slope
        c_squares[dim] += slope * slope
    return total
