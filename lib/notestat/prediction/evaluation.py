"""Evaluating the models' log odds against the labels."""

import math
from itertools import permutations

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit

from notestat.metrics.decisions import evaluate_calls
from notestat.metrics.intervals import Estimate, normal
from notestat.metrics.roc import Placements
from notestat.prediction.logistic import fit_logistic
from notestat.prediction.model import Model
from notestat.schema import COMPARISON_COLUMNS, Bools, Floats

_SATURATED_LOG_ODDS = 40  # beyond this, a probability is 0 or 1 to the last digit


def evaluate(model: Model, log_odds: pd.DataFrame, is_case: Bools, prevalence: float | None) -> pd.DataFrame:
    """A row for each `model` and `metric`, with its `value`, `ci_low`, `ci_high` and `n`.

    With `prevalence`, the patients were sampled by label from a population with that share of cases.
    """
    by_model = {}
    for name in log_odds:
        by_model[name] = metrics_of(is_case, log_odds[name].to_numpy(), model.regressions[name].threshold, prevalence)
    return as_table(by_model, len(is_case))


def as_table(by_model: dict[str, dict[str, Estimate]], n_patients: int) -> pd.DataFrame:
    """`evaluate`'s table, from each model's metrics."""
    rows = []
    for name, metrics in by_model.items():
        for metric, estimate in metrics.items():
            rows.append({"model": name, "metric": metric, **estimate._asdict()})
    return pd.DataFrame(rows).assign(n=n_patients)


def compare(log_odds: pd.DataFrame, is_case: Bools) -> pd.DataFrame:
    """Each model's AUC minus each other's, with DeLong's interval and p-value."""
    placements = {name: Placements.of(is_case, log_odds[name].to_numpy()) for name in log_odds}
    rows = []
    for name, reference in permutations(placements, 2):
        difference, p_value = placements[name].minus(placements[reference])
        rows.append((name, reference, difference.value, difference.ci_low, difference.ci_high, p_value, len(is_case)))
    return pd.DataFrame(rows, columns=COMPARISON_COLUMNS)


def for_sample(log_odds: Floats, is_case: Bools, prevalence: float | None) -> Floats:
    """Log odds for a population, moved to the share of cases that this sample has."""
    if prevalence is None:
        return log_odds
    return log_odds + logit(is_case.mean()) - logit(prevalence)


def metrics_of(is_case: Bools, log_odds: Floats, threshold: float, prevalence: float | None) -> dict[str, Estimate]:
    sample_log_odds = for_sample(log_odds, is_case, prevalence)
    return {
        "auc": Placements.of(is_case, log_odds).auc(),
        "brier": brier(is_case, log_odds, prevalence),
        "calibration_intercept": calibration_intercept(is_case, sample_log_odds),
        "calibration_slope": calibration_slope(is_case, sample_log_odds),
        "threshold": Estimate(expit(threshold)),
        **evaluate_calls(is_case, log_odds >= threshold, prevalence),
    }


def brier(is_case: Bools, log_odds: Floats, prevalence: float | None, design_effect: float = 1) -> Estimate:
    """The mean squared error of the probabilities. With `prevalence`, cases and controls are weighted to it."""
    squared_errors = (expit(log_odds) - is_case) ** 2
    if prevalence is None:
        strata = [(1.0, squared_errors)]
    else:
        strata = [(prevalence, squared_errors[is_case]), (1 - prevalence, squared_errors[~is_case])]
    mean = sum(share * errors.mean() for share, errors in strata)
    variance = sum(share**2 * errors.var(ddof=1) / len(errors) for share, errors in strata)
    estimate = normal(mean, math.sqrt(design_effect * variance))
    return Estimate(*np.clip(estimate, 0, 1))


def calibration_intercept(is_case: Bools, log_odds: Floats, design_effect: float = 1) -> Estimate:
    """The shift of the log odds at which as many cases are expected as there are. It is ideally 0."""

    def excess_of_expected_cases(shift: float) -> float:
        return expit(log_odds + shift).sum() - is_case.sum()

    max_shift = np.abs(log_odds).max() + _SATURATED_LOG_ODDS
    intercept = brentq(excess_of_expected_cases, -max_shift, max_shift)
    information = (expit(log_odds + intercept) * expit(-log_odds - intercept)).sum()
    if information == 0:
        return Estimate()
    return normal(intercept, math.sqrt(design_effect / information))


def calibration_slope(is_case: Bools, log_odds: Floats, design_effect: float = 1) -> Estimate:
    """The coefficient of the log odds in a logistic regression of the labels on them. It is ideally 1."""
    fit = fit_logistic(pd.DataFrame({"slope": log_odds}), is_case)
    # Under separation no slope is the best, and a constant has none.
    if fit.is_penalised or fit.constant:
        return Estimate()
    slope = fit.terms.loc["slope"]
    return normal(slope.coefficient, slope.se * math.sqrt(design_effect))
