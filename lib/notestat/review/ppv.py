"""The share of yes among the reviewed mentions. Among the affirmed it is the PPV, and elsewhere it counts those lost.

`cells` have `concept`, `assertion`, `group` and `n_mentions`, of all the mentions. `items` are the sample, with the
first three of those, and `patient_id`, `answer` and `is_disputed`.
"""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from notestat.metrics.intervals import clopper_pearson
from notestat.review.sample import AFFIRMED, STRATUM

ALL = "(all)"  # in the place of a concept or a group
NOT_AFFIRMED = "not affirmed"  # in the place of an assertion
KEYS = [*STRATUM, "group"]
OF_ANSWERS = ["n_yes", "n_disputed", "share_yes", "ci_low", "ci_high", "n_lost", "lost_ci_low", "lost_ci_high"]
COLUMNS = [*KEYS, "n_mentions", "n_represented", "n_answers", "n_blank", *OF_ANSWERS]


@dataclass(frozen=True, eq=False)
class Answered:
    """Some strata, with their sample."""

    cells: pd.DataFrame
    items: pd.DataFrame

    def affirmed(self) -> Self:
        return self.within(self.cells[self.cells.assertion == AFFIRMED])

    def not_affirmed(self) -> Self:
        return self.within(self.cells[self.cells.assertion != AFFIRMED])

    def within(self, strata: pd.DataFrame) -> Self:
        """The part in these strata."""
        chosen = strata[STRATUM].drop_duplicates()
        return type(self)(self.cells.merge(chosen), self.items.merge(chosen))

    def shares(self, *by: str) -> pd.DataFrame:
        """A row for each value of the `KEYS` that are named. The strata within a row are weighted by their mentions.

        With W = N_h / N, the share is sum(W p_h), and its interval is that of a sample of 1 / sum(W^2 / n_h).
        Only strata that have an answer take part, and `n_represented` is their N.
        """
        parts = self._parts(KEYS if "group" in by else STRATUM)
        n_represented = parts.n_mentions.where(parts.n_answers > 0, 0)
        parts = parts.assign(
            n_represented=n_represented,
            n_true=n_represented * parts.n_yes / parts.n_answers,
            spread=n_represented.astype(float) ** 2 / parts.n_answers,
        )
        pooled_assertions = parts.assertion.where(parts.assertion == AFFIRMED, NOT_AFFIRMED)
        pooled = {"concept": ALL, "assertion": pooled_assertions, "group": ALL}
        parts = parts.assign(**{key: label for key, label in pooled.items() if key not in by})
        return _with_shares(parts.groupby(KEYS, sort=False).sum().reset_index())

    def _parts(self, keys: list[str]) -> pd.DataFrame:
        counted = self.items.assign(is_blank=self.items.answer.isna()).groupby(keys)
        counts = counted.agg(
            n_answers=("answer", "count"),
            n_blank=("is_blank", "sum"),
            n_yes=("answer", "sum"),
            n_disputed=("is_disputed", "sum"),
        )
        sizes = self.cells.groupby(keys, sort=False).n_mentions.sum()
        return counts.reindex(sizes.index, fill_value=0).assign(n_mentions=sizes).reset_index()


def ppv_table(answered: Answered) -> pd.DataFrame:
    """Every row, with nothing hidden."""
    affirmed = answered.affirmed()
    others = answered.not_affirmed()
    rows = [affirmed.shares(), others.shares(), answered.shares(*STRATUM), others.shares("concept")]
    if answered.cells.group.nunique() > 1:
        rows += [affirmed.shares("group"), affirmed.shares("concept", "group")]
    return in_order(rows, answered)


def in_order(rows: list[pd.DataFrame], answered: Answered) -> pd.DataFrame:
    """The rows as one table: those of all concepts first, and then each concept's, in the order of the cells."""
    table = pd.concat([part for part in rows if len(part)] or rows[:1], ignore_index=True)
    places = {concept: place for place, concept in enumerate(dict.fromkeys([ALL, *answered.cells.concept]))}
    return table.sort_values("concept", key=lambda concepts: concepts.map(places), kind="stable", ignore_index=True)


def _with_shares(sums: pd.DataFrame) -> pd.DataFrame:
    n_represented = sums.n_represented.where(sums.n_represented > 0).astype(float)
    share = (sums.n_true / n_represented).astype(float).clip(0, 1)
    low, high = clopper_pearson(share, (n_represented**2 / sums.spread).astype(float))
    table = sums.assign(share_yes=share, ci_low=low, ci_high=high)

    n_not_counted = n_represented.where(sums.assertion != AFFIRMED)
    table = table.assign(
        n_lost=n_not_counted * share, lost_ci_low=n_not_counted * low, lost_ci_high=n_not_counted * high
    )
    counts = ["n_mentions", "n_represented", "n_answers", "n_blank", "n_disputed"]
    return table[COLUMNS].astype(dict.fromkeys(counts, "Int64") | {"n_yes": float})
