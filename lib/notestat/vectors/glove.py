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
UNSEEN_COUNT = 0.01
UNSEEN_WEIGHT = 0.01
_PAIRS_A_BLOCK = 10_000
_MAX_GRID_SIZE = 128  # so that a block's number fits in 16 bits, which NumPy sorts in linear time


class PairBlock(NamedTuple):
    """The pairs in one block of the pair matrix."""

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
    """Word plus context vectors, (words, dim), and each epoch's J a pair. `threads` changes neither."""
    random = np.random.default_rng(seed)
    fitted_pairs = with_unseen(pairs, random) if unseen_pairs else pairs
    rounds = _in_rounds(fitted_pairs.both_orders(), random)
    del fitted_pairs  # the rounds hold a copy, and these are the largest arrays of a run
    n_pairs = sum(len(block.words) for blocks in rounds for block in blocks)
    parameters = _initial_parameters(pairs, dim, random)
    squared_gradients = np.ones_like(parameters)

    def descend_in(block: PairBlock) -> float:
        return descend(*block, parameters, squared_gradients, RATE)

    losses = []
    with ThreadPoolExecutor(threads) as pool:
        for epoch in range(epochs):
            round_losses = [sum(pool.map(descend_in, rounds[at])) for at in random.permutation(len(rounds))]
            losses.append(sum(round_losses) / n_pairs)
            after_epoch(epoch + 1)
    return parameters[:, :, :dim].sum(axis=0), losses


def with_unseen(pairs: Cooccurrences, random: np.random.Generator) -> Cooccurrences:
    """`pairs`, and a sample of those that never occur, with a count of 0.

    As many are drawn as there are pairs, in the way that word2vec draws its negatives. The new ones are kept.
    """
    n_words = pairs.n_words
    odds = pairs.totals() ** 0.75
    n_draws_by_word = random.multinomial(len(pairs.counts), odds / odds.sum())
    first = np.repeat(np.arange(n_words), n_draws_by_word)
    second = random.permutation(first)

    # A pair's key is its position in the flattened matrix.
    drawn_keys = np.minimum(first, second) * n_words + np.maximum(first, second)
    unseen_keys = np.setdiff1d(drawn_keys, pairs.words.astype(np.int64) * n_words + pairs.contexts)
    words, contexts = np.divmod(unseen_keys, n_words)
    return Cooccurrences(
        words=np.concatenate([pairs.words, words], dtype=pairs.words.dtype),
        contexts=np.concatenate([pairs.contexts, contexts], dtype=pairs.contexts.dtype),
        counts=np.append(pairs.counts, np.zeros(len(words))),
        n_words=n_words,
    )


def _initial_parameters(pairs: Cooccurrences, dim: int, random: np.random.Generator) -> Singles:
    """(2, words, dim + 1): for words and then for contexts, a row is the vector and then the bias."""
    parameters = (random.random((2, pairs.n_words, dim + 1), np.float32) - 0.5) / dim
    # The biases start where independent words would have them, so the vectors need not learn the frequencies.
    totals = np.maximum(pairs.totals(), UNSEEN_COUNT)
    parameters[:, :, dim] = np.log(totals / np.sqrt(totals.sum()))
    return parameters


def _in_rounds(pairs: Cooccurrences, random: np.random.Generator) -> list[list[PairBlock]]:
    """The pairs, shuffled within the blocks of a square grid. A round is one of the grid's wrapped diagonals.

    So the blocks of a round share no row, and can run at once in any order; and a block's rows fit in the cache.
    """
    grid_size = int(np.clip(np.sqrt(len(pairs.counts) / _PAIRS_A_BLOCK), 1, _MAX_GRID_SIZE))
    n_blocks = grid_size**2
    diagonal = ((pairs.contexts - pairs.words) % grid_size).astype(np.int16)
    block_of_pair = diagonal * grid_size + (pairs.words % grid_size).astype(np.int16)

    order = np.argsort(block_of_pair, kind="stable")
    block_ends = np.cumsum(np.bincount(block_of_pair, minlength=n_blocks))
    blocks = [_block(pairs, random.permutation(rows)) for rows in np.split(order, block_ends[:-1])]
    return [blocks[start : start + grid_size] for start in range(0, n_blocks, grid_size)]


def _block(pairs: Cooccurrences, rows: Ints) -> PairBlock:
    counts = pairs.counts[rows].astype(np.float32)
    is_seen = counts > 0
    targets = np.log(np.where(is_seen, counts, UNSEEN_COUNT))
    weights = np.where(is_seen, np.minimum(1, counts / X_MAX) ** 0.75, UNSEEN_WEIGHT)
    return PairBlock(pairs.words[rows], pairs.contexts[rows], targets, weights)


@compiled
def descend(
    words: Ints,
    contexts: Ints,
    targets: Singles,
    weights: Singles,
    parameters: Singles,
    squared_gradients: Singles,
    rate: float,
) -> float:
    """The sum of the pairs' losses, each from before its own AdaGrad step. The steps are taken in place, in turn."""
    dim = parameters.shape[2] - 1
    step = parameters.dtype.type(rate)
    loss = 0.0
    for pair in range(len(words)):
        w = parameters[0, words[pair]]
        c = parameters[1, contexts[pair]]
        w_squares = squared_gradients[0, words[pair]]
        c_squares = squared_gradients[1, contexts[pair]]
        error = np.dot(w[:dim], c[:dim]) + w[dim] + c[dim] - targets[pair]
        bias_gradient = weights[pair] * error
        loss += 0.5 * bias_gradient * error
        for at in range(dim):
            w_gradient = bias_gradient * c[at]
            c_gradient = bias_gradient * w[at]
            w[at] -= step * w_gradient / np.sqrt(w_squares[at])
            c[at] -= step * c_gradient / np.sqrt(c_squares[at])
            w_squares[at] += w_gradient * w_gradient
            c_squares[at] += c_gradient * c_gradient
        w[dim] -= step * bias_gradient / np.sqrt(w_squares[dim])
        c[dim] -= step * bias_gradient / np.sqrt(c_squares[dim])
        w_squares[dim] += bias_gradient * bias_gradient
        c_squares[dim] += bias_gradient * bias_gradient
    return loss
