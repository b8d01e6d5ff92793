"""Sensitivity, specificity and predictive values: how right it is to call some patients cases."""

import math

from scipy.special import expit, logit

from notestat.metrics.intervals import Estimate, normal, wilson
from notestat.schema import Bools


def evaluate_calls(is_case: Bools, called: Bools, prevalence: float | None = None) -> dict[str, Estimate]:
    """The `sensitivity`, `specificity`, `ppv` and `npv` of calling the patients in `called` cases.

    Predictive values are the sample's, or, with `prevalence`, those in a population with that share of cases.
    """
    true_positives = int((is_case & called).sum())
    false_negatives = int((is_case & ~called).sum())
    false_positives = int((~is_case & called).sum())
    true_negatives = int((~is_case & ~called).sum())
    n_cases = true_positives + false_negatives
    n_controls = true_negatives + false_positives

    if prevalence is None:
        ppv = wilson(true_positives, true_positives + false_positives)
        npv = wilson(true_negatives, true_negatives + false_negatives)
    else:
        ppv = predictive_value(true_positives, n_cases, false_positives, n_controls, prior=prevalence)
        npv = predictive_value(true_negatives, n_controls, false_negatives, n_cases, prior=1 - prevalence)
    return {
        "sensitivity": wilson(true_positives, n_cases),
        "specificity": wilson(true_negatives, n_controls),
        "ppv": ppv,
        "npv": npv,
    }


def predictive_value(n_right: float, n_group: float, n_wrong: float, n_others: float, *, prior: float) -> Estimate:
    """The chance, by Bayes' rule, that a patient who is called a member of a group is one.

    The call was made for `n_right` of the `n_group` members, and for `n_wrong` of the `n_others`. The interval is that
    of the log likelihood ratio.
    """
    if n_right + n_wrong == 0:
        return Estimate()
    rightly_called = prior * n_right / n_group
    wrongly_called = (1 - prior) * n_wrong / n_others
    value = rightly_called / (rightly_called + wrongly_called)

    # A half is added to each cell, so that none is empty.
    likelihood_ratio = (n_right + 0.5) / (n_group + 1) * (n_others + 1) / (n_wrong + 0.5)
    variance = 1 / (n_right + 0.5) - 1 / (n_group + 1) + 1 / (n_wrong + 0.5) - 1 / (n_others + 1)
    log_odds = normal(logit(prior) + math.log(likelihood_ratio), math.sqrt(variance))
    return Estimate(value, min(value, expit(log_odds.ci_low)), max(value, expit(log_odds.ci_high)))
