"""Does the word test hold its level, and does its interval cover? It calls the kernels directly, and needs no Spark.

usage: word_test.py [STUDY ...] [--cohorts N] [--seed N]
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import expit

from notestat.cooccurrence.contrast import benjamini_hochberg
from notestat.cooccurrence.counts import count_by_patient
from notestat.cooccurrence.estimates import estimate
from notestat.cooccurrence.totals import total_up
from notestat.cooccurrence.word_test.comparison import Records, compare_words
from notestat.cooccurrence.word_test.reference import reference_words
from notestat.schema import BREAK, CASE, CONTROL, Bools, Floats, Ints
from notestat.simulation import phrases
from notestat.simulation.notes import write_notes
from notestat.simulation.patients import Patient, draw_patients
from notestat.text.tokenizer import Tokenizer, TokenRules

VOCAB_SIZE = 1500
N_BURSTY_WORDS = 600
N_OWN_WORDS = 100
N_PLANTED = 20
# The simulator writes these at one rate a note, whatever the patient's conditions.
UNCHANGED_TEXT = [
    "old man woman subjective past social medications examination plan reports days since last visit notice presents",
    "asks shows otherwise without continue increase repeat discussed risk refer stop returns",
    "fever chills vomiting rash diarrhea falls",
    *phrases.SOCIAL,
    *phrases.SLOTS["severity"],
    *phrases.SLOTS["side"],
]

Rng = np.random.Generator


@dataclass(frozen=True)
class Cohort:
    counts: Ints  # (patients, words)
    is_case: Bools
    true_ratios: Floats | float = 0.0  # their logs, by word
    confounder: Floats | None = None


@dataclass(frozen=True)
class Pool:
    """Records to draw cohorts from."""

    counts: sparse.csr_array
    n_notes: Ints
    has_diabetes: Bools


def count_words(patients: list[Patient]) -> tuple[sparse.csr_array, pd.Index]:
    """The counts of the most frequent stems, (notes, words), and those stems."""
    texts = [note.text for patient in patients for note in write_notes(patient)]
    tokens = Tokenizer(TokenRules()).read_notes(pa.array(texts))
    stems = pd.Index([word.stem for word in tokens.words])
    frequent = pd.Series(tokens.counts(), stems).groupby(level=0).sum().nlargest(VOCAB_SIZE).index
    codes = tokens.codes.recode(frequent.get_indexer(stems))
    codes = codes.keep(codes.values != BREAK)
    counts = sparse.csr_array((np.ones(len(codes.values), int), codes.values, codes.offsets), (len(texts), VOCAB_SIZE))
    return counts, frequent


def by_record(counts: sparse.csr_array, n_notes: Ints) -> sparse.csr_array:
    """The counts in records of so many notes each."""
    record = np.repeat(np.arange(len(n_notes)), n_notes)
    return sparse.csr_array((np.ones(len(record), int), (record, np.arange(len(record))))) @ counts


@cache
def population(seed: int) -> dict[int, Pool]:
    """The simulator's records, by how many times as long they are.

    A short record is a third of a long one, so each word has exactly one rate in both.
    """
    patients = list(draw_patients(n_patients=15_000, n_notes=75_000, seed=seed))
    n_notes = np.array([patient.n_notes for patient in patients])
    counts, _ = count_words([replace(patient, n_notes=3 * patient.n_notes) for patient in patients])
    has_diabetes = np.array([patient.label == 1 for patient in patients])
    in_thirds = np.repeat(n_notes, 3)
    return {
        1: Pool(by_record(counts, in_thirds), in_thirds, np.repeat(has_diabetes, 3)),
        3: Pool(by_record(counts, 3 * n_notes), 3 * n_notes, has_diabetes),
    }


@dataclass(frozen=True)
class Source:
    """Draws cohorts in which the label does nothing, unless it is asked to."""

    seed: int
    rng: Rng

    def notes(self, n_cases: int, n_controls: int, longer: int = 1) -> Cohort:
        """From the simulator, whose labels are ignored. Cases have `longer` times as many notes."""
        counts = []
        n_notes = []
        for times, size in ((longer, n_cases), (1, n_controls)):
            pool = population(self.seed)[times]
            chosen = self.rng.integers(len(pool.n_notes), size=size)
            counts.append(pool.counts[chosen].toarray())
            n_notes.extend(pool.n_notes[chosen])
        return Cohort(np.vstack(counts), _labels(n_cases, n_controls), confounder=np.log(n_notes))

    def notes_by_length(self, n_cases: int, n_controls: int, longer: int) -> Cohort:
        """From the simulator. A record's chance of being a case's goes by a power of its length alone."""
        pool = population(self.seed)[1].counts
        lengths = pool.sum(axis=1).astype(float)
        exponent = brentq(lambda x: np.average(lengths, weights=lengths**x) - longer * lengths.mean(), 0, 2)
        chances = lengths**exponent / np.sum(lengths**exponent)
        cases = self.rng.choice(len(lengths), n_cases, p=chances)
        controls = self.rng.integers(len(lengths), size=n_controls)
        truth = np.log((chances @ pool) / (chances @ lengths)) - np.log(pool.sum(axis=0) / lengths.sum())
        return Cohort(pool[np.append(cases, controls)].toarray(), _labels(n_cases, n_controls), truth)

    def bursty(
        self, n_cases: int, n_controls: int, longer: int = 1, spread: float = 1.0, effects: Floats | float = 1.0
    ) -> Cohort:
        """A word is in the habit of a few patients or of most, each at a lognormal rate. `effects` multiply rates."""
        is_case = _labels(n_cases, n_controls)
        lengths = self.rng.lognormal(6.5, spread, len(is_case)) * np.where(is_case, longer, 1)
        prevalences = np.geomspace(0.9, 0.01, N_BURSTY_WORDS)
        has_habit = self.rng.random((len(is_case), N_BURSTY_WORDS)) < prevalences
        rates = has_habit * effects / prevalences.sum()
        rates[has_habit] *= self.rng.lognormal(-0.5, 1, has_habit.sum())
        return Cohort(self.rng.poisson(lengths[:, None] * rates), is_case)

    def bursty_and_different(self, n_cases: int, n_controls: int, longer: int = 1) -> Cohort:
        """A fifth of the words are four times as frequent in cases, and a fifth are a quarter as frequent."""
        ratios = np.resize([1, 4, 1, 0.25, 1], N_BURSTY_WORDS)
        effects = np.where(_labels(n_cases, n_controls)[:, None], ratios, 1)
        change_in_length = np.average(ratios, weights=np.geomspace(0.9, 0.01, N_BURSTY_WORDS))
        cohort = self.bursty(n_cases, n_controls, longer, effects=effects)
        return replace(cohort, true_ratios=np.log(ratios / change_in_length))

    def notes_confounded(self, n_patients: int) -> Cohort:
        """Diabetes moves the text, and makes a patient a case with a chance of 0.6, against 0.2."""
        pool = population(self.seed)[1]
        has_diabetes = pool.has_diabetes
        chosen = self.rng.integers(len(has_diabetes), size=n_patients)
        is_case = self.rng.random(n_patients) < np.where(has_diabetes[chosen], 0.6, 0.2)
        return Cohort(pool.counts[chosen].toarray(), is_case, confounder=has_diabetes[chosen].astype(float))

    def bursty_confounded(self, n_patients: int) -> Cohort:
        """One SD of age adds 1 to the log odds of being a case, and about 0.3 either way to a word's log rate."""
        age = self.rng.standard_normal(n_patients)
        effects = np.exp(np.outer(age, self.rng.normal(0, 0.3, N_BURSTY_WORDS)))
        counts = self.bursty(n_patients, 0, effects=effects).counts
        return Cohort(counts, self.rng.random(n_patients) < expit(age - 1), confounder=age)

    def with_own_text(self, cohort: Cohort) -> Cohort:
        """Cases get a quarter more text on average, in further words that controls use a tenth as much."""
        shares = np.where(cohort.is_case, 0.28, 0.028) * self.rng.gamma(4, 0.25, len(cohort.is_case))
        frequencies = 1 / np.arange(3, N_OWN_WORDS + 3)
        own = self.rng.poisson(np.outer(shares * cohort.counts.sum(axis=1), frequencies / frequencies.sum()))
        return replace(cohort, counts=np.column_stack([cohort.counts, own]))

    def planted(self, cohort: Cohort) -> tuple[Cohort, Ints]:
        """Controls lose half the tokens of some words that a tenth of the patients or more use; and those words."""
        is_common = (cohort.counts > 0).mean(axis=0) >= 0.1
        words = self.rng.choice(np.flatnonzero(is_common), N_PLANTED, replace=False)
        counts = cohort.counts.copy()
        counts[:, words] = self.rng.binomial(counts[:, words], np.where(cohort.is_case, 1, 0.5)[:, None])
        return replace(cohort, counts=counts), words


