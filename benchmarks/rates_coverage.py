"""How often the 95% intervals of `rates` cover the truth, in synthetic cohorts. It needs no Spark.

The truth is the population average: what the same model gives in many further cohorts together.

usage: rates_coverage.py [--cohorts N] [--only PATTERN]
"""

import argparse
import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import stats

from notestat.rate_models.adjusted import AdjustedModel
from notestat.rate_models.clusters import find_clusterings
from notestat.rate_models.contrasts import Estimate, Family, Fit, Status
from notestat.rate_models.design import Design
from notestat.rate_models.rows import Rows

UNITS = ("note", "word", "patient")
N_PATIENTS = 600
MEAN_NOTES = 8
COHORTS_FOR_THE_TRUTH = 300
SD_OF_PATIENTS = 0.7  # on the log scale, like the next three
SD_OF_VOLUMES = 0.7
SD_OF_MIXES = 0.7
SD_OF_WORDS = 0.5
SHARE_BY_USUAL_AUTHOR = 0.5


@dataclass(frozen=True)
class Scenario:
    n_in_group: int = 200
    n_authors: int = 40
    sd_of_log_notes: float = 0.7
    sd_of_habits: float = 0.5
    share_of_notes: float = 0.08  # that have a mention, roughly
    ratio: float = 1.5


USUAL = Scenario()
SMALL_AND_UNEVEN = replace(USUAL, n_in_group=30, sd_of_log_notes=1.5)
SCENARIOS = {
    "As described": USUAL,
    "10 authors": replace(USUAL, n_authors=10),
    "A group of 30": replace(USUAL, n_in_group=30),
    "Very uneven (log SD 1.5)": replace(USUAL, sd_of_log_notes=1.5),
    "Those three at once": replace(SMALL_AND_UNEVEN, n_authors=10),
    "Rare: 0.5% of notes": replace(USUAL, share_of_notes=0.005),
    "1% of notes, group of 30": replace(USUAL, share_of_notes=0.01, n_in_group=30),
    "Authors all alike": replace(USUAL, sd_of_habits=0),
    "Alike, group of 30, uneven": replace(SMALL_AND_UNEVEN, sd_of_habits=0),
    "No effect, group of 30, uneven, 2%": replace(SMALL_AND_UNEVEN, ratio=1, share_of_notes=0.02),
}


def draw_notes(scenario: Scenario, rng: np.random.Generator) -> pd.DataFrame:
    """The covariates are an age, which differs between the groups, and a kind of note."""
    group = (np.arange(N_PATIENTS) < scenario.n_in_group).astype(int)
    age = rng.normal(0.4 * group)
    sd = scenario.sd_of_log_notes
    patient = np.repeat(
        np.arange(N_PATIENTS), 1 + rng.poisson((MEAN_NOTES - 1) * rng.lognormal(-(sd**2) / 2, sd, N_PATIENTS))
    )

    volumes = rng.lognormal(0, SD_OF_VOLUMES, scenario.n_authors) * rng.lognormal(
        0, SD_OF_MIXES, (2, scenario.n_authors)
    )
    usual_author = draw_authors(volumes, group, rng)[patient]
    is_usual = rng.random(len(patient)) < SHARE_BY_USUAL_AUTHOR
    author = np.where(is_usual, usual_author, draw_authors(volumes, group[patient], rng))

    kind = rng.integers(2, size=len(patient))
    length = rng.lognormal(-(SD_OF_WORDS**2) / 2, SD_OF_WORDS, len(patient))
    of_patient = np.log(scenario.ratio) * group + 0.3 * age + rng.normal(0, SD_OF_PATIENTS, N_PATIENTS)
    log_rate = of_patient[patient] + rng.normal(0, scenario.sd_of_habits, scenario.n_authors)[author] + 0.4 * kind
    # The effects above raise the mean rate about twofold.
    mentions = rng.poisson(scenario.share_of_notes / 2 * np.exp(log_rate) * length)
    columns = {"patient": patient, "author": author, "group": group[patient], "n_words": np.ceil(300 * length)}
    return pd.DataFrame(columns | {"covariate_0": age[patient], "covariate_1": kind, "mentions": mentions})


