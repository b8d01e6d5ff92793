"""Do the intervals of a PMI, and of a difference in PMI, cover on long records with copied text? It needs no Spark.

usage: validity_copies.py MTSAMPLES.csv.gz [intervals] [edited] [differences] [--cohorts N] [--seed N]
"""

import argparse
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from cohorts import PAIR, Records, analyse, as_markdown, by_patients, true_values
from copied_records import Chart, Pool, draw_charts, in_random_versions, read_sentences, with_edited_numbers

from notestat.cooccurrence.contrast import MIN_PATIENTS_TO_TEST, contrast_pairs
from notestat.cooccurrence.floors import floored_upper_ends

N_PATIENTS = 300
MOST_NOTES = 415
N_VERSIONS = 8


class Group(NamedTuple):
    n_patients: int
    notes_each: int
    copied: float

    def __str__(self) -> str:
        return f"{self.n_patients}, {self.notes_each}, {self.copied:.0%}"

    def draw(self, pool: Pool, rng: np.random.Generator) -> list[Chart]:
        return draw_charts(*self, pool_size=len(pool.sentences), rng=rng)


def outcomes(rows: pd.DataFrame, ci_high: pd.Series) -> pd.DataFrame:
    """For each pair with 11 or more patients, whether the interval holds the truth, and its width."""
    columns = {
        "patients": by_patients(rows.n_patients),
        "covers": rows.true_pmi.between(rows.ci_low, ci_high),
        "is_too_high": rows.true_pmi < rows.ci_low,
        "width": ci_high - rows.ci_low,
        "prob_covers": (rows.prob - rows.true_prob).abs() <= 1.96 * rows.prob_se,
    }
    return pd.DataFrame(columns)


def one_cohort(every_copy: Records, counted_once: Records, truth: pd.DataFrame) -> pd.DataFrame:
    """The outcomes of the three kinds of interval."""
    estimates = analyse(every_copy, min_patients=11)
    rows = estimates.pairs.assign(floored=floored_upper_ends(estimates.pairs, estimates.groups)).merge(truth, on=PAIR)
    once = analyse(counted_once, min_patients=11).pairs.merge(truth, on=PAIR)
    kinds = {
        "no floor": outcomes(rows, rows.ci_high),
        "reported": outcomes(rows, rows.floored),
        "once": outcomes(once, once.ci_high),
    }
    return pd.concat(kinds, names=["kind"]).reset_index("kind").astype({"kind": "category"})


def summary(cohorts: list[pd.DataFrame]) -> dict[str, str]:
    """A row of the table. A cell has the three groups of pairs' coverage in percent, and then the median width."""
    rows = pd.concat(cohorts, keys=range(len(cohorts)), names=["cohort"]).reset_index("cohort")
    cells = {"cohorts": str(len(cohorts))}
    for kind, of_kind in rows.groupby("kind", observed=True, sort=False):
        coverage = of_kind.groupby("patients", observed=False).covers.mean()
        cells[str(kind)] = f"{in_percent(coverage)}; {of_kind.width.median():.2f}"

    shown = rows[rows.kind != "no floor"]
    by_cohort = shown.groupby(["kind", "patients", "cohort"], observed=True).covers.mean()
    standard_errors = by_cohort.groupby(["kind", "patients"], observed=True).sem()
    cells["SE, at most"] = in_percent(standard_errors.groupby("patients", observed=False).max())
    rarest_once = rows[(rows.kind == "once") & (rows.patients.cat.codes == 0)]
    cells["once, 11-29: truth below"] = f"{100 * rarest_once.is_too_high.mean():.1f}"
    reported = rows[rows.kind == "reported"]
    cells["prob +- 1.96 SE"] = in_percent(reported.groupby("patients", observed=False).prob_covers.mean())
    return cells


def in_percent(shares: pd.Series) -> str:
    return ", ".join(f"{100 * share:.1f}" for share in shares)


def intervals(pool: Pool, n_cohorts: int, rng: np.random.Generator) -> pd.DataFrame:
    check_shortcut(pool, rng)
    truth = true_values(pool.as_population())
    table = {}
    for notes_each, copied in product([20, 100, MOST_NOTES], [0, 0.5, 0.8]):
        group = Group(N_PATIENTS, notes_each, copied)
        cohorts = []
        for _ in range(round(n_cohorts * (MOST_NOTES / notes_each) ** 0.5)):  # short records have fewer pairs
            charts = group.draw(pool, rng)
            cohorts.append(one_cohort(pool.records(charts, once=False), pool.records(charts, once=True), truth))
        table[str(group)] = summary(cohorts)
    return pd.DataFrame(table).T.rename_axis("patients, notes each, copied")


