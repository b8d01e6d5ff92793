"""Single words: their probability among the pairs, and their rate among the tokens."""

import numpy as np
import pandas as pd

from notestat.cooccurrence.counts import PatientCounts, column
from notestat.cooccurrence.pmi import jackknife_se, leave_one_out, nonzero, root
from notestat.cooccurrence.totals import Totals
from notestat.schema import Floats


class WordSums:
    """Sums over patients for each word, added to a part at a time. The letters are in docs/explanation/methods.md."""

    def __init__(self, totals: Totals) -> None:
        self._totals = totals
        self._T = nonzero(totals.T)
        self._t = nonzero(totals.t)
        self._prob = totals.A / self._T

        n_words = len(totals.c)
        self._squared_counts = np.zeros(n_words)  # sum_k c_k^2
        self._residuals = np.zeros(n_words)  # sum_k (A_k - prob T_k)^2
        # With d_k = log1p(-c_k/c) - log1p(-t_k/t):
        self._shifts = np.zeros(n_words)  # sum_k d_k
        self._squared_shifts = np.zeros(n_words)  # sum_k d_k^2

    def add(self, counts: PatientCounts) -> None:
        """Add some more patients, each with their whole counts."""
        patient = column(counts.words, "patient")
        word = column(counts.words, "word")
        A_k = counts.weighted(counts.words, "n_pairs").astype(float)
        c_k = counts.weighted(counts.words, "n_tokens").astype(float)
        T_k = counts.weighted(counts.patients, "n_pairs").astype(float)
        t_k = counts.weighted(counts.patients, "n_tokens").astype(float)

        def sum_by_word(values: Floats) -> Floats:
            return np.bincount(word, values, len(self._prob)).astype(float)

        self._squared_counts += sum_by_word(c_k**2)

        # Over the patients whose notes contain the word, and then over the others.
        self._residuals += sum_by_word((A_k - self._prob[word] * T_k[patient]) ** 2)
        self._residuals += self._prob**2 * (T_k @ T_k - sum_by_word(T_k[patient] ** 2))

        word_shift = leave_one_out(c_k / self._totals.c[word])
        total_shift = leave_one_out(t_k / self._t)
        self._shifts += sum_by_word(word_shift) - total_shift.sum()
        terms_with_word = sum_by_word(word_shift * (word_shift - 2 * total_shift[patient]))
        self._squared_shifts += terms_with_word + total_shift @ total_shift

    def estimates(self) -> pd.DataFrame:
        """A row for each word that was added. `prob` is A/T; `log_rate` is log(c/t), with its jackknife SE.

        All is weighted but `n_tokens` and `n_patients`.
        """
        words = np.flatnonzero(self._squared_counts)
        c = self._totals.c[words]
        n_patients = self._totals.word_patients[words]
        se_jackknife = jackknife_se(
            squares=self._squared_shifts[words],
            shifts=self._shifts[words],
            n_patients=n_patients,
            K=self._totals.patients_with_tokens,
        )
        columns = {
            "word": words,
            "n_tokens": self._totals.word_counts[words].astype(np.int64),
            "n_patients": n_patients,
            "eff_patients": c**2 / self._squared_counts[words],
            "prob": self._prob[words],
            "prob_se": root(self._residuals[words]) / self._T,
            "log_rate": np.log(c / self._t),
            "se_jackknife": se_jackknife,
        }
        return pd.DataFrame(columns)
