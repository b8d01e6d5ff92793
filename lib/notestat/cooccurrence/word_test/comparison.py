"""One group against the reference, for some words: each word's rates, their ratio, its interval and its p."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd
from scipy import sparse

from notestat.cooccurrence.word_test.label_model import fit_log_odds, overlap
from notestat.cooccurrence.word_test.rate_ratio import RateRatios, balancing_weights
from notestat.cooccurrence.word_test.score_test import ScoreTest
from notestat.schema import Bools, Floats

# In both groups together. This is a rule of the test, which the minimum cell size does not move.
MIN_USERS_TO_TEST = 11
# A smaller p is given as this, since it would soon round to 0.
MIN_P_VALUE = 1e-300
# Where records' lengths leave under this share of the overlap between the groups, the score test has no power.
_MIN_SHARE_OF_OVERLAP = 0.15
_MIN_PATIENTS_A_GROUP = 2


class WordTest(StrEnum):
    """Where a contrast's p-values come from."""

    SCORE = "score"
    RATIO = "ratio"  # the records' lengths all but tell the groups apart, so the ratio's interval is inverted
    NONE = "none"  # the covariates tell the groups apart, so there is nothing to compare


@dataclass(frozen=True)
class Records:
    """The patients of two groups who have any token. The arrays are by patient."""

    is_case: Bools
    lengths: Floats
    reference_lengths: Floats  # the tokens of reference words: all 0 where there are none
    covariates: Floats  # (patients, columns), perhaps with no column


@dataclass(frozen=True)
class Comparison:
    rows: pd.DataFrame  # for each word that was tested, by its column of the counts
    shift: float | None  # the log rate ratio of the reference words together
    test: WordTest


def compare_words(
    counts: sparse.csc_array, records: Records, *, removes_shift: bool, adjusts_for_length: bool = False
) -> Comparison:
    """Test each column of `counts`, which is (patients, words), that has enough users.

    `adjusts_for_length` is for the rates and their ratio. The score test is always given the record's length.
    """
    is_used = (counts > 0).astype(np.int64)
    users = {
        "n_patients_case": is_used.T @ records.is_case.astype(np.int64),
        "n_patients_control": is_used.T @ (~records.is_case).astype(np.int64),
    }
    rows = pd.DataFrame(users)
    rows = rows[rows.sum(axis=1) >= MIN_USERS_TO_TEST]
    counts = counts[:, rows.index.to_numpy()].astype(float)

    balanced = records.covariates
    if adjusts_for_length:
        balanced = np.column_stack([balanced, np.log(records.lengths)])
    weights = balancing_weights(records.is_case, records.lengths, balanced)
    if not _has_both_groups(records.is_case, weights):
        return Comparison(rows.assign(**_NOTHING_KNOWN), None, WordTest.NONE)

    shift = _shift(records, weights)
    lengths = records.reference_lengths if removes_shift and shift is not None else records.lengths
    p_values, test = _p_values(counts, records, lengths, weights)
    ratios = RateRatios.of(counts, records.is_case, records.lengths, weights)
    ci_low, ci_high = ratios.intervals()
    rows = rows.assign(
        rate_case=1000 * ratios.case.rates,
        rate_control=1000 * ratios.control.rates,
        log_rate_ratio=ratios.log_ratios,
        se=ratios.ses,
        ci_low=ci_low,
        ci_high=ci_high,
        p_value=np.maximum(p_values, MIN_P_VALUE),
    )
    return Comparison(rows, shift, test)


_NOTHING_KNOWN = {
    **dict.fromkeys(["rate_case", "rate_control", "log_rate_ratio", "se"], np.nan),
    "ci_low": -np.inf,
    "ci_high": np.inf,
    "p_value": 1.0,
}


def _has_both_groups(is_case: Bools, weights: Floats) -> bool:
    n_cases = np.count_nonzero(weights[is_case])
    n_controls = np.count_nonzero(weights[~is_case])
    return bool(min(n_cases, n_controls) >= _MIN_PATIENTS_A_GROUP)


def _shift(records: Records, weights: Floats) -> float | None:
    reference_counts = sparse.csc_array(records.reference_lengths[:, None])
    [shift] = RateRatios.of(reference_counts, records.is_case, records.lengths, weights).log_ratios
    return float(shift) if np.isfinite(shift) else None


def _p_values(counts: sparse.csc_array, records: Records, lengths: Floats, weights: Floats) -> tuple[Floats, WordTest]:
    score_test = ScoreTest.given(records.is_case, lengths, records.covariates)
    overlap_without_lengths = overlap(fit_log_odds(records.is_case, records.covariates))
    if overlap(score_test.log_odds) >= _MIN_SHARE_OF_OVERLAP * overlap_without_lengths:
        return np.exp(score_test.log_p_values(counts)), WordTest.SCORE
    return RateRatios.of(counts, records.is_case, lengths, weights).p_values(), WordTest.RATIO
