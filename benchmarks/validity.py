"""Do the pairs' intervals cover, and does their test hold its level? Cohorts are drawn from one simulated population.

The truth is the PMI of the population's pooled text. It calls the kernels directly, and needs no Spark.

usage: validity.py [coverage] [level] [power] [confounding] [shift] [--cohorts N] [--seed N]
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from cohorts import PAIR, VOCAB_SIZE, Records, analyse, as_markdown, by_patients, simulated_population, true_values
from scipy import stats
from scipy.special import expit

from notestat.adjustment.propensity import fit_log_propensities, overlap_weights
from notestat.cooccurrence.contrast import MIN_PATIENTS_TO_TEST, contrast_pairs
from notestat.cooccurrence.estimates import Estimates
from notestat.cooccurrence.floors import floored_upper_ends
from notestat.schema import BREAK, CASE, CONTROL, Bools, Floats, Ints

PLANTED = (VOCAB_SIZE, VOCAB_SIZE + 1)
OWN_WORDS = np.arange(VOCAB_SIZE + 2, VOCAB_SIZE + 102)

Rng = np.random.Generator


@dataclass(frozen=True)
class Population:
    records: Records
    has_diabetes: Bools

    def draw(self, size: int, rng: Rng) -> Records:
        return [self.records[k] for k in rng.integers(len(self.records), size=size)]


def coverage(population: Population, n_cohorts: int, rng: Rng) -> pd.DataFrame:
    cohorts = []
    for _ in range(n_cohorts):
        estimates = analyse(population.draw(300, rng), min_patients=11)
        cohorts.append(estimates.pairs.assign(floored=floored_upper_ends(estimates.pairs, estimates.groups)))
    rows = pd.concat(cohorts).merge(true_values(population.records), on=PAIR)

    def normal(se: pd.Series) -> tuple[pd.Series, pd.Series]:
        return rows.pmi - 1.96 * se, rows.pmi + 1.96 * se

    intervals = {
        "`se_naive`, normal": normal(rows.se_naive),
        "`se_cluster`, normal (the paper)": normal(rows.se_cluster),
        "`se_jackknife`, normal": normal(rows.se_jackknife),
        "`se_jackknife`, t": (rows.ci_low, rows.ci_high),
        "the same, with the floor (reported)": (rows.ci_low, rows.floored),
    }
    patients = by_patients(rows.n_patients)
    table = {}
    for name, (low, high) in intervals.items():
        shares = rows.true_pmi.between(low, high).groupby(patients, observed=True).mean()
        table[name] = {**shares.map("{:.1%}".format), "median width": f"{(high - low).median():.2f}"}
    table["intervals counted"] = {**patients.value_counts().map("{:,}".format), "median width": ""}
    return pd.DataFrame(table).T.rename_axis("95% interval")


def compare(cases: Records, controls: Records, weights: Floats | None = None) -> Estimates:
    return analyse(cases, controls, min_patients=MIN_PATIENTS_TO_TEST, weights=weights)


def rows_tested(estimates: Estimates, *, removes_shift: bool = True) -> pd.DataFrame:
    rows = contrast_pairs(estimates, CASE, CONTROL, removes_shift=removes_shift).rows
    return rows.dropna(subset="p_value").set_index(PAIR)


def under_the_null(p_values: list[pd.Series]) -> dict[str, str]:
    """A row of a table, from each cohort's p-values of pairs that do not differ."""
    n_with_discovery = sum(stats.false_discovery_control(p).min() < 0.05 for p in p_values)
    return {
        "P(p < 0.05)": f"{(pd.concat(p_values) < 0.05).mean():.3f}",
        "cohorts with any q < 0.05": f"{n_with_discovery} of {len(p_values)}",
    }


def of_planted_pair(cohorts: list[pd.DataFrame]) -> dict[str, str]:
    rows = pd.concat(cohort.reindex([PLANTED]) for cohort in cohorts)
    return {
        "mean excess": f"{rows.excess.mean():.2f}",
        "p < 0.05": f"{(rows.p_value < 0.05).mean():.0%}",
        "q < 0.05": f"{(rows.q_value < 0.05).mean():.0%}",
    }


def level(population: Population, n_cohorts: int, rng: Rng) -> pd.DataFrame:
    p_values: dict[str, list[pd.Series]] = {}
    for n_cases, n_controls in [(300, 300), (300, 6000)]:
        for _ in range(n_cohorts):
            estimates = compare(population.draw(n_cases, rng), population.draw(n_controls, rng))
            for test, p in three_tests(estimates).items():
                p_values.setdefault(f"{test}; {n_cases:,} and {n_controls:,}", []).append(p)
    return pd.DataFrame({name: under_the_null(p) for name, p in p_values.items()}).T.rename_axis("test; groups")


def three_tests(estimates: Estimates) -> dict[str, pd.Series]:
    """Each test's p-values, on the same rows."""
    rows = rows_tested(estimates)
    case, control = (of_group.set_index(PAIR).loc[rows.index] for _, of_group in estimates.pairs.groupby("group"))
    size = rows.difference.abs()
    v_1 = case.se_jackknife**2
    v_0 = control.se_jackknife**2
    df = (v_1 + v_0) ** 2 / (v_1**2 / case.eff_patients + v_0**2 / control.eff_patients)
    papers_se = np.hypot(case.se_cluster, control.se_cluster)
    return {
        "reported": rows.p_value,
        "jackknife and t, with no floor": pd.Series(2 * stats.t.sf(size / np.sqrt(v_1 + v_0), df)),
        "the paper's SE, normal": pd.Series(2 * stats.norm.sf(size / papers_se)),
    }


