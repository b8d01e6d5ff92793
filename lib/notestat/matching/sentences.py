"""Pairs of sentences as words. Numbers and stop words stay, since they tell short texts apart."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from notestat.schema import Ints, Singles
from notestat.vectors.word_vectors import WordVectors

RANDOM_DIM = 100


@dataclass(frozen=True)
class Sentences:
    """The pairs' first sentences, and then their second ones."""

    texts: list[str]
    words: list[str]  # distinct
    rows: list[Ints]  # each sentence's places in `words`
    vectors: Singles  # (words, dim), with NaN for a word that has none

    @classmethod
    def of(cls, pairs: pd.DataFrame, vectors: WordVectors | None) -> Self:
        texts = [*pairs.sentence_1, *pairs.sentence_2]
        places, rows = dict[str, int](), []
        for text in texts:
            rows.append(np.array([places.setdefault(word, len(places)) for word in split_words(text)], int))
        words = list(places)
        matrix = vectors.of_words(words) if vectors else np.full((len(words), RANDOM_DIM), np.nan, np.float32)
        return cls(texts, words, rows, matrix)

    @property
    def n_pairs(self) -> int:
        return len(self.rows) // 2

    def pairs(self) -> list[tuple[Ints, Ints]]:
        return list(zip(self.rows[: self.n_pairs], self.rows[self.n_pairs :], strict=True))

    def coverage(self) -> float:
        """The share of the tokens that have a vector."""
        tokens = np.concatenate(self.rows)
        return float(np.isfinite(self.vectors[tokens, 0]).sum() / max(len(tokens), 1))

    def directions(self, centre: Singles) -> Singles:
        """Of length 1. A word that has no vector gets a random one, the same wherever it occurs."""
        centred = self.vectors - centre
        for at in np.flatnonzero(~(np.abs(centred).sum(axis=1) > 0)):
            digest = hashlib.shake_256(self.words[at].encode()).digest(centred.shape[1])
            centred[at] = np.frombuffer(digest, np.uint8) - 127.5
        return centred / np.linalg.norm(centred, axis=1, keepdims=True)


def split_words(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    return re.findall(r"\d+(?:[.,]\d+)+|\w+", re.sub(r"n't\b", " not", text))
