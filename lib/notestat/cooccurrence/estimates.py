"""The second pass over a tile: all its estimates, for each group of patients."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from notestat.cooccurrence.counts import PatientCounts
from notestat.cooccurrence.pmi import PairSums
from notestat.cooccurrence.totals import Totals
from notestat.cooccurrence.words import WordSums


@dataclass(frozen=True)
class Estimates:
    """Each table has a `group` column, and words as their places in the vocabulary."""

    pairs: pd.DataFrame
    words: pd.DataFrame
    groups: pd.DataFrame


def estimate(
    parts: Iterable[PatientCounts], totals: list[Totals], *, min_patients: int = 1, with_words: bool = True
) -> Estimates:
    """`totals` are those of `parts`. Pairs with under `min_patients`, in all groups together, are not estimated.

    They are most of a large vocabulary's pairs, and leaving them out changes no other pair's numbers.
    """
    together = pd.concat(pd.Series(own.pair_patients, own.keys) for own in totals).groupby(level=0).sum()
    pairs = [PairSums(own, together.loc[own.keys].to_numpy() >= min_patients) for own in totals]
    words = [WordSums(own) for own in totals]
    for part in parts:
        for group in range(len(totals)):
            counts = part.of_group(group)
            pairs[group].add(counts)
            if with_words:
                words[group].add(counts)
    return Estimates(
        _by_group(sums.estimates() for sums in pairs),
        _by_group(sums.estimates() for sums in words),
        _by_group(map(_summary, totals)),
    )


def _summary(totals: Totals) -> pd.DataFrame:
    row = {
        "patients_with_pairs": totals.patients_with_pairs,
        "patients_with_tokens": totals.patients_with_tokens,
        "n_pairs": totals.T,
        "distinct_pairs": len(totals.keys),
    }
    return pd.DataFrame([row])


def _by_group(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([table.assign(group=group) for group, table in enumerate(tables)], ignore_index=True)
