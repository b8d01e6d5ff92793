import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import brier_score_loss, precision_score, recall_score, roc_auc_score

from notestat import InputError
from notestat.prediction import cross_validation
from notestat.prediction.cross_validation import FoldPredictions, design_effect
from notestat.prediction.split import check_folds, draw_folds
from tests.folds import simulate_folds


def test_the_estimates_are_scikit_learns():
    predictions, _ = simulate_folds(np.random.default_rng(0), 23, 101, 5, 1)
    found = cross_validation.evaluate(predictions, threshold=0, prevalence=None)
    patients = pd.DataFrame({"label": predictions.is_case, "fold": predictions.folds})
    patients["score"] = [row[fold] for row, fold in zip(predictions.log_odds, predictions.folds, strict=True)]
    called = patients.score >= predictions.thresholds[patients.fold]
    aucs = [roc_auc_score(fold.label, fold.score) for _, fold in patients.groupby("fold")]
    expected = {
        "auc": np.average(aucs, weights=patients.groupby("fold").label.sum()),
        "brier": brier_score_loss(patients.label, 1 / (1 + np.exp(-patients.score))),
        "sensitivity": recall_score(patients.label, called),
        "specificity": recall_score(patients.label, called, pos_label=0),
        "ppv": precision_score(patients.label, called),
        "npv": precision_score(patients.label, called, pos_label=0),
    }
    assert {name: found[name].value for name in expected} == pytest.approx(expected)


def test_models_that_agree_get_the_usual_intervals_and_a_folds_intercept_does_not_move_the_auc():
    is_case, folds = np.arange(100) < 30, np.arange(100) % 5
    scores = np.random.default_rng(0).normal(is_case)
    alike = FoldPredictions(is_case, folds, np.tile(scores, (5, 1)).T, np.zeros(5))
    shifted = FoldPredictions(is_case, folds, alike.log_odds + np.arange(5), np.arange(5.0))
    found, again = (cross_validation.evaluate(each, 0, None) for each in (alike, shifted))
    wilson = binomtest(int((scores[is_case] >= 0).sum()), 30).proportion_ci(method="wilson")
    assert found["sensitivity"][1:] == pytest.approx(wilson)
    assert found["auc"] == again["auc"] == pytest.approx(alike.placements().auc())
    assert cross_validation.compare({"a": alike, "b": shifted}).difference.tolist() == [0, 0]


def test_the_design_effect_runs_from_1_to_2():
    noise = np.random.default_rng(0).normal(size=(500, 5))
    assert design_effect(np.ones((9, 5))) == design_effect(noise[:, [0] * 5]) == pytest.approx(1)
    assert design_effect(noise) == 2


@pytest.mark.parametrize(("n_features", "effect"), [(5, 0), (1, 1.5), (30, 1.5)])
def test_intervals_cover_the_final_models_metrics(n_features, effect):
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(150):
        predictions, truth = simulate_folds(rng, 25, 100, n_features, effect)
        found = cross_validation.evaluate_calls(predictions, None) | {"auc": predictions.auc()}
        covered.append([found[name].ci_low <= value <= found[name].ci_high for name, value in truth.items()])
    assert np.mean(covered, axis=0).min() >= 0.89


@pytest.mark.parametrize(
    ("n_cases", "n_folds", "is_enough"), [(5, 5, True), (4, 5, False), (5, 2, False), (6, 2, True)]
)
def test_every_fold_needs_a_case_and_its_model_three(n_cases, n_folds, is_enough):
    patients = pd.DataFrame({"label": np.arange(50) < n_cases}).astype(int).rename(index=str)
    patients["fold"] = draw_folds(patients, n_folds=n_folds, seed=0)
    if is_enough:
        assert check_folds(patients, "notes", n_folds) is None
    else:
        with pytest.raises(InputError, match=f"too few cases for {n_folds} folds: {n_cases} with notes"):
            check_folds(patients, "notes", n_folds)
