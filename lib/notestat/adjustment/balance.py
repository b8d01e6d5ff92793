"""The table of the groups: each covariate in a group and in the reference, before and after weighting.

A standardised difference is the difference of the means over the root of the mean of the two variances. Those are
unweighted both before and after, so that it changes only as the means do.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from notestat.adjustment.terms import count_levels, is_category
from notestat.disclosure import MinCellSize
from notestat.errors import plural
from notestat.groups import Groups
from notestat.prediction.covariates import MISSING
from notestat.schema import BALANCE_COLUMNS, RECORD_LENGTH

OTHER_LEVELS = "(other levels)"

_NOTABLE_SMD = 0.25
_NOTABLE_LENGTH_RATIO = 1.25
_BEYOND_CHANCE = 2.5  # standard errors
_SMD_WITHOUT_OVERLAP = 2.5

Row = dict[str, Any]


@dataclass(frozen=True)
class _Contrast:
    """The two groups that some rows compare."""

    compared: list[int]  # the group and the reference
    min_cell_size: MinCellSize

    def of_number(self, summary: pd.DataFrame) -> Row:
        """`summary` is as `_summarise_number` gives it."""
        both = summary.loc[self.compared]
        row = {"statistic": "mean"}
        if not both.is_shareable.all():
            return row
        return row | _compare(both["mean"], both.weighted_mean, both.variance)

    def of_levels(self, counts: pd.DataFrame, weight_sums: pd.DataFrame) -> Iterator[Row]:
        """A row for each level that is shareable, and one for the others together. Both tables are levels x groups."""
        group, reference = self.compared
        # The reference's come first, so that its pools in two contrasts never differ by a small cell.
        is_pooled = self.min_cell_size.levels_to_pool(counts[reference])
        is_pooled = self.min_cell_size.levels_to_pool(counts[group], already=is_pooled)
        if is_pooled.all():
            yield {"statistic": "share"}
            return
        parts = {level: [level] for level in counts.index[~is_pooled]}
        if is_pooled.any():
            parts[OTHER_LEVELS] = list(counts.index[is_pooled])
        for name, levels in parts.items():
            share = _share(counts[self.compared], levels)
            weighted_share = _share(weight_sums[self.compared], levels)
            yield {"level": name, "statistic": "share"} | _compare(share, weighted_share, share * (1 - share))


def balance_table(
    values: pd.DataFrame,
    group: pd.Series,
    weights: pd.Series | None,
    groups: Groups,
    min_cell_size: MinCellSize,
    adjusted: Collection[str] = (),
) -> pd.DataFrame:
    """A shareable row for each contrast, covariate and level. `values` are as `build_design` takes them."""
    if weights is None:
        weights = pd.Series(np.nan, group.index)
    rows = []
    for name in values:
        for place, row in _rows_of_covariate(values[name], group, weights, groups, min_cell_size):
            rows.append(row | {"place": place, "covariate": name, "is_adjusted": name in adjusted})
    table = pd.DataFrame(rows).sort_values("place", kind="stable", ignore_index=True)
    table["group"] = [groups.names[place] for place in table.place]
    table["reference"] = groups.names[groups.reference]
    table = table.reindex(columns=BALANCE_COLUMNS)
    table["level"] = table.level.astype(object).where(table.level.notna(), None)

    # A record's length is compared as its log, and shown in tokens.
    is_length = table.covariate == RECORD_LENGTH
    means = ["value_case", "value_control", "weighted_case", "weighted_control"]
    table.loc[is_length, means] = np.exp(table.loc[is_length, means])
    table.loc[is_length, "statistic"] = "geometric_mean"
    return table


def imbalance_warnings(balance: pd.DataFrame) -> list[str]:
    """A warning if an adjusted covariate still differs, which can be with more than two groups, or with rare levels."""
    rows = balance[balance.is_adjusted & (balance.smd_after.abs() > _NOTABLE_SMD)]
    if rows.empty:
        return []
    worst = rows.loc[rows.smd_after.abs().idxmax()]
    return [
        f"Even with their weights, the groups differ in {', '.join(map(repr, rows.covariate.unique()))}, by a "
        f"standardised difference of up to {abs(worst.smd_after):.2f}, in the {worst.group} group. Weights are exact "
        "only for two groups. Merge small groups, or give a cohort that has just one group and the reference."
    ]


def length_warnings(balance: pd.DataFrame, sizes: pd.Series) -> list[str]:
    """A warning if the groups' records differ much in length, and no weights mend that. `sizes` are by group's name."""
    rows = balance[(balance.covariate == RECORD_LENGTH) & ~balance.is_adjusted]
    ratio = (rows.weighted_case / rows.weighted_control).fillna(rows.value_case / rows.value_control)
    smd = rows.smd_after.fillna(rows.smd_before).abs()
    se_of_smd = np.sqrt(1 / rows.group.map(sizes) + 1 / rows.reference.map(sizes))
    is_large = np.abs(np.log(ratio)) >= np.log(_NOTABLE_LENGTH_RATIO)
    differs = is_large & (smd >= _NOTABLE_SMD) & (smd >= _BEYOND_CHANCE * se_of_smd)
    if not differs.any():
        return []

    furthest = smd[differs].idxmax()
    n_others = int(differs.sum()) - 1
    more = f", and {plural(n_others, 'other group differs', 'other groups differ')} too" if n_others else ""
    if smd[furthest] < _SMD_WITHOUT_OVERLAP:
        advice = "To compare pairs between records of like length, add --adjust record_length."
    else:
        advice = "The lengths hardly overlap, so adjusting cannot remove that: choose notes of like types and periods."
    return [
        f"The groups differ much in the length of their records. A typical one is {ratio[furthest]:.2f} times as long "
        f"in the {rows.group[furthest]} group as in the {rows.reference[furthest]} group{more}. Longer records can "
        f"hold another kind of text. {advice}"
    ]


def _rows_of_covariate(
    values: pd.Series, group: pd.Series, weights: pd.Series, groups: Groups, min_cell_size: MinCellSize
) -> Iterator[tuple[int, Row]]:
    """Each row, after the group that it compares with the reference."""
    contrasts = {place: _Contrast([place, reference], min_cell_size) for place, reference in groups.contrasts()}
    if is_category(values):
        counts, weight_sums = _summarise_category(values, group, weights)
        for place, contrast in contrasts.items():
            for row in contrast.of_levels(counts, weight_sums):
                yield place, row
        return

    summary = _summarise_number(values, group, weights, min_cell_size)
    is_missing = values.isna()
    if is_missing.any():
        presence = pd.Series("present", values.index).mask(is_missing)
        counts, weight_sums = _summarise_category(presence, group, weights)
    for place, contrast in contrasts.items():
        yield place, contrast.of_number(summary)
        if is_missing.any():
            yield place, next(contrast.of_levels(counts, weight_sums)) | {"level": MISSING}  # it sorts first


def _summarise_category(values: pd.Series, group: pd.Series, weights: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The patients, and the sum of their weights, by level and group."""
    weight_sums = weights.groupby([values.fillna(MISSING), group]).sum().unstack(fill_value=0)
    return count_levels(values, group), weight_sums


