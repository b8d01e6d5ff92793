"""The three networks that assign codes. CAML is from Mullenbach et al. (NAACL 2018)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from notestat.metrics.multilabel import best_threshold
from notestat.neural import layers
from notestat.neural.training import Task, batches_by_length
from notestat.schema import Bools, Ints, Singles

_SPREAD = 0.1  # of a vector's entries at the start


@dataclass(frozen=True, kw_only=True)
class Shape:
    n_words: int
    n_codes: int
    dim: int
    filters: int
    filter_width: int
    dropout: float
    word_dropout: float
    max_tokens: int


class Network(nn.Module):
    """Takes words and their mask, (records, tokens), and gives log odds, (records, codes)."""

    def __init__(self, shape: Shape, n_features: int) -> None:
        super().__init__()
        self.shape = shape
        self.embedding = nn.Embedding(shape.n_words + 1, shape.dim, padding_idx=0)
        self.output = nn.Linear(n_features, shape.n_codes)
        self.embedding.weight.data *= _SPREAD

    def embed(self, words: Tensor) -> Tensor:
        vectors = self.embedding(words)
        if not self.training:
            return vectors
        # A record loses the same dimensions of all its words: a mask for each entry takes as long as the convolution.
        dimensions = functional.dropout(torch.ones_like(vectors[:, :1]), self.shape.dropout)
        return vectors * dimensions * functional.dropout(torch.ones_like(vectors[..., :1]), self.shape.word_dropout)


class Convolutional(Network):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape, shape.filters)
        self.convolution = nn.Conv1d(shape.dim, shape.filters, shape.filter_width)
        self.before, self.after = (shape.filter_width - 1) // 2, shape.filter_width // 2

    def features(self, words: Tensor) -> Tensor:
        """(records, tokens, filters). Padding has a vector of zeros, like the margins."""
        vectors = self.embed(functional.pad(words, (self.before, self.after)))
        # As a picture one pixel high, the vectors are already in the order of memory that torch is fastest with.
        picture, filters = vectors.unsqueeze(1).permute(0, 3, 1, 2), self.convolution.weight.unsqueeze(2)
        return functional.conv2d(picture, filters, self.convolution.bias).squeeze(2).transpose(1, 2).tanh()


class CNN(Convolutional):
    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        return self.output(layers.max_over_words(self.features(words), mask))


class CAML(Convolutional):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.queries = nn.Parameter(nn.init.xavier_uniform_(torch.empty(shape.n_codes, shape.filters)))

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        features, queries = self.features(words).unsqueeze(1), self.queries.expand(len(words), 1, -1, -1)
        # softmax(queries features') features, without holding (records, codes, tokens).
        summaries = functional.scaled_dot_product_attention(queries, features, features, mask[:, None, None], scale=1)
        return (summaries.squeeze(1) * self.output.weight).sum(2) + self.output.bias

    def attention(self, words: Tensor, codes: Tensor) -> tuple[Tensor, Tensor]:
        """For one record and some codes, as (codes, tokens): each window's attention, and the word that draws it.

        That word is the one in the window that adds most to the attention's score, with tanh taken as linear.
        """
        queries, padded = self.queries[codes], functional.pad(words, (self.before, self.after))
        weights = (queries @ self.features(words.unsqueeze(0))[0].T).softmax(1)
        pulls = self.embedding(padded) @ torch.einsum("cf,fdw->cdw", queries, self.convolution.weight)
        windows = padded.unfold(0, self.shape.filter_width, 1)
        by_window = pulls.unfold(1, self.shape.filter_width, 1).diagonal(dim1=2, dim2=3)
        strongest = layers.masked(by_window, windows > 0).argmax(2)
        return weights, windows[torch.arange(len(windows), device=words.device), strongest] - 1


class LSTM(Network):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape, 2 * shape.filters)
        self.lstm = layers.BiLSTM(shape.dim, shape.filters)

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        return self.output(layers.max_over_words(self.lstm(self.embed(words), mask), mask))


NETWORKS = {"cnn": CNN, "lstm": LSTM, "caml": CAML}


def coding_task(
    method: str,
    shape: Shape,
    training: tuple[list[Ints], Bools],
    validation: tuple[list[Ints], Bools],
    vectors: Singles | None,
    *,
    is_frozen: bool,
) -> Task[Network]:
    """`vectors` is (words, dim), with NaN for a word that starts from a random one."""
    texts, truth = [text[: shape.max_tokens] for text in training[0]], training[1]

    def build() -> Network:
        network, shares = NETWORKS[method](shape), (truth.sum(axis=0) + 0.5) / (len(truth) + 1)
        network.output.bias.data = torch.logit(torch.from_numpy(shares)).float()
        if vectors is not None:
            # One scale for all sets, or MLLE's short vectors would be compared at another learning rate.
            given = torch.from_numpy(vectors * _SPREAD / np.sqrt(np.nanmean(vectors**2)))
            network.embedding.weight.data[1:] = given.where(given.isfinite(), network.embedding.weight.data[1:])
        network.embedding.weight.requires_grad = not is_frozen
        return network

    def loss(network: Network, rows: Ints) -> Tensor:
        found = network(*layers.pad([texts[row] for row in rows], network))
        return functional.binary_cross_entropy_with_logits(found, layers.beside(network, truth[rows]).float())

    def validate(network: Network) -> float:
        return best_threshold(validation[1], log_odds(network, validation[0]))[1]

    return Task(build, np.array([len(text) for text in texts]), loss, validate)


@torch.inference_mode()
def log_odds(network: Network, texts: list[Ints]) -> Singles:
    texts = [text[: network.shape.max_tokens] for text in texts]
    found = np.empty((len(texts), network.shape.n_codes), np.float32)
    for rows in batches_by_length(np.array([len(text) for text in texts])):
        found[rows] = network(*layers.pad([texts[row] for row in rows], network)).cpu()
    return found


@torch.inference_mode()
def mean_attention(network: CAML, texts: list[Ints], truth: Bools, codes: Ints) -> dict[int, Singles]:
    """For each of `codes`, each word's share of its attention, as a mean over the records that have the code."""
    totals = np.zeros((len(codes), network.shape.n_words), np.float32)
    for text, own in _with_codes(texts, truth[:, codes]):
        words = layers.pad([text[: network.shape.max_tokens]], network)[0][0]
        weights, drawn_by = (
            cells.cpu().numpy() for cells in network.attention(words, layers.beside(network, codes[own]))
        )
        np.add.at(totals, (own[:, None], drawn_by), weights)
    return dict(zip(codes.tolist(), totals / truth[:, codes].sum(axis=0)[:, None], strict=True))


def _with_codes(texts: list[Ints], truth: Bools) -> Iterator[tuple[Ints, Ints]]:
    return ((text, np.flatnonzero(own)) for text, own in zip(texts, truth, strict=True) if len(text) and own.any())
