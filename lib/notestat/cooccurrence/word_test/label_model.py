"""The logistic regression of the label on the patients' traits, which no word enters.

Only its fitted chances are used, never its coefficients. So redundant columns do no harm, and nor do columns that
separate some patients from the other group: those patients' chances go to 0 or 1, and they then carry no weight.
"""

import numpy as np
from scipy.special import expit

from notestat.schema import Bools, Floats

# A direction of the design whose singular value is under this share of the largest is taken as redundant.
_RANK_TOLERANCE = 1e-7
_MAX_LOG_ODDS = 30.0
_MAX_STEPS = 100
_MAX_HALVINGS = 30
_DEVIANCE_TOLERANCE = 1e-10


def with_intercept(columns: Floats) -> Floats:
    """A column of ones, and those `columns` that vary, each centred and scaled. Shapes are (patients, columns)."""
    varying = columns[:, np.ptp(columns, axis=0) > 0]
    centred = varying - varying.mean(axis=0)
    return np.column_stack([np.ones(len(columns)), centred / np.abs(centred).max(axis=0)])


def orthonormal_basis(design: Floats, weights: Floats) -> Floats:
    """Columns Z that span the `design`, with Z' diag(weights) Z = I."""
    triangle = np.linalg.qr(design * np.sqrt(weights)[:, None], mode="r")
    _, singular_values, directions = np.linalg.svd(triangle, full_matrices=False)
    is_kept = singular_values > _RANK_TOLERANCE * singular_values[0]
    return design @ (directions[is_kept].T / singular_values[is_kept])


def fit_log_odds(is_case: Bools, columns: Floats, weights: Floats | None = None) -> Floats:
    """Each patient's fitted log odds of being a case, by maximum likelihood on `columns` and an intercept."""
    weights = np.ones(len(is_case)) if weights is None else weights / weights.mean()
    basis = orthonormal_basis(with_intercept(columns), weights)
    signs = np.where(is_case, 1.0, -1.0)

    def deviance_at(log_odds: Floats) -> float:
        return 2 * float(weights @ np.logaddexp(0, -signs * log_odds))

    log_odds = np.full(len(is_case), np.log(weights[is_case].sum() / weights[~is_case].sum()))
    deviance = deviance_at(log_odds)
    for _ in range(_MAX_STEPS):
        gradient = basis.T @ (weights * signs * expit(-signs * log_odds))
        curvatures = weights * expit(log_odds) * expit(-log_odds)
        hessian = basis.T @ (basis * curvatures[:, None])
        step = basis @ np.linalg.lstsq(hessian, gradient)[0]
        for _ in range(_MAX_HALVINGS):
            new_deviance = deviance_at(log_odds + step)
            if new_deviance <= deviance + _DEVIANCE_TOLERANCE:
                break
            step /= 2
        else:
            break
        log_odds += step
        gain = deviance - new_deviance
        deviance = new_deviance
        if gain < _DEVIANCE_TOLERANCE:
            break
    return np.clip(log_odds, -_MAX_LOG_ODDS, _MAX_LOG_ODDS)


def overlap(log_odds: Floats) -> float:
    """The sum of mu (1 - mu). The variance of a score is in proportion to it, and it is 0 where groups are apart."""
    return float(expit(log_odds) @ expit(-log_odds))
