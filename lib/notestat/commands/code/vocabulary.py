"""The words that a model of codes reads, and the vectors that a network starts from."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from notestat.commands.code.settings import CodeSettings
from notestat.errors import InputError
from notestat.pipeline import tokens
from notestat.pipeline.supervised import describe_vectors
from notestat.pipeline.tokens import Corpus
from notestat.pipeline.vectors import open_vectors
from notestat.report.supervised.records import StartingVectors
from notestat.runs.run import Run
from notestat.schema import Singles
from notestat.vectors.word_vectors import WordVectors

if TYPE_CHECKING:
    from notestat.neural.encoder import Encoder


class Start(NamedTuple):
    """What a network starts from."""

    matrix: Singles  # (words, dim), with NaN for a word that has no vector
    source: WordVectors | None = None  # which can hold phrases too


def choose_vocabulary(run: Run, settings: CodeSettings, training: Corpus) -> pd.DataFrame:
    """The shareable words of the training notes, the most frequent first, with their `n_tokens`."""
    words = tokens.choose_vocabulary(run, training, settings.vocab_size)
    # A word has no more patients than tokens, so the rarest need no count of patients.
    words = words[settings.min_cell_size.allows(words.n_tokens)]
    if not words.empty:
        words = settings.min_cell_size.shareable_rows(tokens.count_patients(run, training, words))
    if words.empty:
        raise InputError(
            f"No word is in the notes of {settings.min_patients} training patients. A model uses no rarer one, so "
            "that it can be shared. Add patients, or lower --min-patients."
        )
    return words.reset_index(drop=True)


def starting_vectors(
    run: Run, settings: CodeSettings, vocabulary: pd.DataFrame, encoder: "Encoder | None"
) -> tuple[Start | None, StartingVectors | None]:
    """A network's word vectors, and their record. None for random ones."""
    words = list(vocabulary.word)
    if encoder and settings.network:
        with run.progress.step("Encoding the words"):
            matrix = encoder.encode(words, run.progress.report)
        name = str(settings.pretrained)
        record = StartingVectors(name=name, digest=name, coverage=1.0, recipe=None, source=None)
        return Start(matrix - matrix.mean(axis=0)), record
    if not settings.vectors:
        return None, None
    with run.progress.step("Reading the vectors"):
        vector_set = open_vectors(settings.vectors, settings.encoding)
    matrix = vector_set.vectors.of_words(words)
    has_vector = np.isfinite(matrix[:, 0])
    coverage = vocabulary.n_tokens[has_vector].sum() / vocabulary.n_tokens.sum()
    return Start(matrix, vector_set.vectors), describe_vectors(run, settings.vectors, vector_set, float(coverage))
