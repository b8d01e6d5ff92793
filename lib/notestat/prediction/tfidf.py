"""The TF-IDF baseline: ridge logistic regression on each patient's whole record."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import log_expit

from notestat.schema import Bools, Floats, Ints

_INVERSE_PENALTIES = 10.0 ** np.arange(-1, 5)


@dataclass(frozen=True)
class Tfidf:
    idf: Floats
    coefficients: Floats
    intercept: float
    inverse_penalty: float  # scikit-learn's C

    def log_odds(self, counts: sparse.csr_array) -> Floats:
        """Each patient's log odds of being a case. `counts` is (patients, words)."""
        return weighted(counts, self.idf) @ self.coefficients + self.intercept


class FittedTfidf(NamedTuple):
    model: Tfidf
    held_out_log_odds: Floats  # each patient's, from the fit without their fold
    without_fold: dict[int, Tfidf]  # those fits


def fit_tfidf(counts: sparse.csr_array, is_case: Bools, folds: Ints) -> FittedTfidf:
    """The model, with the fits without each fold. Their held-out loss chooses the penalty."""
    idf = idf_of(counts)
    rows = weighted(counts, idf)
    without_fold, held_out_log_odds = _choose_penalty(rows, idf, is_case, folds)
    inverse_penalty = without_fold[folds[0]].inverse_penalty
    regression = _new_regression().set_params(C=inverse_penalty).fit(rows, is_case)
    return FittedTfidf(_as_tfidf(regression, idf), held_out_log_odds, without_fold)


def idf_of(counts: sparse.csr_array) -> Floats:
    """Each word's smoothed inverse document frequency. `counts` is (documents, words)."""
    n_documents, n_words = counts.shape
    n_documents_with_word = np.bincount(counts.indices, minlength=n_words)
    return np.log((1 + n_documents) / (1 + n_documents_with_word)) + 1


def weighted(counts: sparse.csr_array, idf: Floats) -> sparse.csr_array:
    """(1 + log count) idf, with each row scaled to length 1."""
    n_rows = counts.shape[0]
    values = (1 + np.log(counts.data, dtype=float)) * idf[counts.indices]
    row_of_value = np.repeat(np.arange(n_rows, dtype=np.int32), np.diff(counts.indptr))
    row_lengths = np.sqrt(np.bincount(row_of_value, values**2, n_rows))
    values /= row_lengths[row_of_value]
    return sparse.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)


def _choose_penalty(
    rows: sparse.csr_array, idf: Floats, is_case: Bools, folds: Ints
) -> tuple[dict[int, Tfidf], Floats]:
    """Each fold's fit, and the held-out log odds. The penalty is eased until the held-out loss stops falling."""
    # Each fold keeps its regression, whose next fit starts from its last.
    regressions = {fold: _new_regression() for fold in np.unique(folds).tolist()}
    best_loss = np.inf
    best_fits = {}
    best_log_odds = np.empty(0)
    for inverse_penalty in _INVERSE_PENALTIES:
        log_odds = np.empty(len(folds))
        for fold, regression in regressions.items():
            is_held_out = folds == fold
            regression.set_params(C=inverse_penalty).fit(rows[~is_held_out], is_case[~is_held_out])
            log_odds[is_held_out] = regression.decision_function(rows[is_held_out])
        loss = -log_expit(np.where(is_case, log_odds, -log_odds)).sum()
        if loss >= best_loss:
            break
        best_loss = loss
        best_fits = {fold: _as_tfidf(regression, idf) for fold, regression in regressions.items()}
        best_log_odds = log_odds
    return best_fits, best_log_odds


def _as_tfidf(regression: Any, idf: Floats) -> Tfidf:
    return Tfidf(idf, regression.coef_[0].copy(), float(regression.intercept_[0]), float(regression.C))


def _new_regression() -> Any:
    from sklearn.linear_model import LogisticRegression  # a second to import, and a saved model needs none of it

    return LogisticRegression(solver="newton-cg", tol=1e-7, max_iter=500, warm_start=True)
