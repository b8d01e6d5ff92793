"""An estimate with its 95% interval, and the usual ways to get one."""

import math
from typing import NamedTuple

from scipy.special import expit, logit, ndtri

Z = float(ndtri(0.975))


class Estimate(NamedTuple):
    value: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan


def normal(value: float, se: float) -> Estimate:
    return Estimate(value, value - Z * se, value + Z * se)


def on_logit_scale(share: float, se: float) -> Estimate:
    """For a share strictly between 0 and 1. The interval stays between them too."""
    around = normal(logit(share), se / (share * (1 - share)))
    return Estimate(share, expit(around.ci_low), expit(around.ci_high))


def wilson(hits: int, n: int) -> Estimate:
    if n == 0:
        return Estimate()
    centre = (hits + Z**2 / 2) / (n + Z**2)
    half_width = Z * math.sqrt(hits * (n - hits) / n + Z**2 / 4) / (n + Z**2)
    return Estimate(hits / n, centre - half_width if hits else 0.0, centre + half_width if hits < n else 1.0)
