"""Which words one group uses more: from tokens to the table of word contrasts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from notestat.cooccurrence.estimates import Estimates
from notestat.cooccurrence.word_test.comparison import MIN_USERS_TO_TEST, Comparison, WordTest
from notestat.cooccurrence.word_test.reference import reference_words
from notestat.cooccurrence.word_test.table import shift_record, word_contrast_table
from notestat.pipeline.tokens import Corpus
from notestat.run_record import CommonShift
from notestat.runs.run import Run
from notestat.runs.staging import hand_to_spark, spark_stage
from notestat.spark.stages.word_counts import WORD_COUNTS, collect_record_lengths, count_words_by_patient
from notestat.spark.stages.word_tests import WordTestPlan, collect_comparisons, compare_groups, covariates_in_pieces
from notestat.spark.transfer import driver, parquet
from notestat.store.stages import Stage


@dataclass(frozen=True)
class WordContrast:
    table: pd.DataFrame  # shareable
    # Both by the name of the group that is compared with the reference.
    shifts: dict[str, CommonShift]
    tests: dict[str, str]  # the values of WordTest


@dataclass(frozen=True)
class WordCounts:
    """Each patient's counts of the vocabulary's words."""

    stage: Stage  # with the columns of WORD_COUNTS, and perhaps others
    lengths: pd.DataFrame  # by `patient_id`, in order: `group`, and `n_tokens`, which can be 0


def count_words(run: Run, corpus: Corpus, vocabulary: list[str]) -> WordCounts:
    counts = count_words_by_patient(corpus.batches, vocabulary)
    stage = spark_stage(run, "counts", "Measuring the records", [corpus.stage, vocabulary], lambda: counts, packed=True)
    return WordCounts(stage, collect_record_lengths(stage))


def contrast_words(
    run: Run,
    corpus: Corpus,
    vocabulary: list[str],
    estimates: Estimates,
    word_counts: WordCounts,
    *,
    covariates: pd.DataFrame | None,
    removes_shift: bool,
    adjusts_for_length: bool = False,
) -> WordContrast:
    """Each group against the reference, word by word.

    `covariates` is a design matrix with no intercept, by `patient_id`. It has a row for each patient with a token.
    The record's length is not among its columns: `adjusts_for_length` asks for that.
    """
    groups = corpus.notes.groups
    n_users = estimates.words.groupby("word").n_patients.sum()
    n_users = n_users[n_users >= MIN_USERS_TO_TEST]
    plan = WordTestPlan(
        n_vocabulary=len(vocabulary),
        words=n_users.index.to_numpy(np.int64),
        n_shards=WordTestPlan.shards_for(int(n_users.sum())),
        contrasts=groups.contrasts(),
        reference_words=[reference_words(estimates, compared) for compared in groups.contrasts()],
        removes_shift=removes_shift,
        adjusts_for_length=adjusts_for_length,
    )
    comparisons = _compare(run, corpus, word_counts, plan, covariates, estimates.groups.patients_with_tokens.sum())
    table = word_contrast_table(
        comparisons, estimates.words, vocabulary, groups, run.settings.min_cell_size, removes_shift=removes_shift
    )

    shifts = {}
    tests = {}
    for (group, reference), comparison in zip(groups.contrasts(), comparisons, strict=True):
        name = groups.names[group]
        shifts[name] = shift_record(comparison, removes_shift=removes_shift)
        tests[name] = comparison.test.value
        between = f"the {name} group and the {groups.names[reference]} group"
        _warn_of_separation(run, comparison, between)
    return WordContrast(table, shifts, tests)


def _compare(
    run: Run,
    corpus: Corpus,
    word_counts: WordCounts,
    plan: WordTestPlan,
    covariates: pd.DataFrame | None,
    n_patients: int,
) -> list[Comparison]:
    spark = corpus.notes.spark
    counts_stage = word_counts.stage
    patient_ids = word_counts.lengths.index[word_counts.lengths.n_tokens > 0]
    driver.check_complete(counts_stage, len(patient_ids), n_patients, "patients with words")

    covariate_pieces = None
    covariate_stage = None
    if covariates is not None and len(covariates.columns):
        covariate_pieces, covariate_stage = hand_to_spark(run, spark, covariates_in_pieces(covariates.loc[patient_ids]))

    counts = parquet.read(spark, counts_stage.folder, WORD_COUNTS)
    inputs = [counts_stage, plan, covariate_stage]
    stage = spark_stage(
        run, "word_tests", "Testing words", inputs, lambda: compare_groups(counts, plan, covariate_pieces)
    )
    return collect_comparisons(stage, plan)


def _warn_of_separation(run: Run, comparison: Comparison, between: str) -> None:
    if comparison.rows.empty:
        return
    if comparison.test is WordTest.NONE:
        run.warn(
            f"The covariates tell {between} apart, so no patients are alike enough to compare. Their words have no "
            "ratio, and every p is 1. Adjust for fewer columns."
        )
    if comparison.test is WordTest.RATIO:
        run.warn(
            f"The length of a record all but tells {between} apart, so words cannot be compared between records of "
            "like length. Their p-values test the ratio of the rates instead. A word that a record holds once, "
            "however long it is, will then seem to differ."
        )
