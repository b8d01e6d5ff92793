"""Covariates as terms of a model. How each is coded is learnt from training patients alone."""

from dataclasses import dataclass, field
from typing import Literal, Self

import pandas as pd

Kind = Literal["number", "date", "category"]

_MISSING, _RARE = "(missing)", "(rare levels)"


@dataclass(frozen=True)
class CovariateEncoding:
    """Numbers and dates come as floats, and categories as text. A missing value is null."""

    name: str
    kind: Kind
    fill: float = 0.0  # for a missing number
    reference: str | None = None
    levels: list[str] = field(default_factory=list)  # each has a term of its own

    @classmethod
    def learn(cls, values: pd.Series, kind: Kind, min_patients: int) -> Self:
        """A level that few patients have cannot be estimated, and could name one of them, so it gets no term."""
        name, n_missing = str(values.name), int(values.isna().sum())
        if kind != "category":
            fill = float(values.mean()) if n_missing < len(values) else 0.0
            return cls(name, kind, fill, levels=[_MISSING] if min_patients <= n_missing < len(values) else [])
        counts = values.fillna(_MISSING).value_counts().sort_index().sort_values(ascending=False, kind="stable")
        common, rare = counts[counts >= min_patients], counts[counts < min_patients]
        if common.empty:
            return cls(name, kind)
        pooled = [_RARE] if rare.sum() >= min_patients else []
        return cls(name, kind, reference=common.index[0], levels=[*sorted(common.index[1:]), *pooled])

    def terms(self, values: pd.Series) -> dict[str, pd.Series]:
        if self.kind != "category":
            flags = {f"{self.name}={level}": values.isna().astype(float) for level in self.levels}
            return {self.name: values.astype(float).fillna(self.fill), **flags}
        levels = values.fillna(_MISSING).mask(self.is_unknown(values), _RARE)
        return {f"{self.name}={level}": (levels == level).astype(float) for level in self.levels}

    def is_unknown(self, values: pd.Series) -> pd.Series:
        """Which values of a category have no term of their own, and are not the reference."""
        return ~values.fillna(_MISSING).isin([self.reference, *self.levels])

    def describe(self, values: pd.Series) -> str:
        """What was done with these patients' values."""
        n_missing = int(values.isna().sum())
        if self.kind != "category":
            said = f"{self.name} is {'a number' if self.kind == 'number' else 'a date, in years'}"
            flag = f", and the term {self.name}={_MISSING}" if self.levels else ""
            return f"{said}; {n_missing:,} missing got the training mean{flag}." if n_missing else f"{said}."
        if self.reference is None:
            return f"{self.name} is categorical, and was left out: no level has --min-patients training patients."
        said = f"{self.name} is categorical, with {self.reference} as the reference"
        if n_missing:
            said += f"; {n_missing:,} missing count as the level {_MISSING}"
        if n_rare := int(self.is_unknown(values).sum()):
            joined = f"share the term {self.name}={_RARE}" if _RARE in self.levels else "count as the reference"
            said += f"; {n_rare:,} in levels that are rare or unseen in training {joined}"
        return f"{said}."
