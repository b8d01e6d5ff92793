"""Cases against controls, for pairs or for words, in the letters of docs/methods.md: 1 is a case, 0 a control."""

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from notestat.schema import CASE, CONTROL, Floats

# A row needs this many patients to be expected in the smaller group, were there no difference.
EXPECTED_PATIENTS = 11
# The smaller group is at most half of the patients.
MIN_PATIENTS_TO_TEST = 2 * EXPECTED_PATIENTS
_MIN_PATIENTS_FOR_A_VARIANCE = 2


def contrast(
    estimates: pd.DataFrame,
    *,
    keys: list[str],
    value: str,
    n_patients: tuple[int, int],
    compared: tuple[int, int] = (CASE, CONTROL),
) -> pd.DataFrame:
    """Test the difference between cases and controls in `value`: a row a word or pair, with its SE, interval, p and q.

    `estimates` has `keys`, `value`, `group`, `n_patients`, `eff_patients` and `se_jackknife`. `compared` are the
    two groups, and `n_patients` their sizes. What is in the notes of too few patients to test has no row.
    """
    K_1, K_0 = n_patients
    case, control = _side_by_side(estimates, keys, compared)
    has_row = (case.n_patients + control.n_patients) * min(K_1, K_0) >= EXPECTED_PATIENTS * (K_1 + K_0)
    case = case[has_row]
    control = control[has_row]

    difference = case[value] - control[value]
    se, df = _se_of_difference(case, control, K_1, K_0)
    half_width = stdtrit(df, 0.975) * se
    p_value = 2 * stdtr(df, -(difference / se).abs())
    columns = {
        "status": _status(case.n_patients, control.n_patients),
        "n_patients_case": case.n_patients,
        "n_patients_control": control.n_patients,
        f"{value}_case": case[value],
        f"{value}_control": control[value],
        "difference": difference,
        "se": se,
        "ci_low": difference - half_width,
        "ci_high": difference + half_width,
        "p_value": p_value,
        "q_value": benjamini_hochberg(p_value.to_numpy()),
    }
    return pd.DataFrame(columns, index=case.index).sort_index().reset_index()


def benjamini_hochberg(p_values: Floats) -> Floats:
    """q-values over the p-values that are not NaN."""
    from scipy.stats import false_discovery_control  # a second to import, which runs without a cohort are spared

    is_tested = ~np.isnan(p_values)
    q_values = np.full(len(p_values), np.nan)
    q_values[is_tested] = false_discovery_control(p_values[is_tested])
    return q_values


def _side_by_side(
    estimates: pd.DataFrame, keys: list[str], compared: tuple[int, int]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The cases' and the controls' rows on one index. What a group lacks has 0 patients there, and no estimates."""
    case_group, control_group = compared
    case = estimates[estimates.group == case_group].set_index(keys)
    control = estimates[estimates.group == control_group].set_index(keys)
    case, control = case.align(control, axis=0)
    for group in (case, control):
        group["n_patients"] = group.n_patients.fillna(0).astype(np.int64)
    return case, control


def _se_of_difference(case: pd.DataFrame, control: pd.DataFrame, K_1: int, K_0: int) -> tuple[pd.Series, pd.Series]:
    """The SE and its Welch-Satterthwaite degrees of freedom. Both are NaN where a group has under two patients."""
    v_1 = case.se_jackknife**2
    v_0 = control.se_jackknife**2
    # A small group's own variance is often too small by chance, so each is floored at what the pooled one implies.
    pooled = (v_1 * K_1**2 + v_0 * K_0**2) / (K_1 + K_0)
    f_1 = np.maximum(v_1, pooled / K_1)
    f_0 = np.maximum(v_0, pooled / K_0)
    df = (f_1 + f_0) ** 2 / (f_1**2 / case.eff_patients + f_0**2 / control.eff_patients)
    return np.sqrt(f_1 + f_0), df


def _status(m_1: pd.Series, m_0: pd.Series) -> pd.Series:
    status = pd.Series("tested", index=m_1.index, dtype=object)
    status = status.mask(m_0 < _MIN_PATIENTS_FOR_A_VARIANCE, "rare_in_controls")
    return status.mask(m_1 < _MIN_PATIENTS_FOR_A_VARIANCE, "rare_in_cases")
