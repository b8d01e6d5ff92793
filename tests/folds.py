"""Cross-validation of a small learner on normal features, for which the final model's true metrics are known."""

import numpy as np
from scipy.special import ndtr

from notestat.prediction.cross_validation import FoldPredictions

N_FOLDS = 5


def simulate_folds(rng, n_cases, n_controls, n_features, effect):
    """The folds' predictions, and the true `auc`, `sensitivity` and `specificity` of the model of all patients.

    Only the first feature differs between the groups, by `effect` standard deviations.
    """
    is_case = np.arange(n_cases + n_controls) < n_cases
    features = rng.standard_normal((len(is_case), n_features))
    features[is_case, 0] += effect
    folds = _deal(is_case)
    log_odds = np.empty((len(is_case), N_FOLDS))
    thresholds = np.empty(N_FOLDS)
    for fold in range(N_FOLDS):
        training = folds != fold
        weights, thresholds[fold], log_odds[training, fold] = _learn(features[training], is_case[training])
        log_odds[~training, fold] = features[~training] @ weights

    weights, threshold, _ = _learn(features, is_case)
    shift = weights[0] * effect
    truth = {"auc": ndtr(shift / 2**0.5), "sensitivity": ndtr(shift - threshold), "specificity": ndtr(threshold)}
    return FoldPredictions(is_case, folds, log_odds, thresholds), truth


def _deal(is_case):
    return np.append(np.arange(is_case.sum()), np.arange((~is_case).sum())) % N_FOLDS


def _direction(features, is_case):
    difference = features[is_case].mean(axis=0) - features[~is_case].mean(axis=0)
    return difference / np.linalg.norm(difference)


def _learn(features, is_case):
    """The weights, Youden's threshold and the training scores. As in `predict`, many features are cross-fitted."""
    weights = _direction(features, is_case)
    scores = features @ weights
    if features.shape[1] > 10:
        folds = _deal(is_case)
        for fold in range(N_FOLDS):
            scores[folds == fold] = features[folds == fold] @ _direction(
                features[folds != fold], is_case[folds != fold]
            )
    order = np.argsort(-scores)
    youden = np.cumsum(is_case[order]) / is_case.sum() - np.cumsum(~is_case[order]) / (~is_case).sum()
    best = youden[:-1].argmax()
    return weights, scores[order[best : best + 2]].mean(), scores
