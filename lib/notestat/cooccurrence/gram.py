"""The Gram product behind the standard errors: for a pair of words, sum_k share[k, word] * share[k, context].

It is taken for both columns of the shares at once, in whichever of two ways takes fewer steps. Patient by patient,
each costs the square of their number of words, which suits short records. Pair by pair, each costs the number of
patients who have its rarer word, which suits long records and large vocabularies.
"""

import numpy as np

from notestat.compiled import compiled
from notestat.cooccurrence.moments import CLUSTER, JACKKNIFE
from notestat.schema import Bools, Floats, Ints

_MAX_CELLS = 4_000_000  # 64 MB
_PATIENTS_A_CALL = 128  # so that their shares stay in the processor's cache
_SHARE_ROW, _FIRST_COLUMN, _STOP_COLUMN, _EARLIER_ENTRY = range(4)


class Gram:
    """The products for some pairs, in order of `word`, added to a part at a time.

    In a block between two shards, `is_column` marks the words of one: only products across the two are needed.
    """

    def __init__(self, word: Ints, context: Ints, is_column: Bools) -> None:
        self._word = word
        self._context = context
        self._at_pairs = np.zeros((len(word), 2))
        self._pairs_by_context = np.bincount(context, minlength=len(is_column))

        # The matrix has a row or a column for each word of a pair. Within one shard, it has both.
        is_paired = np.bincount(np.append(word, context), minlength=len(is_column)) > 0
        is_row = is_paired & ~is_column
        self._is_square = not is_column.any()
        self._row_of = _places(is_row)
        self._column_of = _places(is_row if self._is_square else is_paired & is_column)
        shape = (self._row_of.max(initial=-1) + 1, self._column_of.max(initial=-1) + 1)
        self._matrix = np.zeros((*shape, 2)) if shape[0] * shape[1] <= _MAX_CELLS else None

    def add(self, bounds: Ints, patient: Ints, word: Ints, shares: Floats, patients_by_word: Ints) -> None:
        """Add some patients' shares. Patient k's are the rows `bounds[k]:bounds[k + 1]`."""
        steps_by_pair = self._pairs_by_context @ patients_by_word
        steps_by_patient = np.sum(np.diff(bounds).astype(float) ** 2) / (2 if self._is_square else 4)
        if self._matrix is not None and steps_by_patient < steps_by_pair:
            self._add_by_patient(bounds, word, shares, self._matrix)
        else:
            self._add_by_pair(len(bounds) - 1, patient, word, shares, patients_by_word)

    def products(self) -> Floats:
        """(pairs, 2): the sums so far."""
        products = self._at_pairs.copy()
        if self._matrix is None:
            return products
        # A patient's words come in any order, so the product of two can stand on either side of the diagonal.
        for first, second, counts in (
            (self._word, self._context, True),
            (self._context, self._word, self._word != self._context),
        ):
            rows = self._row_of[first]
            in_matrix = counts & (rows >= 0)
            products[in_matrix] += self._matrix[rows[in_matrix], self._column_of[second[in_matrix]]]
        return products

    def _add_by_patient(self, bounds: Ints, word: Ints, shares: Floats, matrix: Floats) -> None:
        size = _PATIENTS_A_CALL * np.diff(bounds).max()
        scratch = (np.empty(size, np.int32), np.empty((size, 2)), np.empty((size, 4), np.int32))
        last_entry = np.empty(len(matrix), np.int32)
        for first in range(0, len(bounds) - 1, _PATIENTS_A_CALL):
            _add_by_patient(
                bounds[first : first + _PATIENTS_A_CALL + 1], word, shares,
                self._row_of, self._column_of, self._is_square, matrix, *scratch, last_entry,
            )  # fmt: skip

    def _add_by_pair(self, n_patients: int, patient: Ints, word: Ints, shares: Floats, patients_by_word: Ints) -> None:
        word_bounds = np.append(0, np.cumsum(patients_by_word))
        patient_by_word = np.empty_like(patient)
        shares_by_word = np.empty_like(shares)
        _sort_by_word(patient, word, shares, word_bounds[:-1].copy(), patient_by_word, shares_by_word)
        scratch = np.zeros((n_patients, 2))
        _add_by_pair(self._word, self._context, word_bounds, patient_by_word, shares_by_word, scratch, self._at_pairs)


def _places(is_chosen: Bools) -> Ints:
    """Each chosen word's place among them, and -1 for the others."""
    return np.where(is_chosen, np.cumsum(is_chosen) - 1, -1)


