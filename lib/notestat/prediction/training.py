"""The regressions of the paper's Table 1, the baselines, and their combination."""

from dataclasses import dataclass

import pandas as pd
from scipy.special import ndtr

from notestat.metrics.intervals import Z
from notestat.metrics.roc import youden_threshold
from notestat.prediction.logistic import INTERCEPT, Fit, fit_logistic
from notestat.prediction.model import Regression, Terms
from notestat.schema import BASELINES, COEFFICIENT_COLUMNS, SCORES, Bools

_PATIENTS_A_TERM = 10


@dataclass(frozen=True)
class Trained:
    regressions: dict[str, Regression]
    coefficients: pd.DataFrame
    notes: list[str]  # what had to be done to fit them


def terms_by_model(covariate_terms: list[str] | None) -> dict[str, list[str]]:
    anchor, all_pairs = SCORES[:2], SCORES[2:]
    models = {score: [score] for score in SCORES} | {"anchor": anchor, "all_pairs": all_pairs, "four_scores": SCORES}
    if covariate_terms is not None:
        models |= {"covariates": covariate_terms, "covariates_anchor": [*anchor, *covariate_terms]}
    return models | {name: [name] for name in BASELINES} | {"combined": [*SCORES, *BASELINES, *(covariate_terms or [])]}


def train(terms: Terms, measures: pd.DataFrame, covariates: pd.DataFrame, is_case: Bools) -> Trained:
    coded = terms.of_covariates(covariates)
    design = terms.of_notes(measures).join(coded)
    models = terms_by_model(list(coded) if terms.codings else None)
    fits = {name: fit_logistic(design[columns], is_case) for name, columns in models.items() if name != "tfidf"}

    regressions = {}
    for name in models:
        # TF-IDF's term is already the log odds of a fitted model.
        coefficients = fits[name].terms.coefficient.to_dict() if name in fits else {INTERCEPT: 0.0, name: 1.0}
        needed = [c.name for c in terms.codings if coefficients.keys() & c.terms(covariates[c.name]).keys()]
        log_odds = Regression(coefficients, 0, needed).log_odds(design)
        regressions[name] = Regression(coefficients, youden_threshold(is_case, log_odds), needed)
    return Trained(regressions, _coefficient_table(fits), _notes(fits, is_case))


def _coefficient_table(fits: dict[str, Fit]) -> pd.DataFrame:
    rows = pd.concat({name: fit.terms for name, fit in fits.items()}, names=["model", "term"]).reset_index()
    return rows.assign(
        ci_low=rows.coefficient - Z * rows.se,
        ci_high=rows.coefficient + Z * rows.se,
        p_value=2 * ndtr(-(rows.coefficient / rows.se).abs()),
        fit=["firth" if fits[name].is_penalised else "maximum_likelihood" for name in rows.model],
    )[COEFFICIENT_COLUMNS]


def _notes(fits: dict[str, Fit], is_case: Bools) -> list[str]:
    combined = fits["combined"]
    notes = [f"{term} is constant in training, so it was left out of the models." for term in combined.constant]
    redundant: dict[tuple[str, str], list[str]] = {}
    for name, fit in fits.items():
        for term, causes in fit.redundant.items():
            redundant.setdefault((term, ", ".join(causes)), []).append(name)
    notes += [
        f"{term} is redundant: it follows from {causes}. It was left out of {', '.join(names)}."
        for (term, causes), names in redundant.items()
    ]
    if penalised := [name for name, fit in fits.items() if fit.is_penalised]:
        notes.append(
            f"Separation: the training groups are separated, or nearly, in {', '.join(penalised)}. "
            "Those fits are penalised, by Firth's method."
        )
    n_fewer, n_terms = min(is_case.sum(), (~is_case).sum()), len(combined.terms) - 1
    if n_fewer < _PATIENTS_A_TERM * n_terms:
        notes.append(
            f"The smaller training group has {n_fewer:,} patients for the {n_terms} terms of combined. With under "
            f"{_PATIENTS_A_TERM} a term, single coefficients are unstable."
        )
    return notes
