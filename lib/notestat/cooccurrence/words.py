"""Single words: their probability among the pairs, and their rate among the tokens."""

import numpy as np
import pandas as pd

from notestat.cooccurrence.counts import PatientCounts, column
from notestat.cooccurrence.pmi import leave_one_out, root
from notestat.schema import Floats, Ints


def estimate_words(counts: PatientCounts) -> pd.DataFrame:
    """A row for each word in `counts.words`. `prob` is P(word) = A/T; `log_rate` is log(c/t), with its jackknife SE."""
    patient = column(counts.words, "patient")
    row, words = pd.factorize(column(counts.words, "word"), sort=True)
    writers = np.bincount(row)

    def by_word(values: Floats | Ints) -> Floats:
        return np.bincount(row, values, len(words)).astype(float)

    A_k, c_k = (column(counts.words, name).astype(float) for name in ("n_pairs", "n_tokens"))
    T_k, t_k = (column(counts.patients, name).astype(float) for name in ("n_pairs", "n_tokens"))
    c, T, t, K = by_word(c_k), max(T_k.sum(), 1), max(t_k.sum(), 1), max(int(np.count_nonzero(t_k)), 1)

    # sum_k (A_k - P T_k)^2, over those who used the word and then over the others
    prob = by_word(A_k) / T
    residuals = by_word((A_k - prob[row] * T_k[patient]) ** 2) + prob**2 * (T_k @ T_k - by_word(T_k[patient] ** 2))

    # sum_k (d_k - mean d)^2, with d_k = log1p(-c_k/c) - log1p(-t_k/t)
    own, total = leave_one_out(c_k / c[row]), leave_one_out(t_k / t)
    spread = by_word(own * (own - 2 * total[patient])) + total @ total - (by_word(own) - total.sum()) ** 2 / K
    return pd.DataFrame(
        {
            "word": words.astype(np.int64),
            "n_tokens": c.astype(np.int64),
            "n_patients": writers,
            "eff_patients": c**2 / by_word(c_k**2),
            "prob": prob,
            "prob_se": root(residuals) / T,
            "log_rate": np.log(c / t),
            "se_jackknife": np.where(writers > 1, root(spread * (K - 1) / K), np.nan),
        }
    )
