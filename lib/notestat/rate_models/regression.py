"""The maximum of the likelihood, and the levels at which it is reached only in the limit."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from notestat.rate_models.contrasts import Family
from notestat.rate_models.design import Design, generalised_inverse, independent_columns
from notestat.schema import Bools, Floats

_MAX_STEPS = 100
_MAX_STEP = 4.0  # in a coefficient. From a low rate, Newton's step to a high one goes much too far
# The decrement is the step's squared length, in standard errors.
_CONVERGED_DECREMENT = 1e-17
_CONVERGED_STEP = 1e-5
# Under separation the decrement vanishes, while the coefficients go on growing.
_FLAT_DECREMENT = 1e-10
_DIVERGING_STEP = 0.05
_ROUNDING = 1e-10  # of a log likelihood


@dataclass(frozen=True)
class Limits:
    """The groups and levels in which no row has a mention, or every row has one."""

    is_fitted: Bools  # by row: it is in none of them
    prediction: Floats  # by row: 0 or 1 if a level of one of its covariates is among them, and otherwise NaN


def find_limits(design: Design, matrix: sparse.csr_array, outcome: Floats, size: Floats, family: Family) -> Limits:
    """Dropping some rows can leave another level with one outcome only, so it goes on until none is left."""
    is_fitted = np.ones(len(size), bool)
    prediction = np.full(len(size), np.nan)
    while True:
        outcomes = (outcome * is_fitted) @ matrix
        sizes = (size * is_fitted) @ matrix
        has_rows = design.is_level & (sizes > 0)
        at_limit = {0: has_rows & (outcomes == 0), 1: has_rows & family.is_full(outcomes, sizes)}
        if not (at_limit[0] | at_limit[1]).any():
            return Limits(is_fitted, prediction)
        for limit, columns in at_limit.items():
            is_fitted &= matrix @ columns == 0
            has_level = matrix @ (columns & (design.term > 0)) > 0
            prediction[has_level & np.isnan(prediction)] = limit


@dataclass(frozen=True)
class Solution:
    coefficients: Floats  # 0 for a column that is not used
    weights: Floats
    residuals: Floats
    information: Floats
    inverse: Floats


def maximise_likelihood(
    design: Design, matrix: sparse.csr_array, outcome: Floats, size: Floats, family: Family
) -> Solution | None:
    """By Newton's method, from the crude fit. None if there is no finite maximum. A row of size 0 does not count."""
    coefficients = _crude_coefficients(design, matrix, outcome, size, family)
    step = np.zeros(design.n_columns)
    min_height = -np.inf
    is_used = None
    for _ in range(_MAX_STEPS):
        predictor = matrix @ (coefficients + step)
        rate = family.rate(predictor)
        height = family.log_likelihood(predictor, rate, outcome, size)
        if not height >= min_height:
            step /= 2
            continue
        coefficients = coefficients + step
        min_height = height - _ROUNDING * abs(height)

        weights = size * family.variance(rate)
        residuals = outcome - size * rate
        information = design.information(weights)
        is_independent = independent_columns(information)
        is_used = is_independent if is_used is None else is_used
        if (is_used & ~is_independent).any():  # the rows that told that column apart have lost their weight
            return None
        inverse = generalised_inverse(information, is_used)
        score = residuals @ matrix
        step = inverse @ score

        longest = np.abs(step).max()
        if score @ step < _CONVERGED_DECREMENT and longest < _CONVERGED_STEP:
            return Solution(coefficients, weights, residuals, information, inverse)
        if score @ step < _FLAT_DECREMENT and longest > _DIVERGING_STEP:
            return None
        step *= min(1, _MAX_STEP / longest)
    return None


def _crude_coefficients(
    design: Design, matrix: sparse.csr_array, outcome: Floats, size: Floats, family: Family
) -> Floats:
    sizes = size @ matrix
    has_rate = (design.term == 0) & (sizes > 0)
    coefficients = np.zeros(design.n_columns)
    coefficients[has_rate] = family.link((outcome @ matrix)[has_rate] / sizes[has_rate])
    return coefficients
