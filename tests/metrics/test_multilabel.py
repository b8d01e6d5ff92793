import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.special import expit
from sklearn import metrics

from notestat.metrics import multilabel, resampled
from notestat.metrics.draws import Draws, draw_weights


def drawn(seed, n_records=40):
    """With ties, and a last code that no record has."""
    random = np.random.default_rng(seed)
    truth = random.random((n_records, 12)) < 0.2
    truth[:, -1], truth[~truth[:, :-1].any(axis=1), 0] = False, True
    return truth, (random.normal(size=truth.shape) + 2 * truth - 1).round(1).astype(np.float32)


def draws_of(patients, seed=0, n_draws=400):
    return Draws(patients, draw_weights(patients, seed, n_draws), np.random.default_rng(seed))


def covers(values, truth):
    return np.quantile(values[1:], 0.025) <= truth <= np.quantile(values[1:], 0.975)


@pytest.mark.parametrize("seed", range(3))
def test_every_metric_is_scikit_learns_in_the_sample_and_in_each_draw(seed, monkeypatch):
    monkeypatch.setattr(Draws, "share", lambda _, values, n_trials: values)  # without the added trial
    truth, log_odds = drawn(seed)
    draws = draws_of(np.arange(40) // 2, seed, n_draws=2)
    found, assigned, occurs = multilabel.evaluate(truth, log_odds, 0.25, draws), log_odds >= 0.25, truth.any(axis=0)
    assert (draws.weights[::2] == draws.weights[1::2]).all()
    assert found.pop("macro_f1")[0] == pytest.approx(
        metrics.f1_score(truth[:, occurs], assigned[:, occurs], average="macro")
    )
    assert found.pop("macro_auc")[0] == pytest.approx(metrics.roc_auc_score(truth[:, occurs], log_odds[:, occurs]))
    for at, w in enumerate(draws.weights.T.astype(float)):
        expected = {
            "micro_f1": metrics.f1_score(truth, assigned, average="micro", sample_weight=w),
            "micro_auc": metrics.roc_auc_score(truth, log_odds, average="micro", sample_weight=w),
            "accuracy": 1 - metrics.hamming_loss(truth, assigned, sample_weight=w),
            "exact_match": metrics.accuracy_score(truth, assigned, sample_weight=w),
            "loss": metrics.log_loss(truth.ravel(), expit(log_odds.ravel().astype(float)), sample_weight=w.repeat(12)),
        }
        for k in multilabel.TOP_KS:
            top = pd.DataFrame(log_odds).rank(axis=1, ascending=False, method="first") <= k
            expected[f"precision_at_{k}"] = metrics.precision_score(truth, top, average="samples", sample_weight=w)
            expected[f"recall_at_{k}"] = metrics.recall_score(truth, top, average="samples", sample_weight=w)
        assert {name: values[at] for name, values in found.items()} == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_no_threshold_beats_the_chosen_one(seed):
    truth, log_odds = drawn(seed)
    threshold, f1 = multilabel.best_threshold(truth, log_odds)
    at_each = [metrics.f1_score(truth, log_odds >= cut, average="micro") for cut in [threshold, *np.unique(log_odds)]]
    assert [at_each[0], max(at_each)] == pytest.approx([f1, f1])


def test_the_interval_covers_where_patients_repeat_their_records():
    def micro_f1(truth, log_odds, draws):
        return multilabel.decision_scores(sparse.csr_array(truth), sparse.csr_array(log_odds >= 0), draws)["micro_f1"]

    target = micro_f1(*drawn(0, 20_000), draws_of(np.arange(20_000), n_draws=0))[0]
    samples = [[cells.repeat(4, axis=0) for cells in drawn(seed)] for seed in range(1, 101)]
    assert 87 <= sum(covers(micro_f1(*sample, draws_of(np.arange(160) // 4)), target) for sample in samples) <= 99


def test_the_interval_of_macro_auc_covers_where_each_code_has_one_case():
    random, truth = np.random.default_rng(0), np.eye(40, dtype=bool)
    samples = [(random.normal(size=truth.shape) + truth).astype(np.float32) for _ in range(100)]
    draws = draws_of(np.arange(40), n_draws=200)
    target = stats.norm.cdf(1 / np.sqrt(2))
    assert 90 <= sum(covers(multilabel._macro_auc(truth, log_odds, draws), target) for log_odds in samples) <= 99


@pytest.mark.parametrize("n_hits", [0, 3, 50])
def test_a_proportion_gets_the_mid_p_interval(n_hits):
    draws = draws_of(np.arange(50), n_draws=40_000).mean_share(np.arange(50) < n_hits)[1:]
    for bound, tail in zip(np.quantile(draws, [0.025, 0.975]), (0.975, 0.025), strict=True):
        mid_p = stats.binom.cdf(n_hits, 50, bound) - stats.binom.pmf(n_hits, 50, bound) / 2
        assert bound == n_hits / 50 in (0, 1) or mid_p == pytest.approx(tail, abs=0.005)


def test_differences_are_paired_and_allow_for_the_seed():
    noise = np.append(0, np.random.default_rng(0).normal(scale=0.02, size=20_000))
    runs = [("a", 0.0), ("a", 0.0), ("b", 0.1), ("b", 0.1), ("c", 0.09), ("c", 0.11)]
    rows = pd.concat(resampled.as_rows(model, {"f1": 0.5 + noise + shift}, 9) for model, shift in runs)
    found = resampled.differences(resampled.over_seeds(rows)).query("reference == 'a'")
    expected = [[0.1, 0.1, 0.1], [0.1, 0.1 - 0.127, 0.1 + 0.127]]  # Student's t with one degree of freedom is 12.7
    np.testing.assert_allclose(found[["difference", "ci_low", "ci_high"]], expected, atol=0.01)
