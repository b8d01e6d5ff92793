"""The paper's method as it is written, one pair at a time. It shares no code with the package.

A corpus is a list of patients, a patient a list of notes, and a note a list of words.
"""

from collections import Counter

import numpy as np
import statsmodels.api as sm
from scipy import stats
from scipy.linalg import block_diag


def ordered_pairs(corpus, window):
    """The paper's set D = 1, as (patient, word, context)."""
    return [
        (k, note[i], note[j])
        for k, notes in enumerate(corpus)
        for note in notes
        for i in range(len(note))
        for j in range(max(0, i - window), min(len(note), i + window + 1))
        if i != j
    ]


def _fit(y, x):
    """Equations 6 and 10."""
    designs = [np.column_stack([np.ones(len(y)), x]), np.ones((len(y), 1))]
    return [sm.GLM(y, design, family=sm.families.Binomial()).fit(tol=1e-13) for design in designs]


def _probabilities(fits):
    return [1 / (1 + np.exp(-fit.params.sum())) for fit in fits]


def _pmi(y, x):
    conditional, marginal = _probabilities(_fit(y, x))
    return np.log(conditional / marginal)


def regression_estimates(pairs, word, context, refit=True):
    """The two logistic regressions, their stacked sandwich, and a refit without each patient."""
    patient, words, contexts = map(np.array, zip(*pairs, strict=True))
    y, x = (words == word).astype(float), (contexts == context).astype(float)
    fits = _fit(y, x)
    p, q = _probabilities(fits)
    scores = np.hstack([fit.model.score_obs(fit.params) for fit in fits])
    bread = np.linalg.inv(block_diag(*(fit.model.hessian(fit.params) for fit in fits)))

    def se(gradient, clusters):
        totals = np.column_stack([np.bincount(clusters, score) for score in scores.T])
        return np.linalg.norm(totals @ bread @ np.array(gradient))

    left_out = np.array([_pmi(y[patient != k], x[patient != k]) for k in np.unique(patient)] if refit else [np.nan])
    se_jackknife = np.sqrt((len(left_out) - 1) * left_out.var())
    n_k = np.array(list(Counter(patient[(y * x) > 0]).values()))
    eff_patients = n_k.sum() ** 2 / (n_k**2).sum()
    low, high = stats.t.interval(0.95, eff_patients, np.log(p / q), se_jackknife)
    return {
        "n_pairs": n_k.sum(),
        "n_patients": len(n_k),
        "eff_patients": eff_patients,
        "pmi": np.log(p / q),
        "se_naive": se([1 - p, 1 - p, q - 1], np.arange(len(y))),
        "se_cluster": se([1 - p, 1 - p, q - 1], patient),
        "se_jackknife": se_jackknife,
        "ci_low": low,
        "ci_high": high,
        "prob": p,
        "prob_se": se([p * (1 - p), p * (1 - p), 0], patient),
        "word_prob": q,
        "word_prob_se": se([0, 0, q * (1 - q)], patient),
    }


def jackknife(by_patient, statistic):
    """(estimate, variance, patients, effective patients) of a statistic of column totals; column 0 is the count."""
    by_patient = np.array(by_patient, float)
    total = by_patient.sum(axis=0)
    n_k = by_patient[:, 0]
    n_patients = np.count_nonzero(n_k)
    if n_patients < 2:
        return statistic(*total) if n_patients else np.nan, np.nan, n_patients, np.nan
    left_out = np.array([statistic(*(total - row)) for row in by_patient])
    return statistic(*total), (len(left_out) - 1) * left_out.var(), n_patients, n_k.sum() ** 2 / (n_k**2).sum()


def pair_jackknife(corpus, word, context, window):
    rows = []
    for notes in corpus:
        if pairs := [pair[1:] for pair in ordered_pairs([notes], window)]:
            firsts = [first for first, _ in pairs]
            rows.append([pairs.count((word, context)), firsts.count(word), firsts.count(context), len(pairs)])
    return len(rows), jackknife(rows, lambda n, A, B, T: np.log(n * T / (A * B)))


def word_jackknife(corpus, word):
    texts = [[token for note in notes for token in note] for notes in corpus]
    rows = [[text.count(word), len(text)] for text in texts if text]
    return len(rows), jackknife(rows, lambda c, t: np.log(c / t))


def contrast(case, control):
    """Of two groups' results from `pair_jackknife` or `word_jackknife`. None where there is no row."""
    (K_1, (value_1, v_1, m_1, eff_1)), (K_0, (value_0, v_0, m_0, eff_0)) = case, control
    if (m_1 + m_0) * min(K_1, K_0) / (K_1 + K_0) < 11:
        return None
    row = {"n_patients_case": m_1, "n_patients_control": m_0, "difference": value_1 - value_0}
    if min(m_1, m_0) < 2:
        return row | {"status": "rare_in_cases" if m_1 < 2 else "rare_in_controls", "se": np.nan, "p_value": np.nan}
    pooled = (v_1 * K_1**2 + v_0 * K_0**2) / (K_1 + K_0)
    f_1, f_0 = max(v_1, pooled / K_1), max(v_0, pooled / K_0)
    se, df = np.sqrt(f_1 + f_0), (f_1 + f_0) ** 2 / (f_1**2 / eff_1 + f_0**2 / eff_0)
    low, high = stats.t.interval(0.95, df, row["difference"], se)
    p_value = 2 * stats.t.sf(abs(row["difference"]) / se, df)
    return row | {"status": "tested", "se": se, "ci_low": low, "ci_high": high, "p_value": p_value}


