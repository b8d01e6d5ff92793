"""How well records were given their codes. `truth` and `log_odds` are (records, codes).

Each metric is an array: its value, and then its value in each of the `Draws`.
"""

import numpy as np
from scipy import sparse

from notestat.metrics.draws import Draws
from notestat.metrics.weighted_auc import weighted_auc
from notestat.schema import Bools, Floats, Ints, Singles

TOP_KS = (5, 8, 10, 15)

_CASES_ADDED = 2


def evaluate(truth: Bools, log_odds: Singles, threshold: float, draws: Draws) -> dict[str, Floats]:
    """The metrics of records that each have a code. Macro means are over the codes that some record has."""
    is_assigned = log_odds >= threshold
    decisions = decision_scores(sparse.csr_array(truth), sparse.csr_array(is_assigned), draws)
    is_right = is_assigned == truth
    log_odds_of_wrong_answer = np.where(truth, -log_odds, log_odds)
    return {
        "micro_f1": decisions["micro_f1"],
        "macro_f1": decisions["macro_f1"],
        "micro_auc": _micro_auc(truth, log_odds, draws),
        "macro_auc": _macro_auc(truth, log_odds, draws),
        **_top_k_scores(truth, log_odds, draws),
        "accuracy": draws.mean_share(is_right.mean(axis=1), trials_per_record=truth.shape[1]),
        "exact_match": draws.mean_share(is_right.all(axis=1)),
        "loss": draws.mean(np.logaddexp(0, log_odds_of_wrong_answer).mean(axis=1, dtype=float)),
    }


def decision_scores(truth: sparse.csr_array, is_assigned: sparse.csr_array, draws: Draws) -> dict[str, Floats]:
    """`micro_f1`, `macro_f1` and `recall`. Some record must have a code."""
    is_hit = truth * is_assigned
    hits, true, assigned = (cells.sum(axis=1) @ draws.weights for cells in (is_hit, truth, is_assigned))
    return {
        "micro_f1": draws.share(2 * hits / (assigned + true), n_trials=(assigned[0] + true[0]) / 2),
        "macro_f1": _macro_f1(truth, is_assigned, draws),
        "recall": draws.share(hits / true, n_trials=true[0]),
    }


def ranking_scores(is_true: Bools, log_odds: Singles, n_labels: Ints, draws: Draws) -> dict[str, Floats]:
    """`mean_average_precision` and `r_precision`. A record has `n_labels`, of which some may have no log odds."""
    in_order = np.take_along_axis(is_true, ranked(log_odds), axis=1)
    records, places = np.nonzero(in_order)
    n_hits_so_far = np.arange(1, len(records) + 1) - np.searchsorted(records, records)
    precisions = np.bincount(records, n_hits_so_far / (places + 1), len(is_true))
    hits_among_first = np.bincount(records, places < n_labels[records], len(is_true))
    return {
        "mean_average_precision": draws.mean_share(precisions / n_labels),
        "r_precision": draws.mean_share(hits_among_first / n_labels),
    }


def best_threshold(truth: Bools, log_odds: Singles) -> tuple[float, float]:
    """The one threshold for all codes with the highest micro F1, midway between two scores, and that F1."""
    scores = np.sort(log_odds, axis=None)
    true_scores = np.sort(log_odds[truth])
    cuts = np.unique(true_scores)  # the best set of assignments ends at a true one
    n_below = np.searchsorted(scores, cuts)
    n_assigned = len(scores) - n_below
    n_hits = len(true_scores) - np.searchsorted(true_scores, cuts)
    f1 = 2 * n_hits / (n_assigned + len(true_scores))

    best = int(f1.argmax())
    cut = cuts[best]
    next_lower = scores[n_below[best] - 1] if n_below[best] else cut - 1
    # Between two neighbouring floats, the middle can round down to the lower one.
    threshold = max((cut + next_lower) / 2, np.nextafter(next_lower, cut))
    return float(threshold), float(f1[best])


def ranked(log_odds: Singles) -> Ints:
    """Each record's codes, the likeliest first. A tie goes to the earlier code."""
    return np.argsort(-log_odds, axis=1, kind="stable")


def _top_k_scores(truth: Bools, log_odds: Singles, draws: Draws) -> dict[str, Floats]:
    n_codes = truth.shape[1]
    n_true = truth.sum(axis=1)
    likeliest = ranked(log_odds)[:, : max(TOP_KS)]
    hits_up_to_rank = np.take_along_axis(truth, likeliest, axis=1).cumsum(axis=1)

    metrics = {}
    for k in TOP_KS:
        n_listed = min(k, n_codes)
        n_hits = hits_up_to_rank[:, n_listed - 1]
        metrics[f"precision_at_{k}"] = draws.mean_share(n_hits / n_listed, trials_per_record=n_listed)
        metrics[f"recall_at_{k}"] = draws.mean_share(n_hits / n_true)
    return metrics


def _macro_f1(truth: sparse.csr_array, is_assigned: sparse.csr_array, draws: Draws) -> Floats:
    occurring = np.unique(truth.indices)
    truth = truth[:, occurring]
    is_assigned = is_assigned[:, occurring]
    hits, true, assigned = (
        cells.T.astype(float) @ draws.weights for cells in (truth * is_assigned, truth, is_assigned)
    )
    f1 = draws.macro_mean(2 * hits / (assigned + true), true)
    # The F1 of one or two cases is biased, by more than its error once many codes are averaged. How much depends on
    # how alike the codes are, which the sample cannot tell. So the draws span both: as measured, and as if alike.
    f1[1::2] += _shrunken_macro_f1(hits[:, 0], true[:, 0], assigned[:, 0]) - f1[0]
    return f1.clip(0, 1)


def _shrunken_macro_f1(hits: Floats, true: Floats, assigned: Floats) -> float:
    """Macro F1 with some average cases added to each code. That average is mostly of the rare codes."""
    added_hits = _CASES_ADDED * np.average(hits / true, weights=1 / true)
    added_assigned = _CASES_ADDED * np.average(assigned / true, weights=1 / true)
    return float(np.mean(2 * (hits + added_hits) / (assigned + added_assigned + true + _CASES_ADDED)))


def _micro_auc(truth: Bools, log_odds: Singles, draws: Draws) -> Floats:
    n_of_rarer_answer = min(truth.sum(), (~truth).sum())
    return draws.share(weighted_auc(truth, log_odds, draws.weights), n_trials=n_of_rarer_answer)


def _macro_auc(truth: Bools, log_odds: Singles, draws: Draws) -> Floats:
    codes = np.flatnonzero(truth.any(axis=0) & ~truth.all(axis=0))
    if not len(codes):
        return np.full(draws.weights.shape[1], np.nan)
    aucs = np.array([weighted_auc(truth[:, [code]], log_odds[:, [code]], draws.weights) for code in codes])
    # An AUC is as uncertain as the rarer of a code's two answers makes it.
    has_rarer_answer = truth[:, codes] ^ (truth[:, codes].mean(axis=0) > 0.5)
    return draws.macro_mean(aucs, sparse.csr_array(has_rarer_answer.T, dtype=float) @ draws.weights)
