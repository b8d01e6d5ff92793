"""The first pass over a block of the pair matrix: the totals of which each patient's counts are shares."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np
import pyarrow as pa

from notestat.compiled import compiled
from notestat.cooccurrence.counts import PatientCounts, column
from notestat.cooccurrence.pair_index import PairIndex
from notestat.schema import Floats, Ints

Sums = TypeVar("Sums", Ints, Floats)


class Totals:
    """One group's sums over patients. Without weights the counts are whole, so exact in any order.

    What has a letter of docs/explanation/methods.md for its name is weighted. What has words for its name only counts.
    """

    def __init__(self, n_words: int, n_folds: int) -> None:
        self._index = PairIndex()
        # By pair; after `finish`, in order of key
        self.keys: Ints = np.zeros(0, np.int64)
        self.pair_patients: Ints = np.zeros(0, np.int64)
        self.pair_counts: Floats = np.zeros(0)
        self.n_by_fold: Floats = np.zeros((n_folds, 0))
        # By word
        self.word_patients: Ints = np.zeros(n_words, np.int64)
        self.word_counts: Floats = np.zeros(n_words)
        self.A_by_fold: Floats = np.zeros((n_folds, n_words))
        self.A: Floats = np.zeros(n_words)
        self.c: Floats = np.zeros(n_words)
        # Of all the text
        self.T_by_fold: Floats = np.zeros(n_folds)
        self.T = 0.0
        self.t = 0.0
        self.ordered_pairs = 0
        self.patients_with_pairs = 0
        self.patients_with_tokens = 0
        # Of the weights of the patients with pairs
        self.is_weighted = False
        self._sum_of_weights = 0.0
        self._sum_of_squared_weights = 0.0

    @property
    def effective_patients(self) -> float:
        """Kish's effective number of patients with pairs. With equal weights it is their number."""
        return self._sum_of_weights**2 / self._sum_of_squared_weights if self.patients_with_pairs else 0.0

    def add(self, counts: PatientCounts) -> None:
        """Add some more patients, each with their whole counts."""
        self.is_weighted = counts.is_weighted
        self._add_pairs(counts)
        self._add_words(counts)
        self._add_patients(counts)

    def finish(self) -> None:
        """Put the pairs in order. No patient can be added afterwards."""
        keys = self._index.keys()
        del self._index
        order = np.argsort(keys)
        self.keys = keys[order]
        self.n_by_fold = self.n_by_fold[:, order]
        self.pair_patients = self.pair_patients[order]
        self.pair_counts = self.pair_counts[order] if self.is_weighted else self.n_by_fold.sum(axis=0)

    def _add_pairs(self, counts: PatientCounts) -> None:
        pair_of_row = self._index.add(column(counts.pairs, "word"), column(counts.pairs, "context"))
        n_pairs = len(self._index)
        self.n_by_fold = _plus(self._pairs_by_fold(counts, counts.pairs, pair_of_row, n_pairs), self.n_by_fold)
        self.pair_patients = _plus(np.bincount(pair_of_row, minlength=n_pairs), self.pair_patients)
        if counts.is_weighted:
            pair_counts = _sums(pair_of_row, column(counts.pairs, "n_pairs"), n_pairs)
            self.pair_counts = _plus(pair_counts, self.pair_counts)

    def _add_words(self, counts: PatientCounts) -> None:
        n_words = len(self.A)
        word = column(counts.words, "word")
        self.A_by_fold += self._pairs_by_fold(counts, counts.words, word, n_words)
        self.A = self.A_by_fold.sum(axis=0)
        c = _sums(word, counts.weighted(counts.words, "n_tokens"), n_words)
        self.c += c
        self.word_counts += _sums(word, column(counts.words, "n_tokens"), n_words) if counts.is_weighted else c
        self.word_patients += np.bincount(word, minlength=n_words)

    def _add_patients(self, counts: PatientCounts) -> None:
        patients = counts.patients
        T_k = counts.weighted(patients, "n_pairs")
        t_k = counts.weighted(patients, "n_tokens")
        self.T_by_fold += np.bincount(column(patients, "fold"), T_k, len(self.T_by_fold))
        self.T += float(T_k.sum())
        self.t += float(t_k.sum())
        self.ordered_pairs += int(column(patients, "n_pairs").sum())
        self.patients_with_pairs += int(np.count_nonzero(T_k))
        self.patients_with_tokens += int(np.count_nonzero(t_k))

        weights = counts.weights()[T_k > 0]
        self._sum_of_weights += float(weights.sum())
        self._sum_of_squared_weights += float(weights @ weights)

    def _pairs_by_fold(self, counts: PatientCounts, rows: pa.Table, key_of_row: Ints, n_keys: int) -> Floats:
        """(folds, keys): the weighted sums of `n_pairs` in `rows`."""
        n_folds = len(self.T_by_fold)
        cell_of_row = key_of_row
        if n_folds > 1:
            fold_of_row = column(counts.patients, "fold")[column(rows, "patient")]
            cell_of_row = fold_of_row.astype(np.int64) * n_keys + key_of_row
        sums = _sums(cell_of_row, counts.weighted(rows, "n_pairs"), n_folds * n_keys)
        return sums.reshape(n_folds, n_keys)


def total_up(parts: Iterable[PatientCounts], *, n_groups: int, n_words: int, n_folds: int = 1) -> list[Totals]:
    """Each group's totals, over parts that share no patient."""
    totals = [Totals(n_words, n_folds) for _ in range(n_groups)]
    for part in parts:
        for group, group_totals in enumerate(totals):
            group_totals.add(part.of_group(group))
    for group_totals in totals:
        group_totals.finish()
    return totals


def _plus(new: Sums, earlier: Sums) -> Sums:
    """The sum of two arrays by pair. `new` can be longer, and is changed."""
    new[..., : earlier.shape[-1]] += earlier
    return new


def _sums(places: Ints, values: Ints | Floats, size: int) -> Floats:
    """As np.bincount, which would first copy both arrays to other types."""
    sums = np.zeros(size)
    _add_at(places, values, sums)
    return sums


@compiled
def _add_at(places: Ints, values: Ints | Floats, sums: Floats) -> None:
    for row in range(len(places)):
        sums[np.uint64(places[row])] += values[row]