def _labels(n_cases: int, n_controls: int) -> Bools:
    return np.repeat([True, False], [n_cases, n_controls])


def analyse(cohort: Cohort, *, adjusts: bool = False, removes_shift: bool = True) -> pd.DataFrame:
    """A row for each tested word, as `pmi` has it, with `covers` and the `shift`."""
    has_tokens = cohort.counts.any(axis=1)
    counts = sparse.csr_array(cohort.counts[has_tokens])
    is_case = cohort.is_case[has_tokens]
    n_words = counts.shape[1]
    lengths = counts.sum(axis=1)
    ends = np.cumsum(lengths)
    codes = np.insert(np.repeat(counts.indices, counts.data), ends, BREAK)
    bounds = np.append(0, np.cumsum(lengths + 1))
    parts = [count_by_patient(codes, bounds, np.where(is_case, CASE, CONTROL), n_words=n_words, window=0)]
    reference = reference_words(estimate(parts, total_up(parts, n_groups=2, n_words=n_words)), (CASE, CONTROL))

    covariates = cohort.confounder[has_tokens, None] if adjusts else np.zeros((len(is_case), 0))
    records = Records(is_case, lengths.astype(float), counts[:, reference].sum(axis=1).astype(float), covariates)
    comparison = compare_words(counts.tocsc(), records, removes_shift=removes_shift)
    rows = comparison.rows
    truth = np.resize(cohort.true_ratios, n_words)[rows.index]
    return rows.assign(
        q_value=benjamini_hochberg(rows.p_value.to_numpy()),
        covers=(rows.ci_low <= truth) & (truth <= rows.ci_high),
        shift=comparison.shift,
        test=comparison.test.value,
    )


