"""An estimate with its 95% interval, and the usual ways to get one."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaincinv, expit, logit, ndtri

Z = float(ndtri(0.975))


class Estimate(NamedTuple):
    """What cannot be estimated is NaN."""

    value: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan


def normal(value: float, se: float) -> Estimate:
    """`value` with Wald's interval."""
    return Estimate(value, value - Z * se, value + Z * se)


def on_logit_scale(share: float, se: float) -> Estimate:
    """A share strictly between 0 and 1, with an interval that stays between them too."""
    logit_se = se / (share * (1 - share))  # by the delta method
    log_odds = normal(logit(share), logit_se)
    return Estimate(share, expit(log_odds.ci_low), expit(log_odds.ci_high))


def clopper_pearson(share: Any, n: Any) -> tuple[Any, Any]:
    """The ends of the exact interval of a `share` of `n`, for numbers or arrays. Neither count need be whole."""
    hits = share * n
    low = np.where(share == 0, 0.0, betaincinv(hits, n - hits + 1, 0.025))
    high = np.where(share == 1, 1.0, betaincinv(hits + 1, n - hits, 0.975))
    return low, high


def wilson(hits: int, n: int) -> Estimate:
    """The share `hits / n`, with Wilson's interval."""
    from scipy.stats import binomtest  # a second to import, and scoring needs none of it

    if n == 0:
        return Estimate()
    share = hits / n
    # The interval does not depend on `p`. At the observed share, SciPy does not search for the p-value's other tail.
    interval = binomtest(hits, n, p=share).proportion_ci(method="wilson")
    return Estimate(share, float(interval.low), float(interval.high))
