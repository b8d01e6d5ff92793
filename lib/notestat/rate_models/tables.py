"""From estimates to the tables that a user gets: names, intervals, p and q."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from notestat.rate_models.contrasts import Family, Status
from notestat.rate_models.estimates import ALL_PERIODS, Model

ALL = "all"
WORDS_A_RATE = 1000

DENOMINATORS = ["n_patients", "n_notes", "n_words"]
NUMERATORS = ["n_mentions", "n_patients_with"]
CRUDE_RATE = ["rate", "ci_low", "ci_high"]
ADJUSTED_RATE = [f"adjusted_{name}" for name in CRUDE_RATE]
ESTIMATE = ["estimate", "se", "df", "ci_low", "ci_high"]
TEST = ["p_value", "q_value"]
_CONTRAST = ["concept", "group", "reference", "adjusted", "measure", "status"]

_TAIL = 0.025
_MIN_SE = 1e-10  # on the scale of the link. Any less is rounding


class Names(NamedTuple):
    """What the numbers in the estimates stand for."""

    concepts: Sequence[str]
    groups: Sequence[str]
    periods: Mapping[int, str]


class RateTables(NamedTuple):
    rates: pd.DataFrame
    ratios: pd.DataFrame
    differences: pd.DataFrame


def build_tables(estimates: pd.DataFrame, model: Model, names: Names) -> RateTables:
    """The tables with every cell, however small. `estimates` are as `estimate` gives them, for all the concepts."""
    estimates = estimates.sort_values(["concept", "period", "adjusted", "group"], ignore_index=True)
    is_contrast = (estimates.period == ALL_PERIODS) & (estimates.group != model.reference)
    estimates = estimates.assign(
        concept=estimates.concept.map(dict(enumerate(names.concepts))),
        group=estimates.group.map(dict(enumerate(names.groups))),
        period=estimates.period.map({**names.periods, ALL_PERIODS: ALL}),
        reference=names.groups[model.reference],
        status=estimates.status.mask(estimates.log_ratio_se < _MIN_SE, Status.NO_VARIANCE.value),
    )
    contrasts = estimates[is_contrast].reset_index(drop=True)
    family = Family(model.unit)
    return RateTables(_rates(estimates, family), _ratios(contrasts, family), _differences(contrasts, family))


def _margin(se: pd.Series, df: pd.Series) -> pd.Series:
    return se * stats.t.isf(_TAIL, df)


def _rates(estimates: pd.DataFrame, family: Family) -> pd.DataFrame:
    rate = estimates.rate
    margin = _margin(estimates.rate_se.where(estimates.rate_se >= _MIN_SE), estimates.rate_df)
    with np.errstate(invalid="ignore"):
        low, high = (pd.Series(family.rate(family.link(rate) + sign * margin)) for sign in (-1, 1))

    # With no mention, or one in every row: the exact interval for that many independent patients.
    chance = _TAIL ** (1 / estimates.eff_patients)
    is_empty = ~estimates.adjusted & (rate == 0)
    is_full = ~estimates.adjusted & (rate == 1) & (not family.is_poisson)
    low = low.mask(is_empty, 0).mask(is_full, chance)
    high = high.mask(is_empty, np.nan if family.is_poisson else 1 - chance).mask(is_full, 1)

    scale = WORDS_A_RATE if family.is_poisson else 1
    estimates = estimates.assign(rate=scale * rate, ci_low=scale * low, ci_high=scale * high)
    keys = ["concept", "group", "period"]
    crude = estimates.loc[~estimates.adjusted, [*keys, *DENOMINATORS, *NUMERATORS, *CRUDE_RATE]]
    adjusted = estimates.loc[estimates.adjusted, [*keys, *CRUDE_RATE]].set_axis([*keys, *ADJUSTED_RATE], axis=1)
    return crude.merge(adjusted, on=keys, how="left").astype(dict.fromkeys([*DENOMINATORS, *NUMERATORS], "Int64"))


def _ratios(contrasts: pd.DataFrame, family: Family) -> pd.DataFrame:
    is_tested = contrasts.status == Status.TESTED
    se = contrasts.log_ratio_se.where(is_tested)
    df = contrasts.log_ratio_df.where(is_tested)
    with np.errstate(over="ignore"):
        table = contrasts.assign(
            measure="rate_ratio" if family.is_poisson else "odds_ratio",
            estimate=np.exp(contrasts.log_ratio),
            se=se,
            df=df,
            ci_low=np.exp(contrasts.log_ratio - _margin(se, df)),
            ci_high=np.exp(contrasts.log_ratio + _margin(se, df)),
            p_value=2 * stats.t.sf(contrasts.log_ratio.abs() / se, df),
            q_value=np.nan,
        )
    for _, tested in table[is_tested].groupby("adjusted"):
        table.loc[tested.index, "q_value"] = stats.false_discovery_control(tested.p_value)
    return table[[*_CONTRAST, *ESTIMATE, *TEST]]


def _differences(contrasts: pd.DataFrame, family: Family) -> pd.DataFrame:
    scale = WORDS_A_RATE if family.is_poisson else 1
    difference = scale * contrasts.difference
    has_interval = (contrasts.status == Status.TESTED) & difference.notna()
    se = scale * contrasts.difference_se.where(has_interval)
    df = contrasts.difference_df.where(has_interval)
    table = contrasts.assign(
        measure="rate_difference" if family.is_poisson else "risk_difference",
        estimate=difference,
        se=se,
        df=df,
        ci_low=difference - _margin(se, df),
        ci_high=difference + _margin(se, df),
    )
    return table[[*_CONTRAST, *ESTIMATE]]
