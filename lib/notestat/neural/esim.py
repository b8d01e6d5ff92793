"""ESIM (Chen et al., ACL 2017), with one output: a pair's score. The word vectors stay as they are given."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.stats import spearmanr
from torch import Tensor, nn

from notestat.neural import layers
from notestat.neural.training import Task, batches_by_length
from notestat.schema import Floats, Ints, Singles

_N_HIDDEN, _DROPOUT = 100, 0.3


@dataclass(frozen=True)
class Pairs:
    vectors: Singles  # (words, dim)
    first: list[Ints]  # each sentence's rows of `vectors`
    second: list[Ints]

    def lengths(self) -> Ints:
        return np.maximum([*map(len, self.first)], [*map(len, self.second)])


class ESIM(nn.Module):
    def __init__(self, dim: int) -> None:
        super().__init__()
        n = _N_HIDDEN
        self.encode, self.compose = layers.BiLSTM(dim, n), layers.BiLSTM(n, n)
        self.project = nn.Sequential(nn.Linear(8 * n, n), nn.ReLU(), nn.Dropout(_DROPOUT))
        self.judge = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(8 * n, n), nn.Tanh(), nn.Linear(n, 1))

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """The pairs' first sentences come first, and then their second ones."""
        own = self.encode(vectors, mask)
        other, other_mask = own.roll(len(own) // 2, 0), mask.roll(len(own) // 2, 0)
        aligned = layers.masked(own @ other.mT, other_mask.unsqueeze(1)).softmax(2) @ other
        composed = self.compose(self.project(torch.cat([own, aligned, own - aligned, own * aligned], 2)), mask)
        a, b = torch.cat([layers.mean_over_words(composed, mask), layers.max_over_words(composed, mask)], 1).chunk(2)
        # In both orders, since neither sentence of a pair comes first.
        return (self.judge(torch.cat([a, b], 1)) + self.judge(torch.cat([b, a], 1))).squeeze(1) / 2

    def of_rows(self, pairs: Pairs, rows: Ints) -> Tensor:
        words, mask = layers.pad([side[row] for side in (pairs.first, pairs.second) for row in rows], self)
        vectors = layers.beside(self, pairs.vectors[words.cpu().numpy() - 1]) * (words > 0).unsqueeze(2)
        return self(vectors, mask)


def matching_task(training: tuple[Pairs, Floats], validation: tuple[Pairs, Floats]) -> Task[ESIM]:
    pairs, scores = training

    def loss(network: ESIM, rows: Ints) -> Tensor:
        return nn.functional.mse_loss(network.of_rows(pairs, rows), layers.beside(network, scores[rows]).float())

    def validate(network: ESIM) -> float:
        found = predict(network, validation[0])
        return float(spearmanr(found, validation[1])[0]) if np.ptp(found) else 0.0

    return Task(lambda: ESIM(pairs.vectors.shape[1]), pairs.lengths(), loss, validate)


@torch.inference_mode()
def predict(network: ESIM, pairs: Pairs) -> Floats:
    found = np.empty(len(pairs.first))
    for rows in batches_by_length(2 * pairs.lengths()):
        found[rows] = network.of_rows(pairs, rows).cpu()
    return found
