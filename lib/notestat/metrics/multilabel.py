"""How well records were given their codes. `truth` and `log_odds` are (records, codes)."""

import numpy as np
from scipy import sparse

from notestat.compiled import compiled
from notestat.schema import Bools, Floats, Ints, Singles

N_DRAWS = 1000
TOP_KS = (5, 8, 10, 15)


def draw_weights(patients: Ints, seed: int, n_draws: int = N_DRAWS) -> Singles:
    """(records, 1 + draws): ones, and then a random weight for each patient.

    This is Rubin's Bayesian bootstrap. Whole-number weights would drop rare codes from a draw, and so bias macro means.
    """
    drawn = np.random.default_rng(seed).standard_exponential((patients.max() + 1, n_draws), np.float32)
    return np.column_stack([np.ones(len(patients), np.float32), drawn[patients]])


def evaluate(truth: Bools, log_odds: Singles, threshold: float, weights: Singles) -> dict[str, Floats]:
    """Each metric under each column of `weights`. Macro means are over the codes that some record has."""
    assigned, occurs = log_odds >= threshold, truth.any(axis=0)
    hits, claimed, real = (
        sparse.csr_array(cells.T, dtype=float) @ weights for cells in (truth & assigned, assigned, truth)
    )
    by_code = [_auc(truth[:, [at]], log_odds[:, [at]], weights) for at in np.flatnonzero(occurs & ~truth.all(axis=0))]
    found = {
        "micro_f1": 2 * hits.sum(axis=0) / (claimed + real).sum(axis=0),
        "macro_f1": (2 * hits[occurs] / (claimed + real)[occurs]).mean(axis=0),
        "micro_auc": _auc(truth, log_odds, weights),
        "macro_auc": np.mean(by_code, axis=0) if by_code else np.full(weights.shape[1], np.nan),
    }
    each = _by_record(truth, log_odds, assigned)
    means = np.array(list(each.values()), float) @ weights / weights.sum(axis=0, dtype=float)
    return found | dict(zip(each, means, strict=True))


def best_threshold(truth: Bools, log_odds: Singles) -> tuple[float, float]:
    """The one threshold for all codes with the highest micro F1, midway between two scores, and that F1."""
    scores, true_scores = np.sort(log_odds, axis=None), np.sort(log_odds[truth])
    cuts = np.unique(true_scores)  # the best set of assignments ends at a true one
    n_hits, n_below = len(true_scores) - np.searchsorted(true_scores, cuts), np.searchsorted(scores, cuts)
    f1 = 2 * n_hits / (len(scores) - n_below + len(true_scores))
    best = int(f1.argmax())
    cut, lower = cuts[best], scores[n_below[best] - 1] if n_below[best] else cuts[best] - 1
    return float(max((cut + lower) / 2, np.nextafter(lower, cut))), float(f1[best])


def ranked(log_odds: Singles) -> Ints:
    """Each record's codes, the likeliest first. A tie goes to the earlier code."""
    return np.argsort(-log_odds, axis=1, kind="stable")


def _by_record(truth: Bools, log_odds: Singles, assigned: Bools) -> dict[str, Floats]:
    n_within = np.take_along_axis(truth, ranked(log_odds)[:, : max(TOP_KS)], axis=1).cumsum(axis=1)
    each: dict[str, Floats] = {}
    for k in TOP_KS:
        n_found = n_within[:, :k][:, -1]
        each |= {f"precision_at_{k}": n_found / min(k, truth.shape[1]), f"recall_at_{k}": n_found / truth.sum(axis=1)}
    return each | {
        "accuracy": (assigned == truth).mean(axis=1),
        "exact_match": (assigned == truth).all(axis=1),
        "loss": np.logaddexp(0, np.where(truth, -log_odds, log_odds)).mean(axis=1, dtype=float),
    }


def _auc(truth: Bools, log_odds: Singles, weights: Singles) -> Floats:
    order = np.argsort(log_odds, axis=None)
    area, true, false = sums = np.zeros((3, weights.shape[1]))
    _add_up_ranks(log_odds.ravel()[order].astype(float), truth.ravel()[order], order // truth.shape[1], weights, *sums)
    return area / np.where(true * false > 0, true * false, np.nan)


@compiled
def _add_up_ranks(
    scores: Floats, is_true: Bools, record: Ints, weights: Singles, area: Floats, true: Floats, false: Floats
) -> None:
    """Going up the scores, a true cell gains half of the false weight below it, and half of that at or below it."""
    start = 0
    while start < len(scores):
        end = start + 1
        while end < len(scores) and scores[end] == scores[start]:
            end += 1
        for is_after in (False, True):
            for at in range(start, end):
                if is_true[at]:
                    own = weights[record[at]]
                    for draw in range(len(own)):
                        area[draw] += own[draw] * false[draw] / 2
                        true[draw] += own[draw] / 2
            for at in range(start, end):
                if not is_true[at] and not is_after:
                    own = weights[record[at]]
                    for draw in range(len(own)):
                        false[draw] += own[draw]
        start = end
