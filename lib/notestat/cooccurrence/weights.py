"""The weights of the paper's equation 14: what each word adds to a patient's four scores."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from notestat.cooccurrence.counts import PatientCounts, column
from notestat.schema import CASE, CONTROL, SCORES, Floats, Ints

Average = Literal["ratio", "pmi"]


@dataclass(frozen=True)
class Weighing:
    """Weights come in sets. Set f leaves out the patients of fold f, and the last set leaves out nobody."""

    n_words: int
    anchor: int
    n_folds: int
    average: Average

    def of_tile(self, counts: PatientCounts) -> pd.DataFrame:
        """The tile's part of each `set`'s weights for each `word`. A tile has whole counts, so the parts add up."""
        parts = {group: self._of_group(counts.of_group(group)) for group in (CASE, CONTROL)}
        weights = np.stack([parts[group][kind] for kind in (0, 1) for group in (CASE, CONTROL)], axis=-1)
        sets, words = np.nonzero(weights.any(axis=-1))
        return pd.DataFrame(weights[sets, words], columns=SCORES).assign(set=sets, word=words)

    def add_up(self, parts: pd.DataFrame) -> Floats:
        """(sets, words, scores)"""
        weights = np.zeros((self.n_folds + 1, self.n_words, len(SCORES)))
        np.add.at(weights, (parts["set"].to_numpy(int), parts["word"].to_numpy(int)), parts[SCORES].to_numpy(float))
        return weights

    def _of_group(self, counts: PatientCounts) -> Floats:
        """(anchor or all pairs, sets, words)"""
        fold = column(counts.patients, "fold")
        pair, keys = pd.factorize(
            column(counts.pairs, "word").astype(np.int64) * self.n_words + column(counts.pairs, "context"), sort=True
        )
        a, b = np.divmod(keys, self.n_words)
        pairs, words = counts.pairs, counts.words
        n = self._by_set(fold[column(pairs, "patient")], pair, column(pairs, "n_pairs"), len(keys))
        A = self._by_set(fold[column(words, "patient")], column(words, "word"), column(words, "n_pairs"), self.n_words)

        weights = np.zeros((2, self.n_folds + 1, self.n_words))
        for s, T in enumerate(self._by_set(fold, np.zeros_like(fold), column(counts.patients, "n_pairs"), 1)[:, 0]):
            seen = n[s] > 0  # an unseen pair adds 0 under either average
            first, second = a[seen], b[seen]
            ratio = n[s, seen] * T / (A[s, first] * A[s, second])
            value, mirrored = np.log(ratio) if self.average == "pmi" else ratio, first != second
            word, context = np.append(first, second[mirrored]), np.append(second, first[mirrored])
            value = np.append(value, value[mirrored])
            weights[0, s] = np.bincount(word, value * (context == self.anchor), self.n_words)
            weights[1, s] = np.bincount(word, value, self.n_words) / self.n_words
        return weights

    def _by_set(self, fold: Ints, key: Ints, counts: Ints, n_keys: int) -> Floats:
        """(sets, keys): whole numbers, so exact in any order."""
        shape = (self.n_folds + 1, n_keys)
        left_out = np.bincount(fold.astype(np.int64) * n_keys + key, counts, shape[0] * n_keys).reshape(shape)
        return (left_out.sum(axis=0) - left_out).astype(float)
