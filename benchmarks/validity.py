"""Do the intervals cover, and do the tests hold their level? Cohorts are drawn from one synthetic population.

The truth is the PMI of the population's pooled text. It calls the kernels directly, and needs no Spark.

usage: validity.py [--notes FILE] [--cohorts N] [--coverage-only] [--seed N]
"""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import stats

from notestat.cooccurrence.contrast import MIN_PATIENTS_TO_TEST, contrast
from notestat.cooccurrence.counts import count_by_patient
from notestat.cooccurrence.estimates import Estimates, estimate
from notestat.cooccurrence.totals import total_up
from notestat.schema import BREAK, Ints
from notestat.simulation.notes import write_notes
from notestat.simulation.patients import draw_patients
from notestat.text.tokenizer import Tokenizer, TokenRules

VOCAB_SIZE, WINDOW = 1500, 2
PLANTED = (VOCAB_SIZE, VOCAB_SIZE + 1)
PAIR = ["word", "context"]

Patients = list[Ints]  # each one's word codes, with a break after each note


def simulated_notes(seed: int) -> pd.DataFrame:
    patients = draw_patients(n_patients=30_000, n_notes=300_000, seed=seed)
    return pd.DataFrame(note for patient in patients for note in write_notes(patient))


def as_population(notes: pd.DataFrame) -> Patients:
    notes = notes.sort_values("patient_id")
    tokens = Tokenizer(TokenRules()).read_notes(pa.array(notes.text))
    stems = pd.Index([word.stem for word in tokens.words])
    frequent = pd.Series(tokens.counts(), stems).groupby(level=0).sum().nlargest(VOCAB_SIZE).index
    codes = tokens.codes.recode(frequent.get_indexer(stems)).closed()
    return np.split(codes.values, codes.offsets[np.flatnonzero(~notes.patient_id.duplicated())[1:]])


def analyse(*groups: Patients, min_patients: int) -> Estimates:
    patients = [patient for group in groups for patient in group]
    bounds, labels = np.cumsum([0, *map(len, patients)]), np.repeat(range(len(groups)), [*map(len, groups)])
    counts = count_by_patient(np.concatenate(patients), bounds, labels, n_words=VOCAB_SIZE + 2, window=WINDOW)
    totals = total_up([counts], n_groups=len(groups), n_words=VOCAB_SIZE + 2)
    return estimate([counts], totals, min_patients=min_patients)


def draw(population: Patients, size: int, rng: np.random.Generator) -> Patients:
    return [population[k] for k in rng.integers(len(population), size=size)]


def coverage(population: Patients, n_cohorts: int, rng: np.random.Generator) -> pd.DataFrame:
    truth = analyse(population, min_patients=1).pairs[[*PAIR, "pmi"]].rename(columns={"pmi": "truth"})
    cohorts = [analyse(draw(population, 300, rng), min_patients=11).pairs for _ in range(n_cohorts)]
    rows = pd.concat(cohorts).merge(truth, on=PAIR)
    z, eff = stats.norm.ppf(0.975), rows.eff_patients
    half_widths = {
        "`se_naive`, normal": z * rows.se_naive,
        "`se_cluster`, normal (the paper)": z * rows.se_cluster,
        "`se_jackknife`, normal": z * rows.se_jackknife,
        "`se_jackknife`, t with `eff_patients` (reported)": rows.ci_high - rows.pmi,
        "`se_jackknife`, t with `eff_patients` - 1": stats.t.ppf(0.975, np.maximum(eff - 1, 1)) * rows.se_jackknife,
        "`se_jackknife`, t with `eff_patients` / 2": stats.t.ppf(0.975, np.maximum(eff / 2, 1)) * rows.se_jackknife,
    }
    writers = pd.cut(rows.n_patients, [10, 29, 99, np.inf], labels=["11-29 patients", "30-99", "100 or more"])
    covers = pd.DataFrame({name: (rows.pmi - rows.truth).abs() <= half for name, half in half_widths.items()})
    table = covers.groupby(writers, observed=True).mean().T.map("{:.1%}".format)
    table.loc["intervals counted"] = writers.value_counts().map("{:,}".format)
    return table.rename_axis("95% interval")


