"""Estimates as the run folder has them: with words for codes, and without what rests on too few patients.

Cells are hidden here, last of all, so the minimum cell size changes no number that remains.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from notestat import schema
from notestat.cooccurrence.contrast import contrast
from notestat.cooccurrence.estimates import Estimates
from notestat.cooccurrence.pmi import both_orders
from notestat.disclosure import MinCellSize
from notestat.groups import Groups

_PATIENT_COUNTS = ["n_patients_case", "n_patients_control"]


def vocabulary_table(counts: pd.DataFrame, vocabulary: Sequence[str], min_cell_size: MinCellSize) -> pd.DataFrame:
    """A row a shareable word. `counts` has `n_tokens` and `n_patients` by `word`, perhaps in several groups."""
    totals = counts.groupby("word", as_index=False)[["n_tokens", "n_patients"]].sum()
    rows = min_cell_size.shareable_rows(totals)
    return _with_names(rows, word=vocabulary)[schema.VOCABULARY_COLUMNS]


def pmi_table(
    estimates: Estimates, vocabulary: Sequence[str], groups: Groups, min_cell_size: MinCellSize
) -> pd.DataFrame:
    """A row for each group's shareable pairs, in both orders."""
    rows = both_orders(min_cell_size.shareable_rows(estimates.pairs))
    rows = rows.take(np.lexsort([rows.context, rows.word, rows.group]))
    return _with_names(rows, group=groups.names, word=vocabulary, context=vocabulary)[schema.PMI_COLUMNS]


def contrast_table(
    estimates: Estimates, vocabulary: Sequence[str], groups: Groups, min_cell_size: MinCellSize
) -> pd.DataFrame:
    """Cases against controls in PMI: a row a pair, in one order."""
    [compared] = groups.contrasts()
    n_cases, n_controls = estimates.groups.patients_with_pairs[list(compared)]
    rows = contrast(
        estimates.pairs, keys=["word", "context"], value="pmi", n_patients=(n_cases, n_controls), compared=compared
    )
    rows = _shareable_contrast(rows, "pmi", min_cell_size)
    rows = _with_names(rows, word=vocabulary, context=vocabulary)
    # In alphabetical order, so that a pair can be looked up without knowing the words' ranks.
    is_in_order = rows.word <= rows.context
    first = rows.word.where(is_in_order, rows.context)
    second = rows.context.where(is_in_order, rows.word)
    return rows.assign(word=first, context=second)[schema.CONTRAST_COLUMNS]


def _shareable_contrast(rows: pd.DataFrame, value: str, min_cell_size: MinCellSize) -> pd.DataFrame:
    """The rows that have enough patients in both groups together, with blanks for their small cells."""
    rows = rows[min_cell_size.allows(rows[_PATIENT_COUNTS].sum(axis=1))].copy()

    # One patient's estimate is that patient's own value, and it would tell a count of 1 from a count of 0.
    if not min_cell_size.allows(1):
        rows.loc[rows.n_patients_case == 1, [f"{value}_case", "difference"]] = np.nan
        rows.loc[rows.n_patients_control == 1, [f"{value}_control", "difference"]] = np.nan

    are_counts_shareable = min_cell_size.allows_parts(rows[_PATIENT_COUNTS])
    for name in _PATIENT_COUNTS:
        rows[name] = rows[name].astype("Int64").where(are_counts_shareable)
    return rows


def _with_names(rows: pd.DataFrame, **names_by_column: Sequence[str]) -> pd.DataFrame:
    """`rows` with names in place of the codes in these columns."""
    named_columns = {}
    for column, names in names_by_column.items():
        codes = rows[column].to_numpy(int)
        named_columns[column] = np.array(names, object)[codes]
    return rows.assign(**named_columns).reset_index(drop=True)
