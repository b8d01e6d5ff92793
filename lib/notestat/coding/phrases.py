"""The phrases of a network's starting vectors, as runs of the model's own words.

Each word of a phrase is read as the phrase. So a record keeps its length, and an explanation its places.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from notestat.disclosure import MinCellSize
from notestat.schema import Ints, Singles
from notestat.store.model_folder import Arrays
from notestat.text.phrases import JOINER, Phrases
from notestat.text.tokens import RaggedArray
from notestat.vectors.running_text import as_phrase_words
from notestat.vectors.word_vectors import WordVectors

_KEY = "phrases"  # among a model's weights
_RECORDS_AT_A_TIME = 1000


@dataclass(frozen=True)
class NetworkPhrases:
    """Phrase k is the network's word `n_words + k`."""

    runs: Ints  # (phrases, words of the longest): places in the vocabulary, and then -1
    n_words: int

    @classmethod
    def saved_in(cls, weights: Arrays, n_entries: int) -> Self:
        """`n_entries` is the number of the network's words and phrases together."""
        runs = weights.get(_KEY, np.zeros((0, 0), int))
        return cls(runs, n_entries - len(runs))

    def as_arrays(self) -> Arrays:
        return {_KEY: self.runs} if len(self.runs) else {}

    def names(self, words: Sequence[str]) -> list[str]:
        return [JOINER.join(words[place] for place in run if place >= 0) for run in self.runs]

    def read(self, records: list[Ints]) -> list[Ints]:
        if not len(self.runs):
            return records
        read: list[Ints] = []
        for first in range(0, len(records), _RECORDS_AT_A_TIME):
            texts = _end_to_end(records[first : first + _RECORDS_AT_A_TIME])
            phrases = self._phrases.find(self._numbers, texts).of_tokens(len(texts.values))
            entries = np.where(phrases < 0, texts.values, self.n_words + phrases).astype(np.int32)
            read += np.split(entries, texts.offsets[1:-1])
        return read

    @cached_property
    def _numbers(self) -> pa.Array:
        """The words go by their numbers, since a coder is applied without their spellings."""
        return pa.array(np.arange(self.n_words)).cast(pa.string())

    @cached_property
    def _phrases(self) -> Phrases:
        return Phrases(tuple(self.names(self._numbers.to_pylist())))


def choose_phrases(
    vectors: WordVectors, words: list[str], records: list[Ints], patients: Ints, min_cell_size: MinCellSize
) -> tuple[NetworkPhrases, Singles]:
    """The vectors' phrases that enough training `patients` have, since a model is shared; and their vectors."""
    phrases = vectors.phrases
    spelled = pa.array(as_phrase_words(words, phrases, vectors.term_rules), pa.string())
    width = 1 + max(entry.count(JOINER) for entry in phrases.entries)
    uses = []  # distinct rows of a patient, a phrase and its run of words
    for first in range(0, len(records), _RECORDS_AT_A_TIME):
        texts = _end_to_end(records[first : first + _RECORDS_AT_A_TIME])
        found = phrases.find(spelled, texts)
        positions = found.starts[:, np.newaxis] + np.arange(width)
        runs = np.where(positions < found.ends[:, np.newaxis], texts.values.take(positions, mode="clip"), -1)
        rows = np.column_stack([patients[first + texts.note_at(found.starts)], found.phrases, runs])
        uses.append(np.unique(rows, axis=0))

    distinct, n_patients = np.unique(np.unique(np.vstack(uses), axis=0)[:, 1:], axis=0, return_counts=True)
    kept = distinct[min_cell_size.allows(n_patients)]
    return NetworkPhrases(kept[:, 1:], len(words)), vectors.of_words([phrases.entries[at] for at in kept[:, 0]])


def _end_to_end(records: list[Ints]) -> RaggedArray:
    return RaggedArray(np.concatenate(records), np.cumsum([0, *map(len, records)]))
