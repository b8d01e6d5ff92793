"""Which cells of the tables are shareable. A rate times its denominator is a count, so the two go together."""

from dataclasses import dataclass

import pandas as pd

from notestat.disclosure import MinCellSize
from notestat.rate_models.rows import Unit
from notestat.rate_models.tables import (
    ADJUSTED_RATE,
    ALL,
    CRUDE_RATE,
    DENOMINATORS,
    ESTIMATE,
    NUMERATORS,
    TEST,
    RateTables,
)


@dataclass(frozen=True)
class SmallCells:
    tables: RateTables  # with every cell
    unit: Unit
    min_cell_size: MinCellSize
    any_concept: str | None = None  # the name of the concept that stands for all the others

    def shareable(self) -> RateTables:
        rates = self._with_named_periods()
        has_size = self._are_shown(self.tables.rates, self.tables.rates.n_patients)[rates.index]
        n_patients = self._patients_behind(rates)
        gives_parts_away = self._totals_that_give_parts_away(rates, n_patients)
        if self.unit == "word":  # the rate is the count of mentions
            n_patients = n_patients.mask(gives_parts_away, 1)
        is_shown = has_size & self._are_shown(rates, n_patients)

        shown = rates.copy()
        shown.loc[~has_size, DENOMINATORS] = None
        shown.loc[~is_shown, [*NUMERATORS, *CRUDE_RATE, *ADJUSTED_RATE]] = None
        # In all of a group's periods, since they add up too.
        shown.loc[gives_parts_away.groupby([rates.concept, rates.group]).transform("any"), "n_mentions"] = None
        n_without = rates.n_patients - rates.n_patients_with
        shown.loc[~self.min_cell_size.allows_or_none(n_without), "n_patients_with"] = None

        hidden = pd.MultiIndex.from_frame(rates.loc[~is_shown & (rates.period == ALL), ["concept", "group"]])
        ratios = _blanked(self.tables.ratios, hidden, [*ESTIMATE, *TEST])
        return RateTables(shown.reset_index(drop=True), ratios, _blanked(self.tables.differences, hidden, ESTIMATE))

    def concepts_with_no_total(self) -> set[str]:
        """Those whose counts over all groups together would give a hidden group's away."""
        overall = self.tables.rates[self.tables.rates.period == ALL]
        is_exposed = self._are_exposed(self._patients_behind(overall), overall.concept)
        return set(overall.concept[is_exposed])

    def _with_named_periods(self) -> pd.DataFrame:
        """Even a blank row says that somebody had a note in its period."""
        rates = self.tables.rates
        largest_group = rates.groupby("period").n_patients.transform("max")
        return rates[self.min_cell_size.allows(largest_group)]

    def _patients_behind(self, rates: pd.DataFrame) -> pd.Series:
        """Those with a mention. A share of patients tells of those without one too, who may be fewer."""
        n_with = rates.n_patients_with.astype(int)
        n_without = rates.n_patients.astype(int) - n_with
        return n_with.mask((self.unit == "patient") & (n_without > 0) & (n_without < n_with), n_without)

    def _are_shown(self, rates: pd.DataFrame, n_patients: pd.Series) -> pd.Series:
        """A group's periods add up to its row `all`, so a small one needs others to be hidden beside it."""
        n_patients = n_patients.astype(int)
        is_part = rates.period != ALL
        totals = rates[is_part].groupby(["concept", "group"]).ngroup()
        is_shown = self.min_cell_size.allows(n_patients)
        is_part_shown = self.min_cell_size.allows_beside_total(n_patients[is_part], totals)
        return (is_shown & is_part_shown.reindex(rates.index, fill_value=True)) | (n_patients == 0)

    def _totals_that_give_parts_away(self, rates: pd.DataFrame, n_patients: pd.Series) -> pd.Series:
        """A mask of the rows of "any concept" from which the mentions of a hidden concept would follow."""
        is_total = rates.concept == self.any_concept
        cell = rates.groupby(["group", "period"]).ngroup()
        is_exposed = self._are_exposed(n_patients[~is_total], cell[~is_total])
        return is_total & cell.isin(cell[~is_total][is_exposed])

    def _are_exposed(self, n_patients: pd.Series, totals: pd.Series) -> pd.Series:
        """A mask of the parts of each total whose small parts are too few to hide each other."""
        is_large = self.min_cell_size.allows(n_patients)
        must_be_hidden_too = is_large & ~self.min_cell_size.allows_beside_total(n_patients, totals)
        return must_be_hidden_too.groupby(totals).transform("any")


def _blanked(contrasts: pd.DataFrame, hidden: pd.MultiIndex, columns: list[str]) -> pd.DataFrame:
    """A ratio and one of its rates give the other. So does a p-value, by trying the few counts that are possible."""
    shown = contrasts.copy()
    for side in ("group", "reference"):
        shown.loc[pd.MultiIndex.from_frame(contrasts[["concept", side]]).isin(hidden), columns] = None
    return shown
