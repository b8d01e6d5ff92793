"""Floors under the widths of intervals, for records with copied text.

A pair that one record repeats 50 times weighs 50 times. Most cohorts hold no such record for a rare pair, so its count
is too low and its jackknife SE too small. Pairs with a like number of patients are like draws: together they show the
variance that each alone has missed.
"""

import math

import numpy as np
import pandas as pd
from scipy.special import ndtri

from notestat.schema import Floats, Ints

_BINS_A_DOUBLING = 2
# A bin starts at the usual minimum cell size, so that a usual run estimates no pair just to fill a bin.
_START_OF_A_BIN = 11
_Z = float(ndtri(0.975))
# The dispersion of counts is their mean square over their squared mean. Records of unequal length alone give about
# this much, which the jackknife sees for itself. docs/explanation/validity.md has the coverage.
_ORDINARY_DISPERSION = 3
# Two groups miss heavy records alike, and a contrast holds, until one's counts are this many times as dispersed.
_MAX_RATIO_OF_DISPERSIONS = 3


def floored_upper_ends(pairs: pd.DataFrame, groups: pd.DataFrame) -> Floats:
    """Each pair's `ci_high`, raised where its bin shows that the true count could be higher.

    `pairs` and `groups` are the tables of `Estimates`. The result holds for a pair whose bin is there in full.
    """
    m = pairs.n_patients.to_numpy()
    n = pairs.n.to_numpy()
    K = pairs.group.map(groups.set_index("group").patients_with_pairs).to_numpy()
    squares = n**2 / pairs.eff_patients.to_numpy()  # sum_k n_k^2
    # Otherwise the pairs that all their patients write in every note would widen the intervals of all others.
    extra_squares = np.maximum(squares - _ORDINARY_DISPERSION * n**2 / m, 0)
    sums = pd.DataFrame({"squares": extra_squares, "patients": m})
    of_bin = sums.groupby([pairs.group.to_numpy(), _bin_of(m)]).transform("sum")
    mean_square = (of_bin.squares / of_bin.patients).to_numpy()

    sd_of_count = np.sqrt(mean_square * m * (1 - m / K))
    floor = pairs.pmi.to_numpy() + np.log1p(_Z * sd_of_count / n)
    return np.maximum(pairs.ci_high.to_numpy(), floor)  # a pair with no interval keeps its NaN


def unmatched_variation(case: pd.DataFrame, control: pd.DataFrame, K_1: int, K_0: int) -> pd.Series:
    """For each pair, the SD of its count over that count, as far as one group's copying has no match in the other's.

    It is 0 for groups that copy about alike. `case` and `control` have the same pairs, with an `n` of 0 for none.
    """
    bins = _bin_of((case.n_patients + control.n_patients).to_numpy())
    mean_1, dispersion_1 = _mean_and_dispersion(case, bins)
    mean_0, dispersion_0 = _mean_and_dispersion(control, bins)

    def variation(rows: pd.DataFrame, K: int, mean: pd.Series, unmatched_dispersion: pd.Series) -> pd.Series:
        m = rows.n_patients
        return mean * np.sqrt(unmatched_dispersion.clip(lower=0) * m * (1 - m / K)) / rows.n

    return np.maximum(
        variation(case, K_1, mean_1, dispersion_1 - _MAX_RATIO_OF_DISPERSIONS * dispersion_0),
        variation(control, K_0, mean_0, dispersion_0 - _MAX_RATIO_OF_DISPERSIONS * dispersion_1),
    )


def start_of_bin(n_patients: int) -> int:
    """The fewest patients of any pair that shares a bin with one of `n_patients`."""
    return math.ceil(_START_OF_A_BIN * 2 ** (_bin_of(n_patients) / _BINS_A_DOUBLING))


def _mean_and_dispersion(rows: pd.DataFrame, bins: Floats) -> tuple[pd.Series, pd.Series]:
    """Of the counts n_k above 0 in each row's bin: their mean, and their mean square over their squared mean."""
    sums = pd.DataFrame({"squares": rows.n**2 / rows.eff_patients, "counts": rows.n, "patients": rows.n_patients})
    of_bin = sums.groupby(bins).transform("sum")
    mean = of_bin.counts / of_bin.patients
    return mean, of_bin.squares / of_bin.patients / mean**2


def _bin_of(n_patients: Ints | int) -> Floats:
    return np.floor(_BINS_A_DOUBLING * np.log2(n_patients / _START_OF_A_BIN))
