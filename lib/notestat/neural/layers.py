"""Parts that the networks share. In each, padding changes no result.

A module's attributes name its saved weights, so renaming one would make saved models unreadable.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from notestat.schema import Ints
from notestat.store.model_folder import Arrays


class BiLSTM(nn.Module):
    """A bidirectional LSTM, as two one-way ones. torch's own reads the padding, or is slow on a CPU if packed."""

    def __init__(self, n_inputs: int, n_hidden: int) -> None:
        super().__init__()
        self.onwards = nn.LSTM(n_inputs, n_hidden, batch_first=True)
        self.backwards = nn.LSTM(n_inputs, n_hidden, batch_first=True)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """The states of both directions, as (texts, tokens, 2 * n_hidden)."""
        positions = torch.arange(mask.shape[1], device=mask.device)
        last_positions = mask.sum(1, keepdim=True) - 1
        # This order reverses each text's words, and leaves its padding at the end.
        reversed_order = torch.where(mask, last_positions - positions, positions).unsqueeze(2)
        backward_states, _ = self.backwards(inputs.take_along_dim(reversed_order, 1))
        backward_states = backward_states.take_along_dim(reversed_order, 1)
        forward_states, _ = self.onwards(inputs)
        return torch.cat([forward_states, backward_states], 2)


def masked(scores: Tensor, mask: Tensor) -> Tensor:
    """`scores` with minus infinity outside `mask`, so that a softmax or a maximum passes those over."""
    return scores.masked_fill(~mask, -torch.inf)


def mean_over_words(states: Tensor, mask: Tensor) -> Tensor:
    return (states * mask.unsqueeze(2)).sum(1) / mask.sum(1, keepdim=True)


def max_over_words(states: Tensor, mask: Tensor) -> Tensor:
    return masked(states, mask.unsqueeze(2)).max(1).values


def pad(texts: Sequence[Ints], network: nn.Module) -> tuple[Tensor, Tensor]:
    """The texts' word numbers and their mask, both (texts, tokens).

    Words are numbered from 1, since 0 is the padding. An empty text is one word 0.
    """
    lengths = np.array([max(len(text), 1) for text in texts])
    words = np.zeros((len(texts), lengths.max()), np.int64)
    for row, text in zip(words, texts, strict=True):
        row[: len(text)] = text + 1
    mask = np.arange(lengths.max()) < lengths[:, None]
    return on_device_of(network, words), on_device_of(network, mask)


def on_device_of(network: nn.Module, values: object) -> Tensor:
    return torch.as_tensor(values, device=next(network.parameters()).device)


def weights_of(network: nn.Module) -> Arrays:
    return {name: values.cpu().numpy().copy() for name, values in network.state_dict().items()}


def set_weights(network: nn.Module, weights: Arrays) -> None:
    network.load_state_dict({name: torch.from_numpy(weights[name]) for name in network.state_dict()})
