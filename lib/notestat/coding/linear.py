"""One linear support vector machine a code, on TF-IDF or on a pretrained encoder's vectors."""

import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from notestat.schema import Bools, Floats, Ints, Singles

Features = Any  # (records, features), sparse or dense, with rows of length 1

_INVERSE_PENALTIES = (0.1, 0.3, 1.0, 3.0, 10.0)
_CODES_TO_CHOOSE_BY = 25
_MAX_THREADS = 8  # each holds a copy of the features


@dataclass(frozen=True)
class Linear:
    coefficients: Singles  # (features, codes)
    intercepts: Singles

    def log_odds(self, features: Features) -> Singles:
        return (features @ self.coefficients + self.intercepts).astype(np.float32)

    @classmethod
    def fit(cls, training: tuple[Features, Bools], validation: tuple[Features, Bools]) -> Self:
        """The validation records choose the penalty, on the commonest codes, and the scale of the log odds."""
        (features, truth), (held_out, held_out_truth) = training, validation
        best_loss, best_C = np.inf, 0.0
        for C in _INVERSE_PENALTIES:
            margins = cls._margins(features, truth[:, :_CODES_TO_CHOOSE_BY], C)
            loss = _platt(margins.log_odds(held_out), held_out_truth[:, :_CODES_TO_CHOOSE_BY])[2]
            if loss >= best_loss:
                break
            best_loss, best_C, best = loss, C, margins
        rest = cls._margins(features, truth[:, _CODES_TO_CHOOSE_BY:], best_C)
        margins = cls(np.hstack([best.coefficients, rest.coefficients]), np.append(best.intercepts, rest.intercepts))
        slope, shift, _ = _platt(margins.log_odds(held_out), held_out_truth)
        return cls(margins.coefficients * slope, margins.intercepts * slope + shift)

    @classmethod
    def _margins(cls, features: Features, truth: Bools, C: float) -> Self:
        from sklearn.svm import LinearSVC  # a second to import, and a saved model needs none of it

        fitted = np.zeros((truth.shape[1], features.shape[1] + 1), np.float32)

        def fit_code(code: int) -> None:
            if truth[:, code].all() or not truth[:, code].any():
                fitted[code, -1] = 1 if truth[0, code] else -1
                return
            # The primal solver draws nothing at random, so threads cannot change its result.
            machine = LinearSVC(C=C, dual=False, tol=1e-3).fit(features, truth[:, code])
            fitted[code] = np.append(machine.coef_, machine.intercept_)

        with (
            warnings.catch_warnings(action="ignore"),
            ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool,
        ):
            list(pool.map(fit_code, range(truth.shape[1])))
        return cls(np.ascontiguousarray(fitted[:, :-1].T), fitted[:, -1])


def count_words(records: list[Ints], n_words: int) -> sparse.csr_array:
    words, counts = zip(*(np.unique(record, return_counts=True) for record in records), strict=True)
    bounds = np.cumsum([0, *map(len, words)], dtype=np.int32)
    cells = (np.concatenate(values, dtype=np.int32) for values in (counts, words))
    return sparse.csr_array((*cells, bounds), shape=(len(records), n_words))


def _platt(margins: Singles, truth: Bools) -> tuple[float, float, float]:
    """One slope and shift for all codes, and the mean loss. Platt's soft targets keep them finite."""
    x, n_true = margins.ravel().astype(float), truth.sum()
    y = np.where(truth.ravel(), (n_true + 1) / (n_true + 2), 1 / (truth.size - n_true + 2))

    def loss(line: Floats) -> tuple[float, Floats]:
        log_odds = line[0] * x + line[1]
        errors = expit(log_odds) - y
        return (np.logaddexp(0, log_odds) - y * log_odds).sum(), np.array([errors @ x, errors.sum()])

    found = minimize(loss, [1.0, 0.0], jac=True, method="L-BFGS-B", bounds=[(1e-3, None), (None, None)])
    return float(found.x[0]), float(found.x[1]), found.fun / len(x)
