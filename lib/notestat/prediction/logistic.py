"""Logistic regression that notices what statsmodels lets pass: constant and redundant terms, and separation."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit

from notestat.schema import Bools, Floats

INTERCEPT = "intercept"

_CONSTANT = 1e-9  # a spread this small beside the values is rounding
_REDUNDANT = 1e-7  # the share of a term's variance that earlier terms leave unexplained
# Near separation the likelihood is almost flat. An AUC of 0.999 makes an SE about 20 times what no effect would.
_INFLATED = 50


@dataclass(frozen=True)
class Fit:
    terms: pd.DataFrame  # `coefficient` and `se` by term, the intercept first
    is_penalised: bool
    constant: list[str]
    redundant: dict[str, list[str]]  # each with the earlier terms that it follows from


def fit_logistic(terms: pd.DataFrame, is_case: Bools) -> Fit:
    """By maximum likelihood, or with Firth's penalty where the terms separate the groups, or nearly do."""
    constant = [name for name in terms if np.ptp(terms[name]) <= _CONSTANT * terms[name].abs().max()]
    terms = terms.drop(columns=constant).astype(float)
    # The all-pairs scores differ in their third digit, and a birth year is in the thousands.
    centre, scale = terms.mean(), terms.std(ddof=0)
    standard = (terms - centre) / scale
    redundant = _find_redundant(standard)
    names = [name for name in terms if name not in redundant]
    design, y = np.column_stack([np.ones(len(terms)), standard[names]]), is_case.astype(float)

    plain = _maximum_likelihood(design, y)
    coefficients, covariance = plain or _firth(design, y)
    to_own_units = np.diag(np.append(1, 1 / scale[names]))
    to_own_units[0, 1:] = -centre[names] / scale[names]
    se = np.sqrt(np.diag(to_own_units @ covariance @ to_own_units.T))
    table = pd.DataFrame({"coefficient": to_own_units @ coefficients, "se": se}, index=[INTERCEPT, *names])
    return Fit(table, plain is None, constant, redundant)


def _find_redundant(standard: pd.DataFrame) -> dict[str, list[str]]:
    products = standard.T @ standard / len(standard)
    kept: list[str] = []
    redundant = {}
    for name in standard:
        slopes = np.linalg.solve(products.loc[kept, kept].to_numpy(float), products.loc[kept, name].to_numpy(float))
        if 1 - slopes @ products.loc[kept, name] < _REDUNDANT:
            redundant[name] = [other for other, slope in zip(kept, slopes, strict=True) if abs(slope) > 1e-3]
        else:
            kept.append(name)
    return redundant


def _maximum_likelihood(design: Floats, y: Floats) -> tuple[Floats, Floats] | None:
    """The coefficients and their covariance, or None under separation."""
    from statsmodels.discrete.discrete_model import Logit  # seconds to import, and a saved model needs none of it

    try:
        with warnings.catch_warnings(action="ignore"):
            fit = Logit(y, design).fit(method="newton", maxiter=30, disp=False)
            covariance = fit.cov_params()
    except (np.linalg.LinAlgError, ValueError):
        return None
    inflation = np.diag(covariance) / np.diag(np.linalg.inv(design.T @ design * y.var()))
    is_sound = fit.mle_retvals["converged"] and ((inflation > 0) & (inflation < _INFLATED**2)).all()
    return (fit.params, covariance) if is_sound else None


def _firth(design: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Maximises log L + log det(information) / 2 (Firth 1993), which is finite under separation."""

    def information(beta: Floats) -> Floats:
        eta = design @ beta
        return (design.T * (expit(eta) * expit(-eta))) @ design

    def objective(beta: Floats) -> float:
        sign, log_det = np.linalg.slogdet(information(beta))
        return log_expit((2 * y - 1) * (design @ beta)).sum() + log_det / 2 if sign > 0 else -np.inf

    beta = np.zeros(design.shape[1])
    for _ in range(1000):
        p, covariance = expit(design @ beta), np.linalg.inv(information(beta))
        leverage = p * (1 - p) * ((design @ covariance) * design).sum(axis=1)
        # The step of a fit to data in which each patient counts 1 + leverage times. The plain one can circle for ever.
        curvature = (design.T * (p * (1 - p) * (1 + leverage))) @ design
        step, height = np.linalg.solve(curvature, design.T @ (y - p + leverage * (0.5 - p))), objective(beta)
        while objective(beta + step) < height - 1e-12 * abs(height):
            step /= 2
        beta += step
        if np.abs(step).max() < 1e-9:
            break
    return beta, np.linalg.inv(information(beta)).astype(float)
