"""Pairs of sentences as words. Numbers and stop words stay, since they tell short texts apart."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd

from notestat.schema import Bools, Ints, Singles
from notestat.text.tokens import RaggedArray
from notestat.vectors.running_text import phrase_of_tokens
from notestat.vectors.word_vectors import WordVectors

RANDOM_DIM = 100

_WORD = re.compile(r"\d+(?:[.,]\d+)+|\w+")  # 2.5 is one word


@dataclass(frozen=True)
class Sentences:
    """The pairs' first sentences, and then their second ones."""

    texts: list[str]
    words: list[str]  # each once, and again for each of the vectors' phrases that it is a word of
    rows: list[Ints]  # each sentence's places in `words`
    vectors: Singles  # (words, dim), with NaN for a word that has none
    is_by_subwords: Bools  # for each word

    @classmethod
    def of(cls, pairs: pd.DataFrame, vectors: WordVectors | None) -> Self:
        texts = [*pairs.sentence_1, *pairs.sentence_2]
        words, rows = number_terms(split_words(text) for text in texts)
        if not vectors:
            no_vectors = np.full((len(words), RANDOM_DIM), np.nan, np.float32)
            return cls(texts, words, rows, no_vectors, np.zeros(len(words), bool))
        entries = words
        if vectors.phrases:
            words, entries, rows = _with_phrases(words, rows, vectors)
        readings = vectors.read_words(entries)
        is_by_subwords = np.array([bool(reading.unseen) for reading in readings], bool)
        return cls(texts, words, rows, vectors.means_of(readings).astype(np.float32), is_by_subwords)

    @property
    def n_pairs(self) -> int:
        return len(self.rows) // 2

    @property
    def first(self) -> list[Ints]:
        return self.rows[: self.n_pairs]

    @property
    def second(self) -> list[Ints]:
        return self.rows[self.n_pairs :]

    def coverage(self) -> float:
        """The share of the tokens that have a vector without the help of subwords."""
        tokens = np.concatenate(self.rows)
        n_with_vector = (np.isfinite(self.vectors[tokens, 0]) & ~self.is_by_subwords[tokens]).sum()
        return float(n_with_vector / max(len(tokens), 1))

    def words_by_subwords(self) -> set[str]:
        return set(compress(self.words, self.is_by_subwords))

    def directions(self, centre: Singles) -> Singles:
        """Each word's vector minus `centre`, at length 1. A word with no vector gets a random one."""
        centred = self.vectors - centre
        has_direction = np.abs(centred).sum(axis=1) > 0  # false for NaN too
        for row in np.flatnonzero(~has_direction):
            # From a hash of the word, so that it is the same wherever the word occurs.
            digest = hashlib.shake_256(self.words[row].encode()).digest(centred.shape[1])
            centred[row] = np.frombuffer(digest, np.uint8) - 127.5
        return centred / np.linalg.norm(centred, axis=1, keepdims=True)


def split_words(text: str) -> list[str]:
    """The words of `text` in lower case, with "n't" as "not"."""
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    text = re.sub(r"n't\b", " not", text)
    return _WORD.findall(text)


def number_terms(term_lists: Iterable[list[str]]) -> tuple[list[str], list[Ints]]:
    """The distinct terms in order of first occurrence, and each list as its terms' places among them."""
    place_of: dict[str, int] = {}
    numbered = []
    for terms in term_lists:
        places = [place_of.setdefault(term, len(place_of)) for term in terms]
        numbered.append(np.array(places, int))
    return list(place_of), numbered


def _with_phrases(words: list[str], rows: list[Ints], vectors: WordVectors) -> tuple[list[str], list[str], list[Ints]]:
    """New words, the entry whose vector each takes, and new rows. Within a phrase, a word takes the phrase's vector.

    It stays a word, so the features that need no vectors are the same with any.
    """
    texts = RaggedArray(np.concatenate([np.zeros(0, int), *rows]), np.cumsum([0, *map(len, rows)]))
    phrases = phrase_of_tokens(words, texts, vectors.phrases, vectors.term_rules)
    uses, places = np.unique(np.column_stack([texts.values, phrases]), axis=0, return_inverse=True)
    entries = [words[word] if phrase < 0 else vectors.phrases.entries[phrase] for word, phrase in uses]
    new_rows: list[Ints] = list(np.split(places.ravel(), texts.offsets[1:])[:-1])
    return [words[word] for word, _ in uses], entries, new_rows
