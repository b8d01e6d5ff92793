"""PMI and its standard errors for many pairs at once, in the letters of docs/explanation/methods.md.

The clustered and the jackknife variance are both a sum over patients of

    (f(n_k/n) - f(A_k/A) - f(B_k/B) + f(T_k/T))^2,    f(x) = x  or  f(x) = log1p(-x),

so arrays of "shares" carry two columns, one for each f. The first term is zero but for the patients whose notes
contain the pair. The square of the other three expands into sums for each word and one Gram product for each pair.
With weights, each of a patient's counts is first multiplied by the patient's weight.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from notestat.cooccurrence import moments
from notestat.cooccurrence.counts import PatientCounts, column
from notestat.cooccurrence.gram import Gram
from notestat.cooccurrence.pair_index import PairIndex, words_of
from notestat.cooccurrence.totals import Totals
from notestat.schema import Bools, Floats, Ints

_MIRROR_IMAGES = {"word": "context", "prob": "reverse_prob", "prob_se": "reverse_prob_se"}


class PairSums:
    """Sums over patients for the `chosen` of the pairs in `totals`, added to a part at a time.

    `is_column` is as for `Gram`.
    """

    def __init__(self, totals: Totals, chosen: Bools, is_column: Bools) -> None:
        self._totals = totals
        self._index = PairIndex.of(totals.keys[chosen])
        self._word, self._context = words_of(totals.keys[chosen])
        self._n = totals.n_by_fold.sum(axis=0)[chosen]
        self._n_pairs = totals.pair_counts[chosen].astype(np.int64)
        self._n_patients = totals.pair_patients[chosen]

        self._sums_with_pair = np.zeros((len(self._n), moments.N_SUMS))  # over the patients whose notes contain it
        # Over all patients
        self._word_sums = np.zeros((len(totals.A), moments.N_WORD_SUMS))
        self._total_squares = np.zeros(2)  # sum_k f(T_k/T)^2, for each f
        self._total_shift = 0.0  # sum_k f(T_k/T), for the jackknife's f
        self._gram = Gram(self._word, self._context, is_column)

    def add(self, counts: PatientCounts) -> None:
        """Add some more patients, each with their whole counts."""
        patient = column(counts.words, "patient")
        word = column(counts.words, "word")
        A_k = counts.weighted(counts.words, "n_pairs")
        bounds = np.searchsorted(patient, np.arange(len(counts.patients) + 1, dtype=np.int32))
        total_shares = _shares(counts.weighted(counts.patients, "n_pairs"), self._totals.T)
        self._total_squares += (total_shares**2).sum(axis=0)
        self._total_shift += total_shares[:, moments.JACKKNIFE].sum()

        margin_shares = np.empty((len(word), 2))
        moments.sum_by_word(patient, word, A_k, self._totals.A, total_shares, margin_shares, self._word_sums)
        self._gram.add(bounds, patient, word, margin_shares, np.bincount(word, minlength=len(self._totals.A)))
        self._add_patients_with_pair(counts, bounds, A_k, margin_shares, total_shares)

    def estimates(self) -> pd.DataFrame:
        """A row a pair. `prob` is P(word | context), and `reverse_prob` is P(context | word).

        `n` is weighted, and `n_pairs` is not. The interval is the jackknife's alone: see `floors.py`.
        """
        n = self._n
        A = self._totals.A[self._word]
        B = self._totals.A[self._context]
        T = self._totals.T
        pmi = np.log(n * T / (A * B))
        squares, shifts = self._over_all_patients()
        cluster_variance = self._sums_with_pair[:, moments.CLUSTER] + squares[:, moments.CLUSTER]
        se_jackknife = jackknife_se(
            squares=self._sums_with_pair[:, moments.JACKKNIFE] + squares[:, moments.JACKKNIFE],
            shifts=self._sums_with_pair[:, moments.JACKKNIFE_SHIFT] + shifts,
            n_patients=self._n_patients,
            K=self._totals.patients_with_pairs,
        )
        eff_patients = n**2 / self._sums_with_pair[:, moments.SQUARED_COUNTS]
        naive_variance = 1 / n - 1 / A - 1 / B - 1 / nonzero(T) + 2 * n / (A * B)
        half_width = stdtrit(eff_patients, 0.975) * se_jackknife
        columns = {
            "word": self._word,
            "context": self._context,
            "n": n,
            "n_pairs": self._n_pairs,
            "n_patients": self._n_patients,
            "eff_patients": eff_patients,
            "pmi": pmi,
            "se_naive": np.full(len(n), np.nan) if self._totals.is_weighted else root(naive_variance),
            "se_cluster": root(cluster_variance),
            "se_jackknife": se_jackknife,
            "ci_low": pmi - half_width,
            "ci_high": pmi + half_width,
            "prob": n / B,
            "prob_se": self._prob_se(self._context, moments.RESIDUALS_GIVEN_CONTEXT, moments.SQUARED_CONTEXT_MARGINS),
            "reverse_prob": n / A,
            "reverse_prob_se": self._prob_se(self._word, moments.RESIDUALS_GIVEN_WORD, moments.SQUARED_WORD_MARGINS),
        }
        return pd.DataFrame(columns)

    def _over_all_patients(self) -> tuple[Floats, Floats]:
        """With x_k = f(T_k/T) - f(A_k/A) - f(B_k/B): sum_k x_k^2 for each f, and sum_k x_k for the jackknife's."""
        of_both_words = self._word_sums[self._word] + self._word_sums[self._context]
        word_squares = of_both_words[:, [moments.CLUSTER, moments.JACKKNIFE]]
        squares = self._total_squares + word_squares + 2 * self._gram.products()
        return squares, self._total_shift - of_both_words[:, moments.JACKKNIFE_SHIFT]

    def _add_patients_with_pair(
        self, counts: PatientCounts, bounds: Ints, A_k: Ints | Floats, margin_shares: Floats, total_shares: Floats
    ) -> None:
        word = column(counts.pairs, "word")
        context = column(counts.pairs, "context")
        moments.sum_over_patients_with_pair(
            patient=column(counts.pairs, "patient"),
            word=word,
            context=context,
            n_k=counts.weighted(counts.pairs, "n_pairs"),
            pair=self._index.find(word, context),
            n=self._n,
            margin_bounds=bounds,
            margin_word=column(counts.words, "word"),
            A_k=A_k,
            margin_shares=margin_shares,
            total_shares=total_shares,
            margins=np.zeros((len(self._totals.A), moments.N_MARGIN_COLUMNS)),
            sums=self._sums_with_pair,
        )

    def _prob_se(self, given_word: Ints, residuals_column: int, margins_column: int) -> Floats:
        """The SE of the probability of each pair's other word, given this one."""
        # sum_k (n_k - prob B_k)^2. The patients without the pair give prob^2 times the sum of their B_k^2.
        B = self._totals.A[given_word]
        squared_margins = self._word_sums[given_word, moments.SQUARED_COUNTS]
        squared_margins_without_pair = squared_margins - self._sums_with_pair[:, margins_column]
        residuals = self._sums_with_pair[:, residuals_column] + (self._n / B) ** 2 * squared_margins_without_pair
        return root(residuals) / B


