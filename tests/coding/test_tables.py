import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support

from notestat.coding.labels import RECORD_KEYS, draw_splits, evaluation_set, label_records, split_patients
from notestat.coding.tables import by_code, shareable_training_counts
from notestat.disclosure import MinCellSize

SPLIT = split_patients(pd.Series(map(str, range(500))), 0)


def one_code_a_patient(in_training, in_test):
    """Codes A00, A01, ... with so many patients each. All others have the first."""
    codes = pd.Series("A00", SPLIT.index)
    for split, counts in (("train", in_training), ("test", in_test)):
        given_codes = np.repeat([f"A0{number}" for number in range(len(counts))], counts)
        codes[SPLIT.index[SPLIT.eq(split)][: len(given_codes)]] = given_codes
    labels = pd.DataFrame({"patient_id": codes.index, "record_id": "a", "label": codes.to_numpy(), "is_code": True})
    n_notes = pd.Series(1, pd.MultiIndex.from_frame(labels[RECORD_KEYS]))
    return label_records(n_notes, labels, draw_splits(labels, 0), top_codes=None, min_cell_size=MinCellSize())


def codes_table(labelled, assigned):
    ids = labelled.records_of("test").index.to_frame(index=False)
    test = evaluation_set(ids, labelled.labels, labelled.codes.index, len(labelled.codes), None)
    return by_code(test, {"linear": assigned}, shareable_training_counts(labelled, MinCellSize()), MinCellSize())


def test_each_codes_rates_are_scikit_learns():
    labelled = one_code_a_patient([200, 100, 50], [50, 30, 20])
    truth = labelled.truth_of("test")
    assigned = np.random.default_rng(0).random(truth.shape) < 0.4
    table = codes_table(labelled, assigned)
    expected = np.column_stack(precision_recall_fscore_support(truth, assigned))
    assert table[["precision", "recall", "f1", "n_patients_test"]].to_numpy(float) == pytest.approx(expected)


def test_a_blank_count_is_not_the_total_minus_the_others():
    labelled = one_code_a_patient([200, 100, 45, 5], [50, 30, 17, 3])
    table = codes_table(labelled, labelled.truth_of("test")).set_index("code")
    assert table.n_patients_train.dropna().to_dict() == {"A00": 200, "A01": 100}
    assert table.n_patients_test.dropna().to_dict() == {"A00": 50, "A01": 30}
    assert list(table.recall.dropna().index) == ["A00", "A01"]


@given(st.lists(st.integers(0, 40), min_size=1, max_size=8))
def test_the_sum_of_hidden_counts_leaves_each_open(counts):
    counts = pd.Series(counts)
    is_shown = MinCellSize(11).allows_beside_total(counts)
    hidden = counts[~is_shown & (counts > 0)]
    assert (counts[is_shown] >= 11).all()
    if not counts.between(1, 10).any():
        assert hidden.empty
    elif is_shown.any():
        assert len(hidden) >= 2
        assert hidden.sum() >= len(hidden) + 11
