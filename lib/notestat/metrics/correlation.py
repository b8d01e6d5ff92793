"""Spearman's and Pearson's correlations, for many weightings of the same pairs at once."""

import numpy as np

from notestat.schema import Floats

METRICS = ("spearman", "pearson")
_NEGLIGIBLE_VARIANCE = 1e-20  # as a share of the squared range


def correlations(truth: Floats, predictors: Floats, weights: Floats) -> Floats:
    """Each predictor's correlations with `truth` in each draw, as (metrics, predictors, draws).

    `truth` is (n,) and `predictors` (p, n). `weights` is (draws, n), and says how often each pair counts. A draw in
    which either side is constant gives NaN.
    """
    true_ranks = _ranks(truth, weights)
    spearman = [_pearson(true_ranks, _ranks(values, weights), weights) for values in predictors]
    pearson = [_pearson(truth, values, weights) for values in predictors]
    return np.array([spearman, pearson])


def percentile_interval(resampled: Floats) -> tuple[float, float]:
    """The bounds of the middle 95% of the draws that are not NaN."""
    defined = resampled[~np.isnan(resampled)]
    if len(defined) == 0:
        return np.nan, np.nan
    low, high = np.quantile(defined, [0.025, 0.975])
    return float(low), float(high)


def _ranks(values: Floats, weights: Floats) -> Floats:
    """Mid-ranks minus 1/2, as (draws, n). The values' order is the same in all draws, so they are sorted once."""
    order = np.argsort(values)
    _, tie_starts, tie_of_sorted = np.unique(values[order], return_index=True, return_inverse=True)
    tie_sizes = np.add.reduceat(weights[:, order], tie_starts, axis=1)
    tie_ranks = tie_sizes.cumsum(axis=1) - tie_sizes / 2
    tie_of_value = tie_of_sorted[np.argsort(order)]
    return tie_ranks[:, tie_of_value]


def _pearson(x: Floats, y: Floats, weights: Floats) -> Floats:
    """The weighted correlation in each draw. `x` and `y` are (n,) or (draws, n)."""
    totals = weights.sum(axis=1, keepdims=True).clip(1)

    def weighted_mean(values: Floats) -> Floats:
        return (values * weights).sum(axis=1, keepdims=True) / totals

    # Centred first, so that rounding is small beside the range, and a constant draw can be told from it.
    x = x - x.mean(axis=-1, keepdims=True)
    y = y - y.mean(axis=-1, keepdims=True)
    x_deviations = x - weighted_mean(x)
    y_deviations = y - weighted_mean(y)
    x_variance = weighted_mean(x_deviations * x_deviations)
    y_variance = weighted_mean(y_deviations * y_deviations)
    covariance = weighted_mean(x_deviations * y_deviations)

    x_varies = x_variance > _NEGLIGIBLE_VARIANCE * np.ptp(x, axis=-1, keepdims=True) ** 2
    y_varies = y_variance > _NEGLIGIBLE_VARIANCE * np.ptp(y, axis=-1, keepdims=True) ** 2
    variances = np.where(x_varies & y_varies, x_variance * y_variance, np.nan)
    return (covariance / np.sqrt(variances))[:, 0]
