"""All the fits of some concepts, as one table of estimates. Concepts are independent, so any may be done apart."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from notestat.rate_models.adjusted import AdjustedModel
from notestat.rate_models.clusters import find_clusterings
from notestat.rate_models.contrasts import Estimate, Family, Fit
from notestat.rate_models.crude import CrudeModel
from notestat.rate_models.design import Design
from notestat.rate_models.rows import Rows, Unit, dense_column
from notestat.schema import Ints

ALL_PERIODS = -1

_Columns = dict[str, Any]


@dataclass(frozen=True)
class Model:
    unit: Unit
    n_groups: int
    reference: int
    are_categories: tuple[bool, ...] = ()  # by covariate
    by_period: bool = False


def estimate(rows: Rows, model: Model) -> pd.DataFrame:
    """A row for each `concept`, `period`, `group` and value of `adjusted`, with the counts, and the columns of a `Fit`.

    A rate is per note, patient or word. Every group must have a row.
    """
    return pd.concat(map(pd.DataFrame, _parts(rows, model)), ignore_index=True)


def _parts(rows: Rows, model: Model) -> Iterator[_Columns]:
    concepts = range(rows.mentions.shape[1])
    overall = _Cells(rows.by_patient() if model.unit == "patient" else rows, model, by_period=False)
    adjusted = None
    if model.are_categories:
        design = Design.of(overall.rows, model.n_groups, model.are_categories)
        adjusted = AdjustedModel(design, overall.size, overall.clusterings, Family(model.unit))
    for concept in concepts:
        outcome = overall.rows.outcome(concept, model.unit)
        counts = overall.counts(concept)
        yield counts | {"adjusted": False} | _of_fit(overall.crude.fit(outcome, model.reference))
        if adjusted:
            yield counts | {"adjusted": True} | _of_fit(adjusted.fit(outcome, model.reference))

    if model.by_period:
        periods = _Cells(rows.by_patient("period") if model.unit == "patient" else rows, model, by_period=True)
        for concept in concepts:
            rates = periods.crude.rates(periods.rows.outcome(concept, model.unit))
            yield periods.counts(concept) | {"adjusted": False} | _of_estimate("rate", rates)


class _Cells:
    """The rows of a fit, cut into the groups or into the groups in each period."""

    def __init__(self, rows: Rows, model: Model, *, by_period: bool) -> None:
        self.rows = rows
        self.size = rows.sizes(model.unit)
        self.clusterings = find_clusterings(rows)
        period = rows.column("period").astype(np.int64) if by_period else ALL_PERIODS
        keys, self._cell = np.unique(period * model.n_groups + rows.column("group"), return_inverse=True)
        self.crude = CrudeModel(self._cell, self.size, self.clusterings, Family(model.unit))
        periods, groups = np.divmod(keys, model.n_groups)
        self._denominators = {
            "period": periods,
            "group": groups,
            "n_patients": self.crude.patients.count_clusters(self.size),
            "n_notes": self._total(rows.column("n_notes")),
            "n_words": self._total(rows.column("n_words")),
            "eff_patients": self.crude.eff_patients(),
        }

    def counts(self, concept: int) -> _Columns:
        mentions = dense_column(self.rows.mentions, concept)
        return self._denominators | {
            "concept": concept,
            "n_mentions": self._total(mentions),
            "n_patients_with": self.crude.patients.count_clusters(mentions),
        }

    def _total(self, of_row: Any) -> Ints:
        return np.bincount(self._cell, of_row).astype(np.int64)


def _of_fit(fit: Fit) -> _Columns:
    return {
        **_of_estimate("rate", fit.rate),
        **_of_estimate("log_ratio", fit.log_ratio),
        **_of_estimate("difference", fit.difference),
        "status": [each.value for each in fit.status],
    }


def _of_estimate(name: str, of_groups: Estimate) -> _Columns:
    return {name: of_groups.value, f"{name}_se": of_groups.se, f"{name}_df": of_groups.df}
