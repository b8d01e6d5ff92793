"""Estimates as the run folder has them: with words for codes, and without what too few patients wrote.

Rows are hidden here, last of all, so `min_patients` changes no number in those that remain.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from notestat import schema
from notestat.cooccurrence.contrast import contrast
from notestat.cooccurrence.estimates import Estimates
from notestat.cooccurrence.pmi import both_orders


def vocabulary_table(counts: pd.DataFrame, vocabulary: Sequence[str], min_patients: int) -> pd.DataFrame:
    """`counts` has `n_tokens` and `n_patients` by `word`, perhaps in several groups."""
    totals = counts.groupby("word", as_index=False)[["n_tokens", "n_patients"]].sum()
    return _named(totals[totals.n_patients >= min_patients], word=vocabulary)[schema.VOCABULARY_COLUMNS]


def pmi_table(found: Estimates, vocabulary: Sequence[str], groups: Sequence[str], min_patients: int) -> pd.DataFrame:
    rows = both_orders(found.pairs[found.pairs.n_patients >= min_patients])
    rows = rows.take(np.lexsort([rows.context, rows.word, rows.group]))
    return _named(rows, group=groups, word=vocabulary, context=vocabulary)[schema.PMI_COLUMNS]


def contrast_table(found: Estimates, vocabulary: Sequence[str], min_patients: int) -> pd.DataFrame:
    K_1, K_0 = found.groups.patients_with_pairs
    rows = contrast(found.pairs, keys=["word", "context"], value="pmi", n_patients=(K_1, K_0))
    rows = _named(_bounded(rows, min_patients), word=vocabulary, context=vocabulary)
    in_order = rows.word <= rows.context  # so that a pair can be looked up without knowing the words' ranks
    rows = rows.assign(word=rows.word.where(in_order, rows.context), context=rows.context.where(in_order, rows.word))
    return rows[schema.CONTRAST_COLUMNS]


def word_contrast_table(found: Estimates, vocabulary: Sequence[str], min_patients: int) -> pd.DataFrame:
    K_1, K_0 = found.groups.patients_with_tokens
    rows = contrast(found.words, keys=["word"], value="log_rate", n_patients=(K_1, K_0))
    rows = _named(_bounded(rows, min_patients), word=vocabulary).rename(columns={"difference": "log_rate_ratio"})
    return rows[schema.WORD_CONTRAST_COLUMNS]


def _bounded(rows: pd.DataFrame, min_patients: int) -> pd.DataFrame:
    rows = rows[rows.n_patients_case + rows.n_patients_control >= min_patients]
    names = ["n_patients_case", "n_patients_control"]
    return rows.assign(**{name: rows[name].astype("Int64").where(rows[name] >= min_patients) for name in names})


def _named(rows: pd.DataFrame, **names: Sequence[str]) -> pd.DataFrame:
    columns = {column: np.array(values, object)[rows[column].to_numpy(int)] for column, values in names.items()}
    return rows.assign(**columns).reset_index(drop=True)
