"""Grouping texts of like length into batches, so that little of a network's work is on padding."""

from collections.abc import Iterator, Sequence, Sized

import numpy as np

from notestat.schema import Ints

_BATCHES_SORTED_TOGETHER = 30
_TOKENS_PER_BATCH = 1 << 14  # when a network is applied


def lengths_of(texts: Sequence[Sized]) -> Ints:
    return np.array([len(text) for text in texts])


def batches_by_length(lengths: Ints, n_tokens: int = _TOKENS_PER_BATCH) -> Iterator[Ints]:
    """The rows of each batch for applying a network, longest first. A padded batch has about `n_tokens`."""
    order = np.argsort(-lengths, kind="stable")
    start = 0
    while start < len(order):
        longest = max(int(lengths[order[start]]), 1)
        size = max(n_tokens // longest, 1)
        yield order[start : start + size]
        start += size


def shuffled_batches(lengths: Ints, size: int, random: np.random.Generator) -> list[Ints]:
    """The rows of each batch of one epoch, in random order. Lengths are sorted only within random pools of texts."""
    order = random.permutation(len(lengths))
    batches = []
    for pool in _cut(order, size * _BATCHES_SORTED_TOGETHER):
        by_length = pool[np.argsort(lengths[pool], kind="stable")]
        batches += _cut(by_length, size)
    return [batches[index] for index in random.permutation(len(batches))]


def _cut(rows: Ints, size: int) -> list[Ints]:
    return np.split(rows, range(size, len(rows), size))
