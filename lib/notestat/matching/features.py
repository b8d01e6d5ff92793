"""Features of how alike two sentences are. Each is the same for either order of the two."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from notestat.matching.sentences import Sentences, number_terms
from notestat.prediction.tfidf import weighted
from notestat.schema import Floats, Ints, Singles
from notestat.text.stemming import stemmer_for
from notestat.text.stop_words import NEGATIONS

_GRAM_SIZES = (2, 3, 4)
_ALIGNED_COSINES = (0.4, 0.6, 0.8)  # at which two words count as half aligned
_DECIMALS = 12  # cosines are rounded, so that equal ones tie in a ranking


def _letter_grams(word: str) -> list[str]:
    padded = f" {word} "
    grams = []
    for size in _GRAM_SIZES:
        grams += [padded[start : start + size] for start in range(len(padded) - size + 1)]
    return grams


def _stem(word: str) -> list[str]:
    return [stemmer_for("english")(word)]


# A word's terms of each kind. A saved model has these keys.
_TERMS_OF: dict[str, Callable[[str], list[str]]] = {
    "words": lambda word: [word],
    "stems": _stem,
    "grams": _letter_grams,
}


@dataclass(frozen=True)
class FeatureExtractor:
    """Gives the features of pairs, from what it has learnt of the training sentences."""

    n_sentences: int
    n_with: dict[str, dict[str, int]]  # by kind of term: how many sentences have each
    centre: Singles  # the mean of the tokens' vectors

    @classmethod
    def learn(cls, sentences: Sentences) -> Self:
        n_with = {}
        for kind in _TERMS_OF:
            terms, counts = _count_terms(sentences, kind)
            n_sentences = np.bincount(counts.indices, minlength=len(terms))
            n_with[kind] = dict(zip(terms, n_sentences.tolist(), strict=True))
        has_vector = np.isfinite(sentences.vectors[:, 0])
        n_tokens = np.where(has_vector, np.bincount(np.concatenate(sentences.rows)), 0)
        centre = n_tokens @ np.nan_to_num(sentences.vectors) / max(n_tokens.sum(), 1)
        return cls(len(sentences.rows), n_with, centre.astype(np.float32))

    def idf(self, kind: str, terms: list[str]) -> Floats:
        """Each term's inverse document frequency. A term that training lacks is the rarest, and still counts."""
        n_with_term = np.array([self.n_with[kind].get(term, 0) for term in terms])
        return np.log((1 + self.n_sentences) / (1 + n_with_term)) + 1

    def tfidf_cosines(self, sentences: Sentences, kind: str = "words") -> Floats:
        """The cosine of each pair's TF-IDF vectors."""
        terms, counts = _count_terms(sentences, kind)
        tfidf = weighted(counts, self.idf(kind, terms))
        products = tfidf[: sentences.n_pairs] * tfidf[sentences.n_pairs :]
        return products.sum(axis=1).round(_DECIMALS)

    def vector_cosines(self, sentences: Sentences) -> Floats:
        """The cosine of each pair's mean word directions, weighted by IDF."""
        weighted_directions = self.idf("words", sentences.words)[:, None] * sentences.directions(self.centre)
        first, second = np.split(_count_words(sentences) @ weighted_directions, 2)
        lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
        cosines = np.einsum("ij,ij->i", first, second) / np.where(lengths > 0, lengths, 1)
        return cosines.round(_DECIMALS)

    def features(self, sentences: Sentences) -> Floats:
        """All that the blend is fitted on, as (pairs, features)."""
        tfidf_cosines = [self.tfidf_cosines(sentences, kind) for kind in _TERMS_OF]
        return np.column_stack([*tfidf_cosines, self.vector_cosines(sentences), self._word_features(sentences)])

    def _word_features(self, sentences: Sentences) -> Floats:
        """For each pair: how its words align, whether its numbers and negations agree, and its lengths."""
        directions = sentences.directions(self.centre)
        idf = self.idf("words", sentences.words)
        numbers = {place: word for place, word in enumerate(sentences.words) if re.search(r"\d", word)}
        negations = {place for place, word in enumerate(sentences.words) if word in NEGATIONS}
        rows = []
        for first, second in zip(sentences.first, sentences.second, strict=True):
            alignment = _alignment(directions[first] @ directions[second].T, idf[first], idf[second])
            first_numbers = {numbers[place] for place in numbers.keys() & set(first)}
            unshared_numbers = first_numbers ^ {numbers[place] for place in numbers.keys() & set(second)}
            is_one_negated = negations.isdisjoint(first) != negations.isdisjoint(second)
            log_lengths = sorted(np.log1p([len(first), len(second)]))
            rows.append([*alignment, np.log1p(len(unshared_numbers)), is_one_negated, *log_lengths])
        return np.array(rows, float)


def _alignment(cosines: Singles, first_idf: Floats, second_idf: Floats) -> list[float]:
    """The features of each sentence's alignment to the other: the lesser value of each, and then the greater."""
    first = _one_way_alignment(cosines.max(axis=1, initial=0), first_idf)
    second = _one_way_alignment(cosines.max(axis=0, initial=0), second_idf)
    return np.sort([first, second], axis=0).ravel().tolist()


def _one_way_alignment(nearest: Singles, idf: Floats) -> Floats:
    """Five features of a sentence, from the cosine of each of its words with the `nearest` in the other."""
    shares = idf / max(idf.sum(), 1)
    mean_cosine = shares @ nearest
    # A ramp and not a step, so that a small change in a vector makes a small change here.
    aligned_shares = [shares @ np.clip(5 * (nearest - cosine) + 0.5, 0, 1) for cosine in _ALIGNED_COSINES]
    unaligned_weight = idf @ (1 - nearest).clip(0)
    return np.array([mean_cosine, *aligned_shares, np.log1p(unaligned_weight)])


def _count_words(sentences: Sentences) -> sparse.csr_array:
    return _as_counts(sentences.rows, len(sentences.words))


def _count_terms(sentences: Sentences, kind: str) -> tuple[list[str], sparse.csr_array]:
    """The terms of one kind, and their counts as (sentences, terms)."""
    terms, terms_of_words = number_terms(map(_TERMS_OF[kind], sentences.words))
    return terms, _count_words(sentences) @ _as_counts(terms_of_words, len(terms))


def _as_counts(lists: list[Ints], n_columns: int) -> sparse.csr_array:
    """How often each list holds each number, as (lists, n_columns). There may be no lists."""
    lengths = np.array([len(numbers) for numbers in lists], int)
    rows = np.repeat(np.arange(len(lists)), lengths)
    columns = np.concatenate([np.zeros(0, int), *lists])
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(lists), n_columns))
