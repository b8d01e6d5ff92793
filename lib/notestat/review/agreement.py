"""Several reviewers: their joint answer, and how far they agree.

`answers` have a row an item and a column a reviewer, with 1 for yes, 0 for no and NaN for a blank.
"""

import math

import numpy as np
import pandas as pd

from notestat.metrics.intervals import Estimate, clopper_pearson


def joint_answers(answers: pd.DataFrame) -> pd.DataFrame:
    """Each item's `answer`, and whether it `is_disputed`. The majority of those who answered decides.

    A tie counts as half a yes. To leave the doubtful mentions out would flatter the list.
    """
    share_of_yes = answers.mean(axis=1)
    answer = (np.sign(share_of_yes - 0.5) + 1) / 2
    return pd.DataFrame({"answer": answer, "is_disputed": share_of_yes.between(0, 1, inclusive="neither")})


def kappa(first: pd.Series, second: pd.Series) -> Estimate:
    """Cohen's kappa of two reviewers' answers, with the large-sample interval of Fleiss, Cohen and Everitt (1969).

    There is none where both gave one and the same answer throughout.
    """
    from statsmodels.stats.inter_rater import cohens_kappa  # a second to import

    counts = np.bincount((2 * first + second).astype(int), minlength=4).reshape(2, 2)
    n_items = counts.sum()
    by_chance = (counts.sum(axis=0) @ counts.sum(axis=1)) / n_items**2
    if by_chance == 1:
        return Estimate()
    with np.errstate(all="ignore"):
        found = cohens_kappa(counts)
    low, high = found.kappa_low, found.kappa_upp
    if math.isclose(found.var_kappa, 0, abs_tol=1e-12):
        # As with no disagreement at all. An interval of no width would mislead, so take that of the share agreed.
        agreed = clopper_pearson(np.trace(counts) / n_items, n_items)
        low, high = ((end - by_chance) / (1 - by_chance) for end in agreed)
    return Estimate(float(found.kappa), max(float(low), -1.0), min(float(high), 1.0))