def false_alarms(cohorts: list[pd.DataFrame]) -> dict[str, str]:
    """Of words that do not differ. Their q-values are taken among themselves."""
    p_values = pd.concat(cohorts).p_value
    n_with_discovery = sum(benjamini_hochberg(rows.p_value.to_numpy()).min() < 0.05 for rows in cohorts)
    return {
        "P(p < 0.05)": f"{(p_values < 0.05).mean():.3f}",
        "P(p < 0.001)": f"{(p_values < 0.001).mean():.4f}",
        "cohorts with a discovery": f"{n_with_discovery / len(cohorts):.0%}",
    }


def coverage(cohorts: list[pd.DataFrame]) -> dict[str, str]:
    """For words in 11-29, 30-99, and 100 or more patients."""
    rows = pd.concat(cohorts, ignore_index=True)
    bins = np.digitize(rows.n_patients_case + rows.n_patients_control, [30, 100])
    shares = rows.covers.groupby(bins).mean().map("{:.1%}".format)
    widths = (rows.ci_high - rows.ci_low).clip(upper=1e9).groupby(bins).median()
    widths = widths.map(lambda width: f"{width:.1f}" if width < 1e6 else "open")
    return {
        "coverage": ", ".join(shares.reindex(range(3), fill_value="-")),
        "median width": ", ".join(widths.reindex(range(3), fill_value="-")),
    }


