"""From each patient's diagnoses to cases, controls and index dates."""

import hashlib
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from notestat.attrition import Exclusion

_HASH_DIGITS = 13  # 52 bits, which a float holds exactly


@dataclass(frozen=True)
class CohortSelection:
    """The patients who are left so far, and how many were left out at each step."""

    patients: pd.DataFrame
    left_out: dict[Exclusion, int]

    @property
    def cases(self) -> pd.DataFrame:
        return self.patients[self.patients.label == 1]

    @property
    def controls(self) -> pd.DataFrame:
        return self.patients[self.patients.label == 0]

    @property
    def has_index_dates(self) -> bool:
        return "index_day" in self.patients

    def without(self, reason: Exclusion, is_out: pd.Series) -> Self:
        """The selection after one more step. `is_out` is by id, and need not cover every patient."""
        is_out = is_out.reindex(self.patients.index, fill_value=False)
        return replace(self, patients=self.patients[~is_out], left_out=self.left_out | {reason: int(is_out.sum())})


def choose_groups(
    patients: pd.DataFrame, *, min_dates: int, control_ratio: float | None, undiagnosed_controls: bool, seed: int
) -> CohortSelection:
    """The cases and controls, each with a `label`, and with an `index_day` if any case has a date.

    `patients` is by id, with `n_matches`, `n_dates`, `first_day`, `is_excluded`, `has_rows` and `has_notes`.
    It may have `is_suspected`, for those who have the code whether or not it is confirmed.
    """
    has_code = patients.n_matches > 0
    selection = CohortSelection(patients.assign(label=has_code.astype(int)), {})
    selection = selection.without(Exclusion.NO_NOTES, ~patients.has_notes)
    selection = selection.without(Exclusion.NO_DIAGNOSIS, ~patients.has_rows & (not undiagnosed_controls))
    selection = selection.without(Exclusion.EXCLUDED_CODE, patients.is_excluded)

    # Those with the code are no controls, even where they fall short of being cases.
    if "is_suspected" in patients and (patients.is_suspected & ~has_code).any():
        selection = selection.without(Exclusion.UNCONFIRMED_CODE, patients.is_suspected & ~has_code)
    any_is_dated = selection.patients.first_day.notna().any()
    is_undated = has_code & patients.first_day.isna()
    selection = selection.without(Exclusion.UNDATED_CODE, is_undated & any_is_dated)
    has_too_few_dates = has_code & (patients.n_dates < min_dates)
    selection = selection.without(Exclusion.TOO_FEW_DATES, has_too_few_dates & (min_dates > 1))

    if control_ratio is not None:
        n_wanted = round(control_ratio * len(selection.cases))
        ranks = _random_numbers(selection.controls.index, f"controls/{seed}").rank()
        selection = selection.without(Exclusion.NOT_SAMPLED, ranks > n_wanted)
    if not any_is_dated or selection.cases.empty:
        return selection
    return _with_index_days(selection, seed)


def _with_index_days(selection: CohortSelection, seed: int) -> CohortSelection:
    """A case's index day is that of their first code. Each control gets a case's, at random."""
    case_days = np.sort(selection.cases.first_day.to_numpy(int))
    control_ids = selection.controls.index
    draws = _random_numbers(control_ids, f"dates/{seed}").to_numpy()
    control_days = pd.Series(case_days[draws % len(case_days)], index=control_ids)
    index_days = selection.patients.first_day.fillna(control_days).astype(int)
    return replace(selection, patients=selection.patients.assign(index_day=index_days))


def _random_numbers(ids: pd.Index, salt: str) -> pd.Series:
    """A whole number for each id, from its hash, so that neither the rows' order nor NumPy's version matters."""
    digests = [hashlib.sha256(f"{salt}/{patient_id}".encode()).hexdigest() for patient_id in ids]
    numbers = [int(digest[:_HASH_DIGITS], 16) for digest in digests]
    return pd.Series(numbers, index=ids, dtype=int)
