"""word2vec and fastText through gensim, on notes that are read again for each epoch and never held."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from notestat.errors import RunError
from notestat.schema import BREAK, Ints, Singles
from notestat.vectors.subwords import Subwords

Architecture = Literal["skip-gram", "cbow"]
# Each call starts again at the first note. A note is its words' positions in the vocabulary, and perhaps breaks.
NoteStream = Callable[[], Iterable[Ints]]

_MAX_WORDS = 10_000  # gensim passes over the rest of a longer text, in silence
_BUCKETS_A_WORD = 50
_MAX_BUCKETS = 2_000_000


@dataclass(frozen=True, kw_only=True)
class Training:
    """The hyperparameters of word2vec, or with subwords of fastText."""

    dim: int
    window: int
    epochs: int
    negative: int
    subsample: float
    seed: int
    threads: int
    architecture: Architecture = "skip-gram"
    with_subwords: bool = False
    smoothing: float = 0.75  # negative samples are drawn by frequency to this power


class _Texts:
    """The notes as gensim takes them: lists of words, which it goes through once an epoch."""

    def __init__(self, notes: NoteStream, words: list[str], after_epoch: Callable[[int], None]) -> None:
        self._notes = notes
        self._words = np.array(words, object)
        self._after_epoch = after_epoch
        self._n_epochs = 0
        self.failure: Exception | None = None

    def __iter__(self) -> Iterator[list[str]]:
        if self.failure:
            return
        try:
            for note in self._notes():
                for piece in _pieces(note):
                    yield self._words[piece].tolist()
        except Exception as error:  # gensim reads in a thread of its own, and would wait for it for ever
            self.failure = error
        self._n_epochs += 1
        self._after_epoch(self._n_epochs)


def train_word2vec(
    notes: NoteStream, counts: dict[str, int], training: Training, after_epoch: Callable[[int], None]
) -> tuple[Singles, Singles]:
    """The word vectors and the context vectors, each (words, dim), in the order of the words in `counts`."""
    model = fit_model(notes, counts, training, after_epoch)
    rows = [model.wv.key_to_index[word] for word in counts]
    return model.wv.vectors[rows], model.syn1neg[rows]


def train_fasttext(
    notes: NoteStream, counts: dict[str, int], training: Training, after_epoch: Callable[[int], None]
) -> tuple[Singles, Subwords]:
    """The word vectors, in the order of the words in `counts`, and the subwords."""
    model = fit_model(notes, counts, training, after_epoch)
    return model.wv[list(counts)], Subwords.of_gensim(model)


def fit_model(notes: NoteStream, counts: dict[str, int], training: Training, after_epoch: Callable[[int], None]) -> Any:
    """gensim's model, trained."""
    model = _new_model(training, len(counts))
    model.build_vocab_from_freq(counts)
    texts = _Texts(notes, list(counts), after_epoch)
    n_tokens = sum(counts.values())
    _, n_read = model.train(texts, total_words=n_tokens, epochs=training.epochs)
    if texts.failure:
        raise texts.failure
    n_expected = n_tokens * training.epochs
    if n_read != n_expected:
        raise RunError(f"Training read {n_read:,} tokens of {n_expected:,}. Check the work folder.")
    return model


def _new_model(training: Training, n_words: int) -> Any:
    from gensim.models import FastText, Word2Vec  # a second to import

    settings = {
        "vector_size": training.dim,
        "window": training.window,
        "sg": int(training.architecture == "skip-gram"),
        "negative": training.negative,
        "ns_exponent": training.smoothing,
        "sample": training.subsample,
        "seed": training.seed,
        "workers": training.threads,
        "min_count": 1,
        "sorted_vocab": 0,
    }
    if training.with_subwords:
        return FastText(**settings, bucket=min(_BUCKETS_A_WORD * n_words, _MAX_BUCKETS))
    return Word2Vec(**settings)


def _pieces(note: Ints) -> Iterator[Ints]:
    """The note, cut at its breaks and wherever it is too long for gensim."""
    breaks = np.flatnonzero(note == BREAK).tolist()
    start = 0
    for end in [*breaks, len(note)]:
        for at in range(start, end, _MAX_WORDS):
            yield note[at : min(at + _MAX_WORDS, end)]
        start = end + 1
