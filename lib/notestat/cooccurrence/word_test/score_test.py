"""The score test of a word: the text is held fixed, and the label varies.

The letters are those of docs/explanation/methods.md.
"""

import math
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit, ndtr

from notestat.cooccurrence.word_test.label_model import fit_log_odds, orthonormal_basis, with_intercept
from notestat.cooccurrence.word_test.saddlepoint import Score
from notestat.schema import Bools, Floats, Ints

# Within so many standard deviations the normal tail is as good as the saddlepoint's.
_NORMAL_RANGE = 1.5
# With under this share of its variance left, a word follows from the model's columns, and what is left is rounding.
_MIN_VARIANCE_SHARE = 1e-9
# The sum over all patients is cheap for so few of them, or for a word that one in so many uses.
_FEW_PATIENTS = 1000
_COMMON_WORD = 4
# How far log p may be off through taking the patients without the word as normal. A far tail is allowed more.
_MAX_ERROR = 0.01
_MAX_RELATIVE_ERROR = 0.001
_LOG_NEGLIGIBLE_SHARE = math.log(1e-6)


class ScoreTest:
    """What all words' tests share: the null model, and the columns that are taken out of each word's counts."""

    def __init__(self, is_case: Bools, lengths: Floats, columns: Floats, log_odds: Floats) -> None:
        self.log_odds = log_odds
        self._weights = expit(log_odds) * expit(-log_odds)
        self._residuals = np.where(is_case, expit(-log_odds), -expit(log_odds))  # y - mu
        self._scales = np.divide(1, np.sqrt(lengths), out=np.zeros(len(lengths)), where=lengths > 0)
        design = with_intercept(np.column_stack([columns, np.sqrt(lengths)]))
        self._basis = orthonormal_basis(design, self._weights)
        self._basis_scores = self._residuals @ self._basis
        self._cubes = float(self._weights @ np.linalg.norm(self._basis, axis=1) ** 3)

    @classmethod
    def given(cls, is_case: Bools, lengths: Floats, covariates: Floats) -> Self:
        """The test given each record's length t_k, and `covariates` of shape (patients, columns)."""
        log_lengths = np.log1p(lengths)
        centred = log_lengths - log_lengths.mean()
        columns = np.column_stack([centred, centred**2, covariates])
        log_odds = fit_log_odds(is_case, columns)
        # Where the model all but rules out a patient's own label, the model is wrong, and each of that patient's
        # words would seem to be a discovery.
        limit = math.log(10 * len(is_case))
        log_odds = np.where(is_case, np.maximum(log_odds, -limit), np.minimum(log_odds, limit))
        return cls(is_case, lengths, columns, log_odds)

    def log_p_values(self, counts: sparse.csc_array, *, always_in_full: bool = False) -> Floats:
        """The log of the two-sided p of each column of `counts`, which is (patients, words)."""
        scaled = counts.astype(float)
        scaled.data *= self._scales[scaled.indices]
        # r = scaled - basis @ fits, but it is not formed: that would cost a pass over all patients for each word.
        fits = scaled.T @ (self._basis * self._weights[:, None])
        scores = np.abs(scaled.T @ self._residuals - np.sum(fits * self._basis_scores, axis=1))
        squares = scaled.power(2).T @ self._weights
        variances = squares - np.sum(fits**2, axis=1)

        varies = variances > _MIN_VARIANCE_SHARE * squares
        z = np.zeros(len(scores))
        z[varies] = scores[varies] / np.sqrt(variances[varies])
        log_p = np.log(2 * ndtr(-np.minimum(z, _NORMAL_RANGE)))
        for word in np.flatnonzero(z > _NORMAL_RANGE):
            entries = slice(scaled.indptr[word], scaled.indptr[word + 1])
            users = scaled.indices[entries]
            values = scaled.data[entries]
            tails = None
            if not always_in_full and len(self._weights) > max(_FEW_PATIENTS, _COMMON_WORD * len(users)):
                tails = self._sparse_tails(users, values, fits[word], scores[word], variances[word])
            log_p[word] = self._full_tails(users, values, fits[word], scores[word]) if tails is None else tails
        return np.minimum(log_p, 0)

    def _full_tails(self, users: Ints, values: Floats, fit: Floats, u: float) -> float:
        """The log of P(|U| >= u), from a sum over all patients."""
        r = -(self._basis @ fit)
        r[users] += values
        upper, lower = Score(r, self.log_odds).tails(u)
        return float(np.logaddexp(upper.log_chance, lower.log_chance))

    def _sparse_tails(self, users: Ints, values: Floats, fit: Floats, u: float, variance: float) -> float | None:
        """The same, from a sum over the word's `users` alone. None where that is not near enough."""
        r = values - self._basis[users] @ fit
        variance_of_others = max(variance - float(self._weights[users] @ r**2), _MIN_VARIANCE_SHARE * variance)
        tails = Score(r, self.log_odds[users], variance_of_others).tails(u)
        log_p = float(np.logaddexp(tails[0].log_chance, tails[1].log_chance))

        # The first term of K(s) that a normal lacks is at most s^3 sum_k mu_k (1 - mu_k) |r_k|^3 / 6, and for a patient
        # without the word |r_k| <= |basis_k| |fit|.
        s = max(tail.saddlepoint for tail in tails if tail.log_chance >= log_p + _LOG_NEGLIGIBLE_SHARE)
        error_bound = (s * np.linalg.norm(fit)) ** 3 * self._cubes / 6
        return log_p if error_bound <= max(_MAX_ERROR, _MAX_RELATIVE_ERROR * -log_p) else None
