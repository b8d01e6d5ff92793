"""Whether a model codes without the words that a note denies: negated, uncertain, hypothetical or of the family."""

import numpy as np

from notestat.metrics.draws import draw_weights
from notestat.metrics.multilabel import best_threshold
from notestat.metrics.resampled import DRAWS_SEED
from notestat.schema import Bools, Floats, Ints, Singles

_SHARE_THAT_IS_CLEAR = 0.9


def is_dropping_worse(truth: Bools, with_all: Singles, with_affirmed: Singles, patients: Ints) -> bool:
    """Whether micro F1 in validation is clearly lower without those words: in nine of ten bootstrap draws.

    A tie goes to dropping them, since a code for a denied illness is an error that validation may have no example of.
    """
    weights = draw_weights(patients, DRAWS_SEED)

    def micro_f1(log_odds: Singles) -> Floats:
        threshold, _ = best_threshold(truth, log_odds)
        is_assigned = log_odds >= threshold
        hits = (truth & is_assigned).sum(axis=1) @ weights
        return 2 * hits / ((truth.sum(axis=1) + is_assigned.sum(axis=1)) @ weights)

    return bool(np.mean(micro_f1(with_affirmed) < micro_f1(with_all)) >= _SHARE_THAT_IS_CLEAR)
