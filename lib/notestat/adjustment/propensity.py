"""Each patient's chance of each group given the covariates, and the overlap weights that follow (Li and Li 2019).

A patient's `group` is a number from 0, and every group has a patient.
"""

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve, solve_triangular
from scipy.special import logsumexp

from notestat.schema import Floats, Ints

# Where there is a maximum, Newton's method is there in about 10 steps. Under separation every step adds about 1 to
# some log odds, and past 36 the probabilities would round to 0 and 1, which looks like convergence.
_MAX_STEPS = 30
_MAX_HALVINGS = 30
_CONVERGED_STEP = 1e-8
_CELLS_A_CHUNK = 4_000_000
_MIN_WEIGHT = 1e-9  # of a mean of 1: a pair that only such patients wrote must still have a finite PMI


def fit_log_propensities(terms: Floats, group: Ints) -> Floats | None:
    """log e, (patients, groups), from an unpenalised multinomial logistic regression. None under separation.

    `terms` is (patients, terms), with no intercept, and none that is constant or redundant. For two groups this is
    the ordinary logistic regression.
    """
    design = _orthonormal_design(terms)
    sizes = np.bincount(group)
    coefficients = np.zeros((design.shape[1], len(sizes) - 1))  # of each group against the first
    coefficients[0] = np.log(sizes[1:] / sizes[0])
    log_e = _log_probabilities(design, coefficients)

    for _ in range(_MAX_STEPS):
        try:
            step = _newton_step(design, group, log_e)
        except LinAlgError:
            return None
        is_last = np.abs(step).max() < _CONVERGED_STEP
        height = _own(log_e, group).sum()
        min_height = height - 1e-12 * abs(height)  # allows for rounding
        for _ in range(_MAX_HALVINGS):
            log_e = _log_probabilities(design, coefficients + step)
            if _own(log_e, group).sum() >= min_height:
                break
            step /= 2
        else:
            return None
        coefficients += step
        if is_last:
            return log_e
    return None


def overlap_weights(log_e: Floats, group: Ints) -> Floats:
    """Each patient's (1 / e_g) / sum_j (1 / e_j), scaled to a mean of 1 in each group, which changes no PMI."""
    weights = np.exp(-_own(log_e, group) - logsumexp(-log_e, axis=1))
    group_means = np.bincount(group, weights) / np.bincount(group)
    return np.maximum(weights / group_means[group], _MIN_WEIGHT)


def effective_sizes(weights: Floats, group: Ints) -> Floats:
    """For each group, the number of unweighted patients who would give a mean as precisely (Kish's)."""
    return np.bincount(group, weights) ** 2 / np.bincount(group, weights**2)


def overlap(log_e: Floats, group: Ints) -> float:
    """How far the groups overlap: 1 where the covariates say nothing of the group, and 0 where they give it away.

    It is the mean of 1 / sum_j (1 / e_j), over what that would be with no covariates.
    """
    shares = np.bincount(group) / len(group)
    return float(np.exp(-logsumexp(-log_e, axis=1)).mean() * (1 / shares).sum())


def _orthonormal_design(terms: Floats) -> Floats:
    """An intercept and uncorrelated terms of variance 1, which give the same fit whatever the terms' units."""
    standardised = (terms - terms.mean(axis=0)) / terms.std(axis=0)
    root = np.linalg.cholesky(standardised.T @ standardised / len(terms))
    uncorrelated = solve_triangular(root, standardised.T, lower=True, overwrite_b=True).T
    return np.column_stack([np.ones(len(terms)), uncorrelated])


def _log_probabilities(design: Floats, coefficients: Floats) -> Floats:
    log_odds = np.column_stack([np.zeros(len(design)), design @ coefficients])
    return log_odds - logsumexp(log_odds, axis=1, keepdims=True)


def _own(by_group: Floats, group: Ints) -> Floats:
    """Each patient's value for their own group."""
    return by_group[np.arange(len(group)), group]


def _newton_step(design: Floats, group: Ints, log_e: Floats) -> Floats:
    e = np.exp(log_e[:, 1:])
    is_member = group[:, None] == np.arange(1, log_e.shape[1])
    gradient = (is_member - e).T @ design  # (groups but the first, terms)
    step = cho_solve(cho_factor(_information(design, e)), gradient.ravel())
    return step.reshape(gradient.shape).T


def _information(design: Floats, e: Floats) -> Floats:
    """The block for the groups g and h is X' diag(e_g [g = h] - e_g e_h) X. Rows go by chunks, to bound the memory."""
    n_terms = design.shape[1]
    n_coefficients = e.shape[1] * n_terms
    information = np.zeros((n_coefficients, n_coefficients))
    rows_a_chunk = _CELLS_A_CHUNK // n_coefficients
    for start in range(0, len(design), rows_a_chunk):
        rows = design[start : start + rows_a_chunk]
        products = (e[start : start + rows_a_chunk, :, None] * rows[:, None, :]).reshape(len(rows), -1)
        information -= products.T @ products
        diagonal_blocks = products.T @ rows
        for first in range(0, n_coefficients, n_terms):
            block = slice(first, first + n_terms)
            information[block, block] += diagonal_blocks[block]
    return information
