"""Looking up a metric or a paired difference in a run's tables, and saying what the difference shows."""

import math
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, TypedDict

import pandas as pd

_LOWER_IS_BETTER = frozenset({"loss", "brier"})


class Verdict(StrEnum):
    """How a model compares with its reference."""

    BETTER = "better"
    WORSE = "worse"
    UNCLEAR = "unclear"

    @classmethod
    def of(cls, ci_low: float, ci_high: float, metric: str | None = None) -> "Verdict":
        """The verdict from the interval of the model minus its reference. An interval that is NaN is unclear."""
        lower_is_better = metric in _LOWER_IS_BETTER
        if ci_low > 0:
            return cls.WORSE if lower_is_better else cls.BETTER
        if ci_high < 0:
            return cls.BETTER if lower_is_better else cls.WORSE
        return cls.UNCLEAR


class Metric(TypedDict):
    value: float
    ci_low: float
    ci_high: float
    n: int


class Difference(TypedDict):
    """A model's metric minus its reference's, on the same test set."""

    difference: float
    ci_low: float
    ci_high: float
    p_value: float  # NaN where the comparison has only an interval
    verdict: Verdict


class MetricTables:
    """A run's metrics.csv and comparisons.csv. `name_column` holds what is evaluated: `model`, or `vectors`.

    The keywords of a lookup narrow it by further columns, as in `split="test"` or `dataset="mayo"`.
    """

    def __init__(self, metrics: pd.DataFrame, comparisons: pd.DataFrame, *, name_column: str = "model") -> None:
        self._metrics = _RowFinder(metrics)
        self._comparisons = _RowFinder(comparisons)
        self._name_column = name_column

    @property
    def names(self) -> list[str]:
        """The models, or the sets of vectors, in the table's order."""
        return list(self._metrics.table[self._name_column].unique())

    def metric(self, name: str, metric: str, **where: str) -> Metric:
        """The `metric` of `name`, with its interval. Raises KeyError if the table has none."""
        key = {self._name_column: name, "metric": metric, **where}
        row = self._metrics.first(key)
        if row is None:
            raise KeyError(key)
        return Metric(value=row["value"], ci_low=row["ci_low"], ci_high=row["ci_high"], n=row["n"])

    def difference(self, name: str, reference: str, **where: str) -> Difference | None:
        """`name` minus `reference`, whichever way round the table has them, or None if they were not compared.

        Where the table compares several metrics, say which with `metric=`.
        """
        row = self._comparisons.first({self._name_column: name, "reference": reference, **where})
        if row is not None:
            return _as_difference(row)
        row = self._comparisons.first({self._name_column: reference, "reference": name, **where})
        if row is None:
            return None
        negated = {"difference": -row["difference"], "ci_low": -row["ci_high"], "ci_high": -row["ci_low"]}
        return _as_difference(row | negated)


def _as_difference(row: Mapping[str, Any]) -> Difference:
    return Difference(
        difference=row["difference"],
        ci_low=row["ci_low"],
        ci_high=row["ci_high"],
        p_value=row.get("p_value", math.nan),
        verdict=Verdict.of(row["ci_low"], row["ci_high"], row.get("metric")),
    )


class _RowFinder:
    """Finds rows by their cells. A sweep makes thousands of lookups, so each set of columns is indexed once."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self._positions: dict[tuple[str, ...], dict[tuple[str, ...], Any]] = {}

    def first(self, key: Mapping[str, str]) -> dict[str, Any] | None:
        """The first row that has `key`'s value in each of its two or more columns, or None."""
        if self.table.empty:
            return None
        columns = tuple(key)
        if columns not in self._positions:
            self._positions[columns] = self.table.groupby(list(columns), sort=False).indices
        positions = self._positions[columns].get(tuple(key.values()))
        if positions is None:
            return None
        return self.table.iloc[positions[0]].to_dict()
