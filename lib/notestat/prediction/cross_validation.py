"""Evaluating models by cross-validation: each patient counts once, as scored by the model fitted without their fold.

The usual intervals take the model as fixed. Here each patient also helped to fit the other folds' models, so the
folds' errors are correlated (Bates, Hastie and Tibshirani 2024). The variance is the usual one for a stable model, and
twice that for a model that has learnt only noise. How far the folds' models disagree says where between it lies.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np
import pandas as pd
from scipy.special import expit

from notestat.metrics.decisions import predictive_value
from notestat.metrics.intervals import Estimate
from notestat.metrics.roc import Placements
from notestat.prediction import evaluation
from notestat.schema import COMPARISON_COLUMNS, Bools, Floats, Ints

# A threshold jumps with single patients, so the saved model's lies as far from a fold's as two folds' lie apart.
_THRESHOLD_VARIANCE_FACTOR = 2


@dataclass(frozen=True)
class FoldPredictions:
    """One model, as fitted without each fold in turn. Every fold has a case and a control."""

    is_case: Bools
    folds: Ints  # from 0
    log_odds: Floats  # (patients, folds): by each fold's model, for its training patients too
    thresholds: Floats  # by fold

    @cached_property
    def held_out(self) -> Floats:
        return self.log_odds[np.arange(len(self.folds)), self.folds]

    def placements(self) -> Placements:
        """Each patient is placed within their own fold, since two folds' log odds are not on one scale."""
        cases = np.empty(self.is_case.sum())
        controls = np.empty((~self.is_case).sum())
        for fold in range(len(self.thresholds)):
            in_fold = self.folds == fold
            of_fold = Placements.of(self.is_case[in_fold], self.held_out[in_fold])
            cases[in_fold[self.is_case]] = of_fold.cases
            controls[in_fold[~self.is_case]] = of_fold.controls
        return Placements(cases, controls)

    def placements_by_model(self) -> Placements:
        """All patients' placements by each fold's model, as (patients, folds)."""
        by_model = [Placements.of(self.is_case, log_odds) for log_odds in self.log_odds.T]
        cases = np.column_stack([each.cases for each in by_model])
        controls = np.column_stack([each.controls for each in by_model])
        return Placements(cases, controls)

    def auc(self) -> Estimate:
        """The mean of the folds' AUCs, weighted by their cases."""
        by_model = self.placements_by_model()
        return self.placements().auc(design_effect(by_model.cases, by_model.controls))

    def by_group(self, values: Floats) -> tuple[Floats, Floats]:
        """The cases' rows of `values`, and the controls'."""
        return values[self.is_case], values[~self.is_case]


def evaluate(predictions: FoldPredictions, threshold: float, prevalence: float | None) -> dict[str, Estimate]:
    """The metrics that `evaluation.metrics_of` gives for one test set. `threshold` is the saved model's."""
    is_case = predictions.is_case
    sample_log_odds = evaluation.for_sample(predictions.held_out, is_case, prevalence)
    squared_errors = (expit(predictions.log_odds) - is_case[:, np.newaxis]) ** 2
    of_errors = design_effect(*predictions.by_group(squared_errors))
    of_log_odds = design_effect(*predictions.by_group(predictions.log_odds))
    return {
        "auc": predictions.auc(),
        "brier": evaluation.brier(is_case, predictions.held_out, prevalence, of_errors),
        "calibration_intercept": evaluation.calibration_intercept(is_case, sample_log_odds, of_log_odds),
        "calibration_slope": evaluation.calibration_slope(is_case, sample_log_odds, of_log_odds),
        "threshold": Estimate(expit(threshold)),
        **evaluate_calls(predictions, prevalence),
    }


def compare(models: dict[str, FoldPredictions]) -> pd.DataFrame:
    """Each model's AUC minus each other's, with its interval and p-value."""
    placements = {name: predictions.placements() for name, predictions in models.items()}
    by_model = {name: predictions.placements_by_model() for name, predictions in models.items()}
    rows = []
    for name, reference in permutations(models, 2):
        of_cases = by_model[name].cases - by_model[reference].cases
        of_controls = by_model[name].controls - by_model[reference].controls
        difference, p_value = placements[name].minus(placements[reference], design_effect(of_cases, of_controls))
        rows.append((name, reference, *difference, p_value, len(models[name].folds)))
    return pd.DataFrame(rows, columns=COMPARISON_COLUMNS)


def design_effect(*groups: Floats) -> float:
    """From 1 to 2: the factor on the usual variance of the groups' means. Each group is (patients, folds' models).

    It is 1 plus the share of the values' variance that is noise of training, by the jackknife over the folds.
    """
    n_folds = groups[0].shape[1]
    between_models = sum(values.var(axis=1, ddof=1).mean() / len(values) for values in groups)
    total = sum(values.var() / len(values) for values in groups)
    if total == 0:
        return 1.0
    return 1 + min(1.0, n_folds * between_models / total)


def evaluate_calls(predictions: FoldPredictions, prevalence: float | None) -> dict[str, Estimate]:
    """The `sensitivity`, `specificity`, `ppv` and `npv`, with each patient called at their own fold's threshold."""
    is_case = predictions.is_case
    is_right = (predictions.log_odds >= predictions.thresholds) == is_case[:, np.newaxis]
    true_positives, n_cases = _effective_counts(is_right[is_case], predictions.folds[is_case])
    true_negatives, n_controls = _effective_counts(is_right[~is_case], predictions.folds[~is_case])
    prior = float(is_case.mean()) if prevalence is None else prevalence
    return {
        "sensitivity": _wilson(true_positives, n_cases),
        "specificity": _wilson(true_negatives, n_controls),
        "ppv": predictive_value(true_positives, n_cases, n_controls - true_negatives, n_controls, prior=prior),
        "npv": predictive_value(true_negatives, n_controls, n_cases - true_positives, n_cases, prior=1 - prior),
    }


def _effective_counts(is_right: Bools, folds: Ints) -> tuple[float, float]:
    """One group's right calls and its size, both scaled to the independent patients that they are worth."""
    n_patients = len(folds)
    n_right = is_right[np.arange(n_patients), folds].sum()
    share = (n_right + 1) / (n_patients + 2)  # never 0 or 1, where the binomial variance would vanish
    binomial_variance = share * (1 - share) / n_patients
    threshold_variance = _THRESHOLD_VARIANCE_FACTOR * is_right.mean(axis=0).var(ddof=1)
    factor = design_effect(is_right.astype(float)) + threshold_variance / binomial_variance
    return n_right / factor, n_patients / factor


def _wilson(hits: float, n: float) -> Estimate:
    from statsmodels.stats.proportion import proportion_confint  # SciPy's takes only whole numbers

    share = hits / n
    low, high = proportion_confint(hits, n, method="wilson")
    return Estimate(share, min(share, max(low, 0)), max(share, min(high, 1)))