def level(source: Source, n_cohorts: int) -> dict[str, dict[str, str]]:
    settings: dict[str, Callable[[], Cohort]] = {}
    for name, draw in (("notes", source.notes), ("bursty", source.bursty)):
        for sizes in ((300, 300), (50, 1000)):
            for longer in (1, 3):
                label = f"{name}, {sizes[0]}:{sizes[1]}, {longer}x"
                settings[label] = lambda draw=draw, sizes=sizes, longer=longer: draw(*sizes, longer)
    settings["notes, 300:300, 3x, chosen by length"] = lambda: source.notes_by_length(300, 300, 3)
    settings["notes, 50:1000, 3x, chosen by length"] = lambda: source.notes_by_length(50, 1000, 3)
    settings["notes, 20:20, 1x"] = lambda: source.notes(20, 20)
    settings["notes, 5:100, 1x"] = lambda: source.notes(5, 100)
    settings["bursty, 300:300, 3x, lengths nearly apart"] = lambda: source.bursty(300, 300, 3, spread=0.35)
    settings["bursty, 300:300, 3x, lengths apart"] = lambda: source.bursty(300, 300, 3, spread=0.1)
    settings["bursty, 50:1000, 3x, lengths apart"] = lambda: source.bursty(50, 1000, 3, spread=0.1)

    table = {}
    for label, draw in settings.items():
        cohorts = [analyse(draw()) for _ in range(n_cohorts)]
        by_ratio = np.mean([rows.test.iloc[0] == "ratio" for rows in cohorts])
        table[label] = false_alarms(cohorts) | coverage(cohorts) | {"tested by the ratio": f"{by_ratio:.0%}"}
    return table


