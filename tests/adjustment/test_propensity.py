import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import softmax

from notestat.adjustment import propensity


def draw(n_groups, n_patients=600, seed=0):
    """Age, a flag and a year of birth, which differ in their units, and groups that depend on them."""
    rng = np.random.default_rng(seed)
    standard = np.column_stack([rng.normal(size=n_patients), rng.random(n_patients) < 0.3, rng.normal(size=n_patients)])
    chances = softmax(standard @ rng.normal(0, 0.7, (3, n_groups)), axis=1)
    group = (rng.random(n_patients)[:, None] > chances.cumsum(axis=1)).sum(axis=1)
    return standard * [12, 1, 0.5] + [60, 0, 1960], group


def test_two_groups_get_statsmodels_logistic_fit_and_one_minus_its_chances():
    terms, group = draw(2)
    chance = sm.Logit(group, sm.add_constant(terms - terms.mean(axis=0))).fit(disp=False).predict()
    log_e = propensity.fit_log_propensities(terms, group)
    assert np.exp(log_e[:, 1]) == pytest.approx(chance, abs=1e-9)

    weights = propensity.overlap_weights(log_e, group)
    for members, expected in [(group == 1, 1 - chance), (group == 0, chance)]:
        assert weights[members] == pytest.approx(expected[members] / expected[members].mean())


def test_more_groups_get_statsmodels_multinomial_fit_whatever_the_chunks(monkeypatch):
    monkeypatch.setattr(propensity, "_CELLS_A_CHUNK", 1000)
    terms, group = draw(4)
    chances = sm.MNLogit(group, sm.add_constant(terms - terms.mean(axis=0))).fit(disp=False).predict()
    log_e = propensity.fit_log_propensities(terms, group)
    assert np.exp(log_e) == pytest.approx(chances, abs=1e-9)

    weights = propensity.overlap_weights(log_e, group)
    for g in range(4):
        expected = ((1 / chances[:, g]) / (1 / chances).sum(axis=1))[group == g]
        assert weights[group == g] == pytest.approx(expected / expected.mean())


@pytest.mark.parametrize("seed", range(3))
def test_two_groups_means_are_balanced_exactly(seed):
    terms, group = draw(2, seed=seed)
    weights = propensity.overlap_weights(propensity.fit_log_propensities(terms, group), group)
    means = [np.average(terms[group == g], axis=0, weights=weights[group == g]) for g in (0, 1)]
    assert np.abs(terms[group == 0].mean(axis=0) - terms[group == 1].mean(axis=0)).max() > 0.1
    assert means[0] == pytest.approx(means[1], abs=1e-9)


def test_groups_that_are_alike_get_weights_of_one_and_overlap_fully():
    terms = np.tile(np.arange(10.0), 4)[:, None]
    group = np.repeat([0, 1, 1, 1], 10)
    log_e = propensity.fit_log_propensities(terms, group)
    weights = propensity.overlap_weights(log_e, group)
    assert weights == pytest.approx(1)
    assert propensity.effective_sizes(weights, group) == pytest.approx([10, 30])
    assert propensity.overlap(log_e, group) == pytest.approx(1)


@pytest.mark.parametrize("n_patients", [20, 20_000])
def test_separation_has_no_fit(n_patients):
    rng = np.random.default_rng(0)
    age = rng.normal(size=(n_patients, 1))
    assert propensity.fit_log_propensities(age, (age[:, 0] > 0).astype(int)) is None

    group = np.arange(n_patients) % 3
    never_in_the_last = (np.arange(n_patients) < 6) & (group < 2)
    assert propensity.fit_log_propensities(np.column_stack([age, never_in_the_last]), group) is None


def test_a_far_outlier_is_no_separation_and_keeps_a_weight():
    terms, group = draw(2)
    slope = np.sign(terms[group == 1, 0].mean() - terms[group == 0, 0].mean())
    terms[np.argmax(group == 1), 0] = slope * 99_999
    weights = propensity.overlap_weights(propensity.fit_log_propensities(terms, group), group)
    assert weights.min() > 0
