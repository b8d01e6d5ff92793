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

# A sole patient has a share of 1, and no jackknife. Rounding can also give it to one who far outweighs the others.
MAX_SHARE = float(np.nextafter(1, 0))


@compiled
def sum_over_patients_with_pair(
    patient: Ints, word: Ints, context: Ints, n_k: Ints | Floats, pair: Ints, n: Floats, A: Floats,
    margin_bounds: Ints, margin_word: Ints, A_k: Ints | Floats, margin_shares: Floats, total_shares: Floats,
    margins: Floats, sums: Floats,
) -> None:  # fmt: skip
    """Add to `sums` (pairs, N_SUMS) each row of a patient's count of a pair; `pair` is -1 for a row to skip.

    Patient k's words are rows `margin_bounds[k]:margin_bounds[k + 1]` of `margin_word`, `A_k` and `margin_shares`.
    `margins` (words, N_MARGIN_COLUMNS) is scratch, in which one patient's are looked up by word.
    """
    k = -1
    for row in range(len(pair)):
        p = pair[row]
        if p < 0:
            continue
        if patient[row] != k:
            k = patient[row]
            for i in range(margin_bounds[k], margin_bounds[k + 1]):
                w = margin_word[i]
                margins[w, CLUSTER] = margin_shares[i, CLUSTER]
                margins[w, JACKKNIFE] = margin_shares[i, JACKKNIFE]
                margins[w, _MARGIN] = A_k[i]
        a = word[row]
        b = context[row]
        share = n_k[row] / n[p]
        shift = np.log1p(-min(share, MAX_SHARE))
        other_shares = margins[a, CLUSTER] + margins[b, CLUSTER] - total_shares[k, CLUSTER]
        other_shifts = margins[a, JACKKNIFE] + margins[b, JACKKNIFE] - total_shares[k, JACKKNIFE]
        sums[p, CLUSTER] += share * (share - 2 * other_shares)
        sums[p, JACKKNIFE] += shift * (shift - 2 * other_shifts)
        sums[p, JACKKNIFE_SHIFT] += shift
        sums[p, SQUARED_COUNTS] += float(n_k[row]) ** 2
        sums[p, RESIDUALS_GIVEN_WORD] += (n_k[row] - n[p] * margins[a, _MARGIN] / A[a]) ** 2
        sums[p, RESIDUALS_GIVEN_CONTEXT] += (n_k[row] - n[p] * margins[b, _MARGIN] / A[b]) ** 2
        sums[p, SQUARED_WORD_MARGINS] += margins[a, _MARGIN] ** 2
        sums[p, SQUARED_CONTEXT_MARGINS] += margins[b, _MARGIN] ** 2


@compiled
def gather_by_word(
    patient: Ints, word: Ints, shares: Floats, total_shares: Floats, next_row: Ints,
    patient_by_word: Ints, shares_by_word: Floats, word_squares: Floats, word_shifts: Floats,
) -> None:  # fmt: skip
    """Fill the second line of arguments: the margins in order of word, and the sums that each word has alone.

    `next_row` starts as each word's first row in that order.
    """
    for i in range(len(word)):
        k = patient[i]
        w = word[i]
        row = next_row[w]
        next_row[w] += 1
        patient_by_word[row] = k
        for variance in range(2):
            share = shares[i, variance]
            shares_by_word[row, variance] = share
            word_squares[w, variance] += share * (share - 2 * total_shares[k, variance])
        word_shifts[w] += shares[i, JACKKNIFE]


@compiled
def gram_at_pairs(
    word: Ints, context: Ints, bounds: Ints, patient: Ints, shares: Floats, by_patient: Floats, gram: Floats
) -> None:
    """Fill `gram[p] = sum_k shares[k, word[p]] * shares[k, context[p]]`, for both columns of the shares at once.

    Word w's shares are rows `bounds[w]:bounds[w + 1]`. `by_patient` (patients, 2) is zeroed scratch, for one word's.
    With the pairs in order of `word`, each costs a step for each patient who used `context`, the rarer word.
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
        gram[p, CLUSTER] = cluster
        gram[p, JACKKNIFE] = jackknife
