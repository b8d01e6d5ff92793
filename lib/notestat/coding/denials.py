"""What becomes of the words that a note denies: those that are negated, uncertain, hypothetical or of the family.

A model learns from all words, and scores a record with and without those.
"""

import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from notestat.metrics.draws import draw_weights
from notestat.metrics.multilabel import best_threshold
from notestat.metrics.resampled import DRAWS_SEED
from notestat.schema import Bools, Floats, Ints, Singles

DeniedWords = Literal["drop", "limit", "keep"]
# The log odds of some records: of their affirmed words alone, or else of all their words.
LogOdds = Callable[[bool], Singles]

_LIMIT = 1.0  # the most that denied words may add to the log odds
# Each rule is taken unless it costs more micro F1 than this, in nine of ten bootstrap draws.
_ALLOWED_COST: dict[DeniedWords, float] = {"drop": 0.0, "limit": 0.005}
_SHARE_THAT_IS_CLEAR = 0.9
_FAMILY_HISTORY = re.compile(r"(icd10:)?Z8[0-4]|(icd9:)?V1[6-9]")
_MIN_HITS_LOST = 3


class Denials(NamedTuple):
    rule: DeniedWords
    is_exempt: Bools  # by learnt code: those that such words are evidence for

    def apply(self, log_odds: LogOdds) -> Singles:
        if self.rule == "keep":
            return log_odds(False)
        affirmed = log_odds(True)
        if self.rule == "drop" and not self.is_exempt.any():
            return affirmed
        with_all = log_odds(False)
        ruled = affirmed if self.rule == "drop" else np.minimum(with_all, affirmed + _LIMIT)
        return np.where(self.is_exempt, with_all, ruled)


def find_exempt(codes: Sequence[str], truth: Bools, log_odds: LogOdds) -> Bools:
    """ICD's codes of family history, and any code that would lose most of its hits in validation."""
    threshold, _ = best_threshold(truth, log_odds(False))
    is_hit = truth & (log_odds(False) >= threshold)
    n_lost = (is_hit & (log_odds(True) < threshold)).sum(axis=0)
    rests_on_denied = (n_lost >= _MIN_HITS_LOST) & (2 * n_lost > is_hit.sum(axis=0))
    return rests_on_denied | np.array([bool(_FAMILY_HISTORY.match(code)) for code in codes])


def choose_rule(truth: Bools, log_odds: LogOdds, is_exempt: Bools, patients: Ints) -> DeniedWords:
    """The strictest rule that is not clearly worse in validation.

    A tie goes to the stricter, since a code for a denied illness is an error that validation may have no example of.
    """
    weights = draw_weights(patients, DRAWS_SEED)

    def micro_f1(rule: DeniedWords) -> Floats:
        ruled = Denials(rule, is_exempt).apply(log_odds)
        threshold, _ = best_threshold(truth, ruled)
        is_assigned = ruled >= threshold
        hits = (truth & is_assigned).sum(axis=1) @ weights
        return 2 * hits / ((truth.sum(axis=1) + is_assigned.sum(axis=1)) @ weights)

    with_all = micro_f1("keep")
    for rule, allowed_cost in _ALLOWED_COST.items():
        if np.mean(with_all - micro_f1(rule) > allowed_cost) < _SHARE_THAT_IS_CLEAR:
            return rule
    return "keep"
