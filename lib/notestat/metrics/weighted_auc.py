"""The area under the ROC curve in many draws at once. `truth` and `log_odds` are (records, codes)."""

import numpy as np

from notestat.compiled import compiled
from notestat.schema import Bools, Floats, Ints, Singles


def weighted_auc(truth: Bools, log_odds: Singles, weights: Singles) -> Floats:
    """The AUC over all cells in each draw. A cell has its record's weight."""
    order = np.argsort(log_odds, axis=None)
    scores = log_odds.ravel()[order].astype(float)
    is_true = truth.ravel()[order]
    record = order // truth.shape[1]

    area, true_weight, false_weight = np.zeros((3, weights.shape[1]))
    _add_up_ranks(scores, is_true, record, weights, area, true_weight, false_weight)
    pair_weight = true_weight * false_weight
    return area / np.where(pair_weight > 0, pair_weight, np.nan)


@compiled
def _add_up_ranks(
    scores: Floats,
    is_true: Bools,
    record: Ints,
    weights: Singles,
    area: Floats,
    true_weight: Floats,
    false_weight: Floats,
) -> None:
    """Adds to the last three arrays, which have an entry a draw. The cells are in order of `scores`.

    A true cell gains half of the false weight below it, and half of that at or below it. So the true cells of each tie
    are visited twice: before its false cells are added, and after.
    """
    start = 0
    while start < len(scores):
        end = start + 1
        while end < len(scores) and scores[end] == scores[start]:
            end += 1
        for is_second_visit in (False, True):
            for cell in range(start, end):
                if is_true[cell]:
                    cell_weights = weights[record[cell]]
                    for draw in range(len(cell_weights)):
                        area[draw] += cell_weights[draw] * false_weight[draw] / 2
                        true_weight[draw] += cell_weights[draw] / 2
            for cell in range(start, end):
                if not is_true[cell] and not is_second_visit:
                    cell_weights = weights[record[cell]]
                    for draw in range(len(cell_weights)):
                        false_weight[draw] += cell_weights[draw]
        start = end
