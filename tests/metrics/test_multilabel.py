import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics

from notestat.metrics import multilabel, resampled


def drawn(seed, n_records=40):
    """With ties, and a last code that no record has."""
    random = np.random.default_rng(seed)
    truth = random.random((n_records, 12)) < 0.2
    truth[:, -1], truth[~truth[:, :-1].any(axis=1), 0] = False, True
    return truth, (random.normal(size=truth.shape) + 2 * truth - 1).round(1).astype(np.float32)


@pytest.mark.parametrize("seed", range(3))
def test_every_metric_is_scikit_learns_in_the_sample_and_in_each_draw(seed):
    truth, log_odds = drawn(seed)
    weights = multilabel.draw_weights(np.arange(40) // 2, seed, n_draws=2)
    found, assigned, occurs = multilabel.evaluate(truth, log_odds, 0.25, weights), log_odds >= 0.25, truth.any(axis=0)
    assert (weights[::2] == weights[1::2]).all()
    for at, w in enumerate(weights.T.astype(float)):
        expected = {
            "micro_f1": metrics.f1_score(truth, assigned, average="micro", sample_weight=w),
            "macro_f1": metrics.f1_score(truth[:, occurs], assigned[:, occurs], average="macro", sample_weight=w),
            "micro_auc": metrics.roc_auc_score(truth, log_odds, average="micro", sample_weight=w),
            "macro_auc": metrics.roc_auc_score(truth[:, occurs], log_odds[:, occurs], sample_weight=w),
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
    def micro_f1(truth, log_odds, patients, n_draws):
        return multilabel.evaluate(truth, log_odds, 0, multilabel.draw_weights(patients, 0, n_draws))["micro_f1"]

    target, n_covered = micro_f1(*drawn(0, 20_000), np.arange(20_000), 0)[0], 0
    for seed in range(1, 101):
        draws = micro_f1(*(cells.repeat(4, axis=0) for cells in drawn(seed)), np.arange(160) // 4, 200)[1:]
        n_covered += np.quantile(draws, 0.025) <= target <= np.quantile(draws, 0.975)
    assert 87 <= n_covered <= 99


def test_differences_are_paired_and_allow_for_the_seed():
    noise = np.append(0, np.random.default_rng(0).normal(size=500))
    runs = [("a", 0.0), ("a", 0.0), ("b", 0.1), ("b", 0.1), ("c", -0.1), ("c", 0.3)]
    rows = pd.concat(resampled.as_rows(model, {"f1": noise + shift}, 9) for model, shift in runs)
    found = resampled.differences(resampled.over_seeds(rows)).query("reference == 'a'")
    expected = [[0.1, 0.1, 0.1], [0.1, -0.1, 0.3]]
    np.testing.assert_allclose(found[["difference", "ci_low", "ci_high"]], expected, atol=1e-6)
