"""Covariates as terms of a model. How each is encoded is learnt from training patients alone.

An encoding is saved with the model, and so is shared: it holds no value that only a few patients have.
"""

from typing import Literal, Self

import pandas as pd
from pydantic import BaseModel

from notestat.disclosure import MinCellSize

Kind = Literal["number", "date", "category"]

MISSING = "(missing)"
RARE = "(rare levels)"


class Covariate(BaseModel, frozen=True, extra="forbid"):
    """A column of the cohort, and how its cells are read."""

    name: str
    kind: Kind
    minus_is_level: bool = False  # as beside `+`; otherwise a cell `-` marks a missing value


class CovariateEncoding(Covariate, frozen=True):
    """How a covariate's values become terms. Numbers and dates come as floats, categories as text, a gap as null."""

    fill: float = 0.0  # for a missing number
    fill_from: Literal["mean", "mode"] | None = "mean"  # None for a number that is left out
    reference: str | None = None  # None for a category that is left out
    levels: list[str] = []  # each has a term of its own

    @classmethod
    def learn(cls, covariate: Covariate, values: pd.Series, min_cell_size: MinCellSize) -> Self:
        """The encoding for the training patients' `values`."""
        if covariate.kind == "category":
            return cls._learn_category(covariate, values, min_cell_size)
        return cls._learn_number(covariate, values, min_cell_size)

    @classmethod
    def _learn_number(cls, covariate: Covariate, values: pd.Series, min_cell_size: MinCellSize) -> Self:
        present = values.dropna()
        if not min_cell_size.allows(len(present)):
            return cls(**dict(covariate), fill_from=None)
        n_missing = len(values) - len(present)
        levels = [MISSING] if min_cell_size.allows(n_missing) else []

        counts = present.value_counts()
        n_alike = counts.iloc[0]
        n_different = len(present) - n_alike
        few_differ = 0 < n_different < n_alike and not min_cell_size.allows(n_different)
        if not few_differ:
            return cls(**dict(covariate), fill=float(values.mean()), levels=levels)
        # A coefficient and a threshold would give away those few patients' values. A flag's 1 is no secret, but its
        # mean would give their number.
        if present.isin([0, 1]).all():
            return cls(**dict(covariate), fill=float(counts.index[0]), fill_from="mode", levels=levels)
        return cls(**dict(covariate), fill_from=None)

    @classmethod
    def _learn_category(cls, covariate: Covariate, values: pd.Series, min_cell_size: MinCellSize) -> Self:
        """A level that few patients have cannot be estimated, and could name one of them, so it gets no term."""
        counts = values.fillna(MISSING).value_counts().sort_index()
        is_common = min_cell_size.allows(counts)
        if not is_common.any():
            return cls(**dict(covariate))
        reference = counts.idxmax()  # of equally common levels, the first in the alphabet
        levels = [level for level in counts.index[is_common] if level != reference]
        if min_cell_size.allows(counts[~is_common].sum()):
            levels.append(RARE)
        return cls(**dict(covariate), reference=reference, levels=levels)

    @property
    def is_left_out(self) -> bool:
        """Whether too few training patients had a value, or any one level, for the covariate to have a term."""
        if self.kind == "category":
            return self.reference is None
        return self.fill_from is None

    def terms(self, values: pd.Series) -> dict[str, pd.Series]:
        """These patients' terms, by name."""
        if self.is_left_out:
            return {}
        if self.kind == "category":
            levels = values.fillna(MISSING).mask(self._is_rare(values), RARE)
            return {self._term(level): (levels == level).astype(float) for level in self.levels}
        terms = {self.name: values.astype(float).fillna(self.fill)}
        if MISSING in self.levels:
            terms[self._term(MISSING)] = values.isna().astype(float)
        return terms

    def describe(self, values: pd.Series) -> str:
        """What was done with these patients' values, for the summary."""
        if self.kind == "category":
            return self._describe_category(values)
        return self._describe_number(values)

    def _describe_number(self, values: pd.Series) -> str:
        opening = f"{self.name} is a number" if self.kind == "number" else f"{self.name} is a date, in years"
        if self.is_left_out:
            return f"{opening}, and was left out: under --min-patients training patients have a value, or differ in it."

        clauses = [opening]
        n_missing = int(values.isna().sum())
        if n_missing:
            flag = f", and the term {self._term(MISSING)}" if MISSING in self.levels else ""
            clauses.append(f"{n_missing:,} missing got the training {self.fill_from}{flag}")
        if self.fill_from == "mode":
            clauses.append(
                "under --min-patients training patients differ from the others, so its coefficient is unsure"
            )
        return "; ".join(clauses) + "."

    def _describe_category(self, values: pd.Series) -> str:
        if self.is_left_out:
            return f"{self.name} is categorical, and was left out: no level has --min-patients training patients."

        clauses = [f"{self.name} is categorical, with {self.reference} as the reference"]
        n_missing = int(values.isna().sum())
        if n_missing:
            clauses.append(f"{n_missing:,} missing count as the level {MISSING}")
        n_rare = int(self._is_rare(values).sum())
        if n_rare:
            treatment = f"share the term {self._term(RARE)}" if RARE in self.levels else "count as the reference"
            clauses.append(f"{n_rare:,} in levels that are rare or unseen in training {treatment}")
        return "; ".join(clauses) + "."

    def _is_rare(self, values: pd.Series) -> pd.Series:
        """Which values of a category have no term of their own, and are not the reference."""
        return ~values.fillna(MISSING).isin([self.reference, *self.levels])

    def _term(self, level: str) -> str:
        return f"{self.name}={level}"
