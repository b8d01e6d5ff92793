"""The three networks that assign codes. CAML is from Mullenbach et al. (NAACL 2018)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from notestat.metrics.multilabel import best_threshold
from notestat.neural import layers
from notestat.neural.batches import batches_by_length, lengths_of
from notestat.neural.training import Task
from notestat.schema import Bools, Ints, Singles

_STEPS_OF_INTEGRAL = 4
_INITIAL_SD = 0.1  # of a word vector's entries


@dataclass(frozen=True, kw_only=True)
class Shape:
    """A network's hyperparameters, as model.json's `settings` holds them."""

    n_words: int
    n_codes: int
    dim: int
    filters: int
    filter_width: int
    dropout: float
    word_dropout: float
    max_tokens: int


class Network(nn.Module):
    """Gives log odds, (records, codes), from words and their mask, (records, tokens)."""

    def __init__(self, shape: Shape, n_features: int) -> None:
        super().__init__()
        self.shape = shape
        self.embedding = nn.Embedding(shape.n_words + 1, shape.dim, padding_idx=0)
        self.output = nn.Linear(n_features, shape.n_codes)
        self.embedding.weight.data *= _INITIAL_SD

    def embed(self, words: Tensor) -> Tensor:
        """The words' vectors, as (records, tokens, dim), with dropout in training."""
        vectors = self.embedding(words)
        if not self.training:
            return vectors
        # A record loses the same dimensions of all its words: a mask for each entry takes as long as the convolution.
        kept_dimensions = functional.dropout(torch.ones_like(vectors[:, :1]), self.shape.dropout)
        kept_words = functional.dropout(torch.ones_like(vectors[..., :1]), self.shape.word_dropout)
        return vectors * kept_dimensions * kept_words

    def start_from(self, vectors: Singles) -> None:
        """Set the word vectors to `vectors`, (words, dim). A word with NaN keeps its random one."""
        # One scale for all sets, or MLLE's short vectors would be compared at another learning rate.
        root_mean_square = np.sqrt(np.nanmean(vectors**2))
        scaled = torch.from_numpy(vectors * _INITIAL_SD / root_mean_square)
        random_vectors = self.embedding.weight.data[1:]
        self.embedding.weight.data[1:] = scaled.where(scaled.isfinite(), random_vectors)


class Convolutional(Network):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape, shape.filters)
        self.convolution = nn.Conv1d(shape.dim, shape.filters, shape.filter_width)
        self.margins = ((shape.filter_width - 1) // 2, shape.filter_width // 2)

    def features(self, words: Tensor) -> Tensor:
        """The filters' outputs, as (records, tokens, filters). Padding has a vector of zeros, like the margins."""
        vectors = self.embed(functional.pad(words, self.margins))
        # As a picture one pixel high, the vectors are already in the order of memory that torch is fastest with.
        picture = vectors.unsqueeze(1).permute(0, 3, 1, 2)
        filters = self.convolution.weight.unsqueeze(2)
        convolved = functional.conv2d(picture, filters, self.convolution.bias)
        return convolved.squeeze(2).transpose(1, 2).tanh()


class CNN(Convolutional):
    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        return self.output(layers.max_over_words(self.features(words), mask))


class CAML(Convolutional):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.queries = nn.Parameter(nn.init.xavier_uniform_(torch.empty(shape.n_codes, shape.filters)))

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        features = self.features(words).unsqueeze(1)
        queries = self.queries.expand(len(words), 1, -1, -1)
        # softmax(queries features') features, without holding (records, codes, tokens).
        summaries = functional.scaled_dot_product_attention(queries, features, features, mask[:, None, None], scale=1)
        return (summaries.squeeze(1) * self.output.weight).sum(2) + self.output.bias

    def attention(self, words: Tensor, codes: Tensor) -> tuple[Tensor, Tensor]:
        """Each window's attention, and the word that draws it, for one record and some codes: both (codes, tokens).

        That word is the one in the window that adds most to the attention's score, with tanh taken as linear.
        """
        width = self.shape.filter_width
        queries = self.queries[codes]
        features = self.features(words.unsqueeze(0))[0]
        weights = (queries @ features.T).softmax(1)

        padded = functional.pad(words, self.margins)
        windows = padded.unfold(0, width, 1)
        filter_of_code = torch.einsum("cf,fdw->cdw", queries, self.convolution.weight)
        # What each word would add at each place of a window, and then what it does add in each window.
        at_any_place = self.embedding(padded) @ filter_of_code
        in_window = at_any_place.unfold(1, width, 1).diagonal(dim1=2, dim2=3)
        strongest_place = layers.masked(in_window, windows > 0).argmax(2)
        window_numbers = torch.arange(len(windows), device=words.device)
        return weights, windows[window_numbers, strongest_place] - 1


class LSTM(Network):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape, 2 * shape.filters)
        self.lstm = layers.BiLSTM(shape.dim, shape.filters)

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        states = self.lstm(self.embed(words), mask)
        return self.output(layers.max_over_words(states, mask))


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
    """The task of learning codes. Each set is its records' words and their true codes, (records, codes)."""
    whole_texts, truth = training
    texts = [text[: shape.max_tokens] for text in whole_texts]
    validation_texts, validation_truth = validation

    def build() -> Network:
        network = NETWORKS[method](shape)
        prevalence = (truth.sum(axis=0) + 0.5) / (len(truth) + 1)
        network.output.bias.data = torch.logit(torch.from_numpy(prevalence)).float()
        if vectors is not None:
            network.start_from(vectors)
        network.embedding.weight.requires_grad = not is_frozen
        return network

    def loss(network: Network, rows: Ints) -> Tensor:
        words, mask = layers.pad([texts[row] for row in rows], network)
        targets = layers.on_device_of(network, truth[rows]).float()
        return functional.binary_cross_entropy_with_logits(network(words, mask), targets)

    def validate(network: Network) -> float:
        _, micro_f1 = best_threshold(validation_truth, log_odds(network, validation_texts))
        return micro_f1

    return Task(build, lengths_of(texts), loss, validate)


