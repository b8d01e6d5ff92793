"""What crude and adjusted fits share: the link, the contrasts, and whether a ratio can be tested."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from notestat.rate_models.clusters import ClusterCells
from notestat.rate_models.rows import Unit
from notestat.schema import Bools, Floats

MIN_PATIENTS_WITH = 2  # on each side of a ratio, or leaving one patient out would leave no estimate
_MAX_LOG_RATE = 300.0  # exp() of this, and its square, are still finite


class Status(StrEnum):
    TESTED = "tested"
    RARE_IN_REFERENCE = "rare_in_reference"
    RARE_IN_GROUP = "rare_in_group"
    NOT_ESTIMABLE = "not_estimable"  # among the rows that could have a mention, covariates determine the group
    NOT_CONVERGED = "not_converged"  # the covariates separate the rows with a mention from the others
    NO_VARIANCE = "no_variance"  # every cluster has the same rate


@dataclass(frozen=True)
class Family:
    """The logistic model of a proportion or, for words, the Poisson model of a count. A rate is per note or word."""

    unit: Unit

    @property
    def is_poisson(self) -> bool:
        return self.unit == "word"

    def link(self, rate: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(rate) if self.is_poisson else logit(rate)

    def rate(self, predictor: Floats) -> Floats:
        return np.exp(np.minimum(predictor, _MAX_LOG_RATE)) if self.is_poisson else expit(predictor)

    def variance(self, rate: Floats) -> Floats:
        """Of one note or word. It is also the rate's slope on the scale of the link."""
        return rate if self.is_poisson else rate * (1 - rate)

    def is_full(self, outcome: Floats, size: Floats) -> Bools:
        """Whether every note or patient has a mention. A count of mentions has no such limit."""
        return (outcome == size) & (not self.is_poisson)

    def log_likelihood(self, predictor: Floats, rate: Floats, outcome: Floats, size: Floats) -> float:
        if self.is_poisson:
            return float(outcome @ predictor - size @ rate)
        # log(1 + exp(predictor)), from whichever of rate and 1 - rate has kept its digits.
        log_partition = np.maximum(predictor, 0) - np.log(np.maximum(rate, 1 - rate))
        return float(outcome @ predictor - size @ log_partition)


class Estimate(NamedTuple):
    """An array each, by group. NaN stands for no value."""

    value: Floats
    se: Floats
    df: Floats


class Fit(NamedTuple):
    """One concept's estimates. The reference's own ratio and difference mean nothing."""

    rate: Estimate  # its `se` is on the scale of the link
    log_ratio: Estimate
    difference: Estimate
    status: list[Status]


def all_contrasts(of_coefficient: Floats, of_rate: Floats, slopes: Floats, reference: int) -> Floats:
    """Coefficients x (3 x groups): the contrasts of the rates, of the log ratios and of the differences.

    For each group, `of_coefficient` picks its coefficient, and `of_rate` is the gradient of the link of its rate.
    """
    unlinked = of_rate * slopes
    return np.hstack([of_rate, of_coefficient - of_coefficient[:, [reference]], unlinked - unlinked[:, [reference]]])


def as_fit(rates: Floats, coefficients: Floats, se: Floats, df: Floats, status: list[Status], reference: int) -> Fit:
    """`se` and `df` are in the order of `all_contrasts`. A ratio that is not tested gets no numbers."""
    rate_se, ratio_se, difference_se = np.split(se, 3)
    rate_df, ratio_df, difference_df = np.split(df, 3)
    if_tested = np.where([each == Status.TESTED for each in status], 1.0, np.nan)
    finite = np.where(np.isfinite(coefficients), coefficients, np.nan)
    return Fit(
        rate=Estimate(rates, rate_se, rate_df),
        log_ratio=Estimate(*(if_tested * each for each in (finite - finite[reference], ratio_se, ratio_df))),
        difference=Estimate(*(if_tested * each for each in (rates - rates[reference], difference_se, difference_df))),
        status=status,
    )


def judge_rarity(patients: ClusterCells, outcome: Floats, size: Floats, family: Family, reference: int) -> list[Status]:
    """For each group, whether it and the reference have enough patients with a mention, and with a row without."""
    is_rare = patients.count_clusters(outcome) < MIN_PATIENTS_WITH
    if not family.is_poisson:
        is_rare |= patients.count_clusters(size - outcome) < MIN_PATIENTS_WITH
    if is_rare[reference]:
        return [Status.RARE_IN_REFERENCE] * len(is_rare)
    return [Status.RARE_IN_GROUP if each else Status.TESTED for each in is_rare]
