"""From features to people's scores: a straight line for one feature, and a ridge regression for the blend."""

import numpy as np

from notestat.schema import Floats
from notestat.store.model_folder import Arrays

_PENALTIES = 10.0 ** np.arange(-1, 4.5, 0.5)
_LINEAR_PENALTY_SHARE = 0.1  # the features are held back less than their products
_MIN_SLOPE = 1e-6


def fit_line(feature: Floats, scores: Floats) -> Floats:
    """A slope and an intercept, by least squares. The slope is kept positive, so the line changes no correlation."""
    covariance = np.cov(feature, scores, ddof=0)[0, 1]
    variance = feature.var() or 1
    slope = max(covariance / variance, _MIN_SLOPE)
    return np.array([slope, scores.mean() - slope * feature.mean()])


def fit_blend(features: Floats, scores: Floats, validation_features: Floats, validation_scores: Floats) -> Arrays:
    """The weights of a ridge regression on the features and their products. The validation pairs choose the penalty."""
    scaling = {
        "low": features.min(axis=0),
        "high": features.max(axis=0),
        "mean": features.mean(axis=0),
        "scale": features.std(axis=0) + 1e-3,
        "range": np.array([scores.min(), scores.max()]),
    }
    terms = _quadratic_terms(scaling, features)
    term_means = terms.mean(axis=0)
    centred = terms - term_means
    gram = centred.T @ centred
    moments = centred.T @ scores
    is_linear = np.arange(len(gram)) < features.shape[1]
    penalty_shares = np.diag(np.where(is_linear, _LINEAR_PENALTY_SHARE, 1))

    def fit_with(penalty: float) -> Arrays:
        slopes = np.linalg.solve(gram + penalty * penalty_shares, moments)
        return scaling | {"slopes": slopes, "intercept": scores.mean() - term_means @ slopes}

    def validation_error(weights: Arrays) -> float:
        return ((blend(weights, validation_features) - validation_scores) ** 2).mean()

    return min(map(fit_with, _PENALTIES), key=validation_error)


def blend(weights: Arrays, features: Floats) -> Floats:
    """Each pair's predicted score, within the range of the training scores."""
    lowest, highest = weights["range"]
    predicted = _quadratic_terms(weights, features) @ weights["slopes"] + weights["intercept"]
    return np.clip(predicted, lowest, highest)


def _quadratic_terms(scaling: Arrays, features: Floats) -> Floats:
    """The standardised features, and their products in pairs."""
    # Outside the training range, a quadratic runs wild.
    within_range = features.clip(scaling["low"], scaling["high"])
    standardised = (within_range - scaling["mean"]) / scaling["scale"]
    first, second = np.triu_indices(standardised.shape[1])
    return np.hstack([standardised, standardised[:, first] * standardised[:, second]])