def draw_authors(volumes: np.ndarray, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`volumes` are groups x authors."""
    by_group = [rng.choice(len(weights), len(groups), p=weights / weights.sum()) for weights in volumes]
    return np.choose(groups, by_group)


def fit_units(notes: pd.DataFrame, ways: tuple[int, ...]) -> dict[tuple[str, int], Fit]:
    """The adjusted fit for each unit, with one-way or two-way errors."""
    by_note = Rows.of_notes(notes.drop(columns="mentions"), notes[["mentions"]].to_numpy())
    fits = {}
    for unit in UNITS:
        rows = by_note.by_patient() if unit == "patient" else by_note
        design = Design.of(rows, 2, [False] if unit == "patient" else [False, True])
        clusterings = find_clusterings(rows)
        for n_ways in ways:
            model = AdjustedModel(design, rows.sizes(unit), clusterings[: 2 * n_ways - 1], Family(unit))
            fits[unit, n_ways] = model.fit(rows.outcome(0, unit), reference=0)
    return fits


def find_truth(scenario: Scenario, rng: np.random.Generator) -> dict[str, Fit]:
    cohorts = [draw_notes(scenario, rng) for _ in range(COHORTS_FOR_THE_TRUTH)]
    pooled = pd.concat([notes.assign(patient=notes.patient + n * N_PATIENTS) for n, notes in enumerate(cohorts)])
    return {unit: fit for (unit, _), fit in fit_units(pooled, ways=(1,)).items()}


def covers(estimate: Estimate, truth: Estimate, link=lambda value: value) -> bool:
    """Of the group that is not the reference."""
    error = abs(link(estimate.value[1]) - link(truth.value[1]))
    return error <= stats.t.isf(0.025, estimate.df[1]) * estimate.se[1]


def measure(scenario: Scenario, n_cohorts: int, rng: np.random.Generator) -> pd.DataFrame:
    """A row for each fit whose ratio was tested."""
    truth = find_truth(scenario, rng)
    rows = []
    for _ in range(n_cohorts):
        for (unit, n_ways), fit in fit_units(draw_notes(scenario, rng), ways=(1, 2)).items():
            if fit.status[1] == Status.TESTED:
                ratio = covers(fit.log_ratio, truth[unit].log_ratio)
                rate = covers(fit.rate, truth[unit].rate, Family(unit).link)
                rows.append((unit, n_ways, ratio, rate, covers(fit.difference, truth[unit].difference)))
    return pd.DataFrame(rows, columns=["unit", "n_ways", "ratio", "rate", "difference"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=1000)
    parser.add_argument("--only", default="", help="only the rows whose name has this regular expression")
    arguments = parser.parse_args()

    print("Percent covered, as note / word / patient. The error is the largest Monte Carlo SE of a two-way ratio's.\n")
    print("| cohort | ratio, by patient | ratio, two-way | error | rate, two-way | difference, two-way | tested |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for seed, (name, scenario) in enumerate(SCENARIOS.items()):
        if not re.search(arguments.only, name):
            continue
        by_fit = measure(scenario, arguments.cohorts, np.random.default_rng(seed)).groupby(["n_ways", "unit"])
        covered = 100 * by_fit.mean()
        columns = [covered.ratio[1], covered.ratio[2], covered.rate[2], covered["difference"][2]]
        cells = [" / ".join(f"{column[unit]:.1f}" for unit in UNITS) for column in columns]
        cells.insert(2, f"{100 * by_fit.ratio.sem()[2].max():.1f}")
        print(f"| {name} | {' | '.join(cells)} | {by_fit.size().min():,} |", flush=True)


if __name__ == "__main__":
    main()
