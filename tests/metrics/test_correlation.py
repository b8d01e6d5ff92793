import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from notestat.metrics.correlation import correlations
from notestat.vectors.evaluation import evaluate


@given(st.integers(0, 10**6), st.integers(3, 25), st.integers(2, 30))
def test_a_weighted_draw_gives_what_scipy_gives_on_the_drawn_pairs(seed, n, n_values):
    random = np.random.default_rng(seed)
    truth, values = random.integers(n_values, size=(2, n)) / 7 + 100
    drawn = random.integers(n, size=n)
    found = correlations(truth, values[None], np.bincount(drawn, minlength=n)[None].astype(float))
    with warnings.catch_warnings(action="ignore"):  # SciPy warns of a constant draw, and gives NaN too
        expected = [measure(truth[drawn], values[drawn])[0] for measure in (stats.spearmanr, stats.pearsonr)]
    np.testing.assert_allclose(found.ravel(), expected, atol=1e-9)


def test_intervals_are_scipys_and_those_of_differences_are_paired():
    truth, noise, more = np.random.default_rng(0).normal(size=(3, 150))
    first, second = truth + noise, truth + noise + 0.4 * more
    own, differences = evaluate(pd.Series(truth), pd.DataFrame({"first": first, "second": second}), seed=0)

    def both(*columns, axis):
        t, a, b = (stats.rankdata(column, axis=axis) for column in columns)
        of_a, of_b = (stats.pearsonr(t, x, axis=axis)[0] for x in (a, b))
        return np.array([of_a, of_b - of_a])

    resampled = stats.bootstrap((truth, first, second), both, paired=True, method="percentile", n_resamples=4000, rng=0)
    low, high = resampled.confidence_interval
    assert list(own.iloc[0]) == ["first", "spearman", *approx(stats.spearmanr(truth, first)[0], low[0], high[0]), 150]
    change = both(truth, first, second, axis=0)[1]
    assert list(differences.iloc[0]) == ["second", "first", "spearman", *approx(change, low[1], high[1]), 150]


def approx(value, low, high):
    return pytest.approx(value), pytest.approx(low, abs=(high - low) / 12), pytest.approx(high, abs=(high - low) / 12)