def _summarise_number(
    values: pd.Series, group: pd.Series, weights: pd.Series, min_cell_size: MinCellSize
) -> pd.DataFrame:
    """A row a group, about its patients who have a value."""
    by_group = values.groupby(group)
    total_weights = weights[values.notna()].groupby(group).sum()
    columns = {
        "mean": by_group.mean(),
        "variance": by_group.var(),
        "weighted_mean": (values * weights).groupby(group).sum(min_count=1) / total_weights,
        "is_shareable": by_group.apply(min_cell_size.allows_mean),
    }
    return pd.DataFrame(columns)


def _share(totals: pd.DataFrame, levels: list[str]) -> pd.Series:
    """For each column, the share of its total that `levels` have. NaN where there are no weights."""
    return totals.loc[levels].sum() / totals.sum()


def _compare(means: pd.Series, weighted_means: pd.Series, variances: pd.Series) -> Row:
    """The numbers of a row. Each argument has the group's value, and then the reference's."""
    value_case, value_control = means
    weighted_case, weighted_control = weighted_means
    sd = np.sqrt(variances.mean(skipna=False))
    scale = sd if sd > 0 else np.nan
    return {
        "value_case": value_case,
        "value_control": value_control,
        "smd_before": (value_case - value_control) / scale,
        "weighted_case": weighted_case,
        "weighted_control": weighted_control,
        "smd_after": (weighted_case - weighted_control) / scale,
    }
