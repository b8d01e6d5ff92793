"""The main tables about words and pairs. A run can have millions of pairs, so these hold the leading ones."""

import pandas as pd

from notestat.report.pmi.findings import Contrast, Speller

MAX_CSV_ROWS = 1_000


def leading_rows(ranked: pd.DataFrame, speller: Speller) -> pd.DataFrame:
    """The first rows, each with its word or pair as it is spelt."""
    rows = ranked.head(MAX_CSV_ROWS).copy()
    rows.insert(0, "spelling", speller.names(rows))
    return rows


def leading_contrasts(contrasts: list[Contrast], speller: Speller) -> pd.DataFrame:
    """The leading rows of each comparison, in the page's order."""
    return pd.concat([leading_rows(contrast.ranked, speller) for contrast in contrasts], ignore_index=True)
