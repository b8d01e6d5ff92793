"""The records that can be learnt from: their split, their codes, and what was left out on the way."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from notestat.errors import InputError, plural
from notestat.prediction.split import place_in_draw
from notestat.schema import Bools

RECORD_KEYS = ["patient_id", "record_id"]
_SHARES = {"test": 0.2, "validation": 0.1}
_MIN_PATIENTS = 10


@dataclass(frozen=True)
class Labelled:
    records: pd.DataFrame  # by RECORD_KEYS, in order: `split`, `n_notes`
    codes: pd.DataFrame  # by code, commonest first: `n_patients` in training
    truth: sparse.csr_array  # (records, codes)
    left_out: pd.DataFrame  # `n_records` and `n_notes`, by reason
    n_test_labels_unknown: int  # of the test records' codes, those that are not among `codes`

    def truth_of(self, split: str) -> Bools:
        return self.truth[np.flatnonzero(self.records.split == split)].toarray()


def label_records(
    n_notes: pd.Series, labels: pd.DataFrame, *, top_codes: int | None, min_patients: int, seed: int
) -> Labelled:
    """`n_notes` is by RECORD_KEYS. `labels` has those, `label` and `is_code`."""
    labels = labels.drop_duplicates([*RECORD_KEYS, "label"])
    labels = labels.assign(split=labels.patient_id.map(split_patients(labels.patient_id, seed)))
    codes = _choose_codes(labels[labels.split == "train"], top_codes, min_patients)
    is_known = labels.label.isin(codes.index)
    known = labels[is_known]
    records = known.groupby(RECORD_KEYS)[["split"]].first().join(n_notes.rename("n_notes"))
    for split in _SHARES:
        if not (records.split == split).any():
            raise InputError(
                f"No {split} patient has a code that was seen in training. There is nothing to judge by. Add "
                "patients, or group the codes by leaving out --whole-codes."
            )
    places = records.index.get_indexer(_keys(known)), codes.index.get_indexer(known.label)
    truth = sparse.csr_array((np.ones(len(known), bool), places), shape=(len(records), len(codes)))
    others = n_notes[~n_notes.index.isin(records.index)]
    reasons = np.where(others.index.isin(_keys(labels)), "no_learnt_code", "no_code")
    left_out = others.groupby(reasons).agg(n_records="size", n_notes="sum")
    return Labelled(records, codes, truth, left_out, int((~is_known & (labels.split == "test")).sum()))


def split_patients(ids: pd.Series, seed: int) -> pd.Series:
    """7:2:1, by `patient_id`."""
    patients = pd.DataFrame({"label": 0}, index=ids.unique())
    if len(patients) < _MIN_PATIENTS:
        raise InputError(
            f"{plural(len(patients), 'patient has', 'patients have')} both notes and codes: too few patients to "
            f"split. A split of 7:2:1 needs {_MIN_PATIENTS} or more. Add patients, or check --patient-col."
        )
    ends = (np.cumsum(list(_SHARES.values())) * len(patients)).round()
    parts = np.searchsorted(ends, place_in_draw(patients, f"split/{seed}"), side="right")
    return pd.Series(np.array([*_SHARES, "train"], object)[parts], patients.index)


def _choose_codes(training: pd.DataFrame, top_codes: int | None, min_patients: int) -> pd.DataFrame:
    codes = training.groupby("label").agg(
        n_records=("label", "size"), n_patients=("patient_id", "nunique"), is_code=("is_code", "all")
    )
    # A label that is no diagnosis code is a user's text, which the saved model would pass on.
    codes = codes[codes.is_code | (codes.n_patients >= min_patients)]
    if not (codes.n_patients > 1).any():
        raise InputError(
            "No code is shared by two training patients, and no other label by --min-patients. There is nothing to "
            "learn, and the column may hold ids. Check which column holds the codes."
        )
    return codes.sort_values("n_records", ascending=False, kind="stable")[["n_patients"]][:top_codes]


def _keys(labels: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(labels[RECORD_KEYS])
