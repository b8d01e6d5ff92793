"""Measures of how alike two sentences are. Each is the same for either order of the two."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import Stemmer
from scipy import sparse

from notestat.matching.sentences import Sentences
from notestat.prediction.tfidf import weighted
from notestat.schema import Floats, Ints, Singles
from notestat.text.stop_words import NEGATIONS

_GRAM_SIZES = (2, 3, 4)
_NEAR = (0.4, 0.6, 0.8)  # cosines at which two words count as aligned


def _grams(word: str) -> list[str]:
    return [f" {word} "[at : at + size] for size in _GRAM_SIZES for at in range(len(word) + 3 - size)]


def _stem(word: str) -> list[str]:
    return [Stemmer.Stemmer("english").stemWord(word)]


_TERMS: dict[str, Callable[[str], list[str]]] = {"words": lambda word: [word], "stems": _stem, "grams": _grams}


@dataclass(frozen=True)
class Background:
    """What the measures know of the training sentences."""

    n_sentences: int
    n_with: dict[str, dict[str, int]]  # by kind of term: how many sentences have each
    centre: Singles  # of the tokens' vectors

    @classmethod
    def learn(cls, sentences: Sentences) -> Self:
        n_with = {}
        for kind in _TERMS:
            terms, counts = _count_terms(sentences, kind)
            n_with[kind] = dict(zip(terms, np.bincount(counts.indices, minlength=len(terms)).tolist(), strict=True))
        n_tokens = np.bincount(np.concatenate(sentences.rows)) * np.isfinite(sentences.vectors[:, 0])
        centre = n_tokens @ np.nan_to_num(sentences.vectors) / max(n_tokens.sum(), 1)
        return cls(len(sentences.rows), n_with, centre.astype(np.float32))

    def idf(self, kind: str, terms: list[str]) -> Floats:
        """A term that training lacks is the rarest, and still counts."""
        return np.log((1 + self.n_sentences) / (1 + np.array([self.n_with[kind].get(term, 0) for term in terms]))) + 1

    def tfidf_cosines(self, sentences: Sentences, kind: str = "words") -> Floats:
        terms, counts = _count_terms(sentences, kind)
        rows = weighted(counts, self.idf(kind, terms))
        return (rows[: sentences.n_pairs] * rows[sentences.n_pairs :]).sum(axis=1).round(12)  # so that equal ones tie

    def vector_cosines(self, sentences: Sentences) -> Floats:
        """Of the means of the words' directions, weighted by IDF."""
        weights = self.idf("words", sentences.words)[:, None] * sentences.directions(self.centre)
        first, second = np.split(_count_words(sentences) @ weights, 2)
        lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
        return (np.einsum("ij,ij->i", first, second) / np.where(lengths > 0, lengths, 1)).round(12)

    def features(self, sentences: Sentences) -> Floats:
        """(pairs, features), for the blend."""
        directions, idf = sentences.directions(self.centre), self.idf("words", sentences.words)
        numbers = {at for at, word in enumerate(sentences.words) if re.search(r"\d", word)}
        negations = {at for at, word in enumerate(sentences.words) if word in NEGATIONS}
        by_pair = [
            [
                *_alignment(directions[a] @ directions[b].T, idf[a], idf[b]),
                np.log1p(len(numbers & (set(a) ^ set(b)))),
                negations.isdisjoint(a) != negations.isdisjoint(b),
                *sorted(np.log1p([len(a), len(b)])),
            ]
            for a, b in sentences.pairs()
        ]
        cosines = [self.tfidf_cosines(sentences, kind) for kind in _TERMS]
        return np.column_stack([*cosines, self.vector_cosines(sentences), np.array(by_pair, float)])


def _alignment(cosines: Singles, first_idf: Floats, second_idf: Floats) -> list[float]:
    """Each word takes its nearest in the other sentence. Each measure is given for the lesser side and the greater."""
    sides = []
    for axis, idf in ((1, first_idf), (0, second_idf)):
        nearest, shares = cosines.max(axis=axis, initial=0), idf / max(idf.sum(), 1)
        aligned = [shares @ np.clip(5 * (nearest - near) + 0.5, 0, 1) for near in _NEAR]
        sides.append([shares @ nearest, *aligned, np.log1p(idf @ (1 - nearest).clip(0))])
    return np.sort(sides, axis=0).ravel().tolist()


def _count_words(sentences: Sentences) -> sparse.csr_array:
    return _as_counts(sentences.rows, len(sentences.words))


def _count_terms(sentences: Sentences, kind: str) -> tuple[list[str], sparse.csr_array]:
    """The terms, and their counts as (sentences, terms)."""
    places = dict[str, int]()
    of_word = [np.array([places.setdefault(t, len(places)) for t in _TERMS[kind](word)]) for word in sentences.words]
    return list(places), _count_words(sentences) @ _as_counts(of_word, len(places))


def _as_counts(lists: list[Ints], n_columns: int) -> sparse.csr_array:
    rows = np.repeat(np.arange(len(lists)), [*map(len, lists)] or 0)
    columns = np.concatenate([np.zeros(0, int), *lists])
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(lists), n_columns))
