"""The compiled sums behind the standard errors. `pmi.py` has the formulas that they serve."""

import numpy as np

from notestat.compiled import compiled
from notestat.schema import Floats, Ints

# The columns of `sum_over_writers`. A writer is a patient who wrote the pair.
SQUARED_COUNTS, CLUSTER, JACKKNIFE, JACKKNIFE_SHIFT = 0, 1, 2, 3
RESIDUALS_GIVEN_WORD, RESIDUALS_GIVEN_CONTEXT, SQUARED_WORD_MARGINS, SQUARED_CONTEXT_MARGINS = 4, 5, 6, 7
N_SUMS = 8


@compiled
def sum_over_writers(
    patient: Ints, word: Ints, context: Ints, n_k: Ints, pair: Ints, n: Floats, A: Floats,
    margin_bounds: Ints, margin_word: Ints, A_k: Ints, margin_shares: Floats, total_shares: Floats,
    own: Floats, sums: Floats,
) -> None:  # fmt: skip
    """Add to `sums` (pairs, N_SUMS) each row of a patient's count of a pair; `pair` is -1 for a row to skip.

    The shares have two columns, as `pmi.py` makes them. `own` (words, 3) is scratch for one patient's margins.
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
                own[w, 0], own[w, 1], own[w, 2] = margin_shares[i, 0], margin_shares[i, 1], A_k[i]
        a, b = word[row], context[row]
        share = n_k[row] / n[p]
        shift = np.log1p(-share) if share < 1 else 0.0
        sums[p, SQUARED_COUNTS] += float(n_k[row]) ** 2
        sums[p, CLUSTER] += share * (share - 2 * (own[a, 0] + own[b, 0] - total_shares[k, 0]))
        sums[p, JACKKNIFE] += shift * (shift - 2 * (own[a, 1] + own[b, 1] - total_shares[k, 1]))
        sums[p, JACKKNIFE_SHIFT] += shift
        sums[p, RESIDUALS_GIVEN_WORD] += (n_k[row] - n[p] * own[a, 2] / A[a]) ** 2
        sums[p, RESIDUALS_GIVEN_CONTEXT] += (n_k[row] - n[p] * own[b, 2] / A[b]) ** 2
        sums[p, SQUARED_WORD_MARGINS] += own[a, 2] ** 2
        sums[p, SQUARED_CONTEXT_MARGINS] += own[b, 2] ** 2


@compiled
def gather_by_word(
    patient: Ints, word: Ints, shares: Floats, total_shares: Floats,
    next_row: Ints, patient_by_word: Ints, shares_by_word: Floats, alone: Floats, shifts: Floats,
) -> None:  # fmt: skip
    """Put the margins in order of word, from each word's first row in `next_row`, and add up each word's own terms."""
    for i in range(len(word)):
        k, w = patient[i], word[i]
        row = next_row[w]
        next_row[w] += 1
        patient_by_word[row] = k
        for f in range(2):
            shares_by_word[row, f] = shares[i, f]
            alone[w, f] += shares[i, f] * (shares[i, f] - 2 * total_shares[k, f])
        shifts[w] += shares[i, 1]


@compiled
def gram_at_pairs(
    word: Ints, context: Ints, bounds: Ints, patient: Ints, shares: Floats, spread: Floats, gram: Floats
) -> None:
    """`gram[p] = sum_k shares[k, word[p]] * shares[k, context[p]]`, for both columns of the shares at once.

    Word w's shares are rows `bounds[w]:bounds[w + 1]`. `spread` (patients, 2) is zeroed scratch. With the pairs in
    order of `word`, each costs a step for each patient who used `context`, the rarer word.
    """
    a = -1
    for p in range(len(word)):
        if word[p] != a:
            if a >= 0:
                for i in range(bounds[a], bounds[a + 1]):
                    spread[patient[i], 0] = spread[patient[i], 1] = 0.0
            a = word[p]
            for i in range(bounds[a], bounds[a + 1]):
                spread[patient[i], 0], spread[patient[i], 1] = shares[i, 0], shares[i, 1]
        cluster = jackknife = 0.0
        # Unsigned, so that numba adds no test for a negative index.
        for j in range(np.uint64(bounds[context[p]]), np.uint64(bounds[context[p] + 1])):
            k = np.uint32(patient[j])
            cluster += spread[k, 0] * shares[j, 0]
            jackknife += spread[k, 1] * shares[j, 1]
        gram[p, 0], gram[p, 1] = cluster, jackknife
