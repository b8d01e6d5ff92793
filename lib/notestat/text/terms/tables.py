"""The tables of counts, with their small cells hidden.

No total over assertions or concepts is given. Each cell of a concept and an assertion is thus a total of its own, and
the other tables divide it: where one part of it is small, enough others are hidden for that part not to follow.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from notestat.disclosure import MinCellSize
from notestat.schema import Bools
from notestat.text.terms.assertion import AFFIRMED, ASSERTIONS
from notestat.text.terms.tallies import COUNTS
from notestat.text.terms.term_list import TermList

_CELL = ["concept", "assertion"]


@dataclass(frozen=True)
class CountTables:
    """Makes the tables from exact `tallies`, which are by the names of `BREAKDOWNS` and have numbers for names."""

    tallies: Mapping[str, pd.DataFrame]
    terms: TermList
    min_cell_size: MinCellSize

    def concepts(self) -> pd.DataFrame:
        """A row for each concept and assertion."""
        cells = pd.MultiIndex.from_product([range(len(self.terms.concepts())), range(len(ASSERTIONS))], names=_CELL)
        rows = self.tallies["concept"].set_index(_CELL).reindex(cells, fill_value=0)
        historical = self.tallies["historical"]
        is_small = ~self.min_cell_size.allows(historical.n_patients)
        n_historical = historical[historical.historical == 1].set_index(_CELL).n_mentions.reindex(cells, fill_value=0)
        has_small_part = cells.isin(pd.MultiIndex.from_frame(historical.loc[is_small, _CELL]))

        shown = _blanked(rows, self.min_cell_size.allows_or_none(rows.n_patients))
        return self._named(shown.assign(n_historical=n_historical.astype("Int64").mask(has_small_part)).reset_index())

    def by_term(self) -> pd.DataFrame:
        """A row for each term that may be named: with its affirmed mentions, and with any others that it has."""
        rows = self._with_small_parts_hidden(self._term_rows())
        most_patients = np.zeros(len(self.terms), np.int64)
        for tally in (self.tallies["term"], self.tallies["uncounted_term"]):
            np.maximum.at(most_patients, tally.term, tally.n_patients)
        # A rare spelling can have come from a note, by way of `nearest`.
        may_be_named = self.min_cell_size.allows_or_none(most_patients)
        return self._named(rows[may_be_named[rows.term]], term=self._term_texts())

    def exact_by_term(self) -> pd.DataFrame:
        """As `by_term`, with nothing hidden."""
        return self._named(self._term_rows(), term=self._term_texts())

    def by_section(self, names: Sequence[str]) -> pd.DataFrame:
        """A row for each concept, section and assertion whose count is shown. A blank row would say where it is."""
        return self._named(self._with_small_parts_hidden(self.tallies["section"]).dropna(), section=names)

    def by_group(self, names: Sequence[str]) -> pd.DataFrame:
        """A row for each concept and group with its affirmed mentions, and with any others that it has."""
        pairs = pd.MultiIndex.from_product([range(len(self.terms.concepts())), range(len(names))])
        rows = _with_zeros(self.tallies["group"], pairs.to_frame(index=False, name=["concept", "group"]))
        return self._named(self._with_small_parts_hidden(rows), group=names)

    def unmatched(self) -> pd.DataFrame:
        """The terms and excluded phrases that match nowhere, not even in text that is left out."""
        is_matched = np.zeros(len(self.terms), bool)
        is_matched[self.tallies["term"].term] = True
        is_matched[self.tallies["uncounted_term"].term] = True
        return self.terms.table.filter(~is_matched).to_pandas()

    def copied_share(self) -> float | None:
        """The share of the affirmed mentions that are in copied sentences, over the concepts whose count is shown."""
        totals = self.tallies["concept"]
        shown = totals[(totals.assertion == AFFIRMED) & self.min_cell_size.allows(totals.n_patients)]
        parts = self.tallies["is_copy"].merge(shown[_CELL])
        # Each part has at least as many patients as its largest concept has.
        if parts.empty or not self.min_cell_size.allows(parts.groupby("is_copy").n_patients.max()).all():
            return None
        return round(float(parts.n_mentions[parts.is_copy == 1].sum() / parts.n_mentions.sum()), 3)

    def _term_rows(self) -> pd.DataFrame:
        listed = pd.DataFrame({"concept": self.terms.concept_numbers(), "term": np.arange(len(self.terms))})
        return _with_zeros(self.tallies["term"], listed[~self.terms.is_excluded()])

    def _term_texts(self) -> Sequence[str]:
        return self.terms.texts().to_pylist()

    def _with_small_parts_hidden(self, parts: pd.DataFrame) -> pd.DataFrame:
        totals = parts.concept * len(ASSERTIONS) + parts.assertion
        is_shown = self.min_cell_size.allows_beside_total(parts.n_patients, totals) | (parts.n_patients == 0)
        return _blanked(parts, is_shown)

    def _named(self, rows: pd.DataFrame, **names_of_parts: Sequence[str]) -> pd.DataFrame:
        """The rows in the order of the list, with names in the place of numbers."""
        names = {"concept": self.terms.concepts().to_pylist(), **names_of_parts, "assertion": ASSERTIONS}
        rows = rows.sort_values(list(names), ignore_index=True)
        keys = {key: np.array(names[key], object)[rows[key]] for key in names}
        return pd.concat([pd.DataFrame(keys), rows.drop(columns=list(names))], axis=1)


def _with_zeros(tally: pd.DataFrame, parts: pd.DataFrame) -> pd.DataFrame:
    """The tally with an affirmed row for each of `parts`."""
    zeros = parts.assign(assertion=AFFIRMED, **dict.fromkeys(COUNTS, 0))
    return pd.concat([tally, zeros]).drop_duplicates([*parts.columns, "assertion"], ignore_index=True)


def _blanked(rows: pd.DataFrame, is_shown: Bools) -> pd.DataFrame:
    return rows.assign(**{name: rows[name].astype("Int64").where(is_shown) for name in COUNTS})
