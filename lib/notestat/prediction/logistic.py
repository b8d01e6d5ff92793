"""Logistic regression that notices what statsmodels lets pass: constant and redundant terms, and separation."""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit

from notestat.schema import Bools, Floats

INTERCEPT = "intercept"

_CONSTANT_SPREAD = 1e-9  # a spread this small beside the values is rounding
_REDUNDANT_VARIANCE = 1e-7  # the share of a term's variance that earlier terms leave unexplained
_NOTABLE_SLOPE = 1e-3  # of a redundant term on an earlier one, both standardised
# Near separation the likelihood is almost flat. An AUC of 0.999 makes an SE about 20 times what no effect would.
_MAX_SE_INFLATION = 50
_MAX_FIRTH_STEPS = 1000
_CONVERGED_STEP = 1e-9


@dataclass(frozen=True)
class Fit:
    terms: pd.DataFrame  # `coefficient` and `se` by term, the intercept first
    is_penalised: bool
    constant: list[str]
    redundant: dict[str, list[str]]  # each with the earlier terms that it follows from


class _Solution(NamedTuple):
    coefficients: Floats
    covariance: Floats


def fit_logistic(terms: pd.DataFrame, is_case: Bools) -> Fit:
    """The fit by maximum likelihood, or with Firth's penalty where the terms separate the groups, or nearly do.

    `terms` has a row a patient. Constant and redundant terms are left out, and named in the result.
    """
    constant = [name for name in terms if is_constant(terms[name])]
    terms = terms.drop(columns=constant).astype(float)
    # The all-pairs scores differ in their third digit, and a birth year is in the thousands.
    centre = terms.mean()
    scale = terms.std(ddof=0)
    standardised = (terms - centre) / scale
    redundant = find_redundant(standardised)
    kept = [name for name in terms if name not in redundant]

    design = np.column_stack([np.ones(len(terms)), standardised[kept]])
    outcome = is_case.astype(float)
    unpenalised = _maximum_likelihood(design, outcome)
    solution = _firth(design, outcome) if unpenalised is None else unpenalised
    table = _in_original_units(solution, centre[kept], scale[kept])
    return Fit(table, is_penalised=unpenalised is None, constant=constant, redundant=redundant)


def is_constant(values: pd.Series) -> bool:
    return bool(np.ptp(values) <= _CONSTANT_SPREAD * values.abs().max())


def find_redundant(standardised: pd.DataFrame) -> dict[str, list[str]]:
    """The terms that are linear in earlier ones, each with those terms."""
    correlations = standardised.T @ standardised / len(standardised)
    kept: list[str] = []
    redundant = {}
    for name in standardised:
        among_kept = correlations.loc[kept, kept].to_numpy(float)
        with_kept = correlations.loc[kept, name].to_numpy(float)
        slopes = np.linalg.solve(among_kept, with_kept)
        unexplained = 1 - slopes @ with_kept
        if unexplained < _REDUNDANT_VARIANCE:
            redundant[name] = [other for other, slope in zip(kept, slopes, strict=True) if abs(slope) > _NOTABLE_SLOPE]
        else:
            kept.append(name)
    return redundant


def _in_original_units(solution: _Solution, centre: pd.Series, scale: pd.Series) -> pd.DataFrame:
    """Each term's `coefficient` and `se`, from a solution for the standardised terms."""
    transform = np.diag(np.append(1, 1 / scale))
    transform[0, 1:] = -centre / scale
    coefficients = transform @ solution.coefficients
    covariance = transform @ solution.covariance @ transform.T
    se = np.sqrt(np.diag(covariance))
    return pd.DataFrame({"coefficient": coefficients, "se": se}, index=[INTERCEPT, *centre.index])


def _maximum_likelihood(design: Floats, outcome: Floats) -> _Solution | None:
    """statsmodels' solution, or None under separation."""
    from statsmodels.discrete.discrete_model import Logit  # seconds to import, and a saved model needs none of it

    try:
        with warnings.catch_warnings(action="ignore"):
            fit = Logit(outcome, design).fit(method="newton", maxiter=30, disp=False)
            covariance = fit.cov_params()
    except (np.linalg.LinAlgError, ValueError):
        return None
    covariance_with_no_effect = np.linalg.inv(design.T @ design * outcome.var())
    variance_inflation = np.diag(covariance) / np.diag(covariance_with_no_effect)
    is_plausible = (variance_inflation > 0) & (variance_inflation < _MAX_SE_INFLATION**2)
    if not fit.mle_retvals["converged"] or not is_plausible.all():
        return None
    return _Solution(fit.params, covariance)


def _firth(design: Floats, outcome: Floats) -> _Solution:
    """The maximum of log L + log det(information) / 2 (Firth 1993), which is finite under separation."""
    coefficients = np.zeros(design.shape[1])
    for _ in range(_MAX_FIRTH_STEPS):
        step = _firth_step(design, outcome, coefficients)
        height = _penalised_log_likelihood(design, outcome, coefficients)
        min_height = height - 1e-12 * abs(height)  # allows for rounding
        while _penalised_log_likelihood(design, outcome, coefficients + step) < min_height:
            step /= 2
        coefficients += step
        if np.abs(step).max() < _CONVERGED_STEP:
            break
    covariance = np.linalg.inv(_information(design, coefficients)).astype(float)
    return _Solution(coefficients, covariance)


def _firth_step(design: Floats, outcome: Floats, coefficients: Floats) -> Floats:
    """Newton's step for data in which each patient counts 1 + leverage times. The plain step can circle for ever."""
    probability = expit(design @ coefficients)
    variance = probability * (1 - probability)
    covariance = np.linalg.inv(_information(design, coefficients))
    leverage = variance * ((design @ covariance) * design).sum(axis=1)
    gradient = design.T @ (outcome - probability + leverage * (0.5 - probability))
    curvature = (design.T * (variance * (1 + leverage))) @ design
    return np.linalg.solve(curvature, gradient).astype(float)


def _penalised_log_likelihood(design: Floats, outcome: Floats, coefficients: Floats) -> float:
    sign, log_determinant = np.linalg.slogdet(_information(design, coefficients))
    if not sign > 0:
        return -np.inf
    log_odds_of_outcome = (2 * outcome - 1) * (design @ coefficients)
    return log_expit(log_odds_of_outcome).sum() + log_determinant / 2


def _information(design: Floats, coefficients: Floats) -> Floats:
    log_odds = design @ coefficients
    variance = expit(log_odds) * expit(-log_odds)
    return (design.T * variance) @ design
