"""Single words: their probability among the pairs, and their rate among the tokens."""

import numpy as np
import pandas as pd

from notestat.cooccurrence.counts import PatientCounts, column
from notestat.cooccurrence.pmi import leave_one_out, root
from notestat.cooccurrence.totals import Totals
from notestat.schema import Floats


class WordSums:
    """Sums over patients for each word, added to a part at a time."""

    def __init__(self, totals: Totals) -> None:
        self._totals, self._T, self._t = totals, max(totals.T, 1), max(totals.t, 1)
        self._prob = totals.A / self._T
        self._squared_counts, self._residuals, self._shifts, self._squared_shifts = np.zeros((4, len(totals.c)))

    def add(self, counts: PatientCounts) -> None:
        patient, word, prob = column(counts.words, "patient"), column(counts.words, "word"), self._prob
        A_k, c_k = (column(counts.words, name).astype(float) for name in ("n_pairs", "n_tokens"))
        T_k, t_k = (column(counts.patients, name).astype(float) for name in ("n_pairs", "n_tokens"))

        def by_word(values: Floats) -> Floats:
            return np.bincount(word, values, len(prob)).astype(float)

        self._squared_counts += by_word(c_k**2)
        # sum_k (A_k - P T_k)^2, over those who used the word and then over the others
        self._residuals += by_word((A_k - prob[word] * T_k[patient]) ** 2)
        self._residuals += prob**2 * (T_k @ T_k - by_word(T_k[patient] ** 2))
        # sum_k d_k and sum_k d_k^2, with d_k = log1p(-c_k/c) - log1p(-t_k/t)
        own, total = leave_one_out(c_k / self._totals.c[word]), leave_one_out(t_k / self._t)
        self._shifts += by_word(own) - total.sum()
        self._squared_shifts += by_word(own * (own - 2 * total[patient])) + total @ total

    def estimates(self) -> pd.DataFrame:
        """A row for each word that was added. `prob` is A/T; `log_rate` is log(c/t), with its jackknife SE."""
        words = np.flatnonzero(self._squared_counts)
        c, writers = self._totals.c[words], self._totals.word_patients[words]
        K = max(self._totals.patients_with_tokens, 1)
        spread = self._squared_shifts[words] - self._shifts[words] ** 2 / K
        return pd.DataFrame(
            {
                "word": words,
                "n_tokens": c.astype(np.int64),
                "n_patients": writers,
                "eff_patients": c**2 / self._squared_counts[words],
                "prob": self._prob[words],
                "prob_se": root(self._residuals[words]) / self._T,
                "log_rate": np.log(c / self._t),
                "se_jackknife": np.where(writers > 1, root(spread * (K - 1) / K), np.nan),
            }
        )
