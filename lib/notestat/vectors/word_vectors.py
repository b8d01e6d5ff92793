"""A set of word vectors, and how a term that a person typed is found in it."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from notestat.schema import Floats, Ints, Singles
from notestat.text.tokenizer import Tokenizer, TokenRules


@dataclass(frozen=True)
class WordVectors:
    words: list[str]  # distinct, the most frequent first
    matrix: Singles  # (words, dimensions)
    rules: TokenRules | None = None  # how the text became these words, where that is known

    def digest(self) -> str:
        """The same wherever and however the vectors are stored."""
        digest = hashlib.sha256("\n".join(self.words).encode())
        digest.update(np.ascontiguousarray(self.matrix, "<f4").data)
        return digest.hexdigest()[:16]

    def rows_of(self, terms: Sequence[str]) -> list[list[int]]:
        """The rows of each term's words. A term is not covered, and has none, unless all its words have a vector."""
        terms = [" ".join(unicodedata.normalize("NFC", term).split()) for term in terms]
        tokenized = Tokenizer(self.rules or TokenRules(stem=False)).read_terms(terms)
        return [self._rows(term, words) for term, words in zip(terms, tokenized, strict=True)]

    def of_words(self, words: Sequence[str]) -> Singles:
        """A tokenizer's words, looked up as they are or else as terms. NaN for one that has no vector."""
        found = np.full((len(words), self.matrix.shape[1]), np.nan, np.float32)
        for vector, word, rows in zip(found, words, self.rows_of(words), strict=True):
            if rows := [self._row_of[word]] if word in self._row_of else rows:
                vector[:] = self.matrix[rows].mean(axis=0)
        return found

    def directions_of(self, terms: Sequence[str]) -> Floats:
        """The mean of each term's words, at length 1. NaN for a term that is not covered, or whose vector is 0."""
        means = np.zeros((len(terms), self.matrix.shape[1]))
        for mean, rows in zip(means, self.rows_of(terms), strict=True):
            mean += self.matrix[rows].sum(axis=0, dtype=float)
        lengths = np.linalg.norm(means, axis=1, keepdims=True)
        return means / np.where(lengths > 0, lengths, np.nan)

    def nearest_to(self, direction: Floats, n: int, but: list[int]) -> tuple[Ints, Floats]:
        """The rows with the `n` largest cosines, and those cosines."""
        lengths = np.sqrt(np.einsum("ij,ij->i", self.matrix, self.matrix, dtype=float))
        rows = np.setdiff1d(np.flatnonzero(lengths), but)
        cosines = np.einsum("ij,j->i", self.matrix, direction)[rows] / lengths[rows]
        best = np.argsort(-cosines, kind="stable")[:n]
        return rows[best], cosines[best]

    def _rows(self, term: str, tokenized: list[str]) -> list[int]:
        # The tokenizer drops bare numbers, and without its number "trisomy 21" is another term.
        keeps_numbers = set(re.findall(r"\d", term)) <= set("".join(tokenized))
        as_typed = [] if self.rules else [[term.replace(" ", "_")], term.split()]
        for words in [*as_typed, *[tokenized] * keeps_numbers]:
            if all(word.lower() in self._row_of for word in words):
                return [self._row_of[word.lower()] for word in words]
        return []

    @cached_property
    def _row_of(self) -> dict[str, int]:
        """Case is ignored: of "Aspirin" and "aspirin", the more frequent stands for both."""
        spellings = [unicodedata.normalize("NFC", word).lower() for word in self.words]
        return dict(zip(reversed(spellings), range(len(spellings) - 1, -1, -1), strict=True))
