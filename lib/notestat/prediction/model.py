"""All that is learnt from training patients, and how it turns a patient's measures into probabilities."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from scipy.special import logit

from notestat.cooccurrence.weights import Average
from notestat.prediction.covariates import CovariateEncoding
from notestat.prediction.logistic import INTERCEPT
from notestat.prediction.tfidf import Tfidf
from notestat.schema import SCORES, Floats
from notestat.text.anchors import Anchor
from notestat.text.tokenizer import TokenRules

Method = Literal[
    "anchor_case", "anchor_control", "all_case", "all_control", "anchor", "all_pairs", "four_scores",
    "covariates", "covariates_anchor", "keyword", "tfidf", "note_count", "combined",
]  # fmt: skip


@dataclass(frozen=True)
class FeatureExtractor:
    """How notes become a patient's measures: the four scores, `keyword`, `tfidf` and `note_count`."""

    rules: TokenRules
    anchor: Anchor
    words: list[str]
    weights: Floats  # (words, scores)
    coverage: float  # the share of training tokens that are in `words`
    period: dict[str, int | None] | None  # `gap_days` and `lookback_days`, where index dates were used


@dataclass(frozen=True)
class Terms:
    """How measures and covariates become the terms of the regressions."""

    floors: dict[str, float] | None  # what a score of 0 is raised to before its log; None where no log is taken
    codings: list[CovariateEncoding]

    @classmethod
    def learn(cls, measures: pd.DataFrame, codings: list[CovariateEncoding], average: Average) -> Self:
        smallest = measures[SCORES].where(measures[SCORES] > 0).min().fillna(2)
        return cls((smallest / 2).to_dict() if average == "ratio" else None, codings)

    def of_notes(self, measures: pd.DataFrame) -> pd.DataFrame:
        scores = measures[SCORES]
        if self.floors:
            scores = np.log(scores.where(scores > 0, pd.Series(self.floors), axis=1))
        return scores.assign(
            keyword=np.log1p(measures.keyword), tfidf=measures.tfidf, note_count=np.log(measures.note_count)
        )

    def of_covariates(self, covariates: pd.DataFrame) -> pd.DataFrame:
        given = [coding for coding in self.codings if coding.name in covariates]
        terms = {name: values for coding in given for name, values in coding.terms(covariates[coding.name]).items()}
        return pd.DataFrame(terms, index=covariates.index)


@dataclass(frozen=True)
class Regression:
    coefficients: dict[str, float]
    threshold: float  # on the log odds
    covariates: list[str]  # those that it needs

    def log_odds(self, terms: pd.DataFrame) -> Floats:
        # Term by term: a matrix product can round two equal patients differently, and so break their tie.
        total = np.full(len(terms), self.coefficients[INTERCEPT])
        for name, coefficient in self.coefficients.items():
            if name != INTERCEPT:
                total += coefficient * terms[name].to_numpy()
        return total

    def shifted(self, offset: float) -> Self:
        coefficients = self.coefficients | {INTERCEPT: self.coefficients[INTERCEPT] + offset}
        return replace(self, coefficients=coefficients, threshold=self.threshold + offset)


@dataclass(frozen=True)
class Model:
    reading: FeatureExtractor
    tfidf: Tfidf
    terms: Terms
    regressions: dict[str, Regression]
    prevalence: float  # the share of cases that the intercepts are for
    method: str  # the regression that gives `probability`

    def log_odds(self, measures: pd.DataFrame, covariates: pd.DataFrame) -> pd.DataFrame:
        """A column for each regression whose covariates are given."""
        terms = self.terms.of_notes(measures).join(self.terms.of_covariates(covariates))
        usable = {name: fit for name, fit in self.regressions.items() if set(fit.covariates) <= set(covariates)}
        return pd.DataFrame({name: fit.log_odds(terms) for name, fit in usable.items()}, index=measures.index)

    def at_prevalence(self, prevalence: float | None) -> Self:
        """Sampling by label changes a logistic model's intercept and nothing else (Prentice and Pyke 1979)."""
        if prevalence is None:
            return self
        offset = float(logit(prevalence) - logit(self.prevalence))
        shifted = {name: fit.shifted(offset) for name, fit in self.regressions.items()}
        return replace(self, regressions=shifted, prevalence=prevalence)
