import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.svm import LinearSVC

from notestat import InputError
from notestat.coding import linear
from notestat.coding.labels import RECORD_KEYS, draw_splits, label_records, split_patients
from notestat.disclosure import MinCellSize
from notestat.prediction.tfidf import idf_of, weighted


@given(st.integers(10, 300), st.integers(0, 99))
def test_the_split_is_7_2_1_whatever_the_order(n_patients, seed):
    ids = pd.Series(np.arange(2 * n_patients) // 2).astype(str)
    split = split_patients(ids, seed)
    assert split.value_counts()[["train", "test", "validation"]].tolist() == pytest.approx(
        np.array([0.7, 0.2, 0.1]) * n_patients, abs=1
    )
    assert split.to_dict() == split_patients(ids[::-1], seed).to_dict()


def label(rows, top_codes=None):
    labels = pd.DataFrame(rows, columns=[*RECORD_KEYS, "label", "is_code"])
    n_notes = pd.Series(2, pd.MultiIndex.from_product([map(str, range(40)), [*"abc"]], names=RECORD_KEYS))
    return label_records(n_notes, labels, draw_splits(labels, 0), top_codes=top_codes, min_cell_size=MinCellSize(11))


def test_codes_come_from_training_and_every_record_is_counted():
    split = split_patients(pd.Series(map(str, range(40))), 0)
    rows = [(patient, "a", "I10", True) for patient in split.index]
    rows += [(patient, "b", "Z99" if part == "test" else "E11", True) for patient, part in split.items()]
    rows += [(patient, "a", "Dr Zorblat", False) for patient in split.index[:10]]
    found = label(rows)
    assert found.codes.n_patients.to_dict() == {"E11": 28, "I10": 28}
    assert found.left_out.to_dict("index") == {"no_code": {"n_records": 40, "n_notes": 80}}
    assert label(rows, top_codes=2).left_out.to_dict("index")["no_learnt_code"] == {"n_records": 8, "n_notes": 16}
    assert found.n_test_labels_unknown == 8 + (split[:10] == "test").sum()
    assert found.truth_of("test").tolist() == [[False, True], [False, False]] * 8
    assert list(label(rows[:-30], top_codes=1).codes.index) == ["I10"]


def test_a_column_of_ids_is_not_taken_for_codes():
    with pytest.raises(InputError, match="may hold ids"):
        label([(str(patient), "a", f"12345{patient}", True) for patient in range(40)])


def test_the_baseline_is_scikit_learns_up_to_one_line(monkeypatch):
    monkeypatch.setattr(linear, "_INVERSE_PENALTIES", (1.0,))
    monkeypatch.setattr(linear, "_CODES_TO_CHOOSE_BY", 2)
    random = np.random.default_rng(0)
    texts = [random.integers(20, size=random.integers(1, 15)) for _ in range(120)]
    truth, counts = np.array([[word in text for word in range(3)] for text in texts]), linear.count_words(texts, 20)
    features = weighted(counts, idf_of(counts))
    found = linear.fit_linear(features[:90], truth[:90], features[90:], truth[90:]).log_odds(features)

    theirs = TfidfTransformer(sublinear_tf=True).fit_transform([np.bincount(text, minlength=20) for text in texts])
    margins = np.column_stack([LinearSVC().fit(theirs[:90], own[:90]).decision_function(theirs) for own in truth.T])
    assert np.corrcoef(found.ravel(), margins.ravel())[0, 1] > 0.9999