@torch.inference_mode()
def log_odds(network: Network, texts: list[Ints]) -> Singles:
    """The log odds of each code, as (records, codes)."""
    texts = [text[: network.shape.max_tokens] for text in texts]
    result = np.empty((len(texts), network.shape.n_codes), np.float32)
    for rows in batches_by_length(lengths_of(texts)):
        words, mask = layers.pad([texts[row] for row in rows], network)
        result[rows] = network(words, mask).cpu()
    return result


def word_effects(network: Network, text: Ints, codes: Ints) -> Singles:
    """What each word of one record adds to the log odds of each of `codes`, as (codes, words).

    These are integrated gradients (Sundararajan et al. 2017), along the path from vectors of zeros to the record's.
    """
    read = text[: network.shape.max_tokens]
    effects = np.zeros((len(codes), len(text)), np.float32)
    if not len(read):
        return effects
    words, mask = layers.pad([read] * _STEPS_OF_INTEGRAL, network)
    steps = layers.on_device_of(network, (np.arange(_STEPS_OF_INTEGRAL, dtype=np.float32) + 0.5) / _STEPS_OF_INTEGRAL)
    # Each word's vector is scaled by a factor of its own, so the gradient by that factor is the word's effect.
    factors = steps[:, None, None].repeat(1, len(read), 1).requires_grad_()
    margins = network.margins if isinstance(network, Convolutional) else (0, 0)
    padded_factors = functional.pad(factors, (0, 0, *margins))
    # cuDNN gives an LSTM's gradients only in training.
    with (
        network.embedding.register_forward_hook(lambda _module, _words, vectors: vectors * padded_factors),
        torch.backends.cudnn.flags(enabled=False),
    ):
        log_odds_by_step = network(words, mask)
    for row, code in enumerate(codes):
        (gradients,) = torch.autograd.grad(log_odds_by_step[:, code].sum(), factors, retain_graph=True)
        effects[row, : len(read)] = gradients.mean(0)[:, 0].cpu()
    return effects


@torch.inference_mode()
def mean_attention(network: CAML, texts: list[Ints], truth: Bools, codes: Ints) -> dict[int, Singles]:
    """For each of `codes`, each word's share of its attention, as a mean over the records that have the code."""
    has_code = truth[:, codes]
    totals = np.zeros((len(codes), network.shape.n_words), np.float32)
    for text, has_each_code in zip(texts, has_code, strict=True):
        rows = np.flatnonzero(has_each_code)
        if not len(text) or not len(rows):
            continue
        words, _ = layers.pad([text[: network.shape.max_tokens]], network)
        weights, drawing_words = network.attention(words[0], layers.on_device_of(network, codes[rows]))
        np.add.at(totals, (rows[:, None], drawing_words.cpu().numpy()), weights.cpu().numpy())
    means = totals / has_code.sum(axis=0)[:, None]
    return dict(zip(codes.tolist(), means, strict=True))