@compiled
def _add_by_patient(
    bounds: Ints, word: Ints, shares: Floats, row_of: Ints, column_of: Ints, is_square: bool, matrix: Floats,
    columns: Ints, column_shares: Floats, entries: Ints, last_entry: Ints,
) -> None:  # fmt: skip
    """Add some patients' products to `matrix`. In a square one, two words' product is added once.

    The second line of arguments is scratch. Each of a patient's words that has a row becomes an entry, which is
    chained to that row's last. So one row at a time can be added to, and it stays in the processor's cache.
    """
    n_columns = 0
    n_entries = 0
    last_entry[:] = -1
    for k in range(len(bounds) - 1):
        first_column = n_columns
        for i in range(bounds[k], bounds[k + 1]):
            column = column_of[word[i]]
            columns[n_columns] = column
            column_shares[n_columns, CLUSTER] = shares[i, CLUSTER]
            column_shares[n_columns, JACKKNIFE] = shares[i, JACKKNIFE]
            n_columns += column >= 0
        for i in range(bounds[k], bounds[k + 1]):
            row = row_of[word[i]]
            if row >= 0:
                entries[n_entries, _SHARE_ROW] = i
                entries[n_entries, _FIRST_COLUMN] = first_column
                entries[n_entries, _STOP_COLUMN] = n_columns
                entries[n_entries, _EARLIER_ENTRY] = last_entry[row]
                last_entry[row] = n_entries
                n_entries += 1
                first_column += is_square

    for row in range(len(matrix)):
        entry = last_entry[row]
        while entry >= 0:
            cluster = shares[entries[entry, _SHARE_ROW], CLUSTER]
            jackknife = shares[entries[entry, _SHARE_ROW], JACKKNIFE]
            # Unsigned, so that numba adds no test for a negative index.
            for j in range(np.uint64(entries[entry, _FIRST_COLUMN]), np.uint64(entries[entry, _STOP_COLUMN])):
                column = np.uint32(columns[j])
                cluster_sum = matrix[row, column, CLUSTER] + cluster * column_shares[j, CLUSTER]
                jackknife_sum = matrix[row, column, JACKKNIFE] + jackknife * column_shares[j, JACKKNIFE]
                matrix[row, column, CLUSTER] = cluster_sum
                matrix[row, column, JACKKNIFE] = jackknife_sum
            entry = entries[entry, _EARLIER_ENTRY]


@compiled
def _sort_by_word(
    patient: Ints, word: Ints, shares: Floats, next_row: Ints, patient_by_word: Ints, shares_by_word: Floats
) -> None:
    """Fill the last two with the rows in order of word. `next_row` starts as each word's first row in that order."""
    for i in range(len(word)):
        row = next_row[word[i]]
        next_row[word[i]] += 1
        patient_by_word[row] = patient[i]
        shares_by_word[row, CLUSTER] = shares[i, CLUSTER]
        shares_by_word[row, JACKKNIFE] = shares[i, JACKKNIFE]


@compiled
def _add_by_pair(
    word: Ints, context: Ints, bounds: Ints, patient: Ints, shares: Floats, by_patient: Floats, gram: Floats
) -> None:
    """Add each pair's products to `gram`.

    Word w's shares are rows `bounds[w]:bounds[w + 1]`. `by_patient` (patients, 2) is zeroed scratch, for one word's.
    """
    a = -1
    for p in range(len(word)):
        if word[p] != a:
            if a >= 0:
                for i in range(bounds[a], bounds[a + 1]):
                    by_patient[patient[i], CLUSTER] = 0.0
                    by_patient[patient[i], JACKKNIFE] = 0.0
            a = word[p]
            for i in range(bounds[a], bounds[a + 1]):
                by_patient[patient[i], CLUSTER] = shares[i, CLUSTER]
                by_patient[patient[i], JACKKNIFE] = shares[i, JACKKNIFE]
        cluster = 0.0
        jackknife = 0.0
        # Unsigned, so that numba adds no test for a negative index.
        for j in range(np.uint64(bounds[context[p]]), np.uint64(bounds[context[p] + 1])):
            k = np.uint32(patient[j])
            cluster += by_patient[k, CLUSTER] * shares[j, CLUSTER]
            jackknife += by_patient[k, JACKKNIFE] * shares[j, JACKKNIFE]
        gram[p, CLUSTER] += cluster
        gram[p, JACKKNIFE] += jackknife
