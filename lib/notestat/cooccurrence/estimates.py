"""The second pass over a block of the pair matrix: all its estimates, for each group of patients."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from notestat.cooccurrence.counts import PatientCounts
from notestat.cooccurrence.floors import start_of_bin
from notestat.cooccurrence.pmi import PairSums
from notestat.cooccurrence.totals import Totals
from notestat.cooccurrence.words import WordSums
from notestat.disclosure import MinCellSize
from notestat.schema import Bools


@dataclass(frozen=True)
class Estimates:
    """Each table has a `group` column, and words as their places in the vocabulary."""

    pairs: pd.DataFrame
    words: pd.DataFrame
    groups: pd.DataFrame


def estimate(
    parts: Iterable[PatientCounts], totals: list[Totals], *, min_patients: int = 1, is_column: Bools | None = None
) -> Estimates:
    """The estimates from `parts`, whose `totals` are by group.

    Pairs with under `min_patients`, in all groups together, are not estimated. They are most of a large vocabulary's
    pairs, and leaving them out changes no other pair's numbers. The few that share a bin of `floors.py` with a
    pair of `min_patients` are estimated even so.

    For a block between two shards, `is_column` marks the words of one. Such a block gives no estimates of words.
    """
    with_words = is_column is None
    if is_column is None:
        is_column = np.zeros(len(totals[0].A), bool)
    chosen_pairs = _pairs_to_estimate(totals, MinCellSize(start_of_bin(min_patients)))
    pair_sums = [PairSums(*of_group, is_column) for of_group in zip(totals, chosen_pairs, strict=True)]
    word_sums = [WordSums(group_totals) for group_totals in totals]
    for part in parts:
        for group in range(len(totals)):
            counts = part.of_group(group)
            pair_sums[group].add(counts)
            if with_words:
                word_sums[group].add(counts)
    return Estimates(
        pairs=_stack_groups(sums.estimates() for sums in pair_sums),
        words=_stack_groups(sums.estimates() for sums in word_sums),
        groups=_stack_groups(_summary(group_totals) for group_totals in totals),
    )


def _pairs_to_estimate(totals: list[Totals], min_cell_size: MinCellSize) -> list[Bools]:
    """For each group, a mask of its pairs that have enough patients in all groups together."""
    if len(totals) == 1:
        return [min_cell_size.allows(totals[0].pair_patients)]
    by_group = [pd.Series(group_totals.pair_patients, group_totals.keys) for group_totals in totals]
    in_all_groups = pd.concat(by_group).groupby(level=0).sum()
    return [min_cell_size.allows(in_all_groups.loc[group_totals.keys].to_numpy()) for group_totals in totals]


def _summary(totals: Totals) -> pd.DataFrame:
    row = {
        "patients_with_pairs": totals.patients_with_pairs,
        "patients_with_tokens": totals.patients_with_tokens,
        "effective_patients": totals.effective_patients,
        "n_pairs": totals.ordered_pairs,
        "T": totals.T,
        "distinct_pairs": len(totals.keys),
    }
    return pd.DataFrame([row])


def _stack_groups(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([table.assign(group=group) for group, table in enumerate(tables)], ignore_index=True)
