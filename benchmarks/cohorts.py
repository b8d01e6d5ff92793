"""What the validity benchmarks share: cohorts as word codes, their estimates with no Spark, and the tables' form."""

import numpy as np
import pandas as pd
import pyarrow as pa

from notestat.cooccurrence.counts import count_by_patient
from notestat.cooccurrence.estimates import Estimates, estimate
from notestat.cooccurrence.totals import total_up
from notestat.schema import Bools, Floats, Ints
from notestat.simulation.notes import write_notes
from notestat.simulation.patients import draw_patients
from notestat.text.tokenizer import Tokenizer, TokenRules

WINDOW = 2
VOCAB_SIZE = 1500
PAIR = ["word", "context"]

Records = list[Ints]  # each patient's word codes, with a break after each note


def simulated_population(seed: int) -> tuple[Records, Bools]:
    """30,000 patients of `notestat simulate`, with ten notes each on average, and which of them have diabetes."""
    patients = list(draw_patients(n_patients=30_000, n_notes=300_000, seed=seed))
    notes = pd.DataFrame(note for patient in patients for note in write_notes(patient))
    return as_records(notes), np.array([patient.label == 1 for patient in patients])


def as_records(notes: pd.DataFrame) -> Records:
    """In order of `patient_id`, with the VOCAB_SIZE commonest stems."""
    notes = notes.sort_values("patient_id")
    tokens = Tokenizer(TokenRules()).read_notes(pa.array(notes.text))
    stems = pd.Index([word.stem for word in tokens.words])
    frequent = pd.Series(tokens.counts(), stems).groupby(level=0).sum().nlargest(VOCAB_SIZE).index
    codes = tokens.codes.recode(frequent.get_indexer(stems)).closed()
    first_notes = np.flatnonzero(~notes.patient_id.duplicated())
    return np.split(codes.values, codes.offsets[first_notes[1:]])


def analyse(*groups: Records, min_patients: int, weights: Floats | None = None) -> Estimates:
    """The estimates of each group. `weights` has one for each patient, group after group."""
    records = [record for group in groups for record in group]
    codes = np.concatenate(records)
    n_words = int(codes.max()) + 1
    bounds = np.cumsum([0, *map(len, records)])
    labels = np.repeat(range(len(groups)), [len(group) for group in groups])
    counts = count_by_patient(codes, bounds, labels, n_words=n_words, window=WINDOW)
    if weights is not None:
        counts = counts.with_weights(weights)
    totals = total_up([counts], n_groups=len(groups), n_words=n_words)
    return estimate([counts], totals, min_patients=min_patients)


def true_values(population: Records) -> pd.DataFrame:
    """The `true_pmi` and `true_prob` of each pair in the population's pooled text."""
    pairs = analyse([np.concatenate(population)], min_patients=1).pairs
    return pairs[[*PAIR, "pmi", "prob"]].rename(columns={"pmi": "true_pmi", "prob": "true_prob"})


def by_patients(n_patients: pd.Series) -> pd.Series:
    """Which of the three groups of pairs each is in, if any."""
    return pd.cut(n_patients, [10, 29, 99, np.inf], labels=["11-29 patients", "30-99", "100 or more"])


def as_markdown(table: pd.DataFrame) -> str:
    rows = [[table.index.name, *table.columns], ["---"] * (1 + table.shape[1]), *table.itertuples()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)
