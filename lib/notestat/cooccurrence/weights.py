"""The weights of the paper's equation 14: what each word adds to a patient's four scores."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from notestat.cooccurrence.pair_index import words_of
from notestat.cooccurrence.totals import Totals
from notestat.schema import CASE, CONTROL, SCORES, Floats, Ints

Average = Literal["ratio", "pmi"]


@dataclass(frozen=True)
class Weighing:
    """Weights come in sets. Set f leaves out the patients of fold f, and the last set leaves out nobody."""

    n_words: int
    anchor: int  # its place in the vocabulary
    n_folds: int
    average: Average

    def of_block(self, totals: list[Totals]) -> pd.DataFrame:
        """A block's part of each `set`'s weights for each `word`. A block has whole counts, so the parts add up."""
        anchor_case, all_case = self._of_group(totals[CASE])
        anchor_control, all_control = self._of_group(totals[CONTROL])
        weights = np.stack([anchor_case, anchor_control, all_case, all_control], axis=-1)
        sets, words = np.nonzero(weights.any(axis=-1))
        return pd.DataFrame(weights[sets, words], columns=SCORES).assign(set=sets, word=words)

    def add_up(self, parts: pd.DataFrame) -> Floats:
        """The weights, (sets, words, scores), from the parts of all blocks."""
        weights = np.zeros((self.n_folds + 1, self.n_words, len(SCORES)))
        places = (parts["set"].to_numpy(int), parts["word"].to_numpy(int))
        np.add.at(weights, places, parts[SCORES].to_numpy(float))
        return weights

    def _of_group(self, totals: Totals) -> tuple[Floats, Floats]:
        """One group's weights for the anchor score and for the all-pairs score, each (sets, words)."""
        words, contexts = words_of(totals.keys)
        anchor_weights = np.zeros((self.n_folds + 1, self.n_words))
        all_pairs_weights = np.zeros_like(anchor_weights)
        totals_by_set = zip(
            _by_set(totals.n_by_fold), _by_set(totals.A_by_fold), _by_set(totals.T_by_fold), strict=True
        )
        for weight_set, (n, A, T) in enumerate(totals_by_set):
            is_seen = n > 0  # an unseen pair adds 0 under either average
            a = words[is_seen]
            b = contexts[is_seen]
            ratio = n[is_seen] * T / (A[a] * A[b])
            word, context, value = _in_both_orders(a, b, np.log(ratio) if self.average == "pmi" else ratio)
            anchor_weights[weight_set] = np.bincount(word, value * (context == self.anchor), self.n_words)
            all_pairs_weights[weight_set] = np.bincount(word, value, self.n_words) / self.n_words
        return anchor_weights, all_pairs_weights


def _by_set(by_fold: Floats) -> Iterator[Floats]:
    """The total without each fold in turn, and then with all."""
    total = by_fold.sum(axis=0)
    for of_fold in by_fold:
        yield total - of_fold
    yield total


def _in_both_orders(word: Ints, context: Ints, value: Floats) -> tuple[Ints, Ints, Floats]:
    has_mirror_image = word != context
    return (
        np.append(word, context[has_mirror_image]),
        np.append(context, word[has_mirror_image]),
        np.append(value, value[has_mirror_image]),
    )
