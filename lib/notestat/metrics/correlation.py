"""Spearman's and Pearson's correlations, and a bootstrap that resamples the same pairs for every predictor."""

import numpy as np

from notestat.schema import Floats

METRICS = ("spearman", "pearson")
N_RESAMPLES = 2000
_CELLS_A_BATCH = 1 << 19


def correlations(truth: Floats, predictors: Floats, weights: Floats) -> Floats:
    """(metrics, predictors, rows of `weights`). A row of `weights` says how often each of the n pairs was drawn.

    `truth` is (n,) and `predictors` (p, n). A draw in which either side is constant gives NaN.
    """
    true_ranks = _ranks(truth, weights)
    return np.array(
        [
            [_pearson(true_ranks, _ranks(values, weights), weights) for values in predictors],
            [_pearson(truth, values, weights) for values in predictors],
        ]
    )


def bootstrap(truth: Floats, predictors: Floats, seed: int) -> tuple[Floats, Floats]:
    """The estimates, (metrics, predictors), and their resampled values, with one more axis."""
    random, n = np.random.default_rng(seed), len(truth)
    resampled = []
    for batch in np.array_split(np.arange(N_RESAMPLES), min(N_RESAMPLES, 1 + N_RESAMPLES * n // _CELLS_A_BATCH)):
        weights = random.multinomial(n, np.full(n, 1 / n), len(batch)).astype(float)
        resampled.append(correlations(truth, predictors, weights))
    return correlations(truth, predictors, np.ones((1, n)))[..., 0], np.concatenate(resampled, axis=-1)


def percentile_interval(resampled: Floats) -> tuple[float, float]:
    known = resampled[~np.isnan(resampled)]
    low, high = np.quantile(known, [0.025, 0.975]) if len(known) else (np.nan, np.nan)
    return float(low), float(high)


def _ranks(values: Floats, weights: Floats) -> Floats:
    """Mid-ranks within each draw, less 1/2. The values' order is the same in all draws, so they are sorted once."""
    order = np.argsort(values)
    _, starts, group_of = np.unique(values[order], return_index=True, return_inverse=True)
    tied = np.add.reduceat(weights[:, order], starts, axis=1)
    return (tied.cumsum(axis=1) - tied / 2)[:, group_of[np.argsort(order)]]


def _pearson(x: Floats, y: Floats, weights: Floats) -> Floats:
    def mean(values: Floats) -> Floats:
        return (values * weights).sum(axis=1, keepdims=True) / weights.shape[1]

    x, y = x - x.mean(axis=-1, keepdims=True), y - y.mean(axis=-1, keepdims=True)
    dx, dy = x - mean(x), y - mean(y)
    x_variance, y_variance = mean(dx * dx), mean(dy * dy)
    varies = (x_variance > 1e-20 * np.ptp(x) ** 2) & (y_variance > 1e-20 * np.ptp(y) ** 2)
    return (mean(dx * dy) / np.sqrt(np.where(varies, x_variance * y_variance, np.nan)))[:, 0]
