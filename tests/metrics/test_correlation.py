import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from notestat.metrics import resampled
from notestat.metrics.correlation import correlations, percentile_interval
from notestat.metrics.pair_jackknife import PairJackknife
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


def spearman(truth, values, kept):
    return stats.spearmanr(truth[kept], values[kept])[0]


def evaluated(truth, terms, **cosines):
    pairs = pd.DataFrame({"term_1": terms[0].astype(str), "term_2": terms[1].astype(str), "score": truth})
    return evaluate(pairs, pd.DataFrame(cosines))


def test_with_no_shared_term_intervals_are_near_scipys_bootstrap_and_differences_are_paired():
    truth, noise, more = np.random.default_rng(0).normal(size=(3, 150))
    first, second = truth + noise, truth + noise + 0.4 * more
    own, differences = evaluated(truth, np.arange(300).reshape(2, 150), first=first, second=second)

    def both(*columns, axis):
        t, a, b = (stats.rankdata(column, axis=axis) for column in columns)
        of_a, of_b = (stats.pearsonr(t, x, axis=axis)[0] for x in (a, b))
        return np.array([of_a, of_b - of_a])

    drawn = stats.bootstrap((truth, first, second), both, paired=True, method="percentile", n_resamples=4000, rng=0)
    low, high = drawn.confidence_interval
    assert list(own.iloc[0]) == ["first", "spearman", *approx(stats.spearmanr(truth, first)[0], low[0], high[0]), 150]
    change = both(truth, first, second, axis=0)[1]
    assert list(differences.iloc[0]) == ["second", "first", "spearman", *approx(change, low[1], high[1]), 150]


def test_a_differences_interval_is_that_of_a_literal_jackknife_over_terms():
    random = np.random.default_rng(1)
    terms = np.array(list(combinations(range(12), 2))).T
    leans = random.normal(size=(3, 12))[:, terms].sum(axis=1)
    truth, first, second = leans + leans[0] + 0.3 * random.normal(size=leans.shape)

    def change(kept):
        return spearman(truth, second, kept) - spearman(truth, first, kept)

    value = change(np.ones(66, bool))
    over_terms = sum((change((terms != term).all(axis=0)) - value) ** 2 for term in range(12))
    over_pairs = sum((change(np.arange(66) != pair) - value) ** 2 for pair in range(66))
    margin = stats.t.ppf(0.975, 11) * np.sqrt(over_terms - over_pairs)
    found = evaluated(truth, terms, first=first, second=second)[1].iloc[0]
    assert [found.ci_low, found.ci_high] == pytest.approx([value - margin, value + margin], abs=1e-3)


def test_repeating_every_pair_adds_no_certainty():
    truth, noise = np.random.default_rng(2).normal(size=(2, 40))
    terms = np.arange(80).reshape(2, 40)

    def width(n_copies):
        found = PairJackknife.of(
            np.tile(truth, n_copies), np.tile(truth + noise, (1, n_copies)), *np.tile(terms, n_copies).astype(str)
        )
        return found.estimate(1, 0).ci_high - found.estimate(1, 0).ci_low

    assert width(10) == pytest.approx(width(1), rel=0.05)


def test_draws_give_the_same_intervals_and_pair_across_runs():
    truth, *noise = np.random.default_rng(3).normal(size=(3, 200))
    predictors = truth + np.array(noise)
    names = [f"query {at // 5}" for at in range(200)], [f"answer {at}" for at in range(200)]
    together = PairJackknife.of(truth, predictors, *names)
    alone = PairJackknife.of(truth, predictors[1:], *names)
    np.testing.assert_allclose(alone.draws(0)[:, 0], together.draws(0)[:, 1])
    assert percentile_interval(alone.draws(0)[0, 0]) == pytest.approx(together.estimate(0, 1)[1:], abs=0.01)


def test_a_perfect_ranking_of_few_pairs_is_not_certain():
    truth = np.arange(5.0)
    found = PairJackknife.of(truth, np.array([truth, truth**2, truth]), list("abcde"), list("fghij"))
    assert found.estimate(0, 0).ci_low < 0.5
    assert found.difference(0, 1, 0).ci_high > 0.1
    assert found.difference(0, 2, 0) == (0, 0, 0)


def test_the_mean_over_seeds_has_students_interval_where_the_test_set_adds_nothing():
    values = [0.50, 0.52, 0.57]
    runs = [resampled.as_rows("model", {"spearman": np.full(20_001, value)}, 100) for value in values]
    found = resampled.with_intervals(resampled.over_seeds(pd.concat(runs))).iloc[0]
    assert (found.ci_low, found.ci_high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(), abs=0.005)


def approx(value, low, high):
    return pytest.approx(value), pytest.approx(low, abs=(high - low) / 12), pytest.approx(high, abs=(high - low) / 12)
