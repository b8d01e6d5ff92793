"""How right it is to call some patients cases."""

import math

from scipy.special import expit, logit

from notestat.metrics.intervals import Estimate, Z, wilson
from notestat.schema import Bools


def evaluate_calls(is_case: Bools, called: Bools, prevalence: float | None = None) -> dict[str, Estimate]:
    """Predictive values are the sample's, or, with `prevalence`, those in a population with that share of cases."""
    tp, fn = int((is_case & called).sum()), int((is_case & ~called).sum())
    fp, tn = int((~is_case & called).sum()), int((~is_case & ~called).sum())
    if prevalence is None:
        ppv, npv = wilson(tp, tp + fp), wilson(tn, tn + fn)
    else:
        ppv, npv = _by_bayes(tp, tp + fn, fp, fp + tn, prevalence), _by_bayes(tn, tn + fp, fn, fn + tp, 1 - prevalence)
    return {"sensitivity": wilson(tp, tp + fn), "specificity": wilson(tn, tn + fp), "ppv": ppv, "npv": npv}


def _by_bayes(right: int, n_right: int, wrong: int, n_wrong: int, prior: float) -> Estimate:
    """The interval is that of the log likelihood ratio, with a half added to each cell so that none is empty."""
    if right + wrong == 0:
        return Estimate()
    value = prior * right / n_right / (prior * right / n_right + (1 - prior) * wrong / n_wrong)
    a, m, b, n = right + 0.5, n_right + 1, wrong + 0.5, n_wrong + 1
    centre, half_width = logit(prior) + math.log(a / m * n / b), Z * math.sqrt(1 / a - 1 / m + 1 / b - 1 / n)
    return Estimate(value, min(value, expit(centre - half_width)), max(value, expit(centre + half_width)))
