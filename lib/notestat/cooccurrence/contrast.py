"""Cases against controls, for pairs or for words."""

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from notestat.schema import CASE, CONTROL, Floats

# A row needs this many writers to be expected in the smaller group, were there no difference.
EXPECTED_PATIENTS = 11
# The smaller group is at most half of the patients.
MIN_PATIENTS_TO_TEST = 2 * EXPECTED_PATIENTS


def contrast(estimates: pd.DataFrame, *, keys: list[str], value: str, n_patients: tuple[int, int]) -> pd.DataFrame:
    """Case less control in the column `value`, a row for each of `keys` that enough patients wrote.

    `estimates` has `group`, `n_patients`, `eff_patients` and `se_jackknife` too. `n_patients` is (cases, controls).
    """
    case, control = (estimates[estimates.group == group].set_index(keys) for group in (CASE, CONTROL))
    case, control = case.align(control, axis=0)
    m_1, m_0 = (group.n_patients.fillna(0).astype(np.int64) for group in (case, control))
    K_1, K_0 = n_patients
    has_row = (m_1 + m_0) * min(K_1, K_0) >= EXPECTED_PATIENTS * (K_1 + K_0)
    case, control, m_1, m_0 = case[has_row], control[has_row], m_1[has_row], m_0[has_row]

    # A small group's own variance is often too small by chance. Under two writers it is NaN, as is all that follows.
    v_1, v_0 = case.se_jackknife**2, control.se_jackknife**2
    pooled = (v_1 * K_1**2 + v_0 * K_0**2) / (K_1 + K_0)
    f_1, f_0 = np.maximum(v_1, pooled / K_1), np.maximum(v_0, pooled / K_0)
    se = np.sqrt(f_1 + f_0)
    df = (f_1 + f_0) ** 2 / (f_1**2 / case.eff_patients + f_0**2 / control.eff_patients)

    difference = case[value] - control[value]
    half_width = stdtrit(df, 0.975) * se
    p_value = 2 * stdtr(df, -(difference / se).abs())
    table = {
        "status": np.select([m_1 < 2, m_0 < 2], ["rare_in_cases", "rare_in_controls"], "tested").astype(object),
        "n_patients_case": m_1,
        "n_patients_control": m_0,
        f"{value}_case": case[value],
        f"{value}_control": control[value],
        "difference": difference,
        "se": se,
        "ci_low": difference - half_width,
        "ci_high": difference + half_width,
        "p_value": p_value,
        "q_value": benjamini_hochberg(p_value.to_numpy()),
    }
    return pd.DataFrame(table, index=case.index).sort_index().reset_index()


def benjamini_hochberg(p_values: Floats) -> Floats:
    """q-values over the p-values that are not NaN."""
    from scipy.stats import false_discovery_control  # a second to import, which runs without a cohort are spared

    tested = ~np.isnan(p_values)
    q_values = np.full(len(p_values), np.nan)
    q_values[tested] = false_discovery_control(p_values[tested])
    return q_values
