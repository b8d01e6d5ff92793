"""Table 1: what the groups are like. Its small cells are hidden as it is made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from notestat.disclosure import MinCellSize, is_short_label
from notestat.groups import Groups
from notestat.rate_models.rows import NO_AUTHOR, covariate_column

OTHER_LEVELS = "(other levels)"
NOTES_A_PATIENT = "Notes a patient"
_NUMBERS = ["n", "value", "sd", "q1", "q3", "smd"]
COLUMNS = ["variable", "level", "statistic", "unit", "group", *_NUMBERS]


class Variable(NamedTuple):
    name: str
    levels: Sequence[str] | None = None  # by their numbers; None for an amount
    are_ids: bool = False  # so that no level may be named


def varies_within_patients(notes: pd.DataFrame, column: str) -> bool:
    by_patient = notes.groupby("patient")[column]
    return bool((by_patient.min() < by_patient.max()).any())


@dataclass(frozen=True)
class TableOne:
    """`notes` are those that are used, and `blanks` those of a group that a blank covariate left out, as in `Rows`."""

    notes: pd.DataFrame
    blanks: pd.DataFrame
    groups: Groups
    min_cell_size: MinCellSize

    def build(self, covariates: Sequence[Variable]) -> pd.DataFrame:
        """A row for each group in each line of the table. A covariate that varies within patients counts notes."""
        lines = list(self._sizes())
        for place, covariate in enumerate(covariates):
            column = covariate_column(place)
            unit = "notes" if varies_within_patients(self.notes, column) else "patients"
            lines += [line.assign(variable=covariate.name, unit=unit) for line in self._lines(covariate, column, unit)]
        table = pd.concat(lines)
        table["group"] = [self.groups.names[group] for group in table.index]
        table = table.reindex(columns=COLUMNS).astype(dict.fromkeys(_NUMBERS, float))
        return table.assign(level=table.level.fillna("").astype(str)).reset_index(drop=True)

    def _sizes(self) -> Iterator[pd.DataFrame]:
        notes = self.notes
        n_notes = notes.groupby(["group", "patient"]).size()
        yield self._line("count", variable="Patients", unit="patients", n=n_notes.groupby("group").size())
        yield self._line("count", variable="Notes", unit="notes", n=n_notes.groupby("group").sum())
        if (notes.author != NO_AUTHOR).any():
            n_authors = notes.author.where(notes.author != NO_AUTHOR).groupby(notes.group).nunique()
            yield self._line("count", variable="Authors", unit="authors", n=n_authors)
        yield self._medians(n_notes.groupby("group"), variable=NOTES_A_PATIENT, unit="patients")
        yield self._medians(notes.groupby("group").n_words, variable="Words a note", unit="notes")

    def _medians(self, by_group: Any, **labels: str) -> pd.DataFrame:
        quartiles = {"value": by_group.median(), "q1": by_group.quantile(0.25), "q3": by_group.quantile(0.75)}
        return self._line("median", **labels, **quartiles, smd=self._smd(by_group.mean(), by_group.var()))

    def _lines(self, covariate: Variable, column: str, unit: str) -> Iterator[pd.DataFrame]:
        rows = _as_units(self.notes, unit)[["group", "patient", column]].rename(columns={column: "value"})
        if covariate.levels is None:
            yield self._mean(rows)
        else:
            yield from self._shares(rows, covariate)

        blank = _as_units(self.blanks[self.blanks[column].isna()], unit)
        if len(blank):
            n_patients = self._filled(blank.groupby("group").patient.nunique())
            n_blank = self._filled(blank.groupby("group").size())
            yield self._line("blank", n=n_blank.where(self._are_shown(n_patients)))

    def _mean(self, rows: pd.DataFrame) -> pd.DataFrame:
        by_group = rows.groupby("group").value
        is_shown = rows.drop_duplicates().groupby("group").value.apply(self.min_cell_size.allows_mean)
        means = by_group.mean().where(is_shown)
        variances = by_group.var().where(is_shown)
        return self._line("mean", value=means, sd=np.sqrt(variances), smd=self._smd(means, variances))

    def _shares(self, rows: pd.DataFrame, covariate: Variable) -> Iterator[pd.DataFrame]:
        """A level is named only if enough patients have it. Each group's levels add up to a total that is shown."""
        n_patients = rows.groupby("value").patient.nunique()
        names = pd.Series(covariate.levels, dtype=object).iloc[n_patients.index.astype(int)].set_axis(n_patients.index)
        is_named = self.min_cell_size.allows(n_patients) & names.map(is_short_label) & (not covariate.are_ids)
        lines = [*names[is_named], *([] if is_named.all() else [OTHER_LEVELS])]
        line_of_level = (is_named.cumsum() - 1).where(is_named, len(lines) - 1)

        by_cell = rows.groupby([rows.value.map(line_of_level), "group"]).patient
        is_shown = by_cell.nunique().unstack(fill_value=0).apply(self._are_shown)
        counts = by_cell.size().unstack(fill_value=0).where(is_shown)
        shares = counts / rows.groupby("group").size()
        for line, level in enumerate(lines):
            share = shares.loc[line]
            smd = self._smd(share, share * (1 - share))
            yield self._line("share", level=level, n=counts.loc[line], value=share, smd=smd)

    def _are_shown(self, n_patients: pd.Series) -> pd.Series:
        return self.min_cell_size.allows_beside_total(n_patients) | (n_patients == 0)

    def _smd(self, means: pd.Series, variances: pd.Series) -> pd.Series:
        """The difference from the reference, over the root of the mean of the two variances."""
        reference = self.groups.reference
        sd = np.sqrt((variances + variances[reference]) / 2)
        return ((means - means[reference]) / sd.where(sd > 0)).drop(reference)

    def _filled(self, counts: pd.Series) -> pd.Series:
        return counts.reindex(range(len(self.groups)), fill_value=0)

    def _line(self, statistic: str, **cells: Any) -> pd.DataFrame:
        return pd.DataFrame({"statistic": statistic, **cells}, index=range(len(self.groups)))


def _as_units(notes: pd.DataFrame, unit: str) -> pd.DataFrame:
    return notes if unit == "notes" else notes.drop_duplicates(["group", "patient"])
