"""The first pass over a tile: the totals of which each patient's counts are shares."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from notestat.cooccurrence.counts import PatientCounts, column
from notestat.schema import Floats, Ints

_WORD_BITS = 32


class Totals:
    """One group's sums over patients, in the letters of docs/methods.md. All are whole, so exact in any order."""

    def __init__(self, n_words: int, n_folds: int) -> None:
        self.keys: Ints = np.zeros(0, np.int64)  # of the pairs, in order
        self.pair_patients: Ints = np.zeros(0, np.int64)
        self.word_patients: Ints = np.zeros(n_words, np.int64)
        self.n_by_fold: Floats = np.zeros((n_folds, 0))
        self.A_by_fold: Floats = np.zeros((n_folds, n_words))
        self.T_by_fold: Floats = np.zeros(n_folds)
        self.A, self.c = np.zeros((2, n_words))
        self.T = self.t = self.patients_with_pairs = self.patients_with_tokens = 0

    def add(self, counts: PatientCounts) -> None:
        fold, T_k, t_k = (column(counts.patients, name) for name in ("fold", "n_pairs", "n_tokens"))
        n_folds, n_words = self.A_by_fold.shape

        def by_fold(patient: Ints, key: Ints, values: Ints, n_keys: int) -> Floats:
            cell = fold[patient].astype(np.int64) * n_keys + key if n_folds > 1 else key
            return np.bincount(cell, values, n_folds * n_keys).astype(float).reshape(n_folds, n_keys)

        places, self.keys = pd.factorize(np.append(self.keys, keys_of(counts)), sort=True)
        known, pair = np.split(places, [len(self.pair_patients)])
        n = by_fold(column(counts.pairs, "patient"), pair, column(counts.pairs, "n_pairs"), len(self.keys))
        writers = np.bincount(pair, minlength=len(self.keys))
        n[:, known] += self.n_by_fold
        writers[known] += self.pair_patients
        self.n_by_fold, self.pair_patients = n, writers

        word = column(counts.words, "word")
        self.A_by_fold += by_fold(column(counts.words, "patient"), word, column(counts.words, "n_pairs"), n_words)
        self.A = self.A_by_fold.sum(axis=0)
        self.c += np.bincount(word, column(counts.words, "n_tokens"), n_words)
        self.word_patients += np.bincount(word, minlength=n_words)

        self.T_by_fold += np.bincount(fold, T_k, n_folds)
        self.T += int(T_k.sum())
        self.t += int(t_k.sum())
        self.patients_with_pairs += int(np.count_nonzero(T_k))
        self.patients_with_tokens += int(np.count_nonzero(t_k))


def total_up(parts: Iterable[PatientCounts], *, n_groups: int, n_words: int, n_folds: int = 1) -> list[Totals]:
    """Each group's totals, over parts that share no patient."""
    totals = [Totals(n_words, n_folds) for _ in range(n_groups)]
    for part in parts:
        for group, own in enumerate(totals):
            own.add(part.of_group(group))
    return totals


def keys_of(counts: PatientCounts) -> Ints:
    """An integer for each row of `counts.pairs`, which sorts by word and then by context."""
    return column(counts.pairs, "word").astype(np.int64) << _WORD_BITS | column(counts.pairs, "context")


def words_of(keys: Ints) -> tuple[Ints, Ints]:
    return keys >> _WORD_BITS, keys & ((1 << _WORD_BITS) - 1)
