"""Judging the models' log odds against the labels."""

import math
from itertools import permutations

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit

from notestat.metrics.decisions import evaluate_calls
from notestat.metrics.intervals import Estimate, normal, wilson
from notestat.metrics.roc import Placements
from notestat.prediction.logistic import fit_logistic
from notestat.prediction.model import Model
from notestat.schema import COMPARISON_COLUMNS, SCORES, Bools, Floats

_MAX_BINS, _MIN_A_BIN = 10, 20


def evaluate(model: Model, log_odds: pd.DataFrame, is_case: Bools, prevalence: float | None) -> pd.DataFrame:
    """A row for each `model` and `metric`. With `prevalence`, the patients were sampled by label from a population."""
    rows = []
    for name in log_odds:
        own, threshold = log_odds[name].to_numpy(), model.regressions[name].threshold
        metrics = {
            "auc": Placements.of(is_case, own).auc(),
            "brier": _brier(is_case, own, prevalence),
            **_calibration(is_case, for_sample(own, is_case, prevalence)),
            "threshold": Estimate(expit(threshold)),
            **evaluate_calls(is_case, own >= threshold, prevalence),
        }
        rows += [{"model": name, "metric": metric, **found._asdict()} for metric, found in metrics.items()]
    return pd.DataFrame(rows).assign(n=len(is_case))


def compare(log_odds: pd.DataFrame, is_case: Bools) -> pd.DataFrame:
    """Each model's AUC less each other's."""
    placed = {name: Placements.of(is_case, log_odds[name].to_numpy()) for name in log_odds}
    rows = []
    for name, reference in permutations(placed, 2):
        difference, p_value = placed[name].minus(placed[reference])
        rows.append((name, reference, *difference, p_value, len(is_case)))
    return pd.DataFrame(rows, columns=COMPARISON_COLUMNS)


def summarise_scores(patients: pd.DataFrame) -> pd.DataFrame:
    """The upper half of the paper's Table 1: each score's `mean` and `sd`, by `split` and `group`."""
    scores = patients.assign(group=patients.label.map({1: "case", 0: "control"})).melt(
        ["split", "group"], SCORES, var_name="score"
    )
    return scores.groupby(["score", "split", "group"], sort=False).value.agg(mean="mean", sd="std").reset_index()


def for_sample(log_odds: Floats, is_case: Bools, prevalence: float | None) -> Floats:
    """Log odds for a population, moved to the share of cases that this sample has."""
    return log_odds if prevalence is None else log_odds + logit(is_case.mean()) - logit(prevalence)


def calibration_bins(is_case: Bools, log_odds: Floats) -> pd.DataFrame:
    """The mean `predicted` probability, and the share of cases with its interval, in groups of like predictions."""
    n_bins = max(2, min(_MAX_BINS, len(is_case) // _MIN_A_BIN))
    patients = pd.DataFrame({"predicted": expit(log_odds), "is_case": is_case})
    bins = patients.groupby((patients.predicted.rank() - 1) * n_bins // len(patients))  # ties stay together
    return pd.DataFrame(
        {"predicted": rows.predicted.mean(), **wilson(rows.is_case.sum(), len(rows))._asdict()} for _, rows in bins
    )


def _brier(is_case: Bools, log_odds: Floats, prevalence: float | None) -> Estimate:
    errors = (expit(log_odds) - is_case) ** 2
    strata = (
        [(1.0, errors)] if prevalence is None else [(prevalence, errors[is_case]), (1 - prevalence, errors[~is_case])]
    )
    variance = sum(share**2 * own.var(ddof=1) / len(own) for share, own in strata)
    found = normal(sum(share * own.mean() for share, own in strata), math.sqrt(variance))
    return Estimate(*np.clip(found, 0, 1))


def _calibration(is_case: Bools, log_odds: Floats) -> dict[str, Estimate]:
    """The intercept, with the slope held at 1, is ideally 0. The slope is ideally 1."""
    reach = np.abs(log_odds).max() + 40
    intercept = brentq(lambda shift: expit(log_odds + shift).sum() - is_case.sum(), -reach, reach)
    information = (expit(log_odds + intercept) * expit(-log_odds - intercept)).sum()
    slopes = fit_logistic(pd.DataFrame({"slope": log_odds}), is_case)
    # Under separation no slope is the best, and a constant has none.
    has_slope = not slopes.is_penalised and not slopes.constant
    return {
        "calibration_intercept": normal(intercept, information**-0.5) if information > 0 else Estimate(),
        "calibration_slope": normal(*slopes.terms.loc["slope"]) if has_slope else Estimate(),
    }