def both_orders(pairs: pd.DataFrame, is_wanted: Bools) -> pd.DataFrame:
    """The wanted rows of `Estimates.pairs` and their mirror images, in order of `group`, `word` and `context`."""
    rows = np.flatnonzero(is_wanted)
    mirrored_rows = np.flatnonzero(is_wanted & (pairs.word != pairs.context))
    mirror_images = _MIRROR_IMAGES | {new: old for old, new in _MIRROR_IMAGES.items()}

    # A column at a time, since there can be millions of rows.
    def in_both_orders(name: str) -> Ints | Floats:
        mirror_image = mirror_images.get(name, name)
        return np.append(pairs[name].to_numpy()[rows], pairs[mirror_image].to_numpy()[mirrored_rows])

    order = np.lexsort([in_both_orders(name) for name in ("context", "word", "group")])
    names = [name for name in pairs if not name.startswith("reverse_")]
    return pd.DataFrame({name: in_both_orders(name)[order] for name in names}, copy=False)


def jackknife_se(*, squares: Floats, shifts: Floats, n_patients: Ints, K: int) -> Floats:
    """The SE from sum_k d_k^2 and sum_k d_k over K patients. NaN where only one patient has the word or pair."""
    K = max(K, 1)
    # (K - 1)/K sum_k (d_k - mean d)^2
    variance = (squares - shifts**2 / K) * (K - 1) / K
    return np.where(n_patients > 1, root(variance), np.nan)


def root(variance: Floats) -> Floats:
    """The square root, or 0 where rounding has left a sum of squares just under zero."""
    return np.sqrt(np.maximum(variance, 0))


def leave_one_out(share: Floats) -> Floats:
    """How the log of a total moves without one patient's share. It is finite even for a sole patient."""
    return np.log1p(-np.minimum(share, moments.MAX_SHARE))


def nonzero(total: Floats | float) -> Floats:
    """`total` to divide by: 1 in place of 0, of which every part is 0 too. A weighted total can be under 1."""
    return np.where(total > 0, total, 1.0)


def _shares(part: Ints | Floats, total: Floats | float) -> Floats:
    share = part / nonzero(total)
    return np.column_stack([share, leave_one_out(share)])
