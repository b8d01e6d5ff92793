"""Metrics that keep their bootstrap draws. Any two models that were evaluated on one test set can then be compared."""

import hashlib
from collections.abc import Iterable
from itertools import permutations

import numpy as np
import pandas as pd

from notestat.metrics.correlation import METRICS as CORRELATIONS
from notestat.metrics.correlation import percentile_interval
from notestat.schema import Floats

# The draws depend on the test set alone, so that runs with different seeds stay paired.
DRAWS_SEED = 0
_RESAMPLE_COLUMNS = ["model", "metric", "value", "draws", "n"]
_DIFFERENCE_COLUMNS = ["model", "reference", "metric", "difference", "ci_low", "ci_high", "n"]


def as_rows(model: str, metrics: dict[str, Floats], n: int) -> pd.DataFrame:
    """A model's rows of resamples.parquet. Each array in `metrics` is the metric's value, and then its draws."""
    rows = []
    for metric, values in metrics.items():
        draws = values[1:].astype(np.float32)
        rows.append((model, metric, values[0], draws, n))
    return pd.DataFrame(rows, columns=_RESAMPLE_COLUMNS)


def with_intervals(rows: pd.DataFrame) -> pd.DataFrame:
    """`rows` with `ci_low` and `ci_high` in place of their `draws`."""
    intervals = [percentile_interval(draws) for draws in rows.draws]
    bounds = pd.DataFrame(intervals, index=rows.index, columns=["ci_low", "ci_high"])
    return rows.drop(columns="draws").join(bounds)


def differences(rows: pd.DataFrame) -> pd.DataFrame:
    """Each model minus each other, in each metric, with the interval of the paired draws."""
    compared = []
    for metric, metric_rows in rows.groupby("metric", sort=False):
        for row, reference in permutations(metric_rows.itertuples(), 2):
            difference = row.value - reference.value
            ci_low, ci_high = percentile_interval(row.draws - reference.draws)
            compared.append((row.model, reference.model, metric, difference, ci_low, ci_high, row.n))
    table = pd.DataFrame(compared, columns=_DIFFERENCE_COLUMNS)
    # One model alone gives no rows, from which the types could be told.
    return table.astype({"difference": float, "ci_low": float, "ci_high": float, "n": int})


def over_seeds(rows: pd.DataFrame) -> pd.DataFrame:
    """The mean of each model's runs. Each draw has an error for the seeds too, by Student's t of the runs' spread."""
    random = np.random.default_rng(DRAWS_SEED)
    means = []
    for (model, metric), runs in rows.groupby(["model", "metric"], sort=False):
        mean_draws = np.stack(list(runs.draws)).mean(axis=0)
        if len(runs) > 1:
            # Resampling so few runs would never reach beyond the best and the worst of them.
            mean_draws = mean_draws + runs.value.sem() * random.standard_t(len(runs) - 1, len(mean_draws))
        lowest = -1 if metric in CORRELATIONS else 0
        value_and_draws = np.append(runs.value.mean(), mean_draws.clip(lowest, 1))
        means.append(as_rows(model, {metric: value_and_draws}, runs.n.iloc[0]))
    return pd.concat(means, ignore_index=True)


def digest_of(parts: Iterable[object]) -> str:
    """A short hash that tells whether two runs had the same test set, and nothing else about it."""
    joined = "\0".join(map(str, parts))
    return hashlib.sha256(joined.encode()).hexdigest()[:16]
