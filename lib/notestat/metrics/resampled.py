"""Metrics that keep their bootstrap draws. Any two models that were judged on one test set can then be compared."""

import hashlib
from collections.abc import Iterable
from itertools import permutations

import numpy as np
import pandas as pd

from notestat.metrics.correlation import percentile_interval
from notestat.schema import Floats

# The draws depend on the test set alone, so that runs with different seeds stay paired.
DRAWS_SEED = 0
_INTERVAL = ["ci_low", "ci_high"]


def as_rows(model: str, found: dict[str, Floats], n: int) -> pd.DataFrame:
    """Each metric's array is its value, and then its draws."""
    rows = [(model, metric, values[0], values[1:].astype(np.float32), n) for metric, values in found.items()]
    return pd.DataFrame(rows, columns=["model", "metric", "value", "draws", "n"])


def with_intervals(rows: pd.DataFrame) -> pd.DataFrame:
    bounds = pd.DataFrame([percentile_interval(draws) for draws in rows.draws], rows.index, _INTERVAL)
    return rows.drop(columns="draws").join(bounds)


def differences(rows: pd.DataFrame) -> pd.DataFrame:
    """Each model less each other, in each metric."""
    found = [
        (a.model, b.model, metric, a.value - b.value, *percentile_interval(a.draws - b.draws), a.n)
        for metric, own in rows.groupby("metric", sort=False)
        for a, b in permutations(own.itertuples(), 2)
    ]
    table = pd.DataFrame(found, columns=["model", "reference", "metric", "difference", *_INTERVAL, "n"])
    return table.astype(dict.fromkeys(["difference", *_INTERVAL], float) | {"n": int})


def over_seeds(rows: pd.DataFrame) -> pd.DataFrame:
    """The mean of each model's runs. Each draw resamples the runs too, so the intervals allow for the seed."""
    random, means = np.random.default_rng(DRAWS_SEED), []
    for (model, metric), own in rows.groupby(["model", "metric"], sort=False):
        draws = np.stack(list(own.draws))
        chosen = np.take_along_axis(draws, random.integers(len(draws), size=draws.shape), axis=0)
        means.append(as_rows(model, {metric: np.append(own.value.mean(), chosen.mean(axis=0))}, own.n.iloc[0]))
    return pd.concat(means, ignore_index=True)


def digest_of(parts: Iterable[object]) -> str:
    """Tells whether two runs had the same test set, and nothing else about it."""
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:16]
