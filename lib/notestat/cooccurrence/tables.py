"""Estimates as the run folder has them: with words for codes, and without what rests on too few patients.

Cells are hidden here, last of all, so the minimum cell size changes no number that remains.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from notestat import schema
from notestat.cooccurrence.contrast import contrast_pairs
from notestat.cooccurrence.estimates import Estimates
from notestat.cooccurrence.floors import floored_upper_ends
from notestat.cooccurrence.pmi import both_orders
from notestat.disclosure import MinCellSize
from notestat.groups import Groups
from notestat.run_record import CommonShift
from notestat.schema import Floats

_PATIENT_COUNTS = ["n_patients_case", "n_patients_control"]


def vocabulary_table(counts: pd.DataFrame, vocabulary: Sequence[str], min_cell_size: MinCellSize) -> pd.DataFrame:
    """A row a shareable word. `counts` has `n_tokens` and `n_patients` by `word`, perhaps in several groups."""
    totals = counts.groupby("word", as_index=False)[["n_tokens", "n_patients"]].sum()
    rows = min_cell_size.shareable_rows(totals)
    return _with_names(rows, schema.VOCABULARY_COLUMNS, word=vocabulary)


def pmi_table(
    estimates: Estimates, vocabulary: Sequence[str], groups: Groups, min_cell_size: MinCellSize, *, counts_copies: bool
) -> pd.DataFrame:
    """A row for each group's shareable pairs, in both orders. Where every copy counts, `ci_high` has a floor."""
    pairs = estimates.pairs
    if counts_copies:
        pairs = pairs.assign(ci_high=floored_upper_ends(pairs, estimates.groups))
    rows = both_orders(pairs, min_cell_size.allows(pairs.n_patients.to_numpy()))
    return _with_names(rows, schema.PMI_COLUMNS, group=groups.names, word=vocabulary, context=vocabulary)


def contrast_table(
    estimates: Estimates, vocabulary: Sequence[str], groups: Groups, min_cell_size: MinCellSize, *, removes_shift: bool
) -> tuple[pd.DataFrame, dict[str, CommonShift]]:
    """A row for each shareable pair of each of `groups.contrasts()`, and the common shifts by the groups' names."""
    word_rates = _shareable_word_rates(estimates.words, len(vocabulary), len(groups), min_cell_size)
    tables = []
    shifts = {}
    for group, reference in groups.contrasts():
        contrast = contrast_pairs(estimates, group, reference, removes_shift=removes_shift)
        rows = _in_alphabetical_order(_shareable_contrast(contrast.rows, min_cell_size), vocabulary)
        rows = rows.assign(
            group=group,
            reference=reference,
            word_rate_case=word_rates[rows.word, group],
            word_rate_control=word_rates[rows.word, reference],
            context_rate_case=word_rates[rows.context, group],
            context_rate_control=word_rates[rows.context, reference],
        )
        tables.append(rows)
        shifts[groups.names[group]] = contrast.shift
    columns = ["group", "reference", *schema.CONTRAST_COLUMNS]
    names = {"group": groups.names, "reference": groups.names, "word": vocabulary, "context": vocabulary}
    return _with_names(pd.concat(tables), columns, **names), shifts


def _shareable_contrast(rows: pd.DataFrame, min_cell_size: MinCellSize) -> pd.DataFrame:
    """The rows that have enough patients in both groups together, with blanks for their small cells."""
    rows = rows[min_cell_size.allows(rows[_PATIENT_COUNTS].sum(axis=1))].copy()
    for side in ("case", "control"):
        n_patients = rows[f"n_patients_{side}"]
        # A rate is a count in disguise, since run.json has the group's ordered pairs.
        rows[f"rate_{side}"] = rows[f"rate_{side}"].where(min_cell_size.allows_parts(n_patients.to_frame()))
        # One patient's estimate is that patient's own value, and it would tell a count of 1 from a count of 0.
        if not min_cell_size.allows(1):
            rows.loc[n_patients == 1, [f"pmi_{side}", "difference", "excess"]] = np.nan

    are_counts_shareable = min_cell_size.allows_parts(rows[_PATIENT_COUNTS])
    for name in _PATIENT_COUNTS:
        rows[name] = rows[name].astype("Int64").where(are_counts_shareable)
    return rows


def _shareable_word_rates(words: pd.DataFrame, n_words: int, n_groups: int, min_cell_size: MinCellSize) -> Floats:
    """(words, groups): the rate per 1,000 tokens, or NaN where too few of the group's patients have the word."""
    cells = pd.MultiIndex.from_product([range(n_words), range(n_groups)])
    by_cell = words.assign(rate=1000 * np.exp(words.log_rate)).set_index(["word", "group"])
    by_cell = by_cell[["rate", "n_patients"]].reindex(cells, fill_value=0)
    rates = by_cell.rate.where(min_cell_size.allows_parts(by_cell[["n_patients"]]))
    return rates.to_numpy(float).reshape(n_words, n_groups)


def _in_alphabetical_order(rows: pd.DataFrame, vocabulary: Sequence[str]) -> pd.DataFrame:
    """`rows` with each pair's codes so turned that it can be looked up without knowing the words' ranks."""
    names = np.array(vocabulary, object)
    word = rows.word.to_numpy(int)
    context = rows.context.to_numpy(int)
    is_in_order = names[word] <= names[context]
    return rows.assign(word=np.where(is_in_order, word, context), context=np.where(is_in_order, context, word))


def _with_names(rows: pd.DataFrame, columns: Sequence[str], **names_by_column: Sequence[str]) -> pd.DataFrame:
    """Those `columns` of `rows`, with names in place of the codes in some. The others are not copied."""
    values = {column: rows[column].array for column in columns}
    for column, names in names_by_column.items():
        values[column] = np.array(names, object)[rows[column].to_numpy(int)]
    return pd.DataFrame(values, copy=False)
