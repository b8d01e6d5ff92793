"""Parts that the networks share. In each, padding changes no result."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from notestat.schema import Ints
from notestat.store.model_folder import Arrays


class BiLSTM(nn.Module):
    """Two one-way LSTMs, since torch's own would read the padding first unless packed, which is slow on a CPU."""

    def __init__(self, n_inputs: int, n_hidden: int) -> None:
        super().__init__()
        self.onwards, self.backwards = (nn.LSTM(n_inputs, n_hidden, batch_first=True) for _ in range(2))

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        places = torch.arange(mask.shape[1], device=mask.device)
        mirror = torch.where(mask, mask.sum(1, keepdim=True) - 1 - places, places).unsqueeze(2)
        backwards = self.backwards(inputs.take_along_dim(mirror, 1))[0].take_along_dim(mirror, 1)
        return torch.cat([self.onwards(inputs)[0], backwards], 2)


def masked(scores: Tensor, mask: Tensor) -> Tensor:
    """For a softmax or a maximum."""
    return scores.masked_fill(~mask, -torch.inf)


def mean_over_words(states: Tensor, mask: Tensor) -> Tensor:
    return (states * mask.unsqueeze(2)).sum(1) / mask.sum(1, keepdim=True)


def max_over_words(states: Tensor, mask: Tensor) -> Tensor:
    return masked(states, mask.unsqueeze(2)).max(1).values


def pad(texts: Sequence[Ints], network: nn.Module) -> tuple[Tensor, Tensor]:
    """Word numbers from 1, with 0 after the end; and where the words are. An empty text is one word 0."""
    lengths = np.array([max(len(text), 1) for text in texts])
    words = np.zeros((len(texts), lengths.max()), np.int64)
    for row, text in zip(words, texts, strict=True):
        row[: len(text)] = text + 1
    mask = np.arange(lengths.max()) < lengths[:, None]
    return beside(network, words), beside(network, mask)


def beside(network: nn.Module, values: object) -> Tensor:
    return torch.as_tensor(values, device=next(network.parameters()).device)


def weights_of(network: nn.Module) -> Arrays:
    return {name: values.cpu().numpy().copy() for name, values in network.state_dict().items()}


def set_weights(network: nn.Module, weights: Arrays) -> None:
    network.load_state_dict({name: torch.from_numpy(weights[name]) for name in network.state_dict()})
