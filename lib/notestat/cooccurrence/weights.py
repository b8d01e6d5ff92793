"""The weights of the paper's equation 14: what each word adds to a patient's four scores."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from notestat.cooccurrence.totals import Totals, words_of
from notestat.schema import CASE, CONTROL, SCORES, Floats

Average = Literal["ratio", "pmi"]


@dataclass(frozen=True)
class Weighing:
    """Weights come in sets. Set f leaves out the patients of fold f, and the last set leaves out nobody."""

    n_words: int
    anchor: int
    n_folds: int
    average: Average

    def of_block(self, totals: list[Totals]) -> pd.DataFrame:
        """The tile's part of each `set`'s weights for each `word`. A tile has whole counts, so the parts add up."""
        parts = {group: self._of_group(totals[group]) for group in (CASE, CONTROL)}
        weights = np.stack([parts[group][kind] for kind in (0, 1) for group in (CASE, CONTROL)], axis=-1)
        sets, words = np.nonzero(weights.any(axis=-1))
        return pd.DataFrame(weights[sets, words], columns=SCORES).assign(set=sets, word=words)

    def add_up(self, parts: pd.DataFrame) -> Floats:
        """(sets, words, scores)"""
        weights = np.zeros((self.n_folds + 1, self.n_words, len(SCORES)))
        np.add.at(weights, (parts["set"].to_numpy(int), parts["word"].to_numpy(int)), parts[SCORES].to_numpy(float))
        return weights

    def _of_group(self, totals: Totals) -> Floats:
        """(anchor or all pairs, sets, words)"""
        a, b = words_of(totals.keys)
        weights = np.zeros((2, self.n_folds + 1, self.n_words))
        by_set = zip(*map(_by_set, (totals.n_by_fold, totals.A_by_fold, totals.T_by_fold)), strict=True)
        for s, (n, A, T) in enumerate(by_set):
            seen = n > 0  # an unseen pair adds 0 under either average
            first, second = a[seen], b[seen]
            ratio = n[seen] * T / (A[first] * A[second])
            value, mirrored = np.log(ratio) if self.average == "pmi" else ratio, first != second
            word, context = np.append(first, second[mirrored]), np.append(second, first[mirrored])
            value = np.append(value, value[mirrored])
            weights[0, s] = np.bincount(word, value * (context == self.anchor), self.n_words)
            weights[1, s] = np.bincount(word, value, self.n_words) / self.n_words
        return weights


def _by_set(by_fold: Floats) -> Iterator[Floats]:
    everyone = by_fold.sum(axis=0)
    yield from (everyone - fold for fold in by_fold)
    yield everyone