def check_shortcut(pool: Pool, rng: np.random.Generator) -> None:
    """Stop unless sentences that were tokenized once give what the notes' text gives."""
    charts = Group(40, 20, 0.5).draw(pool, rng)
    for once in (False, True):
        both_ways = (pool.records(charts, once=once), pool.records_from_text(charts, once=once))
        pd.testing.assert_frame_equal(*(analyse(records, min_patients=2).pairs for records in both_ways))


def edited(pool: Pool, n_cohorts: int, rng: np.random.Generator) -> pd.DataFrame:
    """Each copy has other numbers. The notes go through the splitter and the tokenizer as text."""
    versions = Pool(with_edited_numbers(pool.sentences, N_VERSIONS, rng))
    truth = true_values(versions.as_population())
    table = {}
    for group in [Group(N_PATIENTS, 100, 0.5), Group(N_PATIENTS, MOST_NOTES, 0.5)]:
        cohorts = []
        for _ in range(n_cohorts):
            charts = in_random_versions(group.draw(pool, rng), N_VERSIONS, rng)
            counted_once = versions.records_from_text(charts, once=True)
            cohorts.append(one_cohort(versions.records(charts, once=False), counted_once, truth))
        table[str(group)] = summary(cohorts)
    return pd.DataFrame(table).T.rename_axis("patients, notes each, copied; numbers edited")


def differences(pool: Pool, n_cohorts: int, rng: np.random.Generator) -> pd.DataFrame:
    """Both groups write from one pool, so every true difference is 0."""
    long = Group(150, MOST_NOTES, 0.5)
    settings = [
        (long, long),
        (Group(150, MOST_NOTES, 0.8), Group(150, MOST_NOTES, 0.8)),
        (Group(50, MOST_NOTES, 0.5), Group(300, MOST_NOTES, 0.5)),
        (long, Group(150, 100, 0.5)),
        (long, Group(150, MOST_NOTES, 0)),
        (Group(50, MOST_NOTES, 0.5), Group(1000, 20, 0.5)),
    ]
    table = {}
    for groups in settings:
        results: dict[str, list[pd.DataFrame]] = {"every copy": [], "once": []}
        for _ in range(n_cohorts):
            charts = [group.draw(pool, rng) for group in groups]
            for kind, cohorts in results.items():
                records = [pool.records(of_group, once=kind == "once") for of_group in charts]
                estimates = analyse(*records, min_patients=MIN_PATIENTS_TO_TEST)
                cohorts.append(contrast_pairs(estimates, 0, 1, removes_shift=True).rows.dropna(subset="p_value"))
        table["{} against {}".format(*groups)] = {kind: null_summary(cohorts) for kind, cohorts in results.items()}
    return pd.DataFrame(table).T.rename_axis("patients, notes each, copied")


def null_summary(cohorts: list[pd.DataFrame]) -> str:
    """The coverage in percent, the median width, P(p < 0.05), and the cohorts with any q < 0.05."""
    rows = pd.concat(cohorts)
    coverage = ((rows.ci_low <= 0) & (rows.ci_high >= 0)).mean()
    width = (rows.ci_high - rows.ci_low).median()
    n_with_discovery = sum((cohort.q_value < 0.05).any() for cohort in cohorts)
    return (
        f"{100 * coverage:.1f}; {width:.2f}; {(rows.p_value < 0.05).mean():.3f}; {n_with_discovery} of {len(cohorts)}"
    )


STUDIES: dict[str, Callable[[Pool, int, np.random.Generator], pd.DataFrame]] = {
    "intervals": intervals,
    "edited": edited,
    "differences": differences,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mtsamples", help="a CSV with `text`, whose sentences the notes are made of")
    parser.add_argument("studies", nargs="*", help=f"any of {', '.join(STUDIES)}. By default, all")
    parser.add_argument("--cohorts", type=int, default=4, help="for each row; `intervals` draws more of short records")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    pool = Pool(read_sentences(arguments.mtsamples))
    for name in arguments.studies or STUDIES:
        rng = np.random.default_rng([arguments.seed, list(STUDIES).index(name)])
        print(as_markdown(STUDIES[name](pool, arguments.cohorts, rng)), flush=True)


if __name__ == "__main__":
    main()
