"""ESIM (Chen et al., ACL 2017), with one output: a pair's score. The word vectors stay as they are given."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.stats import spearmanr
from torch import Tensor, nn

from notestat.neural import layers
from notestat.neural.batches import batches_by_length, lengths_of
from notestat.neural.training import Task
from notestat.schema import Floats, Ints, Singles

_N_HIDDEN = 100
_DROPOUT = 0.3


@dataclass(frozen=True)
class Pairs:
    vectors: Singles  # (words, dim)
    first: list[Ints]  # each sentence's rows of `vectors`
    second: list[Ints]

    def lengths(self) -> Ints:
        """The length of each pair's longer sentence."""
        return np.maximum(lengths_of(self.first), lengths_of(self.second))


class ESIM(nn.Module):
    def __init__(self, dim: int) -> None:
        super().__init__()
        n_joined = 8 * _N_HIDDEN  # four vectors, each from the two directions of an LSTM
        self.encode = layers.BiLSTM(dim, _N_HIDDEN)
        self.compose = layers.BiLSTM(_N_HIDDEN, _N_HIDDEN)
        self.project = nn.Sequential(nn.Linear(n_joined, _N_HIDDEN), nn.ReLU(), nn.Dropout(_DROPOUT))
        self.judge = nn.Sequential(
            nn.Dropout(_DROPOUT), nn.Linear(n_joined, _N_HIDDEN), nn.Tanh(), nn.Linear(_N_HIDDEN, 1)
        )

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """Each pair's score. `vectors` has the pairs' first sentences, and then their second ones."""
        n_pairs = len(vectors) // 2
        states = self.encode(vectors, mask)
        partner_states = states.roll(n_pairs, 0)
        partner_mask = mask.roll(n_pairs, 0)
        attention = layers.masked(states @ partner_states.mT, partner_mask.unsqueeze(1)).softmax(2)
        aligned = attention @ partner_states
        compared = torch.cat([states, aligned, states - aligned, states * aligned], 2)
        composed = self.compose(self.project(compared), mask)
        pooled = torch.cat([layers.mean_over_words(composed, mask), layers.max_over_words(composed, mask)], 1)
        first, second = pooled.chunk(2)
        # In both orders, since neither sentence of a pair comes first.
        in_order = self.judge(torch.cat([first, second], 1))
        swapped = self.judge(torch.cat([second, first], 1))
        return (in_order + swapped).squeeze(1) / 2

    def score_rows(self, pairs: Pairs, rows: Ints) -> Tensor:
        sentences = [pairs.first[row] for row in rows] + [pairs.second[row] for row in rows]
        words, mask = layers.pad(sentences, self)
        vectors = layers.on_device_of(self, pairs.vectors[words.cpu().numpy() - 1])
        is_word = (words > 0).unsqueeze(2)
        return self(vectors * is_word, mask)


def matching_task(training: tuple[Pairs, Floats], validation: tuple[Pairs, Floats]) -> Task[ESIM]:
    """The task of learning scores. Each set is its pairs and their scores."""
    pairs, scores = training
    validation_pairs, validation_scores = validation

    def build() -> ESIM:
        return ESIM(pairs.vectors.shape[1])

    def loss(network: ESIM, rows: Ints) -> Tensor:
        targets = layers.on_device_of(network, scores[rows]).float()
        return nn.functional.mse_loss(network.score_rows(pairs, rows), targets)

    def validate(network: ESIM) -> float:
        predicted = predict(network, validation_pairs)
        if np.ptp(predicted) == 0:  # a constant has no correlation
            return 0.0
        return float(spearmanr(predicted, validation_scores).statistic)

    return Task(build, pairs.lengths(), loss, validate)


@torch.inference_mode()
def predict(network: ESIM, pairs: Pairs) -> Floats:
    """Each pair's score."""
    scores = np.empty(len(pairs.first))
    for rows in batches_by_length(2 * pairs.lengths()):
        scores[rows] = network.score_rows(pairs, rows).cpu()
    return scores
