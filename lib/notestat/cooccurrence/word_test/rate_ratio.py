"""The ratio of two groups' rates of a word, and its interval. The letters are those of docs/explanation/methods.md.

Each group's count is taken as gamma, so their ratio is F. For Poisson counts that is Jeffreys' interval for a
binomial share, and it keeps one finite end at a count of 0.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit, fdtr, fdtri, ndtr, ndtri, stdtr, stdtrit

from notestat.cooccurrence.word_test.label_model import fit_log_odds
from notestat.schema import Bools, Floats

# A smaller weight is that of a patient whom the covariates set apart from the whole other group.
_MIN_WEIGHT = 1e-7
_MIN_SHARE_OF_OTHERS = 1e-9
_MIN_TAIL = 1e-300


def balancing_weights(is_case: Bools, lengths: Floats, covariates: Floats) -> Floats:
    """Overlap weights under which the covariates have one mean over both groups' tokens. All 1 without covariates.

    For one categorical covariate, the ratio of the weighted rates is Mantel and Haenszel's.
    """
    if not covariates.shape[1]:
        return np.ones(len(is_case))
    log_odds = fit_log_odds(is_case, covariates, lengths)
    weights = expit(np.where(is_case, -log_odds, log_odds))
    return np.where(weights < _MIN_WEIGHT, 0, weights)


@dataclass(frozen=True)
class GroupCounts:
    """One group's weighted tokens. The arrays are by word."""

    c: Floats
    variance: Floats  # of c, between patients
    t: float
    typical_length: float  # of the record that a token is in

    @classmethod
    def of(cls, counts: sparse.csc_array, lengths: Floats, weights: Floats) -> Self:
        """`counts` is (patients, words). Those outside the group have a weight of 0."""
        # On this scale a Poisson count's variance is its mean, as it is with no weights.
        weights = weights * (weights @ lengths) / (weights**2 @ lengths)
        t_k = weights * lengths
        t = t_k.sum()
        c = counts.T @ weights
        # variance = sum_k (c_k - t_k c/t)^2 / (1 - t_k/t), multiplied out so that counts of 0 cost nothing
        inflations = 1 / np.maximum(1 - t_k / t, _MIN_SHARE_OF_OTHERS)
        squares = counts.power(2).T @ (weights**2 * inflations)
        products = counts.T @ (weights * t_k * inflations)
        variance = squares - 2 * (c / t) * products + (c / t) ** 2 * (t_k**2 @ inflations)
        return cls(c, np.maximum(variance, 0), float(t), float(t_k @ t_k / t))

    @property
    def rates(self) -> Floats:
        return self.c / self.t


@dataclass(frozen=True)
class _Gamma:
    """What is known of a group's rate: its count with half a burst more, which stands for the patients not seen."""

    mean: Floats
    df: Floats
    relative_variance: Floats  # of the count itself

    @classmethod
    def of(cls, group: GroupCounts, pooled_dispersion: Floats) -> Self:
        # A group with few users of the word has too small a variance of its own, so the pooled one is its floor.
        own_dispersion = group.variance / np.maximum(group.c, 1)
        dispersion = np.maximum(own_dispersion, pooled_dispersion * np.sqrt(group.typical_length))
        variance = np.maximum(dispersion * group.c, np.minimum(group.c, 1))
        burst = np.maximum(dispersion, 1)
        count = group.c + burst / 2
        df = 2 * count**2 / (variance + burst**2 / 2)
        return cls(count / group.t, df, np.maximum(variance, 1) / np.maximum(group.c, 1) ** 2)


class RateRatios:
    """Cases against controls, for each word. A log ratio is infinite where one count is 0, and NaN where both are."""

    def __init__(self, case: GroupCounts, control: GroupCounts) -> None:
        self.case = case
        self.control = control
        with np.errstate(divide="ignore", invalid="ignore"):
            self.log_ratios = np.log(case.rates) - np.log(control.rates)

        # A longer record holds longer bursts of a word, so variances are pooled on one scale of length.
        scaled_variance = sum(group.variance / np.sqrt(group.typical_length) for group in (case, control))
        pooled_dispersion = scaled_variance / np.maximum(case.c + control.c, 1)
        self._case = _Gamma.of(case, pooled_dispersion)
        self._control = _Gamma.of(control, pooled_dispersion)

        # The variances are themselves estimated, from so many patients: Welch and Satterthwaite's rule.
        v_1 = self._case.relative_variance
        v_0 = self._control.relative_variance
        self._df = (v_1 + v_0) ** 2 / (v_1**2 / _degrees_of_freedom(case) + v_0**2 / _degrees_of_freedom(control))
        self.ses = np.where(np.isfinite(self.log_ratios), np.sqrt(v_1 + v_0), np.nan)

    @classmethod
    def of(cls, counts: sparse.csc_array, is_case: Bools, lengths: Floats, weights: Floats) -> Self:
        """`counts` is (patients, words). Each group must have some weighted length."""
        case = GroupCounts.of(counts, lengths, np.where(is_case, weights, 0))
        control = GroupCounts.of(counts, lengths, np.where(is_case, 0, weights))
        return cls(case, control)

    def intervals(self) -> tuple[Floats, Floats]:
        """The ends of the 95% intervals of the log ratios."""
        tail = ndtr(stdtrit(self._df, 0.025))
        centre = np.log(self._case.mean / self._control.mean)
        low = centre + np.log(fdtri(self._case.df, self._control.df, tail))
        high = centre - np.log(fdtri(self._control.df, self._case.df, tail))
        # The estimate lies within its interval, so at a count of 0 that end is infinite.
        is_unknown = np.isnan(self.log_ratios)
        low = np.where(is_unknown, -np.inf, np.minimum(low, self.log_ratios))
        high = np.where(is_unknown, np.inf, np.maximum(high, self.log_ratios))
        return low, high

    def p_values(self) -> Floats:
        """Two-sided, for equal rates: under 0.05 just where the interval leaves out 0."""
        ratios = self._case.mean / self._control.mean
        chance_of_less = fdtr(self._case.df, self._control.df, 1 / ratios)
        chance_of_more = fdtr(self._control.df, self._case.df, ratios)
        tail = np.where(self.log_ratios > 0, chance_of_less, chance_of_more)
        p_values = 2 * stdtr(self._df, ndtri(np.clip(tail, _MIN_TAIL, 0.5)))
        return np.where(np.isnan(self.log_ratios), 1, p_values)


def _degrees_of_freedom(group: GroupCounts) -> float:
    """One fewer than the number of equal records that would tell as much, and at least 1."""
    return max(group.t / group.typical_length - 1, 1)
