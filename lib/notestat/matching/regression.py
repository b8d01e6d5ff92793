"""From measures to people's scores: a straight line for one measure, and a ridge regression for the blend."""

import numpy as np

from notestat.schema import Floats
from notestat.store.model_folder import Arrays

_PENALTIES = 10.0 ** np.arange(-1, 4.5, 0.5)


def fit_line(measure: Floats, scores: Floats) -> Floats:
    """A slope and an intercept. The slope is positive, so the line changes no correlation."""
    slope = max(np.cov(measure, scores, ddof=0)[0, 1] / (measure.var() or 1), 1e-6)
    return np.array([slope, scores.mean() - slope * measure.mean()])


def fit_blend(training: tuple[Floats, Floats], validation: tuple[Floats, Floats]) -> Arrays:
    """On the features and their products in pairs. The validation pairs choose the penalty."""
    features, scores = training
    scaling = {"low": features.min(axis=0), "high": features.max(axis=0), "mean": features.mean(axis=0)}
    scaling |= {"scale": features.std(axis=0) + 1e-3, "range": np.array([scores.min(), scores.max()])}
    terms = _terms(scaling, features)
    centred = terms - terms.mean(axis=0)
    gram, moments = centred.T @ centred, centred.T @ scores
    # The products are held back more than the features.
    penalties = np.diag(np.where(np.arange(len(gram)) < features.shape[1], 0.1, 1))
    fits = []
    for penalty in _PENALTIES:
        slopes = np.linalg.solve(gram + penalty * penalties, moments)
        fits.append(scaling | {"slopes": slopes, "intercept": scores.mean() - terms.mean(axis=0) @ slopes})
    return min(fits, key=lambda fit: ((blend(fit, validation[0]) - validation[1]) ** 2).mean())


def blend(fit: Arrays, features: Floats) -> Floats:
    return np.clip(_terms(fit, features) @ fit["slopes"] + fit["intercept"], *fit["range"])


def _terms(scaling: Arrays, features: Floats) -> Floats:
    """Held to the training range, outside which a quadratic runs wild."""
    standard = (features.clip(scaling["low"], scaling["high"]) - scaling["mean"]) / scaling["scale"]
    first, second = np.triu_indices(standard.shape[1])
    return np.hstack([standard, standard[:, first] * standard[:, second]])
