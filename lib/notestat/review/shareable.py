"""What may be shared of a review.

A stratum that too few patients have is left out of everything, so that no total gives its size away. A share is hidden
where its answers are about too few patients, and so is whatever it would follow from.
"""

import pandas as pd

from notestat.disclosure import MinCellSize
from notestat.review.ppv import KEYS, OF_ANSWERS, Answered, in_order
from notestat.review.sample import AFFIRMED, STRATUM


def without_rare_strata(answered: Answered, strata: pd.DataFrame, min_cell_size: MinCellSize) -> Answered:
    """`strata` have each one's `n_patients`."""
    return answered.within(min_cell_size.shareable_rows(strata))


def without_small_groups(answered: Answered, min_cell_size: MinCellSize) -> Answered:
    """Without the affirmed mentions of a concept in a group, where their cell has too few `n_patients`."""
    cells = answered.cells
    kept = cells[(cells.assertion != AFFIRMED) | min_cell_size.allows(cells.n_patients)]
    return Answered(kept, answered.items.merge(kept[KEYS]))


def shareable_table(answered: Answered, min_cell_size: MinCellSize) -> pd.DataFrame:
    """As `ppv_table`, for a review `without_rare_strata`."""
    by_stratum = answered.shares(*STRATUM)
    is_small = ~min_cell_size.allows_or_none(_patients_behind(by_stratum, answered, STRATUM))
    small = answered.within(by_stratum[is_small])
    by_stratum[OF_ANSWERS] = by_stratum[OF_ANSWERS].mask(is_small, axis=0)

    # A pooled row takes in hidden strata only if they have enough patients together.
    affirmed = _without(answered.affirmed(), _still_small(small.affirmed(), ["assertion"], min_cell_size))
    small_in_concept = _still_small(small.not_affirmed(), ["concept"], min_cell_size)
    others_by_concept = _without(answered.not_affirmed(), small_in_concept)
    others = answered.not_affirmed() if _has_enough(small_in_concept, min_cell_size) else others_by_concept

    rows = [affirmed.shares(), others.shares(), by_stratum, others_by_concept.shares("concept")]
    if answered.cells.group.nunique() > 1:
        rows += _by_group(affirmed, min_cell_size)
    return in_order(rows, answered)


def _by_group(affirmed: Answered, min_cell_size: MinCellSize) -> list[pd.DataFrame]:
    """The groups' rows add up to rows that are shown, both over concepts and over groups."""
    pooled = affirmed.shares("group")
    is_shown = min_cell_size.allows_beside_total(_patients_behind(pooled, affirmed, ["group"]))

    by_concept = affirmed.shares("concept", "group")
    has_enough = min_cell_size.allows(_patients_behind(by_concept, affirmed, KEYS))
    is_whole = has_enough.groupby(by_concept.concept).transform("all") | (min_cell_size.min_patients == 1)
    is_whole = is_whole.astype(bool)
    rest = affirmed.within(by_concept[~is_whole])
    if not min_cell_size.allows_or_none(_patients_behind(pooled, rest, ["group"])).all():
        is_whole[:] = False
    # A group's mentions are the business of the command's own tables, which may have hidden them.
    sizes = ["n_mentions", "n_represented"]
    return [_blanked(pooled[is_shown], sizes), _blanked(by_concept[is_whole], sizes)]


def _patients_behind(rows: pd.DataFrame, answered: Answered, keys: list[str]) -> pd.Series:
    """For each of `rows`, how many patients the answers with its `keys` are about."""
    counts = answered.items.dropna(subset="answer").groupby(keys).patient_id.nunique().rename("n_patients")
    return rows[keys].join(counts, on=keys).n_patients.fillna(0).astype(int)


def _has_enough(answered: Answered, min_cell_size: MinCellSize) -> bool:
    return bool(min_cell_size.allows(answered.items.dropna(subset="answer").patient_id.nunique()))


def _still_small(small: Answered, pooled_by: list[str], min_cell_size: MinCellSize) -> Answered:
    return small.within(small.cells[~min_cell_size.allows(_patients_behind(small.cells, small, pooled_by))])


def _without(answered: Answered, part: Answered) -> Answered:
    is_in_part = pd.MultiIndex.from_frame(answered.cells[STRATUM]).isin(pd.MultiIndex.from_frame(part.cells[STRATUM]))
    return answered.within(answered.cells[~is_in_part])


def _blanked(rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    return rows.assign(**{name: pd.Series(pd.NA, rows.index, "Int64") for name in columns})