def tests_of(found: Estimates) -> Iterator[tuple[str, pd.Series]]:
    """Each test's p-values, on the same tested rows."""
    pairs = contrast(found.pairs, keys=PAIR, value="pmi", n_patients=tuple(found.groups.patients_with_pairs))
    words = contrast(found.words, keys=["word"], value="log_rate", n_patients=tuple(found.groups.patients_with_tokens))
    pairs = pairs.set_index(PAIR).dropna(subset="p_value")
    case, control = (rows.set_index(PAIR).loc[pairs.index] for _, rows in found.pairs.groupby("group"))
    size, v_1, v_0 = pairs.difference.abs(), case.se_jackknife**2, control.se_jackknife**2
    df = (v_1 + v_0) ** 2 / (v_1**2 / case.eff_patients + v_0**2 / control.eff_patients)
    yield "pairs (reported)", pairs.p_value
    yield "words (reported)", words.p_value.dropna()
    yield "pairs, jackknife and t with no floor", pd.Series(2 * stats.t.sf(size / np.sqrt(v_1 + v_0), df))
    yield (
        "pairs, the paper's SE, normal",
        pd.Series(2 * stats.norm.sf(size / np.hypot(case.se_cluster, control.se_cluster))),
    )


def false_discoveries(population: Patients, n_cohorts: int, rng: np.random.Generator) -> pd.DataFrame:
    rows = []
    for sizes in [(300, 300), (300, 6000)]:
        for _ in range(n_cohorts):
            found = analyse(*(draw(population, size, rng) for size in sizes), min_patients=MIN_PATIENTS_TO_TEST)
            for test, p in tests_of(found):
                any_found = stats.false_discovery_control(p).min() < 0.05
                rows.append((test, "{:,} and {:,}".format(*sizes), (p < 0.05).mean(), any_found))
    columns = ["test", "groups", "P(p < 0.05)", "cohorts with any q < 0.05"]
    means = pd.DataFrame(rows, columns=columns).groupby(columns[:2], sort=False).mean().reset_index("groups")
    return means.assign(
        **{columns[2]: means[columns[2]].map("{:.3f}".format), columns[3]: means[columns[3]].map("{:.0%}".format)}
    )


def plant(patients: Patients, together: float, rng: np.random.Generator) -> Patients:
    """Three patients in ten use two new words, in three notes in ten: side by side, or at the note's two ends."""

    def rewritten(codes: Ints) -> Ints:
        ends = np.flatnonzero(codes == BREAK)
        starts, chosen = np.append(0, ends[:-1] + 1), rng.random(len(ends)) < 0.3
        second = np.where(rng.random(len(ends)) < together, starts, ends)
        return np.insert(codes, np.append(starts[chosen], second[chosen]), np.repeat(PLANTED, chosen.sum()))

    return [rewritten(codes) if rng.random() < 0.3 else codes for codes in patients]


def power(population: Patients, n_cohorts: int, rng: np.random.Generator) -> pd.DataFrame:
    rows = {}
    for ratio in (1, 2, 3, 4):
        planted = []
        for _ in range(n_cohorts):
            groups = (plant(draw(population, 300, rng), together, rng) for together in (0.2 * ratio, 0.2))
            found = analyse(*groups, min_patients=MIN_PATIENTS_TO_TEST)
            table = contrast(found.pairs, keys=PAIR, value="pmi", n_patients=(300, 300)).set_index(PAIR)
            planted.append(table.reindex([PLANTED]))
        found_rows = pd.concat(planted)
        rows[f"{ratio} times"] = {
            "mean PMI difference": f"{found_rows.difference.mean():.2f}",
            "p < 0.05": f"{(found_rows.p_value < 0.05).mean():.0%}",
            "q < 0.05": f"{(found_rows.q_value < 0.05).mean():.0%}",
        }
    return pd.DataFrame(rows).T.rename_axis("cases put the two words together")


def as_markdown(table: pd.DataFrame) -> str:
    rows = [[table.index.name, *table.columns], ["---"] * (1 + table.shape[1]), *table.itertuples()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", help="the population: Parquet with patient_id and text. By default, simulated")
    parser.add_argument("--cohorts", type=int, default=60, help="for each row of each table")
    parser.add_argument("--coverage-only", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    population = as_population(pd.read_parquet(arguments.notes) if arguments.notes else simulated_notes(arguments.seed))
    rng = np.random.default_rng(arguments.seed)
    for study in (coverage,) if arguments.coverage_only else (coverage, false_discoveries, power):
        print(as_markdown(study(population, arguments.cohorts, rng)), flush=True)


if __name__ == "__main__":
    main()
