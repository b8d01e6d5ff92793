"""The regressions of the paper's Table 1, the baselines, and their combination."""

from dataclasses import dataclass

import pandas as pd
from scipy.special import ndtr

from notestat.metrics.intervals import Z
from notestat.metrics.roc import youden_threshold
from notestat.prediction.logistic import INTERCEPT, Fit, fit_logistic
from notestat.prediction.model import Regression, Terms, linear_predictor
from notestat.schema import AFFIRMED, BASELINES, COEFFICIENT_COLUMNS, SCORES, Bools

_ANCHOR_SCORES = ["anchor_case", "anchor_control"]
_ALL_PAIRS_SCORES = ["all_case", "all_control"]
_MIN_PATIENTS_PER_TERM = 10


@dataclass(frozen=True)
class FittedRegressions:
    regressions: dict[str, Regression]
    coefficients: pd.DataFrame  # coefficients.csv
    remarks: list[str]  # what had to be done to fit them


def terms_by_model(covariate_terms: list[str] | None) -> dict[str, list[str]]:
    """Each model's terms, in the order of the tables. `covariate_terms` is None where no covariate was named."""
    models = {score: [score] for score in SCORES}
    models["anchor"] = _ANCHOR_SCORES
    models["all_pairs"] = _ALL_PAIRS_SCORES
    models["four_scores"] = SCORES
    if covariate_terms is not None:
        models["covariates"] = covariate_terms
        models["covariates_anchor"] = _ANCHOR_SCORES + covariate_terms
    for baseline in BASELINES:
        models[baseline] = [baseline]
    # Of two terms that are alike in training the first stays, and a denial in new notes should not count.
    baselines = [AFFIRMED, *(baseline for baseline in BASELINES if baseline != AFFIRMED)]
    models["combined"] = SCORES + baselines + (covariate_terms or [])
    return models


def fit_regressions(
    terms: Terms, features: pd.DataFrame, covariates: pd.DataFrame, is_case: Bools
) -> FittedRegressions:
    """Every model of `terms_by_model`, fitted to the training patients, each with its threshold."""
    covariate_terms = terms.of_covariates(covariates)
    design = terms.of_features(features).join(covariate_terms)
    models = terms_by_model(list(covariate_terms) if terms.encodings else None)
    terms_of_covariate = {each.name: set(each.terms(covariates[each.name])) for each in terms.encodings}

    fits = {}
    regressions = {}
    for name, columns in models.items():
        if name == "tfidf":  # its term is already the log odds of a fitted model
            coefficients = {INTERCEPT: 0.0, name: 1.0}
        else:
            fits[name] = fit_logistic(design[columns], is_case)
            coefficients = fits[name].terms.coefficient.to_dict()
        threshold = youden_threshold(is_case, linear_predictor(coefficients, design))
        needed = [covariate for covariate, names in terms_of_covariate.items() if names & set(coefficients)]
        regressions[name] = Regression(coefficients, threshold, needed)
    return FittedRegressions(regressions, _coefficient_table(fits), _remarks(fits, is_case))


def _coefficient_table(fits: dict[str, Fit]) -> pd.DataFrame:
    rows = pd.concat({name: fit.terms for name, fit in fits.items()}, names=["model", "term"]).reset_index()
    fitted_by = {name: "firth" if fit.is_penalised else "maximum_likelihood" for name, fit in fits.items()}
    z_scores = rows.coefficient / rows.se
    rows["ci_low"] = rows.coefficient - Z * rows.se
    rows["ci_high"] = rows.coefficient + Z * rows.se
    rows["p_value"] = 2 * ndtr(-z_scores.abs())
    rows["fit"] = rows.model.map(fitted_by)
    return rows[COEFFICIENT_COLUMNS]


def _remarks(fits: dict[str, Fit], is_case: Bools) -> list[str]:
    combined = fits["combined"]  # it has every term
    remarks = [f"{term} is constant in training, so it was left out of the models." for term in combined.constant]
    remarks += _redundancy_remarks(fits)

    penalised = [name for name, fit in fits.items() if fit.is_penalised]
    if penalised:
        remarks.append(
            f"Separation: the training groups are separated, or nearly, in {', '.join(penalised)}. "
            "Those fits are penalised, by Firth's method."
        )

    n_smaller_group = min(is_case.sum(), (~is_case).sum())
    n_terms = len(combined.terms) - 1  # without the intercept
    if n_smaller_group < _MIN_PATIENTS_PER_TERM * n_terms:
        remarks.append(
            f"The smaller training group has {n_smaller_group:,} patients for the {n_terms} terms of combined. With "
            f"under {_MIN_PATIENTS_PER_TERM} a term, single coefficients are unstable."
        )
    return remarks


def _redundancy_remarks(fits: dict[str, Fit]) -> list[str]:
    """One for each redundant term and what it follows from, with the models that it was left out of."""
    models_affected: dict[tuple[str, str], list[str]] = {}
    for name, fit in fits.items():
        for term, causes in fit.redundant.items():
            models_affected.setdefault((term, ", ".join(causes)), []).append(name)
    return [
        f"{term} is redundant: it follows from {causes}. It was left out of {', '.join(models)}."
        for (term, causes), models in models_affected.items()
    ]
