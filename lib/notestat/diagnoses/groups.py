"""From each patient's diagnoses to cases, controls and index dates."""

import hashlib
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Flow:
    """`patients` is by id, with `n_matches`, `n_dates`, `first_day`, `is_excluded`, `has_rows` and `has_notes`."""

    patients: pd.DataFrame
    left_out: dict[str, int]

    def without(self, reason: str, is_out: pd.Series) -> Self:
        is_out = is_out.reindex(self.patients.index, fill_value=False)
        return type(self)(self.patients[~is_out], self.left_out | {reason: int(is_out.sum())})


def choose_groups(
    patients: pd.DataFrame, *, min_dates: int, control_ratio: float | None, undiagnosed_controls: bool, seed: int
) -> Flow:
    """The patients who are left get a `label`, and an `index_day` if any case has a date."""
    is_case = patients.n_matches > 0
    flow = Flow(patients.assign(label=is_case.astype(int)), {})
    flow = flow.without("no_notes", ~patients.has_notes)
    flow = flow.without("no_diagnosis", ~patients.has_rows & (not undiagnosed_controls))
    flow = flow.without("excluded_code", patients.is_excluded)
    # Those with the code are no controls, even where they fall short of being cases.
    is_dated = flow.patients.first_day.notna().any()
    flow = flow.without("undated_code", is_case & patients.first_day.isna() & is_dated)
    flow = flow.without("too_few_dates", is_case & (patients.n_dates < min_dates) & (min_dates > 1))

    cases, controls = (flow.patients[flow.patients.label == label] for label in (1, 0))
    if control_ratio is not None:
        flow = flow.without(
            "not_sampled", _draw(controls.index, f"controls/{seed}").rank() > round(control_ratio * len(cases))
        )
    if not is_dated or cases.empty:
        return flow
    days = np.sort(cases.first_day.to_numpy(int))
    drawn = pd.Series(days[_draw(controls.index, f"dates/{seed}").to_numpy() % len(days)], controls.index)
    return Flow(flow.patients.assign(index_day=flow.patients.first_day.fillna(drawn).astype(int)), flow.left_out)


def _draw(ids: pd.Index, salt: str) -> pd.Series:
    """From a hash of the id, so that neither the rows' order nor NumPy's version matters."""
    return pd.Series([int(hashlib.sha256(f"{salt}/{each}".encode()).hexdigest()[:13], 16) for each in ids], ids, int)
