"""The ROC curve, and the area under it with the variance of DeLong, DeLong and Clarke-Pearson (1988)."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr

from notestat.metrics.intervals import Estimate, normal, on_logit_scale
from notestat.schema import Bools, Floats

_NEGLIGIBLE_SE = 1e-12


@dataclass(frozen=True)
class Placements:
    """For each case, the share of controls below it. For each control, the share of cases above it. A tie is half."""

    cases: Floats
    controls: Floats

    @classmethod
    def of(cls, is_case: Bools, scores: Floats) -> Self:
        case_scores = scores[is_case]
        control_scores = scores[~is_case]
        return cls(
            cases=_share_below(case_scores, control_scores),
            controls=1 - _share_below(control_scores, case_scores),
        )

    def auc(self, design_effect: float = 1) -> Estimate:
        """The area under the curve, with an interval on the logit scale. `design_effect` multiplies the variance."""
        area = float(self.cases.mean())
        if 0 < area < 1:
            return on_logit_scale(area, self._se(design_effect))
        # DeLong's variance is zero here. What is known is that this many independent pairs were all in one order.
        n_independent_pairs = min(len(self.cases), len(self.controls)) / design_effect
        exact_bound = 0.025 ** (1 / n_independent_pairs)
        if area == 0:
            return Estimate(0.0, 0.0, 1 - exact_bound)
        return Estimate(1.0, exact_bound, 1.0)

    def minus(self, other: "Placements", design_effect: float = 1) -> tuple[Estimate, float]:
        """The difference of two AUCs on the same patients, and its two-sided p-value."""
        paired = Placements(self.cases - other.cases, self.controls - other.controls)
        difference = float(paired.cases.mean())
        se = paired._se(design_effect)
        if se < _NEGLIGIBLE_SE:  # both scores are perfect or constant, or they order the patients alike
            return Estimate(difference), math.nan
        p_value = float(2 * ndtr(-abs(difference) / se))
        return normal(difference, se), p_value

    def _se(self, design_effect: float) -> float:
        from_cases = self.cases.var(ddof=1) / len(self.cases)
        from_controls = self.controls.var(ddof=1) / len(self.controls)
        return math.sqrt(design_effect * (from_cases + from_controls))


class RocCurve(NamedTuple):
    cuts: Floats  # each distinct score, from the highest down
    false_positive_rate: Floats  # the share of controls at or above the cut
    true_positive_rate: Floats  # that of cases


def roc_curve(is_case: Bools, scores: Floats) -> RocCurve:
    """scikit-learn's curve with all its points but the first, at which nobody is called a case."""
    from sklearn import metrics  # over a second to import, and scoring needs none of it

    false_positive_rate, true_positive_rate, cuts = metrics.roc_curve(is_case, scores, drop_intermediate=False)
    return RocCurve(cuts[1:], false_positive_rate[1:], true_positive_rate[1:])


def youden_threshold(is_case: Bools, scores: Floats) -> float:
    """The threshold with the greatest sensitivity + specificity. Of several, it is the highest.

    It lies midway to the next score down, so that no patient lies on it.
    """
    curve = roc_curve(is_case, scores)
    youden_index = curve.true_positive_rate - curve.false_positive_rate
    best = int(np.argmax(np.round(youden_index, 12)))  # rounded, so that the last digit breaks no tie
    is_lowest_cut = best == len(curve.cuts) - 1
    if is_lowest_cut:
        return float(curve.cuts[best] - 1)
    return float((curve.cuts[best] + curve.cuts[best + 1]) / 2)


def _share_below(scores: Floats, others: Floats) -> Floats:
    """For each of `scores`, the share of `others` that are lower. A tie counts half."""
    ordered = np.sort(others)
    n_below = np.searchsorted(ordered, scores, "left")
    n_at_or_below = np.searchsorted(ordered, scores, "right")
    return (n_below + n_at_or_below) / (2 * len(others))
