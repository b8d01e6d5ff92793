"""The TF-IDF baseline: ridge logistic regression on each patient's whole record."""

from dataclasses import dataclass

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
        return weighted(counts, self.idf) @ self.coefficients + self.intercept


def fit_tfidf(counts: sparse.csr_array, is_case: Bools, folds: Ints) -> tuple[Tfidf, Floats]:
    """The model, and each patient's log odds from a fit without their fold. Those also choose the penalty."""
    from sklearn.linear_model import LogisticRegression  # a second to import, and a saved model needs none of it

    idf = idf_of(counts)
    rows = weighted(counts, idf)

    def regression() -> LogisticRegression:
        return LogisticRegression(solver="newton-cg", tol=1e-7, max_iter=500, warm_start=True)

    by_fold = {fold: regression() for fold in np.unique(folds)}
    best_loss, best_C, best_log_odds = np.inf, 0.0, np.empty(0)
    for C in _INVERSE_PENALTIES:
        log_odds = np.empty(len(folds))
        for fold, model in by_fold.items():
            model.set_params(C=C).fit(rows[folds != fold], is_case[folds != fold])
            log_odds[folds == fold] = model.decision_function(rows[folds == fold])
        loss = -log_expit(np.where(is_case, log_odds, -log_odds)).sum()
        if loss >= best_loss:
            break
        best_loss, best_C, best_log_odds = loss, float(C), log_odds
    model = regression().set_params(C=best_C).fit(rows, is_case)
    return Tfidf(idf, model.coef_[0], float(model.intercept_[0]), best_C), best_log_odds


def idf_of(counts: sparse.csr_array) -> Floats:
    return np.log((1 + counts.shape[0]) / (1 + np.bincount(counts.indices, minlength=counts.shape[1]))) + 1


def weighted(counts: sparse.csr_array, idf: Floats) -> sparse.csr_array:
    """(1 + log count) idf, with each row scaled to length 1."""
    values = (1 + np.log(counts.data, dtype=float)) * idf[counts.indices]
    row = np.repeat(np.arange(counts.shape[0], dtype=np.int32), np.diff(counts.indptr))
    values /= np.sqrt(np.bincount(row, values**2, counts.shape[0]))[row]
    return sparse.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)
