"""The package's kernels, called without Spark, on corpora as `literal.py` has them."""

from collections import Counter

import numpy as np
import pyarrow as pa

from notestat.cooccurrence import tables
from notestat.cooccurrence.counts import PatientCounts, count_by_patient
from notestat.cooccurrence.estimates import estimate
from notestat.cooccurrence.totals import total_up
from notestat.disclosure import MinCellSize
from notestat.groups import Groups
from notestat.schema import BREAK
from notestat.text.tokenizer import Tokenizer, TokenRules

COHORT = Groups.cases_and_controls({})


def random_corpus(seed, n_patients, words="abcdef", max_notes=4):
    """Each patient has habits of their own, so that clustering matters."""
    rng = np.random.default_rng(seed)
    habits = rng.dirichlet(np.full(len(words), 2.0), n_patients)
    return [
        [rng.choice(list(words), rng.integers(25), p=habit).tolist() for _ in range(rng.integers(1, max_notes + 1))]
        for habit in habits
    ]


def by_frequency(corpus):
    counts = Counter(word for notes in corpus for note in notes for word in note)
    return sorted(counts, key=lambda word: (-counts[word], word))


def corpus_of(notes, rules=TokenRules(), vocab_size=None):  # noqa: B008
    """A DataFrame of notes as {patient_id: notes}, cut to the vocabulary."""
    by_patient = {}
    for patient, stems in zip(notes.patient_id, Tokenizer(rules).read_notes(pa.array(notes.text)).stems(), strict=True):
        by_patient.setdefault(patient, []).append(stems)
    kept = set(by_frequency(by_patient.values())[:vocab_size])
    return {patient: [[w for w in note if w in kept] for note in notes] for patient, notes in by_patient.items()}


def count(corpus, vocabulary, window=2, groups=None, folds=None):
    code = {word: i for i, word in enumerate(vocabulary)}
    texts = [[c for note in notes for c in [*map(code.get, note), BREAK]] for notes in corpus]
    codes = np.array([c for text in texts for c in text])
    bounds = np.cumsum([0, *map(len, texts)])
    groups = np.array(groups or [0] * len(corpus))
    folds = np.array(folds or [0] * len(corpus))
    return count_by_patient(codes, bounds, groups, folds, n_words=len(vocabulary), window=window)


def stack(parts):
    return PatientCounts.from_tables([part.as_tables() for part in parts])


def estimate_parts(parts, n_words, n_groups=1, **options):
    return estimate(parts, total_up(parts, n_groups=n_groups, n_words=n_words), **options)


def estimates(*groups, window=2, weights=None, **options):
    """With the vocabulary. `weights` has one for each patient, group after group."""
    corpus = [patient for group in groups for patient in group]
    vocabulary = by_frequency(corpus)
    counts = count(corpus, vocabulary, window, [g for g, group in enumerate(groups) for _ in group])
    if weights is not None:
        counts = counts.with_weights(np.array(weights, float))
    return estimate_parts([counts], len(vocabulary), len(groups), **options), vocabulary


def pmi_table(*groups, window=2, min_patients=1, weights=None, counts_copies=True):
    named_groups = COHORT if len(groups) > 1 else Groups()
    result = estimates(*groups, window=window, weights=weights, min_patients=min_patients)
    return tables.pmi_table(*result, named_groups, MinCellSize(min_patients), counts_copies=counts_copies)


def contrast_table(estimates_and_vocabulary, min_patients):
    """As a run with a cohort has it."""
    table, _ = tables.contrast_table(*estimates_and_vocabulary, COHORT, MinCellSize(min_patients), removes_shift=True)
    return table.drop(columns=["group", "reference"])
