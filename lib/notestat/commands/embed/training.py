"""Training `embed`'s vectors on the driver: from a stream of the notes, or from co-occurrences that Spark counted."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from notestat.commands.embed.settings import EmbedSettings
from notestat.errors import InputError
from notestat.pipeline.tokens import Corpus
from notestat.runs.run import Run
from notestat.runs.staging import spark_stage
from notestat.schema import BREAK, Ints, Singles
from notestat.spark.stages import contexts
from notestat.vectors.counts import Cooccurrences
from notestat.vectors.glove import train_glove
from notestat.vectors.ppmi import ppmi_svd
from notestat.vectors.subwords import Subwords
from notestat.vectors.word2vec import NoteStream, Training, train_fasttext, train_word2vec


@dataclass(frozen=True)
class FitResult:
    matrix: Singles  # (words, dim)
    n_distinct_pairs: int | None = None  # for glove and ppmi-svd
    losses: list[float] | None = None  # for glove, by epoch
    subwords: Subwords | None = None  # for fasttext


def train(run: Run, settings: EmbedSettings, corpus: Corpus, vocabulary: pd.DataFrame) -> FitResult:
    """A vector for each row of `vocabulary`, by the settings' method."""
    if settings.method == "glove":
        fit = _glove(run, settings, _cooccurrences(run, settings, corpus, vocabulary))
    elif settings.method == "ppmi-svd":
        fit = _ppmi_svd(run, settings, _cooccurrences(run, settings, corpus, vocabulary))
    else:
        fit = _word2vec(run, settings, _shuffled_notes(run, settings, corpus, vocabulary), vocabulary)
    if not settings.center:
        return fit
    centre = fit.matrix.mean(axis=0, dtype=float)
    subwords = replace(fit.subwords, centre=centre) if fit.subwords else None
    return replace(fit, matrix=(fit.matrix - centre).astype(np.float32), subwords=subwords)


def _shuffled_notes(run: Run, settings: EmbedSettings, corpus: Corpus, vocabulary: pd.DataFrame) -> NoteStream:
    words = list(vocabulary.word)
    inputs = [corpus.stage, words, settings.seed]
    shuffle = partial(contexts.shuffled_notes, corpus.batches, words, settings.seed)
    stage = spark_stage(run, "shuffled", "Shuffling the notes", inputs, shuffle)
    notes = partial(contexts.stream_notes, stage)
    if not any(map(_has_adjacent_words, notes())):
        raise _no_contexts()
    return notes


def _cooccurrences(run: Run, settings: EmbedSettings, corpus: Corpus, vocabulary: pd.DataFrame) -> Cooccurrences:
    words = list(vocabulary.word)
    n_tokens = int(vocabulary.n_tokens.sum())
    inputs = [corpus.stage, words, settings.window, n_tokens]
    count = partial(contexts.count_cooccurrences, corpus.batches, words, window=settings.window, n_tokens=n_tokens)
    stage = spark_stage(run, "cooccurrences", "Counting co-occurrences", inputs, count, packed=True)
    pairs = contexts.collect_cooccurrences(stage, len(words))
    if not len(pairs.counts):
        raise _no_contexts()
    return pairs


def _word2vec(run: Run, settings: EmbedSettings, notes: NoteStream, vocabulary: pd.DataFrame) -> FitResult:
    """word2vec, or fastText."""
    hyperparameters = settings.hyperparameters()
    training = Training(
        dim=settings.dim,
        window=settings.window,
        epochs=hyperparameters["epochs"],
        negative=settings.negative,
        subsample=settings.subsample,
        seed=settings.seed,
        threads=hyperparameters["threads"],
        architecture=settings.architecture,
        with_subwords=settings.method == "fasttext",
    )
    counts = dict(zip(vocabulary.word, vocabulary.n_tokens.tolist(), strict=True))
    with run.progress.step(f"Training {settings.method}"):
        if training.with_subwords:
            matrix, subwords = train_fasttext(notes, counts, training, _reporter(run, training.epochs))
            return FitResult(matrix, subwords=subwords if settings.subwords else None)
        word_vectors, context_vectors = train_word2vec(notes, counts, training, _reporter(run, training.epochs))
    if hyperparameters.get("add_context"):
        return FitResult(word_vectors + context_vectors)
    return FitResult(word_vectors)


def _glove(run: Run, settings: EmbedSettings, pairs: Cooccurrences) -> FitResult:
    epochs = settings.hyperparameters()["epochs"]
    with run.progress.step("Training glove"):
        matrix, losses = train_glove(
            pairs,
            dim=settings.dim,
            epochs=epochs,
            unseen_pairs=settings.unseen_pairs,
            seed=settings.seed,
            threads=settings.threads or os.cpu_count() or 1,
            after_epoch=_reporter(run, epochs),
        )
    return FitResult(matrix, len(pairs.counts), losses)


def _ppmi_svd(run: Run, settings: EmbedSettings, pairs: Cooccurrences) -> FitResult:
    with run.progress.step("Training ppmi-svd"):
        matrix = ppmi_svd(pairs, dim=settings.dim, seed=settings.seed)
    return FitResult(matrix, len(pairs.counts))


def _has_adjacent_words(note: Ints) -> bool:
    is_word = note != BREAK
    return bool(np.any(is_word[1:] & is_word[:-1]))


def _no_contexts() -> InputError:
    return InputError(
        "No note has two words of the vocabulary. A word's vector is learnt from the words around it. "
        "Check --text-col, or lower --min-count or --min-patients."
    )


def _reporter(run: Run, n_epochs: int) -> Callable[[int], None]:
    return lambda n_done: run.progress.report(f"{n_done} of {n_epochs} epochs")
