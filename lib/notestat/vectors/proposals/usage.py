"""How a term is used, from a sample of its passages: tables of `before`, `match` and `after`."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import regex

from notestat.schema import Floats
from notestat.vectors.proposals.abbreviations import words_of
from notestat.vectors.word_vectors import WordVectors

_WINDOW = 6
_MIN_AMONG_SEEDS = 0.02
_N_COMMON_WORDS = 2000
_NAME = r"(\p{L}[\p{L}\p{N}]*(?:[ -][\p{L}\p{N}]+){0,4})"
_ALSO_CALLED = r"(?:also|otherwise|commonly|sometimes) (?:known as|called|referred to as)|a\.?k\.?a\.?"
_BRACKETED_AFTER = regex.compile(rf" ?\( ?{_NAME} ?\)")
_CALLED_AFTER = regex.compile(rf"(?i),? \(?(?:{_ALSO_CALLED}) (?:an? |the )?{_NAME} ?(?:[,.;)]|or |$)")


@dataclass(frozen=True)
class Contexts:
    """Passages as directions among the word vectors. It serves for a term that is too rare for a vector of its own."""

    vectors: WordVectors
    counts: pd.Series  # of the notes' words

    def of(self, passages: pd.DataFrame) -> Floats:
        """(passages, dim), at length 1 or 0: the words on either side, the nearest counting most."""
        sides = [(words_of(row.before)[::-1][:_WINDOW], words_of(row.after)[:_WINDOW]) for row in passages.itertuples()]
        words = list(dict.fromkeys(word for both in sides for side in both for word in side))
        direction_of = dict(zip(words, np.nan_to_num(self.vectors.directions_of(words) - self._usual), strict=True))
        sums = np.zeros((len(sides), self.vectors.dim))
        for total, both in zip(sums, sides, strict=True):
            for side in both:
                for distance, word in enumerate(side, start=1):
                    total += direction_of[word] / np.sqrt(distance)
        return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-12)

    @cached_property
    def _usual(self) -> Floats:
        """What all text has in common."""
        common = self.counts.nlargest(_N_COMMON_WORDS)
        directions = self.vectors.directions_of(list(common.index))
        weights = common.to_numpy() * np.isfinite(directions[:, 0])
        return weights @ np.nan_to_num(directions) / max(weights.sum(), 1)


def likeness(contexts: Floats, seed_contexts: Floats) -> float:
    """About 1 for a term that is used as the seed is, and about 0 for an unrelated one, however rare it is.

    It is the mean cosine of its passages with the seed's, over that of the seed's passages with each other.
    Where those have nothing in common, use tells nothing, and it is NaN.
    """
    n = len(seed_contexts)
    total = seed_contexts.sum(axis=0)
    among_seeds = (total @ total - (seed_contexts**2).sum()) / (n * (n - 1)) if n > 1 else 0
    return float(contexts.mean(axis=0) @ total / n / among_seeds) if among_seeds > _MIN_AMONG_SEEDS else np.nan


def share_beside(passages: pd.DataFrame, term: str) -> float:
    """The share of the passages that hold `term` too. Related things are listed together, and synonyms seldom are."""
    sought = f" {' '.join(words_of(term))} "
    around = [f" {' '.join(words_of(f'{row.before} | {row.after}'))} " for row in passages.itertuples()]
    return float(np.mean([sought in text for text in around]))


def bracketed_after(passages: pd.DataFrame) -> Counter[str]:
    """What stands in brackets right after the term, which is often its abbreviation or its full name."""
    return Counter(found[1] for found in map(_BRACKETED_AFTER.match, passages.after) if found)


def other_names(passages: pd.DataFrame) -> Counter[str]:
    """What the notes say that the term is also called."""
    return Counter(found[1].lower() for found in map(_CALLED_AFTER.match, passages.after) if found)
