from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

from notestat.metrics.decisions import evaluate_calls
from notestat.metrics.intervals import Z, wilson
from notestat.metrics.roc import Placements, roc_curve, youden_threshold

SEEDS = st.integers(0, 10_000)


def tied_scores(seed, n=40):
    rng = np.random.default_rng(seed)
    is_case = np.arange(n) < rng.integers(5, n - 5)
    return is_case, *np.round(rng.normal(is_case, 1.5, (2, n)))


@given(SEEDS)
def test_the_auc_is_scikit_learns(seed):
    is_case, scores, _ = tied_scores(seed)
    assert Placements.of(is_case, scores).auc().value == pytest.approx(metrics.roc_auc_score(is_case, scores))


@given(SEEDS)
def test_the_curve_has_every_cut_and_the_threshold_lies_under_the_highest_of_the_best(seed):
    is_case, scores, _ = tied_scores(seed)
    cuts = sorted(set(scores), reverse=True)
    cases = [Fraction(int((scores[is_case] >= cut).sum()), int(is_case.sum())) for cut in cuts]
    controls = [Fraction(int((scores[~is_case] >= cut).sum()), int((~is_case).sum())) for cut in cuts]
    np.testing.assert_allclose(roc_curve(is_case, scores), np.array([cuts, controls, cases], float))

    youden = [hit - false_alarm for hit, false_alarm in zip(cases, controls, strict=True)]
    best = youden.index(max(youden))
    next_down = [*cuts[1:], cuts[-1] - 2]
    assert youden_threshold(is_case, scores) == (cuts[best] + next_down[best]) / 2


@given(SEEDS)
def test_a_paired_difference_has_delongs_variance_as_it_is_written(seed):
    is_case, *both = tied_scores(seed)
    psi = np.array([(np.sign(s[is_case][:, None] - s[~is_case]) + 1) / 2 for s in both])
    covariance = np.cov(psi.mean(axis=2)) / is_case.sum() + np.cov(psi.mean(axis=1)) / (~is_case).sum()
    found, _ = Placements.of(is_case, both[0]).minus(Placements.of(is_case, both[1]))
    assert found.value == pytest.approx(psi[0].mean() - psi[1].mean())
    assert ((found.ci_high - found.value) / Z) ** 2 == pytest.approx([1, -1] @ covariance @ [1, -1])


def test_the_interval_covers_a_known_auc():
    rng, is_case = np.random.default_rng(0), np.arange(120) < 30
    found = [Placements.of(is_case, rng.normal(is_case * 2**0.5)).auc() for _ in range(1000)]
    assert np.mean([low < 0.841345 < high for _, low, high in found]) == pytest.approx(0.95, abs=0.02)  # Phi(1)


def test_a_perfect_auc_in_few_patients_is_not_certain():
    is_case = np.arange(100) < 5
    assert Placements.of(is_case, is_case * 1.0).auc() == pytest.approx(
        (1, proportion_confint(5, 5, method="beta")[0], 1)
    )


@given(st.integers(0, 50), st.integers(1, 50))
def test_wilsons_interval_is_statsmodels(hits, misses):
    assert wilson(hits, hits + misses)[1:] == pytest.approx(proportion_confint(hits, hits + misses, method="wilson"))


def test_predictive_values_at_a_prevalence_are_those_of_such_a_population():
    is_case, called = np.repeat([True, False], 10), np.repeat([True, False, True, False], [8, 2, 1, 9])
    population = np.r_[0:10, np.tile(np.r_[10:20], 19)]
    for name, found in evaluate_calls(is_case, called, prevalence=0.05).items():
        assert found.value == pytest.approx(evaluate_calls(is_case[population], called[population])[name].value)
        assert found.ci_low < found.value < found.ci_high
    assert evaluate_calls(is_case, called)["ppv"].value == metrics.precision_score(is_case, called)
