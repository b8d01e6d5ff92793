"""The word test without Spark, on a matrix of counts: (patients, words)."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from notestat.cooccurrence.counts import count_by_patient
from notestat.cooccurrence.estimates import estimate
from notestat.cooccurrence.totals import total_up
from notestat.cooccurrence.word_test.comparison import Records, compare_words
from notestat.cooccurrence.word_test.reference import reference_words
from notestat.cooccurrence.word_test.table import word_contrast_table
from notestat.disclosure import MinCellSize
from notestat.groups import Groups
from notestat.schema import BREAK
from tests import kernel


@dataclass(frozen=True)
class Cohort:
    counts: np.ndarray
    groups: np.ndarray  # a case is 0
    covariates: np.ndarray | None = None
    vocabulary: list[str] | None = None


def of_corpora(*corpora, covariates=None):
    patients = [patient for corpus in corpora for patient in corpus]
    vocabulary = kernel.by_frequency(patients)
    counters = [Counter(word for note in notes for word in note) for notes in patients]
    counts = np.array([[counter[word] for word in vocabulary] for counter in counters])
    return Cohort(counts, np.repeat(range(len(corpora)), [*map(len, corpora)]), covariates, vocabulary)


def draw(seed, n_cases, n_controls, *, n_words=150, sd_of_log_length=0.8, cases_longer=1.0):
    """Words of unlike frequency, with habits that differ between patients and not between the groups."""
    rng = np.random.default_rng(seed)
    groups = np.repeat([0, 1], [n_cases, n_controls])
    lengths = rng.lognormal(5.5, sd_of_log_length, len(groups)) * np.where(groups == 0, cases_longer, 1)
    shares = 1 / np.arange(5, n_words + 5) ** 1.3
    habits = rng.gamma(2, 0.5, (len(groups), n_words))
    return Cohort(rng.poisson(lengths[:, None] * habits * shares / shares.sum()), groups)


def word_estimates(cohort):
    n_words = cohort.counts.shape[1]
    texts = [np.append(np.repeat(range(n_words), row), BREAK) for row in cohort.counts]
    bounds = np.cumsum([0, *map(len, texts)])
    parts = [count_by_patient(np.concatenate(texts), bounds, cohort.groups, n_words=n_words, window=0)]
    return estimate(parts, total_up(parts, n_groups=cohort.groups.max() + 1, n_words=n_words))


def compare(cohort, *, removes_shift=True, compared=(0, 1), adjusts_for_length=False):
    reference = reference_words(word_estimates(cohort), compared)
    is_in = np.isin(cohort.groups, compared) & cohort.counts.any(axis=1)
    counts = cohort.counts[is_in]
    records = Records(
        is_case=cohort.groups[is_in] == compared[0],
        lengths=counts.sum(axis=1, dtype=float),
        reference_lengths=counts[:, reference].sum(axis=1, dtype=float),
        covariates=np.zeros((len(counts), 0)) if cohort.covariates is None else cohort.covariates[is_in],
    )
    return compare_words(
        sparse.csc_array(counts), records, removes_shift=removes_shift, adjusts_for_length=adjusts_for_length
    )


def contrast_table(cohort, *, groups: Groups = kernel.COHORT, min_patients=1, removes_shift=True, **options):
    comparisons = [
        compare(cohort, removes_shift=removes_shift, compared=pair, **options) for pair in groups.contrasts()
    ]
    vocabulary = cohort.vocabulary or [f"w{place}" for place in range(cohort.counts.shape[1])]
    words = word_estimates(cohort).words
    bound = MinCellSize(min_patients)
    return word_contrast_table(comparisons, words, vocabulary, groups, bound, removes_shift=removes_shift)
