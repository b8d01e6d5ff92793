"""The common shift: the difference that all unchanged pairs, or all unchanged words, share.

PMIs and rates are shares of a group's whole text, so more text of one kind moves every other row by one amount.
"""

import numpy as np

from notestat.schema import Floats

# With fewer tested rows, too few may be unchanged to tell the shift from real differences.
MIN_ROWS_FOR_A_SHIFT = 100
# No row counts as more precise than the one of this rank, so that a handful cannot make a peak of their own.
_RANK_OF_SMALLEST_SE = 10
_MIN_SE = 1e-6
_N_STARTS = 199
# The highest peak is sought among so many of the most precise rows, and then climbed with all of them.
_MAX_ROWS_SEARCHED = 20_000
_MAX_STEPS = 500
_TOLERANCE = 1e-10


def estimate_shift(differences: Floats, ses: Floats) -> float | None:
    """The mode of the `differences`, or None where under MIN_ROWS_FOR_A_SHIFT of them are finite and have an SE."""
    if np.count_nonzero(np.isfinite(differences) & np.isfinite(ses)) < MIN_ROWS_FOR_A_SHIFT:
        return None
    return mode_of(differences, ses)


def mode_of(differences: Floats, ses: Floats) -> float:
    """The highest point of the sum of the rows' normal densities. At least one row must be finite.

    The median is pulled off where many rows differ in one direction. The mode is not: the unchanged rows agree to
    within their SEs, and the changed ones lie scattered.
    """
    is_usable = np.isfinite(differences) & np.isfinite(ses)
    differences = differences[is_usable]
    ses = ses[is_usable]
    by_precision = np.lexsort([differences, ses])  # one order, so that sums repeat to the last digit
    differences = differences[by_precision]
    ses = ses[by_precision]
    smallest_se = max(ses[:_RANK_OF_SMALLEST_SE].max(), _MIN_SE)
    ses = np.maximum(ses, smallest_se)

    start = _highest_start(differences[:_MAX_ROWS_SEARCHED], ses[:_MAX_ROWS_SEARCHED])
    return _climb(start, differences, ses)


def _densities(shift: float, differences: Floats, ses: Floats) -> Floats:
    z = (differences - shift) / ses
    return np.exp(-(z**2) / 2) / ses


def _highest_start(differences: Floats, ses: Floats) -> float:
    """Of some quantiles of the differences, weighted by precision, the one at which the density is highest."""
    order = np.argsort(differences, kind="stable")
    cumulative_precision = np.cumsum(ses[order] ** -2.0)
    levels = np.arange(1, _N_STARTS + 1) / (_N_STARTS + 1)
    places = np.searchsorted(cumulative_precision, levels * cumulative_precision[-1])
    starts = differences[order][places]
    heights = [_densities(start, differences, ses).sum() for start in starts]
    return float(starts[np.argmax(heights)])


def _climb(shift: float, differences: Floats, ses: Floats) -> float:
    """The peak above `shift`, by the mean-shift iteration. No step goes downhill."""
    precisions = ses**-2.0
    for _ in range(_MAX_STEPS):
        weights = _densities(shift, differences, ses) * precisions
        step = np.sum(weights * (differences - shift)) / weights.sum()
        shift += float(step)
        if abs(step) < _TOLERANCE:
            break
    return shift
