"""The tails of a score U = sum_k (y_k - mu_k) r_k, where the y_k are independent, and 1 with chance mu_k."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_ndtr

from notestat.schema import Floats

# At the very end of U's range the saddlepoint is infinite, so the tail is taken from this much inside it.
_EDGE = 1e-9
_MAX_STEPS = 200
_TOLERANCE = 1e-6


class Tail(NamedTuple):
    log_chance: float
    saddlepoint: float


@dataclass(frozen=True)
class Score:
    """The terms of U that are summed exactly, and the variance of the rest, which are taken together as normal."""

    r: Floats
    log_odds: Floats
    normal_variance: float = 0.0

    def tails(self, u: float) -> tuple[Tail, Tail]:
        """P(U >= u) and P(U <= -u), for a `u` well above 0."""
        mirrored = Score(-self.r, self.log_odds, self.normal_variance)
        return self._upper_tail(u), mirrored._upper_tail(u)

    def _upper_tail(self, u: float) -> Tail:
        mu = expit(self.log_odds)
        mean = float(self.r @ mu)
        if not self.normal_variance:
            highest = float(np.maximum(self.r, 0).sum()) - mean
            if u > highest * (1 + _EDGE):
                return Tail(-math.inf, 0.0)
            u = min(u, highest * (1 - _EDGE))

        variance = float(self.r**2 @ (mu * (1 - mu))) + self.normal_variance
        s, curvature = self._solve(u + mean, start=u / variance)
        # K(s) = sum_k log(1 - mu_k + mu_k exp(s r_k)) - s mu_k r_k
        log_terms = _softplus(self.log_odds + s * self.r) - _softplus(self.log_odds)
        K = float(log_terms.sum()) - s * mean + self.normal_variance * s**2 / 2

        # Chernoff's bound holds always, and is exact at the end of the range, where Barndorff-Nielsen's formula fails.
        log_bound = min(K - s * u, 0.0)
        a = math.sqrt(-2 * log_bound)
        b = s * math.sqrt(curvature)
        if not a or not b:
            return Tail(log_bound, s)
        return Tail(min(float(log_ndtr(-a - math.log(b / a) / a)), log_bound), s)

    def _solve(self, target: float, start: float) -> tuple[float, float]:
        """The s at which K'(s) plus the mean is `target`, and K''(s). Newton's method, kept within a bracket."""
        squares = self.r**2
        low = 0.0
        high = math.inf
        s = start
        for _ in range(_MAX_STEPS):
            tilted = expit(self.log_odds + s * self.r)
            excess = float(self.r @ tilted) + self.normal_variance * s - target
            curvature = float(squares @ (tilted * (1 - tilted))) + self.normal_variance
            if abs(excess) <= _TOLERANCE * s * curvature or high - low <= _TOLERANCE * s:
                break
            if excess > 0:
                high = s
            else:
                low = s
            newton = s - excess / curvature if curvature else math.inf
            if low < newton < min(high, 10 * s):
                s = newton
            elif math.isinf(high):
                s *= 10
            else:
                s = (low + high) / 2
        return s, curvature


def _softplus(x: Floats) -> Floats:
    """log(1 + exp(x)), several times as fast as np.logaddexp."""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))
