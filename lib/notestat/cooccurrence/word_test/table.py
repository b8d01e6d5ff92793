"""The word contrasts as the run folder has them. Cells are hidden last, so that changes no number that remains."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from notestat import schema
from notestat.cooccurrence.contrast import benjamini_hochberg
from notestat.cooccurrence.word_test.comparison import Comparison
from notestat.disclosure import MinCellSize
from notestat.groups import Groups
from notestat.run_record import CommonShift

_PATIENT_COUNTS = ["n_patients_case", "n_patients_control"]


def shift_record(comparison: Comparison, *, removes_shift: bool) -> CommonShift:
    is_removed = removes_shift and comparison.shift is not None
    return CommonShift(value=comparison.shift, removed=is_removed, n_rows=len(comparison.rows))


def word_contrast_table(
    comparisons: Sequence[Comparison],
    words: pd.DataFrame,
    vocabulary: Sequence[str],
    groups: Groups,
    min_cell_size: MinCellSize,
    *,
    removes_shift: bool,
) -> pd.DataFrame:
    """A row for each shareable word of each of `groups.contrasts()`, which `comparisons` follow.

    `words` has `n_patients` by `group` and `word`.
    """
    are_counts_shareable = _are_counts_shareable(words, groups, min_cell_size)
    tables = []
    for (group, reference), comparison in zip(groups.contrasts(), comparisons, strict=True):
        rows = comparison.rows.sort_index()
        removed_shift = (comparison.shift or 0.0) if removes_shift else 0.0
        rows = rows.assign(
            group=groups.names[group],
            reference=groups.names[reference],
            word=np.array(vocabulary, object)[rows.index],
            status="tested",
            excess=rows.log_rate_ratio - removed_shift,
            q_value=benjamini_hochberg(rows.p_value.to_numpy()),
        )
        tables.append(_shareable(rows, are_counts_shareable, min_cell_size))
    return pd.concat(tables, ignore_index=True)[["group", "reference", *schema.WORD_CONTRAST_COLUMNS]]


def _are_counts_shareable(words: pd.DataFrame, groups: Groups, min_cell_size: MinCellSize) -> pd.Series:
    """By word. The vocabulary shows the sum over all groups, so one group's small count hides every group's."""
    by_group = words.pivot(index="word", columns="group", values="n_patients")
    return min_cell_size.allows_parts(by_group.reindex(columns=range(len(groups))).fillna(0))


def _shareable(rows: pd.DataFrame, are_counts_shareable: pd.Series, min_cell_size: MinCellSize) -> pd.DataFrame:
    rows = rows[min_cell_size.allows(rows[_PATIENT_COUNTS].sum(axis=1))].copy()
    for side in ("case", "control"):
        n_patients = rows[[f"n_patients_{side}"]]
        rows[f"rate_{side}"] = rows[f"rate_{side}"].where(min_cell_size.allows_parts(n_patients))
    for name in _PATIENT_COUNTS:
        rows[name] = rows[name].astype("Int64").where(are_counts_shareable.loc[rows.index])
    return rows
