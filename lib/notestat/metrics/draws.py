"""Rubin's Bayesian bootstrap over patients, with the two corrections that rare codes need.

Whole-number weights would drop rare codes from a draw. benchmarks/coding_intervals.py measures the coverage.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from notestat.schema import Bools, Floats, Ints, Singles

N_DRAWS = 1000


def draw_weights(patients: Ints, seed: int, n_draws: int = N_DRAWS) -> Singles:
    """The records' weights, as (records, 1 + draws): ones, and then in each draw a random weight for each patient."""
    n_patients = patients.max() + 1
    patient_weights = np.random.default_rng(seed).standard_exponential((n_patients, n_draws), np.float32)
    return np.column_stack([np.ones(len(patients), np.float32), patient_weights[patients]])


@dataclass(frozen=True)
class Draws:
    """The draws of one model. Its methods return a metric's value, and then its value in each draw."""

    patients: Ints  # of each record
    weights: Singles  # the same for all models, so that their differences are paired
    random: np.random.Generator  # the model's own: two models that both score 0 can still differ

    def of_records(self, wanted: Bools) -> Self:
        return replace(self, patients=self.patients[wanted], weights=self.weights[wanted])

    def mean(self, by_record: Floats) -> Floats:
        return by_record.astype(float) @ self.weights / self.weights.sum(axis=0, dtype=float)

    def mean_share(self, by_record: Floats | Bools, trials_per_record: int = 1) -> Floats:
        return self.share(self.mean(by_record.astype(float)), len(by_record) * trials_per_record)

    def share(self, values: Floats, n_trials: float) -> Floats:
        """The `values` of a share of `n_trials`, with one more trial in each draw, which succeeds half of the time.

        A bootstrap cannot draw an outcome that the sample lacks, so 0 of 50 would have no uncertainty. For a plain
        proportion, the added trial gives the mid-p interval.
        """
        n_draws = len(values) - 1
        n_independent_trials = n_trials * len(np.unique(self.patients)) / len(self.patients)
        weight = self.random.beta(1, max(n_independent_trials, 1), n_draws)
        outcome = self.random.integers(2, size=n_draws)
        return np.append(values[0], (1 - weight) * values[1:] + weight * outcome)

    def macro_mean(self, by_code: Floats, weight_of_cases: Floats) -> Floats:
        """The mean over codes of a share. Both arguments are (codes, 1 + draws).

        Weights do not move the AUC or the recall of a code that has one case. So in a draw a code counts by the mean
        weight of its cases: the spread between rare codes then stands in for the spread within each.
        """
        n_cases = weight_of_cases[:, :1]
        means = np.average(by_code, axis=0, weights=weight_of_cases / n_cases)
        if len(means) > 1:  # a ratio of few weights is biased, and the estimate already has that bias once
            means[1:] = np.clip(means[1:] - means[1:].mean() + means[0], 0, 1)
        return self.share(means, n_trials=len(by_code) * n_cases.min())  # as if the rarest code had the added trial