def differing(source: Source, n_cohorts: int) -> dict[str, dict[str, str]]:
    table = {}
    for sizes in ((300, 300), (50, 1000)):
        for longer in (1, 3):
            cohorts = [analyse(source.bursty_and_different(*sizes, longer)) for _ in range(n_cohorts // 2)]
            clear = pd.concat(cohorts).query("q_value < 1e-4")
            agrees = (clear.ci_low > clear["shift"]) | (clear.ci_high < clear["shift"])
            agreement = {"of those with q < 0.0001, clear of the shift": f"{agrees.sum():,} of {len(clear):,}"}
            table[f"{sizes[0]}:{sizes[1]}, {longer}x"] = coverage(cohorts) | agreement
    return table


def adjusting(source: Source, n_cohorts: int) -> dict[str, dict[str, str]]:
    table = {}
    for name, draw in (("notes", source.notes_confounded), ("bursty", source.bursty_confounded)):
        crude = [analyse(draw(1000)) for _ in range(n_cohorts // 5)]
        adjusted = [analyse(draw(1000), adjusts=True) for _ in range(n_cohorts)]
        table[f"{name}, crude"] = false_alarms(crude) | coverage(crude)
        table[f"{name}, adjusted"] = false_alarms(adjusted) | coverage(adjusted)
    return table


def shift(source: Source, n_cohorts: int) -> dict[str, dict[str, str]]:
    table = {}
    for name, draw, n_unchanged in (("notes", source.notes, VOCAB_SIZE), ("bursty", source.bursty, N_BURSTY_WORDS)):
        for removes_shift, n_draws in ((False, n_cohorts // 5), (True, n_cohorts)):
            cohorts = [
                analyse(source.with_own_text(draw(300, 300)), removes_shift=removes_shift) for _ in range(n_draws)
            ]
            shifts = pd.Series([rows["shift"].iloc[0] for rows in cohorts])
            unchanged = [rows[rows.index < n_unchanged] for rows in cohorts]
            label = f"{name}, {'removed' if removes_shift else 'kept'}"
            table[label] = false_alarms(unchanged) | {"shift (SD)": f"{shifts.mean():.3f} ({shifts.std():.3f})"}
    return table


def power(source: Source, n_cohorts: int) -> dict[str, dict[str, str]]:
    settings = {
        "notes, 300:900": (lambda: source.notes(300, 900), False),
        "notes, confounded and adjusted": (lambda: source.notes_confounded(1000), True),
        "notes, 300:900, a quarter more text": (lambda: source.with_own_text(source.notes(300, 900)), False),
    }
    table = {}
    for label, (draw, adjusts) in settings.items():
        q_values = []
        for _ in range(n_cohorts // 5):
            cohort, words = source.planted(draw())
            q_values.extend(analyse(cohort, adjusts=adjusts).q_value.reindex(words[words < VOCAB_SIZE]))
        table[label] = {"found at q < 0.05": f"{np.mean(np.array(q_values) < 0.05):.0%}"}
    return table


def demo(source: Source, n_cohorts: int) -> dict[str, dict[str, str]]:
    """The default cohort of `notestat simulate`, with its own labels."""
    unchanged = {
        stem for stems in Tokenizer(TokenRules()).read_notes(pa.array(UNCHANGED_TEXT)).stems() for stem in stems
    }
    results: dict[str, list[pd.DataFrame]] = {"kept": [], "removed": []}
    for seed in range(source.seed, source.seed + n_cohorts // 5):
        patients = list(draw_patients(n_patients=400, n_notes=12_000, seed=seed))
        n_notes = np.array([patient.n_notes for patient in patients])
        counts, stems = count_words(patients)
        is_case = np.array([patient.label == 1 for patient in patients])
        cohort = Cohort(by_record(counts, n_notes).toarray(), is_case)
        for name, cohorts in results.items():
            rows = analyse(cohort, removes_shift=name == "removed")
            cohorts.append(rows[stems[rows.index].isin(unchanged)])

    table = {}
    for name, cohorts in results.items():
        rows = pd.concat(cohorts)
        table[name] = {
            "unchanged words": f"{len(rows) / len(cohorts):.0f}",
            "P(p < 0.05)": f"{(rows.p_value < 0.05).mean():.3f}",
            "share with q < 0.05": f"{(rows.q_value < 0.05).mean():.1%}",
            "their median log ratio": f"{rows.log_rate_ratio.median():.3f}",
            "shift": f"{rows['shift'].mean():.3f}",
        }
    return table


def more_notes(source: Source, n_cohorts: int) -> dict[str, dict[str, str]]:
    """Where cases have three times as many notes, with the log of that number as a covariate."""
    cohorts = [analyse(source.notes(300, 300, 3), adjusts=True) for _ in range(n_cohorts)]
    return {"notes, 300:300, 3x, adjusted": false_alarms(cohorts)}


STUDIES = {study.__name__: study for study in (level, differing, adjusting, shift, power, demo, more_notes)}


def as_markdown(name: str, table: dict[str, dict[str, str]]) -> str:
    columns = list(next(iter(table.values())))
    rows = [[name, *columns], ["---"] * (1 + len(columns))]
    rows += [[label, *cells.values()] for label, cells in table.items()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(STUDIES), help=f"of {', '.join(STUDIES)}; by default all")
    parser.add_argument("--cohorts", type=int, default=50, help="for a row that must hold its level; others take fewer")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name in arguments.studies:
        source = Source(arguments.seed, np.random.default_rng([arguments.seed, list(STUDIES).index(name)]))
        print(as_markdown(name, STUDIES[name](source, arguments.cohorts)), flush=True)


if __name__ == "__main__":
    main()
