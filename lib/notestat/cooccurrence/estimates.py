"""All the estimates of one tile, for each group of patients."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from notestat.cooccurrence.counts import PatientCounts, column
from notestat.cooccurrence.pmi import count_writers, estimate_pairs
from notestat.cooccurrence.words import estimate_words


@dataclass(frozen=True)
class Estimates:
    """Each table has a `group` column, and words as their places in the vocabulary."""

    pairs: pd.DataFrame
    words: pd.DataFrame
    groups: pd.DataFrame


def estimate(
    counts: PatientCounts, *, n_groups: int, n_words: int, fewest_writers: int = 1, with_words: bool = True
) -> Estimates:
    """Pairs with under `fewest_writers`, in all groups together, are counted but not estimated.

    They are most of a large vocabulary's pairs, and leaving them out changes no other pair's numbers.
    """
    groups = [counts.of_group(group) for group in range(n_groups)]
    writers = [count_writers(group) for group in groups]
    together = pd.concat(writers).groupby(level=0).sum()
    pairs = [
        estimate_pairs(group, seen[together.loc[seen.index].to_numpy() >= fewest_writers], n_words=n_words)
        for group, seen in zip(groups, writers, strict=True)
    ]
    totals = [_totals(group, seen) for group, seen in zip(groups, writers, strict=True)]
    words = [estimate_words(group if with_words else replace(group, words=group.words[:0])) for group in groups]
    return Estimates(_by_group(pairs), _by_group(words), _by_group(totals))


def _totals(counts: PatientCounts, writers: pd.Series) -> pd.DataFrame:
    T_k, t_k = column(counts.patients, "n_pairs"), column(counts.patients, "n_tokens")
    totals = {
        "patients_with_pairs": np.count_nonzero(T_k),
        "patients_with_tokens": np.count_nonzero(t_k),
        "n_pairs": T_k.sum(),
        "distinct_pairs": len(writers),
    }
    return pd.DataFrame([totals])


def _by_group(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([table.assign(group=group) for group, table in enumerate(tables)], ignore_index=True)
