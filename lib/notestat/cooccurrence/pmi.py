"""PMI and its standard errors for many pairs at once, in the letters of docs/methods.md.

The clustered and the jackknife variance are both a sum over patients of

    (f(n_k/n) - f(A_k/A) - f(B_k/B) + f(T_k/T))^2,    f(x) = x  or  f(x) = log1p(-x),

so arrays of "shares" carry two columns, one for each f. The first term is zero but for the pair's writers. The
square of the other three expands into sums for each word and one Gram product for each pair.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from notestat.cooccurrence import moments
from notestat.cooccurrence.counts import PAIRS, PatientCounts, column
from notestat.schema import Floats, Ints

_WORD_BITS = 32


def pair_keys(word: Ints, context: Ints) -> Ints:
    """One integer a pair, which sorts by word and then by context."""
    return word.astype(np.int64) << _WORD_BITS | context


def count_writers(counts: PatientCounts) -> pd.Series:
    """How many patients wrote each pair, by its key, in order."""
    keys, writers = np.unique(_keys(counts), return_counts=True)
    return pd.Series(writers, index=keys)


def estimate_pairs(counts: PatientCounts, writers: pd.Series, *, n_words: int) -> pd.DataFrame:
    """A row for each pair in `writers`, which is `count_writers(counts)` or a part of it.

    `prob` is P(word | context), and `reverse_prob` is P(context | word).
    """
    keys = writers.index.to_numpy()
    a, b = keys >> _WORD_BITS, keys & ((1 << _WORD_BITS) - 1)
    pair = writers.index.get_indexer(_keys(counts))
    n = np.bincount(pair + 1, column(counts.pairs, "n_pairs"), len(keys) + 1)[1:].astype(float)
    margins = _Margins.of(counts, n_words)
    A, B, T, K = margins.A[a], margins.A[b], margins.T, margins.K

    sums = margins.sum_over_writers(pair, n)
    squares, shifts = margins.sum_over_all(a, b)
    cluster = sums[:, moments.CLUSTER] + squares[:, 0]
    jackknife = sums[:, moments.JACKKNIFE] + squares[:, 1] - (sums[:, moments.JACKKNIFE_SHIFT] + shifts) ** 2 / K
    se_jackknife = np.where(writers > 1, root(jackknife * (K - 1) / max(K, 1)), np.nan)

    def conditional_se(given: Ints, residuals: int, writers_margins: int) -> Floats:
        # sum_k (n_k - prob B_k)^2. Those who never wrote the pair give prob^2 times an exact, whole number.
        others = margins.squared[given] - sums[:, writers_margins]
        return root(sums[:, residuals] + (n / margins.A[given]) ** 2 * others) / margins.A[given]

    pmi = np.log(n * T / (A * B))
    eff_patients = n**2 / sums[:, moments.SQUARED_COUNTS]
    half_width = stdtrit(eff_patients, 0.975) * se_jackknife
    return pd.DataFrame(
        {
            "word": a,
            "context": b,
            "n_pairs": n.astype(np.int64),
            "n_patients": writers.to_numpy(),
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
    """`estimate_pairs`' rows and their mirror images."""
    swaps = {"word": "context", "prob": "reverse_prob", "prob_se": "reverse_prob_se"}
    mirrored = pairs[pairs.word != pairs.context].rename(columns=swaps | {new: old for old, new in swaps.items()})
    return pd.concat([pairs, mirrored], ignore_index=True).drop(columns=["reverse_prob", "reverse_prob_se"])


def root(variance: Floats) -> Floats:
    """Rounding can leave a sum of squares just under zero."""
    return np.sqrt(np.maximum(variance, 0))


def leave_one_out(share: Floats) -> Floats:
    """How the log of a total moves without one patient's share. 0 for a sole writer, who has no jackknife."""
    return np.log1p(-np.where(share < 1, share, 0))


def _keys(counts: PatientCounts) -> Ints:
    return pair_keys(column(counts.pairs, "word"), column(counts.pairs, "context"))


def _shares(part: Ints, whole: Floats | float) -> Floats:
    share = part / np.maximum(whole, 1)
    return np.column_stack([share, leave_one_out(share)])


@dataclass(frozen=True)
class _Margins:
    counts: PatientCounts
    A: Floats  # (words,)
    squared: Floats  # (words,): sum_k A_k^2
    T: float
    K: int
    shares: Floats  # (rows of counts.words, 2): f(A_k/A)
    total_shares: Floats  # (patients, 2): f(T_k/T)

    @classmethod
    def of(cls, counts: PatientCounts, n_words: int) -> Self:
        word, A_k, T_k = (
            column(counts.words, "word"),
            column(counts.words, "n_pairs"),
            column(counts.patients, "n_pairs"),
        )
        A, squared = (np.bincount(word, weights, n_words).astype(float) for weights in (A_k, A_k.astype(float) ** 2))
        T = float(T_k.sum())
        return cls(counts, A, squared, T, int(np.count_nonzero(T_k)), _shares(A_k, A[word]), _shares(T_k, T))

    def sum_over_writers(self, pair: Ints, n: Floats) -> Floats:
        pairs, words = self.counts.pairs, self.counts.words
        bounds = np.searchsorted(column(words, "patient"), np.arange(len(self.total_shares) + 1, dtype=np.int32))
        sums = np.zeros((len(n), moments.N_SUMS))
        patient, word, context, n_k = (column(pairs, name) for name in PAIRS.names)
        moments.sum_over_writers(
            patient, word, context, n_k, pair, n, self.A,
            bounds, column(words, "word"), column(words, "n_pairs"), self.shares, self.total_shares,
            np.zeros((len(self.A), 3)), sums,
        )  # fmt: skip
        return sums

    def sum_over_all(self, a: Ints, b: Ints) -> tuple[Floats, Floats]:
        """With x_k = f(T_k/T) - f(A_k/A) - f(B_k/B): sum_k x_k^2 (pairs, 2), and the jackknife's sum_k x_k (pairs,)."""
        word, patient = column(self.counts.words, "word"), column(self.counts.words, "patient")
        tau, n_words = self.total_shares, len(self.A)
        bounds = np.append(0, np.cumsum(np.bincount(word, minlength=n_words)))
        by_word = np.empty_like(patient), np.empty_like(self.shares)
        alone, shifts, gram = np.zeros((n_words, 2)), np.zeros(n_words), np.empty((len(a), 2))
        moments.gather_by_word(patient, word, self.shares, tau, bounds[:-1].copy(), *by_word, alone, shifts)
        moments.gram_at_pairs(a, b, bounds, *by_word, np.zeros_like(tau), gram)
        return (tau**2).sum(axis=0) + alone[a] + alone[b] + 2 * gram, tau[:, 1].sum() - shifts[a] - shifts[b]
