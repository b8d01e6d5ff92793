"""The score test's p-values, against a literal version, permutations and exact sums."""

from itertools import product
from unittest.mock import patch

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, sparse, stats
from scipy.special import expit, logit

from notestat.cooccurrence.word_test.saddlepoint import Score
from notestat.cooccurrence.word_test.score_test import ScoreTest
from tests import word_counts


def literal_residuals(y, c, t, covariates):
    L = np.log(1 + t)
    X = np.column_stack([np.ones(len(y)), L, L**2, covariates])
    mu = sm.GLM(y, X, sm.families.Binomial()).fit(tol=1e-12).mu
    r = sm.WLS(c / np.sqrt(t), np.column_stack([X, np.sqrt(t)]), weights=mu * (1 - mu)).fit().resid
    return mu, r


def literal_p(y, c, t, covariates):
    """docs/explanation/methods.md, line by line, over all patients."""
    mu, r = literal_residuals(y, c, t, covariates)
    U = np.sum((y - mu) * r)
    sd = np.sqrt(np.sum(mu * (1 - mu) * r**2))
    if abs(U) <= 1.5 * sd:
        return 2 * stats.norm.sf(abs(U) / sd)

    def tilted(s):
        return expit(logit(mu) + s * r)

    def tail(u):
        if not np.sum(np.minimum(r, 0) - mu * r) < u < np.sum(np.maximum(r, 0) - mu * r):
            return 0
        s = optimize.brentq(lambda s: np.sum((tilted(s) - mu) * r) - u, -1e9, 1e9, xtol=1e-12, maxiter=500)
        K = np.sum(np.logaddexp(np.log(1 - mu), np.log(mu) + s * r) - s * mu * r)
        a = np.sign(s) * np.sqrt(2 * (s * u - K))
        b = s * np.sqrt(np.sum(tilted(s) * (1 - tilted(s)) * r**2))
        return stats.norm.sf(np.sign(s) * (a + np.log(b / a) / a))

    return tail(abs(U)) + tail(-abs(U))


def sample(seed, n_cases, n_controls, n_words=40):
    """Words from rare to common, which cases use from a fifth to five times as much."""
    rng = np.random.default_rng(seed)
    y = np.repeat([1, 0], [n_cases, n_controls])
    t = np.ceil(rng.lognormal(5 + 0.4 * y, 0.8))
    covariates = np.column_stack([rng.normal(60 + 4 * y, 10), rng.random(len(y)) < 0.3])
    rates = np.geomspace(min(15 / t.sum(), 1e-3), 0.01, n_words) * rng.choice([0.2, 1, 2, 5], n_words) ** y[:, None]
    counts = rng.poisson(t[:, None] * rates * rng.gamma(0.7, 1 / 0.7, rates.shape))
    return y, counts[:, (counts > 0).sum(axis=0) >= 5], t, covariates


def log_p_values(y, counts, t, covariates=None, **options):
    covariates = np.zeros((len(y), 0)) if covariates is None else covariates
    return ScoreTest.given(y == 1, t, covariates).log_p_values(sparse.csc_array(counts), **options)


@pytest.mark.parametrize("sizes", [(15, 25), (150, 150), (30, 600)])
@pytest.mark.parametrize("n_covariates", [0, 2])
def test_p_values_are_the_literal_ones(sizes, n_covariates):
    y, counts, t, covariates = sample(0, *sizes)
    covariates = covariates[:, :n_covariates]
    expected = np.log([literal_p(y, c, t, covariates) for c in counts.T])
    assert expected.min() < np.log(0.02) < np.log(0.2) < expected.max()
    assert log_p_values(y, counts, t, covariates) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("sizes", [(4, 1200), (60, 1200), (3000, 3000), (100, 20_000), (20_000, 100)])
def test_taking_the_patients_without_the_word_together_changes_little(sizes):
    y, counts, t, covariates = sample(1, *sizes, n_words=80)
    covariates = np.column_stack([covariates, np.arange(len(y)) % 400 == 1])  # a level that few have
    in_full = log_p_values(y, counts, t, covariates, always_in_full=True)
    assert log_p_values(y, counts, t, covariates) == pytest.approx(in_full, abs=0.01, rel=1e-3)


def test_a_rare_word_seldom_costs_a_pass_over_all_patients():
    y, counts, t, covariates = sample(2, 1000, 20_000, n_words=200)
    rare = counts[:, (counts > 0).sum(axis=0) < 200]
    with patch.object(ScoreTest, "_full_tails", autospec=True, side_effect=ScoreTest._full_tails) as full_tails:
        n_in_tail = (log_p_values(y, rare, t, covariates) < np.log(0.1)).sum()
    assert full_tails.call_count < n_in_tail / 5


