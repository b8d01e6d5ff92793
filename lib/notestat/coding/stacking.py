"""Weighing several sources of log odds on validation data, by one logistic regression for all codes."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from notestat.schema import Bools, Floats, Singles

_MAX_CELLS = 3_000_000  # of records by codes: plenty for a handful of weights


def sample_records(n_records: int, n_codes: int) -> slice:
    """Evenly spaced records, as many as a fit needs."""
    return slice(None, None, 1 + n_records * n_codes // _MAX_CELLS)


def fit_weights(features: Floats, truth: Bools, prior: Floats, is_positive: Bools) -> Floats:
    """The weights of `features`, (cells, weights), under a standard normal prior around `prior`.

    The prior decides what few validation records cannot. The weights that are marked `is_positive` stay at 0 or more.
    """

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        log_odds = features @ weights
        from_prior = weights - prior
        loss = (np.logaddexp(0, log_odds) - truth * log_odds).sum() + from_prior @ from_prior / 2
        return loss, (expit(log_odds) - truth) @ features + from_prior

    bounds = [(0 if positive else None, None) for positive in is_positive]
    return minimize(loss_and_gradient, prior, jac=True, method="L-BFGS-B", bounds=bounds).x


def fit_ensemble(linear: Singles, network: Singles, truth: Bools) -> dict[str, float]:
    """The weight of each member's log odds, and the `shift` of their sum. All three are (validation records, codes)."""
    rows = sample_records(*truth.shape)
    features = np.column_stack([linear[rows].ravel(), network[rows].ravel(), np.ones(truth[rows].size)])
    weights = fit_weights(features, truth[rows].ravel(), np.array([0.5, 0.5, 0]), np.array([True, True, False]))
    return dict(zip(("linear", "network", "shift"), weights.tolist(), strict=True))


def mixed(linear: Singles, network: Singles, weights: dict[str, float]) -> Singles:
    log_odds = weights["linear"] * linear + weights["network"] * network + weights["shift"]
    return log_odds.astype(np.float32)
