"""How well records were given their codes. `truth` and `log_odds` are (records, codes)."""

import numpy as np
from scipy import sparse

from notestat.compiled import compiled
from notestat.schema import Bools, Floats, Ints, Singles

N_DRAWS = 1000
TOP_KS = (5, 8, 10, 15)


def draw_weights(patients: Ints, seed: int, n_draws: int = N_DRAWS) -> Singles:
    """The records' weights, as (records, 1 + draws): ones, and then in each draw a random weight for each patient.

    This is Rubin's Bayesian bootstrap. Whole-number weights would drop rare codes from a draw, and so bias macro means.
    """
    n_patients = patients.max() + 1
    patient_weights = np.random.default_rng(seed).standard_exponential((n_patients, n_draws), np.float32)
    return np.column_stack([np.ones(len(patients), np.float32), patient_weights[patients]])


def evaluate(truth: Bools, log_odds: Singles, threshold: float, weights: Singles) -> dict[str, Floats]:
    """Each metric under each column of `weights`. Macro means are over the codes that some record has."""
    is_assigned = log_odds >= threshold
    return {
        **_f1_scores(truth, is_assigned, weights),
        "micro_auc": _auc(truth, log_odds, weights),
        "macro_auc": _macro_auc(truth, log_odds, weights),
        **_weighted_means(_by_record(truth, log_odds, is_assigned), weights),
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


def _f1_scores(truth: Bools, is_assigned: Bools, weights: Singles) -> dict[str, Floats]:
    def total_by_code(cells: Bools) -> Floats:
        return sparse.csr_array(cells.T, dtype=float) @ weights

    hits = total_by_code(truth & is_assigned)
    assigned_plus_true = total_by_code(is_assigned) + total_by_code(truth)
    occurs = truth.any(axis=0)
    return {
        "micro_f1": 2 * hits.sum(axis=0) / assigned_plus_true.sum(axis=0),
        "macro_f1": (2 * hits[occurs] / assigned_plus_true[occurs]).mean(axis=0),
    }


def _by_record(truth: Bools, log_odds: Singles, is_assigned: Bools) -> dict[str, Floats]:
    """The metrics that are means over records, as each record's own value."""
    n_codes = truth.shape[1]
    n_true = truth.sum(axis=1)
    likeliest = ranked(log_odds)[:, : max(TOP_KS)]
    hits_up_to_rank = np.take_along_axis(truth, likeliest, axis=1).cumsum(axis=1)

    metrics: dict[str, Floats] = {}
    for k in TOP_KS:
        n_listed = min(k, n_codes)
        n_hits = hits_up_to_rank[:, n_listed - 1]
        metrics[f"precision_at_{k}"] = n_hits / n_listed
        metrics[f"recall_at_{k}"] = n_hits / n_true

    is_right = is_assigned == truth
    metrics["accuracy"] = is_right.mean(axis=1)
    metrics["exact_match"] = is_right.all(axis=1)
    log_odds_of_wrong_answer = np.where(truth, -log_odds, log_odds)
    metrics["loss"] = np.logaddexp(0, log_odds_of_wrong_answer).mean(axis=1, dtype=float)
    return metrics


def _weighted_means(by_record: dict[str, Floats], weights: Singles) -> dict[str, Floats]:
    values = np.array(list(by_record.values()), float)  # (metrics, records)
    means = values @ weights / weights.sum(axis=0, dtype=float)
    return dict(zip(by_record, means, strict=True))


def _macro_auc(truth: Bools, log_odds: Singles, weights: Singles) -> Floats:
    has_both_answers = truth.any(axis=0) & ~truth.all(axis=0)
    if not has_both_answers.any():
        return np.full(weights.shape[1], np.nan)
    aucs = [_auc(truth[:, [code]], log_odds[:, [code]], weights) for code in np.flatnonzero(has_both_answers)]
    return np.mean(aucs, axis=0)


def _auc(truth: Bools, log_odds: Singles, weights: Singles) -> Floats:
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