def weighted_estimates(corpus, weights, word, context, window):
    """One pair's estimates where every ordered pair has its patient's weight, with a recount without each patient.

    The clustered SEs come from numerical derivatives of the estimates by the log of each patient's weight.
    """
    patient, words, contexts = map(np.array, zip(*ordered_pairs(corpus, window), strict=True))
    is_word, is_context = words == word, contexts == context
    weights = np.array(weights, float)

    def estimate(weights):
        weight = weights[patient]
        prob = weight[is_word & is_context].sum() / weight[is_context].sum()
        word_prob = weight[is_word].sum() / weight.sum()
        return np.array([np.log(prob / word_prob), prob, word_prob])

    def with_factor(k, factor):
        return estimate(np.where(np.arange(len(weights)) == k, factor * weights, weights))

    step = 1e-5
    slopes = [(with_factor(k, 1 + step) - with_factor(k, 1 - step)) / (2 * step) for k in np.unique(patient)]
    se_cluster, prob_se, word_prob_se = np.linalg.norm(slopes, axis=0)
    left_out = np.array([with_factor(k, 0)[0] for k in np.unique(patient)])
    se_jackknife = np.sqrt((len(left_out) - 1) * left_out.var())
    n_k = np.bincount(patient[is_word & is_context], minlength=len(weights))
    eff_patients = (weights * n_k).sum() ** 2 / ((weights * n_k) ** 2).sum()
    pmi, prob, word_prob = estimate(weights)
    return {
        "n_pairs": n_k.sum(),
        "n_patients": np.count_nonzero(n_k),
        "eff_patients": eff_patients,
        "pmi": pmi,
        "se_cluster": se_cluster,
        "se_jackknife": se_jackknife,
        "ci_low": stats.t.ppf(0.025, eff_patients, pmi, se_jackknife),
        "prob": prob,
        "prob_se": prob_se,
        "word_prob": word_prob,
        "word_prob_se": word_prob_se,
    }


def upper_floors(corpus, weights, window):
    """For each pair, in alphabetical order, the least by which its interval must reach above the PMI."""
    counts = Counter(pair for pair in ordered_pairs(corpus, window) if pair[1] <= pair[2])
    K = len({patient for patient, _, _ in counts})
    by_pair = {}
    for (patient, word, context), n_k in counts.items():
        by_pair.setdefault((word, context), []).append(weights[patient] * n_k)

    def bin_of(m):
        return max(start for start in (1, 2, 3, 4, 6, 8, 11, 16, 22, 32, 44, 63, 88, 125, 176) if start <= m)

    floors = {}
    for pair, n_ks in by_pair.items():
        m = len(n_ks)
        like_pairs = [np.array(others) for others in by_pair.values() if bin_of(len(others)) == bin_of(m)]
        extra = [max(0, np.mean(others**2) - 3 * np.mean(others) ** 2) for others in like_pairs]
        variance = m * np.average(extra, weights=[len(others) for others in like_pairs]) * (1 - m / K)
        floors[pair] = np.log(stats.norm.ppf(0.975) * np.sqrt(variance) + sum(n_ks)) - np.log(sum(n_ks))
    return floors


def word_weights(corpus, vocabulary, anchor, window, average="ratio"):
    """Equation 14's weights from one group: (anchor, all pairs), each by word."""
    pairs = Counter(pair[1:] for pair in ordered_pairs(corpus, window))
    total, firsts = sum(pairs.values()), Counter()
    for (first, _), n in pairs.items():
        firsts[first] += n

    def weight(context, word):
        if not pairs[context, word]:
            return 0
        ratio = (pairs[context, word] / firsts[word]) / (firsts[context] / total)
        return ratio if average == "ratio" else np.log(ratio)

    all_pairs = {word: sum(weight(context, word) for context in vocabulary) / len(vocabulary) for word in vocabulary}
    return {word: weight(anchor, word) for word in vocabulary}, all_pairs


def patient_scores(patients, cases, controls, vocabulary, anchor, window, average="ratio"):
    """Equation 14 for each of `patients`: anchor_case, anchor_control, all_case, all_control."""
    by_group = [word_weights(group, vocabulary, anchor, window, average) for group in (cases, controls)]

    def score(notes, weight):
        means = [sum(weight[word] for word in note) / len(note) for note in notes if note]
        return sum(means) / len(means) if means else np.nan

    return [[score(notes, group[kind]) for kind in (0, 1) for group in by_group] for notes in patients]
