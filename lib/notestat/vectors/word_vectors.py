"""A set of word vectors, and how a term that a person typed is found in it."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from notestat.schema import Floats, Ints, Singles
from notestat.text.phrases import JOINER, Phrases
from notestat.text.tokenizer import Tokenizer, TokenRules
from notestat.text.tokens import RaggedArray
from notestat.vectors.subwords import Subwords


class TermReading(NamedTuple):
    """What stands for a term. Both are empty if it is not covered: if any of its words can get no vector."""

    rows: list[int]  # of its words and phrases that are in the set
    unseen: list[str]  # its other words, whose vectors come from their subwords

    @property
    def is_covered(self) -> bool:
        return bool(self.rows or self.unseen)


@dataclass(frozen=True)
class WordVectors:
    words: list[str]  # distinct, the most frequent first
    matrix: Singles  # (words, dimensions)
    rules: TokenRules | None = None  # how the text became these words, where that is known
    subwords: Subwords | None = None

    @property
    def dim(self) -> int:
        return self.matrix.shape[1]

    @property
    def term_rules(self) -> TokenRules:
        """How a term is cut into words. For vectors from elsewhere, as notes are by default, but with no stemming."""
        return self.rules or TokenRules(stem=False)

    @cached_property
    def phrases(self) -> Phrases:
        """Those that are looked for within a text. In vectors from elsewhere, `_` can mean anything."""
        return Phrases.among(self.words if self.rules else [])

    def digest(self) -> str:
        """A hash of the words and the numbers. It is the same wherever and however they are stored."""
        digest = hashlib.sha256("\n".join(self.words).encode())
        digest.update(np.ascontiguousarray(self.matrix, "<f4").data)
        return digest.hexdigest()[:16]

    def read(self, terms: Sequence[str]) -> list[TermReading]:
        """What stands for each of the terms that a person typed."""
        terms = [" ".join(unicodedata.normalize("NFC", term).split()) for term in terms]
        tokenized = self._with_phrases(Tokenizer(self.term_rules).read_terms(terms))
        return [self._read_term(term, words) for term, words in zip(terms, tokenized, strict=True)]

    def read_words(self, words: Sequence[str]) -> list[TermReading]:
        """As `read`, for a tokenizer's words. Those that are in the set are taken as they are."""
        as_terms = zip(words, self.read(words), strict=True)
        return [TermReading([self._row_of[word]], []) if word in self._row_of else read for word, read in as_terms]

    def rows_of(self, terms: Sequence[str]) -> list[list[int]]:
        """The rows of each term's words and phrases; none for a term with a word that is not in the set."""
        return [[] if reading.unseen else reading.rows for reading in self.read(terms)]

    def means_of(self, readings: Sequence[TermReading]) -> Floats:
        """(readings, dim): the mean of what stands for each. NaN where nothing does."""
        unseen = list(dict.fromkeys(word for reading in readings for word in reading.unseen))
        vector_of = dict(zip(unseen, self.subwords.vectors_of(unseen), strict=True)) if self.subwords and unseen else {}
        means = np.full((len(readings), self.dim), np.nan)
        for mean, reading in zip(means, readings, strict=True):
            if reading.is_covered:
                vectors = np.vstack([self.matrix[reading.rows], *(vector_of[word] for word in reading.unseen)])
                mean[:] = vectors.mean(axis=0, dtype=float)
        return means

    def of_words(self, words: Sequence[str]) -> Singles:
        """(words, dim): the vectors of a tokenizer's words. NaN for one that has none."""
        return self.means_of(self.read_words(words)).astype(np.float32)

    def directions_of(self, terms: Sequence[str]) -> Floats:
        """(terms, dim): the mean of each term's words, at length 1. NaN if it is not covered, or its vector is 0."""
        means = self.means_of(self.read(terms))
        lengths = np.linalg.norm(means, axis=1, keepdims=True)
        return means / np.where(lengths > 0, lengths, np.nan)

    def nearest_to(self, direction: Floats, n: int, but: list[int]) -> tuple[Ints, Floats]:
        """The rows with the `n` largest cosines, and those cosines. The rows in `but` are passed over."""
        # einsum adds up in double precision without making a copy of the matrix.
        lengths = np.sqrt(np.einsum("ij,ij->i", self.matrix, self.matrix, dtype=float))
        products = np.einsum("ij,j->i", self.matrix, direction)
        rows = np.setdiff1d(np.flatnonzero(lengths), but)
        cosines = products[rows] / lengths[rows]
        best = np.argsort(-cosines, kind="stable")[:n]
        return rows[best], cosines[best]

    def _with_phrases(self, word_lists: list[list[str]]) -> list[list[str]]:
        if not self.phrases:
            return word_lists
        words = [word for word_list in word_lists for word in word_list]
        offsets = np.cumsum([0, *map(len, word_lists)])
        texts = RaggedArray(np.arange(len(words)), offsets)
        found = self.phrases.find(pa.array(words, pa.string()), texts)
        merged = found.replaced(texts, len(words) + found.phrases)
        entries = [*words, *self.phrases.entries]
        return [[entries[code] for code in codes] for codes in np.split(merged.values, merged.offsets[1:])[:-1]]

    def _read_term(self, term: str, tokenized: list[str]) -> TermReading:
        for spelling in self._spellings(term, tokenized):
            words = [word.lower() for word in spelling]
            unseen = [word for word in words if word not in self._row_of]
            if not unseen or (self.subwords and all(map(self.subwords.knows, unseen))):
                return TermReading([self._row_of[word] for word in words if word in self._row_of], unseen)
        return TermReading([], [])

    def _spellings(self, term: str, tokenized: list[str]) -> list[list[str]]:
        """The lists of words that could stand for `term`, the best first."""
        spellings = []
        if self.rules is None:
            spellings.append([term.replace(" ", JOINER)])
            spellings.append(term.split())
        elif JOINER in term and term.lower() in self._row_of:  # a phrase as it is listed, which is stemmed already
            spellings.append([term])
        # The tokenizer drops bare numbers, and without its number "trisomy 21" is another term.
        digits = set(re.findall(r"\d", term))
        if digits <= set("".join(tokenized)):
            spellings.append(tokenized)
        return spellings

    @cached_property
    def _row_of(self) -> dict[str, int]:
        """Each word's row, by its lower case. Of "Aspirin" and "aspirin", the more frequent stands for both.

        A word that is seldom outside phrases, such as "mellitus", has no row of its own, and takes its commonest one's.
        """
        row_of: dict[str, int] = {}
        for row, word in enumerate(self.words):
            row_of.setdefault(unicodedata.normalize("NFC", word).lower(), row)
        for phrase in self.phrases.entries:
            for word in phrase.split(JOINER):
                row_of.setdefault(word, row_of[phrase])
        return row_of
