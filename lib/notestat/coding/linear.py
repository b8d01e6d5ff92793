"""One linear support vector machine a code, on TF-IDF or on a pretrained encoder's vectors."""

import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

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
        """The log odds of each code, as (records, codes). Before Platt's scaling, these are the margins."""
        return (features @ self.coefficients + self.intercepts).astype(np.float32)


class _PlattScaling(NamedTuple):
    slope: float
    shift: float
    mean_loss: float


def fit_linear(features: Features, truth: Bools, validation_features: Features, validation_truth: Bools) -> Linear:
    """The machines of all codes. The validation records choose the penalty and the scale of the log odds.

    The truths are (records, codes), with the commonest codes first. To save time, only those choose the penalty.
    """
    n_common = _CODES_TO_CHOOSE_BY
    C, common = _choose_penalty(features, truth[:, :n_common], validation_features, validation_truth[:, :n_common])
    rare = _fit_machines(features, truth[:, n_common:], C)
    machines = Linear(
        np.hstack([common.coefficients, rare.coefficients]), np.append(common.intercepts, rare.intercepts)
    )
    scaling = _fit_platt(machines.log_odds(validation_features), validation_truth)
    return Linear(machines.coefficients * scaling.slope, machines.intercepts * scaling.slope + scaling.shift)


def count_words(records: list[Ints], n_words: int) -> sparse.csr_array:
    """How often each record has each word, as (records, words)."""
    words = []
    counts = []
    for record in records:
        distinct_words, their_counts = np.unique(record, return_counts=True)
        words.append(distinct_words)
        counts.append(their_counts)
    row_starts = np.cumsum([0, *map(len, words)], dtype=np.int32)
    values = np.concatenate(counts, dtype=np.int32)
    columns = np.concatenate(words, dtype=np.int32)
    return sparse.csr_array((values, columns, row_starts), shape=(len(records), n_words))


def _choose_penalty(
    features: Features, truth: Bools, validation_features: Features, validation_truth: Bools
) -> tuple[float, Linear]:
    """The last inverse penalty that lowers the validation loss, and its machines."""
    best_loss = np.inf
    for C in _INVERSE_PENALTIES:
        machines = _fit_machines(features, truth, C)
        loss = _fit_platt(machines.log_odds(validation_features), validation_truth).mean_loss
        if loss >= best_loss:
            break
        best_loss = loss
        best = (C, machines)
    return best


def _fit_machines(features: Features, truth: Bools, C: float) -> Linear:
    from sklearn.svm import LinearSVC  # a second to import, and a saved model needs none of it

    n_codes = truth.shape[1]
    coefficients = np.zeros((n_codes, features.shape[1]), np.float32)
    intercepts = np.zeros(n_codes, np.float32)

    def fit_code(code: int) -> None:
        has_code = truth[:, code]
        if has_code.all() or not has_code.any():
            intercepts[code] = 1 if has_code[0] else -1
            return
        # The primal solver draws nothing at random, so threads cannot change its result.
        machine = LinearSVC(C=C, dual=False, tol=1e-3).fit(features, has_code)
        coefficients[code] = machine.coef_[0]
        intercepts[code] = machine.intercept_[0]

    n_threads = min(os.cpu_count() or 1, _MAX_THREADS)
    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(n_threads) as pool:
        list(pool.map(fit_code, range(n_codes)))
    return Linear(np.ascontiguousarray(coefficients.T), intercepts)


def _fit_platt(margins: Singles, truth: Bools) -> _PlattScaling:
    """One line from margins to log odds, for all codes. Platt's soft targets keep it finite."""
    x = margins.ravel().astype(float)
    n_true = truth.sum()
    n_false = truth.size - n_true
    targets = np.where(truth.ravel(), (n_true + 1) / (n_true + 2), 1 / (n_false + 2))

    def loss_and_gradient(line: Floats) -> tuple[float, Floats]:
        log_odds = line[0] * x + line[1]
        loss = (np.logaddexp(0, log_odds) - targets * log_odds).sum()
        errors = expit(log_odds) - targets
        return loss, np.array([errors @ x, errors.sum()])

    bounds = [(1e-3, None), (None, None)]  # a positive slope keeps the margins' order
    optimum = minimize(loss_and_gradient, [1.0, 0.0], jac=True, method="L-BFGS-B", bounds=bounds)
    slope, shift = optimum.x
    return _PlattScaling(float(slope), float(shift), optimum.fun / len(x))
