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

    @property
    def dim(self) -> int:
        return self.matrix.shape[1]

    @property
    def term_rules(self) -> TokenRules:
        """How a term is cut into words. For vectors from elsewhere, as notes are by default, but with no stemming."""
        return self.rules or TokenRules(stem=False)

    def digest(self) -> str:
        """A hash of the words and the numbers. It is the same wherever and however they are stored."""
        digest = hashlib.sha256("\n".join(self.words).encode())
        digest.update(np.ascontiguousarray(self.matrix, "<f4").data)
        return digest.hexdigest()[:16]

    def rows_of(self, terms: Sequence[str]) -> list[list[int]]:
        """The rows of each term's words. A term is not covered, and has none, unless all its words have a vector."""
        terms = [" ".join(unicodedata.normalize("NFC", term).split()) for term in terms]
        tokenized = Tokenizer(self.term_rules).read_terms(terms)
        return [self._rows_of_term(term, words) for term, words in zip(terms, tokenized, strict=True)]

    def of_words(self, words: Sequence[str]) -> Singles:
        """(words, dim): a tokenizer's words, looked up as they are or else as terms. NaN for one with no vector."""
        vectors = np.full((len(words), self.dim), np.nan, np.float32)
        for vector, word, term_rows in zip(vectors, words, self.rows_of(words), strict=True):
            rows = [self._row_of[word]] if word in self._row_of else term_rows
            if rows:
                vector[:] = self.matrix[rows].mean(axis=0)
        return vectors

    def directions_of(self, terms: Sequence[str]) -> Floats:
        """(terms, dim): the mean of each term's words, at length 1. NaN if it is not covered, or its vector is 0."""
        sums = np.zeros((len(terms), self.dim))
        for at, rows in enumerate(self.rows_of(terms)):
            sums[at] = self.matrix[rows].sum(axis=0, dtype=float)
        lengths = np.linalg.norm(sums, axis=1, keepdims=True)
        return sums / np.where(lengths > 0, lengths, np.nan)

    def nearest_to(self, direction: Floats, n: int, but: list[int]) -> tuple[Ints, Floats]:
        """The rows with the `n` largest cosines, and those cosines. The rows in `but` are passed over."""
        # einsum adds up in double precision without making a copy of the matrix.
        lengths = np.sqrt(np.einsum("ij,ij->i", self.matrix, self.matrix, dtype=float))
        products = np.einsum("ij,j->i", self.matrix, direction)
        rows = np.setdiff1d(np.flatnonzero(lengths), but)
        cosines = products[rows] / lengths[rows]
        best = np.argsort(-cosines, kind="stable")[:n]
        return rows[best], cosines[best]

    def _rows_of_term(self, term: str, tokenized: list[str]) -> list[int]:
        for words in self._spellings(term, tokenized):
            if all(word.lower() in self._row_of for word in words):
                return [self._row_of[word.lower()] for word in words]
        return []

    def _spellings(self, term: str, tokenized: list[str]) -> list[list[str]]:
        """The lists of words that could stand for `term`, the best first."""
        spellings = []
        if self.rules is None:
            spellings.append([term.replace(" ", "_")])
            spellings.append(term.split())
        # The tokenizer drops bare numbers, and without its number "trisomy 21" is another term.
        digits = set(re.findall(r"\d", term))
        if digits <= set("".join(tokenized)):
            spellings.append(tokenized)
        return spellings

    @cached_property
    def _row_of(self) -> dict[str, int]:
        """Each word's row, by its lower case. Of "Aspirin" and "aspirin", the more frequent stands for both."""
        row_of: dict[str, int] = {}
        for row, word in enumerate(self.words):
            row_of.setdefault(unicodedata.normalize("NFC", word).lower(), row)
        return row_of
