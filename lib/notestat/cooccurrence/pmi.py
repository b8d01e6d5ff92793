"""PMI and its standard errors for many pairs at once, in the letters of docs/methods.md.

The clustered and the jackknife variance are both a sum over patients of

    (f(n_k/n) - f(A_k/A) - f(B_k/B) + f(T_k/T))^2,    f(x) = x  or  f(x) = log1p(-x),

so arrays of "shares" carry two columns, one for each f. The first term is zero but for the pair's writers. The
square of the other three expands into sums for each word and one Gram product for each pair.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from notestat.cooccurrence import moments
from notestat.cooccurrence.counts import PAIRS, PatientCounts, column
from notestat.cooccurrence.totals import Totals, keys_of, words_of
from notestat.schema import Bools, Floats, Ints


class PairSums:
    """Sums over patients for the `chosen` of the pairs in `totals`, added to a part at a time."""

    def __init__(self, totals: Totals, chosen: Bools) -> None:
        self._totals, self._A, self._keys = totals, totals.A, pd.Index(totals.keys[chosen])
        self._a, self._b = words_of(totals.keys[chosen])
        self._n, self._writers = totals.n_by_fold.sum(axis=0)[chosen], totals.pair_patients[chosen]
        self._over_writers = np.zeros((len(self._n), moments.N_SUMS))
        # With x_k = f(T_k/T) - f(A_k/A) - f(B_k/B): sum_k x_k^2 for each f, and the jackknife's sum_k x_k.
        self._squares, self._shifts = np.zeros((len(self._n), 2)), np.zeros(len(self._n))
        self._squared_margins = np.zeros(len(self._A))  # sum_k A_k^2

    def add(self, counts: PatientCounts) -> None:
        patient, word, A_k = (column(counts.words, name) for name in ("patient", "word", "n_pairs"))
        shares, tau = _shares(A_k, self._A[word]), _shares(column(counts.patients, "n_pairs"), self._totals.T)
        self._squared_margins += np.bincount(word, A_k.astype(float) ** 2, len(self._A))
        self._add_everyone(patient, word, shares, tau)

        pair_patient, first, second, n_k = (column(counts.pairs, name) for name in PAIRS.names)
        moments.sum_over_writers(
            pair_patient, first, second, n_k, self._keys.get_indexer(keys_of(counts)), self._n, self._A,
            np.searchsorted(patient, np.arange(len(tau) + 1, dtype=np.int32)), word, A_k, shares, tau,
            np.zeros((len(self._A), 3)), self._over_writers,
        )  # fmt: skip

    def _add_everyone(self, patient: Ints, word: Ints, shares: Floats, tau: Floats) -> None:
        a, b, n_words = self._a, self._b, len(self._A)
        bounds = np.append(0, np.cumsum(np.bincount(word, minlength=n_words)))
        by_word = np.empty_like(patient), np.empty_like(shares)
        alone, shifts, gram = np.zeros((n_words, 2)), np.zeros(n_words), np.empty((len(a), 2))
        moments.gather_by_word(patient, word, shares, tau, bounds[:-1].copy(), *by_word, alone, shifts)
        moments.gram_at_pairs(a, b, bounds, *by_word, np.zeros_like(tau), gram)
        self._squares += (tau**2).sum(axis=0) + alone[a] + alone[b] + 2 * gram
        self._shifts += tau[:, 1].sum() - shifts[a] - shifts[b]

    def estimates(self) -> pd.DataFrame:
        """A row a pair. `prob` is P(word | context), and `reverse_prob` is P(context | word)."""
        a, b, n, sums = self._a, self._b, self._n, self._over_writers
        A, B, T, K = self._A[a], self._A[b], self._totals.T, max(self._totals.patients_with_pairs, 1)
        cluster = sums[:, moments.CLUSTER] + self._squares[:, 0]
        jackknife = sums[:, moments.JACKKNIFE] + self._squares[:, 1]
        jackknife -= (sums[:, moments.JACKKNIFE_SHIFT] + self._shifts) ** 2 / K
        se_jackknife = np.where(self._writers > 1, root(jackknife * (K - 1) / K), np.nan)

        def conditional_se(given: Ints, residuals: int, writers_margins: int) -> Floats:
            # sum_k (n_k - prob B_k)^2. Those who never wrote the pair give prob^2 times an exact, whole number.
            others = self._squared_margins[given] - sums[:, writers_margins]
            return root(sums[:, residuals] + (n / self._A[given]) ** 2 * others) / self._A[given]

        pmi = np.log(n * T / (A * B))
        eff_patients = n**2 / sums[:, moments.SQUARED_COUNTS]
        half_width = stdtrit(eff_patients, 0.975) * se_jackknife
        return pd.DataFrame(
            {
                "word": a,
                "context": b,
                "n_pairs": n.astype(np.int64),
                "n_patients": self._writers,
                "eff_patients": eff_patients,
                "pmi": pmi,
                "se_naive": root(1 / n - 1 / A - 1 / B - 1 / max(T, 1) + 2 * n / (A * B)),
                "se_cluster": root(cluster),
                "se_jackknife": se_jackknife,
                "ci_low": pmi - half_width,
                "ci_high": pmi + half_width,
                "prob": n / B,
                "prob_se": conditional_se(b, moments.RESIDUALS_GIVEN_CONTEXT, moments.SQUARED_CONTEXT_MARGINS),
                "reverse_prob": n / A,
                "reverse_prob_se": conditional_se(a, moments.RESIDUALS_GIVEN_WORD, moments.SQUARED_WORD_MARGINS),
            }
        )


def both_orders(pairs: pd.DataFrame) -> pd.DataFrame:
    """The rows of `PairSums.estimates` and their mirror images."""
    swaps = {"word": "context", "prob": "reverse_prob", "prob_se": "reverse_prob_se"}
    mirrored = pairs[pairs.word != pairs.context].rename(columns=swaps | {new: old for old, new in swaps.items()})
    return pd.concat([pairs, mirrored], ignore_index=True).drop(columns=["reverse_prob", "reverse_prob_se"])


def root(variance: Floats) -> Floats:
    """Rounding can leave a sum of squares just under zero."""
    return np.sqrt(np.maximum(variance, 0))


def leave_one_out(share: Floats) -> Floats:
    """How the log of a total moves without one patient's share. 0 for a sole writer, who has no jackknife."""
    return np.log1p(-np.where(share < 1, share, 0))


def _shares(part: Ints, whole: Floats | int) -> Floats:
    share = part / np.maximum(whole, 1)
    return np.column_stack([share, leave_one_out(share)])
