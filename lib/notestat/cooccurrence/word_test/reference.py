"""The reference words: those taken to be unchanged. With the shift removed, a record's length counts only them."""

import numpy as np
import pandas as pd

from notestat.cooccurrence.common_shift import MIN_ROWS_FOR_A_SHIFT, mode_of
from notestat.cooccurrence.estimates import Estimates
from notestat.cooccurrence.word_test.comparison import MIN_USERS_TO_TEST
from notestat.schema import Ints

# A rarer word is often missing from the smaller group by chance. Keeping only the others would favour that group.
_MIN_EXPECTED_USERS = 5
_MIN_CANDIDATES = 20
_MAX_SES = 2
_MAX_SCALED_MADS = 3
_MAD_TO_SD = 1.4826
# In a very large cohort nearly every word differs by more than its SE. The nearest ones must then serve.
_MIN_SHARE_OF_TOKENS = 0.25
# The last digits of a sum follow Spark's partitions, and must not decide a tie between two words.
_DECIMALS = 8
_MIN_SE = 1e-6


def reference_words(estimates: Estimates, compared: tuple[int, int]) -> Ints:
    """The reference words of one contrast, as places in the vocabulary. Empty where too few words are tested."""
    words = _candidates(estimates, compared)
    if len(words) < _MIN_CANDIDATES:
        return np.zeros(0, np.int64)
    unbiased = words.difference - words.bias
    mode = mode_of(unbiased.to_numpy(), words.se.to_numpy())
    # The bias is known only roughly, so the mode is trusted no further than that. It weighs words by se^-3.
    tolerance = float(np.average(words.bias.abs(), weights=words.se**-3))
    words = words.assign(excess=unbiased - mode)
    centred = _centred(words[_is_near(words)], mode - tolerance, mode + tolerance)
    return np.sort(centred.index.to_numpy(np.int64))


def _candidates(estimates: Estimates, compared: tuple[int, int]) -> pd.DataFrame:
    """By `word`, of those that are common enough: `difference`, its `se` and `bias`, and the controls' `rate`."""
    by_word = estimates.words.set_index("word")
    case_group, control_group = compared
    case, control = by_word[by_word.group == case_group].align(by_word[by_word.group == control_group], axis=0)
    K_1, K_0 = estimates.groups.patients_with_tokens[list(compared)]
    n_users = case.n_patients.add(control.n_patients, fill_value=0)
    n_users = n_users[n_users >= MIN_USERS_TO_TEST]
    if len(n_users) < MIN_ROWS_FOR_A_SHIFT:
        return pd.DataFrame()
    min_users = _MIN_EXPECTED_USERS * (K_1 + K_0) / min(K_1, K_0)
    min_users = min(min_users, n_users.nlargest(MIN_ROWS_FOR_A_SHIFT).min())

    # As for pairs, each group's variance is floored at what the pooled one implies.
    v_1 = case.se_jackknife**2
    v_0 = control.se_jackknife**2
    pooled = (v_1 * K_1**2 + v_0 * K_0**2) / (K_1 + K_0)
    se = np.sqrt(np.maximum(v_1, pooled / K_1) + np.maximum(v_0, pooled / K_0))
    columns = {
        "difference": (case.log_rate - control.log_rate).round(_DECIMALS),
        "se": se.clip(lower=_MIN_SE).round(_DECIMALS),
        # The log of a rate is too low by half its variance, which is larger in the smaller group.
        "bias": (pooled * (1 / K_0 - 1 / K_1) / 2).round(_DECIMALS),
        "rate": np.exp(control.log_rate),
    }
    words = pd.DataFrame(columns).loc[n_users.index[n_users >= min_users]]
    return words[np.isfinite(words).all(axis=1)].sort_index()


def _is_near(words: pd.DataFrame) -> pd.Series:
    """A mask of the words whose `excess` is small, both for their own SE and beside the other words'."""
    distances = words.excess.abs()
    scaled_mad = _MAD_TO_SD * distances.median()
    is_near = distances <= np.minimum(_MAX_SES * words.se, _MAX_SCALED_MADS * scaled_mad)

    nearest_first = distances.sort_values(kind="stable")
    shares_so_far = words.rate[nearest_first.index].cumsum() / words.rate.sum()
    distance_needed = nearest_first[shares_so_far >= _MIN_SHARE_OF_TOKENS].iloc[0]
    return is_near | (distances <= distance_needed)


def _centred(words: pd.DataFrame, low: float, high: float) -> pd.DataFrame:
    """`words` without the farthest on one side, so that the log ratio of the rest together is from `low` to `high`.

    Many words that each differ too little to be seen would together move it, and every unchanged word with it.
    """
    pooled = np.log(np.average(np.exp(words.difference), weights=words.rate))
    if low <= pooled <= high:
        return words
    beyond_target = words.difference - np.clip(pooled, low, high)
    # What each word adds to the cases' rate, beyond what the target gives. These are to sum to 0.
    surpluses = words.rate * np.expm1(beyond_target)
    side = np.sign(surpluses.sum())
    z = side * beyond_target / words.se
    farthest_first = z[z > 0].sort_values(ascending=False, kind="stable").index[: len(words) // 2]
    surplus_left = surpluses.sum() - np.append(0, surpluses[farthest_first].cumsum())
    n_dropped = int(np.argmin(np.abs(surplus_left)))
    return words.drop(farthest_first[:n_dropped])