def test_p_values_agree_with_permutations_of_the_label():
    rng = np.random.default_rng(3)
    y, counts, _, _ = sample(3, 40, 400)
    t = np.full(len(y), 200.0)  # with one length, every order of the labels is as likely
    permuted = rng.permuted(np.tile(y.astype(np.int8), (50_000, 1)), axis=1)
    centred = counts - counts.mean(axis=0)
    as_extreme = np.abs(permuted @ centred) - np.abs(y @ centred)
    mid_p = (as_extreme > 1e-9).mean(axis=0) + (np.abs(as_extreme) <= 1e-9).mean(axis=0) / 2
    normal_p = 2 * stats.norm.sf(np.abs(y @ centred) / np.sqrt(y.var() * (centred**2).sum(axis=0)))

    in_tail = (mid_p > 0.0005) & (mid_p < 0.05)
    errors = np.abs(log_p_values(y, counts, t)[in_tail] - np.log(mid_p[in_tail]))
    assert in_tail.sum() >= 5
    assert errors.max() < np.log(1.5)
    assert np.abs(np.log(normal_p[in_tail] / mid_p[in_tail])).max() > np.log(5)


def test_tails_are_near_the_exact_sum_over_all_labels_up_to_the_edge():
    rng = np.random.default_rng(4)
    r = rng.normal(size=14)
    mu = rng.uniform(0.1, 0.6, 14)
    labels = np.array(list(product([0, 1], repeat=14)))
    chances = np.where(labels, mu, 1 - mu).prod(axis=1)
    scores = (labels - mu) @ r
    score = Score(r, logit(mu))

    for share in (0.5, 0.7, 0.9, 0.99, 0.9999):
        u = share * scores.max()
        assert score.tails(u)[0].log_chance == pytest.approx(np.log(chances[scores >= u].sum()), abs=0.8)
    assert score.tails(scores.max())[0].log_chance == pytest.approx(np.log(chances[scores.argmax()]), abs=1e-4)
    assert score.tails(scores.max() * 1.001)[0].log_chance == -np.inf


@pytest.mark.parametrize("sizes", [(20, 20), (12, 2000)])
def test_a_word_of_all_cases_and_no_control_has_the_chance_of_those_labels(sizes):
    y = np.repeat([1, 0], sizes)
    log_chance = stats.bernoulli.logpmf(y, y.mean()).sum() + np.log(2 if sizes[0] == sizes[1] else 1)
    assert log_p_values(y, y[:, None], np.full(len(y), 50.0)) == pytest.approx([log_chance], abs=0.01)


def test_a_word_that_every_patient_has_equally_has_a_p_of_one():
    y = np.repeat([1, 0], [20, 30])
    assert log_p_values(y, np.full((50, 1), 3), np.full(50, 40.0)) == [0]
    t = np.arange(1.0, 51)
    assert log_p_values(y[np.argsort(t % 7)], 2 * t[:, None], 10 * t) == [0]


def test_constant_redundant_and_rescaled_covariates_change_nothing():
    y, counts, t, covariates = sample(5, 80, 120)
    age, smoker = covariates.T
    padded = np.column_stack([1e9 + 1e3 * age, smoker, 1 - smoker, np.full(len(y), 0.1), age / 7])
    assert log_p_values(y, counts, t, padded) == pytest.approx(log_p_values(y, counts, t, covariates), abs=1e-6)


def test_patients_of_a_level_that_one_group_alone_has_carry_no_weight():
    y, counts, t, _ = sample(6, 100, 150)
    is_apart = np.arange(len(y)) < 30
    counts = np.column_stack([counts, 3 * is_apart])
    without_them = log_p_values(y[~is_apart], counts[~is_apart], t[~is_apart])
    assert log_p_values(y, counts, t, is_apart[:, None] * 1.0) == pytest.approx(without_them, abs=1e-3)


def test_one_patient_whom_the_model_rules_out_makes_no_discovery():
    cohort = word_counts.draw(7, 300, 300)
    y = 1 - cohort.groups
    marker = np.random.default_rng(70).normal(3.0 * y)
    marker[0] = -12
    counts = cohort.counts.copy()
    counts[0, -20:] = 60
    assert log_p_values(y, counts, cohort.counts.sum(axis=1) * 1.0, marker[:, None]).min() > np.log(1e-5)
