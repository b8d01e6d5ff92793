"""The records that can be learnt from: their split, their codes, and what was left out on the way."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from notestat.attrition import Exclusion
from notestat.coding.evaluation import EvaluationSet
from notestat.disclosure import MinCellSize
from notestat.errors import InputError, plural
from notestat.prediction.split import place_in_draw
from notestat.schema import Bools

RECORD_KEYS = ["patient_id", "record_id"]
SPLITS = ("train", "validation", "test")

_TEST_SHARE = 0.2
_VALIDATION_SHARE = 0.1
_MIN_PATIENTS_TO_SPLIT = 10


@dataclass(frozen=True)
class LabelledRecords:
    records: pd.DataFrame  # by RECORD_KEYS, in order: `split`, `n_notes`
    codes: pd.DataFrame  # by code, commonest first: `n_patients` in training
    truth: sparse.csr_array  # (records, codes)
    left_out: pd.DataFrame  # `n_records` and `n_notes`, by the values of Exclusion
    labels: pd.DataFrame  # of the records: RECORD_KEYS and `label`, learnt or not
    n_test_labels_unknown: int  # of the test records' codes, those that are not among `codes`

    def is_in(self, split: str) -> Bools:
        return (self.records.split == split).to_numpy()

    def records_of(self, split: str) -> pd.DataFrame:
        return self.records[self.is_in(split)]

    def truth_of(self, split: str) -> Bools:
        """Which codes each record of `split` has, as (records, codes)."""
        return self.truth[np.flatnonzero(self.is_in(split))].toarray()

    def n_patients_in(self, split: str) -> int:
        return self.records_of(split).index.get_level_values("patient_id").nunique()


def label_records(
    n_notes: pd.Series, labels: pd.DataFrame, splits: pd.Series, *, top_codes: int | None, min_cell_size: MinCellSize
) -> LabelledRecords:
    """The records that have a code of the training patients, and the test records that have any label.

    With `top_codes` the task is those codes, and other labels count nowhere. `n_notes` and `splits` are by
    RECORD_KEYS, and a record may have no split. `labels` has those keys, `label` and `is_code`.
    """
    labels = labels.drop_duplicates([*RECORD_KEYS, "label"]).join(splits.rename("split"), on=RECORD_KEYS)
    codes = _choose_codes(labels[labels.split == "train"], top_codes, min_cell_size)
    is_learnt = labels.label.isin(codes.index)
    learnt = labels[is_learnt & labels.split.notna()]
    _check_held_out(learnt)
    is_unknown_in_test = ~is_learnt & (labels.split == "test")
    counted = learnt if top_codes else pd.concat([learnt, labels[is_unknown_in_test]])
    records = counted.groupby(RECORD_KEYS)[["split"]].first().join(n_notes.rename("n_notes"))

    rows = records.index.get_indexer(_record_index(learnt))
    columns = codes.index.get_indexer(learnt.label)
    truth = sparse.csr_array((np.ones(len(learnt), bool), (rows, columns)), shape=(len(records), len(codes)))
    left_out = _count_left_out(n_notes[~n_notes.index.isin(records.index)], labels)
    labels = learnt if top_codes else labels[_record_index(labels).isin(records.index)]
    return LabelledRecords(records, codes, truth, left_out, labels, int(is_unknown_in_test.sum()))


def evaluation_set(
    ids: pd.DataFrame, labels: pd.DataFrame, codes: Sequence[str], n_learnt: int, bands: list[str] | None
) -> EvaluationSet:
    """The records of `ids` with their `labels`. `codes` are those that a model can give, the learnt ones first."""
    rows = _record_index(ids).get_indexer(_record_index(labels))
    own_labels = labels.label[rows >= 0]
    known = pd.Index(codes)
    all_codes = known.append(pd.Index(own_labels).difference(known))
    places = (rows[rows >= 0], all_codes.get_indexer(own_labels))
    truth = sparse.csr_array((np.ones(len(own_labels), bool), places), shape=(len(ids), len(all_codes)))
    return EvaluationSet(ids, all_codes, n_learnt, truth, bands)


def draw_splits(labels: pd.DataFrame, seed: int) -> pd.Series:
    """The split of each record of `labels`, by RECORD_KEYS: that of its patient."""
    records = _record_index(labels).unique()
    by_patient = split_patients(labels.patient_id, seed)
    return pd.Series(by_patient[records.get_level_values("patient_id")].to_numpy(), records)


def split_patients(ids: pd.Series, seed: int) -> pd.Series:
    """Each patient's split, by id: train, test and validation are 7:2:1."""
    patients = pd.DataFrame({"label": 0}, index=ids.unique())  # one label, so that the draw has one stratum
    n_patients = len(patients)
    if n_patients < _MIN_PATIENTS_TO_SPLIT:
        raise InputError(
            f"{plural(n_patients, 'patient has', 'patients have')} both notes and codes: too few patients to split. "
            f"A split of 7:2:1 needs {_MIN_PATIENTS_TO_SPLIT} or more. Add patients, or check --patient-col."
        )
    place = place_in_draw(patients, f"split/{seed}")
    splits = pd.Series("train", patients.index, object)
    splits[place < round((_TEST_SHARE + _VALIDATION_SHARE) * n_patients)] = "validation"
    splits[place < round(_TEST_SHARE * n_patients)] = "test"
    return splits


def _choose_codes(training: pd.DataFrame, top_codes: int | None, min_cell_size: MinCellSize) -> pd.DataFrame:
    """The codes to learn, commonest first, with their `n_patients`."""
    codes = training.groupby("label").agg(
        n_records=("label", "size"), n_patients=("patient_id", "nunique"), is_code=("is_code", "all")
    )
    # A label that is no diagnosis code is a user's text, which the saved model would share.
    codes = codes[codes.is_code | min_cell_size.allows(codes.n_patients)]
    if not (codes.n_patients > 1).any():
        raise InputError(
            "No code is shared by two training patients, and no other label by --min-patients. There is nothing to "
            "learn, and the column may hold ids. Check which column holds the codes."
        )
    commonest_first = codes.sort_values("n_records", ascending=False, kind="stable")
    return commonest_first[["n_patients"]][:top_codes]


def _check_held_out(records: pd.DataFrame) -> None:
    for split in ("test", "validation"):
        if not (records.split == split).any():
            raise InputError(
                f"No {split} patient has a code that was seen in training. There is nothing to evaluate a model on. "
                "Add patients, or group the codes by leaving out --whole-codes."
            )


def _count_left_out(n_notes: pd.Series, labels: pd.DataFrame) -> pd.DataFrame:
    """`n_records` and `n_notes` by reason, for the left-out records of `n_notes`."""
    has_label = n_notes.index.isin(_record_index(labels))
    has_split = n_notes.index.isin(_record_index(labels[labels.split.notna()]))
    choices = [Exclusion.NO_CODE.value, Exclusion.NO_SPLIT.value]
    reasons = np.select([~has_label, ~has_split], choices, Exclusion.NO_LEARNT_CODE.value)
    return n_notes.groupby(reasons).agg(n_records="size", n_notes="sum")


def _record_index(labels: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(labels[RECORD_KEYS])