def plant(records: Records, together: float, rng: Rng) -> Records:
    """Three patients in ten use two new words, in three notes in ten: side by side, or at the note's two ends."""

    def rewritten(codes: Ints) -> Ints:
        ends = np.flatnonzero(codes == BREAK)
        starts = np.append(0, ends[:-1] + 1)
        is_chosen = rng.random(len(ends)) < 0.3
        second = np.where(rng.random(len(ends)) < together, starts, ends)
        return np.insert(codes, np.append(starts[is_chosen], second[is_chosen]), np.repeat(PLANTED, is_chosen.sum()))

    return [rewritten(codes) if rng.random() < 0.3 else codes for codes in records]


def with_planted_pair(cases: Records, controls: Records, ratio: int, rng: Rng) -> tuple[Records, Records]:
    """The cases put the two new words side by side `ratio` times as often as the controls."""
    return plant(cases, 0.2 * ratio, rng), plant(controls, 0.2, rng)


def power(population: Population, n_cohorts: int, rng: Rng) -> pd.DataFrame:
    table = {}
    for ratio in (1, 2, 3, 4):
        cohorts = []
        for _ in range(n_cohorts):
            groups = with_planted_pair(population.draw(300, rng), population.draw(300, rng), ratio, rng)
            cohorts.append(rows_tested(compare(*groups)))
        table[f"{ratio} times as often"] = of_planted_pair(cohorts)
    return pd.DataFrame(table).T.rename_axis("cases put the two words together")


def confounded(population: Population, rng: Rng) -> tuple[Records, Records, Floats]:
    """Cases, controls and their overlap weights. Age alone sets the label, and goes with diabetes and so the text."""
    patients = rng.integers(len(population.records), size=2000)
    age = rng.normal(55 + 15 * population.has_diabetes[patients], 8)
    group = np.where(rng.random(len(age)) < expit((age - 68) / 6), CASE, CONTROL)
    log_propensities = fit_log_propensities(age[:, None], group)
    assert log_propensities is not None
    weights = overlap_weights(log_propensities, group)
    cases = [population.records[k] for k in patients[group == CASE]]
    controls = [population.records[k] for k in patients[group == CONTROL]]
    return cases, controls, np.append(weights[group == CASE], weights[group == CONTROL])


def confounding(population: Population, n_cohorts: int, rng: Rng) -> pd.DataFrame:
    crude = []
    adjusted = []
    planted = []
    for _ in range(n_cohorts):
        cases, controls, weights = confounded(population, rng)
        crude.append(rows_tested(compare(cases, controls)).p_value)
        adjusted.append(rows_tested(compare(cases, controls, weights)).p_value)
        planted.append(rows_tested(compare(*with_planted_pair(cases, controls, 4, rng), weights)))
    table = {"crude": under_the_null(crude), "adjusted": under_the_null(adjusted) | of_planted_pair(planted)}
    return pd.DataFrame(table).T.fillna("").rename_axis("age sets the label")


def with_own_text(records: Records, rng: Rng) -> Records:
    """Each record with a further note of a quarter of its length, in words that no other group has."""
    return [np.concatenate([codes, rng.choice(OWN_WORDS, len(codes) // 4), [BREAK]]) for codes in records]


def shift(population: Population, n_cohorts: int, rng: Rng) -> pd.DataFrame:
    """The cases' own pairs are in no control and so are not tested: every tested pair is unchanged."""
    kept = []
    removed = []
    planted = []
    for _ in range(n_cohorts):
        cases = population.draw(1000, rng)
        controls = population.draw(1000, rng)
        estimates = compare(with_own_text(cases, rng), controls)
        kept.append(rows_tested(estimates, removes_shift=False).p_value)
        removed.append(rows_tested(estimates).p_value)
        cases, controls = with_planted_pair(cases, controls, 4, rng)
        planted.append(rows_tested(compare(with_own_text(cases, rng), controls)))
    table = {"shift kept": under_the_null(kept), "shift removed": under_the_null(removed) | of_planted_pair(planted)}
    return pd.DataFrame(table).T.fillna("").rename_axis("cases have a quarter more text")


STUDIES: dict[str, Callable[[Population, int, Rng], pd.DataFrame]] = {
    "coverage": coverage,
    "level": level,
    "power": power,
    "confounding": confounding,
    "shift": shift,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", help=f"any of {', '.join(STUDIES)}. By default, all")
    parser.add_argument("--cohorts", type=int, default=40, help="for each row of each table")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    population = Population(*simulated_population(arguments.seed))
    for name in arguments.studies or STUDIES:
        rng = np.random.default_rng([arguments.seed, list(STUDIES).index(name)])
        print(as_markdown(STUDIES[name](population, arguments.cohorts, rng)), flush=True)


if __name__ == "__main__":
    main()
