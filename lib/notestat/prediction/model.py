"""All that is learnt from training patients, and how it turns a patient's features into log odds."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy.special import logit

from notestat.cooccurrence.weights import Average
from notestat.disclosure import MinCellSize
from notestat.note_selection import NoteSelection
from notestat.prediction.covariates import CovariateEncoding
from notestat.prediction.logistic import INTERCEPT
from notestat.prediction.tfidf import Tfidf
from notestat.schema import AFFIRMED, SCORES, Bools, Floats
from notestat.text.anchors import Anchor
from notestat.text.tokenizer import TokenRules

Method = Literal[
    "anchor_case", "anchor_control", "all_case", "all_control", "anchor", "all_pairs", "four_scores",
    "covariates", "covariates_anchor", "keyword", "affirmed_keyword", "tfidf", "note_count", "combined",
]  # fmt: skip


class TrainingSettings(BaseModel, frozen=True):
    """The options of `predict` that shaped a model, and that its other parts do not show."""

    seed: int
    vocab_size: int
    window: int
    min_patients: int
    subgroup: str | None
    average: Average
    cross_fit: bool
    folds: int


@dataclass(frozen=True)
class FeatureExtractor:
    """How notes become a patient's features: the four scores, and one for each baseline."""

    selection: NoteSelection
    rules: TokenRules
    anchor: Anchor
    words: list[str]
    weights: Floats  # (words, scores)
    coverage: float  # the share of training tokens that are in `words`
    spellings: dict[str, str] = field(default_factory=dict)  # of those `words` that have a shareable one

    @property
    def anchor_place(self) -> int:
        """The anchor's place in `words`."""
        return self.words.index(self.anchor.token)


@dataclass(frozen=True)
class Terms:
    """How features and covariates become the terms of the regressions."""

    floors: dict[str, float] | None  # what a score of 0 is raised to before its log; None where no log is taken
    encodings: list[CovariateEncoding]
    # By term, the value from which reasons are measured. In an older model they are all 0.
    centres: dict[str, float] = field(default_factory=dict)

    @classmethod
    def learn(cls, features: pd.DataFrame, encodings: list[CovariateEncoding], average: Average) -> Self:
        """The terms for the training patients' `features`. A floor is half the smallest positive score."""
        if average != "ratio":
            return cls(None, encodings)
        scores = features[SCORES]
        floors = scores.where(scores > 0).min() / 2
        # A score that is never positive becomes log(1), which is 0.
        return cls(floors.fillna(1).to_dict(), encodings)

    def centred(self, features: pd.DataFrame, is_case: Bools) -> Self:
        """The terms with their `centres`: the training mean of a score, and the controls' median of a count.

        Where even controls name the anchor, a patient who never does lies beyond what the model has seen, and would
        be a poor baseline.
        """
        terms = self.of_features(features)
        counts = terms.loc[~is_case, ["keyword", AFFIRMED, "note_count"]]
        return replace(self, centres=terms[SCORES].mean().to_dict() | counts.median().to_dict())

    def of_features(self, features: pd.DataFrame) -> pd.DataFrame:
        """A column for each score and each baseline. The features of an older model lack the affirmed anchors."""
        counts = features.filter(["keyword", AFFIRMED])
        terms = on_model_scale(features[SCORES], self.floors).join(np.log1p(counts))
        return terms.assign(tfidf=features.tfidf, note_count=np.log(features.note_count))

    def of_covariates(self, covariates: pd.DataFrame) -> pd.DataFrame:
        """A column for each term of the covariates that are given."""
        terms: dict[str, pd.Series] = {}
        for encoding in self.encodings:
            if encoding.name in covariates:
                terms |= encoding.terms(covariates[encoding.name])
        return pd.DataFrame(terms, index=covariates.index)

    def describe_covariates(self, covariates: pd.DataFrame) -> list[str]:
        """What was done with each of the covariates that are given."""
        return [
            encoding.describe(covariates[encoding.name]) for encoding in self.encodings if encoding.name in covariates
        ]


def on_model_scale(scores: pd.DataFrame, floors: dict[str, float] | None) -> pd.DataFrame:
    """The scores as the regressions take them: their logs, with a 0 raised to its floor, or else as they are."""
    if floors is None:
        return scores
    return np.log(scores.where(scores > 0, pd.Series(floors), axis=1))


@dataclass(frozen=True)
class Regression:
    coefficients: dict[str, float]
    threshold: float  # on the log odds
    covariates: list[str]  # those that it needs

    def shifted(self, offset: float) -> Self:
        """The regression with `offset` added to every patient's log odds. It calls the same patients cases."""
        coefficients = self.coefficients | {INTERCEPT: self.coefficients[INTERCEPT] + offset}
        return replace(self, coefficients=coefficients, threshold=self.threshold + offset)


def linear_predictor(coefficients: dict[str, float], terms: pd.DataFrame) -> Floats:
    """Each patient's log odds."""
    # Term by term: a matrix product can round two equal patients differently, and so break their tie.
    total = np.full(len(terms), coefficients[INTERCEPT])
    for name, coefficient in coefficients.items():
        if name != INTERCEPT:
            total += coefficient * terms[name].to_numpy()
    return total


@dataclass(frozen=True)
class Model:
    extractor: FeatureExtractor
    tfidf: Tfidf
    terms: Terms
    regressions: dict[str, Regression]
    prevalence: float  # the share of cases that the intercepts are for
    method: str  # the regression that gives `probability`
    settings: TrainingSettings

    @property
    def min_cell_size(self) -> MinCellSize:
        """The minimum cell size of training, which holds wherever the model is applied."""
        return MinCellSize(self.settings.min_patients)

    @property
    def coefficients(self) -> dict[str, float]:
        """Those of the regression that gives `probability`."""
        return self.regressions[self.method].coefficients

    @property
    def threshold(self) -> float:
        """The log odds from which that regression flags a patient."""
        return self.regressions[self.method].threshold

    @property
    def counts_affirmed(self) -> bool:
        """Whether the model has the baseline of affirmed anchors, which older ones lack."""
        return AFFIRMED in self.regressions

    def log_odds(self, features: pd.DataFrame, covariates: pd.DataFrame) -> pd.DataFrame:
        """A row for each patient, and a column for each regression whose covariates are given."""
        terms = self.terms.of_features(features).join(self.terms.of_covariates(covariates))
        columns = {}
        for name, regression in self.regressions.items():
            if set(regression.covariates) <= set(covariates.columns):
                columns[name] = linear_predictor(regression.coefficients, terms)
        return pd.DataFrame(columns, index=features.index)

    def at_prevalence(self, prevalence: float | None) -> Self:
        """The model for a population with that share of cases.

        Sampling by label changes a logistic model's intercept and nothing else (Prentice and Pyke 1979).
        """
        if prevalence is None:
            return self
        offset = float(logit(prevalence) - logit(self.prevalence))
        shifted = {name: regression.shifted(offset) for name, regression in self.regressions.items()}
        return replace(self, regressions=shifted, prevalence=prevalence)
