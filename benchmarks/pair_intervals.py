"""How often the 95% intervals of `similarity` and `match` hold the truth, on synthetic pairs. It needs no Spark.

Each term has a meaning, and its own lean in people's scores. Each predictor has its own error in each term's vector,
and its own lean for each term. The truth is the correlation over 400,000 pairs of terms that are all different.

usage: pair_intervals.py [--repeats N] [--bootstrap]
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from notestat.metrics import resampled
from notestat.metrics.correlation import METRICS, correlations, percentile_interval
from notestat.metrics.pair_jackknife import PairJackknife

DIM = 4
N_FOR_TRUTH = 400_000
SEED_SPREAD = 0.25  # the SD of the log of a trained model's error, from seed to seed

Design = Callable[[np.random.Generator], np.ndarray]  # to the numbers of the pairs' terms, (2, n)


def apart(n_pairs: int) -> Design:
    return lambda _: np.arange(2 * n_pairs).reshape(2, n_pairs)


def among(n_pairs: int, n_terms: int) -> Design:
    """Different pairs, in which some terms are far commoner than others."""
    possible = np.array(list(combinations(range(n_terms), 2))).T
    odds = (1 / np.sqrt(3 + possible)).prod(axis=0)
    return lambda random: possible[:, random.choice(len(odds), n_pairs, replace=False, p=odds / odds.sum())]


def queries(n_queries: int, n_each: int) -> Design:
    n_pairs = n_queries * n_each
    return lambda _: np.array([np.repeat(np.arange(n_queries), n_each), n_queries + np.arange(n_pairs)])


@dataclass(frozen=True)
class Scenario:
    design: Design
    lean: float = 0.2  # the SD of a term's lean. A true cosine's SD is 0.5
    errors: tuple[float, float] = (0.5, 0.7)  # of the two predictors
    likeness: float = 0.5  # the correlation of their errors
    cuts: tuple[float, ...] = ()  # with these, scores and predictions are a few levels

    def sample(self, terms: np.ndarray, errors: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, ...]:
        """People's scores, (n,), and a row of predictions for each of `errors`."""
        n_terms = terms.max() + 1
        meanings = random.normal(size=(n_terms, DIM))
        leans = self.lean * random.normal(size=n_terms)
        scores = cosines(meanings, terms) + leans[terms].sum(axis=0) + 0.15 * random.normal(size=terms.shape[1])
        common = np.sqrt(self.likeness) * random.normal(size=(n_terms, DIM + 1))
        predicted = []
        for error in errors:
            noise = error * (common + np.sqrt(1 - self.likeness) * random.normal(size=common.shape))
            predicted.append(cosines(meanings + noise[:, 1:], terms) + self.lean * noise[terms, 0].sum(axis=0))
        if self.cuts:
            return np.digitize(scores, self.cuts).astype(float), np.round(np.array(predicted) * 3)
        return scores, np.array(predicted)

    def truth(self, errors: np.ndarray, n_pairs: int = N_FOR_TRUTH) -> np.ndarray:
        """(metrics, predictors), by SciPy."""
        random = np.random.default_rng(1)
        scores, predicted = self.sample(apart(n_pairs)(random), errors, random)
        return np.array([[test(scores, row)[0] for row in predicted] for test in (stats.spearmanr, stats.pearsonr)])


SCENARIOS = {
    "5 pairs": Scenario(apart(5)),
    "10 pairs": Scenario(apart(10)),
    "10 pairs, a correlation near 1": Scenario(apart(10), lean=0, errors=(0.1, 0.15)),
    "10 pairs, predictors nearly alike": Scenario(apart(10), errors=(0.5, 0.52), likeness=0.999),
    "30 pairs": Scenario(apart(30)),
    "300 pairs": Scenario(apart(300)),
    "15 pairs, scores of 3 levels": Scenario(apart(15), cuts=(-0.3, 0.4)),
    "60 pairs of 50 terms, scores of 2 levels": Scenario(among(60, 50), cuts=(0.6,)),
    "15 pairs of 12 terms": Scenario(among(15, 12)),
    "all 105 pairs of 15 terms": Scenario(among(105, 15)),
    "300 pairs of 200 terms": Scenario(among(300, 200)),
    "300 pairs of 60 terms": Scenario(among(300, 60)),
    "300 pairs of 60 terms, no leans": Scenario(among(300, 60), lean=0),
    "4 terms with 25 others each": Scenario(queries(4, 25)),
    "20 terms with 10 others each": Scenario(queries(20, 10)),
}


def cosines(vectors: np.ndarray, terms: np.ndarray) -> np.ndarray:
    first, second = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True))[terms]
    return (first * second).sum(axis=1)


