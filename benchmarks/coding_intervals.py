"""How often each 95% interval of `code` holds the truth, on synthetic scores. It needs no Spark.

    python benchmarks/coding_intervals.py [--samples 400]

A metric's truth is its value on a very large sample of the same population. A macro mean is over the codes that occur
in the test set, so its truth is the mean of those codes' own true values.
"""

import argparse
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import roc_auc_score

from notestat.coding.evaluation import EvaluationSet, band_edges, bands_of, evaluate
from notestat.coding.scores import Scores
from notestat.disclosure import MinCellSize
from notestat.metrics.correlation import percentile_interval

N_TRAINING_PATIENTS = 1000
N_IN_POPULATION = 40_000
THRESHOLD = -1.0
SKILLS = (1.0, 0.85)  # of two models, whose paired difference has an interval too


@dataclass(frozen=True)
class Scenario:
    n_patients: int
    records_per_patient: int
    n_learnt: int
    n_unseen: int
    separation: float  # between the scores of true and false codes, in standard deviations

    @property
    def prevalence(self):
        """By Zipf's law."""
        return 0.5 / np.arange(1, self.n_learnt + self.n_unseen + 1)

    def draw(self, n_patients, random, n_draws):
        """A test set, and each model's scores. A patient's records share their codes and most of their noise."""
        truth = random.random((n_patients, len(self.prevalence))) < self.prevalence
        truth = truth[truth.any(axis=1)]
        patients = np.arange(len(truth)).repeat(self.records_per_patient)
        learnt = truth[patients, : self.n_learnt]
        shared_noise = random.normal(size=(len(truth), self.n_learnt))[patients]
        prior = np.log(self.prevalence[: self.n_learnt])
        separation = self.separation * np.resize([1.0, 0.7, 1.3], self.n_learnt)
        scores = []
        for skill in SKILLS:
            signal = skill * separation
            noise = 0.8 * shared_noise + 0.6 * random.normal(size=learnt.shape)
            scores.append(Scores.of_learnt((prior + signal * (noise + signal * (learnt - 0.5))).astype(np.float32)))
        n_training = pd.Series(N_TRAINING_PATIENTS * self.prevalence[: self.n_learnt])
        ids = pd.DataFrame({"patient_id": patients})
        bands = bands_of(n_training, band_edges(MinCellSize()))
        codes = pd.RangeIndex(truth.shape[1])
        return EvaluationSet(ids, codes, self.n_learnt, sparse.csr_array(truth[patients]), bands, n_draws), scores


SCENARIOS = {
    "few codes": Scenario(300, 1, 20, 0, 2.5),
    "rare codes": Scenario(100, 1, 300, 100, 2.5),
    "3 records a patient": Scenario(100, 3, 120, 30, 2.5),
    "weak model": Scenario(100, 1, 200, 50, 1.2),
    "strong model": Scenario(100, 1, 60, 20, 4.5),
}


class Truth:
    """One model's true metrics."""

    def __init__(self, population, scores):
        self.overall = evaluate(population, scores, THRESHOLD, MinCellSize())
        truth = population.truth.toarray()
        assigned = scores.assigned(THRESHOLD, truth.shape[1]).toarray()
        has_learnt = population.has_learnt_code
        self.f1_of_all = f1_by_code(truth, assigned)
        self.f1 = f1_by_code(truth[has_learnt], assigned[has_learnt])
        self.auc = roc_auc_score(population.learnt_truth[has_learnt], scores.learnt[has_learnt], average=None)

    def of(self, metric, test):
        if not metric.startswith("macro"):
            return self.overall[metric][0]
        occurring = np.unique(test.truth.indices)
        learnt = occurring[occurring < test.n_learnt]
        if metric in ("macro_f1", "macro_auc"):
            return (self.f1 if metric == "macro_f1" else self.auc)[learnt].mean()
        band = test.shareable_bands(MinCellSize()).get(metric.removeprefix("macro_f1_"), occurring)
        return self.f1_of_all[np.intersect1d(occurring, band)].mean()


def f1_by_code(truth, assigned):
    return 2 * (truth & assigned).sum(axis=0) / (truth.sum(axis=0) + assigned.sum(axis=0))


def coverage(scenario, n_samples, n_draws=400):
    """By metric, the share of samples whose interval holds the truth: of one model, and of the difference."""
    random = np.random.default_rng(0)
    population, population_scores = scenario.draw(N_IN_POPULATION, random, n_draws=0)
    truths = [Truth(population, scores) for scores in population_scores]
    rows = []
    for _ in range(n_samples):
        test, sample_scores = scenario.draw(scenario.n_patients, random, n_draws)
        first, second = (evaluate(test, scores, THRESHOLD, MinCellSize()) for scores in sample_scores)
        for metric in first:
            true_first, true_second = (truth.of(metric, test) for truth in truths)
            is_covered = holds(first[metric], true_first)
            rows.append((metric, is_covered, holds(first[metric] - second[metric], true_first - true_second)))
    return pd.DataFrame(rows, columns=["metric", "model", "difference"]).groupby("metric", sort=False).mean()


def holds(values, truth):
    low, high = percentile_interval(values[1:])
    return low - 1e-9 <= truth <= high + 1e-9


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=400)
    n_samples = parser.parse_args().samples
    table = pd.concat({name: coverage(scenario, n_samples) for name, scenario in SCENARIOS.items()}, axis=1)
    print(table.to_string(float_format="{:.3f}".format, na_rep=""))
    print(f"\nThe lowest coverage is {table.min().min():.3f}, of {table.count().sum()} intervals.")


if __name__ == "__main__":
    main()
