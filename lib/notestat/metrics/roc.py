"""The area under the ROC curve, with the variance of DeLong, DeLong and Clarke-Pearson (1988)."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr

from notestat.metrics.intervals import Estimate, normal, on_logit_scale
from notestat.schema import Bools, Floats


@dataclass(frozen=True)
class Placements:
    """For each case, the share of controls below it. For each control, the share of cases above it. A tie is half."""

    cases: Floats
    controls: Floats

    @classmethod
    def of(cls, is_case: Bools, scores: Floats) -> Self:
        cases, controls = scores[is_case], scores[~is_case]
        return cls(_share_below(cases, controls), 1 - _share_below(controls, cases))

    def auc(self) -> Estimate:
        area = float(self.cases.mean())
        if 0 < area < 1:
            return on_logit_scale(area, self._se())
        # DeLong's variance is zero here. What is known is that this many independent pairs were all in one order.
        bound = 0.025 ** (1 / min(len(self.cases), len(self.controls)))
        return Estimate(1.0, bound, 1.0) if area else Estimate(0.0, 0.0, 1 - bound)

    def minus(self, other: "Placements") -> tuple[Estimate, float]:
        """The difference of two AUCs on the same patients, and its two-sided p-value."""
        paired = Placements(self.cases - other.cases, self.controls - other.controls)
        difference, se = float(paired.cases.mean()), paired._se()
        if se < 1e-12:  # both scores are perfect or constant, or they order the patients alike
            return Estimate(difference), math.nan
        return normal(difference, se), float(2 * ndtr(-abs(difference) / se))

    def _se(self) -> float:
        return math.sqrt(sum(group.var(ddof=1) / len(group) for group in (self.cases, self.controls)))


def roc_curve(is_case: Bools, scores: Floats) -> tuple[Floats, Floats, Floats]:
    """Each distinct score from the highest down, and the shares of controls and of cases at or above it."""
    cuts = np.unique(scores)[::-1]
    controls, cases = (1 - np.searchsorted(np.sort(s), cuts) / len(s) for s in (scores[~is_case], scores[is_case]))
    return cuts, controls, cases


def youden_threshold(is_case: Bools, scores: Floats) -> float:
    """Where sensitivity + specificity is greatest: midway to the next score down, so that no patient lies on it."""
    cuts, false_positives, true_positives = roc_curve(is_case, scores)
    best = int(np.argmax(np.round(true_positives - false_positives, 12)))
    return float(cuts[best : best + 2].mean()) if best + 1 < len(cuts) else float(cuts[-1] - 1)


def _share_below(scores: Floats, others: Floats) -> Floats:
    ordered = np.sort(others)
    return (np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")) / (2 * len(others))
