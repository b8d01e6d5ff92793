"""The compiled sums behind the standard errors. `pmi.py` has the formulas that they serve.

A patient's margin for a word is A_k. Counts come already weighted.
An array of shares has a column for each variance: see `pmi.py`.
"""

import numpy as np

from notestat.compiled import compiled
from notestat.schema import Floats, Ints

# The columns of an array of shares, and one more for a patient's margin beside them
CLUSTER = 0
JACKKNIFE = 1
_MARGIN = 2
N_MARGIN_COLUMNS = 3

# The further columns of `sum_over_patients_with_pair`
JACKKNIFE_SHIFT = 2
SQUARED_COUNTS = 3
RESIDUALS_GIVEN_WORD = 4
RESIDUALS_GIVEN_CONTEXT = 5
SQUARED_WORD_MARGINS = 6
SQUARED_CONTEXT_MARGINS = 7
N_SUMS = 8
N_WORD_SUMS = 4  # `sum_by_word` has the first four

# A sole patient has a share of 1, and no jackknife. Rounding can also give it to one who far outweighs the others.
MAX_SHARE = float(np.nextafter(1, 0))
_TINY_SHARE = 2.0**-10


@compiled
def shift_without(share: float) -> float:
    """log1p(-share). Most shares are tiny, and for those five terms of the series are exact and far quicker."""
    if share < _TINY_SHARE:
        return -share * (1 + share * (1 / 2 + share * (1 / 3 + share * (1 / 4 + share * (1 / 5)))))
    return np.log1p(-min(share, MAX_SHARE))


@compiled
def sum_over_patients_with_pair(
    patient: Ints, word: Ints, context: Ints, n_k: Ints | Floats, pair: Ints, n: Floats,
    margin_bounds: Ints, margin_word: Ints, A_k: Ints | Floats, margin_shares: Floats, total_shares: Floats,
    margins: Floats, sums: Floats,
) -> None:  # fmt: skip
    """Add to `sums` (pairs, N_SUMS) each row of a patient's count of a pair; `pair` is -1 for a row to skip.

    Patient k's words are rows `margin_bounds[k]:margin_bounds[k + 1]` of `margin_word`, `A_k` and `margin_shares`.
    `margins` (words, N_MARGIN_COLUMNS) is scratch, in which one patient's are looked up by word.
    """
    k = -1
    for row in range(len(pair)):
        if pair[row] < 0:
            continue
        p = np.uint32(pair[row])  # unsigned, so that numba adds no test for a negative index
        if patient[row] != k:
            k = patient[row]
            for i in range(margin_bounds[k], margin_bounds[k + 1]):
                w = np.uint32(margin_word[i])
                margins[w, CLUSTER] = margin_shares[i, CLUSTER]
                margins[w, JACKKNIFE] = margin_shares[i, JACKKNIFE]
                margins[w, _MARGIN] = A_k[i]
        a = np.uint32(word[row])
        b = np.uint32(context[row])
        share = n_k[row] / n[p]
        shift = shift_without(share)
        other_shares = margins[a, CLUSTER] + margins[b, CLUSTER] - total_shares[k, CLUSTER]
        other_shifts = margins[a, JACKKNIFE] + margins[b, JACKKNIFE] - total_shares[k, JACKKNIFE]
        sums[p, CLUSTER] += share * (share - 2 * other_shares)
        sums[p, JACKKNIFE] += shift * (shift - 2 * other_shifts)
        sums[p, JACKKNIFE_SHIFT] += shift
        sums[p, SQUARED_COUNTS] += float(n_k[row]) ** 2
        sums[p, RESIDUALS_GIVEN_WORD] += (n_k[row] - n[p] * margins[a, CLUSTER]) ** 2
        sums[p, RESIDUALS_GIVEN_CONTEXT] += (n_k[row] - n[p] * margins[b, CLUSTER]) ** 2
        sums[p, SQUARED_WORD_MARGINS] += margins[a, _MARGIN] ** 2
        sums[p, SQUARED_CONTEXT_MARGINS] += margins[b, _MARGIN] ** 2


@compiled
def sum_by_word(
    patient: Ints, word: Ints, A_k: Ints | Floats, A: Floats, total_shares: Floats, shares: Floats, sums: Floats
) -> None:
    """Fill `shares` for each row of a patient's margin, and add to `sums` (words, N_WORD_SUMS) the word's own."""
    for row in range(len(word)):
        k = np.uint32(patient[row])
        w = np.uint32(word[row])
        share = A_k[row] / A[w] if A[w] > 0 else 0.0
        shift = shift_without(share)
        shares[row, CLUSTER] = share
        shares[row, JACKKNIFE] = shift
        sums[w, CLUSTER] += share * (share - 2 * total_shares[k, CLUSTER])
        sums[w, JACKKNIFE] += shift * (shift - 2 * total_shares[k, JACKKNIFE])
        sums[w, JACKKNIFE_SHIFT] += shift
        sums[w, SQUARED_COUNTS] += float(A_k[row]) ** 2
