import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from notestat.coding.evaluation import band_edges, bands_of, evaluate
from notestat.coding.labels import evaluation_set
from notestat.coding.scores import Scores
from notestat.coding.tables import by_record
from notestat.disclosure import MinCellSize

N_LEARNT, N_DESCRIBED, N_CODES = 8, 12, 15
CODES = np.array([f"A{number:02}" for number in range(N_CODES)])
BANDS = ["common"] * 3 + ["rare"] * 5


def sample(seed):
    """A test set and its scores; and the truth and the log odds of every code, minus infinity where there are none."""
    random = np.random.default_rng(seed)
    truth = random.random((60, N_CODES)) < 0.15
    truth[~truth.any(axis=1), -1] = True
    log_odds = (random.normal(size=truth.shape) + 2 * truth - 1).astype(np.float32)
    candidates = random.permuted(np.tile(np.arange(N_LEARNT, N_DESCRIBED), (60, 1)), axis=1)[:, :2]
    of_candidates = np.take_along_axis(log_odds, candidates, axis=1)
    candidates[::3, 1], of_candidates[::3, 1] = -1, -np.inf
    dense = np.where(np.arange(N_CODES) < N_LEARNT, log_odds, -np.inf)
    np.put_along_axis(dense, candidates, of_candidates, axis=1)

    ids = pd.DataFrame({"patient_id": np.arange(60).astype(str), "record_id": "a"})
    rows, columns = np.nonzero(truth)
    test = evaluation_set(ids, ids.iloc[rows].assign(label=CODES[columns]), CODES[:N_DESCRIBED], N_LEARNT, BANDS)
    return test, Scores(np.hstack([log_odds[:, :N_LEARNT], of_candidates]), candidates), truth, dense


def literal_ranking(truth, log_odds):
    """As trec_eval has them: a code that is not ranked is never found."""
    precisions, r_precisions = [], []
    for true, scores in zip(truth, log_odds, strict=True):
        hits = [true[code] for code in np.argsort(-scores) if scores[code] > -np.inf]
        precisions.append(sum(np.mean(hits[: rank + 1]) for rank, hit in enumerate(hits) if hit) / true.sum())
        r_precisions.append(sum(hits[: true.sum()]) / true.sum())
    return np.mean(precisions), np.mean(r_precisions)


@pytest.mark.parametrize("seed", range(3))
def test_the_metrics_of_all_labels_and_of_each_band_are_scikit_learns_or_the_literal_ones(seed):
    test, scores, truth, log_odds = sample(seed)
    found = {name: values[0] for name, values in evaluate(test, scores, 0.2, MinCellSize()).items()}
    assigned = log_odds >= 0.2
    learnt = np.ix_(truth[:, :N_LEARNT].any(axis=1), np.arange(N_LEARNT))
    expected = {
        "micro_f1": metrics.f1_score(truth[learnt], assigned[learnt], average="micro"),
        "mean_average_precision_learnt": metrics.label_ranking_average_precision_score(truth[learnt], log_odds[learnt]),
        "r_precision_learnt": literal_ranking(truth[learnt], log_odds[learnt])[1],
    }
    expected["mean_average_precision"], expected["r_precision"] = literal_ranking(truth, log_odds)
    for name, codes in {
        "all_labels": slice(None),
        "common": slice(3),
        "rare": slice(3, 8),
        "unseen": slice(8, None),
    }.items():
        for average in ("micro", "macro"):
            expected[f"{average}_f1_{name}"] = metrics.f1_score(truth[:, codes], assigned[:, codes], average=average)
    expected["recall_unseen"] = metrics.recall_score(truth[:, 8:], assigned[:, 8:], average="micro")
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert "micro_f1_uncommon" not in found


def test_the_predictions_name_each_records_own_candidates():
    test, scores, truth, log_odds = sample(0)
    table = by_record(test.ids, test.codes, scores, 0.2, test.truth)
    cells = (table.patient_id.astype(int), table.code.str[1:].astype(int))
    assert len(table) == np.isfinite(log_odds).sum()
    assert table.is_true.tolist() == truth[cells].tolist()
    assert np.log(table.probability / (1 - table.probability)).tolist() == pytest.approx(log_odds[cells], abs=1e-5)


def test_a_band_tells_of_no_small_count():
    test, scores, truth, _ = sample(0)
    n_with_common = truth[:, :3].any(axis=1).sum()
    assert "micro_f1_common" in evaluate(test, scores, 0, MinCellSize(n_with_common))
    assert "micro_f1_common" not in evaluate(test, scores, 0, MinCellSize(n_with_common + 1))
    n_patients = pd.Series([1, 10, 11, 19, 100, 101])
    assert bands_of(n_patients, band_edges(MinCellSize())) == ["rare"] * 2 + ["uncommon"] * 3 + ["common"]
    assert bands_of(n_patients, band_edges(MinCellSize(20))) == ["rare"] * 4 + ["uncommon", "common"]