def evaluated(scenario: Scenario, errors: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Terms, scores and predictions that have a correlation, as both commands require."""
    while True:
        terms = scenario.design(random)
        scores, predicted = scenario.sample(terms, errors, random)
        if np.ptp(scores) and np.ptp(predicted, axis=1).all():
            return terms.astype(str), scores, predicted


def with_difference(values: np.ndarray) -> np.ndarray:
    """From (metrics, 2, ...) to (metrics, 3, ...): each predictor, and the second minus the first."""
    return np.concatenate([values, values[:, 1:] - values[:, :1]], axis=1)


def percentiles(draws: np.ndarray) -> np.ndarray:
    return np.apply_along_axis(percentile_interval, -1, with_difference(draws))


def holds(intervals: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return (intervals[..., 0] <= truth) & (truth <= intervals[..., 1])


def coverage(scenario: Scenario, n_repeats: int, with_bootstrap: bool) -> dict[str, np.ndarray]:
    """By command, the share that covers, as (metrics, 3)."""
    random = np.random.default_rng(0)
    errors = np.array(scenario.errors)
    truth = with_difference(scenario.truth(errors))
    covered = {"similarity": [], "match": []} | ({"bootstrap": []} if with_bootstrap else {})
    for _ in range(n_repeats):
        terms, scores, predicted = evaluated(scenario, errors, random)
        found = PairJackknife.of(scores, predicted, *terms)
        estimates = [[found.estimate(at, 0), found.estimate(at, 1), found.difference(at, 1, 0)] for at in range(2)]
        covered["similarity"].append(holds(np.array(estimates)[..., 1:], truth))
        covered["match"].append(holds(percentiles(found.draws(resampled.DRAWS_SEED)), truth))
        if with_bootstrap:
            weights = random.multinomial(len(scores), np.full(len(scores), 1 / len(scores)), 500).astype(float)
            covered["bootstrap"].append(holds(percentiles(correlations(scores, predicted, weights)), truth))
    return {name: np.mean(hits, axis=0) for name, hits in covered.items()}


def coverage_over_seeds(scenario: Scenario, n_seeds: int, n_repeats: int) -> np.ndarray:
    """As `coverage`, for a study of two models with some seeds each. The truth is the mean over all seeds."""
    random = np.random.default_rng(0)
    nodes, shares = np.polynomial.hermite_e.hermegauss(7)
    at_nodes = [scenario.truth(np.array(scenario.errors) * np.exp(SEED_SPREAD * node), 100_000) for node in nodes]
    truth = with_difference(np.average(at_nodes, axis=0, weights=shares))
    covered = []
    for _ in range(n_repeats):
        errors = np.repeat(scenario.errors, n_seeds) * np.exp(SEED_SPREAD * random.normal(size=2 * n_seeds))
        terms, scores, predicted = evaluated(scenario, errors, random)
        found = PairJackknife.of(scores, predicted, *terms)
        values = np.concatenate([found.values[..., np.newaxis], found.draws(resampled.DRAWS_SEED)], axis=-1)
        runs = [
            resampled.as_rows(f"model {run // n_seeds}", dict(zip(METRICS, values[:, run], strict=True)), len(scores))
            for run in range(2 * n_seeds)
        ]
        means = resampled.over_seeds(pd.concat(runs, ignore_index=True))
        draws = np.stack(list(means.draws)).reshape(2, len(METRICS), -1).swapaxes(0, 1)
        covered.append(holds(percentiles(draws), truth))
    return np.mean(covered, axis=0)


def cells(shares: np.ndarray) -> str:
    """The lowest coverage among the correlations, and among the differences."""
    return f"{100 * shares[:, :2].min():.1f} | {100 * shares[:, 2].min():.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1000)
    parser.add_argument("--bootstrap", action="store_true", help="Add a bootstrap that takes pairs as independent.")
    arguments = parser.parse_args()

    methods = ["similarity", "match", *(["bootstrap"] if arguments.bootstrap else [])]
    print("| pairs |", *(f"{method} | its differences |" for method in methods))
    print("| --- " * (1 + 2 * len(methods)) + "|")
    for name, scenario in SCENARIOS.items():
        shares = coverage(scenario, arguments.repeats, arguments.bootstrap)
        print(f"| {name} |", *(f"{cells(shares[method])} |" for method in methods), flush=True)

    print("\n| pairs | seeds | means | their differences |\n| --- | --- | --- | --- |")
    for name, n_seeds in [("30 pairs", 3), ("300 pairs", 2), ("300 pairs", 3), ("300 pairs", 5)]:
        shares = coverage_over_seeds(SCENARIOS[name], n_seeds, arguments.repeats)
        print(f"| {name} | {n_seeds} | {cells(shares)} |", flush=True)


if __name__ == "__main__":
    main()
