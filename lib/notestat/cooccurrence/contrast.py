"""One group's pairs against the reference's.

The letters are those of docs/explanation/methods.md: 1 is the group, and 0 the reference.

In the columns' names the group is `case` and the reference is `control`.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from notestat.cooccurrence.common_shift import estimate_shift
from notestat.cooccurrence.estimates import Estimates
from notestat.cooccurrence.floors import unmatched_variation
from notestat.run_record import CommonShift
from notestat.schema import Floats

# A row needs this many patients to be expected in the smaller group, were there no difference.
EXPECTED_PATIENTS = 11
# The smaller of two groups is at most half of their patients, and further groups only add to a pair's patients.
MIN_PATIENTS_TO_TEST = 2 * EXPECTED_PATIENTS
_MIN_PATIENTS_FOR_A_VARIANCE = 2
_PAIR = ["word", "context"]


@dataclass(frozen=True)
class PairContrast:
    rows: pd.DataFrame  # a row a pair, in order of `word` and `context`; nothing is hidden yet
    shift: CommonShift


def contrast_pairs(estimates: Estimates, group: int, reference: int, *, removes_shift: bool) -> PairContrast:
    """The difference in PMI with its SE and interval, and p and q for its excess over the common shift.

    A pair that is in the notes of too few patients to test has no row.
    """
    sizes = estimates.groups.set_index("group").loc[[group, reference]]
    case, control = _side_by_side(estimates.pairs, group, reference)
    K_1, K_0 = sizes.patients_with_pairs
    has_row = (case.n_patients + control.n_patients) * min(K_1, K_0) >= EXPECTED_PATIENTS * (K_1 + K_0)
    case = case[has_row]
    control = control[has_row]

    difference = case.pmi - control.pmi
    se, df = _se_of_difference(case, control, *sizes.effective_patients)
    variation = unmatched_variation(case, control, K_1, K_0)

    shift = estimate_shift(difference.to_numpy(), se.to_numpy())
    removed_shift = shift if removes_shift else None
    excess = difference - (removed_shift or 0.0)
    half_width = _half_width(se, df, variation)
    p_value = _p_value(excess, se, df, variation)
    columns = {
        "status": _status(case.n_patients, control.n_patients),
        "n_patients_case": case.n_patients,
        "n_patients_control": control.n_patients,
        "pmi_case": case.pmi,
        "pmi_control": control.pmi,
        "difference": difference,
        "se": se,
        "ci_low": difference - half_width,
        "ci_high": difference + half_width,
        "p_value": p_value,
        "q_value": benjamini_hochberg(p_value.to_numpy()),
        "excess": excess,
        "rate_case": 1000 * case.n / sizes["T"].loc[group],
        "rate_control": 1000 * control.n / sizes["T"].loc[reference],
    }
    return PairContrast(
        rows=pd.DataFrame(columns, index=case.index).reset_index(),
        shift=CommonShift(value=shift, removed=removed_shift is not None, n_rows=int(se.count())),
    )


def benjamini_hochberg(p_values: Floats) -> Floats:
    """q-values over the p-values that are not NaN."""
    from scipy.stats import false_discovery_control  # a second to import, which runs without a cohort are spared

    is_tested = ~np.isnan(p_values)
    q_values = np.full(len(p_values), np.nan)
    q_values[is_tested] = false_discovery_control(p_values[is_tested])
    return q_values


def _side_by_side(pairs: pd.DataFrame, group: int, reference: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The two groups' rows on one sorted index. A pair that a group lacks has counts of 0 there, and no estimates."""
    case = pairs[pairs.group == group].set_index(_PAIR)
    control = pairs[pairs.group == reference].set_index(_PAIR)
    index = case.index.union(control.index).sort_values()

    def on_index(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.reindex(index).fillna({"n": 0, "n_patients": 0}).astype({"n_patients": np.int64})

    return on_index(case), on_index(control)


def _se_of_difference(case: pd.DataFrame, control: pd.DataFrame, K_1: float, K_0: float) -> tuple[pd.Series, pd.Series]:
    """The SE and its Welch-Satterthwaite degrees of freedom. Both are NaN where a group has under two patients.

    `K_1` and `K_0` are the groups' effective sizes, since a weighted group's variance goes by that.
    """
    v_1 = case.se_jackknife**2
    v_0 = control.se_jackknife**2
    # A small group's own variance is often too small by chance, so each is floored at what the pooled one implies.
    pooled = (v_1 * K_1**2 + v_0 * K_0**2) / (K_1 + K_0)
    f_1 = np.maximum(v_1, pooled / K_1)
    f_0 = np.maximum(v_0, pooled / K_0)
    df = (f_1 + f_0) ** 2 / (f_1**2 / case.eff_patients + f_0**2 / control.eff_patients)
    return np.sqrt(f_1 + f_0), df


def _half_width(se: pd.Series, df: pd.Series, variation: pd.Series) -> pd.Series:
    """Student's, but no less than the counts can be out by where one group copies far more than the other."""
    return np.maximum(stdtrit(df, 0.975) * se, np.log1p(ndtri(0.975) * variation))


def _p_value(excess: pd.Series, se: pd.Series, df: pd.Series, variation: pd.Series) -> pd.Series:
    """The level at which `_half_width` would just reach the excess."""
    by_jackknife = 2 * stdtr(df, -(excess / se).abs())
    by_floor = 2 * ndtr(-np.expm1(excess.abs()) / variation)
    return np.maximum(by_jackknife, by_floor.where(variation > 0, 0))


def _status(m_1: pd.Series, m_0: pd.Series) -> pd.Series:
    status = pd.Series("tested", index=m_1.index, dtype=object)
    status = status.mask(m_0 < _MIN_PATIENTS_FOR_A_VARIANCE, "rare_in_controls")
    return status.mask(m_1 < _MIN_PATIENTS_FOR_A_VARIANCE, "rare_in_cases")
